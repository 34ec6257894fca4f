/* Data that is read a chunk at a time, once for each pass. */
#ifndef TALLY_API_CHUNKS_H
#define TALLY_API_CHUNKS_H

#include "api/guard.h"
#include "tally/exchange.h"

typedef struct tally_chunks {
  tally_chunk_reader read;
  void *user;
  tally_guarded call; /* for the current chunk; after the last, its `blocks` are NULL */
  int64_t number;     /* of the current chunk, or -1 */
} tally_chunks;

/* Makes a chunk the current one, and its call ready to be added to the result. */
tally_status tally_chunks_seek(tally_chunks *chunks, int64_t number, tally_result *result,
                               tally_error *error);

/* In reduce.c: checks a call, chooses its back end, binds its parameters and waits for its data. */
tally_status tally_reduce_prepare(tally_guarded *call, tally_result *result, tally_error *error);

#endif
