#include "harness/statistics.h"

#include <math.h>
#include <stdlib.h>

static int compare(const void *left, const void *right) {
  const double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

/* How many samples to leave out at each end. The number of samples below the true median is
 * binomial, and the interval misses on that side when that number is at most the one returned. */
static int samples_outside(int count) {
  double probability = ldexp(1, -count), tail = probability;
  for (int outside = 0;; outside++) {
    probability *= (double)(count - outside) / (outside + 1);
    tail += probability;
    if (tail > 0.025) return outside;
  }
}

bench_estimate bench_median(double *samples, int count) {
  qsort(samples, (size_t)count, sizeof *samples, compare);
  const int outside = samples_outside(count);
  return (bench_estimate){.median = (samples[(count - 1) / 2] + samples[count / 2]) / 2,
                          .low = samples[outside],
                          .high = samples[count - 1 - outside]};
}
