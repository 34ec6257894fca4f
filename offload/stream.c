#include "offload/stream.h"

#include "base/error.h"
#include "ops/columns.h"

#include <string.h>

/* Packing this much takes about a millisecond, beside which a load's copies and launch are small.
 */
enum { DEFAULT_STREAM_BYTES = 16 << 20 };

/* Packed columns start on word boundaries, so that kernels take their aligned path. */
enum { WORD = sizeof(tally_word) };

static int input_size(const tally_plan *plan, int32_t input) {
  return tally_type_size(plan->inputs[input].declared.type);
}

/* The most that a run of strips takes besides its elements. */
static int64_t run_overhead(const tally_record_writer *writer) {
  return writer->layout.bytes + (int64_t)writer->job->plan->ninputs * WORD;
}

tally_status tally_stream_start(const tally_device *device, tally_stream_buffers *buffers,
                                tally_record_writer writer, tally_stream *stream,
                                tally_error *error) {
  const tally_plan *plan = writer.job->plan;
  int64_t element_bytes = 0;
  for (int32_t i = 0; i < plan->ninputs; i++) element_bytes += input_size(plan, i);

  /* The buffer exists twice, and the two copies may take half of a workspace limit. */
  const int64_t wanted = buffers->wanted_bytes ? buffers->wanted_bytes : DEFAULT_STREAM_BYTES;
  const int64_t smallest = run_overhead(&writer) + tally_ceil_div(element_bytes, WORD) * WORD;
  const int64_t capacity =
      tally_max(tally_device_allowance(device, wanted, 4) / WORD * WORD, smallest);
  while (run_overhead(&writer) + writer.strip * element_bytes > capacity) writer.strip /= 2;

  TALLY_TRY(tally_buffer_reserve(device, &buffers->host, TALLY_SPACE_PINNED, capacity, error));
  TALLY_TRY(tally_buffer_reserve(device, &buffers->device, TALLY_SPACE_DEVICE, capacity, error));
  *stream = (tally_stream){buffers, writer, capacity, element_bytes};
  return TALLY_OK;
}

static const char *element_address(const tally_record *record, const int64_t *view,
                                   int64_t element) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): views are words
  return (const char *)(uintptr_t)tally_view_value(record, view, element);
}

TALLY_INLINE void gather(char *to, const char *from, int64_t stride, int64_t count, int size) {
  for (int64_t i = 0; i < count; i++) memcpy(to + i * size, from + i * stride, size);
}

static void pack_row(char *to, const char *from, int64_t stride, int64_t count, int size) {
  if (stride == size)
    memcpy(to, from, count * size);
  else if (size == 8) /* constant sizes make each copy one instruction */
    gather(to, from, stride, count, 8);
  else if (size == 4)
    gather(to, from, stride, count, 4);
  else
    gather(to, from, stride, count, size);
}

void tally_pack_view(const tally_record *record, const int64_t *view, int size, int64_t first,
                     int64_t end, char *to) {
  const int64_t row = record->words[0];
  while (first < end) {
    const int64_t count = tally_min(end - first, row - first % row);
    pack_row(to, element_address(record, view, first), view[TALLY_VIEW_JUMPS], count, size);
    to += count * size;
    first += count;
  }
}

/* Records fill the buffer from the front, and elements from the back. */
typedef struct load {
  tally_record_list list;
  int64_t front, back; /* the free bytes between them */
  int64_t packed;      /* bytes of elements */
} load;

/* Packs the record's elements, and points its views at where they will be on the device. */
static void pack_record(const tally_stream *stream, int64_t block, tally_record *record,
                        load *next) {
  const tally_record_writer *writer = &stream->writer;
  const int64_t first = tally_strip_elements(record, next->list.nstrips, writer->strip).first;
  const tally_strip_range last = tally_strip_elements(record, record->strip_end - 1, writer->strip);
  const int64_t end = last.first + last.count;
  if (writer->hooks.annotate)
    writer->hooks.annotate(writer->hooks.self, block, first, end, record, &next->list);
  for (int32_t i = 0; i < writer->job->plan->ninputs; i++) {
    const int size = input_size(writer->job->plan, i);
    int64_t *view = record->words + tally_view_offset(writer->layout, i);
    next->back -= tally_ceil_div((end - first) * size, WORD) * WORD;
    tally_pack_view(record, view, size, first, end,
                    (char *)stream->buffers->host.data + next->back);
    memset(view, 0, writer->layout.view_words * sizeof *view);
    view[TALLY_VIEW_ADDRESS] = tally_wrap_sub((intptr_t)stream->buffers->device.data + next->back,
                                              tally_wrap_mul(first, size));
    view[TALLY_VIEW_JUMPS] = size;
  }
  record->alike = tally_record_is_alike(writer, record);
  next->packed += (end - first) * stream->element_bytes;
}

/* Adds as much of the next block as fits, and returns whether that is the rest of it. */
static bool add_run(tally_stream *stream, load *next) {
  const tally_record_writer *writer = &stream->writer;
  const int64_t room = next->back - next->front - run_overhead(writer);
  const int64_t strip_bytes = writer->strip * stream->element_bytes;
  if (room < strip_bytes || next->list.nrecords == INT32_MAX) return false;

  tally_record *record = (tally_record *)((char *)stream->buffers->host.data + next->front);
  const int64_t block = stream->block;
  tally_write_record(writer, block, next->list.nstrips - stream->strip, record);
  const int64_t fitting =
      strip_bytes ? tally_record_strips_within(record, writer->strip, room / stream->element_bytes)
                  : INT64_MAX;
  if (record->strip_end - next->list.nstrips > fitting) {
    record->strip_end = next->list.nstrips + fitting;
    stream->strip += fitting;
  } else {
    stream->block++;
    stream->strip = 0;
  }
  pack_record(stream, block, record, next);
  next->front += writer->layout.bytes;
  next->list.nrecords++;
  next->list.nstrips = record->strip_end;
  return stream->block > block;
}

tally_status tally_stream_send(const tally_device *device, tally_stream *stream,
                               tally_record_list *list, tally_error *error) {
  const char *host = stream->buffers->host.data;
  char *target = stream->buffers->device.data;
  load next = {.list = {target}, .back = stream->capacity};
  while (tally_stream_has_more(stream) && add_run(stream, &next)) continue;

  TALLY_TRY(tally_device_copy_in(device, target, host, next.front, error));
  if (next.packed)
    TALLY_TRY(tally_device_copy_in(device, target + next.back, host + next.back,
                                   stream->capacity - next.back, error));
  device->ledger->statistics.bytes_streamed += next.packed;
  *list = next.list;
  return TALLY_OK;
}
