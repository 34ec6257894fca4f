/* The kernels of TALLY_EXACT, compiled once per instruction set. They add each tile straight to the
 * state, and the sink's lanes only remember which method suited the last one: a window of few
 * slices, a window of many, or straight to the limbs. */
#include "host/kernels/exact/kernels.h"

#include "host/kernels/exact/limbs.h"
#include "host/kernels/exact/window.h"
#include "host/kernels/whole/kernels.h"

/* After this many runs with a slow method, the exponents are measured again. That costs about as
 * much as one run through few slices. */
enum { SLOW_RUNS = 16 };

/* How the last run was added. All zero means that there has been none. */
typedef struct last_method {
  window last;
  int32_t slow_runs; /* before the next measurement, unless there are few slices */
} last_method;

_Static_assert(sizeof(last_method) <= sizeof(reals), "it must fit the lanes");

typedef bool slicer(tally_word *state, int32_t unit, const run *x, tally_lookahead *ahead);

#define SLICER(nfactors, nslices)                                                                  \
  static bool slice_##nfactors##_##nslices(tally_word *state, int32_t unit, const run *x,          \
                                           tally_lookahead *ahead) {                               \
    return add_slices((tally_exact){state, nfactors, false}, unit, nslices##_SLICES, *x, ahead);   \
  }
// clang-format off
SLICER(1, FEW) SLICER(1, MANY) SLICER(2, FEW) SLICER(2, MANY) SLICER(3, FEW) SLICER(3, MANY)

static slicer *const slicers[TALLY_MOST_FACTORS][2] = {
    {slice_1_FEW, slice_1_MANY}, {slice_2_FEW, slice_2_MANY}, {slice_3_FEW, slice_3_MANY}};
// clang-format on

static bool try_window(tally_exact sum, window through, const run *x, tally_lookahead *ahead) {
  return through.nslices && slicers[sum.nfactors - 1][through.nslices == MANY_SLICES](
                                sum.state, through.unit, x, ahead);
}

static __attribute__((noinline)) void add_directly(tally_exact sum, const run *x) {
  add_to_limbs((tally_exact_cells){sum.state}, sum.nfactors, x);
}

/* Measures the run's exponents, and adds it by the fastest method that they allow. */
static __attribute__((noinline)) void add_anew(tally_exact sum, last_method *method, const run *x,
                                               tally_lookahead *ahead) {
  const exponents range = exponents_of(x, sum.nfactors);
  method->slow_runs = SLOW_RUNS;
  for (int nslices = FEW_SLICES; nslices <= MANY_SLICES; nslices *= 2) {
    method->last = window_for(range, sum.nfactors, nslices);
    if (try_window(sum, method->last, x, ahead)) return;
  }
  method->last.nslices = 0;
  add_directly(sum, x);
}

static void add_run(const tally_task *task, int nfactors, const run *x) {
  const tally_lane_sink *sink = task->sink;
  const tally_exact sum = {sink->state, nfactors, false};
  last_method *method = (last_method *)task->out;
  const bool keep = method->last.nslices == FEW_SLICES || method->slow_runs-- > 0;
  if (keep && !method->last.nslices) {
    tally_prefetch_rest(task->lookahead);
    add_directly(sum, x);
  } else if (!keep || !try_window(sum, method->last, x, task->lookahead)) {
    add_anew(sum, method, x, task->lookahead);
  }
}

static int factors_of(const tally_task *task) {
  const tally_lane_sink *sink = task->sink;
  return tally_form_factors(&sink->accumulator->form);
}

static void add(const tally_task *task, const tally_word *const *at, int64_t count) {
  run x = {.count = count};
  for (int f = 0; f < TALLY_MOST_FACTORS; f++) x.factor[f] = at[task->operand[TALLY_VALUE + f]];
  add_run(task, factors_of(task), &x);
  tally_prefetch_rest(task->lookahead);
}

/* Excluded elements become zeros, in copies that are short enough to stay in L1 beside the tile. */
static void add_masked(const tally_task *task, const tally_word *const *at, int64_t count) {
  enum { COPIED = 256 };
  const int nfactors = factors_of(task);
  const tally_word *mask = at[task->operand[TALLY_MASK]];
  const int64_t padded = tally_whole_groups(count);
  reals copies[TALLY_MOST_FACTORS][COPIED / LANES];
  run x = {0};
  for (int f = 0; f < TALLY_MOST_FACTORS; f++) x.factor[f] = (const tally_word *)copies[f];
  for (int64_t first = 0; first < padded; first += COPIED) {
    x.count = tally_min(padded - first, COPIED);
    for (int f = 0; f < nfactors; f++) {
      const tally_word *values = at[task->operand[TALLY_VALUE + f]];
      for (int64_t v = 0, i = first; i < first + x.count; v++, i += LANES)
        copies[f][v] = zero_where(excluded_at(mask, i, true), load(values + i));
    }
    add_run(task, nfactors, &x);
  }
  tally_prefetch_rest(task->lookahead);
}

static void scatter(tally_exact_cells to, const tally_word *const *factors, int nfactors,
                    int64_t count) {
  const run x = {{factors[0], factors[nfactors > 1], factors[nfactors - 1]}, count};
  add_to_limbs(to, nfactors, &x);
}

const tally_exact_kernels TALLY_FOR_ISA(tally_exact_kernels) = {BOTH(add), scatter};
