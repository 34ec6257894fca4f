/* The stages of tally_whole_tuned, for a call that takes other reductions through the same batches.
 */
#ifndef TALLY_OFFLOAD_CALLS_WHOLE_TUNED_H
#define TALLY_OFFLOAD_CALLS_WHOLE_TUNED_H

#include "offload/calls/whole/whole.h"
#include "offload/interface/whole.h"
#include "offload/traversal.h"

typedef struct tally_tuned_call {
  const tally_device_context *context;
  const tally_job *job;
  tally_traversal traversal;
  tally_whole_args args;
  tally_word *state; /* of the current batch, on the host */
} tally_tuned_call;

/* Reserves all memory. A small workspace limit lowers the number of teams. */
tally_status tally_tuned_open(const tally_device_context *context, const tally_job *job,
                              tally_tuned_call *call, tally_error *error);

/* Advances the call's traversal, and merges that batch into the job's state. */
tally_status tally_tuned_add_batch(tally_tuned_call *call, tally_error *error);

#endif
