/* Sizes the stream's buffers, and fills them with one batch after another. */
#include "offload/stream.h"

#include "base/error.h"
#include "offload/records/pack.h"
#include "ops/columns.h"

#include <pthread.h>

enum {
  /* Packing this much host data takes about a millisecond, far longer than starting a copy, a
   * launch or a thread. */
  BATCH_BYTES = 16 << 20,
  /* A smaller batch is packed before a thread could start. */
  THREAD_BYTES = 256 << 10,
  RECORD_BYTES = 1 << 20,
  /* Each packed array starts at a multiple of this, so that kernels can use their widest loads. */
  ALIGNMENT = 16
};

static int64_t aligned(int64_t bytes) { return tally_ceil_div(bytes, ALIGNMENT) * ALIGNMENT; }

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

  /* The three buffers may take half of a workspace limit, but must hold a strip. That has at
   * least two elements, since kernels may take them in pairs. */
  const int64_t record = writer->layout.bytes;
  const int64_t padding = (count_packed(stream) + INT64_C(1)) * ALIGNMENT;
  const int64_t wanted = buffers->wanted_bytes ? buffers->wanted_bytes : BATCH_BYTES;
  const int64_t room =
      tally_max(tally_device_allowance(device, wanted, 6) - padding, record + 2 * each);
  while (record + tally_min(writer->strip, blocks->elements) * each > room) writer->strip /= 2;
  const int64_t records = blocks->count * (1 + writer->hooks.extra_parts);
  stream->room = room;
  stream->element_bytes = each;
  stream->most_records = tally_min(records, tally_max(1, tally_min(room, RECORD_BYTES) / record));

  const int64_t elements = each ? tally_min(blocks->elements, room / each + 1) : 0;
  const int64_t needed = stream->most_records * record + elements * each;
  const int64_t copies = each && (needed > room || records > stream->most_records) ? 2 : 1;
  const int64_t most = aligned(padding + room), bytes = tally_min(aligned(padding + needed), most);
  TALLY_TRY(reserve_ahead(device, &buffers->host, TALLY_SPACE_PINNED, copies * bytes, copies * most,
                          error));
  TALLY_TRY(reserve_ahead(device, &buffers->device, TALLY_SPACE_DEVICE, bytes, most, error));
  stream->batch.host = buffers->host.data;
  stream->ahead.host = copies > 1 ? stream->batch.host + bytes : NULL;
  stream->target = buffers->device.data;
  return TALLY_OK;
}

tally_record *tally_stream_record(const tally_stream *stream, const tally_batch *batch,
                                  int64_t number) {
  return (tally_record *)(batch->host + number * stream->writer->layout.bytes);
}

tally_index_range tally_stream_elements(const tally_stream *stream, const tally_batch *batch,
                                        int64_t number) {
  const int64_t first_strip =
      number ? tally_stream_record(stream, batch, number - 1)->strip_end : 0;
  return tally_record_elements(tally_stream_record(stream, batch, number), first_strip,
                               stream->writer->strip);
}

static bool has_unwritten(const tally_stream *stream) {
  return stream->next.block < stream->writer->job->blocks->count;
}

bool tally_stream_has_more(const tally_stream *stream) {
  return stream->ahead.elements || has_unwritten(stream);
}

/* Writes as many records as fit with their elements. Only the last can end inside a block's part.
 */
static void write_records(tally_stream *stream, tally_batch *batch) {
  const tally_record_writer *writer = stream->writer;
  *batch = (tally_batch){batch->host, {stream->target}, stream->next.block};
  tally_record_list *list = &batch->list;
  while (has_unwritten(stream) && list->nrecords < stream->most_records) {
    const int64_t bytes = stream->room - (list->nrecords + INT64_C(1)) * writer->layout.bytes;
    const int64_t fitting = stream->element_bytes ? bytes / stream->element_bytes : INT64_MAX;
    const int64_t most = tally_min(fitting, stream->most_elements) - batch->elements;
    if (most <= 0) break;
    const int64_t added = tally_record_append(
        writer, &stream->next, most, tally_stream_record(stream, batch, list->nrecords), list);
    batch->elements += added;
    if (added == 0 || stream->next.strip) break;
  }
  assert(batch->elements > 0);
}

/* Appends the view's array to the batch, and points every record at its own part of that. */
static void add_array(const tally_stream *stream, tally_batch *batch, tally_packed_view packed) {
  const tally_record_writer *writer = stream->writer;
  for (int64_t r = 0; r < batch->list.nrecords; r++) {
    tally_record *record = tally_stream_record(stream, batch, r);
    const tally_index_range elements = tally_stream_elements(stream, batch, r);
    if (packed.sent)
      tally_copy_packed(record, tally_record_view(record, writer->layout, packed.view), elements,
                        packed.size, TALLY_PACK, batch->host + batch->end);
    const int64_t skipped = packed.ranked ? 0 : tally_wrap_mul(elements.first, packed.size);
    tally_record_set_flat(writer, record, packed.view,
                          tally_wrap_sub((intptr_t)stream->target + batch->end, skipped),
                          packed.size);
    batch->end += (elements.end - elements.first) * packed.size;
  }
  batch->end = aligned(batch->end);
}

/* It changes nothing but the batch, so any thread may run it. */
static void pack(const tally_stream *stream, tally_batch *batch) {
  batch->end = aligned((int64_t)batch->list.nrecords * stream->writer->layout.bytes);
  batch->sent_end = batch->returned_at = batch->end;
  for (int32_t p = 0; p < count_packed(stream); p++) {
    const tally_packed_view packed = packed_view(stream, p);
    assert(!packed.sent || batch->sent_end == batch->end);
    add_array(stream, batch, packed);
    if (!packed.returned) batch->returned_at = batch->end;
    if (packed.sent) batch->sent_end = batch->end;
  }
  for (int64_t r = 0; stream->ninputs && r < batch->list.nrecords; r++)
    tally_record_compare_inputs(stream->writer, tally_stream_record(stream, batch, r));
}

static void *pack_ahead(void *self) {
  tally_stream *stream = self;
  pack(stream, &stream->ahead);
  return NULL;
}

/* A caller that keeps its batches small may stop early, so nothing is packed ahead for it. */
static bool packs_ahead(const tally_stream *stream) {
  return stream->ahead.host && has_unwritten(stream) &&
         stream->most_elements >= stream->room / stream->element_bytes;
}

tally_status tally_stream_send(tally_stream *stream, tally_error *error) {
  tally_batch *batch = &stream->batch;
  if (stream->ahead.elements) {
    const tally_batch emptied = {batch->host};
    *batch = stream->ahead;
    stream->ahead = emptied;
  } else {
    write_records(stream, batch);
    pack(stream, batch);
  }
  for (int32_t p = 0; p < count_packed(stream) && packed_view(stream, p).sent; p++)
    stream->device->common->statistics.bytes_streamed +=
        batch->elements * packed_view(stream, p).size;

  const bool ahead = packs_ahead(stream);
  if (ahead) write_records(stream, &stream->ahead);
  pthread_t packer;
  const bool overlaps = ahead && stream->ahead.elements * stream->element_bytes >= THREAD_BYTES &&
                        pthread_create(&packer, NULL, pack_ahead, stream) == 0;
  const tally_status status =
      tally_device_copy_in(stream->device, stream->target, batch->host, batch->sent_end, error);
  if (overlaps)
    pthread_join(packer, NULL);
  else if (ahead)
    pack_ahead(stream);
  return status;
}

tally_status tally_stream_receive(const tally_stream *stream, tally_error *error) {
  const tally_batch *batch = &stream->batch;
  const int64_t at = batch->returned_at;
  return tally_device_copy_out(stream->device, batch->host + at, stream->target + at,
                               batch->end - at, error);
}
