/* The launches of each step, batch by batch. */
#include "base/error.h"
#include "offload/calls/calls.h"
#include "offload/calls/steps/call.h"

#include <string.h>

/* A search's first batch gives each team this many tiles, and each later one is this many times the
 * last. So it reads little more than four times as far as its find. */
enum { FIRST_TILES = 1, SEARCH_GROWTH = 4 };

static bool has_more(const tally_device_step *call) {
  return call->next.block < call->job->from->count;
}

static void start_totals(tally_device_step *call) {
  for (int32_t t = 0; t < call->args.nscans; t++)
    call->totals[t] = (tally_subtotal){tally_running_empty(tally_call_scans(call)[t].kind)};
}

static void start_pass(tally_device_step *call, tally_restart restart) {
  call->next = (tally_bookmark){0};
  call->args.restart = restart;
  start_totals(call);
}

static tally_status next_batch(tally_device_step *call, int64_t most, int32_t nwrites,
                               tally_error *error) {
  tally_batch_cut(call, most);
  call->args.pass = tally_traversal_pass(&call->traversal, 0);
  call->args.nshares = tally_traversal_teams(&call->traversal);
  return tally_batch_send(call, nwrites, error);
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

/* Adds the batch to the call's totals, and leaves each share's carries in the exchange. */
static tally_status total_batch(const tally_device_step *call, tally_error *error) {
  const tally_device_scan *scans = tally_call_scans(call);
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

/* A lone share knows its carries, and takes one launch. */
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
  for (start_pass(call, TALLY_RESTART_LINES); has_more(call);) {
    TALLY_TRY(next_batch(call, INT64_MAX, call->nwrites, error));
    TALLY_TRY(call->job->kind == TALLY_MAP
                  ? launch(call, TALLY_PHASE_MAP, call->nwrites, error)
                  : scan_batch(call, TALLY_PHASE_SCAN, call->nwrites, error));
    TALLY_TRY(tally_batch_receive(call, error));
  }
  return TALLY_OK;
}

static tally_status find_first(tally_device_step *call, tally_error *error) {
  const int64_t *least = &call->totals->total.first;
  int64_t most = (int64_t)call->traversal.teams * FIRST_TILES * TALLY_TEAM_WARPS *
                 call->traversal.writer.strip;
  for (start_pass(call, TALLY_RESTART_NEVER); has_more(call) && *least == INT64_MAX;) {
    TALLY_TRY(next_batch(call, most, 0, error));
    TALLY_TRY(total_batch(call, error));
    if (most < INT64_MAX / SEARCH_GROWTH) most *= SEARCH_GROWTH;
  }
  if (*least != INT64_MAX) *call->job->found = *least;
  return TALLY_OK;
}

/* Where the count for one of the batch's records belongs. */
static int64_t *count_of(const tally_device_step *call, int64_t record) {
  const tally_step_job *job = call->job;
  if (job->kind == TALLY_FIND_ALL) return job->found;
  return &job->found[tally_blocks_box(job->from, call->first_block + record).number];
}

/* Without writes, it only counts. */
static tally_status select_batch(tally_device_step *call, int32_t nwrites, tally_error *error) {
  const bool joined = call->args.restart == TALLY_RESTART_NEVER;
  TALLY_TRY(next_batch(call, INT64_MAX, nwrites, error));
  const int64_t nrecords = call->traversal.list.nrecords;
  const bool one_count = joined || nrecords == 1;
  TALLY_TRY(one_count && nwrites == 0 ? total_batch(call, error)
                                      : scan_batch(call, TALLY_PHASE_SELECT, nwrites, error));
  if (nwrites && call->buffered && !call->traversal.streams)
    TALLY_TRY(launch(call, TALLY_PHASE_DELIVER, nwrites, error));
  TALLY_TRY(tally_batch_receive(call, error));

  if (joined) *count_of(call, 0) = 0;
  if (one_count) *count_of(call, 0) += call->totals->total.first;
  for (int64_t r = 0; !one_count && r < nrecords; r++)
    *count_of(call, r) += call->args.posted_counts[r];
  return TALLY_OK;
}

/* Ranks run on through the blocks only where numbers go straight to the caller's array. */
static tally_status select_all(tally_device_step *call, int32_t nwrites, tally_error *error) {
  const tally_step_job *job = call->job;
  const bool numbers = job->kind == TALLY_FIND_ALL;
  memset(job->found, 0, (numbers ? 1 : job->from->added) * sizeof *job->found);
  start_pass(call,
             numbers && !(call->buffered && nwrites) ? TALLY_RESTART_NEVER : TALLY_RESTART_RECORDS);
  while (has_more(call)) TALLY_TRY(select_batch(call, nwrites, error));
  return TALLY_OK;
}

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
  for (int32_t w = 0; call.misfits && w < call.nwrites; w++)
    if (call.misfits[w]) *job->misfit = w;
  tally_traversal_close(&call.traversal);
  return TALLY_OK;
}
