/* Makes the sinks of a whole reduction, by the table in interface/tuning.h, and reads their
 * results. */
#include "offload/calls/whole/sinks.h"

#include <stdlib.h>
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
  case TALLY_SINK_POWERS:
    return (int32_t)tally_ceil_div(accumulator->form.nextras, TALLY_PANEL_SIDE);
  case TALLY_SINK_POSITION:
    return (int32_t)tally_max(1, tally_ceil_div(accumulator->form.nextras, TALLY_PAYLOADS));
  case TALLY_SINK_EXACT: return 1;
  }
  TALLY_UNREACHABLE();
}

/* A pass of several sinks has all their values in slots at once, so it takes no more than this. */
enum { MOST_SHARED_SCALARS = 4 };

/* Fewer scalars to a sink spread the work over more warps. Returns the fewest that add no pass. */
static int32_t scalars_per_sink(int32_t nscalars, int32_t nothers) {
  const int64_t passes =
      tally_ceil_div(nothers + tally_ceil_div(nscalars, MOST_SHARED_SCALARS), TALLY_TEAM_WARPS);
  int32_t each = 1;
  while (nothers + tally_ceil_div(nscalars, each) > passes * TALLY_TEAM_WARPS) each++;
  return each;
}

static tally_whole_sink empty_sink(tally_sink_kind kind) {
  tally_whole_sink sink = {.kind = kind};
  for (int s = 0; s <= TALLY_SCALARS; s++) sink.input[s].mask = sink.input[s].value = TALLY_NONE;
  for (int e = 0; e < TALLY_PAYLOADS; e++) sink.extra[e] = TALLY_NONE;
  return sink;
}

static void connect(const tally_plan *plan, int32_t number, tally_whole_sink *sink, int32_t input) {
  const tally_accumulator *accumulator = &plan->accumulators[number];
  sink->input[input] = (tally_sink_input){accumulator->form.primitive, accumulator->form.real,
                                          accumulator->operands[TALLY_MASK],
                                          accumulator->operands[TALLY_VALUE], number};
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
  case TALLY_SINK_POWERS: /* it repeats its first column as a panel does */
    sink.part = part * TALLY_PANEL_SIDE;
    sink.count = (int32_t)tally_min(form->nextras - sink.part, TALLY_PANEL_SIDE);
    for (int c = 0; c < TALLY_PANEL_SIDE; c++)
      sink.extra[c] = extras[sink.part + (c < sink.count ? c : 0)];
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
      if (!scalars || scalars->nscalars == each) *(scalars = next++) = empty_sink(TALLY_SINK_NONE);
      connect(plan, a, scalars, ++scalars->nscalars);
    }
    for (int32_t part = 0; part < count_parts(accumulator); part++) {
      *next = own_sink(accumulator, part, (int32_t)(next - sinks));
      connect(plan, a, next++, 0);
    }
  }
  *count = (int32_t)(next - sinks);
  return sinks;
}

static int32_t room_for_scalars(const tally_whole_sink *sink) {
  const int words = sink->kind == TALLY_SINK_PANEL    ? tally_panel_words(sink->rectangle)
                    : sink->kind == TALLY_SINK_POWERS ? TALLY_POWERS_WORDS
                                                      : 0;
  return (int32_t)tally_min((TALLY_PARTIAL_WORDS - words) / TALLY_SCALAR_WORDS, TALLY_SCALARS);
}

/* Makes one sink of all, if they fit one. Returns how many there are then. */
static int32_t join_sinks(tally_whole_sink *sinks, int32_t count) {
  tally_whole_sink joined = empty_sink(TALLY_SINK_NONE);
  for (const tally_whole_sink *sink = sinks; sink < sinks + count; sink++) {
    if (sink->kind != TALLY_SINK_NONE && joined.kind != TALLY_SINK_NONE) return count;
    if (sink->kind != TALLY_SINK_NONE) joined = *sink;
  }
  if (joined.kind == TALLY_SINK_EXACT) joined.part = 0;
  for (const tally_whole_sink *sink = sinks; sink < sinks + count; sink++)
    for (int s = 1; s <= sink->nscalars; s++) {
      if (joined.nscalars == room_for_scalars(&joined)) return count;
      joined.input[++joined.nscalars] = sink->input[s];
    }
  if (count > 0) sinks[0] = joined;
  return count > 0;
}

/* Puts the latest node first. A value that is computed from another is then fed after it, while
 * that is still in registers. */
static int compare_inputs(const void *a, const void *b) {
  const tally_sink_input *x = a;
  const tally_sink_input *y = b;
  return x->value != y->value ? y->value - x->value : y->accumulator - x->accumulator;
}

enum { PASS_OPERANDS = TALLY_TEAM_WARPS * (2 * (1 + TALLY_SCALARS) + TALLY_PAYLOADS) };

/* Asks for the operands in the order in which a pass's only sink is fed. */
static bool write_pass(tally_schedule_builder *builder, const tally_plan *plan,
                       tally_whole_sink *sinks, int32_t nsinks, bool only_pass,
                       const tally_stencil *stencil) {
  int32_t *operands[PASS_OPERANDS];
  bool held[PASS_OPERANDS] = {0};
  tally_pass_request request = {operands, 0, held, .may_be_unstaged = only_pass && nsinks == 1};
  if (stencil->hash && nsinks == 1 && sinks->kind == TALLY_SINK_NONE &&
      sinks->nscalars <= TALLY_DIRECT_SCALARS)
    request.strides_of = stencil->strides_of;
  for (tally_whole_sink *sink = sinks; sink < sinks + nsinks; sink++) {
    qsort(sink->input + 1, sink->nscalars, sizeof *sink->input, compare_inputs);
    for (int s = sink->nscalars; s >= 0; s--) {
      for (int e = 0; s == 0 && e < TALLY_PAYLOADS; e++)
        operands[request.count++] = &sink->extra[e];
      operands[request.count++] = &sink->input[s].mask;
      held[request.count] = nsinks == 1 && (s > 0 || tally_sink_takes_groups(sink));
      operands[request.count++] = &sink->input[s].value;
    }
    sink->index = plan->ninputs + tally_builder_views(builder);
    request.indexed |= sink->kind == TALLY_SINK_POSITION;
  }
  return tally_builder_add(builder, &request);
}

static bool write_passes(tally_schedule_builder *builder, const tally_plan *plan,
                         const void *self) {
  int32_t count = 0;
  tally_whole_sink *sinks = assign_sinks(plan, &count, tally_builder_arena(builder));
  if (!sinks) return false;
  count = join_sinks(sinks, count);
  tally_builder_sinks(builder, sinks, count * (int64_t)sizeof *sinks);
  for (int32_t first = 0; first < count; first += TALLY_TEAM_WARPS)
    if (!write_pass(builder, plan, sinks + first,
                    (int32_t)tally_min(count - first, TALLY_TEAM_WARPS), count == 1, self))
      return false;
  return true;
}

tally_schedule_spec tally_whole_spec(const tally_stencil *stencil) {
  return (tally_schedule_spec){"whole", stencil->hash, .write = write_passes, .self = stencil};
}

/* A kernel's range of reals may have a NaN at one end only. */
static void collect_scalar(const tally_accumulator *accumulator, const tally_word *partial,
                           tally_word *state) {
  const tally_form *form = &accumulator->form;
  memcpy(state, partial, tally_form_words(form) * sizeof *state);
  for (int w = 0; form->primitive == TALLY_RANGE && form->real && w < TALLY_RANGE_WORDS; w++) {
    const tally_word end = tally_order_decode(partial[w].integer, true, w == TALLY_RANGE_MAX);
    if (isnan(end.real)) tally_form_add(form, NULL, state, end, (tally_element){0});
  }
}

/* Each panel writes the accumulator's total weight. They agree on it, up to rounding. */
static void collect_panel(const tally_accumulator *accumulator, const tally_panel *panel,
                          const tally_partial *partial, tally_sum *state) {
  const double weight = partial->word[TALLY_PARTIAL_WEIGHT].real;
  const bool rectangle = panel->shape == TALLY_PANEL_RECTANGLE;
  const tally_word *sums = &partial->word[tally_partial_sum(rectangle, 0)];
  state[0] = (tally_sum){weight, 0};
  for (int i = 0; i < panel->na; i++) {
    if (!rectangle)
      state[tally_moments_mean(panel->a[i])] = tally_sum_of(
          partial->word[TALLY_PARTIAL_SHIFTS + i].real, tally_moments_offset(weight, sums[i].real));
    for (int j = 0; j < panel->nb; j++) {
      if (panel->pair[i][j] == TALLY_NONE) continue;
      const double product = partial->word[tally_partial_product(rectangle, i, j)].real;
      const double offset =
          tally_moments_offset(weight, sums[rectangle ? TALLY_PANEL_SIDE + j : j].real);
      state[tally_moments_product(accumulator->form.nextras, panel->pair[i][j])] =
          (tally_sum){tally_moments_centre(product, sums[i].real, offset), 0};
    }
  }
}

static void collect_powers(const tally_whole_sink *sink, const tally_partial *partial,
                           tally_word *state) {
  const double weight = partial->word[TALLY_PARTIAL_WEIGHT].real;
  *(tally_sum *)state = (tally_sum){weight, 0};
  for (int c = 0; c < sink->count; c++) {
    tally_central_sums *sums = tally_central_at(state, sink->part + c);
    *sums = (tally_central_sums){0};
    tally_central_fold(sums, 0, tally_blend_of(0, weight),
                       partial->word[TALLY_PARTIAL_SHIFTS + c].real,
                       tally_partial_powers(partial, c));
  }
}

static void collect_position(const tally_whole_sink *sink, const tally_partial *partial,
                             const int64_t *place, tally_word *state) {
  for (int w = 0; w < TALLY_POSITION_INDEX; w++) state[w] = partial->word[w];
  for (int d = 0; d <= sink->ndims; d++) state[TALLY_POSITION_INDEX + d].integer = place[d];
  for (int p = 0; p < sink->count; p++)
    state[tally_position_payload(sink->ndims) + sink->part + p] =
        partial->word[TALLY_PARTIAL_PAYLOADS + p];
}

void tally_collect_sink(const tally_plan *plan, const tally_whole_sink *sink,
                        const tally_whole_outcome *outcome, int32_t number, tally_word *state) {
  const tally_partial *partial = &outcome->partials[number];
  for (int s = 1; s <= sink->nscalars; s++) {
    const tally_accumulator *scalar = &plan->accumulators[sink->input[s].accumulator];
    collect_scalar(scalar, &partial->word[tally_partial_scalar(s)], state + scalar->offset);
  }
  const tally_accumulator *accumulator = &plan->accumulators[sink->input->accumulator];
  tally_word *own = state + accumulator->offset;
  switch (sink->kind) {
  case TALLY_SINK_NONE:
  case TALLY_SINK_SCALARS: break;
  case TALLY_SINK_PANEL:
    collect_panel(accumulator, &accumulator->panels[sink->part], partial, (tally_sum *)own);
    break;
  case TALLY_SINK_POWERS: collect_powers(sink, partial, own); break;
  case TALLY_SINK_POSITION: collect_position(sink, partial, outcome->places[number], own); break;
  case TALLY_SINK_EXACT:
    memcpy(own, outcome->sums.of[number], tally_form_words(&accumulator->form) * sizeof *own);
    break;
  }
}
