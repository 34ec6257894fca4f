/* Makes an `auto` context fall back to the CPU if its GPU does not start, and keeps track of the
 * memory that it then allocates. */
#include "api/fallback.h"

#include "api/context.h"
#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>

static bool may_fall_back(const tally_context *context) {
  return context->host_data_stays && context->target != context->host;
}

tally_status tally_start_or_fall_back(tally_context *context, tally_error *error) {
  if (!may_fall_back(context)) return TALLY_OK;
  tally_error cause;
  const tally_status status = context->target->table->start(context->target, &cause);
  if (status != TALLY_ERROR_TARGET || tally_offload_is_mandatory())
    return tally_pass_on(status, &cause, error);
  tally_fallback *fallback = malloc(sizeof *fallback);
  if (!fallback) return TALLY_OUT_OF_MEMORY(error, "the context");
  *fallback = (tally_fallback){context->target, context->fallback};
  snprintf(context->fallback, sizeof context->fallback, "gpu: %.*s",
           (int)(sizeof context->fallback - sizeof "gpu: "), cause.message);
  context->common.fallback = fallback;
  context->target = context->host;
  return TALLY_OK;
}

void tally_fallback_destroy(tally_fallback *fallback) {
  if (!fallback) return;
  fallback->gpu->table->destroy(fallback->gpu);
  free(fallback->allocations);
  free(fallback);
}

tally_status tally_fallback_add(tally_fallback *fallback, const void *memory, int64_t bytes,
                                tally_error *error) {
  if (!fallback) return TALLY_OK;
  tally_span *list = realloc(fallback->allocations, (fallback->count + 1) * sizeof *list);
  if (!list) return TALLY_OUT_OF_MEMORY(error, "the list of allocations");
  list[fallback->count++] = (tally_span){(uintptr_t)memory, (uintptr_t)memory + bytes};
  fallback->allocations = list;
  return TALLY_OK;
}

void tally_fallback_remove(tally_fallback *fallback, const void *memory) {
  for (size_t a = 0; fallback && a < fallback->count; a++)
    if (fallback->allocations[a].begin == (uintptr_t)memory)
      fallback->allocations[a] = fallback->allocations[--fallback->count];
}

bool tally_fallback_holds(const tally_fallback *fallback, const void *address) {
  for (size_t a = 0; a < fallback->count; a++) {
    const tally_span span = fallback->allocations[a];
    if (span.begin <= (uintptr_t)address && (uintptr_t)address <= span.end) return true;
  }
  return false;
}

tally_status tally_refuse_device_memory(const char *what, const char *reason, tally_error *error) {
  return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                    "the %s are in device memory, which a cpu context cannot read%s%s", what,
                    *reason ? "; it fell back from " : "", reason);
}

static bool is_a_gpus_own(tally_backend *gpu, const void *memory) {
  return gpu->table->locate(gpu, memory).exclusive;
}

tally_status tally_fallback_before_copy(tally_context *context, const void *target,
                                        tally_error *error) {
  if (may_fall_back(context) && !is_a_gpus_own(context->target, target))
    TALLY_TRY(tally_start_or_fall_back(context, error));
  const tally_fallback *fallback = context->common.fallback;
  if (!fallback || tally_fallback_holds(fallback, target)) return TALLY_OK;
  TALLY_TRY(tally_devices_check(error)); /* a forked child cannot ask whose memory it is */
  if (is_a_gpus_own(fallback->gpu, target))
    return tally_refuse_device_memory("bytes to copy", fallback->reason, error);
  return tally_wait_for_gpus(context->common.pending, error);
}
