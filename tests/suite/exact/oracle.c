#include "exact/oracle.h"

#include "support/harness.h"

#ifdef TEST_HAVE_MPFR
#include <mpfr.h>

/* Enough for a product of three doubles, for a sum of those, and for a product of two sums. */
enum { TERM_BITS = 3 * 53, SUM_BITS = 6400, PRODUCT_BITS = 8800 };

static void exactly(int inexact) {
  if (inexact) cr_assert_fail("the oracle rounded");
}

typedef struct sums {
  mpfr_t x, w, wx, wy, wxx, wxy, term;
} sums;

static void add_product(sums *s, mpfr_t sum, double a, double b, double c) {
  exactly(mpfr_set_d(s->term, a, MPFR_RNDN));
  exactly(mpfr_mul_d(s->term, s->term, b, MPFR_RNDN));
  exactly(mpfr_mul_d(s->term, s->term, c, MPFR_RNDN));
  exactly(mpfr_add(sum, sum, s->term, MPFR_RNDN));
}

/* Truncated with a sticky last bit, so that the second rounding is as good as the only one. */
static double quotient(mpfr_t above, mpfr_t below) {
  mpfr_t q;
  mpfr_init2(q, 128);
  if (mpfr_div(q, above, below, MPFR_RNDZ)) {
    mpfr_prec_round(q, 129, MPFR_RNDZ);
    (mpfr_signbit(q) ? mpfr_nextbelow : mpfr_nextabove)(q);
  }
  const double value = mpfr_get_d(q, MPFR_RNDN);
  mpfr_clear(q);
  return value;
}

static double covariance(mpfr_t w, mpfr_t a, mpfr_t b, mpfr_t products) {
  if (!mpfr_number_p(a) || !mpfr_number_p(b)) return NAN;
  mpfr_t above;
  mpfr_t below;
  mpfr_inits2(PRODUCT_BITS, above, below, NULL);
  exactly(mpfr_fmms(above, w, products, a, b, MPFR_RNDN));
  exactly(mpfr_sqr(below, w, MPFR_RNDN));
  const double value = mpfr_zero_p(above) ? 0 : quotient(above, below);
  mpfr_clears(above, below, NULL);
  return value;
}

rounded rounded_of(const double *x, const double *y, const double *w, const int32_t *keep,
                   int64_t count) {
  sums s;
  mpfr_ptr all[] = {s.x, s.w, s.wx, s.wy, s.wxx, s.wxy};
  mpfr_init2(s.term, TERM_BITS);
  for (int k = 0; k < COUNT_OF(all); k++) {
    mpfr_init2(all[k], SUM_BITS);
    mpfr_set_zero(all[k], 1);
  }
  for (int64_t i = 0; i < count; i++) {
    if (keep && !keep[i]) continue;
    const double weight = w ? w[i] : 1;
    add_product(&s, s.x, x[i], 1, 1);
    add_product(&s, s.w, weight < 0 ? NAN : weight, 1, 1);
    add_product(&s, s.wx, weight, x[i], 1);
    add_product(&s, s.wy, weight, y[i], 1);
    add_product(&s, s.wxx, weight, x[i], x[i]);
    add_product(&s, s.wxy, weight, x[i], y[i]);
  }
  rounded r = {mpfr_get_d(s.x, MPFR_RNDN), NAN, NAN, NAN};
  if (mpfr_regular_p(s.w)) {
    if (mpfr_number_p(s.wx)) r.mean = quotient(s.wx, s.w);
    r.var = covariance(s.w, s.wx, s.wx, s.wxx);
    r.cov = covariance(s.w, s.wx, s.wy, s.wxy);
  }
  mpfr_clear(s.term);
  for (int k = 0; k < COUNT_OF(all); k++) mpfr_clear(all[k]);
  mpfr_free_cache();
  return r;
}

/* With W and A the sums of w and w x, this is the sum of w (W x - A)^order. */
static void scaled_powers(mpfr_t out, mpfr_t total, const double *x, const double *w, int64_t count,
                          int order) {
  mpfr_t first, deviation, term;
  mpfr_inits2(SUM_BITS, first, deviation, NULL);
  mpfr_init2(term, (mpfr_prec_t)order * SUM_BITS);
  mpfr_set_zero(total, 1), mpfr_set_zero(first, 1), mpfr_set_zero(out, 1);
  for (int64_t i = 0; i < count; i++) {
    exactly(mpfr_set_d(deviation, w ? w[i] : 1, MPFR_RNDN));
    exactly(mpfr_add(total, total, deviation, MPFR_RNDN));
    exactly(mpfr_mul_d(deviation, deviation, x[i], MPFR_RNDN));
    exactly(mpfr_add(first, first, deviation, MPFR_RNDN));
  }
  for (int64_t i = 0; i < count; i++) {
    exactly(mpfr_mul_d(deviation, total, x[i], MPFR_RNDN));
    exactly(mpfr_sub(deviation, deviation, first, MPFR_RNDN));
    exactly(mpfr_mul_d(term, deviation, w ? w[i] : 1, MPFR_RNDN));
    for (int k = 1; k < order; k++) exactly(mpfr_mul(term, term, deviation, MPFR_RNDN));
    exactly(mpfr_add(out, out, term, MPFR_RNDN));
  }
  mpfr_clears(first, deviation, term, NULL);
}

/* a^m times `factor`, over b^n. `factor` may be NULL. */
static double ratio(mpfr_t a, unsigned m, mpfr_t factor, mpfr_t b, unsigned n) {
  mpfr_t above, below;
  mpfr_inits2((mpfr_prec_t)8 * SUM_BITS, above, below, NULL);
  exactly(mpfr_pow_ui(above, a, m, MPFR_RNDN));
  if (factor) exactly(mpfr_mul(above, above, factor, MPFR_RNDN));
  exactly(mpfr_pow_ui(below, b, n, MPFR_RNDN));
  const double value = quotient(above, below);
  mpfr_clears(above, below, NULL);
  return value;
}

rounded_shape rounded_shape_of(const double *x, const double *w, int64_t count) {
  mpfr_t total, second, third, fourth;
  mpfr_init2(total, SUM_BITS);
  mpfr_inits2((mpfr_prec_t)4 * SUM_BITS, second, third, fourth, NULL);
  scaled_powers(second, total, x, w, count, 2);
  scaled_powers(third, total, x, w, count, 3);
  scaled_powers(fourth, total, x, w, count, 4);
  const double skew = sqrt(ratio(third, 2, total, second, 3));
  const rounded_shape r = {ratio(third, 1, NULL, total, 4), ratio(fourth, 1, NULL, total, 5),
                           mpfr_sgn(third) < 0 ? 0 - skew : skew,
                           ratio(fourth, 1, total, second, 2)};
  mpfr_clears(total, second, third, fourth, NULL);
  mpfr_free_cache();
  return r;
}

#else

rounded_shape rounded_shape_of(const double *x, const double *w, int64_t count) {
  (void)x, (void)w, (void)count;
  cr_skip_test("built without MPFR");
  return (rounded_shape){0};
}

rounded rounded_of(const double *x, const double *y, const double *w, const int32_t *keep,
                   int64_t count) {
  (void)x, (void)y, (void)w, (void)keep, (void)count;
  cr_skip_test("built without MPFR");
  return (rounded){0};
}

#endif
