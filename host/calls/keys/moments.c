/* Moments by key, without a division for each element. Every cell sums about shifts of its own, and
 * renews them by the rule in ops/moments.h. */
#include "host/calls/keys/table.h"

#include <string.h>

/* A cell's uncompensated sums have at most this many terms. */
enum { MOST_TERMS = 256 };

/* A cell's pending words are the number of terms, the weight up to which its shifts may be kept
 * (their reach), and the weight so far. Then come a shift for each column, each column's sum of
 * weight * (value - shift), and each pair's sum of products. They start as zeros, so the first
 * element with a weight exceeds the reach and chooses the shifts. */
enum { TERMS, REACH, WEIGHT, SHIFTS };

int64_t tally_keyed_moments_words(const tally_form *form) {
  return SHIFTS + 2 * (int64_t)form->nextras + form->npairs;
}

static void fold_pending(const tally_accumulator *accumulator, tally_word *state,
                         const tally_word *pending, tally_sum *spare) {
  const int32_t ncolumns = accumulator->form.nextras;
  const int32_t npairs = accumulator->form.npairs;
  const double weight = pending[WEIGHT].real;
  const tally_word *sums = pending + SHIFTS + ncolumns;
  if (!pending[TERMS].integer) return;
  spare[0] = (tally_sum){weight, 0};
  for (int32_t c = 0; c < ncolumns; c++)
    spare[tally_moments_mean(c)] =
        tally_sum_of(pending[SHIFTS + c].real, tally_moments_offset(weight, sums[c].real));
  for (int32_t p = 0; p < npairs; p++) {
    const tally_pair of = accumulator->pairs[p];
    spare[tally_moments_product(ncolumns, p)] =
        (tally_sum){tally_moments_centre(sums[ncolumns + p].real, sums[of.a].real,
                                         tally_moments_offset(weight, sums[of.b].real)),
                    0};
  }
  tally_moments_merge((tally_sum *)state, spare, ncolumns, npairs, accumulator->pairs);
}

/* Adds the pending sums and element `i` to the state, whose means become the shifts. */
static __attribute__((noinline)) void shift_again(const tally_elements *elements, int64_t i,
                                                  double weight, tally_word *pending,
                                                  tally_sum *spare) {
  const tally_accumulator *accumulator = elements->accumulator;
  const tally_form *form = &accumulator->form;
  tally_word *words = elements->states + elements->cells[i].integer * elements->pitch;
  tally_sum *state = (tally_sum *)words;
  fold_pending(accumulator, words, pending, spare);
  tally_moments_state_add(form, accumulator->pairs, (tally_word *)state, tally_word_real(weight),
                          (tally_element){elements->extras, i});
  memset(pending, 0, tally_keyed_moments_words(form) * sizeof *pending);
  pending[REACH].real = TALLY_SHIFT_REACH * state[0].high;
  for (int32_t c = 0; c < form->nextras; c++)
    pending[SHIFTS + c].real = state[tally_moments_mean(c)].high;
}

/* Pair c is (c, c) for every column c, and the others follow. */
TALLY_INLINE void add_terms(tally_word *pending, const tally_word *const *columns, int64_t i,
                            double weight, int32_t ncolumns, const tally_accumulator *accumulator) {
  const tally_word *shifts = pending + SHIFTS;
  tally_word *sums = pending + SHIFTS + ncolumns;
  tally_word *products = sums + ncolumns;
  for (int32_t c = 0; c < ncolumns; c++) {
    const double d = columns[c][i].real - shifts[c].real;
    sums[c].real += weight * d;
    products[c].real += weight * d * d;
  }
  for (int32_t p = ncolumns; ncolumns > 1 && p < accumulator->form.npairs; p++) {
    const tally_pair of = accumulator->pairs[p];
    products[p].real += weight * (columns[of.a][i].real - shifts[of.a].real) *
                        (columns[of.b][i].real - shifts[of.b].real);
  }
}

/* Whether `weight` has the sign of the reach, and leaves the `total` within it. The first test
 * cannot pass for a negative reach, since the total always stays above that. */
TALLY_INLINE bool is_within(double reach, double weight, double total) {
  if (__builtin_expect(weight >= 0 && total <= reach, 1)) return true;
  return weight <= 0 && total > reach && reach < 0;
}

TALLY_INLINE void scatter(const tally_elements *elements, tally_word *all_pending, tally_sum *spare,
                          int32_t ncolumns) {
  const tally_accumulator *accumulator = elements->accumulator;
  const int64_t words = tally_keyed_moments_words(&accumulator->form);
  const tally_word *weights = elements->values;
  const tally_word *cells = elements->cells;
  for (int64_t i = 0, count = elements->count; i < count; i++) {
    tally_word *pending = all_pending + cells[i].integer * words;
    const double weight = weights ? weights[i].real : 1;
    const double total = pending[WEIGHT].real + weight;
    if (__builtin_expect(pending[TERMS].integer < MOST_TERMS &&
                             is_within(pending[REACH].real, weight, total),
                         1)) {
      pending[TERMS].integer++;
      pending[WEIGHT].real = total;
      add_terms(pending, elements->extras, i, weight, ncolumns, accumulator);
    } else {
      shift_again(elements, i, weight, pending, spare);
    }
  }
}

void tally_keyed_moments_add(const tally_keyed_table *table, int32_t a,
                             const tally_elements *elements) {
  const int32_t ncolumns = elements->accumulator->form.nextras;
  tally_word *pending = table->pending[a];
  if (!pending)
    tally_add_plainly(elements);
  else if (ncolumns == 1)
    scatter(elements, pending, table->spare, 1);
  else if (ncolumns == 2)
    scatter(elements, pending, table->spare, 2);
  else
    scatter(elements, pending, table->spare, ncolumns);
}

void tally_keyed_moments_close(tally_keyed_table *table, int32_t a) {
  const tally_accumulator *accumulator = &table->plan->accumulators[a];
  const int64_t words = tally_keyed_moments_words(&accumulator->form);
  for (int64_t c = 0; c < table->ncells; c++)
    fold_pending(accumulator, table->states + c * table->plan->state_words + accumulator->offset,
                 table->pending[a] + c * words, table->spare);
}
