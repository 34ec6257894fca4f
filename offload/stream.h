/* Sends a job to the device in batches, through buffers of bounded size.
 *
 * A batch has the same layout in pinned memory and on the device, and goes over in one copy:
 *
 *   the batch's records | a packed array for each view that needs one
 *
 * With host data, each of the plan's inputs gets such an array, and the records point at the
 * arrays. There are then two pinned buffers, and a second thread packs the next batch into one
 * while the other is copied. With device data a batch has only records. */
#ifndef TALLY_OFFLOAD_STREAM_H
#define TALLY_OFFLOAD_STREAM_H

#include "offload/records/writer.h"
#include "offload/runtime/device.h"

/* The memory, which lasts between calls. */
typedef struct tally_stream_buffers {
  int64_t wanted_bytes; /* the context's `stream_bytes`; 0 for the default */
  tally_buffer host, device;
} tally_stream_buffers;

/* A view whose elements lie in the batch, instead of in the caller's host array. */
typedef struct tally_packed_view {
  int32_t view, size;
  bool sent;     /* it is filled from the caller's array */
  bool returned; /* tally_stream_receive brings it back to the host's buffer */
  bool ranked;   /* it is indexed from the record's first element, and not from the block's */
} tally_packed_view;

/* The views that a step packs besides the plan's inputs. */
typedef struct tally_stream_extras {
  const tally_packed_view *views; /* those that are sent come first, and those returned last */
  int32_t nviews;                 /* it may be lowered before the first batch, or after the last */
} tally_stream_extras;

typedef struct tally_batch {
  char *host; /* its pinned buffer */
  tally_record_list list;
  int64_t first_block, elements;
  int64_t sent_end, returned_at, end; /* offsets in the buffers */
} tally_batch;

typedef struct tally_stream {
  const tally_device *device;
  const tally_record_writer *writer;
  tally_stream_extras extras;
  char *target;          /* the device's buffer */
  int32_t ninputs;       /* that are packed: all of them, or none */
  int64_t room;          /* bytes for a batch's records and elements */
  int64_t element_bytes; /* over all packed views */
  int64_t most_records;
  int64_t most_elements; /* unlimited, unless the caller lowers it; at least a strip's */
  tally_record_cursor next;

  tally_batch batch; /* that was sent last */
  tally_batch ahead; /* packed already, if it has `elements`; it may have no buffer */
} tally_stream;

/* Reserves the buffers. Shortens the writer's strips if one would not fit. */
tally_status tally_stream_open(const tally_device *device, tally_stream_buffers *buffers,
                               tally_record_writer *writer, tally_stream_extras extras,
                               tally_stream *stream, tally_error *error);

bool tally_stream_has_more(const tally_stream *stream);

/* Replaces the batch on the device with the next one. */
tally_status tally_stream_send(tally_stream *stream, tally_error *error);

tally_status tally_stream_receive(const tally_stream *stream, tally_error *error);

/* The host's copy of one of a batch's records, and the elements that it covers. */
tally_record *tally_stream_record(const tally_stream *stream, const tally_batch *batch,
                                  int64_t number);
tally_index_range tally_stream_elements(const tally_stream *stream, const tally_batch *batch,
                                        int64_t number);

#endif
