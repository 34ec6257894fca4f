/* The kernels of TALLY_EXACT, compiled once per instruction set. They add each tile straight to the
 * state, and the sink's lanes only remember which windows suited the last one. */
#include "host/exact/kernels.h"

#include "host/exact/window.h"
#include "host/worker.h"

/* Elements at a time, so that their terms stay in L1 beside the tile. */
enum { RUN = 256 };

typedef struct runs {
  _Alignas(reals) tally_word of[TALLY_MOST_TERMS][RUN];
} runs;

_Static_assert(TALLY_MOST_TERMS * sizeof(window) <= sizeof(reals), "windows must fit the lanes");

TALLY_INLINE void store(tally_word *at, reals x) { memcpy(at, &x, sizeof x); }

/* a b - product, exactly, for factors that pass products_split(). */
#if defined(__FMA__) || (defined(__aarch64__) && TALLY_LANES == 2)
TALLY_INLINE reals product_error(reals a, reals b, reals product) {
  return multiply_add(a, b, -product);
}
#else
/* Dekker's product, from halves of 26 bits. */
TALLY_INLINE reals upper_half(reals x) {
  const reals scaled = x * (0x1p27 + 1);
  return scaled - (scaled - x);
}

TALLY_INLINE reals product_error(reals a, reals b, reals product) {
  const reals a1 = upper_half(a);
  const reals b1 = upper_half(b);
  return (((a1 * b1 - product) + a1 * (b - b1)) + (a - a1) * b1) + (a - a1) * (b - b1);
}
#endif

/* Term t is the rounded product, and term t + `apart` its error. */
TALLY_INLINE void multiply_term(reals *terms, int t, int apart, reals by) {
  const reals product = terms[t] * by;
  terms[t + apart] = product_error(terms[t], by, product);
  terms[t] = product;
}

/* The factors may be the first of `out`. */
TALLY_INLINE void split_products(runs *out, const tally_word *const *factors, int nfactors,
                                 int64_t count) {
  for (int64_t i = 0; i < count; i += LANES) {
    reals terms[TALLY_MOST_TERMS] = {load(factors[0] + i)};
    multiply_term(terms, 0, 1, load(factors[1] + i));
    if (nfactors == 3) {
      multiply_term(terms, 0, 2, load(factors[2] + i));
      multiply_term(terms, 1, 2, load(factors[2] + i));
    }
    TALLY_UNROLL
    for (int t = 0; t < 1 << (nfactors - 1); t++) store(out->of[t] + i, terms[t]);
  }
}

/* Whether no product of the factors, or of some of them, has a bit outside the range of doubles.
 * Without a fused multiply-add, each is scaled by 2^27 on the way. */
static bool products_split(const tally_word *const *factors, int nfactors, int64_t count) {
  int32_t lowest = 0;
  int32_t highest = 0;
  for (int f = 0; f < nfactors; f++) {
    const spread values = spread_of(factors[f], count);
    const int32_t low = tally_exponent_of(values.smallest) - TALLY_MANTISSA_BITS;
    const int32_t high = tally_exponent_of(values.largest) + 1;
    if (low < 0 && values.smallest != 0) lowest += low;
    if (high > 0) highest += high;
  }
  return lowest >= TALLY_LOWEST_EXPONENT && highest + 28 <= 1023;
}

static void add_products(tally_exact sum, window *windows, const tally_word *const *factors,
                         int64_t count, runs *terms) {
  if (!products_split(factors, sum.nfactors, count)) {
    const tally_word *last = factors[sum.nfactors - 1];
    for (int64_t i = 0; i < count; i++)
      tally_exact_add(sum, factors[0][i].real, factors[1][i].real, last[i].real);
    return;
  }
  if (sum.nfactors == 2)
    split_products(terms, factors, 2, count);
  else
    split_products(terms, factors, 3, count);
  for (int t = 0; t < 1 << (sum.nfactors - 1); t++) add_run(sum, &windows[t], terms->of[t], count);
}

static const tally_word *select_into(tally_word *out, const tally_word *x, const tally_word *mask,
                                     int64_t count) {
  for (int64_t i = 0; i < count; i += LANES)
    store(out + i, zero_where(excluded_at(mask, i, true), load(x + i)));
  return out;
}

static tally_exact sum_of(const tally_task *task, int nfactors) {
  return (tally_exact){tally_sink_state(task->worker, task->sink), nfactors, false};
}

static void add_in_runs(const tally_task *task, const tally_word *const *at, int64_t count,
                        bool masked) {
  const tally_exact sum = sum_of(task, tally_form_factors(&task->sink->accumulator->form));
  const tally_word *mask = at[task->operand[TALLY_MASK]];
  window *windows = (window *)task->out;
  const int64_t padded = (count + TALLY_GROUP - 1) & -TALLY_GROUP;
  runs terms;
  for (int64_t first = 0; first < padded; first += RUN) {
    const int64_t length = padded - first < RUN ? padded - first : RUN;
    const tally_word *factors[TALLY_MOST_FACTORS] = {0};
    for (int f = 0; f < sum.nfactors; f++) {
      factors[f] = at[task->operand[TALLY_VALUE + f]] + first;
      if (masked) factors[f] = select_into(terms.of[f], factors[f], mask + first, length);
    }
    if (sum.nfactors == 1)
      add_run(sum, windows, factors[0], length);
    else
      add_products(sum, windows, factors, length, &terms);
  }
}

static void add_values(const tally_task *task, const tally_word *const *at, int64_t count) {
  add_run(sum_of(task, 1), (window *)task->out, at[task->operand[TALLY_VALUE]], count);
}

KERNEL(add_any, add_in_runs, false)
KERNEL(add_any_masked, add_in_runs, true)

const tally_exact_kernels TALLY_FOR_ISA(tally_exact_kernels) = {
    .add = {{add_values, add_any_masked}, BOTH(add_any)}};
