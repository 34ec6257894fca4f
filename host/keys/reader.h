/* One thread's way through a range of the blocks' elements, a tile at a time. */
#ifndef TALLY_HOST_KEYS_READER_H
#define TALLY_HOST_KEYS_READER_H

#include "host/worker.h"

typedef struct tally_reader {
  tally_worker *worker;
  tally_route route;
  int32_t most_ways, ways;
  int32_t turn; /* the walker of the last tile */
} tally_reader;

tally_reader tally_reader_of(tally_worker *worker, const tally_table_job *job, tally_tiling tiling);

/* The range ends before element `end`. */
void tally_reader_start(tally_reader *reader, tally_mark start, int64_t end);

/* Runs the worker's tasks over one more tile. Returns false at the end, or if a callback fails. */
bool tally_reader_next(tally_reader *reader);

#endif
