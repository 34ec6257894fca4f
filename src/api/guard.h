/* The part of a plan's guard that runs with each call. See language/overflow/guard.h. */
#ifndef TALLY_API_GUARD_H
#define TALLY_API_GUARD_H

#include "api/context.h"

/* A call that has passed all other checks, and whose blocks are ready to be read. */
typedef struct tally_guarded {
  tally_context *context;
  tally_backend *backend;
  const tally_blocks *blocks;
  const tally_value *params;
} tally_guarded;

/* As tally_call_reduce, but it fails on overflow. */
tally_status tally_guarded_reduce(const tally_guarded *call, const tally_job *job,
                                  tally_error *error);

/* Checks for overflow before a table or a step writes anything, and fails if there is some. It may
 * replace the job's plan and values with those of the careful plan, which last until the next
 * call. */
tally_status tally_guard_ahead(const tally_guarded *call, const tally_plan **plan,
                               tally_word **values, tally_error *error);

#endif
