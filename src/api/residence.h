/* Where a call's arrays lie, which decides on which GPU it runs and whose work it waits for. A call
 * adds every array that it reads or writes, and then calls tally_residence_settle before it touches
 * any. */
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

/* Adds one array. `data` may be NULL. */
void tally_residence_add(tally_residence *residence, tally_memory memory, const void *data);

/* Adds the columns that a plan reads, or all columns if `plan` is NULL. The other blocks are
 * assumed to lie where the first one does. */
void tally_residence_add_blocks(tally_residence *residence, const tally_blocks *blocks,
                                const tally_plan *plan);

/* Waits for the caller's GPU work, and makes the back end ready where the arrays are. */
tally_status tally_residence_settle(const tally_residence *residence, tally_error *error);

#endif
