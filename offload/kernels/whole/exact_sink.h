/* Sinks of exact sums. A thread's partial is a window of ops/slices.h, which sums values of similar
 * size exactly. An element that does not fit is added atomically to the team's own sum in device
 * memory, and so is the window when it moves or closes. At the end, teams add their sums together.
 */
#ifndef TALLY_OFFLOAD_KERNELS_WHOLE_EXACT_SINK_H
#define TALLY_OFFLOAD_KERNELS_WHOLE_EXACT_SINK_H

#include "offload/kernels/whole/partials.h"

/* A window is placed around one element, with 49 bits to spare. This many are left above it. */
enum { HEADROOM = 20 };

TALLY_INLINE double anchor_of(const tally_partial *partial, int term, int slice) {
  const int64_t lower = (int64_t)(tally_term_depth(term) + slice) * TALLY_SLICE_BITS
                        << TALLY_MANTISSA_BITS;
  return tally_from_bits(partial->word[TALLY_PARTIAL_ANCHOR].integer - lower);
}

TALLY_INLINE void place_window(tally_partial *partial, int nfactors, double around) {
  const int32_t unit = tally_window_unit(tally_exponent_of(around) + 1 + HEADROOM, nfactors + 1);
  partial->word[TALLY_PARTIAL_ANCHOR].real = tally_anchor(unit);
}

/* Moves the window's slices into the sum. Unused ones are zero, whatever the number of factors. */
TALLY_INLINE void empty_window(tally_exact sum, tally_partial *partial) {
  TALLY_UNROLL
  for (int s = 0; s < 2 * TALLY_MOST_TERMS; s++) {
    tally_word *total = &partial->word[TALLY_PARTIAL_SLICES + s];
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

/* Some values, cut into the slices of a window. */
typedef struct sliced {
  int64_t slices[2 * TALLY_MOST_TERMS];
  int64_t moved; /* has an exponent bit if a value is too large for the window */
  bool whole;    /* nothing is left below the window */
} sliced;

TALLY_INLINE void slice_term(const tally_partial *partial, int term, double value, sliced *cut) {
  const double upper = anchor_of(partial, term, 0);
  const double lower = anchor_of(partial, term, 1);
  const double first = value + upper;
  const double rest = value - (first - upper);
  const double second = rest + lower;
  cut->moved |= tally_bits(first) ^ tally_bits(upper);
  cut->whole &= second - lower == rest;
  int64_t *slices = &cut->slices[term + term];
  slices[0] = tally_wrap_add(slices[0], tally_wrap_sub(tally_bits(first), tally_bits(upper)));
  slices[1] = tally_wrap_add(slices[1], tally_wrap_sub(tally_bits(second), tally_bits(lower)));
}

/* Adds all the values if they fit, and otherwise none. */
TALLY_INLINE bool add_sliced(tally_partial *partial, const sliced *cut, int nterms) {
  if (!cut->whole || cut->moved >> TALLY_MANTISSA_BITS) return false;
  TALLY_UNROLL
  for (int s = 0; s < 2 * nterms; s++)
    partial->word[TALLY_PARTIAL_SLICES + s].integer += cut->slices[s];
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
  if (!partial->word[TALLY_PARTIAL_ANCHOR].integer) place_window(partial, sum.nfactors, terms[0]);
  const int nterms = 1 << (sum.nfactors - 1);
  sliced cut = {.whole = sum.nfactors == 1 || (splits(x) && splits(y) && splits(z))};
  TALLY_UNROLL
  for (int t = 0; t < nterms; t++) slice_term(partial, t, terms[t], &cut);
  if (__builtin_expect(add_sliced(partial, &cut, nterms), true)) return;
  tally_exact_add(sum, x, y, z);
  empty_window(sum, partial);
  place_window(partial, sum.nfactors, terms[0]);
}

/* The team's own sum for the sink. */
TALLY_INLINE tally_exact team_sum(const tally_whole_sink *sink, const team_memory *team,
                                  int nfactors) {
  return (tally_exact){team->sums->of[sink->part], nfactors, true};
}

/* Adds the values of the thread's first group to a sum of one factor: a few at once if they fit,
 * and then the others one by one. */
TALLY_INLINE void add_to_window(const feed *from, group_values values, uint32_t selected,
                                tally_partial *partial) {
  values = replace_unselected(values, selected, 0);
  if (!partial->word[TALLY_PARTIAL_ANCHOR].integer) place_window(partial, 1, values.of[0].real);
  enum { TOGETHER = GROUP < 4 ? GROUP : 4 };
  TALLY_UNROLL
  for (int first = 0; first < GROUP; first += TOGETHER) {
    sliced cut = {.whole = true};
    TALLY_UNROLL
    for (int k = first; k < first + TOGETHER; k++) slice_term(partial, 0, values.of[k].real, &cut);
    if (__builtin_expect(!add_sliced(partial, &cut, 1), false)) continue;
    KEEP_CASE(0); /* the branch keeps the next few from taking registers yet */
    selected &= ~(((1U << TOGETHER) - 1) << first);
  }
  TALLY_ROLLED
  for (; selected; selected >>= 1) {
    const double x = values.of[0].real;
    if (selected & 1) add_product(team_sum(sink_of(from), from->team, 1), partial, x, x, x);
    EACH_IN_GROUP(k) values.of[k] = values.of[(k + 1) % GROUP];
  }
}

TALLY_INLINE void feed_factors(const feed *from, int nfactors, tally_partial *partial) {
  const tally_whole_sink *sink = sink_of(from);
  const tile slots = from->slots;
  const int32_t mask = sink->input->mask;
  /* Offsets take half the registers of pointers. */
  const int32_t x = slot_offset(slots, sink->input->value);
  const int32_t y = slot_offset(slots, sink->extra[0]);
  const int32_t z = nfactors > 2 ? slot_offset(slots, sink->extra[1]) : y;
  TALLY_ROLLED
  for (int32_t i = from->mine.first; i < from->mine.end; i += i & 1 ? from->mine.step - 1 : 1) {
    i = opaque(i);
    if (mask < 0 || slots.words[slot_offset(slots, mask) + i].integer)
      add_product(team_sum(sink, from->team, nfactors), partial, slots.words[x + i].real,
                  slots.words[y + i].real, slots.words[z + i].real);
  }
}

TALLY_INLINE void feed_products(const feed *from, tally_partial *partial) {
  if (sink_of(from)->count == 2)
    feed_factors(from, 2, partial);
  else
    feed_factors(from, 3, partial);
}

TALLY_INLINE void close_exact(const tally_whole_sink *sink, const team_memory *team,
                              tally_partial *partial) {
  if (sink->kind == TALLY_SINK_EXACT)
    empty_window(team_sum(sink, team, KERNEL_UNSTAGED ? 1 : sink->count), partial);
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
