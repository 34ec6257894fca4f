/* What every call that runs a plan over blocks has to do. */
#ifndef TALLY_API_CALL_H
#define TALLY_API_CALL_H

#include "api/context.h"
#include "plan/requirements.h"

/* Refuses blocks that the plan cannot read. */
tally_status tally_call_check(const tally_plan *plan, const tally_blocks *blocks, bool on_device,
                              tally_error *error);

/* The value of one of the plan's bindings. `params` may be NULL, which is an error. */
tally_status tally_call_param(const tally_binding *binding, const tally_value *params,
                              tally_word *value, tally_error *error);

/* Sets the per-call nodes of `values`. It needs the default floating-point state. */
tally_status tally_call_bind(const tally_plan *plan, const tally_value *params, tally_word *values,
                             tally_error *error);

/* Provides the values for a call that has no result to keep them in: a word per node and then one
 * state, with the per-call nodes set. They are in the context, and last until this is next called.
 * It needs the default floating-point state. */
tally_status tally_call_values(tally_context *context, const tally_plan *plan,
                               const tally_value *params, tally_word **values, tally_error *error);

/* Empties the job's state, and reduces the blocks into it. There may be no blocks. */
tally_status tally_call_reduce(tally_backend *backend, const tally_job *job, tally_error *error);

/* The same for a pass that the core makes besides the caller's, such as one that measures operands.
 * It also computes the outputs, into the job's `values`. So that a call is counted once, the pass
 * leaves the statistic `device_calls` alone and sets `on_device` instead, which may be NULL. */
tally_status tally_call_extra_pass(tally_backend *backend, const tally_job *job, bool *on_device,
                                   tally_error *error);

/* Records a call that succeeded. */
void tally_call_count(tally_context *context, const tally_blocks *blocks);

#endif
