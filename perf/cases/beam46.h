/* beam46 as its rivals compute it: 46 accumulators about one shift, then the preset's outputs. */
#ifndef BENCH_BEAM46_H
#define BENCH_BEAM46_H

#include "contender.h"

#include <math.h>

enum {
  BEAM_X,
  BEAM_Y,
  BEAM_T,
  BEAM_PX,
  BEAM_PY,
  BEAM_PT,
  BEAM_SX,
  BEAM_SY,
  BEAM_SZ,
  BEAM_W,
  BEAM_IDCPU
};
enum {
  BEAM_PHASE = 6,  /* the first columns: they have covariances and extremes */
  BEAM_VALUES = 9, /* and with the spin, means and variances */
  BEAM_PAIRS = 15,
  /* Where each kind of sum starts: the weight is first. */
  BEAM_FIRSTS = 1,
  BEAM_SQUARES = BEAM_FIRSTS + BEAM_VALUES,
  BEAM_PRODUCTS = BEAM_SQUARES + BEAM_VALUES,
  BEAM_SUMS = BEAM_PRODUCTS + BEAM_PAIRS
};

typedef struct beam_totals {
  double sums[BEAM_SUMS], low[BEAM_PHASE], high[BEAM_PHASE];
} beam_totals;

typedef struct beam_input {
  const double *columns[BEAM_W + 1];
  double shift[BEAM_VALUES];
} beam_input;

/* The shift is the first particle, as in ImpactX. */
static inline beam_input beam_input_of(const bench_data *data) {
  beam_input input;
  for (int c = 0; c <= BEAM_W; c++) input.columns[c] = (const double *)data->columns[c];
  for (int c = 0; c < BEAM_VALUES; c++) input.shift[c] = *(const double *)data->host[c];
  return input;
}

BENCH_INLINE beam_totals beam_empty(void) {
  beam_totals totals;
  for (int s = 0; s < BEAM_SUMS; s++) totals.sums[s] = 0;
  for (int c = 0; c < BEAM_PHASE; c++) {
    totals.low[c] = HUGE_VAL;
    totals.high[c] = -HUGE_VAL;
  }
  return totals;
}

BENCH_INLINE void beam_add(const beam_input *input, int64_t particle, double *sums, double *low,
                           double *high) {
  const double weight = input->columns[BEAM_W][particle];
  double offset[BEAM_VALUES];
  sums[0] += weight;
  for (int c = 0; c < BEAM_VALUES; c++) {
    offset[c] = input->columns[c][particle] - input->shift[c];
    sums[BEAM_FIRSTS + c] += weight * offset[c];
    sums[BEAM_SQUARES + c] += weight * offset[c] * offset[c];
  }
  for (int a = 0, pair = 0; a < BEAM_PHASE; a++) {
    const double value = input->columns[a][particle];
    low[a] = value < low[a] ? value : low[a];
    high[a] = value > high[a] ? value : high[a];
    for (int b = a + 1; b < BEAM_PHASE; b++)
      sums[BEAM_PRODUCTS + pair++] += weight * offset[a] * offset[b];
  }
}

BENCH_INLINE void beam_merge(beam_totals *into, const beam_totals *from) {
  for (int s = 0; s < BEAM_SUMS; s++) into->sums[s] += from->sums[s];
  for (int c = 0; c < BEAM_PHASE; c++) {
    into->low[c] = fmin(into->low[c], from->low[c]);
    into->high[c] = fmax(into->high[c], from->high[c]);
  }
}

typedef struct beam_matrix {
  double at[BEAM_VALUES][BEAM_VALUES]; /* the upper triangle; of the spin, only the diagonal */
} beam_matrix;

/* Writes the emittances, the dispersions, then beta and alpha of each plane. */
static inline void beam_optics(const beam_matrix *c, double *answers) {
  const double spread = c->at[BEAM_PT][BEAM_PT];
  double dispersion[BEAM_PHASE] = {0};
  for (int q = BEAM_X, p = BEAM_PX; q <= BEAM_T; q++, p++)
    *answers++ = sqrt(c->at[q][q] * c->at[p][p] - c->at[q][p] * c->at[q][p]);
  for (int a = BEAM_X; a < BEAM_PT; a++)
    if (a != BEAM_T) *answers++ = dispersion[a] = -c->at[a][BEAM_PT] / spread;
  for (int q = BEAM_X, p = BEAM_PX; q <= BEAM_T; q++, p++) {
    const double qq = c->at[q][q] - spread * dispersion[q] * dispersion[q];
    const double qp = c->at[q][p] - spread * dispersion[q] * dispersion[p];
    const double pp = c->at[p][p] - spread * dispersion[p] * dispersion[p];
    const double emittance = sqrt(qq * pp - qp * qp);
    *answers++ = qq / emittance;
    *answers++ = -qp / emittance;
  }
}

/* Writes the answers in the order of the outputs in beam.c. */
static inline void beam_finish(const beam_totals *totals, const double *shift, double *answers) {
  const double *sums = totals->sums, weight = sums[0];
  double offset[BEAM_VALUES];
  beam_matrix c;
  *answers++ = weight;
  for (int a = 0; a < BEAM_VALUES; a++) {
    offset[a] = sums[BEAM_FIRSTS + a] / weight;
    *answers++ = shift[a] + offset[a];
    *answers++ = c.at[a][a] = sums[BEAM_SQUARES + a] / weight - offset[a] * offset[a];
    *answers++ = sqrt(c.at[a][a]);
  }
  for (int a = 0; a < BEAM_PHASE; a++) {
    *answers++ = totals->low[a];
    *answers++ = totals->high[a];
  }
  for (int a = 0, pair = 0; a < BEAM_PHASE; a++)
    for (int b = a + 1; b < BEAM_PHASE; b++)
      *answers++ = c.at[a][b] = sums[BEAM_PRODUCTS + pair++] / weight - offset[a] * offset[b];
  beam_optics(&c, answers);
}

#endif
