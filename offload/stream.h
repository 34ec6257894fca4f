/* Sends host data to the device through a bounded buffer, one load at a time. A load is a list of
 * records for runs of strips, and the elements of those strips, packed column by column. It has at
 * most one record for each block. */
#ifndef TALLY_OFFLOAD_STREAM_H
#define TALLY_OFFLOAD_STREAM_H

#include "offload/records/writer.h"

/* It lasts between calls. */
typedef struct tally_stream_buffers {
  int64_t wanted_bytes; /* 0 for the default */
  tally_buffer host, device;
} tally_stream_buffers;

typedef struct tally_stream {
  const tally_stream_buffers *buffers;
  tally_record_writer writer;
  int64_t capacity;      /* bytes */
  int64_t element_bytes; /* of all inputs together */
  int64_t block, strip;  /* the next to send */
} tally_stream;

/* Shortens the writer's strips if one would not fit the buffer. */
tally_status tally_stream_start(const tally_device *device, tally_stream_buffers *buffers,
                                tally_record_writer writer, tally_stream *stream,
                                tally_error *error);

static inline bool tally_stream_has_more(const tally_stream *stream) {
  return stream->block < stream->writer.job->blocks->count;
}

/* Replaces the last load on the device with the next. Its records stay at the front of the host's
 * buffer. */
tally_status tally_stream_send(const tally_device *device, tally_stream *stream,
                               tally_record_list *list, tally_error *error);

/* Copies a view's elements from `first` up to `end`, in host memory, one after another. */
void tally_pack_view(const tally_record *record, const int64_t *view, int size, int64_t first,
                     int64_t end, char *to);

#endif
