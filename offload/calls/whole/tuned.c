/* A whole reduction by the tuned kernel: one launch for each pass and batch. The host merges the
 * batches' states. */
#include "offload/calls/whole/tuned.h"

#include "base/error.h"
#include "offload/calls/whole/sinks.h"

bool tally_whole_is_tuned(const tally_form *form) {
  return tally_device_tuning_of(form).sink != TALLY_SINK_NONE;
}

bool tally_whole_is_all_tuned(const tally_plan *plan) {
  for (int32_t a = 0; a < plan->naccumulators; a++)
    if (!tally_whole_is_tuned(&plan->accumulators[a].form)) return false;
  return true;
}

tally_status tally_tuned_open(const tally_device_context *context, const tally_job *job,
                              tally_tuned_call *call, tally_error *error) {
  *call = (tally_tuned_call){context, job};
  const tally_plan *plan = call->job->plan;
  tally_whole_args *args = &call->args;
  const int64_t sums = plan->exact ? sizeof(tally_pass_sums) : 0;
  const int64_t each = (int64_t)offsetof(tally_whole_outcome, sums) + sums;
  const int64_t teams =
      tally_device_fit(context->device, context->device->shape.teams, each, INT64_MAX, 8);
  TALLY_TRY(
      tally_workspace_zeros(context, (int64_t)offsetof(tally_whole_shared, sums) + sums, error));
  args->shared = context->workspace->zeros.data;
  TALLY_TRY(tally_device_scratch(context, TALLY_SPACE_PINNED, each, (void *)&args->outcome, error));
  TALLY_TRY(TALLY_SCRATCH(context, DEVICE, args->partials, teams * TALLY_TEAM_WARPS, error));
  if (plan->exact) TALLY_TRY(TALLY_SCRATCH(context, DEVICE, args->team_sums, teams, error));
  TALLY_TRY(TALLY_SCRATCH(context, HOST, call->state, plan->state_words, error));
  tally_states_empty(plan, call->state, 1);
  tally_stencil stencil;
  tally_find_stencil(job, &stencil);
  const tally_traversal_request request = {call->job, tally_whole_spec(&stencil),
                                           .teams = (int32_t)teams};
  return tally_traversal_open(context, &request, &call->traversal, error);
}

static tally_kernel kernel_for(bool exact, const tally_pass *pass, bool general) {
  if (pass->direct) return TALLY_KERNEL_WHOLE_DIRECT;
  if (pass->unstaged) return exact ? TALLY_KERNEL_EXACT_UNSTAGED : TALLY_KERNEL_WHOLE_UNSTAGED;
  if (exact) return general ? TALLY_KERNEL_EXACT_GENERAL : TALLY_KERNEL_EXACT_LEAN;
  return general ? TALLY_KERNEL_WHOLE_GENERAL : TALLY_KERNEL_WHOLE_LEAN;
}

/* Only the threads that load a tile feed a pass's only sink. With short strips the others would be
 * idle, and still issue instructions for every tile. */
static int32_t threads_for(const tally_tuned_call *call, int32_t pass) {
  enum { WIDEST_WARP = 64 };
  return call->args.nsinks == 1 ? tally_traversal_threads(&call->traversal, pass, WIDEST_WARP)
                                : TALLY_TEAM_THREADS;
}

static tally_status run_pass(tally_tuned_call *call, int32_t pass, tally_error *error) {
  const tally_plan *plan = call->job->plan;
  const tally_schedule *schedule = call->traversal.schedule;
  const int32_t first = pass * TALLY_TEAM_WARPS;
  const int64_t nsinks = schedule->sink_bytes / (int64_t)sizeof(tally_whole_sink);
  const tally_whole_sink *sinks = (const tally_whole_sink *)schedule->sinks + first;
  tally_whole_args *args = &call->args;
  args->pass = tally_traversal_pass(&call->traversal, pass);
  args->sinks = tally_schedule_on_device(schedule, sinks);
  args->nsinks = (int32_t)tally_min(nsinks - first, TALLY_TEAM_WARPS);
  const tally_kernel kernel = kernel_for(plan->exact, &schedule->passes[pass], args->pass.general);
  TALLY_TRY(tally_launch_small_teams(call->context, kernel, args, sizeof *args,
                                     tally_traversal_teams(&call->traversal),
                                     threads_for(call, pass), error));
  for (int32_t s = 0; s < args->nsinks; s++)
    tally_collect_sink(plan, &sinks[s], args->outcome, s, call->state);
  return TALLY_OK;
}

tally_status tally_tuned_add_batch(tally_tuned_call *call, tally_error *error) {
  TALLY_TRY(tally_traversal_advance(&call->traversal, error));
  for (int32_t p = 0; p < call->traversal.schedule->npasses; p++)
    TALLY_TRY(run_pass(call, p, error));
  tally_state_merge(call->job->plan, call->job->state, call->state);
  return TALLY_OK;
}

tally_status tally_whole_tuned(const tally_device_context *context, const tally_job *job,
                               tally_error *error) {
  tally_tuned_call call;
  TALLY_TRY(tally_tuned_open(context, job, &call, error));
  while (call.traversal.schedule->npasses && tally_traversal_has_more(&call.traversal))
    TALLY_TRY(tally_tuned_add_batch(&call, error));
  tally_traversal_close(&call.traversal);
  return TALLY_OK;
}
