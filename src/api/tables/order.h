/* Pairs the caller's arrays with a plan's outputs. */
#ifndef TALLY_API_TABLES_ORDER_H
#define TALLY_API_TABLES_ORDER_H

#include "api/context.h"

/* Points `*arrays` at them in the order of the outputs, which may take a copy in the workspace. */
tally_status tally_order_arrays(tally_context *context, const tally_plan *plan,
                                const tally_array **arrays, tally_error *error);

#endif
