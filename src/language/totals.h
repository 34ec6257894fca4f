/* The compiler's part in integer sums and products beyond 64 bits, which plan/totals.h
 * describes. */
#ifndef TALLY_LANGUAGE_TOTALS_H
#define TALLY_LANGUAGE_TOTALS_H

#include "language/bind.h"
#include "language/term.h"

/* The term for `reading`, which is the sum or the product of the integer `value`. */
tally_term tally_integer_total(tally_graph *graph, int32_t reading, tally_term value);

/* Gives the plan its totals, if its outputs need any. `extended` are those outputs, bound again in
 * the same graph with `extends` set. */
void tally_totals_create(tally_graph *graph, const tally_outputs *extended, tally_plan *plan);
void tally_totals_free(struct tally_totals *totals);

#endif
