#include "base/error.h"
#include "offload/calls/calls.h"
#include "offload/calls/whole/portable.h"
#include "offload/calls/whole/sinks.h"
#include "offload/interface/exact.h"
#include "offload/traversal.h"

/* A call whose workspace is in place. */
typedef struct call {
  const tally_device_context *context;
  const tally_job *job;
  tally_traversal traversal;
  tally_exact_args args; /* the part that all passes share; only `whole` unless it is exact */
  tally_word *state;     /* of one table, on the host */
} call;

static tally_status reserve_sums(const tally_device_context *context, int32_t teams,
                                 tally_exact_args *args, tally_error *error) {
  const int64_t each = sizeof(tally_pass_sums);
  TALLY_TRY(tally_exact_total(context, &args->total, error));
  TALLY_TRY(
      tally_device_scratch(context, TALLY_SPACE_PINNED, 1, each, (void *)&args->outcome, error));
  return tally_device_scratch(context, TALLY_SPACE_DEVICE, 1, teams * each, (void *)&args->partials,
                              error);
}

/* Everything that can run out of memory. */
static tally_status prepare(call *c, tally_error *error) {
  const tally_device_context *context = c->context;
  const int64_t each = TALLY_TEAM_WARPS * sizeof(tally_partial);
  const int64_t sums = c->job->plan->exact ? sizeof(tally_pass_sums) : 0;
  const int64_t room = tally_device_allowance(context->device, INT64_MAX, 8) / (each + sums);
  const int32_t teams = (int32_t)tally_min(context->device->shape.teams, tally_max(1, room));
  const int64_t state_bytes = c->job->plan->state_words * (int64_t)sizeof(tally_word);
  tally_whole_args *args = &c->args.whole;
  args->threads = context->device->shape.threads;
  TALLY_TRY(tally_team_counter(context, &args->finished, error));
  TALLY_TRY(tally_device_scratch(context, TALLY_SPACE_PINNED, 0, sizeof(tally_whole_outcome),
                                 (void *)&args->outcome, error));
  TALLY_TRY(
      tally_device_scratch(context, TALLY_SPACE_HOST, 0, state_bytes, (void *)&c->state, error));
  TALLY_TRY(tally_device_scratch(context, TALLY_SPACE_DEVICE, 0, teams * each,
                                 (void *)&args->partials, error));
  if (sums) TALLY_TRY(reserve_sums(context, teams, &c->args, error));
  const tally_traversal_request request = {c->job, tally_whole_spec, .teams = teams};
  return tally_traversal_open(context, &request, &c->traversal, error);
}

static tally_status run_kernel(const call *c, const tally_whole_args *args, tally_error *error) {
  if (c->job->plan->exact) {
    tally_exact_args exact = c->args;
    exact.whole = *args;
    return tally_launch_kernel(
        c->context, args->pass.general ? TALLY_KERNEL_EXACT_GENERAL : TALLY_KERNEL_EXACT_LEAN,
        &exact, sizeof exact, args->teams, error);
  }
  args->outcome->report.on_device = false;
  c->context->device->module->reduce(c->context->device->number, args);
  return tally_launch_note(c->context, args->outcome->report, error);
}

static tally_status run_pass(const call *c, int32_t pass, tally_error *error) {
  const tally_schedule *schedule = c->traversal.schedule;
  const int32_t first = pass * TALLY_TEAM_WARPS;
  const int64_t nsinks = schedule->sink_bytes / (int64_t)sizeof(tally_whole_sink);
  const tally_whole_sink *sinks = (const tally_whole_sink *)schedule->sinks + first;
  tally_whole_args args = c->args.whole;
  args.pass = tally_traversal_pass(&c->traversal, pass);
  args.sinks = tally_schedule_on_device(schedule, sinks);
  args.nsinks = (int32_t)tally_min(nsinks - first, TALLY_TEAM_WARPS);
  args.teams = tally_traversal_teams(&c->traversal);

  TALLY_TRY(run_kernel(c, &args, error));
  for (int32_t s = 0; s < args.nsinks; s++)
    tally_collect_partial(c->job->plan, &sinks[s], &args.outcome->partials[s], c->args.outcome,
                          c->state);
  return TALLY_OK;
}

tally_status tally_offload_reduce(const tally_device_context *context, const tally_job *job,
                                  tally_error *error) {
  tally_ledger *ledger = context->device->ledger;
  if (ledger->forced >> TALLY_STRATEGY_PORTABLE & 1 && job->blocks->memory != TALLY_HOST) {
    TALLY_TRY(tally_offload_reduce_portably(context, job, NULL, error));
    ledger->statistics.device_calls++;
    return TALLY_OK;
  }
  call c = {context, job};
  TALLY_TRY(prepare(&c, error));
  while (tally_traversal_has_more(&c.traversal)) {
    TALLY_TRY(tally_traversal_advance(&c.traversal, error));
    for (int32_t p = 0; p < c.traversal.schedule->npasses; p++) TALLY_TRY(run_pass(&c, p, error));
    tally_state_merge(job->plan, job->state, c.state);
  }
  tally_traversal_close(&c.traversal);
  return TALLY_OK;
}
