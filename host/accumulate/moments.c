/* The lane methods of moments. They choose the shifts that the kernels sum about, and fold those
 * sums into the state. ops/moments.h explains the shifts and their reach. */
#include "host/accumulate/lanes.h"

#include <string.h>

static int64_t panel_vector(int64_t panel, int vector) {
  return TALLY_WEIGHT_VECTORS + panel * TALLY_PANEL_VECTORS + vector;
}

/* The kernels of a panel, without and with a mask. The first panel leads: it weighs each tile. */
static const tally_task_kernel *panel_kernel(const tally_evaluator *evaluator,
                                             const tally_lane_sink *sink, int32_t p, bool leads) {
  const tally_panel *panel = &sink->accumulator->panels[p];
  const bool weighted = sink->slots.value != TALLY_NONE;
  return evaluator->kernels->whole
      ->panel[panel->shape][panel->na - 1][panel->nb - 1][leads][weighted];
}

void tally_moments_bind(tally_evaluator *evaluator, tally_lane_sink *sink,
                        const tally_bundle *bundle) {
  (void)bundle;
  for (int32_t p = 0; p < sink->accumulator->npanels; p++) {
    const tally_panel *panel = &sink->accumulator->panels[p];
    tally_task *task =
        tally_add_lane_task(evaluator, sink, panel_kernel(evaluator, sink, p, p == 0),
                            panel_vector(p, 0), panel->na + (panel->shape != TALLY_PANEL_DIAGONAL));
    task->lookahead = &evaluator->lookahead;
    for (int i = 0; i < TALLY_PANEL_SIDE; i++) {
      task->operand[TALLY_SIDE_A + i] = sink->slots.extras[panel->a[i]];
      task->operand[TALLY_SIDE_B + i] = sink->slots.extras[panel->b[i]];
    }
  }
}

/* Empties the panels' sums, and gives them the sink's shifts. Those are the means of elements whose
 * total weight is `behind`, which sets their reach. */
static void restart(const tally_lane_sink *sink, double behind) {
  const tally_accumulator *accumulator = sink->accumulator;
  const int lanes = sink->width;
  memset(sink->lanes, 0, panel_vector(accumulator->npanels, 0) * lanes * sizeof(tally_word));
  if (behind == 0) return;
  tally_lanes_fill(sink, TALLY_LANES_REACH,
                   tally_word_real(behind * ((double)TALLY_SHIFT_REACH / lanes)));
  for (int32_t p = 0; p < accumulator->npanels; p++) {
    const tally_panel *panel = &accumulator->panels[p];
    for (int i = 0; panel->shape == TALLY_PANEL_RECTANGLE && i < panel->na; i++)
      tally_lanes_fill(sink, panel_vector(p, TALLY_LANES_SHIFT_A + i),
                       tally_word_real(sink->shifts[panel->a[i]]));
    for (int j = 0; j < panel->nb; j++)
      tally_lanes_fill(sink, panel_vector(p, TALLY_LANES_SHIFT_B + j),
                       tally_word_real(sink->shifts[panel->b[j]]));
  }
}

void tally_moments_start(tally_lane_sink *sink) {
  const tally_sum *state = (const tally_sum *)sink->state;
  for (int32_t c = 0; c < sink->accumulator->form.nextras; c++)
    sink->shifts[c] = state[tally_moments_mean(c)].high;
  restart(sink, fabs(state[0].high));
}

/* Puts each column's sum of w d, and the offset of its mean, where its mean goes in the spare
 * state. Returns whether any sum is not zero. */
static bool total_columns(const tally_lane_sink *sink, double weight) {
  const tally_accumulator *accumulator = sink->accumulator;
  bool any = false;
  for (int32_t p = 0; p < accumulator->npanels; p++) {
    const tally_panel *panel = &accumulator->panels[p];
    for (int i = 0; panel->shape != TALLY_PANEL_RECTANGLE && i < panel->na; i++) {
      const double sum = tally_lanes_total(sink, panel_vector(p, TALLY_LANES_SUMS + i));
      sink->spare[tally_moments_mean(panel->a[i])] =
          (tally_sum){sum, tally_moments_offset(weight, sum)};
      any = any || sum != 0;
    }
  }
  return any;
}

static void centre_panel(const tally_lane_sink *sink, int32_t p) {
  const tally_panel *panel = &sink->accumulator->panels[p];
  tally_sum *spare = sink->spare;
  for (int i = 0; i < panel->na; i++)
    for (int j = 0; j < panel->nb; j++) {
      if (panel->pair[i][j] == TALLY_NONE) continue;
      const double product =
          tally_lanes_total(sink, panel_vector(p, TALLY_LANES_PRODUCTS + i * TALLY_PANEL_SIDE + j));
      spare[tally_moments_product(sink->accumulator->form.nextras, panel->pair[i][j])] =
          (tally_sum){tally_moments_centre(product, spare[tally_moments_mean(panel->a[i])].high,
                                           spare[tally_moments_mean(panel->b[j])].low),
                      0};
    }
}

/* NaN if the lanes hold weights of both signs. */
static double total_weight(const tally_lane_sink *sink) {
  const tally_word *lanes = tally_lanes_vector(sink, TALLY_LANES_WEIGHT);
  const double total = tally_lanes_total(sink, TALLY_LANES_WEIGHT);
  double highest = 0;
  double lowest = 0;
  for (int l = 0; l < sink->width; l++) {
    highest = lanes[l].real > highest ? lanes[l].real : highest;
    lowest = lanes[l].real < lowest ? lanes[l].real : lowest;
  }
  return lowest < 0 && highest > 0 ? NAN : total;
}

void tally_moments_fold(const tally_lane_sink *sink) {
  const tally_accumulator *accumulator = sink->accumulator;
  const tally_form *form = &accumulator->form;
  const double weight = total_weight(sink);
  if (!total_columns(sink, weight) && weight == 0) return;
  for (int32_t p = 0; p < accumulator->npanels; p++) centre_panel(sink, p);
  sink->spare[0] = (tally_sum){weight, 0};
  for (int32_t c = 0; c < form->nextras; c++) {
    tally_sum *mean = &sink->spare[tally_moments_mean(c)];
    *mean = tally_sum_of(sink->shifts[c], mean->low);
  }
  tally_moments_merge((tally_sum *)sink->state, sink->spare, form->nextras, form->npairs,
                      accumulator->pairs);
}

int64_t tally_heavy_element(const tally_task *task, const tally_word *const *at, int64_t first,
                            int64_t end, double weight) {
  const tally_lane_sink *sink = task->sink;
  const bool weighted = sink->slots.value != TALLY_NONE;
  const tally_word *mask = at[task->operand[TALLY_MASK]];
  const tally_word *w = at[task->operand[TALLY_VALUE]];
  const double enough = weight / (double)(2 * (end - first));
  for (int64_t i = first; i < end; i++)
    if (mask[i].integer && (!weighted || (fabs(w[i].real) >= enough && w[i].real != 0))) return i;
  return first; /* the total overflowed, and the moments will be NaN */
}

/* Adds the tile to the sums of one panel, without weighing it. */
static void run_panel(const tally_task *leader, int32_t p, const tally_word *const *at,
                      int64_t count) {
  const tally_lane_sink *sink = leader->sink;
  const bool masked = sink->slots.mask != TALLY_NONE || count % TALLY_GROUP;
  panel_kernel(leader->evaluator, sink, p, false)[masked](leader + p, at, count);
}

/* Makes the tile's own means the shifts. It finds them by a trial run of its panels about a heavy
 * element. */
static void shift_to_tile(const tally_task *task, const tally_word *const *at, int64_t count,
                          double weight) {
  const tally_lane_sink *sink = task->sink;
  const tally_accumulator *accumulator = sink->accumulator;
  const int64_t heavy = tally_heavy_element(task, at, 0, count, weight);
  for (int32_t c = 0; c < accumulator->form.nextras; c++)
    sink->shifts[c] = at[sink->slots.extras[c]][heavy].real;
  restart(sink, weight);

  for (int32_t p = 0; p < accumulator->npanels; p++)
    if (accumulator->panels[p].shape != TALLY_PANEL_RECTANGLE) run_panel(task, p, at, count);
  const bool weighted = sink->slots.value != TALLY_NONE;
  total_columns(sink,
                weighted ? copysign(weight, at[task->operand[TALLY_VALUE]][heavy].real) : weight);
  for (int32_t c = 0; c < accumulator->form.nextras; c++)
    sink->shifts[c] += sink->spare[tally_moments_mean(c)].low;
  restart(sink, weight);
}

/* Whether every shift is within a quarter of a standard deviation of the mean of the elements in
 * the lanes, which weigh `pending`. It then serves nearly as well as that mean would. */
static bool shifts_are_central(const tally_lane_sink *sink, double pending) {
  const tally_accumulator *accumulator = sink->accumulator;
  for (int32_t p = 0; p < accumulator->npanels; p++) {
    const tally_panel *panel = &accumulator->panels[p];
    for (int i = 0; panel->shape != TALLY_PANEL_RECTANGLE && i < panel->na; i++) {
      const double sum = tally_lanes_total(sink, panel_vector(p, TALLY_LANES_SUMS + i));
      const double squares = tally_lanes_total(
          sink, panel_vector(p, TALLY_LANES_PRODUCTS + i * (TALLY_PANEL_SIDE + 1)));
      if (sum != 0 && !(16 * sum * (sum / pending) < fabs(squares) && tally_is_finite(squares)))
        return false;
    }
  }
  return true;
}

/* Lets the lanes go on about the same shifts, if those have stayed good. That is the usual case,
 * and costs a fifth of a fold. */
static bool extend_reach(const tally_lane_sink *sink, double weight) {
  const double pending = fabs(tally_lanes_total(sink, TALLY_LANES_WEIGHT));
  const double room = (TALLY_SHIFT_REACH - 1) * pending;
  if (!(weight < room) || !shifts_are_central(sink, pending)) return false;
  const int lanes = sink->width;
  for (int l = 0; l < lanes; l++)
    tally_lanes_vector(sink, TALLY_LANES_REACH)[l].real =
        fabs(tally_lanes_vector(sink, TALLY_LANES_WEIGHT)[l].real) + room / lanes;
  return true;
}

/* Shifts to the means of the state, unless the tile outweighs the state too much for those. */
static void choose_shifts(const tally_task *task, const tally_word *const *at, int64_t count,
                          double weight) {
  tally_lane_sink *sink = task->sink;
  tally_moments_fold(sink);
  if (weight > TALLY_SHIFT_REACH * fabs(sink->state->real))
    shift_to_tile(task, at, count, weight);
  else
    tally_moments_start(sink);
}

void tally_moments_reshift(const tally_task *task, const tally_word *const *at, int64_t count,
                           double weight) {
  if (!extend_reach(task->sink, weight)) choose_shifts(task, at, count, weight);
  run_panel(task, 0, at, count);
}
