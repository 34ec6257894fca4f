/* Takes a batch to the device, and what it has written back. In the batch each column is packed:
 * first those that the kernel reads, and then the targets. */
#include "base/error.h"
#include "offload/calls/steps/call.h"

#include <string.h>

static int64_t *view_of(const tally_device_step *call, int64_t record, int32_t view) {
  return tally_call_record(call, record)->words +
         tally_view_offset(call->traversal.writer.layout, view);
}

static int64_t column_bytes(const tally_device_step *call, int size) {
  enum { WORD = sizeof(tally_word) };
  return tally_ceil_div(call->elements * size, WORD) * WORD;
}

/* Points a view of every record at a new column, which is filled from it if it is `read`. A ranked
 * view starts at the record's first element, and any other at the block's. */
static void add_column(tally_device_step *call, int32_t number, int size, bool read, bool ranked) {
  int64_t at = call->end;
  for (int64_t r = 0; r < call->traversal.list.nrecords; r++) {
    const tally_cover cover = tally_record_cover(call, r);
    int64_t *view = view_of(call, r, number);
    if (read)
      tally_pack_view(tally_call_record(call, r), view, size, cover.first,
                      cover.first + cover.count, call->host + at);
    memset(view, 0, call->traversal.writer.layout.view_words * sizeof *view);
    view[TALLY_VIEW_ADDRESS] =
        tally_wrap_sub((intptr_t)call->device + at, ranked ? 0 : tally_wrap_mul(cover.first, size));
    view[TALLY_VIEW_JUMPS] = size;
    at += cover.count * size;
  }
  if (read) call->context->device->ledger->statistics.bytes_streamed += call->elements * size;
  call->end += column_bytes(call, size);
}

static void add_reads(tally_device_step *call, int32_t nwrites) {
  const tally_plan *plan = call->job->plan;
  for (int32_t i = 0; i < plan->ninputs; i++)
    add_column(call, i, tally_type_size(plan->inputs[i].declared.type), true, false);
  for (int32_t w = 0; w < nwrites; w++) {
    const tally_load *load = &tally_call_writes(call)[w].load;
    if (load->size && load->view >= plan->ninputs)
      add_column(call, load->view, load->size, true, false);
  }
  for (int64_t r = 0; r < call->traversal.list.nrecords; r++)
    tally_call_record(call, r)->alike =
        tally_record_is_alike(&call->traversal.writer, tally_call_record(call, r));
}

tally_status tally_batch_send(tally_device_step *call, int32_t nwrites, tally_error *error) {
  const tally_device *device = call->context->device;
  const bool streams = call->traversal.streams;
  /* The elements that a map's condition excludes make the round trip. */
  const bool keeps = streams && call->job->kind == TALLY_MAP && call->args.mask >= 0;
  call->end = call->elements_at;
  if (streams) add_reads(call, nwrites);
  call->targets_at = call->end;
  for (int32_t w = 0; call->buffered && w < nwrites; w++)
    add_column(call, tally_role_view(call, TALLY_ROLE_TARGET, w),
               tally_type_size(tally_write_type(call, w)), keeps, call->ranked);

  const char *records_end = (const char *)tally_call_record(call, call->traversal.list.nrecords);
  const int64_t sent = (keeps ? call->end : call->targets_at) - call->elements_at;
  TALLY_TRY(
      tally_device_copy_in(device, call->device, call->host, records_end - call->host, error));
  if (sent == 0) return TALLY_OK;
  return tally_device_copy_in(device, call->device + call->elements_at,
                              call->host + call->elements_at, sent, error);
}

TALLY_INLINE void scatter(char *to, int64_t stride, const char *from, int64_t count, int size) {
  for (int64_t i = 0; i < count; i++) memcpy(to + i * stride, from + i * size, size);
}

static void unpack_row(int64_t address, int64_t stride, const char *from, int64_t count, int size) {
  char *to = (char *)(intptr_t)address; // NOLINT(performance-no-int-to-ptr): views are words
  if (stride == size)
    memcpy(to, from, count * size);
  else if (size == 8) /* constant sizes make each copy one instruction */
    scatter(to, stride, from, count, 8);
  else if (size == 4)
    scatter(to, stride, from, count, 4);
  else
    scatter(to, stride, from, count, size);
}

static void unpack_view(const tally_record *record, const int64_t *view, tally_cover cover,
                        const char *from, int size) {
  const int64_t row = record->words[0];
  for (int64_t at = cover.first, end = at + cover.count; at < end;) {
    const int64_t count = tally_min(end - at, row - at % row);
    unpack_row(tally_view_value(record, view, at), view[TALLY_VIEW_JUMPS], from, count, size);
    from += count * size;
    at += count;
  }
}

static void unpack_column(const tally_device_step *call, int32_t write, const char *from) {
  const tally_step_job *job = call->job;
  const int size = tally_type_size(tally_write_type(call, write));
  int64_t listed = job->kind == TALLY_FIND_ALL ? *job->found : 0;
  for (int64_t r = 0; r < call->traversal.list.nrecords; r++) {
    const tally_cover cover = tally_record_cover(call, r);
    const int64_t *home = view_of(call, r, tally_role_view(call, TALLY_ROLE_HOME, write));
    const int64_t kept = call->ranked ? call->args.posted_counts[r] : 0;
    if (!call->ranked) unpack_view(tally_call_record(call, r), home, cover, from, size);
    if (kept)
      unpack_row(home[TALLY_VIEW_ADDRESS] + listed * size, home[TALLY_VIEW_JUMPS], from, kept,
                 size);
    if (job->kind == TALLY_FIND_ALL) listed += kept;
    from += cover.count * size;
  }
}

tally_status tally_batch_receive(const tally_device_step *call, tally_error *error) {
  char *column = call->host + call->targets_at;
  if (!call->traversal.streams || call->end == call->targets_at) return TALLY_OK;
  TALLY_TRY(tally_device_copy_out(call->context->device, column, call->device + call->targets_at,
                                  call->end - call->targets_at, error));
  for (int32_t w = 0; w < call->nwrites; w++) {
    unpack_column(call, w, column);
    column += column_bytes(call, tally_type_size(tally_write_type(call, w)));
  }
  return TALLY_OK;
}
