/* Finds the inputs of a stencil that a direct pass (translate.h) can read from the caller's arrays.
 * A stencil has many inputs, whose slots would leave room for only short strips. They lie in a few
 * arrays, so most of its loads hit the cache. */
#ifndef TALLY_OFFLOAD_CALLS_WHOLE_STENCILS_H
#define TALLY_OFFLOAD_CALLS_WHOLE_STENCILS_H

#include "jobs/backend.h"

enum { TALLY_MOST_STENCIL_INPUTS = 256 };

typedef struct tally_stencil {
  int64_t hash;                                  /* of `strides_of`; 0 if no pass may be direct */
  int32_t strides_of[TALLY_MOST_STENCIL_INPUTS]; /* as in tally_pass_request */
} tally_stencil;

void tally_find_stencil(const tally_job *job, tally_stencil *stencil);

#endif
