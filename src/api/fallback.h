/* `auto` starts its GPU only on first use, and becomes a cpu context if that fails. By then the
 * caller may have been told that tally_allocate returns TALLY_DEVICE memory. So the context lists
 * the host memory that it allocates instead, and accepts it under either name. */
#ifndef TALLY_API_FALLBACK_H
#define TALLY_API_FALLBACK_H

#include "jobs/backend.h"

typedef struct tally_span {
  uintptr_t begin, end;
} tally_span;

struct tally_fallback {
  tally_backend *gpu; /* the back end that failed to start */
  const char *reason;
  tally_span *allocations;
  size_t count;
};

/* Before work that the CPU could do as well: starts the GPU of `auto`, or falls back. */
tally_status tally_start_or_fall_back(tally_context *context, tally_error *error);

/* `fallback` may be NULL in these three. */
void tally_fallback_destroy(tally_fallback *fallback);
tally_status tally_fallback_add(tally_fallback *fallback, const void *memory, int64_t bytes,
                                tally_error *error);
void tally_fallback_remove(tally_fallback *fallback, const void *memory);

/* Whether an address is in one of the allocations, or just past its end. */
bool tally_fallback_holds(const tally_fallback *fallback, const void *address);

/* The error for device memory on the CPU. `what` names the data, and `reason` may be "". */
tally_status tally_refuse_device_memory(const char *what, const char *reason, tally_error *error);

/* Before a copy to or from `target`: falls back if it must, and checks that the CPU can reach it.
 */
tally_status tally_fallback_before_copy(tally_context *context, const void *target,
                                        tally_error *error);

#endif
