/* Delivery: from the states or values of a table's cells to the caller's result or arrays. */
#ifndef TALLY_HOST_DELIVER_DELIVER_H
#define TALLY_HOST_DELIVER_DELIVER_H

#include "host/deliver/finish.h"
#include "host/team/team.h"

/* Tables of states in the workspace, each with all the cells of a job. A real sum may be loose: its
 * `high` need not be the double nearest to its total. */
typedef struct tally_cell_tables {
  const tally_table_job *job;
  tally_word *first;
  int64_t bytes_apart;
  int32_t count;
  /* Or NULL. A lone table for one thread may have this bit for each cell. Those whose bit is clear
   * are empty, and their states undefined. */
  const uint64_t *touched;
} tally_cell_tables;

static inline int64_t tally_table_bytes(const tally_table_job *job) {
  return job->grid->cells * job->plan->state_words * (int64_t)sizeof(tally_word);
}

static inline tally_word *tally_table_at(const tally_cell_tables *tables, int32_t number) {
  return (tally_word *)((char *)tables->first + number * tables->bytes_apart);
}

/* Gives every cell the empty state, with as many of the team's threads as are worth waking. */
void tally_empty_tables(const tally_team *team, const tally_cell_tables *tables);

/* Likewise merges the tables in order, and delivers them to the job's states or arrays. Each
 * thread's memory must start with an evaluator that has begun the job. */
void tally_deliver_tables(const tally_team *team, const tally_cell_tables *tables);

#endif
