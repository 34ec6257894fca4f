/* The lane methods of third and fourth moments. Like those in moments.c, they choose the shifts
 * that the kernel sums about, and fold those sums into the state. */
#include "host/accumulate/lanes.h"

#include <string.h>

void tally_higher_bind(tally_evaluator *evaluator, tally_lane_sink *sink,
                       const tally_bundle *bundle) {
  (void)bundle;
  const bool weighted = sink->slots.value != TALLY_NONE;
  tally_task *task =
      tally_add_lane_task(evaluator, sink, evaluator->kernels->whole->higher_moments[weighted], 0,
                          1 + sink->accumulator->form.nextras);
  task->lookahead = &evaluator->lookahead;
  tally_list_extras(task, sink);
}

/* The shifts will be the means of elements whose total weight has this magnitude. */
static void set_reach(const tally_lane_sink *sink, double behind) {
  tally_lanes_fill(sink, TALLY_HIGHER_REACH,
                   tally_word_real(behind * ((double)TALLY_SHIFT_REACH / sink->width)));
}

static void set_shift(const tally_lane_sink *sink, int32_t column, double shift) {
  tally_lanes_fill(sink, tally_column_vector(column) + TALLY_COLUMN_SHIFT, tally_word_real(shift));
}

/* Empties the sums, and shifts to the means of the state. The extreme weights stay. */
static void restart(tally_lane_sink *sink) {
  const int32_t ncolumns = sink->accumulator->form.nextras;
  const int64_t vectors = tally_column_vector(ncolumns) - TALLY_HIGHER_WEIGHT;
  memset(tally_lanes_vector(sink, TALLY_HIGHER_WEIGHT), 0,
         vectors * sink->width * sizeof(tally_word));
  sink->stretches = 0;
  set_reach(sink, fabs(sink->state->real));
  for (int32_t c = 0; c < ncolumns; c++)
    set_shift(sink, c, tally_central_at(sink->state, c)->mean.high);
}

void tally_higher_start(tally_lane_sink *sink) {
  tally_lanes_fill(sink, TALLY_HIGHER_LOWEST, tally_word_real(0));
  tally_lanes_fill(sink, TALLY_HIGHER_HIGHEST, tally_word_real(0));
  restart(sink);
}

void tally_higher_fold(const tally_lane_sink *sink) {
  if (!sink->stretches) return;
  const bool both_signs = tally_lanes_total(sink, TALLY_HIGHER_LOWEST) < 0 &&
                          tally_lanes_total(sink, TALLY_HIGHER_HIGHEST) > 0;
  const double weight = both_signs ? NAN : tally_lanes_total(sink, TALLY_HIGHER_WEIGHT);
  tally_sum *total = (tally_sum *)sink->state;
  const tally_blend blend = tally_blend_of(total->high, weight);
  for (int32_t c = 0; c < sink->accumulator->form.nextras; c++) {
    const int64_t column = tally_column_vector(c);
    const tally_powers sums = {weight, tally_lanes_total(sink, column + TALLY_COLUMN_FIRST),
                               tally_lanes_total(sink, column + TALLY_COLUMN_SECOND),
                               tally_lanes_total(sink, column + TALLY_COLUMN_THIRD),
                               tally_lanes_total(sink, column + TALLY_COLUMN_FOURTH)};
    tally_central_fold(tally_central_at(sink->state, c), total->high, blend,
                       tally_lanes_vector(sink, column + TALLY_COLUMN_SHIFT)->real, sums);
  }
  *total = tally_weight_add(*total, weight);
}

/* Makes the stretch's own means the shifts. It finds them by summing about a heavy element. */
static void shift_to_stretch(const tally_task *task, const tally_word *const *at, int64_t first,
                             int64_t end, double weight) {
  const tally_lane_sink *sink = task->sink;
  const tally_word *mask = at[task->operand[TALLY_MASK]];
  const tally_word *w = sink->slots.value == TALLY_NONE ? NULL : at[sink->slots.value];
  const int64_t heavy = tally_heavy_element(task, at, first, end, weight);
  for (int32_t c = 0; c < sink->accumulator->form.nextras; c++) {
    const tally_word *x = at[sink->slots.extras[c]];
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = first; i < end; i++) {
      const double term = (w ? fabs(w[i].real) : 1) * (x[i].real - x[heavy].real);
      sum += mask[i].integer ? term : 0;
    }
    set_shift(sink, c, x[heavy].real + sum / weight);
  }
  set_reach(sink, weight);
}

void tally_higher_reshift(const tally_task *task, const tally_word *const *at, int64_t first,
                          int64_t end, double weight) {
  tally_lane_sink *sink = task->sink;
  tally_higher_fold(sink);
  restart(sink);
  if (weight > TALLY_SHIFT_REACH * fabs(sink->state->real))
    shift_to_stretch(task, at, first, end, weight);
}
