/* The inside of a result: the states of its cells, and the parameters that they were reduced
 * with. */
#ifndef TALLY_API_RESULT_H
#define TALLY_API_RESULT_H

#include "api/guard.h"
#include "base/suballocator.h"
#include "jobs/tables/grid.h"

/* One allocation: the arrays follow the struct, and have room for the extended plan. */
struct tally_result {
  /* `plain` is the caller's plan. `plan` is the one that the states are laid out for: `plain`, or
   * its extended plan while an integer total may not fit 64 bits. See plan/totals.h. */
  const tally_plan *plan, *plain;
  /* While `plan` is `plain`: at least this much can be added to any sum without overflow. */
  int64_t room;
  tally_grid grid;
  tally_word *state;  /* each cell's in turn */
  tally_word *params; /* per binding; 0 unless results remember it */
  bool started;       /* something has been added since the last reset */

  tally_word *values; /* per node; the outputs, while `finished` */
  bool finished;
  tally_word *incoming_state, *incoming_params; /* of the call in progress; one cell */
  int32_t *needed;                              /* per node: scratch for reading a table */

  /* Of a compound plan, or NULL. `grid` then has only the kept axes, and `state` is that of the
   * parts. */
  struct tally_parts *parts;
};

/* Suballocates a result, with `state_words` for its cells. It returns NULL if the suballocator is
 * only adding up sizes. The result must then be reset. */
tally_result *tally_result_open(tally_suballocator *memory, const tally_plan *plan,
                                const tally_grid *grid, int64_t state_words);

/* tally_result_reset, but for its parts. */
void tally_result_clear(tally_result *result);

/* Stands for a remembered parameter whose value is unknown, because the result was unpacked from
 * bytes that did not record it. The first value given replaces it. */
#define TALLY_UNKNOWN_PARAM INT64_C(0x7ff8626f756e6473)

static inline bool tally_is_unknown_param(const tally_binding *binding, tally_word value) {
  return (binding->in_bounds || binding->in_outputs) && value.integer == TALLY_UNKNOWN_PARAM;
}

/* Refuses parameters that differ from those that the result remembers. */
tally_status tally_result_check_params(const tally_result *result, const tally_word *params,
                                       tally_error *error);

/* Refuses to read a result that lacks a parameter of its outputs, or with `bounds` of its bins. */
tally_status tally_result_check_known(const tally_result *result, bool bounds, tally_error *error);

static inline int64_t tally_result_words(const tally_result *result) {
  return result->grid.cells * result->plan->state_words;
}

/* Lays the states out for the extended plan, if there is one. */
void tally_result_extend(tally_result *result);

/* Lays them out for the plain plan and finds the `room`, or returns false if a total does not fit.
 */
bool tally_result_shorten(tally_result *result);

/* Finishes an addition to the result: puts the states in canonical form, and remembers the
 * parameters, which must have been checked. */
void tally_result_start(tally_result *result, const tally_word *params);

/* Merges states that `plan` has reduced into all cells. The parameters must have been checked. If
 * the result is laid out for the plain plan, the caller must know that no sum can overflow. It
 * needs the default floating-point state. */
void tally_result_absorb(tally_result *result, const tally_plan *plan, const tally_word *state,
                         const tally_word *params);

/* Merges one cell into another, both laid out as the result's are. */
void tally_result_merge_cell(const tally_result *result, tally_word *into, const tally_word *from);

/* Sets the per-call entries of `values`. It needs the default floating-point state. */
void tally_result_bind(tally_result *result, const tally_word *params);

/* The value of an output that is a reading alone, in one cell's state. */
tally_word tally_result_reading(const tally_result *result, int32_t output,
                                const tally_word *state);

/* ---- reduce.c: both need the default floating-point state ---- */

/* Takes and binds a call's parameters, and checks the call against the plan and the grid. */
tally_status tally_result_take_call(const tally_guarded *call, tally_result *result,
                                    tally_error *error);

/* Then adds the call's elements, for an ordinary plan. */
tally_status tally_result_add_call(const tally_guarded *call, tally_result *result,
                                   tally_error *error);

/* ---- read.c ---- */

/* Writes an output to an array that the host can write. With `trial`, it only checks that every
 * value fits. `numbering` is that of the elements' positions. It needs the default floating-point
 * state. */
tally_status tally_result_store(tally_result *result, const tally_named_output *output,
                                const tally_array *array, const tally_numbering *numbering,
                                bool trial, tally_error *error);

#endif
