/* The time step of one cell, as cfl's reference and its rivals compute it. */
#ifndef BENCH_CFL_H
#define BENCH_CFL_H

#include "contender.h"

#include <math.h>

enum { RHO, MX, MY, MZ, P };
#define GAMMA 1.4

typedef struct gas {
  const double *rho, *mx, *my, *mz, *p;
  double sizes[3]; /* of a cell */
} gas;

/* `columns` is the data's `host` or its `columns`. */
static inline gas gas_in(const bench_data *data, void *const *columns) {
  gas view = {(const double *)columns[RHO], (const double *)columns[MX],
              (const double *)columns[MY],  (const double *)columns[MZ],
              (const double *)columns[P],   {0}};
  for (int d = 0; d < 3; d++) view.sizes[d] = (1 + 0.01 * d) / (double)(data->side * data->across);
  return view;
}

BENCH_INLINE double smaller(double a, double b) { return a < b ? a : b; }

BENCH_INLINE double step_at(const gas *g, int64_t i) {
  const double c = sqrt(GAMMA * g->p[i] / g->rho[i]);
  return smaller(smaller(g->sizes[0] / (fabs(g->mx[i]) / g->rho[i] + c),
                         g->sizes[1] / (fabs(g->my[i]) / g->rho[i] + c)),
                 g->sizes[2] / (fabs(g->mz[i]) / g->rho[i] + c));
}

typedef struct limit {
  double step;
  int64_t box, index[3]; /* within the box */
} limit;

static inline void write_answers(const bench_data *data, const limit *best, double *answers) {
  answers[0] = best->step;
  for (int d = 0; d < 3; d++)
    answers[1 + d] = (double)(bench_origin(data, best->box, d) + best->index[d]);
}

#endif
