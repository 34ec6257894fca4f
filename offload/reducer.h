/* Whole reductions on a device: one launch for each pass over each table. */
#ifndef TALLY_OFFLOAD_REDUCER_H
#define TALLY_OFFLOAD_REDUCER_H

#include "offload/cache.h"
#include "offload/stream.h"

/* The workspace that lasts between calls. All zero is a new one. */
typedef struct tally_reducer {
  tally_cache cache;
  tally_stream_buffers stream;
  tally_buffer finished, partials, spill, outcome; /* see tally_launch */
  tally_buffer state;                              /* of one table, on the host */
} tally_reducer;

tally_status tally_reducer_run(const tally_device *device, tally_reducer *reducer,
                               const tally_guard *guard, const tally_job *job, tally_error *error);

/* Gives all workspace back. The reducer can still be used. */
void tally_reducer_release(const tally_device *device, tally_reducer *reducer);

#endif
