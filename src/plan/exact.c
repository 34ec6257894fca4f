/* Reads sums and moments from the states of an exact plan, with one rounding.
 *
 * With W, A, B and P the exact sums of w, w a, w b and w a b, the mean is A / W and the covariance
 * (W P - A B) / W^2. Nothing is rounded before those divisions. */
#include "plan/exact.h"
#include "plan/wide.h"

/* Loads an exact sum, and returns its marks for infinities and NaN. Where a moment has no weight, W
 * is a plain integer count instead. */
static int64_t load(tally_wide *out, const tally_accumulator *sum, const tally_word *state) {
  state += sum->offset;
  if (!tally_is_exact_sum(&sum->form)) {
    tally_wide_set(out, state, 1);
    return 0;
  }
  tally_wide_set(out, state + TALLY_EXACT_LIMBS, tally_form_words(&sum->form) - TALLY_EXACT_LIMBS);
  return state[TALLY_EXACT_MARKS].integer;
}

static double total(const tally_accumulator *sum, const tally_word *state) {
  tally_wide value;
  switch (load(&value, sum, state)) {
  case 0: return tally_wide_round(&value, TALLY_LOWEST_EXPONENT);
  case TALLY_MARK_PLUS_INFINITY: return INFINITY;
  case TALLY_MARK_MINUS_INFINITY: return -INFINITY;
  default: return NAN; /* a NaN, or infinities of both signs */
  }
}

/* Loads W and A, and returns whether they define a mean. */
static bool load_mean(tally_wide *w, tally_wide *a, const tally_plan *plan,
                      const tally_accumulator *sum_a, const tally_word *state) {
  return !load(w, &plan->accumulators[sum_a->base], state) && !load(a, sum_a, state) && w->count;
}

static double mean(const tally_plan *plan, const tally_accumulator *sum, const tally_word *state) {
  tally_wide w;
  tally_wide a;
  if (!load_mean(&w, &a, plan, sum, state)) return NAN;
  a.negative = a.negative != w.negative;
  w.negative = false;
  return tally_wide_round_quotient(&a, &w, TALLY_LOWEST_EXPONENT);
}

static double covariance(const tally_plan *plan, const tally_accumulator *products,
                         const tally_accumulator *sum_b, const tally_word *state) {
  tally_wide w;
  tally_wide a;
  tally_wide b;
  tally_wide p;
  if (!load_mean(&w, &a, plan, &plan->accumulators[products->base], state) ||
      load(&b, sum_b, state) || load(&p, products, state))
    return NAN;
  tally_wide wp;
  tally_wide ab;
  tally_wide_multiply(&wp, &w, &p);
  tally_wide_multiply(&ab, &a, &b);
  tally_wide above;
  tally_wide below;
  tally_wide_subtract(&above, &wp, &ab);
  tally_wide_multiply(&below, &w, &w);
  return tally_wide_round_quotient(&above, &below, 2 * TALLY_LOWEST_EXPONENT);
}

enum { HIGHEST_ORDER = 4 };

/* Loads the sums of w a^j, for j up to the `order` of `sum`, with the signs that positive weights
 * would give them. Returns whether they define a moment. */
static bool load_powers(tally_wide *powers, int order, const tally_plan *plan,
                        const tally_accumulator *sum, const tally_word *state) {
  for (int j = order; j >= 0; j--) {
    if (load(&powers[j], sum, state)) return false;
    if (j) sum = &plan->accumulators[sum->base];
  }
  for (int j = order; j >= 0; j--)
    powers[j].negative = powers[j].count && powers[j].negative != powers[0].negative;
  return powers[0].count != 0;
}

/* `factor` times `base` to the power `exponent`, which is at least 1. */
static void scale_by_power(tally_wide *out, int64_t factor, const tally_wide *base, int exponent) {
  tally_wide spare;
  tally_wide *const turns[] = {out, &spare};
  tally_wide_set(turns[exponent % 2], &(tally_word){factor}, 1);
  while (exponent--) tally_wide_multiply(turns[exponent % 2], turns[1 - exponent % 2], base);
}

/* The central moment of this order, times W^order. It is the binomial expansion of the sum of
 * w (a - A / W)^order, by Horner's rule in A. */
static void centre(tally_wide *out, const tally_wide *powers, int order) {
  scale_by_power(out, order - 1, &powers[1], 1);
  for (int j = 2, binomial = order; j <= order; j++) {
    binomial = binomial * (order - j + 1) / j;
    tally_wide term;
    tally_wide spare;
    scale_by_power(&spare, binomial, &powers[0], j - 1);
    tally_wide_multiply(&term, &spare, &powers[j]);
    tally_wide_multiply(&spare, out, &powers[1]);
    tally_wide_subtract(out, &term, &spare);
  }
}

static double higher_moment(const tally_plan *plan, const tally_accumulator *sum,
                            tally_reading_kind kind, const tally_word *state) {
  const int order = kind == TALLY_READ_THIRD_MOMENT || kind == TALLY_READ_SKEW ? 3 : 4;
  tally_wide powers[HIGHEST_ORDER + 1];
  if (!load_powers(powers, order, plan, sum, state)) return NAN;
  tally_wide moment;
  tally_wide below;
  centre(&moment, powers, order);
  if (kind == TALLY_READ_THIRD_MOMENT || kind == TALLY_READ_FOURTH_MOMENT) {
    scale_by_power(&below, 1, &powers[0], order);
    return tally_wide_round_quotient(&moment, &below, order * TALLY_LOWEST_EXPONENT);
  }
  tally_wide variance;
  centre(&variance, powers, 2);
  if (!variance.count || variance.negative) return NAN; /* it is negative only for mixed weights */
  scale_by_power(&below, 1, &variance, kind == TALLY_READ_SKEW ? 3 : 2);
  if (kind == TALLY_READ_KURTOSIS) return tally_wide_round_quotient(&moment, &below, 0);
  tally_wide square;
  tally_wide_multiply(&square, &moment, &moment);
  const double size = sqrt(tally_wide_round_quotient(&square, &below, 0));
  return moment.negative ? 0 - size : size;
}

double tally_exact_read(const tally_plan *plan, const tally_reading *reading,
                        const tally_word *state) {
  const tally_accumulator *sum = &plan->accumulators[reading->accumulator];
  switch (reading->kind) {
  case TALLY_READ_MEAN: return mean(plan, sum, state);
  case TALLY_READ_COVARIANCE:
    return covariance(plan, sum, &plan->accumulators[reading->item], state);
  case TALLY_READ_THIRD_MOMENT:
  case TALLY_READ_FOURTH_MOMENT:
  case TALLY_READ_SKEW:
  case TALLY_READ_KURTOSIS: return higher_moment(plan, sum, reading->kind, state);
  case TALLY_READ_TOTAL: return total(sum, state);
  default: TALLY_UNREACHABLE();
  }
}

/* Replaces each NaN among the values of at() with the standard one, since machines differ in the
 * bits of the NaN that an operation makes. */
static void settle_payloads(const tally_plan *plan, const tally_accumulator *position,
                            tally_word *payloads) {
  for (int32_t e = 0; e < position->form.nextras; e++)
    if (plan->nodes[position->operands[TALLY_EXTRAS + e]].real && isnan(payloads[e].real))
      payloads[e].real = NAN;
}

void tally_exact_settle(const tally_plan *plan, tally_word *state) {
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_accumulator *accumulator = &plan->accumulators[a];
    const tally_form *form = &accumulator->form;
    tally_word *own = state + accumulator->offset;
    if (tally_is_exact_sum(form))
      tally_form_merge(form, NULL, own, plan->empty_state + accumulator->offset);
    else if (form->primitive == TALLY_ARGMIN || form->primitive == TALLY_ARGMAX)
      settle_payloads(plan, accumulator, own + tally_position_payload(form->ndims));
  }
}
