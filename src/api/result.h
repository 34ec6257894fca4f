#ifndef TALLY_API_RESULT_H
#define TALLY_API_RESULT_H

#include "jobs/tables/grid.h"

/* One allocation: the arrays follow the struct, and have room for the extended plan. */
struct tally_result {
  /* The plan that the states are laid out for: `plain`, or while a total may need it, that one's
   * extended plan. See plan/totals.h. */
  const tally_plan *plan, *plain;
  int64_t room; /* while it is plain: how far every sum can move without overflow, at least */
  tally_grid grid;
  tally_word *state;  /* each cell's in turn */
  tally_word *params; /* per binding; 0 unless results remember it */
  bool started;       /* something has been added since the last reset */

  tally_word *values; /* per node; the outputs, while `finished` */
  bool finished;
  tally_word *incoming_state, *incoming_params; /* of the call in progress; one cell */
  int32_t *needed;                              /* per node: scratch for reading a table */
};

/* Takes the place of a bound that was unpacked from bytes which did not record it. It agrees with
 * any value, and the first one given replaces it. As a real it is a NaN, which is no valid bound.
 */
#define TALLY_UNKNOWN_BOUND INT64_C(0x7ff8626f756e6473)

static inline bool tally_is_unknown_bound(const tally_binding *binding, tally_word value) {
  return binding->in_bounds && !binding->in_outputs && value.integer == TALLY_UNKNOWN_BOUND;
}

/* Refuses parameters that differ from those that the result remembers. */
tally_status tally_result_check_params(const tally_result *result, const tally_word *params,
                                       tally_error *error);

static inline int64_t tally_result_words(const tally_result *result) {
  return result->grid.cells * result->plan->state_words;
}

/* Lays the states out for the extended plan, if there is one. */
void tally_result_extend(tally_result *result);

/* Lays them out for the plain plan and finds the `room`, or returns false if a total does not fit.
 */
bool tally_result_shorten(tally_result *result);

/* Notes that something reduced with these checked parameters has been added. */
void tally_result_start(tally_result *result, const tally_word *params);

/* Adds the states of all cells, which `plan` reduced with checked parameters. If that is a plain
 * plan, so is the result's only if no sum can overflow. It needs the default floating-point state.
 */
void tally_result_absorb(tally_result *result, const tally_plan *plan, const tally_word *state,
                         const tally_word *params);

/* Merges one cell into another, both laid out as the result's are. */
void tally_result_merge_cell(const tally_result *result, tally_word *into, const tally_word *from);

/* Sets the per-call entries of `values`. It needs the default floating-point state. */
void tally_result_bind(tally_result *result, const tally_word *params);

#endif
