/* The team memory of a whole reduction, and how a sink reads another thread's partial. */
#ifndef TALLY_OFFLOAD_KERNELS_WHOLE_PARTIALS_H
#define TALLY_OFFLOAD_KERNELS_WHOLE_PARTIALS_H

#include "offload/interface/whole.h"
#include "offload/kernels/tile/slots.h"

typedef struct team_memory {
  tally_word words[TALLY_TEAM_WORDS]; /* slots; or partials, while threads merge them */
  int32_t teams;                      /* in the launch */
  int32_t first_sink;                 /* of those that its warps are feeding */
  int64_t first, end;                 /* of the team's share of the strips */
  tally_pass_sums *sums;              /* its own, in an exact kernel */
  /* For each strip of the tile. */
  int64_t block_id[TALLY_TEAM_WARPS];
  int32_t record[TALLY_TEAM_WARPS];
  int32_t count[TALLY_TEAM_WARPS];
  bool last; /* every other team has finished */
} team_memory;

/* A partial in memory. Two partials do not fit a thread's registers, so a merge reads each word of
 * the other only when it needs it. The reads are volatile, or the compiler would do them all first.
 */
typedef struct stored_partial {
  const tally_word *first;
  int32_t pitch; /* from each word to the next */
} stored_partial;

TALLY_INLINE tally_word stored_word(stored_partial partial, int32_t word) {
  const int32_t offset = word * partial.pitch;
  return tally_word_integer(*(const volatile int64_t *)&partial.first[offset].integer);
}

#endif
