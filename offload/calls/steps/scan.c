/* Reserves the memory through which the scan kernel's teams work together, and launches it. */
#include "base/error.h"
#include "offload/calls/steps/call.h"

#include <string.h>

enum {
  /* Subtotals for several gigabytes of one long line. More data takes further launches. */
  PUBLISHED_BYTES = 16 << 20,
  /* The counter of tickets has a cache line to itself. */
  TICKET_WORDS = 16,
  WORD = sizeof(uint64_t)
};

/* Estimates the tiles in the traversal's largest batch. Too few would only cost further launches.
 */
static int64_t count_tiles(const tally_traversal *traversal) {
  const tally_stream *stream = &traversal->stream;
  int64_t strips = traversal->list.nstrips;
  if (traversal->streams) {
    int64_t elements = traversal->writer.job->blocks->elements;
    if (stream->element_bytes) elements = tally_min(elements, stream->room / stream->element_bytes);
    strips = elements / traversal->writer.strip + stream->most_records;
  }
  int32_t warps = TALLY_TEAM_WARPS;
  while (warps > traversal->context->device->shape.threads) warps /= 2;
  return tally_ceil_div(strips, warps);
}

static int64_t row_bytes(const tally_scan_args *args) {
  return (int64_t)args->nscans * args->band * (int64_t)sizeof(tally_subtotal);
}

tally_status tally_scan_reserve(tally_device_step *call, tally_error *error) {
  const tally_device_context *context = call->context;
  const tally_device *device = context->device;
  const tally_traversal *traversal = &call->traversal;
  tally_scan_args *args = &call->args;
  tally_stamped_buffer *shared = &context->workspace->look_back;
  const int64_t each = (int64_t)args->nscans * args->band * TALLY_PUBLISHED_WORDS * WORD;
  const int64_t tiles = tally_device_fit(device, count_tiles(traversal), each, PUBLISHED_BYTES, 16);
  if ((int64_t)TICKET_WORDS * WORD + tiles * each > shared->buffer.bytes) {
    /* It takes twice its need, so that slowly growing data seldom allocates. */
    const int64_t ahead = tally_device_fit(device, 2 * tiles, each, PUBLISHED_BYTES, 16);
    shared->stamp = 0;
    TALLY_TRY(tally_buffer_reserve(device, &shared->buffer, TALLY_SPACE_DEVICE,
                                   (int64_t)TICKET_WORDS * WORD + ahead * each, error));
  }
  uint64_t *words = shared->buffer.data;
  args->look_back = (tally_look_back){words, words + TICKET_WORDS, (int32_t)tiles};

  TALLY_TRY(TALLY_SCRATCH(context, PINNED, args->reached, 1, error));
  const int64_t row = (int64_t)args->nscans * args->band;
  TALLY_TRY(TALLY_SCRATCH(context, PINNED, args->before, 2 * row, error));
  args->after = args->before + row;
  if (!call->ranked) return TALLY_OK;
  return TALLY_SCRATCH(
      context, PINNED, args->counts,
      traversal->streams ? traversal->stream.most_records : traversal->list.nrecords, error);
}

void tally_scan_start(tally_device_step *call, tally_restart restart) {
  tally_scan_args *args = &call->args;
  const tally_device_scan *scans = call->traversal.schedule->sinks;
  args->restart = restart;
  for (int32_t i = 0; i < args->nscans * args->band; i++)
    args->before[i] = (tally_subtotal){tally_running_empty(scans[i / args->band].kind)};
}

/* Each launch has a higher stamp than the last, so old subtotals need not be cleared. The memory is
 * cleared only when it is new or the stamps run out, or after a launch has failed. */
static tally_status launch(const tally_device_step *call, tally_scan_args args, int64_t teams,
                           tally_error *error) {
  tally_stamped_buffer *shared = &call->context->workspace->look_back;
  const int32_t last = shared->stamp == INT32_MAX ? 0 : shared->stamp;
  shared->stamp = 0;
  if (last == 0) {
    const tally_scan_args clear = {.look_back = args.look_back,
                                   .words_to_clear = shared->buffer.bytes / WORD};
    TALLY_TRY(tally_launch_kernel(call->context, TALLY_KERNEL_SCAN, &clear, sizeof clear,
                                  tally_ceil_div(clear.words_to_clear, TALLY_STEPS_WORDS), error));
  }
  args.look_back.stamp = (uint32_t)last + 1;
  TALLY_TRY(
      tally_launch_kernel(call->context, TALLY_KERNEL_SCAN, &args, sizeof args, teams, error));
  shared->stamp = last + 1;
  return TALLY_OK;
}

tally_status tally_scan_strips(const tally_device_step *call, tally_index_range strips,
                               tally_error *error) {
  tally_scan_args args = call->args;
  for (args.strips = strips; args.strips.first < strips.end; args.strips.first = *args.reached) {
    const int64_t tiles = tally_ceil_div(strips.end - args.strips.first, TALLY_TEAM_WARPS);
    TALLY_TRY(launch(call, args, tally_min(tiles, call->traversal.teams), error));
    memcpy(args.before, args.after, (size_t)row_bytes(&args));
  }
  return TALLY_OK;
}
