/* What the portable kernel is given, and the loop that launches it until a job is done. */
#ifndef TALLY_PORTABLE_PASS_H
#define TALLY_PORTABLE_PASS_H

#include "jobs/backend.h"

enum {
  /* The size of a pass's state. It holds an exact covariance, which cannot be split. */
  TALLY_PORTABLE_WORDS = TALLY_EXACT_WORDS(TALLY_MOST_FACTORS),
  TALLY_PORTABLE_PARTS = 16,
  TALLY_PART_EXTRAS = 2,
  TALLY_PART_PAIRS = 3
};

/* An accumulator with at most two extras, or the part of a larger one that concerns two. */
typedef struct tally_portable_part {
  tally_form form;
  tally_pair pairs[TALLY_PART_PAIRS];
  int32_t operands[TALLY_EXTRAS + TALLY_PART_EXTRAS]; /* nodes, as in tally_accumulator */
  int32_t offset;                                     /* in the pass's state */
  int32_t accumulator, number; /* which one it is part of, and which part of that */
} tally_portable_part;

/* The kernel follows only the pointers that are declared here, and `blocks.records`. */
typedef struct tally_portable_pass {
  tally_blocks blocks;
  const tally_input *inputs;
  const tally_node *nodes;
  const tally_word *call_values; /* of the first nodes, which are per call */
  int32_t nnodes, ncall_values;

  int32_t teams, threads;
  /* Thread t keeps the value of node n at `scratch[t * thread_pitch + n * node_pitch]`. Its
   * element's global index follows the last node. */
  tally_word *scratch;
  int32_t thread_pitch, node_pitch;

  int32_t nparts;
  tally_portable_part parts[TALLY_PORTABLE_PARTS];
  tally_word empty_state[TALLY_PORTABLE_WORDS];
} tally_portable_pass;

static inline int32_t tally_portable_thread_words(const tally_plan *plan) {
  return plan->first[TALLY_PER_RESULT] + plan->ndims;
}

/* False if the plan has a state that cannot be split and that no pass holds. */
static inline bool tally_portable_takes(const tally_plan *plan) {
  for (int32_t a = 0; a < plan->naccumulators; a++)
    if (plan->accumulators[a].form.primitive == TALLY_LONG_EXACT) return false;
  return true;
}

/* The job's data, in host memory. The caller adds the teams, threads and scratch. */
tally_portable_pass tally_portable_start(const tally_job *job);

/* How a back end launches the kernel, and which accumulators it leaves to it. */
typedef struct tally_portable_runner {
  /* Whether another kernel has reduced such accumulators already. NULL if none has. */
  bool (*skips)(const tally_form *form);
  /* Runs the kernel, and receives TALLY_PORTABLE_WORDS words of state. */
  tally_status (*run)(void *self, const tally_portable_pass *pass, tally_word *state,
                      tally_error *error);
  void *self;
} tally_portable_runner;

/* Sets the accumulators' states in the job's, with as many passes as they need. */
tally_status tally_portable_reduce(const tally_job *job, tally_portable_pass *pass,
                                   tally_portable_runner runner, tally_error *error);

/* The scratch memory that the host fallback needs. */
int64_t tally_portable_scratch_bytes(const tally_plan *plan, int32_t threads);

/* The whole job by the kernel's host fallback, with that much scratch. The plan has no computed
 * column. Returns the number of passes. */
int32_t tally_portable_reduce_on_host(const tally_job *job, int32_t threads, void *scratch);

#endif
