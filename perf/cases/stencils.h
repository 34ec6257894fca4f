/* The stencils of one cell, as the references and the rivals of stencils.c compute them. */
#ifndef BENCH_STENCILS_H
#define BENCH_STENCILS_H

#include "contender.h"

#include <math.h>

/* The three components of a field. */
typedef struct vector_field {
  const double *x, *y, *z;
  int64_t row, plane; /* elements from a cell to its neighbours in the second and third dimension */
  double inverse[3];  /* of a cell's sizes */
} vector_field;

static inline double cell_size(const bench_data *data, int dimension) {
  return (1 + 0.01 * dimension) / (double)(data->side * data->across);
}

static inline double cell_volume(const bench_data *data) {
  return cell_size(data, 0) * cell_size(data, 1) * cell_size(data, 2);
}

static inline vector_field field_in(const bench_data *data) {
  const vector_field field = {
      (const double *)data->host[0],
      (const double *)data->host[1],
      (const double *)data->host[2],
      data->pitch,
      data->pitch * data->pitch,
      {1 / cell_size(data, 0), 1 / cell_size(data, 1), 1 / cell_size(data, 2)}};
  return field;
}

BENCH_INLINE double divergence_at(const vector_field *f, int64_t i) {
  return (f->x[i + 1] - f->x[i]) * f->inverse[0] + (f->y[i + f->row] - f->y[i]) * f->inverse[1] +
         (f->z[i + f->plane] - f->z[i]) * f->inverse[2];
}

/* Four times the square of the vorticity. */
BENCH_INLINE double curl_squared_at(const vector_field *f, int64_t i) {
  const double x = (f->z[i + f->row] - f->z[i - f->row]) * f->inverse[1] -
                   (f->y[i + f->plane] - f->y[i - f->plane]) * f->inverse[2];
  const double y = (f->x[i + f->plane] - f->x[i - f->plane]) * f->inverse[2] -
                   (f->z[i + 1] - f->z[i - 1]) * f->inverse[0];
  const double z = (f->y[i + 1] - f->y[i - 1]) * f->inverse[0] -
                   (f->x[i + f->row] - f->x[i - f->row]) * f->inverse[1];
  return x * x + y * y + z * z;
}

#endif
