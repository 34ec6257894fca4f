/* One pass for several parts of a compound plan. It is a whole reduction of their joint plan
 * (plan/joint.h), whose program ends in a task for each table. That task hands the tile to a keyed
 * reduction's thread, which finds the cells and adds to its own table as it would alone.
 *
 * Each thread's memory holds its share of the whole reduction, and then that of each table. */
#include "jobs/joint.h"

#include "base/error.h"
#include "host/calls/calls.h"
#include "host/calls/keys/call.h"
#include "host/calls/whole.h"

/* A thread's tables together take at most this much. Any beyond that run alone. */
enum { MOST_TABLE_BYTES = 16 << 20 };

/* A table's task issues a light task's share of the prefetches, since it must do so in one burst.
 */
enum { TABLE_TASK_COST = 2 };

typedef struct table {
  tally_keyed_call call;
  tally_member_job *job;
} table;

typedef struct call {
  tally_whole_call whole;
  tally_job job;
  tally_member_job *unkeyed; /* or NULL */
  table tables[TALLY_MOST_MEMBERS];
  int32_t ntables;
  /* Each scattered table has a task, which does nothing if the table is left to run alone. That
   * choice depends on the threads, and the shapes of tiles depend on the tasks. */
  tally_last_task tasks[TALLY_MOST_MEMBERS];
  int32_t ntasks;
} call;

static void feed_table(const tally_task *task, const tally_word *const *at, int64_t count) {
  (void)at, (void)count;
  const table *own = task->sink;
  if (!own) return;
  const tally_sweep *leader = (const tally_sweep *)task->evaluator;
  tally_keyed_thread *thread = (void *)((char *)task->evaluator + own->call.team.offset);
  tally_sweep_hand_over(&thread->reducer.sweep, leader, own->job->member->slots);
  tally_fill_table(&own->call, thread);
}

static tally_evaluation evaluation_of(const call *c) {
  return (tally_evaluation){c->whole.team.host, c->job.plan, c->whole.tiling.tile,
                            .last_tasks = c->tasks, .nlast_tasks = c->ntasks};
}

static void reduce_share(void *data, int32_t number) {
  const call *c = data;
  tally_whole_thread *thread = tally_team_memory(&c->whole.team, number);
  tally_whole_thread_open(thread, thread, evaluation_of(c));
  for (const table *t = c->tables; t < c->tables + c->ntables; t++)
    tally_keyed_thread_start(&t->call, number);
  tally_whole_reduce_share(&c->whole, number);
  for (const table *t = c->tables; t < c->tables + c->ntables; t++)
    tally_keyed_table_close(
        &((tally_keyed_thread *)tally_team_memory(&t->call.team, number))->table);
}

/* Returns whether the pass is worth making. If the joint plan has accumulators, the answer does not
 * depend on the threads, since the bits of its sums would then too. */
static bool choose_tables(call *c, const tally_joint_job *job) {
  int64_t bytes = 0;
  for (tally_member_job *own = job->jobs; own < job->jobs + job->njobs; own++) {
    if (!own->member->slots) c->unkeyed = own;
    if (!own->member->slots || !tally_keys_are_scattered(c->whole.team.host, &own->table)) continue;
    tally_last_task *task = &c->tasks[c->ntasks++];
    *task = (tally_last_task){feed_table, NULL, TABLE_TASK_COST};
    table *t = &c->tables[c->ntables];
    *t = (table){{c->whole.team, &own->table,
                  .has_positions = tally_needs_positions(own->table.plan), .units = c->whole.units,
                  .tiling = c->whole.tiling},
                 own};
    if (bytes + tally_table_bytes(&own->table) > MOST_TABLE_BYTES ||
        !tally_choose_own_tables(&t->call))
      continue;
    bytes += tally_table_bytes(&own->table);
    task->sink = &c->tables[c->ntables++];
  }
  return c->unkeyed ? c->ntasks > 0 : c->ntables > 1;
}

/* Lays out a thread's memory, and returns whether the workspace limit allows at least one. */
static bool fit_team(call *c) {
  tally_whole_thread sizing;
  int64_t bytes = tally_whole_thread_open(&sizing, NULL, evaluation_of(c));
  for (table *t = c->tables; t < c->tables + c->ntables; t++) {
    t->call.team.offset = bytes = (bytes + TALLY_LINE_BYTES - 1) & -TALLY_LINE_BYTES;
    bytes += tally_keyed_thread_bytes(&t->call);
  }
  const tally_team team = tally_team_fit(c->whole.team.host, c->whole.team.size, bytes, 0);
  c->whole.team = team;
  for (table *t = c->tables; t < c->tables + c->ntables; t++)
    t->call.team = (tally_team){team.host, team.size, team.thread_bytes, 0, t->call.team.offset};
  return tally_team_spare_bytes(&team) >= 0;
}

/* The tables compete with the slots for L1, and each costs something to start on a tile. So tiles
 * need only fit L2. The benchmark `diagnostics` took a fifth less time with 1,024 than with 256. */
static tally_tiling tiling_of(const tally_host *host, const tally_joint_job *job) {
  tally_cpu_info cpu = host->cpu;
  cpu.l1_bytes = tally_max(cpu.l1_bytes, cpu.l2_bytes / 2);
  return tally_choose_tiling(&cpu, job->plan, job->blocks->elements, host->asked_tile);
}

tally_status tally_host_joint(tally_backend *self, const tally_joint_job *job, tally_error *error) {
  tally_host *host = (tally_host *)self;
  call c = {.job = {job->plan, job->blocks, job->values}};
  c.whole = (tally_whole_call){
      {host}, &c.job, tally_units_of(job->blocks, job->plan->cost), tiling_of(host, job)};
  c.whole.team.size = (int32_t)tally_min(c.whole.units.nunits, tally_host_threads(host));
  if (tally_forced(self, TALLY_STRATEGY_PORTABLE) || !choose_tables(&c, job) || !fit_team(&c))
    return TALLY_OK;
  if (c.unkeyed) c.job.state = c.unkeyed->table.states;
  assert(job->plan->state_words == (c.unkeyed ? c.unkeyed->table.plan->state_words : 0));

  TALLY_TRY(tally_team_reserve(&c.whole.team, error));
  tally_team_run(&c.whole.team, reduce_share, &c);
  TALLY_TRY(tally_team_status(&c.whole.team, error));
  for (table *t = c.tables; t < c.tables + c.ntables; t++) {
    TALLY_TRY(tally_deliver_keys(&t->call, error));
    t->job->done = true;
  }
  if (c.unkeyed) {
    tally_whole_merge_threads(&c.whole);
    c.unkeyed->done = true;
  }
  tally_team_count_pass(&c.whole.team, c.whole.tiling.tile);
  return TALLY_OK;
}
