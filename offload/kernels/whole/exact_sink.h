/* Sinks of exact sums. A thread's partial is a window of ops/slices.h, which sums values of similar
 * size exactly. An element that does not fit is added atomically to the team's own sum in device
 * memory, and so is the window when it moves or closes. At the end, teams add their sums together.
 */
#ifndef TALLY_OFFLOAD_KERNELS_WHOLE_EXACT_SINK_H
#define TALLY_OFFLOAD_KERNELS_WHOLE_EXACT_SINK_H

#include "offload/kernels/whole/partials.h"
#include "ops/slices.h"

/* The first slice's anchor, which is 0 until there is one, and then two slices for each term. */
enum { PARTIAL_ANCHOR, PARTIAL_SLICES };
_Static_assert(PARTIAL_SLICES + 2 * TALLY_MOST_TERMS <= TALLY_PARTIAL_WORDS,
               "slices must fit a partial");

/* A window is placed around one element, with 49 bits to spare. This many are left above it. */
enum { HEADROOM = 20 };

TALLY_INLINE double anchor_of(const tally_partial *partial, int term, int slice) {
  const int64_t lower = (int64_t)(tally_term_depth(term) + slice) * TALLY_SLICE_BITS
                        << TALLY_MANTISSA_BITS;
  return tally_from_bits(partial->word[PARTIAL_ANCHOR].integer - lower);
}

TALLY_INLINE void place_window(tally_partial *partial, int nfactors, double around) {
  const int32_t unit = tally_window_unit(tally_exponent_of(around) + 1 + HEADROOM, nfactors + 1);
  partial->word[PARTIAL_ANCHOR].real = tally_anchor(unit);
}

/* Moves the window's slices into the sum. Unused ones are zero, whatever the number of factors. */
TALLY_INLINE void empty_window(tally_exact sum, tally_partial *partial) {
  TALLY_UNROLL
  for (int s = 0; s < 2 * TALLY_MOST_TERMS; s++) {
    tally_word *total = &partial->word[PARTIAL_SLICES + s];
    if (s >= 1 << sum.nfactors || !total->integer) continue;
    const int32_t unit = tally_exponent_of(anchor_of(partial, s / 2, s % 2)) - TALLY_MANTISSA_BITS;
    tally_exact_add_scaled(sum, total->integer, unit);
    total->integer = 0;
  }
}

/* Whether a product with this factor is sure to have a rounding error that a double holds. */
TALLY_INLINE bool splits(double factor) {
  return factor == 0 || __builtin_fabs(factor) >= TALLY_SMALLEST_FACTOR;
}

/* Term t is the rounded product, and term t + `apart` its error. */
TALLY_INLINE void multiply_term(double *terms, int t, int apart, double by) {
  const double product = terms[t] * by;
  terms[t + apart] = __builtin_fma(terms[t], by, -product);
  terms[t] = product;
}

/* Adds all the terms if they fit, and otherwise none. */
TALLY_INLINE bool add_terms(tally_partial *partial, const double *terms, int nterms, bool fits) {
  int64_t slices[2 * TALLY_MOST_TERMS] = {0};
  TALLY_UNROLL
  for (int t = 0, s = 0; t < nterms; t++, s += 2) {
    const double upper = anchor_of(partial, t, 0);
    const double lower = anchor_of(partial, t, 1);
    const double first = terms[t] + upper;
    const double rest = terms[t] - (first - upper);
    const double second = rest + lower;
    fits &= (tally_bits(first) ^ tally_bits(upper)) >> TALLY_MANTISSA_BITS == 0;
    fits &= second - lower == rest;
    slices[s] = tally_wrap_sub(tally_bits(first), tally_bits(upper));
    slices[s + 1] = tally_wrap_sub(tally_bits(second), tally_bits(lower));
  }
  if (!fits) return false;
  TALLY_UNROLL
  for (int s = 0; s < 2 * nterms; s++) partial->word[PARTIAL_SLICES + s].integer += slices[s];
  return true;
}

TALLY_INLINE void add_product(tally_exact sum, tally_partial *partial, double x, double y,
                              double z) {
  double terms[TALLY_MOST_TERMS] = {x};
  if (sum.nfactors > 1) multiply_term(terms, 0, 1, y);
  if (sum.nfactors > 2) {
    multiply_term(terms, 0, 2, z);
    multiply_term(terms, 1, 2, z);
  }
  if (!partial->word[PARTIAL_ANCHOR].integer) place_window(partial, sum.nfactors, terms[0]);
  const bool exact = sum.nfactors == 1 || (splits(x) && splits(y) && splits(z));
  if (__builtin_expect(add_terms(partial, terms, 1 << (sum.nfactors - 1), exact), true)) return;
  tally_exact_add(sum, x, y, z);
  empty_window(sum, partial);
  place_window(partial, sum.nfactors, terms[0]);
}

/* The team's own sum for the sink. */
TALLY_INLINE tally_exact team_sum(const tally_whole_sink *sink, const team_memory *team,
                                  int nfactors) {
  return (tally_exact){team->sums->of[sink->part], nfactors, true};
}

TALLY_INLINE void feed_factors(const tally_whole_sink *sink, const team_memory *team, int nfactors,
                               tile slots, thread_elements mine, tally_partial *partial) {
  const optional_slot mask = tile_optional(slots, sink->input[0].mask);
  const tally_word *x = tile_slot(slots, sink->input[0].value);
  const tally_word *y = nfactors > 1 ? tile_slot(slots, sink->extra[0]) : x;
  const tally_word *z = nfactors > 2 ? tile_slot(slots, sink->extra[1]) : y;
  TALLY_ROLLED
  for (int32_t i = mine.first; i < mine.end; i += mine.step)
    if (is_selected(mask, i))
      add_product(team_sum(sink, team, nfactors), partial, x[i].real, y[i].real, z[i].real);
}

TALLY_INLINE void feed_exact(const tally_whole_sink *sink, const team_memory *team, tile slots,
                             thread_elements mine, tally_partial *partial) {
  if (sink->count == 1)
    feed_factors(sink, team, 1, slots, mine, partial);
  else if (sink->count == 2)
    feed_factors(sink, team, 2, slots, mine, partial);
  else
    feed_factors(sink, team, 3, slots, mine, partial);
}

TALLY_INLINE void close_exact(const tally_whole_sink *sink, const team_memory *team,
                              tally_partial *partial) {
  if (sink->kind == TALLY_SINK_EXACT) empty_window(team_sum(sink, team, sink->count), partial);
}

typedef enum sums_update { CLEAR_OWN_SUMS, ADD_OWN_SUMS, TAKE_SHARED_SUMS } sums_update;

/* The whole team calls it, and shares out the words of the pass's exact sums. */
TALLY_INLINE void update_sums(const tally_whole_args *args, sums_update update) {
  for (int32_t s = 0; s < args->nsinks; s++) {
    if (args->sinks[s].kind != TALLY_SINK_EXACT) continue;
    const tally_exact shared = {args->shared->sums.of[s], args->sinks[s].count, true};
    tally_word *own = args->team_sums[omp_get_team_num()].of[s];
    for (int32_t w = omp_get_thread_num(); w < TALLY_EXACT_WORDS(shared.nfactors);
         w += omp_get_num_threads()) {
      if (update == CLEAR_OWN_SUMS) {
        own[w].integer = 0;
      } else if (update == TAKE_SHARED_SUMS) {
        args->outcome->sums.of[s][w].integer =
            __atomic_exchange_n(&args->shared->sums.of[s][w].integer, 0, __ATOMIC_RELAXED);
      } else {
        const int64_t word = __atomic_load_n(&own[w].integer, __ATOMIC_RELAXED);
        if (w != TALLY_EXACT_MARKS) tally_exact_deposit(shared, w - TALLY_EXACT_LIMBS, word);
        if (w == TALLY_EXACT_MARKS && word) tally_exact_mark(shared, word);
      }
    }
  }
}

#endif
