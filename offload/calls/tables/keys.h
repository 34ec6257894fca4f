/* The stages of a keyed reduction, for a call that takes several through the same batches. */
#ifndef TALLY_OFFLOAD_CALLS_TABLES_KEYS_H
#define TALLY_OFFLOAD_CALLS_TABLES_KEYS_H

#include "offload/calls/tables/call.h"

typedef struct tally_keys_call {
  tally_table_call *call;
  tally_keys_args args; /* what all its launches share */
  int32_t teams;
  int32_t tables; /* copies in device memory */
  int64_t states; /* in all of them, or in the pool of kernels/tables/handles.h */
  bool sorted, cached;
  bool team_spares;  /* the spare states are in team memory */
  int64_t first_bad; /* the number of the first element with a key out of range, or INT64_MAX */
} tally_keys_call;

/* The hooks that give records the views of cells and of elements. */
tally_record_hooks tally_keys_hooks(const tally_table_job *job);

/* Chooses the strategy, reserves all memory, and empties the table. */
tally_status tally_keys_open(tally_table_call *call, tally_keys_call *k, tally_error *error);

/* Advances the call's traversal, and adds that batch to the table. */
tally_status tally_keys_add_batch(tally_keys_call *k, tally_error *error);

/* Reports the first bad key, or else delivers the table. */
tally_status tally_keys_deliver(const tally_keys_call *k, tally_error *error);

#endif
