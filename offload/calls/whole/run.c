#include "base/error.h"
#include "offload/calls/calls.h"
#include "offload/interface/exact.h"
#include "offload/traversal.h"
#include "offload/calls/whole/sinks.h"

/* A call whose workspace is in place. */
typedef struct call {
  const tally_site *site;
  const tally_job *job;
  tally_feeder feeder;
  tally_exact_launch launch; /* the part that all passes share; only `whole` unless it is exact */
  tally_word *state;         /* of one table, on the host */
} call;

static tally_status reserve_sums(const tally_site *site, int32_t teams, tally_exact_launch *launch,
                                 tally_error *error) {
  const int64_t each = sizeof(tally_pass_sums);
  TALLY_TRY(tally_site_sums(site, &launch->total, error));
  TALLY_TRY(tally_site_scratch(site, TALLY_SPACE_PINNED, 1, each, (void *)&launch->outcome, error));
  return tally_site_scratch(site, TALLY_SPACE_DEVICE, 1, teams * each, (void *)&launch->partials,
                            error);
}

/* Everything that can run out of memory. */
static tally_status prepare(call *c, tally_error *error) {
  const tally_site *site = c->site;
  const int64_t each = TALLY_TEAM_WARPS * sizeof(tally_bank);
  const int64_t sums = c->job->plan->exact ? sizeof(tally_pass_sums) : 0;
  const int64_t room = tally_device_allowance(site->device, INT64_MAX, 8) / (each + sums);
  const int32_t teams = (int32_t)tally_min(site->device->shape.teams, tally_max(1, room));
  const int64_t state_bytes = c->job->plan->state_words * (int64_t)sizeof(tally_word);
  tally_launch *launch = &c->launch.whole;
  launch->threads = site->device->shape.threads;
  TALLY_TRY(tally_site_counter(site, &launch->finished, error));
  TALLY_TRY(tally_site_scratch(site, TALLY_SPACE_PINNED, 0, sizeof(tally_outcome),
                               (void *)&launch->outcome, error));
  TALLY_TRY(tally_site_scratch(site, TALLY_SPACE_HOST, 0, state_bytes, (void *)&c->state, error));
  TALLY_TRY(tally_site_scratch(site, TALLY_SPACE_DEVICE, 0, teams * each, (void *)&launch->partials,
                               error));
  if (sums) TALLY_TRY(reserve_sums(site, teams, &c->launch, error));
  const tally_feeder_request request = {c->job, tally_whole_recipe, .teams = teams};
  return tally_feeder_open(site, &request, &c->feeder, error);
}

static tally_status run_kernel(const call *c, const tally_launch *launch, tally_error *error) {
  if (c->job->plan->exact) {
    tally_exact_launch exact = c->launch;
    exact.whole = *launch;
    return tally_site_launch(
        c->site, launch->source.general ? TALLY_KERNEL_EXACT_GENERAL : TALLY_KERNEL_EXACT_LEAN,
        &exact, sizeof exact, launch->teams, error);
  }
  launch->outcome->seen.on_device = false;
  c->site->device->module->reduce(c->site->device->number, launch);
  return tally_site_note_launch(c->site, launch->outcome->seen, error);
}

static tally_status run_pass(const call *c, int32_t pass, tally_error *error) {
  const tally_schedule *schedule = c->feeder.schedule;
  const int32_t first = pass * TALLY_TEAM_WARPS;
  const int64_t nsinks = schedule->sink_bytes / (int64_t)sizeof(tally_sink);
  const tally_sink *sinks = (const tally_sink *)schedule->sinks + first;
  tally_launch launch = c->launch.whole;
  launch.source = tally_feeder_source(&c->feeder, pass);
  launch.sinks = tally_schedule_on_device(schedule, sinks);
  launch.nsinks = (int32_t)tally_min(nsinks - first, TALLY_TEAM_WARPS);
  launch.teams = tally_feeder_teams(&c->feeder);

  TALLY_TRY(run_kernel(c, &launch, error));
  for (int32_t s = 0; s < launch.nsinks; s++)
    tally_collect_bank(c->job->plan, &sinks[s], &launch.outcome->banks[s], c->launch.outcome,
                       c->state);
  return TALLY_OK;
}

tally_status tally_offload_reduce(const tally_site *site, const tally_job *job,
                                  tally_error *error) {
  call c = {site, job};
  TALLY_TRY(prepare(&c, error));
  while (tally_feeder_has_more(&c.feeder)) {
    TALLY_TRY(tally_feeder_advance(&c.feeder, error));
    for (int32_t p = 0; p < c.feeder.schedule->npasses; p++) TALLY_TRY(run_pass(&c, p, error));
    tally_state_merge(job->plan, job->state, c.state);
  }
  tally_feeder_close(&c.feeder);
  return TALLY_OK;
}
