/* tally_reduce_chunks. The passes of a compound plan are in compound/run.c. */
#include "api/chunks.h"

#include "api/compound/parts.h"
#include "base/error.h"
#include "base/fpstate.h"

static tally_status read_chunk(tally_chunks *chunks, int64_t number, tally_error *error) {
  chunks->number = -1;
  chunks->call.blocks = NULL;
  TALLY_TRY(chunks->read(chunks->user, number, &chunks->call.blocks, error));
  if (number || chunks->call.blocks) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                    "the reader gave no chunk 0; if there is no data, give an empty list");
}

tally_status tally_chunks_seek(tally_chunks *chunks, int64_t number, tally_result *result,
                               tally_error *error) {
  if (chunks->number == number) return TALLY_OK;
  TALLY_TRY(read_chunk(chunks, number, error));
  if (chunks->call.blocks) TALLY_TRY(tally_reduce_prepare(&chunks->call, result, error));
  chunks->number = number;
  return TALLY_OK;
}

static tally_status add_each(tally_chunks *chunks, tally_result *result, tally_error *error) {
  const tally_guarded *call = &chunks->call;
  for (int64_t number = 0;; number++) {
    TALLY_TRY(read_chunk(chunks, number, error));
    if (!call->blocks) return TALLY_OK;
    TALLY_TRY(tally_reduce(call->context, call->blocks, call->params, result, error));
  }
}

static __attribute__((noinline)) tally_status run_stages(tally_result *result,
                                                         tally_merging merging,
                                                         tally_error *error) {
  const tally_status status = tally_chunks_seek(merging.chunks, 0, result, error);
  if (status) return merging.merge(merging.user, result, status, error);
  return tally_run_stages(&merging.chunks->call, result, merging, error);
}

static tally_status merge_alone(void *user, tally_result *result, tally_status local,
                                tally_error *error) {
  (void)user, (void)result, (void)error;
  return local;
}

static tally_status check(const tally_context *context, tally_chunk_reader read,
                          const tally_result *result, tally_error *error) {
  TALLY_REQUIRE(context, error);
  TALLY_REQUIRE(read, error);
  TALLY_REQUIRE(result, error);
  return TALLY_OK;
}

tally_status tally_reduce_chunks(tally_context *context, tally_chunk_reader read,
                                 const tally_value *params, tally_result *result,
                                 tally_merger merge, void *user, tally_error *error) {
  if (!merge) merge = merge_alone;
  tally_chunks chunks = {read, user, {context, .params = params}, -1};
  tally_error cause = {TALLY_ERROR_CALLBACK, .message = "a callback failed"};
  tally_result_reset(result);
  tally_status status = check(context, read, result, &cause);
  if (!status && result->parts) {
    const tally_fpstate callers = tally_fpstate_enter();
    status = run_stages(result, (tally_merging){merge, user, &chunks}, &cause);
    tally_fpstate_leave(&callers);
  } else {
    status = merge(user, result, status ? status : add_each(&chunks, result, &cause), &cause);
  }
  if (status) tally_result_reset(result);
  return tally_pass_on(status, &cause, error);
}
