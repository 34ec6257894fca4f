/* Where a call's arrays lie. That decides which GPU runs it, and whose work it waits for. A call
 * adds all that it reads or writes, and settles before it touches any. */
#ifndef TALLY_API_RESIDENCE_H
#define TALLY_API_RESIDENCE_H

#include "jobs/backend.h"

typedef struct tally_residence {
  tally_backend *backend;
  bool on_device;  /* some array is not in host memory */
  bool shared;     /* any GPU may be using some array */
  bool unreadable; /* some array is on a GPU that did not start: see fallback.h */
  tally_owner owner;
} tally_residence;

static inline tally_residence tally_residence_for(tally_backend *backend) {
  return (tally_residence){backend, .owner = {TALLY_NONE}};
}

/* `data` may be NULL. */
void tally_residence_add(tally_residence *residence, tally_memory memory, const void *data);

/* The columns that a plan reads, or all if `plan` is NULL. The first block speaks for the rest. */
void tally_residence_add_blocks(tally_residence *residence, const tally_blocks *blocks,
                                const tally_plan *plan);

/* Waits for the caller's GPU work, and makes the back end ready where the arrays are. */
tally_status tally_residence_settle(const tally_residence *residence, tally_error *error);

#endif
