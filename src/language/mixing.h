/* Applies operators, functions and reductions to terms that vary in different ways.
 *
 * A term is finished if it is computed from reductions, and then has one value for each cell of its
 * table. It is varying if it has one for each element or block. Beside a varying term, a finished
 * one is carried into the next stage as an intermediate. A key is both: a varying term that also
 * has a value for each cell, its `as_cell`. So is anything that is computed from keys alone. */
#ifndef TALLY_LANGUAGE_MIXING_H
#define TALLY_LANGUAGE_MIXING_H

#include "language/term.h"
#include "planner/assemble.h"
#include "planner/staging.h"

static inline bool tally_is_finished(const tally_term *term) {
  return term->uses & (TALLY_USES_REDUCTION | TALLY_USES_CELL);
}

static inline bool tally_is_varying(const tally_term *term) {
  return term->uses & (TALLY_USES_ELEMENT | TALLY_USES_BLOCK);
}

/* The term's value for each cell, or NULL if it has none. */
static inline const tally_term *tally_as_cell(const tally_term *term) {
  return tally_is_varying(term) ? term->as_cell : term;
}

/* ---- mixing.c ---- */

/* Applies anything but a reduction. `apply` gets arguments that are all finished or all varying,
 * apart from constants and parameters. This adds what they depend on to the term that it returns.
 */
tally_term tally_apply_mixed(const tally_application *call, tally_apply_fn *apply);

/* Adds what `operand` depends on to `term`, and refuses tables whose keys differ. */
void tally_depend(const tally_graph *graph, tally_term *term, const tally_term *operand);

/* Gives a term its `as_cell` if it is the key of some group, preferably one of this table. */
void tally_recognise_key(tally_graph *graph, tally_term *term, int32_t table);

/* A term as an output, which is not yet named or described. */
tally_named_output tally_output_of(tally_graph *graph, tally_term term);

/* Returns a finished term as a varying one, and any other as it is. */
tally_term tally_carry(tally_graph *graph, tally_term term);

/* The same for a finished real, whose every cell must meet a requirement. */
tally_term tally_carry_if(tally_graph *graph, tally_term term, int32_t valid,
                          tally_requirement requirement);

/* Converts a finished term to a real, which is right also where an integer has overflowed. Returns
 * any other as it is. */
tally_term tally_finished_as_real(tally_graph *graph, tally_term term);

/* Refuses a varying term that uses a table outside the group of its keys, or that needs the
 * element to have one cell along a spread key. */
void tally_check_table(const tally_graph *graph, const tally_term *term, int32_t table);

/* ---- reducing.c ---- */

/* Applies a reduction to the elements of the call's scope, or to the cells of a table. */
tally_term tally_apply_reduction(const tally_application *call, const tally_function *reduction);

/* cumsum() and at() */
tally_term tally_apply_cumsum(const tally_application *call);
tally_term tally_apply_at(const tally_application *call);

#endif
