/* Where a call's arrays lie, which decides on which GPU it runs and whose work it waits for. A call
 * adds every array that it reads or writes, and then calls tally_locations_prepare before it
 * touches any. */
#ifndef TALLY_API_LOCATIONS_H
#define TALLY_API_LOCATIONS_H

#include "jobs/backend.h"

typedef struct tally_array_locations {
  tally_backend *backend;
  bool on_device;  /* some array is not in host memory */
  bool shared;     /* any GPU may be using some array */
  bool unreadable; /* some array is on a GPU that did not start: see fallback.h */
  tally_owner owner;
} tally_array_locations;

static inline tally_array_locations tally_locations_for(tally_backend *backend) {
  return (tally_array_locations){backend, .owner = {TALLY_NONE}};
}

/* A device back end checks every block's addresses later. The CPU does not, so after a fallback all
 * blocks are added. */
static inline int64_t tally_locations_blocks_to_add(const tally_array_locations *locations,
                                                    const tally_blocks *blocks) {
  return locations->backend->common->fallback ? blocks->count : blocks->count > 0;
}

/* Adds one array. `data` may be NULL. */
void tally_locations_add(tally_array_locations *locations, tally_memory memory, const void *data);

/* Adds the columns that a plan reads, or all columns if `plan` is NULL. The other blocks are
 * assumed to lie where the first one does. */
void tally_locations_add_blocks(tally_array_locations *locations, const tally_blocks *blocks,
                                const tally_plan *plan);

/* Waits for the caller's GPU work, and makes the back end ready where the arrays are. */
tally_status tally_locations_prepare(const tally_array_locations *locations, tally_error *error);

#endif
