/* A whole reduction on the CPU: cut the blocks into units, let each thread reduce its share of
 * them, and merge the units' states along their fixed tree. */
#include "base/error.h"
#include "host/accumulate/reducer.h"
#include "host/calls/calls.h"

#include <string.h>

typedef struct thread {
  tally_reducer reducer;
  tally_forest forest; /* of its units */
  tally_word *states;  /* one for each subtree that the forest can have */
} thread;

typedef struct call {
  tally_team team;
  const tally_job *job;
  tally_units units;
  tally_tiling tiling;
} call;

/* Returns the bytes of a thread's memory. If `base` is not NULL, it also prepares that memory. */
static int64_t open_thread(thread *t, void *base, const tally_host *host, const tally_plan *plan) {
  tally_suballocator memory = {base};
  tally_suballocate(&memory, 1, sizeof *t);
  tally_reducer_open(&t->reducer, &memory, (tally_evaluation){host, plan, host->kept.tile});
  t->states = tally_suballocate(&memory, (int64_t)TALLY_MOST_SUBTREES * plan->state_words,
                                sizeof(tally_word));
  return memory.used;
}

/* Makes room for all the context's threads to run a plan, now and in later calls. */
static tally_status adopt_plan(tally_host *host, const tally_plan *plan, tally_error *error) {
  thread sizing;
  host->kept.tile = tally_host_tiling(host, plan, 0).chained_tile;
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

static void reduce_share(void *data, int32_t number) {
  const call *c = data;
  const tally_plan *plan = c->job->plan;
  thread *t = tally_team_memory(&c->team, number);
  if (number >= c->team.host->kept.nprepared) open_thread(t, t, c->team.host, plan);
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

static void merge_threads(const call *c) {
  const tally_plan *plan = c->job->plan;
  thread *first = tally_team_memory(&c->team, 0);
  for (int32_t number = 1; number < c->team.size; number++) {
    const thread *t = tally_team_memory(&c->team, number);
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

  call c = {{host, 1, host->kept.thread_bytes},
            job,
            tally_units_of(job->blocks, plan->cost),
            tally_host_tiling(host, plan, job->blocks->elements)};
  if (c.units.nunits > 1)
    c.team.size = (int32_t)tally_min(c.units.nunits,
                                     tally_min(host->kept.nthreads, tally_host_threads(host)));
  tally_team_run(&c.team, reduce_share, &c);
  if (c.team.size > host->kept.nprepared) host->kept.nprepared = c.team.size;
  TALLY_TRY(tally_team_status(&c.team, error));
  if (!plan->may_stop_early) merge_threads(&c);
  tally_team_count_pass(&c.team, c.tiling.tile);
  return TALLY_OK;
}
