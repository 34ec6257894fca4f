/* One axis or keyed reduction on a device. run.c chooses between axes.c and keys.c, and both hand
 * their states to delivery.c. */
#ifndef TALLY_OFFLOAD_CALLS_TABLES_CALL_H
#define TALLY_OFFLOAD_CALLS_TABLES_CALL_H

#include "offload/calls/misfits.h"
#include "offload/interface/tables.h"
#include "offload/traversal.h"

/* Each record has these views after those of the plan's inputs. They generate numbers instead of
 * addresses: an element's cell when all its keys are 0, and the element's number in the call. */
enum { TALLY_CELL_VIEW, TALLY_ELEMENT_VIEW };

/* The slots from which an element's cell is found. The schedule's `sinks` starts with this. */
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

/* ---- run.c ----------------------------------------------------------------------------------- */

tally_table_call tally_table_call_of(const tally_device_context *context,
                                     const tally_table_job *job);

/* Sets the most teams, which are fewer if their threads' indices would take too much. */
tally_status tally_reserve_indices(tally_table_call *call, tally_error *error);

/* ---- plan.c ---------------------------------------------------------------------------------- */

/* With `keyed`, the pass also evaluates the keys and the filter. */
tally_schedule_spec tally_cell_spec(const tally_table_job *job, bool keyed);
tally_cell_plan tally_cell_plan_of(const tally_table_call *call);
tally_cell_key tally_cell_key_of(const tally_table_call *call, int32_t key);

/* Sets the strides of TALLY_CELL_VIEW, and returns its value with all keys at 0. */
int64_t tally_cell_view(const tally_table_job *job, int64_t block, int64_t *strides);

/* ---- lines.c --------------------------------------------------------------------------------- */

/* An axis reduction divides each record into tasks for the teams, and stores that division in the
 * record (interface/lines.h). These are the limits within which lines.c chooses it. */
typedef struct tally_divider {
  const tally_table_call *call;
  int32_t workers;  /* the most that a task may use; each has one state */
  int64_t partials; /* the most states of lines that one launch may leave to be merged */
} tally_divider;

/* What the host needs to know of a list's divisions in order to launch it. The list keeps this as
 * its `summary`, since the records themselves may be only on the device. */
typedef struct tally_divisions {
  tally_line_division last; /* of the last record; its `end_task` is the number of tasks */
  int32_t most_lines;       /* of any task */
  bool bad_key;             /* some block's key is out of range, and is not to be dropped */
} tally_divisions;

/* The callbacks that add a division to each record as it is written. They read the traversal's
 * strip and teams, which it sets before it writes any record. */
tally_record_hooks tally_line_hooks(const tally_divider *divider);
tally_divisions tally_divisions_of(const tally_record_list *list);

/* The same as tally_divisions' `bad_key`, for host data, whose records are not written yet. */
bool tally_has_bad_block_key(const tally_table_job *job);

/* ---- axes.c and keys.c ----------------------------------------------------------------------- */

/* For a plan whose keys, if any, are the same throughout each block. If one is out of range, this
 * writes nothing, and fails with TALLY_ERROR_KEY and no message. */
tally_status tally_reduce_axes(tally_table_call *call, tally_error *error);

/* For any plan with keys. */
tally_status tally_reduce_keys(tally_table_call *call, tally_error *error);

/* ---- deposit.c ------------------------------------------------------------------------------- */

/* Fills in `spread`, from the job and the `keys`. */
void tally_describe_spread_keys(const tally_table_job *job, tally_keys_args *args);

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
