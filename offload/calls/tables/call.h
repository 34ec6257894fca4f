/* One axis or keyed reduction on a device. run.c chooses between axes.c and keys.c, and both hand
 * their states to delivery.c. */
#ifndef TALLY_OFFLOAD_CALLS_TABLES_CALL_H
#define TALLY_OFFLOAD_CALLS_TABLES_CALL_H

#include "offload/calls/misfits.h"
#include "offload/interface/tables.h"
#include "offload/traversal.h"

/* The call's own views in each record. One generates cells, and the other elements' numbers. */
enum { TALLY_CELL_VIEW, TALLY_ELEMENT_VIEW };

/* The slots that belong to no accumulator. They come first in the schedule's sinks. */
typedef struct tally_cell_slots {
  int32_t keys[TALLY_MAX_DIMS];
  int32_t filter, corner, cell; /* as in tally_keys_args */
} tally_cell_slots;

typedef struct tally_table_call {
  const tally_device_context *context;
  const tally_table_job *job;
  tally_job elements; /* the same job, as the traversal takes it */
  tally_traversal traversal;
  int32_t teams;       /* the most that a launch may have */
  tally_word *indices; /* as in tally_cell_plan */
  int64_t state_bytes; /* of one cell; never 0, since sizes are divided by it */

  /* Set by tally_prepare_delivery. */
  tally_cells_args cells;           /* what all launches of that kernel share */
  const tally_output_array *arrays; /* on the host */
  int64_t chunk;                    /* the most items to finish at once */
  int32_t finishing_teams;
  bool on_host;  /* the host finishes or merges the states */
  bool readings; /* every output is a plain reading, and goes to memory that kernels write */
} tally_table_call;

static inline bool tally_call_forced(const tally_table_call *call, tally_strategy strategy) {
  return call->context->device->common->forced >> strategy & 1;
}

static inline int32_t tally_floor_power(int64_t n) {
  return 1 << (63 - __builtin_clzll((uint64_t)tally_min(tally_max(n, 1), 1 << 30)));
}

/* ---- plan.c ---------------------------------------------------------------------------------- */

/* With `keyed`, the pass also evaluates the keys and the filter. */
tally_schedule_spec tally_cell_spec(const tally_table_job *job, bool keyed);
tally_cell_plan tally_cell_plan_of(const tally_table_call *call);
tally_cell_key tally_cell_key_of(const tally_table_call *call, int32_t key);

/* Sets the strides of TALLY_CELL_VIEW, and returns its value with all keys at 0. */
int64_t tally_cell_view(const tally_table_job *job, int64_t block, int64_t *strides);

/* ---- lines.c --- ------------------------------------------------------------------------------
 */

/* What a record's division depends on, besides the record. */
typedef struct tally_divider {
  const tally_table_call *call;
  int32_t workers;  /* states that a team has */
  int64_t partials; /* states for which a launch has room */
} tally_divider;

/* The summary of a list of records. */
typedef struct tally_divisions {
  tally_line_division last;
  int32_t most_lines; /* of any task */
  bool bad_key;       /* some block's key is out of range, and is not to be dropped */
} tally_divisions;

/* The hooks read the traversal's strip and teams, which it sets before it writes any record. */
tally_record_hooks tally_line_hooks(const tally_divider *divider);
tally_divisions tally_divisions_of(const tally_record_list *list);

/* The same as their `bad_key`, for host data, whose records are not written yet. */
bool tally_has_bad_block_key(const tally_table_job *job);

/* ---- axes.c and keys.c ----------------------------------------------------------------------- */

/* For a plan whose keys, if any, are the same throughout each block. If one is out of range, this
 * writes nothing, and fails with TALLY_ERROR_KEY and no message. */
tally_status tally_reduce_axes(tally_table_call *call, tally_error *error);
tally_status tally_reduce_keys(tally_table_call *call, tally_error *error);

/* ---- delivery.c ------------------------------------------------------------------------------ */

/* Checks the caller's arrays, and reserves all that delivery needs. The traversal is open. */
tally_status tally_prepare_delivery(tally_table_call *call, tally_error *error);

/* Merges the copies of each of these states, and delivers the outcome to the caller. */
tally_status tally_deliver_states(const tally_table_call *call, const tally_cells_args *items,
                                  tally_error *error);

/* Describes `copies` of the whole table that lie one after another, for tally_deliver_states. */
tally_cells_args tally_table_copies(const tally_table_call *call, tally_word *states,
                                    int32_t copies);

tally_status tally_clear_states(const tally_table_call *call, tally_word *states, int64_t *handles,
                                int64_t count, tally_error *error);

/* Gives every cell of the arrays the values of empty input. `state` is device scratch for one. */
tally_status tally_deliver_empty(const tally_table_call *call, tally_word *state,
                                 tally_error *error);

#endif
