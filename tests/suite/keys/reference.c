/* The reference for check_grouping: each cell's elements are listed, and then reduced one by one.
 */
#include "keys/sample.h"
#include "tools/oracle.h"
#include "tools/scalar.h"

static const char text[] =
    "total = sum(x); some = sum(y where n > 0); low = min(x); high = max(x)\n"
    "peak = max(abs(y) where n > 0); centre = mean(x, w)\n"
    "spread = var(x, w); joint = cov(x, y, w); plain = var(y where n > 0)\n"
    "_best = argmax(n); there = at(_best, x)\n"
    "members = count(); balance = sum(n); least = min(n)\n"
    "large = any(n > 8); modest = all(n > -9)\n"
    "first = argmin(x where n > 0)\n";
static const char product_text[] =
    "growth = prod(1 + x / 64); odd = prod(n | 1)"; /* not if exact */

// clang-format off
enum { TOTAL, SOME, LOW, HIGH, PEAK, CENTRE, SPREAD, JOINT, PLAIN, THERE,
       MEMBERS, BALANCE, LEAST, LARGE, MODEST, FIRST, GROWTH, ODD, NOUTPUTS };
// clang-format on

typedef struct answer {
  double real[NOUTPUTS], tolerance[NOUTPUTS];
  int64_t integer[NOUTPUTS];
  const sample_element *best, *first;
} answer;

static bool comes_before(const sample_element *a, const sample_element *b) {
  for (int d = 0; d < 2; d++)
    if (a->index[d] != b->index[d]) return a->index[d] < b->index[d];
  return a->block_id < b->block_id;
}

static void take(answer *a, const sample_element *e) {
  a->real[TOTAL] += e->x;
  a->real[LOW] = real_min(a->real[LOW], e->x);
  a->real[HIGH] = real_max(a->real[HIGH], e->x);
  a->real[GROWTH] *= 1 + e->x / 64;
  a->integer[MEMBERS]++;
  a->integer[BALANCE] += e->n;
  a->integer[ODD] = wrapping_multiply(a->integer[ODD], e->n | 1);
  if (e->n < a->integer[LEAST]) a->integer[LEAST] = e->n;
  a->integer[LARGE] |= e->n > 8;
  a->integer[MODEST] &= e->n > -9;
  if (!a->best || e->n > a->best->n || (e->n == a->best->n && comes_before(e, a->best)))
    a->best = e;
  if (e->n <= 0) return;
  a->real[SOME] += e->y;
  a->real[PEAK] = real_max(a->real[PEAK], fabs(e->y));
  if (!a->first || e->x < a->first->x || (e->x == a->first->x && comes_before(e, a->first)))
    a->first = e;
}

/* The elements of each cell, as linked lists that end in -1. */
typedef struct lists {
  int64_t *head, *next;
  double *x, *y, *w, *selected; /* room for one cell's values */
} lists;

static answer reduce_cell(const sample *data, const lists *cells, int64_t cell) {
  answer a = {.real = {[LOW] = INFINITY, [HIGH] = -INFINITY, [PEAK] = -INFINITY, [GROWTH] = 1},
              .integer = {[ODD] = 1, [LEAST] = INT64_MAX, [MODEST] = 1}};
  int64_t count = 0;
  for (int64_t i = cells->head[cell]; i >= 0; i = cells->next[i], count++) {
    const sample_element *e = &data->elements[i];
    take(&a, e);
    cells->x[count] = e->x, cells->y[count] = e->y, cells->w[count] = e->w;
    cells->selected[count] = e->n > 0;
  }
  const oracle_moments weighted = oracle_moments_of(cells->x, cells->y, cells->w, count);
  a.real[CENTRE] = weighted.mean_x, a.tolerance[CENTRE] = oracle_mean_tolerance(&weighted);
  a.real[SPREAD] = weighted.var_x, a.real[JOINT] = weighted.cov;
  a.real[PLAIN] = oracle_moments_of(cells->y, cells->y, cells->selected, count).var_x;
  a.real[THERE] = a.best ? a.best->x : NAN;
  a.tolerance[JOINT] = oracle_cov_tolerance(&weighted);
  /* The oracle's own rounding leaves a trace where all values are equal. */
  a.tolerance[SPREAD] = MOMENT_TOLERANCE * a.real[SPREAD] + 1e-60;
  a.tolerance[PLAIN] = MOMENT_TOLERANCE * a.real[PLAIN] + 1e-60;
  a.tolerance[TOTAL] = a.tolerance[SOME] = 1e-13 * (double)count;
  a.tolerance[GROWTH] = 1e-15 * (double)count * a.real[GROWTH];
  return a;
}

static lists list_cells(const sample *data, const grouping *groups, int64_t ncells) {
  const int64_t n = data->count;
  const lists cells = {test_array(ncells, 8), test_array(n, 8), test_array(n, 8),
                       test_array(n, 8),      test_array(n, 8), test_array(n, 8)};
  for (int64_t c = 0; c < ncells; c++) cells.head[c] = -1;
  for (int64_t i = 0; i < n; i++) {
    const sample_element *e = &data->elements[i];
    const int64_t key = groups->cell(e);
    if (key < 0) continue;
    int64_t cell = 0;
    for (const int32_t *d = groups->kept; d < groups->kept + groups->nkept; d++)
      cell = cell * data->extent[*d] + e->index[*d] - data->origin[*d];
    cell = cell * groups->key_cells + key;
    cells.next[i] = cells.head[cell];
    cells.head[cell] = i;
  }
  return cells;
}

/* A position as tally_reduce_into writes it. */
static int64_t number_of(const sample *data, const grouping *groups, const sample_element *e) {
  if (!e) return -1;
  int64_t number = 0;
  for (int d = 0; d < 2; d++) {
    bool kept = false;
    for (int k = 0; k < groups->nkept; k++) kept = kept || groups->kept[k] == d;
    if (!kept) number = number * data->extent[d] + e->index[d] - data->origin[d];
  }
  return number;
}

typedef struct tables {
  int32_t noutputs;
  tally_output outputs[NOUTPUTS];
  const void *direct[NOUTPUTS], *read[NOUTPUTS];
  tally_position *positions;
} tables;

static tables run_both_ways(const sample *data, const tally_plan *plan, const tally_axes *axes,
                            int64_t ncells) {
  tables got = {tally_plan_output_count(plan),
                .positions = test_array(ncells, sizeof *got.positions)};
  tally_result *result = NULL;
  ASSERT_OK(tally_result_create_table(plan, axes, &result, &error));
  test_reduce(data->context, data->blocks, NULL, result);
  ASSERT_OK(tally_result_positions(result, "first", got.positions, ncells, &error));
  tally_array arrays[NOUTPUTS];
  for (int o = 0; o < got.noutputs; o++) {
    tally_output *output = &got.outputs[o];
    ASSERT_OK(tally_plan_output(plan, o, output, &error));
    if (output->kind == TALLY_REAL) got.read[o] = read_reals(result, output->name);
    if (output->kind == TALLY_INTEGER) got.read[o] = read_integers(result, output->name);
    arrays[o] = (tally_array){poisoned(data->context, 8 * ncells), NULL,
                              output->kind == TALLY_REAL ? TALLY_F64 : TALLY_I64,
                              test_info(data->context).memory};
  }
  tally_result_destroy(result);
  ASSERT_OK(tally_reduce_into(data->context, plan, data->blocks, NULL, axes, arrays, &error));
  for (int o = 0; o < got.noutputs; o++)
    got.direct[o] = download(data->context, arrays[o].data, 8 * ncells);
  return got;
}

static const char *value_fault(const tally_output *output, const void *table, int64_t cell,
                               const answer *a, int o) {
  if (output->kind == TALLY_REAL) {
    const double got = ((const double *)table)[cell], wanted = a->real[o];
    if (isnan(wanted) ? isnan(got) : got == wanted || fabs(got - wanted) <= a->tolerance[o])
      return NULL;
    return test_format("%s[%" PRId64 "] is %.17g, not %.17g", output->name, cell, got, wanted);
  }
  const int64_t got = ((const int64_t *)table)[cell];
  if (got == a->integer[o]) return NULL;
  return test_format("%s[%" PRId64 "] is %" PRId64 ", not %" PRId64, output->name, cell, got,
                     a->integer[o]);
}

static const char *cell_fault(const tables *got, int64_t cell, const answer *a) {
  for (int o = 0; o < got->noutputs; o++) {
    const char *fault = value_fault(&got->outputs[o], got->direct[o], cell, a, o);
    if (!fault && got->read[o]) fault = value_fault(&got->outputs[o], got->read[o], cell, a, o);
    if (fault) return fault;
  }
  const sample_element *e = a->first;
  const tally_position wanted =
      e ? (tally_position){1, e->block_id, {e->index[0], e->index[1]}} : (tally_position){0};
  if (memcmp(&wanted, &got->positions[cell], sizeof wanted) == 0) return NULL;
  return test_format("the position in cell %" PRId64 " is wrong", cell);
}

void check_grouping(const sample *data, grouping groups) {
  const size_t mark = test_mark();
  tally_axes axes = {groups.nkept};
  int64_t ncells = groups.key_cells;
  for (int k = 0; k < groups.nkept; k++) {
    const int32_t d = axes.dimension[k] = groups.kept[k];
    axes.origin[k] = data->origin[d];
    ncells *= axes.extent[k] = data->extent[d];
  }
  const tally_plan *plan = test_plan_with(
      data->schema,
      test_format("%s\n%s%s", groups.lines, text, groups.options.exact ? "" : product_text),
      &groups.options);
  const tables got = run_both_ways(data, plan, &axes, ncells);
  const lists cells = list_cells(data, &groups, ncells);
  const char *fault = NULL;
  for (int64_t cell = 0; !fault && cell < ncells; cell++) {
    answer a = reduce_cell(data, &cells, cell);
    a.integer[FIRST] = number_of(data, &groups, a.first);
    fault = cell_fault(&got, cell, &a);
  }
  EXPECT_NO_FAULT(
      fault ? test_format("%s\nwith %d axes kept, and: %s", fault, groups.nkept, groups.lines)
            : NULL);
  test_release(mark);
}
