/* An axis or keyed reduction, as a back end receives it. */
#ifndef TALLY_JOBS_TABLES_JOB_H
#define TALLY_JOBS_TABLES_JOB_H

#include "jobs/tables/destination.h"
#include "ops/keys.h"

/* The grid has at least one dimension, and every block lies within its axes. The calling thread is
 * in the default floating-point state.
 *
 * The back end delivers to `states` or to `arrays`, and only once it knows that it will succeed.
 * With arrays there may be no blocks, and every cell is written, whether or not it got an element.
 * A grid has no cells only if a key has a count of 0, and then every key is out of range. */
typedef struct tally_table_job {
  const tally_plan *plan;
  const tally_blocks *blocks;
  tally_word *values; /* one per node: the per-call ones are set, and the rest is scratch */
  const tally_grid *grid;

  tally_word *states;        /* the cells to merge into, in host memory, or NULL */
  const tally_array *arrays; /* otherwise one per output, checked */
  tally_numbering numbering; /* how the arrays number positions */
  int32_t *misfit;           /* receives the number of an output that does not fit its array */
} tally_table_job;

/* The grid of an output. Back ends get only ordinary plans, where that is the job's. */
static inline const tally_grid *tally_job_grid(const tally_table_job *job, int32_t output,
                                               tally_grid *room) {
  if (!job->plan->compound) return job->grid;
  *room = tally_grid_of_output(job->plan, job->grid, &job->plan->outputs[output]);
  return room;
}

static inline tally_destination tally_job_destination(const tally_table_job *job, int32_t output) {
  tally_destination destination =
      tally_destination_of(job->grid, &job->plan->outputs[output], &job->arrays[output]);
  destination.output = output;
  destination.misfit = job->misfit;
  return destination;
}

/* Delivers the states of `count` cells from `first` on, one after another in host memory: merges
 * them, or finishes them into arrays that the host can write. `values` is like the job's, and the
 * caller's own. Threads may deliver different cells at once. */
void tally_table_deliver(const tally_table_job *job, tally_word *values, int64_t first,
                         int64_t count, const tally_word *states);

/* What a destination receives, once `values` holds the outputs of this state. */
static inline tally_word tally_table_value(const tally_table_job *job,
                                           const tally_destination *destination,
                                           const tally_word *values, const tally_word *state) {
  const tally_word value = values[destination->node];
  if (!destination->position) return value;
  return tally_word_integer(
      tally_position_number(&job->numbering, state + value.integer, job->plan->ndims));
}

/* What an element's keys add to its cell, or else TALLY_LEFT_OUT or TALLY_BAD_KEY. `bad_key`
 * receives the first key that is out of range. */
int64_t tally_cell_of_keys(const tally_table_job *job, const int64_t *keys, int32_t *bad_key);

/* The same for keys that are per block, taken from that block's `values`. Without keys it is 0. */
int64_t tally_cell_of_block(const tally_table_job *job, const tally_word *values);

/* An element whose key is out of range. Back ends report the first: in the earliest block, and
 * within it with the last dimension fastest. */
typedef struct tally_bad_key {
  int64_t block;                 /* its number among the blocks that are not empty */
  int64_t index[TALLY_MAX_DIMS]; /* global */
  int32_t key;
  int64_t value;
} tally_bad_key;

tally_status tally_table_refuse_key(const tally_table_job *job, const tally_bad_key *bad,
                                    tally_error *error);

#endif
