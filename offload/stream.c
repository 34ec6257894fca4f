/* Sizes the stream's buffers, and fills them with one batch after another. */
#include "offload/stream.h"

#include "base/error.h"
#include "offload/records/pack.h"
#include "ops/columns.h"

enum {
  /* Packing this much host data takes about a millisecond, far longer than a copy and a launch. */
  HOST_DATA_BYTES = 16 << 20,
  /* Device data is packed only to compact it in place. An H100 should take about 100 us over this
   * much, which is several times what the batch's launches cost. */
  DEVICE_DATA_BYTES = 128 << 20,
  RECORD_BYTES = 1 << 20,
  /* Each packed array starts at a multiple of this, so that kernels use aligned accesses. */
  WORD = sizeof(tally_word)
};

static int32_t count_packed(const tally_stream *stream) {
  return stream->ninputs + stream->extras.nviews;
}

static tally_packed_view packed_view(const tally_stream *stream, int32_t number) {
  if (number >= stream->ninputs) return stream->extras.views[number - stream->ninputs];
  const tally_type type = stream->writer->job->plan->inputs[number].declared.type;
  return (tally_packed_view){number, tally_type_size(type), .sent = true};
}

/* A buffer that must grow takes twice its need, so that slowly growing data seldom allocates. */
static tally_status reserve_ahead(const tally_device *device, tally_buffer *buffer,
                                  tally_space space, int64_t needed, int64_t most,
                                  tally_error *error) {
  if (tally_min(needed, most) <= buffer->bytes) return TALLY_OK;
  return tally_buffer_reserve(device, buffer, space, tally_min(2 * needed, most), error);
}

tally_status tally_stream_open(const tally_device *device, tally_stream_buffers *buffers,
                               tally_record_writer *writer, tally_stream_extras extras,
                               tally_stream *stream, tally_error *error) {
  const tally_blocks *blocks = writer->job->blocks;
  const bool host_data = blocks->memory == TALLY_HOST;
  *stream = (tally_stream){device, writer, extras, .most_elements = INT64_MAX,
                           .ninputs = host_data ? writer->job->plan->ninputs : 0};
  int64_t each = 0;
  for (int32_t p = 0; p < count_packed(stream); p++) each += packed_view(stream, p).size;

  /* Each buffer may take a quarter of a workspace limit, but must hold at least one element. */
  const int64_t record = writer->layout.bytes;
  const int64_t fixed = extras.header_bytes + (int64_t)count_packed(stream) * WORD;
  const int64_t usual = host_data ? HOST_DATA_BYTES : DEVICE_DATA_BYTES;
  const int64_t wanted = buffers->wanted_bytes ? buffers->wanted_bytes : usual;
  const int64_t room = tally_max(tally_device_allowance(device, wanted, 4) - fixed, record + each);
  while (record + tally_min(writer->strip, blocks->elements) * each > room) writer->strip /= 2;
  stream->room = room;
  stream->element_bytes = each;
  stream->most_records = tally_min(blocks->count * (1 + writer->hooks.extra_parts),
                                   tally_max(1, tally_min(room, RECORD_BYTES) / record));

  const int64_t records = fixed + stream->most_records * record;
  const int64_t all = records + (each ? tally_min(blocks->elements, room / each) * each : 0);
  TALLY_TRY(reserve_ahead(device, &buffers->host, TALLY_SPACE_PINNED, host_data ? all : records,
                          fixed + room, error));
  TALLY_TRY(reserve_ahead(device, &buffers->device, TALLY_SPACE_DEVICE, all, fixed + room, error));
  stream->host = buffers->host.data;
  stream->target = buffers->device.data;
  return TALLY_OK;
}

tally_record *tally_stream_record(const tally_stream *stream, int64_t number) {
  return (tally_record *)(stream->host + stream->extras.header_bytes +
                          number * stream->writer->layout.bytes);
}

tally_index_range tally_stream_elements(const tally_stream *stream, int64_t number) {
  const int64_t first_strip = number ? tally_stream_record(stream, number - 1)->strip_end : 0;
  return tally_record_elements(tally_stream_record(stream, number), first_strip,
                               stream->writer->strip);
}

/* Writes as many records as fit with their elements. Only the last can end inside a block's part.
 * Returns the number of elements. */
static int64_t write_records(tally_stream *stream) {
  const tally_record_writer *writer = stream->writer;
  tally_record_list *list = &stream->list;
  *list = (tally_record_list){stream->target + stream->extras.header_bytes};
  stream->first_block = stream->next.block;
  int64_t elements = 0;
  while (stream->next.block < writer->job->blocks->count && list->nrecords < stream->most_records) {
    const int64_t bytes = stream->room - (list->nrecords + INT64_C(1)) * writer->layout.bytes;
    const int64_t fitting = stream->element_bytes ? bytes / stream->element_bytes : INT64_MAX;
    const int64_t most = tally_min(fitting, stream->most_elements) - elements;
    if (most <= 0) break;
    const int64_t added = tally_record_append(writer, &stream->next, most,
                                              tally_stream_record(stream, list->nrecords), list);
    elements += added;
    if (added == 0 || stream->next.strip) break;
  }
  assert(elements > 0);
  return elements;
}

/* Appends the view's array to the batch, and points every record at its own part of that. */
static void add_array(tally_stream *stream, tally_packed_view packed) {
  const tally_record_writer *writer = stream->writer;
  for (int64_t r = 0; r < stream->list.nrecords; r++) {
    tally_record *record = tally_stream_record(stream, r);
    const tally_index_range elements = tally_stream_elements(stream, r);
    if (packed.sent)
      tally_copy_packed(record, tally_record_view(record, writer->layout, packed.view), elements,
                        packed.size, TALLY_PACK, stream->host + stream->end);
    const int64_t skipped = packed.ranked ? 0 : tally_wrap_mul(elements.first, packed.size);
    tally_record_set_flat(writer, record, packed.view,
                          tally_wrap_sub((intptr_t)stream->target + stream->end, skipped),
                          packed.size);
    stream->end += (elements.end - elements.first) * packed.size;
  }
  stream->end = tally_ceil_div(stream->end, WORD) * WORD;
}

tally_status tally_stream_send(tally_stream *stream, tally_error *error) {
  const int64_t elements = write_records(stream);
  int64_t sent = (char *)tally_stream_record(stream, stream->list.nrecords) - stream->host;
  stream->returned_at = stream->end = sent;
  for (int32_t p = 0; p < count_packed(stream); p++) {
    const tally_packed_view packed = packed_view(stream, p);
    assert(!packed.sent || sent == stream->end);
    add_array(stream, packed);
    if (!packed.returned) stream->returned_at = stream->end;
    if (!packed.sent) continue;
    sent = stream->end;
    stream->device->common->statistics.bytes_streamed += elements * packed.size;
  }
  for (int64_t r = 0; stream->ninputs && r < stream->list.nrecords; r++)
    tally_record_compare_inputs(stream->writer, tally_stream_record(stream, r));
  return tally_device_copy_in(stream->device, stream->target, stream->host, sent, error);
}

tally_status tally_stream_receive(const tally_stream *stream, tally_error *error) {
  const int64_t at = stream->returned_at;
  return tally_device_copy_out(stream->device, stream->host + at, stream->target + at,
                               stream->end - at, error);
}
