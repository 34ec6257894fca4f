#include "axes/reference.h"

static const char text[] =
    "whole = sum(n); total = sum(x)\n"
    "norm1 = sum(abs(x)); squares = sum(x^2); low = min(x); high = max(x); number = count()\n"
    "shifted = sum(x + 1); heavy = sum(x where w > 1); odd = sum(n * 3 where n & 1)\n"
    "least = min(x); most = max(x); top = max(n); first = argmin(x); peak = argmax(n)\n"
    "centre = mean(x); spread = var(x); together = cov(x, n, w)\n"
    "cells = count(); some = any(n == 10); every = all(n > -10); bottom = min(n where w > 1)\n"
    "scale = prod(if(n > 8, 2, 1.0) * if(n < -8, -0.5, 1)); sign = prod(1 - 2 * (n & 1) where w)\n"
    "best = argmax(x where n > 5); there = at(best, w); label_there = at(best, label)\n"
    "picked = var(x, w where n > 0); average = total / cells\n"
    "marks = sum(index(0) * label + hi(0) - lo(0))";

// clang-format off
enum {
  WHOLE, TOTAL, NORM1, SQUARES, LOW, HIGH, NUMBER, SHIFTED, HEAVY, ODD, LEAST, MOST, TOP, FIRST, PEAK,
  CENTRE, SPREAD, TOGETHER, CELLS, SOME, EVERY, BOTTOM, SCALE, SIGN, BEST, THERE, LABEL_THERE, PICKED,
  AVERAGE, MARKS, NOUTPUTS
};
static const char *const names[NOUTPUTS] = {
    "whole", "total", "norm1", "squares", "low", "high", "number", "shifted", "heavy", "odd", "least",
    "most", "top", "first", "peak", "centre", "spread", "together", "cells", "some", "every",
    "bottom", "scale", "sign", "best", "there", "label_there", "picked", "average", "marks"};
// clang-format on

tally_plan *reference_plan_with(const field *f, const tally_plan_options *options) {
  return test_plan_with(f->schema, text, options);
}

tally_plan *reference_plan(const field *f, plan_kind kind) {
  static const int first[] = {WHOLE, TOTAL, TOTAL, SHIFTED, SHIFTED, FIRST, LEAST, LEAST, WHOLE};
  static const int end[] = {NORM1, NORM1, SHIFTED, HEAVY, LEAST, PEAK, CENTRE, CELLS, NOUTPUTS};
  const tally_plan_options options = {names + first[kind], end[kind] - first[kind]};
  return reference_plan_with(f, &options);
}

/* The data is well conditioned, and these sums are exact. */
typedef struct raw_moments {
  double w, a, b, ab;
} raw_moments;

static void add_moments(raw_moments *m, double w, double a, double b) {
  *m = (raw_moments){m->w + w, m->a + w * a, m->b + w * b, m->ab + w * a * b};
}

static double covariance(const raw_moments *m) {
  return m->w > 0 ? (m->ab * m->w - m->a * m->b) / (m->w * m->w) : NAN;
}

typedef struct cell {
  double of[NOUTPUTS];
  double best_x;
  raw_moments plain, weighted, picked;
} cell;

static const cell empty = {{[LEAST] = INFINITY,
                            [MOST] = -INFINITY,
                            [TOP] = -0x1p63,
                            [FIRST] = -1,
                            [PEAK] = -1,
                            [EVERY] = 1,
                            [BOTTOM] = 0x1p63,
                            [SCALE] = 1,
                            [SIGN] = 1,
                            [BEST] = -1,
                            [THERE] = NAN,
                            [LABEL_THERE] = NAN},
                           -INFINITY};

/* Elements arrive in C order, so a strict comparison keeps the first of equals. */
static void add_extremes(cell *c, double x, double w, double n, double label) {
  double *of = c->of;
  if (x < of[LEAST]) of[LEAST] = x, of[FIRST] = of[CELLS];
  if (x > of[MOST]) of[MOST] = x;
  if (n > of[TOP]) of[TOP] = n, of[PEAK] = of[CELLS];
  if (w > 1 && n < of[BOTTOM]) of[BOTTOM] = n;
  if (n > 5 && x > c->best_x)
    c->best_x = x, of[BEST] = of[CELLS], of[THERE] = w, of[LABEL_THERE] = label;
}

static void add_element(cell *c, const field *f, int64_t i, int64_t row) {
  const double x = f->x[i], w = f->w[i], n = (double)f->n[i];
  const int64_t side = f->side[0] ? f->side[0] : f->extent[0];
  const int64_t left = f->extent[0] - row / side * side;
  double *of = c->of;
  add_extremes(c, x, w, n, (double)f->id[i]);
  of[CELLS]++, of[TOTAL] += x, of[WHOLE] += n, of[SHIFTED] += x + 1;
  of[NORM1] += fabs(x), of[SQUARES] += x * x;
  if (w > 1) of[HEAVY] += x;
  if (f->n[i] & 1) of[ODD] += 3 * n;
  if (n == 10) of[SOME] = 1;
  if (n <= -10) of[EVERY] = 0;
  of[SCALE] *= n > 8 ? 2 : n < -8 ? -0.5 : 1;
  if (w != 0 && f->n[i] & 1) of[SIGN] = -of[SIGN];
  of[MARKS] += (double)((f->origin[0] + row) * f->id[i] + (left < side ? left : side) - 1);
  add_moments(&c->plain, 1, x, x);
  add_moments(&c->weighted, w, x, n);
  if (n > 0) add_moments(&c->picked, w, x, x);
}

static cell *reference_cells(const field *f, const tally_axes *axes, int64_t count) {
  cell *cells = test_array(count, sizeof *cells);
  for (int64_t c = 0; c < count; c++) cells[c] = empty;
  int64_t index[TALLY_MAX_DIMS] = {0};
  for (int64_t i = 0; i < f->count; i++, next_index(f->ndims, f->extent, index))
    add_element(&cells[field_cell(axes, f, index)], f, i, index[0]);
  for (cell *c = cells; c < cells + count; c++) {
    c->of[CENTRE] = c->of[AVERAGE] = c->of[TOTAL] / c->of[CELLS];
    c->of[LOW] = c->of[LEAST], c->of[HIGH] = c->of[MOST], c->of[NUMBER] = c->of[CELLS];
    c->of[SPREAD] = covariance(&c->plain);
    c->of[TOGETHER] = covariance(&c->weighted);
    c->of[PICKED] = covariance(&c->picked);
  }
  return cells;
}

static bool agrees(int output, double got, double expected) {
  if (isnan(expected)) return test_bits(got) == test_bits(NAN);
  if (output == CENTRE || output == SPREAD || output == TOGETHER || output == PICKED)
    return fabs(got - expected) <= 1e-12 * (fabs(expected) + 32);
  return test_bits(got) == test_bits(expected);
}

const char *reference_fault(const field *f, const tally_axes *axes, const table *got) {
  const cell *cells = reference_cells(f, axes, got->cells);
  for (int32_t k = 0; k < tally_plan_output_count(got->plan); k++) {
    tally_output output;
    ASSERT_OK(tally_plan_output(got->plan, k, &output, &error));
    int number = 0;
    while (strcmp(names[number], output.name) != 0) number++;
    const double *values = got->values + k * got->cells;
    for (int64_t c = 0; c < got->cells; c++)
      if (!agrees(number, values[c], cells[c].of[number]))
        return test_format("%s is %.17g and not %.17g in cell %" PRId64, output.name, values[c],
                           cells[c].of[number], c);
  }
  return NULL;
}
