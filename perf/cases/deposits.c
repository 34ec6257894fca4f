/* Particles on grids: deposits with B-splines, and a spectrum in logarithmic bins. The particles
 * are in no order. */
#include "cases/loops.h"

#include <math.h>
#include <string.h>

enum { PARTICLES = 1 << 23 };

/* ---- Deposits ---- */

/* The shape factors of a particle-in-cell code, for a coordinate in bins that is not negative.
 * Returns the first of their points. */
BENCH_INLINE int shape(int order, double x, double *factors) {
  const int nearest = (int)(x + 0.5 * (order - 1));
  const double d = x - nearest;
  if (order == 1) {
    factors[0] = 1 - d;
    factors[1] = d;
    return nearest;
  }
  factors[0] = 0.5 * (0.5 - d) * (0.5 - d);
  factors[1] = 0.75 - d * d;
  factors[2] = 0.5 * (0.5 + d) * (0.5 + d);
  return nearest - 1;
}

/* As in such a code, it trusts the particles to be away from the ends, and tests nothing. */
BENCH_INLINE void deposit_loop(int64_t count, const void *const *in, double *restrict rho,
                               int ndims, int side, int order) {
  const double *const *x = (const double *const *)in, *w = in[ndims];
  memset(rho, 0, sizeof(double) * side * side * (ndims == 3 ? side : 1));
  for (int64_t p = 0; p < count; p++) {
    double s[3][3];
    int64_t corner = 0;
    for (int d = 0; d < ndims; d++)
      corner = corner * side + shape(order, x[d][p] * side - 0.5, s[d]);
    for (int64_t i = 0; i <= order; i++)
      for (int64_t j = 0; j <= order; j++) {
        const double outer = w[p] * s[0][i] * s[1][j];
        if (ndims == 2) rho[corner + i * side + j] += outer;
        for (int64_t k = 0; ndims == 3 && k <= order; k++)
          rho[corner + (i * side + j) * side + k] += outer * s[2][k];
      }
  }
}

/* A run with fewer particles, such as a check or a count, gets a grid that they can fill. */
static int side_for(int64_t particles, int ndims, int side) {
  while (side > 4 && 4 * pow(side, ndims) > (double)particles) side /= 2;
  return side;
}

#define DEPOSIT_LOOP(ndims, side, order)                                                           \
  static void loop_##ndims##_##order(int64_t count, const void *const *in, void *const *out) {     \
    if (side_for(count, ndims, side) == (side))                                                    \
      deposit_loop(count, in, out[0], ndims, side, order);                                         \
    else                                                                                           \
      deposit_loop(count, in, out[0], ndims, side_for(count, ndims, side), order);                 \
  }
DEPOSIT_LOOP(2, 128, 1)
DEPOSIT_LOOP(2, 128, 2)
DEPOSIT_LOOP(3, 64, 1)
DEPOSIT_LOOP(3, 64, 2)

typedef struct grid {
  int ndims, side, order;
  bench_loop *loop;
} grid;

static void deposit(bench_trial *trial, const bench_case *spec) {
  const grid *g = spec->user;
  const int side = side_for(spec->shape[0], g->ndims, g->side);
  bench_array *inputs[5] = {0};
  const char *keys = "";
  const double margin = 1.0 / side;
  for (int d = 0; d < g->ndims; d++) {
    const char *name = bench_format(trial, "%c", 'x' + d);
    inputs[d] = bench_uniform(trial, spec, name, margin, 1 - margin);
    keys = bench_format(trial, "%s%sspread(bin(%s, 0, 1, %d), %d)", keys, d ? ", " : "", name, side,
                        g->order);
  }
  inputs[g->ndims] = bench_uniform(trial, spec, "w", 0, 1);
  bench_output(trial, "rho", TALLY_F64, BENCH_SHAPE(side, side, g->ndims == 3 ? side : 0));
  const char *text = bench_format(trial, "by %s; rho = sum(w)", keys);
  bench_enter_reduction(trial, (bench_reduction){"tally", .text = text, .inputs = inputs});
  bench_enter_floor_of(trial, inputs, NULL);
  bench_enter_fused(trial, g->loop);
}

/* ---- Logarithmic bins ---- */

enum { BINS = 60 };

/* The rival bins the logarithms of the same energies, which it is given, so both fill the same
 * cells in the same order. */
static void spectrum(bench_trial *trial, const bench_case *spec) {
  bench_array *decades = bench_uniform(trial, spec, "decades", -3, 3);
  bench_array *e = bench_input(trial, "e", TALLY_F64, spec->shape);
  bench_array *w = bench_uniform(trial, spec, "w", 0, 1);
  double *sums = bench_output(trial, "sums", TALLY_F64, BENCH_SHAPE(BINS))->host;
  for (int64_t i = 0; i < e->count; i++) {
    bench_set(e, i, pow(10, bench_get(decades, i)));
    sums[(int)((bench_get(decades, i) + 3) / 6 * BINS)] += bench_get(w, i);
  }
  bench_enter_reduction(
      trial, (bench_reduction){"tally", .text = "by logbin(e, 1e-3, 1e3, 60); sums = sum(w)",
                               .inputs = BENCH_LIST(e, w)});
  bench_enter_reduction(
      trial, (bench_reduction){"tally-linear", .text = "by bin(decades, -3, 3, 60); sums = sum(w)",
                               .inputs = BENCH_LIST(decades, w)});
  bench_enter_floor_of(trial, BENCH_LIST(e, w), NULL);
}

BENCH_REGISTER {
  static const grid grids[] = {
      {2, 128, 1, loop_2_1}, {2, 128, 2, loop_2_2}, {3, 64, 1, loop_3_1}, {3, 64, 2, loop_3_2}};
  for (const grid *g = grids; g < grids + BENCH_COUNT(grids); g++) {
    const bool in_amrex = g->ndims == 3 && g->order == 1;
    bench_add((bench_case){.setup = deposit,
                           .shape = {PARTICLES},
                           .quick = {1 << 14},
                           .type = TALLY_F64,
                           .user = g,
                           .peers = in_amrex ? "deposit" : NULL,
                           .placement = BENCH_ANYWHERE,
                           .goals = {{"fused", BENCH_SPEED_AT_LEAST, 0.8, BENCH_ON_ONE_THREAD},
                                     {in_amrex ? "amrex" : NULL, BENCH_SPEED_AT_LEAST, 1,
                                      BENCH_ON_ONE_THREAD}}},
              "deposit/%dd-%d/order%d", g->ndims, g->side, g->order);
  }
  bench_add((bench_case){.setup = spectrum,
                         .shape = {PARTICLES},
                         .type = TALLY_F64,
                         .placement = BENCH_ANYWHERE,
                         .goals = {{"tally-linear", BENCH_TIME_AT_MOST, 1.5}}},
            "binned/logarithmic/8M");
}
