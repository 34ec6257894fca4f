/* Hausdorff distances by brute force, at the machine's arithmetic peak. The sets are of one size,
 * so each lane takes a target of its own, and no instruction is spent on anything but distances. */
#include "baselines/brute_force.h"

#include "harness/setup.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
enum { LANES = 8 };
#define X86(name) _mm512_##name
#elif defined(__AVX__)
enum { LANES = 4 };
#define X86(name) _mm256_##name
#else
enum { LANES = 2 };
#ifdef __x86_64__
#define X86(name) _mm_##name
#endif
#endif

/* Vectors of targets, and source points, that share the registers. */
enum { VECTORS = 2, SOURCES = 2, TARGETS = VECTORS * LANES };

typedef double reals __attribute__((vector_size(8 * LANES)));

typedef struct target_points {
  reals x[VECTORS], y[VECTORS];
} target_points;

typedef struct brute_force {
  const double *x, *y;
  int64_t sets, points; /* in each */
  int threads;
  double *distances;
  int64_t ngroups;
  target_points *targets; /* [group][point] */
} brute_force;

#ifdef X86
BENCH_INLINE reals lesser(reals a, reals b) { return X86(min_pd)(a, b); }
BENCH_INLINE reals greater(reals a, reals b) { return X86(max_pd)(a, b); }
#else
BENCH_INLINE reals lesser(reals a, reals b) { return (reals){fmin(a[0], b[0]), fmin(a[1], b[1])}; }
BENCH_INLINE reals greater(reals a, reals b) { return (reals){fmax(a[0], b[0]), fmax(a[1], b[1])}; }
#endif

static int64_t at_most(int64_t a, int64_t b) { return a < b ? a : b; }

static void transpose(const brute_force *self, int64_t group) {
  const double *x = self->x, *y = self->y;
  target_points *targets = self->targets + group * self->points;
  for (int t = 0; t < TARGETS; t++) {
    const int64_t first = at_most(group * TARGETS + t, self->sets - 1) * self->points;
    for (int64_t p = 0; p < self->points; p++) {
      targets[p].x[t / LANES][t % LANES] = x[first + p];
      targets[p].y[t / LANES][t % LANES] = y[first + p];
    }
  }
}

BENCH_INLINE void compare(const double *x, const double *y, const target_points *targets,
                          int64_t count, double *distances) {
  reals farthest[VECTORS] = {0};
  for (int64_t first = 0; first < count; first += SOURCES) {
    reals nearest[SOURCES][VECTORS];
    for (int s = 0; s < SOURCES; s++)
      for (int v = 0; v < VECTORS; v++) nearest[s][v] = (reals){0} + INFINITY;
    for (int64_t p = 0; p < count; p++) {
      for (int s = 0; s < SOURCES; s++) {
        const int64_t source = at_most(first + s, count - 1);
        for (int v = 0; v < VECTORS; v++) {
          const reals dx = targets[p].x[v] - x[source], dy = targets[p].y[v] - y[source];
          nearest[s][v] = lesser(dx * dx + dy * dy, nearest[s][v]);
        }
      }
    }
    for (int s = 0; s < SOURCES; s++)
      for (int v = 0; v < VECTORS; v++) farthest[v] = greater(nearest[s][v], farthest[v]);
  }
  memcpy(distances, farthest, sizeof farthest);
#pragma omp simd
  for (int t = 0; t < TARGETS; t++) distances[t] = sqrt(distances[t]);
}

static void fill_row(const brute_force *self, int64_t row) {
  const int64_t sets = self->sets, count = self->points;
  const double *x = self->x, *y = self->y;
  for (int64_t group = 0; group < self->ngroups; group++) {
    double distances[TARGETS], *cells = self->distances + row * sets + group * TARGETS;
    compare(x + row * count, y + row * count, self->targets + group * count, count, distances);
    if ((group + 1) * TARGETS <= sets)
      memcpy(cells, distances, sizeof distances);
    else
      memcpy(cells, distances, (size_t)(sets % TARGETS) * sizeof *cells);
  }
}

static tally_status run(tally_context *context, void *state, tally_error *error) {
  (void)context, (void)error;
  const brute_force *self = state;
#pragma omp parallel num_threads(self->threads)
  {
#pragma omp for
    for (int64_t group = 0; group < self->ngroups; group++) transpose(self, group);
#pragma omp for schedule(dynamic, 4)
    for (int64_t row = 0; row < self->sets; row++) fill_row(self, row);
  }
  return TALLY_OK;
}

void bench_enter_brute_force(bench_trial *trial, const bench_array *x, const bench_array *y,
                             const bench_array *distances) {
  brute_force self = {x->data,        y->data, x->extent[0], x->extent[1], bench_threads(trial),
                      distances->data};
  self.ngroups = (self.sets + TARGETS - 1) / TARGETS;
  const size_t bytes = (size_t)(self.ngroups * self.points) * sizeof(target_points);
  self.targets = bench_own(trial, aligned_alloc(64, bytes), free);
  bench_enter(trial, (bench_call){"brute-force", .run = run, .state = BENCH_KEEP(trial, self)});
}
