/* Computes the outputs of some cells from their states, and writes them to the caller's arrays. */
#ifndef TALLY_HOST_DELIVER_FINISH_H
#define TALLY_HOST_DELIVER_FINISH_H

#include "host/team/host.h"

/* Stores `count` values of one output, which lie `pitch` words apart, in elements of its array that
 * lie `stride` bytes apart. */
void tally_deliver_values(const tally_host *host, const tally_destination *destination,
                          char *address, int64_t stride, const tally_word *values, int64_t pitch,
                          int64_t count);

/* If an output is a sum as it stands, the first word of that sum's state is the output's value.
 * This returns where that word lies in a cell's state, or else TALLY_NONE. */
int32_t tally_sum_offset(const tally_plan *plan, int32_t output);

/* Consecutive cells of a table, and their states, in which real sums may be loose. */
typedef struct tally_cell_chunk {
  int64_t first, count;
  const tally_word *states;
  /* NULL, or the only cells that are not empty, in order. The states are then those of these cells
   * and, if there are any others, one empty state. */
  const int64_t *picks;
  int32_t npicks;
} tally_cell_chunk;

enum { TALLY_MOST_CHUNK_STATES = 512 };

/* The most states that a chunk of this plan may have. */
int64_t tally_most_chunk_states(const tally_plan *plan);

/* Does what tally_table_deliver does, but with a loop over the cells for each node and output. */
void tally_finish_chunk(const tally_host *host, const tally_table_job *job, tally_word *values,
                        const tally_cell_chunk *chunk);

#endif
