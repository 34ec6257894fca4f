/* Remembers the fingerprints of the latest calls that passed the check for overlap, so that a
 * repeated call can skip it. A zeroed memo is empty. */
#ifndef TALLY_LAYOUT_OVERLAP_MEMO_H
#define TALLY_LAYOUT_OVERLAP_MEMO_H

#include "base/hash.h"

/* Enough for a time step that makes a few calls over each of several levels or species. */
enum { TALLY_CLEARED_CALLS = 32 };

typedef struct tally_cleared_call {
  tally_hash key;
  bool in_place;
} tally_cleared_call;

typedef struct tally_overlap_memo {
  tally_cleared_call calls[TALLY_CLEARED_CALLS];
  int32_t oldest;
} tally_overlap_memo;

static inline const tally_cleared_call *tally_memo_find(const tally_overlap_memo *memo,
                                                        tally_hash key) {
  for (int c = 0; c < TALLY_CLEARED_CALLS; c++)
    if (tally_hash_equal(memo->calls[c].key, key)) return &memo->calls[c];
  return NULL;
}

static inline void tally_memo_add(tally_overlap_memo *memo, tally_cleared_call call) {
  memo->calls[memo->oldest] = call;
  memo->oldest = (memo->oldest + 1) % TALLY_CLEARED_CALLS;
}

#endif
