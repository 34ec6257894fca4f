/* What the contenders of the Hausdorff workloads share. The data is `boxes` sets of `side` points,
 * in two columns, and the result is the matrix of all their directed distances. */
#ifndef BENCH_HAUSDORFF_H
#define BENCH_HAUSDORFF_H

#include "contender.h"

#include <math.h>
#include <stdlib.h>

/* Every row is checked against the reference, unless that would take more than this many pairs of
 * points. Then evenly spaced rows are, and the rest only for having been written. */
static inline int64_t bench_checked_row_step(const bench_data *data) {
  return 1 + data->elements / 4000000000;
}

/* Cells weigh differently, so that a distance in the wrong cell shows. */
static inline double bench_cell_weight(int64_t row, int64_t column) {
  return (double)(1 + row % 7 + column % 11);
}

/* The answers: a weighted sum of the checked rows, and the number of cells that are not NaN. */
static inline void bench_digest(const bench_data *data, const double *distances, double *answers) {
  const int64_t sets = data->boxes;
  answers[0] = answers[1] = 0;
  for (int64_t i = 0; i < sets; i += bench_checked_row_step(data))
    for (int64_t j = 0; j < sets; j++)
      answers[0] += bench_cell_weight(i, j) * distances[i * sets + j];
  for (int64_t cell = 0; cell < sets * sets; cell++) answers[1] += !isnan(distances[cell]);
}

/* All NaN; or NULL. */
static inline double *bench_blank_matrix(const bench_data *data) {
  const int64_t cells = data->boxes * data->boxes;
  double *distances = malloc((size_t)cells * sizeof *distances);
  for (int64_t cell = 0; distances && cell < cells; cell++) distances[cell] = NAN;
  return distances;
}

extern const bench_contender bench_hausdorff_brute_force;

#endif
