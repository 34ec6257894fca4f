/* Between an accumulator's SIMD lanes and its state. Moments have a file of their own. */
#include "host/worker.h"

#include <string.h>

static bool seeks_maximum(const tally_form *form) { return form->primitive == TALLY_ARGMAX; }

/* Shows the kernel the value that a tile must reach to matter. */
static void start_position(const tally_worker *worker, const tally_sink *sink) {
  const tally_form *form = &sink->accumulator->form;
  const tally_word *state = tally_sink_state(worker, sink);
  const int64_t key = state[TALLY_PLACE_FOUND].integer ? state[TALLY_PLACE_KEY].integer
                                                       : tally_key_empty(form->real);
  tally_sink_fill(worker, sink, 0, tally_key_value(key, form->real, seeks_maximum(form)));
}

static void start_range(const tally_worker *worker, const tally_sink *sink) {
  const bool real = sink->accumulator->form.real;
  const int64_t empty = tally_key_empty(real);
  tally_sink_fill(worker, sink, TALLY_LANES_MIN, tally_key_value(empty, real, false));
  tally_sink_fill(worker, sink, TALLY_LANES_MAX, tally_key_value(empty, real, true));
  tally_sink_fill(worker, sink, TALLY_LANES_SEEN, tally_word_integer(0));
}

void tally_lanes_start(const tally_worker *worker) {
  for (int32_t a = 0; a < worker->plan->naccumulators; a++) {
    const tally_sink *sink = &worker->sinks[a];
    const tally_form *form = &sink->accumulator->form;
    switch (form->primitive) {
    case TALLY_ADD:
    case TALLY_PRODUCT: tally_sink_fill(worker, sink, 0, tally_form_identity(form)); break;
    case TALLY_RANGE: start_range(worker, sink); break;
    case TALLY_MOMENTS: tally_moments_start(worker, sink); break;
    case TALLY_EXACT: break;
    default: start_position(worker, sink);
    }
  }
}

static void widen(tally_word *range, tally_word min, tally_word max, bool real) {
  tally_word *low = &range[TALLY_RANGE_MIN];
  tally_word *high = &range[TALLY_RANGE_MAX];
  low->integer = tally_key_merge(low->integer, tally_key(min, real, false));
  high->integer = tally_key_merge(high->integer, tally_key(max, real, true));
}

static void fold_range(const tally_worker *worker, const tally_sink *sink) {
  tally_word *range = tally_sink_state(worker, sink);
  int64_t seen = 0;
  for (int l = 0; l < worker->kernels->lanes; l++) {
    widen(range, tally_sink_vector(worker, sink, TALLY_LANES_MIN)[l],
          tally_sink_vector(worker, sink, TALLY_LANES_MAX)[l], sink->accumulator->form.real);
    seen |= tally_sink_vector(worker, sink, TALLY_LANES_SEEN)[l].integer;
  }
  if (seen & TALLY_SEEN_NAN) widen(range, tally_word_real(NAN), tally_word_real(NAN), true);
  if (seen & TALLY_SEEN_PLUS_ZERO) widen(range, tally_word_real(0), tally_word_real(0), true);
  if (seen & TALLY_SEEN_MINUS_ZERO) widen(range, tally_word_real(-0.), tally_word_real(-0.), true);
}

static void fold_total(const tally_worker *worker, const tally_sink *sink) {
  const tally_form *form = &sink->accumulator->form;
  tally_word *state = tally_sink_state(worker, sink);
  if (form->primitive == TALLY_ADD && form->real)
    *(tally_sum *)state = tally_sum_add(*(tally_sum *)state, tally_sink_total(worker, sink, 0));
  else /* a real product is one state, and integers one for each lane */
    for (int l = 0; l < (form->real ? 1 : worker->kernels->lanes); l++)
      tally_form_merge(form, NULL, state, &sink->lanes[l]);
}

void tally_lanes_fold(const tally_worker *worker) {
  for (int32_t a = 0; a < worker->plan->naccumulators; a++) {
    const tally_sink *sink = &worker->sinks[a];
    switch (sink->accumulator->form.primitive) {
    case TALLY_ADD:
    case TALLY_PRODUCT: fold_total(worker, sink); break;
    case TALLY_RANGE: fold_range(worker, sink); break;
    case TALLY_MOMENTS: tally_moments_fold(worker, sink); break;
    default: break; /* a position or an exact sum goes straight to the state */
    }
  }
}

/* Within a run the index only grows, so its first element with the key is its best. */
void tally_position_offer(const tally_task *task, const tally_word *const *at, int64_t key) {
  const tally_worker *worker = task->worker;
  const tally_sink *sink = task->sink;
  const tally_form form = sink->accumulator->form;
  const tally_word *mask = at[task->operand[TALLY_MASK]];
  const tally_word *x = at[task->operand[TALLY_VALUE]];
  tally_word *state = tally_sink_state(worker, sink);
  if (state[TALLY_PLACE_FOUND].integer && key > state[TALLY_PLACE_KEY].integer) return;

  tally_word place[TALLY_PLACE_INDEX + TALLY_MAX_DIMS + 1] = {{1}, {key}};
  const int payload = tally_place_payload(form.ndims);
  for (tally_runs runs = tally_worker_runs(worker); tally_runs_next(&runs);) {
    for (int d = 0; d < form.ndims; d++) place[TALLY_PLACE_INDEX + d].integer = runs.tile.index[d];
    place[tally_place_block_id(form.ndims)].integer = runs.tile.block_id;
    if (!tally_place_beats(place, state, form.ndims)) continue; /* nor would a later element */
    const int64_t end = runs.done + runs.tile.count;
    int64_t i = runs.done;
    while (i < end && (tally_key(x[i], form.real, seeks_maximum(&form)) != key || !mask[i].integer))
      i++;
    if (i == end) continue;
    place[TALLY_PLACE_INDEX + runs.tile.dimension].integer += i - runs.done;
    if (!tally_place_beats(place, state, form.ndims)) continue;
    memcpy(state, place, payload * sizeof *state);
    for (int32_t e = 0; e < form.nextras; e++)
      state[payload + e] = at[sink->slots[TALLY_EXTRAS + e]][i];
  }
  start_position(worker, sink);
}
