/* The table of the primitives that are tuned for lanes, and their methods apart from those of
 * positions and moments. */
#include "host/accumulate/lanes.h"

#include "host/kernels/exact/kernels.h"

tally_task *tally_add_lane_task(tally_evaluator *evaluator, tally_lane_sink *sink,
                                const tally_task_kernel *kernel, int64_t vector, int32_t cost) {
  tally_task *task = tally_add_task(evaluator, &evaluator->program, cost);
  assert(kernel[false] && kernel[true]);
  task->run = kernel[sink->slots.mask != TALLY_NONE];
  task->run_ragged = kernel[true];
  task->out = tally_lanes_vector(sink, vector);
  task->sink = sink;
  task->operand[TALLY_MASK] = tally_slot_or_ones(evaluator, sink->slots.mask);
  task->operand[TALLY_VALUE] = tally_slot_or_ones(evaluator, sink->slots.value);
  return task;
}

tally_task *tally_add_light_task(tally_evaluator *evaluator, tally_lane_sink *sink,
                                 const tally_task_kernel *kernel, int32_t cost) {
  tally_task *task = tally_add_lane_task(evaluator, sink, kernel, 0, cost);
  task->lookahead = &evaluator->lookahead;
  task->rows = &evaluator->rows;
  return task;
}

void tally_list_extras(tally_task *task, const tally_lane_sink *sink) {
  const int64_t count =
      tally_min(sink->accumulator->form.nextras, TALLY_TASK_OPERANDS - TALLY_EXTRAS);
  for (int e = 0; e < count; e++) task->operand[TALLY_EXTRAS + e] = sink->slots.extras[e];
}

static const tally_task_kernel *own_kernel(const tally_evaluator *evaluator,
                                           const tally_lane_sink *sink) {
  const tally_form *form = &sink->accumulator->form;
  return evaluator->kernels->whole->add[form->primitive][form->real];
}

static void bind_alone(tally_evaluator *evaluator, tally_lane_sink *sink,
                       const tally_bundle *bundle) {
  tally_add_lane_task(evaluator, sink, own_kernel(evaluator, sink), 0, bundle->count);
}

/* ---- Sums and products ---- */

static void bind_total(tally_evaluator *evaluator, tally_lane_sink *sink,
                       const tally_bundle *bundle) {
  const tally_form *form = &sink->accumulator->form;
  if (form->primitive == TALLY_PRODUCT && form->real)
    bind_alone(evaluator, sink, bundle);
  else
    tally_add_light_task(evaluator, sink, own_kernel(evaluator, sink), bundle->count);
}

static void start_total(tally_lane_sink *sink) {
  tally_lanes_fill(sink, 0, tally_form_identity(&sink->accumulator->form));
}

static void fold_sum(const tally_lane_sink *sink) {
  tally_sum *sum = (tally_sum *)sink->state;
  if (sink->accumulator->form.real)
    *sum = tally_sum_add(*sum, tally_lanes_total(sink, 0));
  else
    for (int l = 0; l < sink->width; l++)
      sink->state->integer = tally_wrap_add(sink->state->integer, sink->lanes[l].integer);
}

/* The lanes of a real product hold one state, and those of integers one each. */
static void fold_product(const tally_lane_sink *sink) {
  const tally_form *form = &sink->accumulator->form;
  for (int l = 0; l < (form->real ? 1 : sink->width); l++)
    tally_product_state_merge(form, NULL, sink->state, &sink->lanes[l]);
}

/* ---- Ranges ---- */

static void bind_ranges(tally_evaluator *evaluator, tally_lane_sink *sink,
                        const tally_bundle *bundle) {
  const tally_whole_kernels *kernels = evaluator->kernels->whole;
  if (!sink->accumulator->form.real) {
    bind_alone(evaluator, sink, bundle);
    return;
  }
  const tally_task_kernel *kernel = tally_bundle_has_byproducts(bundle)
                                        ? kernels->range_with_byproducts
                                        : kernels->ranges[bundle->count - 1];
  tally_task *task = tally_add_light_task(evaluator, sink, kernel, bundle->count);
  /* The values of a bundle's further ranges take the place of extras. */
  for (int i = 1; i < bundle->count; i++)
    task->operand[TALLY_VALUE + i] = sink->slots.extras[i - 1];
}

static void start_range(tally_lane_sink *sink) {
  const bool real = sink->accumulator->form.real;
  const int64_t empty = tally_order_empty(real);
  tally_lanes_fill(sink, TALLY_LANES_MIN, tally_order_decode(empty, real, false));
  tally_lanes_fill(sink, TALLY_LANES_MAX, tally_order_decode(empty, real, true));
  tally_lanes_fill(sink, TALLY_LANES_SEEN, tally_word_integer(0));
}

static void widen(tally_word *range, tally_word min, tally_word max, bool real) {
  tally_word *low = &range[TALLY_RANGE_MIN];
  tally_word *high = &range[TALLY_RANGE_MAX];
  low->integer = tally_order_merge(low->integer, tally_order_code(min, real, false));
  high->integer = tally_order_merge(high->integer, tally_order_code(max, real, true));
}

static void fold_range(const tally_lane_sink *sink) {
  tally_word *range = sink->state;
  int64_t seen = 0;
  for (int l = 0; l < sink->width; l++) {
    widen(range, tally_lanes_vector(sink, TALLY_LANES_MIN)[l],
          tally_lanes_vector(sink, TALLY_LANES_MAX)[l], sink->accumulator->form.real);
    seen |= tally_lanes_vector(sink, TALLY_LANES_SEEN)[l].integer;
  }
  if (seen & TALLY_SEEN_NAN) widen(range, tally_word_real(NAN), tally_word_real(NAN), true);
  if (seen & TALLY_SEEN_PLUS_ZERO) widen(range, tally_word_real(0), tally_word_real(0), true);
  if (seen & TALLY_SEEN_MINUS_ZERO) widen(range, tally_word_real(-0.), tally_word_real(-0.), true);
}

/* ---- Exact sums ---- */

static void bind_exact(tally_evaluator *evaluator, tally_lane_sink *sink,
                       const tally_bundle *bundle) {
  tally_task *task =
      tally_add_lane_task(evaluator, sink, evaluator->kernels->exact->add, 0, bundle->count);
  task->lookahead = &evaluator->lookahead;
  tally_list_extras(task, sink);
}

const tally_lane_methods tally_lane_methods_of[TALLY_NPRIMITIVES] = {
    [TALLY_ADD] = {bind_total, TALLY_SUM_VECTORS, start_total, fold_sum},
    [TALLY_PRODUCT] = {bind_total, 1, start_total, fold_product},
    [TALLY_RANGE] = {bind_ranges, TALLY_RANGE_VECTORS, start_range, fold_range},
    [TALLY_ARGMIN] = {bind_alone, 1, tally_position_start},
    [TALLY_ARGMAX] = {bind_alone, 1, tally_position_start},
    [TALLY_MOMENTS] = {tally_moments_bind, TALLY_WEIGHT_VECTORS, tally_moments_start,
                       tally_moments_fold},
    [TALLY_HIGHER_MOMENTS] = {tally_higher_bind, TALLY_HIGHER_VECTORS, tally_higher_start,
                              tally_higher_fold, TALLY_COLUMN_VECTORS},
    [TALLY_EXACT] = {bind_exact, 1},
};
