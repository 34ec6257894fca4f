/* What the tests of axes share: a field of up to eight dimensions, its plans, and the strategies.
 */
#ifndef TEST_AXES_FIELD_H
#define TEST_AXES_FIELD_H

#include "reference/check.h"

/* One box, whose blocks have their id as the parameter `label`. Fill in the first group, and call
 * field_create. */
typedef struct field {
  int ndims;
  int64_t extent[TALLY_MAX_DIMS], origin[TALLY_MAX_DIMS];
  int64_t side[TALLY_MAX_DIMS]; /* of the blocks; 0 leaves a dimension uncut */
  box_layout layout;
  const char *columns; /* x, w and n as for test_schema; NULL means "x w n:i64" */
  bool on_host;

  /* In C order, whatever the layout. x and w are multiples of 1/4, so their sums are exact. */
  int64_t count;
  double *x, *w;
  int64_t *n;
  const tally_schema *schema;
} field;

void field_create(field *f, test_random *random);

/* Lays out the values as they now are. */
dataset field_data(const field *f, tally_context *context, test_random *random);

/* Both of those, for a test that leaves the values as they are drawn. */
dataset random_field_data(field f, tally_context *context, test_random *random);

typedef enum plan_kind {
  PLAIN_SUMS, /* of two columns as they are, which a back end may read in place */
  ONE_SUM,
  NORMS, /* the range of one column, its three sums, and a count */
  SHIFTED_SUM,
  SUMS, /* of expressions, some filtered */
  ONE_POSITION,
  EXTREMES,   /* ranges and positions of both kinds */
  COLUMNS,    /* those and moments, still of columns as they are */
  EVERYTHING, /* with filters, `at`, indices, bounds, a block parameter and finishing arithmetic */
  PLAN_KINDS
} plan_kind;

/* That plan over a field's data, keeping the dimensions as for kept_axes. */
query field_query(const dataset *data, plan_kind kind, const char *kept);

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

const double *table_output(const table *t, const char *name);

/* The values of TALLY_STRATEGY that matter on the target under test. The first is "". */
int strategy_count(void);
const char *strategy_name(int number);
tally_context *context_with_strategy(const char *strategy, int threads);

#endif
