/* Delivery: from the states or values of a table's cells to the caller's result or arrays. */
#ifndef TALLY_HOST_DELIVER_DELIVER_H
#define TALLY_HOST_DELIVER_DELIVER_H

#include "host/team/team.h"

/* Stores `count` values of one output, which lie `pitch` words apart, in elements of its array that
 * lie `stride` bytes apart. */
void tally_deliver_values(const tally_host *host, const tally_destination *destination,
                          char *address, int64_t stride, const tally_word *values, int64_t pitch,
                          int64_t count);

/* If an output is a sum as it stands, the first word of that sum's state is the output's value.
 * This returns where that word lies in a cell's state, or else TALLY_NONE. */
int32_t tally_sum_offset(const tally_plan *plan, int32_t output);

/* Tables of states in the workspace, each with all the cells of a job. */
typedef struct tally_cell_tables {
  const tally_table_job *job;
  tally_word *first;
  int64_t bytes_apart;
  int32_t count;
  /* The `high` of a real sum may not be the double nearest to its total. Merging restores that. */
  bool loose_sums;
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
