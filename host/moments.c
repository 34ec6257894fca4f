/* Chooses the shifts that the kernels of moments sum about, and folds those sums into the state. */
#include "host/worker.h"

#include <string.h>

static int64_t panel_vector(int64_t panel, int vector) {
  return TALLY_WEIGHT_VECTORS + panel * TALLY_PANEL_VECTORS + vector;
}

/* Gives the panels the sink's shifts, which are the mean of elements that weigh `behind`, and empty
 * sums. */
static void restart(const tally_worker *worker, const tally_sink *sink, double behind) {
  const tally_accumulator *accumulator = sink->accumulator;
  const int lanes = worker->kernels->lanes;
  memset(sink->lanes, 0, panel_vector(accumulator->npanels, 0) * lanes * sizeof(tally_word));
  if (behind == 0) return;
  tally_sink_fill(worker, sink, TALLY_LANES_REACH,
                  tally_word_real(behind * ((double)TALLY_SHIFT_REACH / lanes)));
  for (int32_t p = 0; p < accumulator->npanels; p++) {
    const tally_panel *panel = &accumulator->panels[p];
    for (int i = 0; panel->shape == TALLY_PANEL_RECTANGLE && i < panel->na; i++)
      tally_sink_fill(worker, sink, panel_vector(p, TALLY_LANES_SHIFT_A + i),
                      tally_word_real(sink->shifts[panel->a[i]]));
    for (int j = 0; j < panel->nb; j++)
      tally_sink_fill(worker, sink, panel_vector(p, TALLY_LANES_SHIFT_B + j),
                      tally_word_real(sink->shifts[panel->b[j]]));
  }
}

void tally_moments_start(const tally_worker *worker, const tally_sink *sink) {
  const tally_sum *state = (const tally_sum *)tally_sink_state(worker, sink);
  for (int32_t c = 0; c < sink->accumulator->form.nextras; c++)
    sink->shifts[c] = state[tally_moments_mean(c)].high;
  restart(worker, sink, fabs(state[0].high));
}

/* Puts each column's sum of w d, and the offset of its mean, where its mean goes in the spare
 * state. Returns whether any sum is not zero. */
static bool total_columns(const tally_worker *worker, const tally_sink *sink, double weight) {
  const tally_accumulator *accumulator = sink->accumulator;
  bool any = false;
  for (int32_t p = 0; p < accumulator->npanels; p++) {
    const tally_panel *panel = &accumulator->panels[p];
    for (int i = 0; panel->shape != TALLY_PANEL_RECTANGLE && i < panel->na; i++) {
      const double sum = tally_sink_total(worker, sink, panel_vector(p, TALLY_LANES_SUMS + i));
      sink->spare[tally_moments_mean(panel->a[i])] =
          (tally_sum){sum, tally_moments_offset(weight, sum)};
      any = any || sum != 0;
    }
  }
  return any;
}

static void centre_panel(const tally_worker *worker, const tally_sink *sink, int32_t p) {
  const tally_panel *panel = &sink->accumulator->panels[p];
  tally_sum *spare = sink->spare;
  for (int i = 0; i < panel->na; i++)
    for (int j = 0; j < panel->nb; j++) {
      if (panel->pair[i][j] == TALLY_NONE) continue;
      const double product = tally_sink_total(
          worker, sink, panel_vector(p, TALLY_LANES_PRODUCTS + i * TALLY_PANEL_SIDE + j));
      spare[tally_moments_product(sink->accumulator->form.nextras, panel->pair[i][j])] =
          (tally_sum){tally_moments_centre(product, spare[tally_moments_mean(panel->a[i])].high,
                                           spare[tally_moments_mean(panel->b[j])].low),
                      0};
    }
}

static double total_weight(const tally_worker *worker, const tally_sink *sink) {
  const tally_word *lanes = tally_sink_vector(worker, sink, TALLY_LANES_WEIGHT);
  const double total = tally_sink_total(worker, sink, TALLY_LANES_WEIGHT);
  double highest = 0;
  double lowest = 0;
  for (int l = 0; l < worker->kernels->lanes; l++) {
    highest = lanes[l].real > highest ? lanes[l].real : highest;
    lowest = lanes[l].real < lowest ? lanes[l].real : lowest;
  }
  return lowest < 0 && highest > 0 ? NAN : total;
}

void tally_moments_fold(const tally_worker *worker, const tally_sink *sink) {
  const tally_accumulator *accumulator = sink->accumulator;
  const tally_form *form = &accumulator->form;
  const double weight = total_weight(worker, sink);
  if (!total_columns(worker, sink, weight) && weight == 0) return;
  for (int32_t p = 0; p < accumulator->npanels; p++) centre_panel(worker, sink, p);
  sink->spare[0] = (tally_sum){weight, 0};
  for (int32_t c = 0; c < form->nextras; c++) {
    tally_sum *mean = &sink->spare[tally_moments_mean(c)];
    *mean = tally_sum_of(sink->shifts[c], mean->low);
  }
  tally_moments_merge((tally_sum *)tally_sink_state(worker, sink), sink->spare, form->nextras,
                      form->npairs, accumulator->pairs);
}

/* A selected element with at least half the average weight. It lies within sqrt(2 count) standard
 * deviations of the tile's mean. */
static int64_t heavy_element(const tally_task *task, const tally_word *const *at, int64_t count,
                             double weight) {
  const bool weighted = task->sink->slots[TALLY_VALUE] != TALLY_NONE;
  const tally_word *mask = at[task->operand[TALLY_MASK]];
  const tally_word *w = at[task->operand[TALLY_VALUE]];
  const double enough = weight / (double)(2 * count);
  for (int64_t i = 0; i < count; i++)
    if (mask[i].integer && (!weighted || (fabs(w[i].real) >= enough && w[i].real != 0))) return i;
  return 0; /* the total overflowed, and the moments will be NaN */
}

/* Adds the tile to the sums of one panel, without weighing it. */
static void run_panel(const tally_task *leader, int32_t p, const tally_word *const *at,
                      int64_t count) {
  const tally_sink *sink = leader->sink;
  const bool masked = sink->slots[TALLY_MASK] != TALLY_NONE || count % TALLY_GROUP;
  tally_panel_kernel(leader->worker, sink, &sink->accumulator->panels[p], false)[masked](leader + p,
                                                                                         at, count);
}

/* Finds the tile's own mean, by a trial run of its panels about a heavy element. */
static void shift_to_tile(const tally_task *task, const tally_word *const *at, int64_t count,
                          double weight) {
  const tally_worker *worker = task->worker;
  const tally_sink *sink = task->sink;
  const tally_accumulator *accumulator = sink->accumulator;
  const int64_t heavy = heavy_element(task, at, count, weight);
  for (int32_t c = 0; c < accumulator->form.nextras; c++)
    sink->shifts[c] = at[sink->slots[TALLY_EXTRAS + c]][heavy].real;
  restart(worker, sink, weight);

  for (int32_t p = 0; p < accumulator->npanels; p++)
    if (accumulator->panels[p].shape != TALLY_PANEL_RECTANGLE) run_panel(task, p, at, count);
  const bool weighted = sink->slots[TALLY_VALUE] != TALLY_NONE;
  total_columns(worker, sink,
                weighted ? copysign(weight, at[task->operand[TALLY_VALUE]][heavy].real) : weight);
  for (int32_t c = 0; c < accumulator->form.nextras; c++)
    sink->shifts[c] += sink->spare[tally_moments_mean(c)].low;
  restart(worker, sink, weight);
}

/* Whether every shift is within a quarter of a standard deviation of the mean of the elements in
 * the lanes, which weigh `pending`. It then serves nearly as well as that mean would. */
static bool shifts_are_central(const tally_worker *worker, const tally_sink *sink, double pending) {
  const tally_accumulator *accumulator = sink->accumulator;
  for (int32_t p = 0; p < accumulator->npanels; p++) {
    const tally_panel *panel = &accumulator->panels[p];
    for (int i = 0; panel->shape != TALLY_PANEL_RECTANGLE && i < panel->na; i++) {
      const double sum = tally_sink_total(worker, sink, panel_vector(p, TALLY_LANES_SUMS + i));
      const double squares = tally_sink_total(
          worker, sink, panel_vector(p, TALLY_LANES_PRODUCTS + i * (TALLY_PANEL_SIDE + 1)));
      if (sum != 0 && !(16 * sum * (sum / pending) < fabs(squares) && tally_is_finite(squares)))
        return false;
    }
  }
  return true;
}

/* Lets the lanes go on about the same shifts, if those have stayed good. That is the usual case,
 * and costs a fifth of a fold. */
static bool extend_reach(const tally_worker *worker, const tally_sink *sink, double weight) {
  const double pending = fabs(tally_sink_total(worker, sink, TALLY_LANES_WEIGHT));
  const double room = (TALLY_SHIFT_REACH - 1) * pending;
  if (!(weight < room) || !shifts_are_central(worker, sink, pending)) return false;
  const int lanes = worker->kernels->lanes;
  for (int l = 0; l < lanes; l++)
    tally_sink_vector(worker, sink, TALLY_LANES_REACH)[l].real =
        fabs(tally_sink_vector(worker, sink, TALLY_LANES_WEIGHT)[l].real) + room / lanes;
  return true;
}

static void choose_shifts(const tally_task *task, const tally_word *const *at, int64_t count,
                          double weight) {
  tally_moments_fold(task->worker, task->sink);
  if (weight > TALLY_SHIFT_REACH * fabs(tally_sink_state(task->worker, task->sink)->real))
    shift_to_tile(task, at, count, weight);
  else
    tally_moments_start(task->worker, task->sink);
}

void tally_moments_reshift(const tally_task *task, const tally_word *const *at, int64_t count,
                           double weight) {
  if (!extend_reach(task->worker, task->sink, weight)) choose_shifts(task, at, count, weight);
  run_panel(task, 0, at, count);
}
