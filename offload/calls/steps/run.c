/* Launches a step's kernel, batch by batch, and carries its totals from each batch to the next. */
#include "base/error.h"
#include "offload/calls/calls.h"
#include "offload/calls/steps/call.h"
#include "offload/records/pack.h"

#include <string.h>

/* A search's first batch gives each team one tile, and each later batch is this many times the
 * last. So a search reads little more than four times as far as the element that it finds. */
enum { SEARCH_GROWTH = 4 };

/* Goes back to the first element, with empty totals. */
static void start_over(tally_device_step *call, tally_restart restart) {
  call->traversal.stream.next = (tally_record_cursor){0};
  call->args.restart = restart;
  for (int32_t s = 0; s < call->args.nscans; s++)
    call->totals[s] = (tally_subtotal){tally_running_empty(call->scans[s].kind)};
}

/* A batch that `writes` nothing needs only the plan's inputs. */
static tally_status next_batch(tally_device_step *call, bool writes, tally_error *error) {
  call->traversal.stream.extras.nviews = writes ? call->npacked : 0;
  TALLY_TRY(tally_traversal_advance(&call->traversal, error));
  call->args.pass = tally_traversal_pass(&call->traversal, 0);
  call->args.nshares = tally_traversal_teams(&call->traversal);
  return TALLY_OK;
}

/* Copies what the kernel wrote for one write from the batch to the caller's host array. */
static void unpack_write(const tally_device_step *call, int32_t write) {
  const tally_stream *stream = &call->traversal.stream;
  const tally_record_layout layout = stream->writer->layout;
  const int size = tally_type_size(tally_write_type(call, write));
  int64_t listed = call->job->kind == TALLY_FIND_ALL ? *call->job->found : 0;
  for (int64_t r = 0; r < stream->list.nrecords; r++) {
    const tally_record *record = tally_stream_record(stream, r);
    const int64_t *target =
        tally_record_view(record, layout, tally_role_view(call, TALLY_ROLE_TARGET, write));
    const int64_t *callers =
        tally_record_view(record, layout, tally_role_view(call, TALLY_ROLE_CALLER, write));
    tally_index_range elements = tally_stream_elements(stream, r);
    const int64_t address = tally_view_value(record, target, call->ranked ? 0 : elements.first);
    if (call->ranked) elements = (tally_index_range){listed, listed + call->args.host_counts[r]};
    if (call->job->kind == TALLY_FIND_ALL) listed = elements.end;
    tally_copy_packed(record, callers, elements, size, TALLY_UNPACK,
                      stream->host + (address - (intptr_t)stream->target));
  }
}

static tally_status receive_batch(const tally_device_step *call, int32_t nwrites,
                                  tally_error *error) {
  if (!call->host_data || nwrites == 0) return TALLY_OK;
  TALLY_TRY(tally_stream_receive(&call->traversal.stream, error));
  for (int32_t w = 0; w < nwrites; w++) unpack_write(call, w);
  return TALLY_OK;
}

static tally_status launch(const tally_device_step *call, tally_phase phase, int32_t nwrites,
                           tally_error *error) {
  tally_steps_args args = call->args;
  args.phase = phase;
  args.nwrites = nwrites;
  if (phase == TALLY_PHASE_DELIVER) {
    args.writes += call->nwrites;
    args.nscans = 0;
  }
  return tally_launch_kernel(call->context, TALLY_KERNEL_STEPS, &args, sizeof args, args.nshares,
                             error);
}

/* Totals each share of the batch, and adds those to the call's totals. Leaves in `exchange` the
 * carry of each share: the total of all that comes before it. */
static tally_status total_batch(const tally_device_step *call, tally_error *error) {
  const tally_device_scan *scans = call->scans;
  const int32_t nscans = call->args.nscans;
  const int32_t count = call->args.nshares * nscans;
  tally_subtotal *exchange = call->args.exchange;
  for (int32_t i = 0; i < count; i++)
    exchange[i] = (tally_subtotal){tally_running_empty(scans[i % nscans].kind)};
  TALLY_TRY(launch(call, TALLY_PHASE_TOTAL, 0, error));
  for (int32_t i = 0; i < count; i++) {
    tally_subtotal *total = &call->totals[i % nscans];
    const tally_subtotal own = exchange[i];
    exchange[i] = *total;
    *total = tally_subtotal_join(scans[i % nscans].kind, *total, own);
  }
  return TALLY_OK;
}

/* A batch with one share needs no launch to find its carries, which are the totals so far. */
static tally_status scan_batch(const tally_device_step *call, tally_phase phase, int32_t nwrites,
                               tally_error *error) {
  const size_t row = call->args.nscans * sizeof *call->totals;
  if (call->args.nshares > 1) {
    TALLY_TRY(total_batch(call, error));
    return launch(call, phase, nwrites, error);
  }
  memcpy(call->args.exchange, call->totals, row);
  TALLY_TRY(launch(call, phase, nwrites, error));
  memcpy(call->totals, call->args.exchange, row);
  return TALLY_OK;
}

static tally_status map_or_scan(tally_device_step *call, tally_error *error) {
  for (start_over(call, TALLY_RESTART_LINES); tally_traversal_has_more(&call->traversal);) {
    TALLY_TRY(next_batch(call, true, error));
    TALLY_TRY(call->job->kind == TALLY_MAP
                  ? launch(call, TALLY_PHASE_MAP, call->nwrites, error)
                  : scan_batch(call, TALLY_PHASE_SCAN, call->nwrites, error));
    TALLY_TRY(receive_batch(call, call->nwrites, error));
  }
  return TALLY_OK;
}

static tally_status find_first(tally_device_step *call, tally_error *error) {
  const int64_t *least = &call->totals->total.first;
  tally_traversal *traversal = &call->traversal;
  int64_t *most = &traversal->stream.most_elements;
  *most = (int64_t)traversal->teams * TALLY_TEAM_WARPS * traversal->writer.strip;
  start_over(call, TALLY_RESTART_NEVER);
  while (tally_traversal_has_more(traversal) && *least == INT64_MAX) {
    TALLY_TRY(next_batch(call, false, error));
    TALLY_TRY(total_batch(call, error));
    if (*most < INT64_MAX / SEARCH_GROWTH) *most *= SEARCH_GROWTH;
  }
  if (*least != INT64_MAX) *call->job->found = *least;
  return TALLY_OK;
}

/* Where the count for one of the batch's records belongs. */
static int64_t *count_of(const tally_device_step *call, int64_t record) {
  const tally_step_job *job = call->job;
  if (job->kind == TALLY_FIND_ALL) return job->found;
  return &job->found[tally_blocks_info(job->from, call->traversal.stream.first_block + record)
                         .number];
}

/* Writes the selected elements of the next batch and counts them. With no writes it only counts. */
static tally_status select_batch(tally_device_step *call, int32_t nwrites, tally_error *error) {
  const bool joined = call->args.restart == TALLY_RESTART_NEVER;
  TALLY_TRY(next_batch(call, nwrites > 0, error));
  const int64_t nrecords = call->traversal.list.nrecords;
  const bool one_count = joined || nrecords == 1;
  TALLY_TRY(one_count && nwrites == 0 ? total_batch(call, error)
                                      : scan_batch(call, TALLY_PHASE_SELECT, nwrites, error));
  if (nwrites && call->buffered && !call->host_data)
    TALLY_TRY(launch(call, TALLY_PHASE_DELIVER, nwrites, error));
  TALLY_TRY(receive_batch(call, nwrites, error));

  if (joined) *count_of(call, 0) = 0;
  if (one_count) *count_of(call, 0) += call->totals->total.first;
  for (int64_t r = 0; !one_count && r < nrecords; r++)
    *count_of(call, r) += call->args.host_counts[r];
  return TALLY_OK;
}

/* Ranks start at 0 in each record, unless tally_find_all writes straight to the caller's array or
 * only counts. Then they continue through all blocks. */
static tally_status select_all(tally_device_step *call, int32_t nwrites, tally_error *error) {
  const tally_step_job *job = call->job;
  const bool numbers = job->kind == TALLY_FIND_ALL;
  memset(job->found, 0, (numbers ? 1 : job->from->added) * sizeof *job->found);
  start_over(call,
             numbers && !(call->buffered && nwrites) ? TALLY_RESTART_NEVER : TALLY_RESTART_RECORDS);
  while (tally_traversal_has_more(&call->traversal)) TALLY_TRY(select_batch(call, nwrites, error));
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
  tally_misfits_report(call.misfits, call.nwrites, job->misfit);
  tally_traversal_close(&call.traversal);
  return TALLY_OK;
}
