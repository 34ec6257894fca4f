/* Takes a step through its batches: one for device data, and otherwise those of a stream. */
#include "base/error.h"
#include "offload/calls/calls.h"
#include "offload/calls/steps/call.h"
#include "offload/records/pack.h"

#include <string.h>

/* A search's first launch gives each team one tile, and each later one takes this many times the
 * last. So a search reads little more than four times as far as the element that it finds. */
enum { SEARCH_GROWTH = 4 };

/* With no writes, a batch needs only the plan's inputs. */
static void start_over(tally_device_step *call, tally_restart restart, int32_t nwrites) {
  tally_traversal_rewind(&call->traversal);
  call->traversal.stream.extras.nviews = nwrites ? call->npacked : 0;
  call->args.step.nwrites = nwrites;
  if (call->args.nscans) tally_scan_start(call, restart);
}

static tally_status next_batch(tally_device_step *call, tally_error *error) {
  TALLY_TRY(tally_traversal_advance(&call->traversal, error));
  call->args.step.pass = tally_traversal_pass(&call->traversal, 0);
  return TALLY_OK;
}

/* Where the count for one of the batch's records belongs. */
static int64_t *count_of(const tally_device_step *call, int64_t record) {
  const tally_step_job *job = call->job;
  if (job->kind == TALLY_FIND_ALL) return job->found;
  const int64_t block = call->traversal.stream.batch.first_block + record;
  return &job->found[tally_blocks_info(job->from, block).number];
}

/* Copies what the kernel wrote for one write from the batch to the caller's host array. Selected
 * elements follow those that earlier batches have counted. */
static void unpack_write(const tally_device_step *call, int32_t write) {
  const tally_stream *stream = &call->traversal.stream;
  const tally_batch *batch = &stream->batch;
  const tally_record_layout layout = stream->writer->layout;
  const int size = tally_type_size(tally_write_type(call, write));
  int64_t listed = 0; /* by tally_find_all, in this batch */
  for (int64_t r = 0; r < batch->list.nrecords; r++) {
    const tally_record *record = tally_stream_record(stream, batch, r);
    const int64_t *target =
        tally_record_view(record, layout, tally_role_view(call, TALLY_ROLE_TARGET, write));
    const int64_t *callers =
        tally_record_view(record, layout, tally_role_view(call, TALLY_ROLE_CALLER, write));
    tally_index_range elements = tally_stream_elements(stream, batch, r);
    const int64_t address = tally_view_value(record, target, call->ranked ? 0 : elements.first);
    if (call->ranked) {
      elements.first = *count_of(call, r) + listed;
      elements.end = elements.first + call->args.counts[r];
    }
    if (call->job->kind == TALLY_FIND_ALL) listed += call->args.counts[r];
    tally_copy_packed(record, callers, elements, size, TALLY_UNPACK,
                      batch->host + (address - (intptr_t)stream->target));
  }
}

static tally_status run_batch(tally_device_step *call, tally_error *error) {
  const tally_map_args *step = &call->args.step;
  TALLY_TRY(next_batch(call, error));
  if (call->job->kind == TALLY_MAP)
    TALLY_TRY(tally_launch_kernel(call->context, TALLY_KERNEL_MAP, step, sizeof *step,
                                  tally_traversal_teams(&call->traversal), error));
  else
    TALLY_TRY(tally_scan_strips(call, (tally_index_range){0, step->pass.nstrips}, error));
  if (!call->host_data || step->nwrites == 0) return TALLY_OK;
  TALLY_TRY(tally_stream_receive(&call->traversal.stream, error));
  for (int32_t w = 0; w < step->nwrites; w++) unpack_write(call, w);
  return TALLY_OK;
}

static tally_status map_or_scan(tally_device_step *call, tally_error *error) {
  start_over(call, TALLY_RESTART_LINES, call->nwrites);
  while (tally_traversal_has_more(&call->traversal)) TALLY_TRY(run_batch(call, error));
  return TALLY_OK;
}

static tally_status find_first(tally_device_step *call, tally_error *error) {
  const int64_t *least = &call->args.before->total.first;
  tally_traversal *traversal = &call->traversal;
  const int64_t strip = traversal->writer.strip;
  int64_t reach = (int64_t)traversal->teams * TALLY_TEAM_WARPS; /* in strips */
  start_over(call, TALLY_RESTART_NEVER, 0);
  while (tally_traversal_has_more(traversal) && *least == INT64_MAX) {
    traversal->stream.most_elements = reach * strip;
    TALLY_TRY(next_batch(call, error));
    const int64_t end = traversal->list.nstrips;
    for (tally_index_range strips = {0}; strips.end < end && *least == INT64_MAX;) {
      strips = (tally_index_range){strips.end, strips.end + tally_min(reach, end - strips.end)};
      TALLY_TRY(tally_scan_strips(call, strips, error));
      if (reach < INT64_MAX / SEARCH_GROWTH / strip) reach *= SEARCH_GROWTH;
    }
  }
  if (*least != INT64_MAX) *call->job->found = *least;
  return TALLY_OK;
}

/* Writes the selected elements and counts them. With no writes it only counts. Ranks start anew in
 * each record, unless tally_find_all writes straight to the caller's array or only counts. */
static tally_status select_all(tally_device_step *call, int32_t nwrites, tally_error *error) {
  const tally_step_job *job = call->job;
  const bool numbers = job->kind == TALLY_FIND_ALL;
  const bool joined = numbers && !(call->host_data && nwrites);
  memset(job->found, 0, (numbers ? 1 : job->from->added) * sizeof *job->found);
  start_over(call, joined ? TALLY_RESTART_NEVER : TALLY_RESTART_RECORDS, nwrites);
  while (tally_traversal_has_more(&call->traversal)) {
    TALLY_TRY(run_batch(call, error));
    for (int64_t r = 0; !joined && r < call->traversal.list.nrecords; r++)
      *count_of(call, r) += call->args.counts[r];
  }
  if (joined) *job->found = call->args.before->total.first;
  return TALLY_OK;
}

/* Outputs that may be too small must stay untouched if they are, so those are counted first. */
static tally_status count_and_select(tally_device_step *call, tally_error *error) {
  const tally_step_job *job = call->job;
  if (!tally_steps_have_room(job)) {
    TALLY_TRY(select_all(call, 0, error));
    if (job->kind == TALLY_FIND_ALL ? *job->found > job->capacity
                                    : tally_steps_overfull(job) != TALLY_NONE)
      return TALLY_OK;
  }
  return select_all(call, call->nwrites, error);
}

tally_status tally_offload_step(const tally_device_context *context, const tally_step_job *job,
                                tally_error *error) {
  tally_device_step call;
  TALLY_TRY(tally_device_step_open(&call, context, job, error));
  if (call.ranked)
    TALLY_TRY(count_and_select(&call, error));
  else if (job->kind == TALLY_FIND_FIRST)
    TALLY_TRY(find_first(&call, error));
  else
    TALLY_TRY(map_or_scan(&call, error));
  tally_misfits_report(call.args.step.misfits, call.nwrites, job->misfit);
  tally_traversal_close(&call.traversal);
  return TALLY_OK;
}
