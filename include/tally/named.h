/* Views and parameters by name, so that a program need not keep lists in the schema's order; and
 * one call that reduces plain arrays. */
#ifndef TALLY_NAMED_H
#define TALLY_NAMED_H

#include "tally/core.h"

TALLY_BEGIN_DECLARATIONS

typedef struct tally_named_view {
  const char *name;
  const void *data;
  tally_type type;        /* where there is a schema, 0 or the column's */
  const int64_t *strides; /* as in a tally_view */
} tally_named_view;

typedef struct tally_named_value {
  const char *name;
  tally_value value;
} tally_named_value;

/* A list of either ends with an entry whose name is NULL, and NULL is an empty list. In C, write
 * TALLY_VIEWS({"x", x}, {"id", id, TALLY_U64}) and TALLY_PARAMS({"dt", {0.5}}). */
#define TALLY_VIEWS(...) ((const tally_named_view[]){__VA_ARGS__, {0}})
#define TALLY_PARAMS(...) ((const tally_named_value[]){__VA_ARGS__, {0}})

/* Appends one block, whose own `views` and `params` must be NULL. A column that is left out has no
 * data, so no plan may read it. Every block parameter must be given. */
tally_status tally_blocks_add_named(tally_blocks *blocks, const tally_block *block,
                                    const tally_named_view *views, const tally_named_value *params,
                                    tally_error *error);

/* Puts the schema's call parameters in its order, for any call that takes `params`. Every one must
 * be given. `count` is the room in `params`. */
tally_status tally_order_params(const tally_schema *schema, const tally_named_value *named,
                                tally_value *params, int32_t count, tally_error *error);

/* Compiles `text`, and reduces host arrays of `length` elements with it, on the target "auto".
 * Parameters are real. The outputs go to `values` in the order of the text, a table's cells with
 * the last key fastest, and must number `count` in all. A position is the element's index, or -1.
 *
 * Every call compiles the plan and starts a context. In a loop, keep those objects instead. */
tally_status tally_compute(const char *text, int64_t length, const tally_named_view *columns,
                           const tally_named_value *params, double *values, int64_t count,
                           tally_error *error);

TALLY_END_DECLARATIONS

#endif
