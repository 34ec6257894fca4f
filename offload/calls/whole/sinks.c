/* Makes the sinks of a whole reduction, by the table in interface/tuning.h, and reads their
 * results. */
#include "offload/calls/whole/sinks.h"

#include <string.h>

static tally_sink_kind kind_of(const tally_accumulator *accumulator) {
  return tally_device_tuning_of(&accumulator->form).sink;
}

/* The sinks that an accumulator has to itself. Scalars share theirs. */
static int32_t count_parts(const tally_accumulator *accumulator) {
  switch (kind_of(accumulator)) {
  case TALLY_SINK_NONE:
  case TALLY_SINK_SCALARS: return 0;
  case TALLY_SINK_PANEL: return accumulator->npanels;
  case TALLY_SINK_POSITION:
    return (int32_t)tally_max(1, tally_ceil_div(accumulator->form.nextras, TALLY_PAYLOADS));
  case TALLY_SINK_EXACT: return 1;
  }
  TALLY_UNREACHABLE();
}

/* Fewer scalars to a sink spread the work over more warps. Returns the fewest that add no pass. */
static int32_t scalars_per_sink(int32_t nscalars, int32_t nothers) {
  const int64_t passes =
      tally_ceil_div(nothers + tally_ceil_div(nscalars, TALLY_SCALARS), TALLY_TEAM_WARPS);
  int32_t each = 1;
  while (nothers + tally_ceil_div(nscalars, each) > passes * TALLY_TEAM_WARPS) each++;
  return each;
}

static tally_whole_sink empty_sink(tally_sink_kind kind) {
  tally_whole_sink sink = {.kind = kind};
  for (int s = 0; s < TALLY_SCALARS; s++) sink.input[s].mask = sink.input[s].value = TALLY_NONE;
  for (int e = 0; e < TALLY_PAYLOADS; e++) sink.extra[e] = TALLY_NONE;
  return sink;
}

static void connect(const tally_plan *plan, int32_t number, tally_whole_sink *sink, int32_t input) {
  const tally_accumulator *accumulator = &plan->accumulators[number];
  sink->accumulator[input] = number;
  sink->input[input] = (tally_accumulator_slots){
      accumulator->form.primitive, accumulator->form.real, accumulator->operands[TALLY_MASK],
      accumulator->operands[TALLY_VALUE]};
}

/* A short side repeats its first column, which costs less than a kernel for each size. */
static void describe_panel(const tally_accumulator *accumulator, tally_whole_sink *sink) {
  const tally_panel *panel = &accumulator->panels[sink->part];
  const int32_t *columns = accumulator->operands + TALLY_EXTRAS;
  sink->rectangle = panel->shape == TALLY_PANEL_RECTANGLE;
  for (int i = 0; i < TALLY_PANEL_SIDE; i++) {
    sink->extra[i] = columns[panel->a[i < panel->na ? i : 0]];
    sink->extra[TALLY_PANEL_SIDE + i] = columns[panel->b[i < panel->nb ? i : 0]];
  }
}

/* One of the accumulator's own sinks, which will be the plan's sink with this `number`. */
static tally_whole_sink own_sink(const tally_accumulator *accumulator, int32_t part,
                                 int32_t number) {
  const tally_form *form = &accumulator->form;
  const int32_t *extras = accumulator->operands + TALLY_EXTRAS;
  tally_whole_sink sink = empty_sink(kind_of(accumulator));
  switch (sink.kind) {
  case TALLY_SINK_NONE:
  case TALLY_SINK_SCALARS: TALLY_UNREACHABLE();
  case TALLY_SINK_PANEL:
    sink.part = part;
    describe_panel(accumulator, &sink);
    break;
  case TALLY_SINK_POSITION:
    sink.part = part * TALLY_PAYLOADS;
    sink.count = (int32_t)tally_min(form->nextras - sink.part, TALLY_PAYLOADS);
    sink.ndims = form->ndims;
    memcpy(sink.extra, extras + sink.part, sink.count * sizeof *extras);
    break;
  case TALLY_SINK_EXACT:
    sink.part = number % TALLY_TEAM_WARPS;
    sink.count = tally_form_factors(form);
    memcpy(sink.extra, extras, form->nextras * sizeof *extras);
    break;
  }
  return sink;
}

/* The sinks' operands are nodes, or TALLY_NONE, until write_pass turns them into slots. */
static tally_whole_sink *assign_sinks(const tally_plan *plan, int32_t *count, tally_arena *arena) {
  int32_t nscalars = 0;
  int32_t nothers = 0;
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    nscalars += kind_of(&plan->accumulators[a]) == TALLY_SINK_SCALARS;
    nothers += count_parts(&plan->accumulators[a]);
  }
  const int32_t each = scalars_per_sink(nscalars, nothers);
  tally_whole_sink *sinks =
      TALLY_NEW(arena, tally_whole_sink, nothers + tally_ceil_div(nscalars, each));
  if (!sinks) return NULL;

  /* In the plan's order, since neighbours tend to read the same columns. */
  tally_whole_sink *next = sinks;
  tally_whole_sink *scalars = NULL;
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_accumulator *accumulator = &plan->accumulators[a];
    if (kind_of(accumulator) == TALLY_SINK_SCALARS) {
      assert(tally_form_words(&accumulator->form) <= TALLY_SCALAR_WORDS);
      if (!scalars || scalars->count == each) *(scalars = next++) = empty_sink(TALLY_SINK_SCALARS);
      connect(plan, a, scalars, scalars->count++);
    }
    for (int32_t part = 0; part < count_parts(accumulator); part++) {
      *next = own_sink(accumulator, part, (int32_t)(next - sinks));
      connect(plan, a, next++, 0);
    }
  }
  *count = (int32_t)(next - sinks);
  return sinks;
}

enum { SINK_OPERANDS = 2 * TALLY_SCALARS + TALLY_PAYLOADS };

/* All sinks of a pass are fed after one barrier, so their operands are wanted together. A position
 * needs every global index, in consecutive slots. */
static bool write_pass(tally_schedule_builder *builder, int32_t ndims, tally_whole_sink *sinks,
                       int32_t nsinks) {
  int32_t *operands[TALLY_TEAM_WARPS * SINK_OPERANDS + TALLY_MAX_DIMS];
  int32_t count = 0;
  bool positions = false;
  for (tally_whole_sink *sink = sinks; sink < sinks + nsinks; sink++) {
    for (int s = 0; s < TALLY_SCALARS; s++) {
      operands[count++] = &sink->input[s].mask;
      operands[count++] = &sink->input[s].value;
    }
    for (int e = 0; e < TALLY_PAYLOADS; e++) operands[count++] = &sink->extra[e];
    positions |= sink->kind == TALLY_SINK_POSITION;
  }
  int32_t indices[TALLY_MAX_DIMS] = {0};
  for (int32_t d = 0; positions && d < ndims; d++) {
    indices[d] = tally_index_operand(d);
    operands[count++] = &indices[d];
  }
  if (!tally_builder_pass(builder, operands, count)) return false;
  for (int32_t s = 0; s < nsinks; s++) sinks[s].index = indices[0];
  return true;
}

static bool write_passes(tally_schedule_builder *builder, const tally_plan *plan,
                         const void *self) {
  (void)self;
  int32_t count = 0;
  tally_whole_sink *sinks = assign_sinks(plan, &count, tally_builder_arena(builder));
  if (!sinks) return false;
  tally_builder_sinks(builder, sinks, count * (int64_t)sizeof *sinks);
  for (int32_t first = 0; first < count; first += TALLY_TEAM_WARPS)
    if (!write_pass(builder, plan->ndims, sinks + first,
                    (int32_t)tally_min(count - first, TALLY_TEAM_WARPS)))
      return false;
  return true;
}

const tally_schedule_spec tally_whole_spec = {.name = "whole", .write = write_passes};

static void collect_scalars(const tally_plan *plan, const tally_whole_sink *sink,
                            const tally_partial *partial, tally_word *state) {
  for (int s = 0; s < sink->count; s++) {
    const tally_accumulator *accumulator = &plan->accumulators[sink->accumulator[s]];
    for (int w = 0; w < tally_form_words(&accumulator->form); w++)
      state[accumulator->offset + w] = partial->word[s * TALLY_SCALAR_WORDS + w];
  }
}

/* Each panel writes the accumulator's total weight. They agree on it, up to rounding. */
static void collect_panel(const tally_accumulator *accumulator, const tally_panel *panel,
                          const tally_partial *partial, tally_sum *state) {
  const double weight = partial->word[TALLY_PARTIAL_WEIGHT].real;
  const tally_word *sums = &partial->word[TALLY_PARTIAL_SUMS];
  const bool rectangle = panel->shape == TALLY_PANEL_RECTANGLE;
  state[0] = (tally_sum){weight, 0};
  for (int i = 0; i < panel->na; i++) {
    if (!rectangle)
      state[tally_moments_mean(panel->a[i])] = tally_sum_of(
          partial->word[TALLY_PARTIAL_SHIFTS + i].real, tally_moments_offset(weight, sums[i].real));
    for (int j = 0; j < panel->nb; j++) {
      if (panel->pair[i][j] == TALLY_NONE) continue;
      const double product = partial->word[TALLY_PARTIAL_PRODUCTS + i * TALLY_PANEL_SIDE + j].real;
      const double offset =
          tally_moments_offset(weight, sums[rectangle ? TALLY_PANEL_SIDE + j : j].real);
      state[tally_moments_product(accumulator->form.nextras, panel->pair[i][j])] =
          (tally_sum){tally_moments_centre(product, sums[i].real, offset), 0};
    }
  }
}

static void collect_position(const tally_whole_sink *sink, const tally_partial *partial,
                             tally_word *state) {
  for (int w = 0; w < tally_position_block_id(sink->ndims); w++) state[w] = partial->word[w];
  state[tally_position_block_id(sink->ndims)] = partial->word[TALLY_PARTIAL_BLOCK_ID];
  for (int p = 0; p < sink->count; p++)
    state[tally_position_payload(sink->ndims) + sink->part + p] =
        partial->word[TALLY_PARTIAL_PAYLOADS + p];
}

void tally_collect_sink(const tally_plan *plan, const tally_whole_sink *sink,
                        const tally_whole_outcome *outcome, int32_t number, tally_word *state) {
  const tally_accumulator *accumulator = &plan->accumulators[sink->accumulator[0]];
  const tally_partial *partial = &outcome->partials[number];
  tally_word *own = state + accumulator->offset;
  switch (sink->kind) {
  case TALLY_SINK_NONE: TALLY_UNREACHABLE();
  case TALLY_SINK_SCALARS: collect_scalars(plan, sink, partial, state); break;
  case TALLY_SINK_PANEL:
    collect_panel(accumulator, &accumulator->panels[sink->part], partial, (tally_sum *)own);
    break;
  case TALLY_SINK_POSITION: collect_position(sink, partial, own); break;
  case TALLY_SINK_EXACT:
    memcpy(own, outcome->sums.of[number], tally_form_words(&accumulator->form) * sizeof *own);
    break;
  }
}
