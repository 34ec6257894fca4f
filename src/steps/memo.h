/* What a context keeps from one step to the next. All zero is a new one. */
#ifndef TALLY_STEPS_MEMO_H
#define TALLY_STEPS_MEMO_H

#include "hash.h"

/* Enough for a time step that runs a few steps over each of several levels or species. */
enum { TALLY_CLEARED_CALLS = 32 };

typedef struct tally_steps_memo {
  void *writes, *views; /* scratch for a job's list of writes, and for its check of overlap */
  int64_t writes_bytes, views_bytes;
  /* The latest calls that passed that check, and what it said of them. */
  tally_hash cleared[TALLY_CLEARED_CALLS];
  bool in_place[TALLY_CLEARED_CALLS];
  int32_t oldest;
} tally_steps_memo;

#endif
