/* The public functions on a context: creating it, describing it, and allocating and copying memory
 * on its target. */
#include "api/context.h"

#include "api/fallback.h"
#include "api/internal_plans.h"
#include "api/workspace.h"
#include "base/error.h"
#include "base/fpstate.h"

#include <stdlib.h>

const char *tally_version(void) { return TALLY_VERSION_STRING; }

static tally_status check_wait(tally_wait wait, const void *stream, tally_error *error) {
  if ((unsigned)wait > TALLY_WAIT_NONE)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "`wait` is %d, not TALLY_WAIT_DEVICE, TALLY_WAIT_STREAM or TALLY_WAIT_NONE",
                      (int)wait);
  if (stream && wait != TALLY_WAIT_STREAM)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "`stream` is given, so `wait` must be TALLY_WAIT_STREAM");
  return TALLY_OK;
}

static tally_status check_options(const tally_context_options *options, tally_error *error) {
  TALLY_TRY(tally_check_not_negative(options->threads, "threads", error));
  TALLY_TRY(tally_check_not_negative(options->tile, "tile", error));
  TALLY_TRY(tally_check_not_negative(options->workspace_limit, "workspace_limit", error));
  TALLY_TRY(tally_check_not_negative(options->stream_bytes, "stream_bytes", error));
  TALLY_TRY(check_wait(options->wait, options->stream, error));
  return tally_check_reserved(options->reserved, sizeof options->reserved, "the context's options",
                              error);
}

tally_status tally_context_create(const char *target, const tally_context_options *options,
                                  tally_context **context, tally_error *error) {
  static const tally_context_options defaults = {0};
  TALLY_REQUIRE(context, error);
  if (!options) options = &defaults;
  TALLY_TRY(check_options(options, error));
  tally_context *made = calloc(1, sizeof *made);
  if (!made) return TALLY_OUT_OF_MEMORY(error, "the context");
  made->common.workspace_limit = options->workspace_limit ? options->workspace_limit : INT64_MAX;
  made->common.pending = (tally_pending){options->wait, options->stream};

  /* hwloc and the offload runtime compute too, and the threads that they start inherit the state.
   */
  const tally_fpstate callers = tally_fpstate_enter();
  tally_start_cores_runtime();
  tally_status status = tally_read_strategies(&made->common.forced, error);
  if (!status) status = tally_host_open(options, &made->common, &made->host, error);
  if (!status) status = tally_choose_target(made, target, options, error);
  tally_fpstate_leave(&callers);
  if (status)
    tally_context_destroy(made);
  else
    *context = made;
  return status;
}

void tally_context_destroy(tally_context *context) {
  if (!context) return;
  if (context->target && context->target != context->host)
    context->target->table->destroy(context->target);
  tally_fallback_destroy(context->common.fallback);
  if (context->host) context->host->table->destroy(context->host);
  tally_internal_plans_destroy(context->internal_plans);
  free(context->values.data);
  free(context->writes.data);
  free(context->guard.data);
  free(context->result.data);
  free(context->views.data);
  free(context);
}

tally_status tally_context_describe(const tally_context *context, tally_context_info *info,
                                    tally_error *error) {
  TALLY_REQUIRE(context, error);
  TALLY_REQUIRE(info, error);
  const bool on_cpu = context->target == context->host;
  *info = (tally_context_info){.target = context->target->target,
                               .fallback = context->fallback,
                               .device = on_cpu ? "" : context->target->name,
                               .isa = context->host->name,
                               .threads = context->host->threads,
                               .memory = on_cpu ? TALLY_HOST : TALLY_DEVICE,
                               .wait = context->common.pending.wait,
                               .stream = context->common.pending.stream};
  return TALLY_OK;
}

tally_status tally_context_set_wait(tally_context *context, tally_wait wait, void *stream,
                                    tally_error *error) {
  TALLY_REQUIRE(context, error);
  TALLY_TRY(check_wait(wait, stream, error));
  context->common.pending = (tally_pending){wait, stream};
  return TALLY_OK;
}

tally_status tally_context_wait(tally_context *context, tally_error *error) {
  TALLY_REQUIRE(context, error);
  return tally_wait_for_gpus(context->common.pending, error);
}

tally_status tally_locate(tally_context *context, const void *memory, int32_t *gpu,
                          tally_error *error) {
  TALLY_REQUIRE(context, error);
  TALLY_REQUIRE(gpu, error);
  tally_backend *target = context->target;
  if (target != context->host) TALLY_TRY(tally_devices_check(error));
  *gpu = target->table->locate ? target->table->locate(target, memory).gpu : TALLY_NONE;
  return TALLY_OK;
}

tally_status tally_context_statistics(const tally_context *context, tally_statistics *statistics,
                                      tally_error *error) {
  TALLY_REQUIRE(context, error);
  TALLY_REQUIRE(statistics, error);
  *statistics = context->common.statistics;
  return TALLY_OK;
}

tally_status tally_choose_backend(tally_context *context, tally_memory memory, const char *what,
                                  tally_backend **backend, tally_error *error) {
  if (memory == TALLY_SHARED) TALLY_TRY(tally_start_or_fall_back(context, error));
  const bool stays = memory == TALLY_HOST && context->host_data_stays;
  *backend = stays ? context->host : context->target;
  tally_workspace_turn_to(context, *backend);
  if (*backend != context->host || memory != TALLY_DEVICE) return TALLY_OK;
  /* If `auto` fell back to the CPU after it was created, "device" memory may be the context's own
   * host memory. locations.c checks the addresses. */
  if (context->common.fallback) return TALLY_OK;
  return tally_refuse_device_memory(what, context->fallback, error);
}

tally_status tally_scratch_reserve(tally_context *context, tally_scratch *scratch, int64_t bytes,
                                   tally_error *error) {
  if (bytes <= scratch->bytes) return TALLY_OK;
  TALLY_TRY(tally_account_workspace(&context->common, scratch->bytes, bytes, error));
  void *larger = malloc(bytes);
  if (!larger) {
    tally_account_workspace(&context->common, bytes, scratch->bytes, NULL);
    return TALLY_OUT_OF_MEMORY(error, "the call's workspace");
  }
  free(scratch->data);
  *scratch = (tally_scratch){larger, bytes};
  return TALLY_OK;
}

tally_status tally_allocate(tally_context *context, int64_t bytes, void **memory,
                            tally_error *error) {
  TALLY_REQUIRE(context, error);
  TALLY_REQUIRE(memory, error);
  TALLY_TRY(tally_check_not_negative(bytes, "bytes", error));
  TALLY_TRY(tally_start_or_fall_back(context, error));
  void *made = NULL;
  TALLY_TRY(context->target->table->allocate(context->target, bytes ? bytes : 1, &made, error));
  const tally_status status = tally_fallback_add(context->common.fallback, made, bytes, error);
  if (status)
    tally_free(context, made);
  else
    *memory = made;
  return status;
}

void tally_free(tally_context *context, void *memory) {
  if (!context || !memory) return;
  tally_fallback_remove(context->common.fallback, memory);
  context->target->table->release(context->target, memory);
}

tally_status tally_copy_in(tally_context *context, void *target, const void *host, int64_t bytes,
                           tally_error *error) {
  TALLY_REQUIRE(context, error);
  if (bytes <= 0) return tally_check_not_negative(bytes, "bytes", error);
  TALLY_REQUIRE(target, error);
  TALLY_REQUIRE(host, error);
  TALLY_TRY(tally_fallback_before_copy(context, target, error));
  return context->target->table->copy_in(context->target, target, host, bytes, error);
}

tally_status tally_copy_out(tally_context *context, void *host, const void *target, int64_t bytes,
                            tally_error *error) {
  TALLY_REQUIRE(context, error);
  if (bytes <= 0) return tally_check_not_negative(bytes, "bytes", error);
  TALLY_REQUIRE(host, error);
  TALLY_REQUIRE(target, error);
  TALLY_TRY(tally_fallback_before_copy(context, target, error));
  return context->target->table->copy_out(context->target, host, target, bytes, error);
}
