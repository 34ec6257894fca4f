/* The stages of a whole reduction, which a joint pass (joint.c) uses too. */
#ifndef TALLY_HOST_CALLS_WHOLE_H
#define TALLY_HOST_CALLS_WHOLE_H

#include "host/accumulate/reducer.h"

/* It starts each thread's memory. */
typedef struct tally_whole_thread {
  tally_reducer reducer;
  tally_forest forest; /* of its units */
  tally_word *states;  /* one for each subtree that the forest can have */
} tally_whole_thread;

typedef struct tally_whole_call {
  tally_team team;
  const tally_job *job;
  tally_units units;
  tally_tiling tiling;
} tally_whole_call;

/* Returns the bytes of a thread's memory. If `base` is not NULL, it also prepares that memory. */
int64_t tally_whole_thread_open(tally_whole_thread *t, void *base, tally_evaluation what);

/* Reduces the units of a thread that has been opened. */
void tally_whole_reduce_share(const tally_whole_call *c, int32_t number);

/* Leaves the state of all units in the job's. */
void tally_whole_merge_threads(const tally_whole_call *c);

#endif
