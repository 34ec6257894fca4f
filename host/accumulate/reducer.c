/* Gives each accumulator of a reducer its tuned kernels (lanes.h) or the plain path (plain.h). */
#include "host/accumulate/reducer.h"

#include "host/accumulate/lanes.h"
#include "host/accumulate/narrow.h"
#include "host/accumulate/plain.h"

#include <string.h>

/* Lanes are folded after this many tiles, which bounds the length of any uncompensated sum. */
enum { FOLD_TILES = 256 };

/* The path of narrow.h repays its start if a block has this many elements for each accumulator. It
 * takes a longer block in stretches that stay in L2 from one accumulator to the next. */
enum { SHORTEST_STRETCH = 512, LONGEST_STRETCH = 1 << 16 };

static const tally_lane_methods *methods_for(const tally_host *host, const tally_form *form) {
  static const tally_lane_methods plain = {0};
  return tally_host_is_tuned(host) ? &tally_lane_methods_of[form->primitive] : &plain;
}

/* ---- Memory ---- */

static void place_sink(tally_reducer *reducer, const tally_evaluation *what, int32_t accumulator,
                       tally_lane_sink sink, int64_t vector) {
  if (accumulator == TALLY_NONE) return;
  sink.accumulator = &what->plan->accumulators[accumulator];
  sink.methods = methods_for(what->host, &sink.accumulator->form);
  sink.lanes = tally_lanes_vector(&sink, vector);
  reducer->sinks[accumulator] = sink;
}

/* The lanes of a bundle lie together, so that one kernel reaches them all from one address. */
static void open_bundle(tally_reducer *reducer, tally_suballocator *memory,
                        const tally_evaluation *what, const tally_bundle *bundle) {
  const tally_accumulator *first = &what->plan->accumulators[bundle->accumulators[0]];
  const tally_lane_methods *methods = methods_for(what->host, &first->form);
  const int64_t each = methods->vectors +
                       (int64_t)first->form.nextras * methods->vectors_per_extra +
                       (int64_t)first->npanels * TALLY_PANEL_VECTORS;
  tally_lane_sink sink = {.width = what->host->kernels->lanes};
  const int64_t words = (TALLY_NBYPRODUCTS + bundle->count * each) * sink.width;
  sink.lanes = tally_suballocate(memory, words, sizeof(tally_word));
  if (first->npanels) {
    sink.shifts = tally_suballocate(memory, first->form.nextras, sizeof(double));
    sink.spare = tally_suballocate(memory, tally_form_words(&first->form), sizeof(tally_word));
  }
  if (!memory->base) return;
  memset(sink.lanes, 0, words * sizeof(tally_word));
  for (int r = 0; r < TALLY_NBYPRODUCTS; r++)
    place_sink(reducer, what, bundle->byproducts[r], sink, r);
  for (int i = 0; i < bundle->count; i++)
    place_sink(reducer, what, bundle->accumulators[i], sink, TALLY_NBYPRODUCTS + i * each);
}

/* ---- Tasks ---- */

static void run_plainly(const tally_task *task, const tally_word *const *at, int64_t count) {
  (void)at;
  const tally_lane_sink *sink = task->sink;
  tally_elements elements = tally_tile_elements(task->evaluator, sink->accumulator, &sink->slots);
  elements.count = count;
  elements.rows = 1;
  elements.states = sink->state;
  elements.positions = task->evaluator->positions;
  elements.position_pitch = (int32_t)task->evaluator->tile;
  if (tally_form_needs_position(&sink->accumulator->form)) tally_load_positions(task->evaluator);
  tally_add_plainly(&elements);
}

static void bind_plainly(tally_evaluator *evaluator, tally_lane_sink *sink) {
  tally_task *task = tally_add_task(evaluator, &evaluator->program, 1);
  task->run = run_plainly;
  task->sink = sink;
  /* The operands only tell the sweep what to prefetch. */
  task->operand[TALLY_MASK] = tally_slot_or_ones(evaluator, sink->slots.mask);
  task->operand[TALLY_VALUE] = tally_slot_or_ones(evaluator, sink->slots.value);
  tally_list_extras(task, sink);
}

static void bind_bundle(void *self, const tally_bundle *bundle,
                        const tally_accumulator_slots *inputs, int count) {
  tally_reducer *reducer = self;
  tally_evaluator *evaluator = &reducer->sweep.evaluator;
  tally_lane_sink *first = &reducer->sinks[inputs->accumulator];
  for (int i = 0; i < count; i++) {
    tally_lane_sink *sink = &reducer->sinks[inputs[i].accumulator];
    sink->slots = inputs[i].slots;
    if (!first->methods->bind) bind_plainly(evaluator, sink);
  }
  if (first->methods->bind) first->methods->bind(evaluator, first, bundle);
}

static bool bind_sum_of(void *self, const tally_accumulator_slots *sum, tally_op op,
                        int32_t second) {
  tally_reducer *reducer = self;
  tally_evaluator *evaluator = &reducer->sweep.evaluator;
  tally_lane_sink *sink = &reducer->sinks[sum->accumulator];
  const tally_task_kernel *kernel = evaluator->kernels->whole->sum_of[op];
  if (!sink->methods->bind || !kernel[0]) return false;
  sink->slots = sum->slots;
  tally_task *task = tally_add_light_task(evaluator, sink, kernel, 1);
  task->operand[TALLY_EXTRAS] = second;
  task->advance[0] = tally_is_uniform(evaluator, second) ? 0 : TALLY_GROUP;
  return true;
}

static tally_word *lanes_of(void *self, int32_t accumulator) {
  const tally_lane_sink *sink = &((tally_reducer *)self)->sinks[accumulator];
  const tally_form *form = &sink->accumulator->form;
  return sink->methods->bind && form->primitive == TALLY_ADD && form->real ? sink->lanes : NULL;
}

void tally_reducer_open(tally_reducer *reducer, tally_suballocator *memory, tally_evaluation what) {
  const tally_plan *plan = what.plan;
  for (const tally_accumulator *a = plan->accumulators, *end = a + plan->naccumulators; a < end;
       a++)
    what.positions |=
        tally_form_needs_position(&a->form) && !methods_for(what.host, &a->form)->bind;
  tally_sweep_open(&reducer->sweep, memory, &what);
  reducer->narrow =
      tally_host_is_tuned(what.host) && !what.nlast_tasks && tally_plan_is_narrow(plan);
  reducer->sinks = tally_suballocate(memory, plan->naccumulators, sizeof(tally_lane_sink));
  for (int32_t b = 0; b < plan->nbundles; b++)
    open_bundle(reducer, memory, &what, &plan->bundles[b]);
  if (memory->base)
    tally_sweep_bind(&reducer->sweep,
                     &(tally_sink_binder){reducer, bind_bundle, bind_sum_of, lanes_of});
}

/* ---- The reduction ---- */

/* A plan that may stop early looks at its state soon, and then less and less often. */
static void add_tiles(tally_reducer *reducer, tally_boundary start, tally_boundary end,
                      tally_word *state) {
  if (start.element == end.element) return;
  const tally_plan *plan = reducer->sweep.evaluator.plan;
  tally_lane_sink *sinks = reducer->sinks;
  const tally_lane_sink *sinks_end = sinks + plan->naccumulators;
  for (tally_lane_sink *sink = sinks; sink < sinks_end; sink++) {
    sink->state = state + sink->accumulator->offset;
    if (sink->methods->start) sink->methods->start(sink);
  }
  tally_sweep_start(&reducer->sweep, start, end);
  int32_t tiles = plan->may_stop_early ? 1 : FOLD_TILES;
  for (bool more = true; more && !tally_is_decided(plan, state);) {
    more = tally_sweep_run(&reducer->sweep, tiles) == tiles;
    tiles = (int32_t)tally_min(2 * (int64_t)tiles, FOLD_TILES);
    for (tally_lane_sink *sink = sinks; sink < sinks_end; sink++) {
      if (!sink->methods->fold) continue;
      sink->methods->fold(sink);
      if (more) sink->methods->start(sink);
    }
  }
}

static void add_narrow(tally_reducer *reducer, const tally_narrow_block *block,
                       tally_boundary start, int64_t end, tally_word *state) {
  const tally_plan *plan = block->plan;
  for (int64_t first = start.element; first < end; first += LONGEST_STRETCH)
    for (int32_t a = 0; a < plan->naccumulators; a++) {
      const tally_share stretch = {first, tally_min(first + LONGEST_STRETCH, end)};
      const tally_share left = tally_narrow_add(block, &plan->accumulators[a], stretch, state);
      add_tiles(reducer, (tally_boundary){start.block, left.first},
                (tally_boundary){start.block, left.end}, state);
    }
}

void tally_reducer_add(tally_reducer *reducer, tally_boundary start, tally_boundary end,
                       tally_word *state) {
  const tally_evaluator *evaluator = &reducer->sweep.evaluator;
  const tally_plan *plan = evaluator->plan;
  for (tally_boundary at = start, next; reducer->narrow && at.element < end.element; at = next) {
    tally_narrow_block block = {plan, evaluator->kernels->whole,
                                tally_blocks_info(reducer->sweep.settings.blocks, at.block)};
    next =
        (tally_boundary){at.block + 1, tally_min(block.info.start + block.info.count, end.element)};
    if (next.element - at.element < (int64_t)SHORTEST_STRETCH * plan->naccumulators ||
        !tally_narrow_open(&block))
      continue;
    add_tiles(reducer, start, at, state);
    add_narrow(reducer, &block, at, next.element, state);
    start = next;
  }
  add_tiles(reducer, start, end, state);
}
