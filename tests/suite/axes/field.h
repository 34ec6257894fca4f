/* A field of up to eight dimensions, laid out and cut into boxes in various ways, and the tables
 * that plans make of it. */
#ifndef TEST_AXES_FIELD_H
#define TEST_AXES_FIELD_H

#include "tools/layout.h"

typedef enum field_layout {
  C_ORDER,
  FORTRAN_ORDER,
  GHOSTED, /* Fortran order, inside a layer of signalling NaNs */
  AWKWARD  /* random_layout */
} field_layout;

/* Fill in the first group, and call field_create. */
typedef struct field {
  int ndims;
  int64_t extent[TALLY_MAX_DIMS], origin[TALLY_MAX_DIMS];
  int64_t side[TALLY_MAX_DIMS]; /* of the boxes; 0 leaves a dimension uncut */
  field_layout layout;
  const char *columns; /* x, w and n as for test_schema; NULL means "x w n:i64" */
  bool on_host;        /* blocks point at host memory, so that a device streams them */

  /* In C order, whatever the layout. x and w are multiples of 1/4, so their sums are exact. */
  int64_t count;
  double *x, *w;
  int64_t *n;
  int64_t *id; /* of each element's block, which is also its block parameter `label` */
  const tally_schema *schema;
} field;

void field_create(field *f, test_random *random);

/* Lays out the values as they now are, and updates them where a layout broadcasts. */
tally_blocks *field_blocks(field *f, tally_context *context, test_random *random);

/* Keeps the dimensions whose digits are given, in that order: "20" is dimension 2, then 0. */
tally_axes field_axes(const field *f, const char *kept);

/* The cell of the element at `index`, which counts from the field's origin. */
int64_t field_cell(const tally_axes *axes, const field *f, const int64_t *index);

/* Every output of a plan: cell c of output k is values[k * cells + c]. Integers and positions are
 * small enough for doubles. */
typedef struct table {
  const tally_plan *plan;
  int64_t cells;
  double *values;
} table;

/* By tally_reduce_into, with poisoned arrays on the target. */
table table_into(tally_context *context, const tally_plan *plan, const tally_blocks *blocks,
                 const tally_axes *axes);

/* From a result, with positions numbered as tally_reduce_into does. */
table table_of_result(const tally_plan *plan, tally_result *result, const field *f,
                      const tally_axes *axes);

const double *table_output(const table *t, const char *name);

tally_result *table_result(const tally_plan *plan, const tally_axes *axes);

/* The values of TALLY_STRATEGY that matter on the target under test. The first is "". */
int strategy_count(void);
const char *strategy_name(int number);
tally_context *context_with_strategy(const char *strategy, int threads);

#endif
