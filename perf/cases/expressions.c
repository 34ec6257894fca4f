/* Whole reductions of the expressions that users write, beside loops compiled for them. */
#include "cases/loops.h"

static void enter(bench_trial *trial, const char *text, bench_array *const *inputs,
                  bench_loop *loop) {
  bench_enter_reduction(trial, (bench_reduction){"tally", .text = text, .inputs = inputs});
  bench_enter_floor_of(trial, inputs, NULL);
  bench_enter_fused(trial, loop);
}

static void arithmetic_loop(int64_t count, const void *const *in, void *const *out) {
  const double *x = in[0], *y = in[1], *z = in[2], *w = in[3];
  double radial = 0, quadrupole = 0, skew = 0;
#pragma omp simd reduction(+ : radial, quadrupole, skew)
  for (int64_t i = 0; i < count; i++) {
    const double r2 = x[i] * x[i] + y[i] * y[i], any_weight = w[i];
    const double weight = r2 < 0.81 ? any_weight : 0;
    radial += weight * (r2 + z[i] * z[i]);
    quadrupole += weight * (2 * (z[i] * z[i]) - r2);
    skew += weight * (x[i] * y[i] + y[i] * z[i] + z[i] * x[i]);
  }
  *(double *)out[0] = radial;
  *(double *)out[1] = quadrupole;
  *(double *)out[2] = skew;
}

/* A radial filter, and three weighted sums of quadratic forms. */
static void arithmetic(bench_trial *trial, const bench_case *spec) {
  bench_array *x = bench_uniform(trial, spec, "x", -1, 1);
  bench_array *y = bench_uniform(trial, spec, "y", -1, 1);
  bench_array *z = bench_uniform(trial, spec, "z", -1, 1);
  bench_array *w = bench_uniform(trial, spec, "w", 0, 1);
  bench_scalar(trial, "radial");
  bench_scalar(trial, "quadrupole");
  bench_scalar(trial, "skew");
  enter(trial,
        "r2 = x^2 + y^2; where r2 < 0.81\n"
        "radial = sum(w * (r2 + z^2))\n"
        "quadrupole = sum(w * (2 * z^2 - r2))\n"
        "skew = sum(w * (x * y + y * z + z * x))",
        BENCH_LIST(x, y, z, w), arithmetic_loop);
  bench_enter_numba(trial, "radial, quadrupole, skew = arithmetic(x, y, z, w)");
}

static void bunching_loop(int64_t count, const void *const *in, void *const *out) {
  const double *z = in[0], *w = in[1];
  double re = 0, im = 0;
#pragma omp simd reduction(+ : re, im)
  for (int64_t i = 0; i < count; i++) {
    re += w[i] * cos(40 * z[i]);
    im += w[i] * sin(40 * z[i]);
  }
  *(double *)out[0] = re;
  *(double *)out[1] = im;
}

/* The bunching factor of a beam at one wavelength. */
static void bunching(bench_trial *trial, const bench_case *spec) {
  bench_array *z = bench_uniform(trial, spec, "z", -1, 1);
  bench_array *w = bench_uniform(trial, spec, "w", 0, 1);
  bench_scalar(trial, "re");
  bench_scalar(trial, "im");
  enter(trial, "re = sum(w * cos(40 * z)); im = sum(w * sin(40 * z))", BENCH_LIST(z, w),
        bunching_loop);
  bench_enter_numba(trial, "re, im = bunching(z, w)");
}

static void exponential_loop(int64_t count, const void *const *in, void *const *out) {
  const double *x = in[0];
  double total = 0;
#pragma omp simd reduction(+ : total)
  for (int64_t i = 0; i < count; i++) total += exp(-x[i]);
  *(double *)out[0] = total;
}

static void exponential(bench_trial *trial, const bench_case *spec) {
  bench_array *x = bench_uniform(trial, spec, "x", -1, 1);
  bench_scalar(trial, "total");
  enter(trial, "total = sum(exp(-x))", BENCH_LIST(x), exponential_loop);
  bench_enter_python(trial, (bench_python){"numpy", .statement = "total = np.exp(-x).sum()"});
}

/* The SIMD loop only asks whether a stretch holds a new minimum. Few do, and those are searched. */
static void argmin_loop(int64_t count, const void *const *in, void *const *out) {
  enum { STRETCH = 256 };
  const float *x = in[0];
  int64_t best = 0;
  for (int64_t first = 0; first < count; first += STRETCH) {
    const int64_t end = count - first < STRETCH ? count : first + STRETCH;
    const float bound = x[best];
    int below = 0;
    for (int64_t i = first; i < end; i++) below += x[i] < bound;
    for (int64_t i = first; below && i < end; i++)
      if (x[i] < x[best]) best = i;
  }
  *(int64_t *)out[0] = best;
}

static void argmin(bench_trial *trial, const bench_case *spec) {
  bench_array *x = bench_uniform(trial, spec, "x", -1, 1);
  bench_output(trial, "lowest", TALLY_I64, BENCH_SHAPE(1));
  enter(trial, "lowest = argmin(x)", BENCH_LIST(x), argmin_loop);
  bench_enter_python(trial, (bench_python){"numpy", .statement = "lowest = x.argmin()"});
}

BENCH_REGISTER {
  bench_add_both_sizes((bench_case){"arithmetic", .setup = arithmetic}, "numba", 0.6, 0.9);
  bench_add_both_sizes((bench_case){"bunching", .setup = bunching}, "numba", 3, 3);
  bench_add_both_sizes((bench_case){"exp", .setup = exponential}, "numpy", 1.5, 1.5);
  bench_add_both_sizes((bench_case){"argmin/f32", .setup = argmin, .type = TALLY_F32}, "numpy", 0,
                       0.8);
}
