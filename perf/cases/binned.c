/* Reductions by 128 bins of a coordinate z, which may spread the elements evenly or crowd them. */
#include "cases/loops.h"

#include <string.h>

enum { BINS = 128 };

typedef enum spread { UNIFORM, GAUSSIAN, SORTED, EQUAL, SPREADS } spread;
static const char *const spread_names[SPREADS] = {"uniform", "gaussian", "sorted", "equal"};

/* Two thirds of the Gaussian's elements lie in an eighth of the bins. */
static double coordinate(spread how, int64_t i, int64_t count) {
  switch (how) {
  case UNIFORM: return bench_random(0, i, 0, 1);
  case GAUSSIAN: return 0.5 + bench_normal(8, i) / 16;
  case SORTED: return (double)i / (double)count;
  default: return 0.3;
  }
}

static void fill_coordinate(bench_array *z, const bench_case *spec) {
  for (int64_t i = 0; i < z->count; i++)
    bench_set(z, i, coordinate((spread)spec->option, i, z->count));
}

/* -1 for an element that lies in no bin. */
BENCH_INLINE int64_t bin_at(double z) { return z >= 0 && z < 1 ? (int64_t)(z * BINS) : -1; }
static int64_t bin_of(const bench_array *z, int64_t i) { return bin_at(bench_get(z, i)); }

static bench_array *input(bench_trial *trial, const bench_case *spec, const char *name) {
  return bench_input(trial, name, TALLY_F64, spec->shape);
}

static bench_array *output(bench_trial *trial, const char *name, tally_type type) {
  return bench_output(trial, name, type, BENCH_SHAPE(BINS));
}

static void enter(bench_trial *trial, const char *reductions, bench_array *const *inputs) {
  const char *text = bench_format(trial, "by bin(z, 0, 1, %d); %s", BINS, reductions);
  bench_enter_reduction(trial, (bench_reduction){"tally", .text = text, .inputs = inputs});
  bench_enter_floor_of(trial, inputs, NULL);
}

/* A histogram without weights, which is the only kind that CUB has. */
static void counts(bench_trial *trial, const bench_case *spec) {
  bench_array *z = input(trial, spec, "z");
  int64_t *found = output(trial, "counts", TALLY_I64)->host;
  fill_coordinate(z, spec);
  for (int64_t i = 0; i < z->count; i++)
    if (bin_of(z, i) >= 0) found[bin_of(z, i)]++;
  enter(trial, "counts = count()", BENCH_LIST(z));
}

static void histogram_loop(int64_t count, const void *const *in, void *const *out) {
  const double *z = in[0], *w = in[1];
  double *restrict sums = memset(out[0], 0, BINS * sizeof(double));
  for (int64_t i = 0; i < count; i++)
    if (bin_at(z[i]) >= 0) sums[bin_at(z[i])] += w[i];
}

static void histogram(bench_trial *trial, const bench_case *spec) {
  bench_array *z = input(trial, spec, "z"), *w = input(trial, spec, "w");
  output(trial, "sums", TALLY_F64);
  fill_coordinate(z, spec);
  bench_fill(trial, w, 0, 1);
  enter(trial, "sums = sum(w)", BENCH_LIST(z, w));
  bench_enter_fused(trial, histogram_loop);
  bench_enter_python(trial,
                     (bench_python){"boost_histogram",
                                    .before = "h = bh.Histogram(bh.axis.Regular(len(sums), 0, 1))",
                                    .statement = "sums = h.reset().fill(z, weight=w).view()"});
  bench_enter_python(
      trial, (bench_python){"numpy", .before = "n = len(sums)",
                            .statement = "sums = np.histogram(z, n, (0, 1), weights=w)[0]"});
}

static void variance(bench_trial *trial, const bench_case *spec) {
  bench_array *z = input(trial, spec, "z"), *x = input(trial, spec, "x");
  bench_array *w = input(trial, spec, "w");
  double *means = output(trial, "means", TALLY_F64)->host;
  double *variances = output(trial, "variances", TALLY_F64)->host;
  fill_coordinate(z, spec);
  bench_fill(trial, x, 0, 1);
  bench_fill(trial, w, 0, 1);
  double weights[BINS] = {0};
  for (int64_t i = 0; i < z->count; i++) {
    const int64_t bin = bin_of(z, i);
    if (bin < 0) continue;
    weights[bin] += bench_get(w, i);
    means[bin] += bench_get(w, i) * bench_get(x, i);
    variances[bin] += bench_get(w, i) * bench_get(x, i) * bench_get(x, i);
  }
  for (int bin = 0; bin < BINS; bin++) {
    means[bin] /= weights[bin];
    variances[bin] = variances[bin] / weights[bin] - means[bin] * means[bin];
  }
  enter(trial, "means = mean(x, w); variances = var(x, w)", BENCH_LIST(z, x, w));
}

/* It keeps raw sums, which is faster and less accurate than Tally's way. */
static void slices_loop(int64_t count, const void *const *in, void *const *out) {
  const double *z = in[0], *x = in[1], *y = in[2], *w = in[3];
  struct sums {
    double w, x, y, xx, yy, xy;
  } table[BINS] = {0};
  for (int64_t i = 0; i < count; i++) {
    if (bin_at(z[i]) < 0) continue;
    struct sums *s = &table[bin_at(z[i])];
    const double wx = w[i] * x[i], wy = w[i] * y[i];
    *s = (struct sums){s->w + w[i],       s->x + wx,         s->y + wy,
                       s->xx + wx * x[i], s->yy + wy * y[i], s->xy + wx * y[i]};
  }
  for (int bin = 0; bin < BINS; bin++) {
    const struct sums s = table[bin];
    ((double *)out[0])[bin] = (s.xx - s.x * s.x / s.w) / s.w;
    ((double *)out[1])[bin] = (s.yy - s.y * s.y / s.w) / s.w;
    ((double *)out[2])[bin] = (s.xy - s.x * s.y / s.w) / s.w;
  }
}

/* The moments that give the emittance of each slice of a beam. */
static void slices(bench_trial *trial, const bench_case *spec) {
  bench_array *z = bench_uniform(trial, spec, "z", 0, 1);
  bench_array *x = bench_uniform(trial, spec, "x", -1, 1);
  bench_array *y = bench_uniform(trial, spec, "y", -1, 1);
  bench_array *w = bench_uniform(trial, spec, "w", 0, 1);
  output(trial, "xx", TALLY_F64);
  output(trial, "yy", TALLY_F64);
  output(trial, "xy", TALLY_F64);
  enter(trial, "xx = var(x, w); yy = var(y, w); xy = cov(x, y, w)", BENCH_LIST(z, x, y, w));
  bench_enter_fused(trial, slices_loop);
  bench_enter_numba(trial, "xx, yy, xy = slices(z, x, y, w)");
}

static void phase_space_loop(int64_t count, const void *const *in, void *const *out) {
  const double *x = in[0], *y = in[1], *w = in[2];
  double *restrict density = memset(out[0], 0, sizeof(double[BINS][BINS]));
  for (int64_t i = 0; i < count; i++)
    if (bin_at(x[i]) >= 0 && bin_at(y[i]) >= 0) density[bin_at(x[i]) * BINS + bin_at(y[i])] += w[i];
}

/* A weighted histogram in two dimensions. */
static void phase_space(bench_trial *trial, const bench_case *spec) {
  bench_array *x = bench_uniform(trial, spec, "x", 0, 1);
  bench_array *y = bench_uniform(trial, spec, "y", 0, 1);
  bench_array *w = bench_uniform(trial, spec, "w", 0, 1);
  bench_output(trial, "density", TALLY_F64, BENCH_SHAPE(BINS, BINS));
  const char *text =
      bench_format(trial, "by bin(x, 0, 1, %d), bin(y, 0, 1, %d); density = sum(w)", BINS, BINS);
  bench_enter_reduction(trial,
                        (bench_reduction){"tally", .text = text, .inputs = BENCH_LIST(x, y, w)});
  bench_enter_floor_of(trial, BENCH_LIST(x, y, w), NULL);
  bench_enter_fused(trial, phase_space_loop);
  bench_enter_numba(trial, "density = phase_space(x, y, w)");
}

static void position(bench_trial *trial, const bench_case *spec) {
  bench_array *z = input(trial, spec, "z"), *x = input(trial, spec, "x");
  int64_t *lowest = output(trial, "lowest", TALLY_I64)->host;
  fill_coordinate(z, spec);
  bench_fill(trial, x, 0, 1);
  for (int bin = 0; bin < BINS; bin++) lowest[bin] = -1;
  for (int64_t i = 0; i < z->count; i++) {
    const int64_t bin = bin_of(z, i);
    if (bin >= 0 && (lowest[bin] < 0 || bench_get(x, i) < bench_get(x, lowest[bin])))
      lowest[bin] = i;
  }
  enter(trial, "lowest = argmin(x)", BENCH_LIST(z, x));
}

/* The factors are so near to 1 that no product overflows. */
static void product(bench_trial *trial, const bench_case *spec) {
  bench_array *z = input(trial, spec, "z"), *x = input(trial, spec, "x");
  double *products = output(trial, "products", TALLY_F64)->host;
  fill_coordinate(z, spec);
  bench_fill(trial, x, 0.9999, 1.0001);
  for (int bin = 0; bin < BINS; bin++) products[bin] = 1;
  for (int64_t i = 0; i < z->count; i++)
    if (bin_of(z, i) >= 0) products[bin_of(z, i)] *= bench_get(x, i);
  enter(trial, "products = prod(x)", BENCH_LIST(z, x));
}

BENCH_REGISTER {
  bench_add_both_sizes((bench_case){"binned/histogram", .setup = histogram}, "boost_histogram", 2,
                       2);
  bench_add_both_sizes((bench_case){"binned/slices", .setup = slices}, "numba", 0.8, 0.8);
  bench_add_both_sizes((bench_case){"binned/phase-space", .setup = phase_space}, "numba", 0.8, 0.8);
  static const bench_case reductions[] = {
      {"counts", .setup = counts, .peers = "counts", .goals = {{"cub", BENCH_SPEED_AT_LEAST, 0.8}}},
      {"histogram", .setup = histogram, .peers = "histogram"},
      {"variance", .setup = variance},
      {"argmin", .setup = position},
      {"product", .setup = product}};
  for (int r = 0; r < BENCH_COUNT(reductions); r++)
    for (int how = 0; how < SPREADS; how++) {
      bench_case spec = reductions[r];
      spec.shape[0] = 1 << 25;
      spec.option = how;
      spec.placement = BENCH_DEVICE;
      bench_add(spec, "binned/%s/32M/%s", spec.name, spread_names[how]);
    }
}
