/* A whole reduction on the CPU: cut the blocks into units, let each thread reduce its share of
 * them, and merge the units' states along their fixed tree. */
#include "host/calls/whole.h"

#include "base/error.h"
#include "host/calls/calls.h"

#include <string.h>

int64_t tally_whole_thread_open(tally_whole_thread *t, void *base, tally_evaluation what) {
  tally_suballocator memory = {base};
  tally_suballocate(&memory, 1, sizeof *t);
  tally_reducer_open(&t->reducer, &memory, what);
  t->states = tally_suballocate(&memory, (int64_t)TALLY_MOST_SUBTREES * what.plan->state_words,
                                sizeof(tally_word));
  return memory.used;
}

static int64_t open_thread(tally_whole_thread *t, void *base, const tally_host *host,
                           const tally_plan *plan) {
  return tally_whole_thread_open(t, base, (tally_evaluation){host, plan, host->kept.tile});
}

/* Makes room for all the context's threads to run a plan, now and in later calls. */
static tally_status adopt_plan(tally_host *host, const tally_plan *plan, tally_error *error) {
  host->kept.tile = tally_host_tiling(host, plan, 0).chained_tile;
  tally_whole_thread sizing;
  const tally_team team =
      tally_team_fit(host, host->backend.threads, open_thread(&sizing, NULL, host, plan), 0);
  TALLY_TRY(tally_team_reserve(&team, error));
  host->kept.plan = plan;
  host->kept.addresses = plan->addresses;
  host->kept.thread_bytes = team.thread_bytes;
  host->kept.nthreads = team.size;
  host->kept.nprepared = 0;
  return TALLY_OK;
}

void tally_whole_reduce_share(const tally_whole_call *c, int32_t number) {
  const tally_plan *plan = c->job->plan;
  tally_whole_thread *t = tally_team_memory(&c->team, number);
  tally_sweep *sweep = &t->reducer.sweep;
  tally_sweep_begin(sweep, c->job->blocks, c->job->values, &c->tiling);
  t->forest.count = 0;

  const int32_t nunits = c->units.nunits;
  const tally_share mine = tally_share_of(nunits, number, c->team.size);
  tally_boundary start = tally_part_start(&c->units, (int32_t)mine.first, nunits);
  for (int32_t unit = (int32_t)mine.first;
       unit < mine.end && !tally_evaluator_failed(&sweep->evaluator) &&
       !tally_is_decided(plan, c->job->state);
       unit++) {
    const tally_boundary end = tally_part_start(&c->units, unit + 1, nunits);
    tally_word *state = t->states + (int64_t)t->forest.count * plan->state_words;
    memcpy(state, plan->empty_state, plan->state_words * sizeof *state);
    tally_reducer_add(&t->reducer, start, end, state);
    if (plan->may_stop_early)
      tally_share_decisions(plan, c->job->state, state);
    else
      tally_forest_add(&t->forest, plan, (tally_subtree){unit, 1, state});
    start = end;
  }
}

static void reduce_share(void *data, int32_t number) {
  const tally_whole_call *c = data;
  tally_whole_thread *t = tally_team_memory(&c->team, number);
  if (number >= c->team.host->kept.nprepared) open_thread(t, t, c->team.host, c->job->plan);
  tally_whole_reduce_share(c, number);
}

void tally_whole_merge_threads(const tally_whole_call *c) {
  const tally_plan *plan = c->job->plan;
  tally_whole_thread *first = tally_team_memory(&c->team, 0);
  for (int32_t number = 1; number < c->team.size; number++) {
    const tally_whole_thread *t = tally_team_memory(&c->team, number);
    for (int32_t s = 0; s < t->forest.count; s++)
      tally_forest_add(&first->forest, plan, t->forest.subtrees[s]);
  }
  assert(first->forest.count == 1);
  memcpy(c->job->state, first->forest.subtrees[0].state, plan->state_words * sizeof(tally_word));
}

tally_status tally_host_reduce(tally_backend *self, const tally_job *job, tally_error *error) {
  tally_host *host = (tally_host *)self;
  const tally_plan *plan = job->plan;
  if (host->kept.plan != plan || !tally_hash_equal(host->kept.addresses, plan->addresses))
    TALLY_TRY(adopt_plan(host, plan, error));

  tally_whole_call c = {{host, 1, host->kept.thread_bytes},
                        job,
                        tally_units_of(job->blocks, plan->cost),
                        tally_host_tiling(host, plan, job->blocks->elements)};
  if (c.units.nunits > 1)
    c.team.size = (int32_t)tally_min(c.units.nunits,
                                     tally_min(host->kept.nthreads, tally_host_threads(host)));
  tally_team_run(&c.team, reduce_share, &c);
  if (c.team.size > host->kept.nprepared) host->kept.nprepared = c.team.size;
  TALLY_TRY(tally_team_status(&c.team, error));
  if (!plan->may_stop_early) tally_whole_merge_threads(&c);
  tally_team_count_pass(&c.team, c.tiling.tile);
  return TALLY_OK;
}
