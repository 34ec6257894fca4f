/* How a kernel reports a value that does not fit the caller's array: it sets that output's flag. */
#ifndef TALLY_OFFLOAD_CALLS_MISFITS_H
#define TALLY_OFFLOAD_CALLS_MISFITS_H

#include "base/error.h"
#include "offload/workspace.h"

/* Reserves `count` flags in pinned memory, and clears them. */
static inline tally_status tally_misfits_reserve(const tally_device_context *context, int32_t count,
                                                 int32_t **flags, tally_error *error) {
  TALLY_TRY(TALLY_SCRATCH(context, PINNED, *flags, count, error));
  for (int32_t i = 0; i < count; i++) (*flags)[i] = 0;
  return TALLY_OK;
}

/* Gives the job the number of an output whose flag is set, if any. `flags` may be NULL. */
static inline void tally_misfits_report(const int32_t *flags, int32_t count, int32_t *misfit) {
  for (int32_t i = 0; flags && i < count; i++)
    if (flags[i]) *misfit = i;
}

#endif
