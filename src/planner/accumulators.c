/* Gives each accumulator the extras and pairs that its readings ask for, and a place in the state.
 */
#include "planner/assemble.h"

typedef struct assembly {
  const tally_graph *graph;
  const int32_t *renumbered;
  tally_plan *plan;
  int32_t
      *next_reading; /* per graph node: from an ACCUMULATOR through its readings, to TALLY_NONE */
  int32_t *extra_after; /* per plan node: 1 + its number among the current extras, or 0 */
  int32_t nreadings;
} assembly;

static int32_t in_plan(const assembly *s, int32_t node) {
  return node == TALLY_NONE ? TALLY_NONE : s->renumbered[node];
}

/* The node's number among the accumulator's extras, to which it is added if it is new. */
static int32_t extra(const assembly *s, tally_accumulator *accumulator, int32_t graph_node) {
  const int32_t node = in_plan(s, graph_node);
  if (node == TALLY_NONE) return TALLY_NONE;
  if (!s->extra_after[node]) {
    accumulator->operands[TALLY_EXTRAS + accumulator->form.nextras++] = node;
    s->extra_after[node] = accumulator->form.nextras;
  }
  return s->extra_after[node] - 1;
}

static void add_readings(assembly *s, int32_t accumulator_node, tally_accumulator *accumulator) {
  tally_form *form = &accumulator->form;
  for (int32_t n = s->next_reading[accumulator_node]; n != TALLY_NONE; n = s->next_reading[n]) {
    const tally_node *node = &s->graph->nodes[n];
    const bool exact = tally_is_exact_sum(form);
    tally_reading reading = {(tally_reading_kind)node->source, s->renumbered[accumulator_node],
                             exact ? in_plan(s, node->arg[1])
                                   : extra(s, accumulator, node->arg[1])};
    if (!exact && reading.kind == TALLY_READ_COVARIANCE && node->arg[1] != node->arg[2]) {
      accumulator->pairs[form->npairs] =
          (tally_pair){reading.item, extra(s, accumulator, node->arg[2])};
      reading.item = form->npairs++;
    }
    s->plan->nodes[s->renumbered[n]].source = s->nreadings;
    s->plan->readings[s->nreadings++] = reading;
  }
}

/* Assembles an exact sum. Its factors are those of its base, which was assembled earlier, and then
 * its own. */
static void assemble_exact(assembly *s, int32_t accumulator_node, tally_accumulator *accumulator) {
  const tally_node *node = &s->graph->nodes[accumulator_node];
  int32_t *operands =
      TALLY_KEEP(s->graph->compiler, s->plan, int32_t, TALLY_VALUE + TALLY_MOST_LONG_FACTORS);
  if (accumulator->base != TALLY_NONE) {
    const tally_accumulator *base = &s->plan->accumulators[accumulator->base];
    if (tally_is_exact_sum(&base->form))
      accumulator->form.nextras = tally_form_factors(&base->form);
    for (int32_t f = 0; f < accumulator->form.nextras; f++)
      operands[TALLY_VALUE + f] = base->operands[TALLY_VALUE + f];
  }
  operands[TALLY_MASK] = in_plan(s, node->arg[0]);
  operands[TALLY_VALUE + accumulator->form.nextras] = in_plan(s, node->arg[1]);
  accumulator->operands = operands;
  add_readings(s, accumulator_node, accumulator);
}

static void assemble_one(assembly *s, int32_t accumulator_node) {
  tally_compiler *compiler = s->graph->compiler;
  const tally_node *node = &s->graph->nodes[accumulator_node];
  tally_accumulator *accumulator = &s->plan->accumulators[s->renumbered[accumulator_node]];
  tally_form *form = &accumulator->form;
  *form = (tally_form){(tally_primitive)node->source, node->real, s->plan->ndims};
  accumulator->base = in_plan(s, node->arg[2]);
  if (form->primitive == TALLY_ADD && !form->real && !s->plan->exact) {
    const tally_bounds terms = s->graph->bounds[node->arg[TALLY_VALUE]];
    accumulator->only_tested = terms.lo >= 0 && terms.hi <= 1 && !terms.wraps; /* so far */
  }
  if (tally_is_exact_sum(form)) {
    assemble_exact(s, accumulator_node, accumulator);
    return;
  }

  size_t readings = 0;
  for (int32_t n = s->next_reading[accumulator_node]; n != TALLY_NONE; n = s->next_reading[n])
    readings++;
  accumulator->operands = TALLY_KEEP(compiler, s->plan, int32_t, TALLY_EXTRAS + 2 * readings);
  accumulator->operands[TALLY_MASK] = in_plan(s, node->arg[0]);
  accumulator->operands[TALLY_VALUE] = in_plan(s, node->arg[1]);
  for (int32_t n = s->next_reading[accumulator_node]; n != TALLY_NONE; n = s->next_reading[n])
    for (int i = 1; i < 3; i++) extra(s, accumulator, s->graph->nodes[n].arg[i]);

  const bool moments = form->primitive == TALLY_MOMENTS;
  if (moments) {
    accumulator->pairs = TALLY_KEEP(compiler, s->plan, tally_pair, form->nextras + readings);
    for (int32_t c = 0; c < form->nextras; c++)
      accumulator->pairs[form->npairs++] = (tally_pair){c, c};
  }
  add_readings(s, accumulator_node, accumulator);
  if (moments) tally_assemble_panels(compiler, accumulator, s->plan);
  for (int32_t e = 0; e < form->nextras; e++)
    s->extra_after[accumulator->operands[TALLY_EXTRAS + e]] = 0;
}

static void note_full_use(tally_plan *plan, int32_t node) {
  if (node != TALLY_NONE && plan->nodes[node].op == TALLY_OP_READING)
    plan->accumulators[plan->readings[plan->nodes[node].source].accumulator].only_tested = false;
}

/* Clears `only_tested` in each count whose value matters, and sets `may_stop_early`. */
static void find_tested_counts(tally_plan *plan) {
  for (int32_t n = plan->first[TALLY_PER_RESULT]; n < plan->first[TALLY_NLEVELS]; n++)
    if (tally_compared_with_zero(plan, &plan->nodes[n]) == TALLY_NONE)
      for (int i = 0; i < 3; i++) note_full_use(plan, plan->nodes[n].arg[i]);
  for (int32_t o = 0; o < plan->noutputs; o++) note_full_use(plan, plan->outputs[o].node);
  plan->may_stop_early = plan->naccumulators > 0;
  for (int32_t a = 0; a < plan->naccumulators; a++)
    plan->may_stop_early &= plan->accumulators[a].only_tested;
  for (int32_t i = 0; i < plan->ninputs; i++)
    plan->may_stop_early &= !plan->inputs[i].declared.fill;
}

static void lay_out_state(tally_compiler *compiler, tally_plan *plan) {
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    plan->accumulators[a].offset = plan->state_words;
    plan->state_words += tally_form_words(&plan->accumulators[a].form);
  }
  plan->empty_state = TALLY_KEEP(compiler, plan, tally_word, plan->state_words);
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_accumulator *accumulator = &plan->accumulators[a];
    for (int i = 0; i < tally_form_words(&accumulator->form); i++)
      plan->empty_state[accumulator->offset + i] = tally_form_identity(&accumulator->form);
  }
}

void tally_assemble_accumulators(const tally_graph *graph, const int32_t *renumbered,
                                 tally_plan *plan) {
  tally_compiler *compiler = graph->compiler;
  const int32_t nnodes = plan->first[TALLY_NLEVELS];
  assembly s = {graph, renumbered, plan, TALLY_SCRATCH(compiler, int32_t, graph->count),
                TALLY_SCRATCH(compiler, int32_t, nnodes)};
  plan->accumulators = TALLY_KEEP(compiler, plan, tally_accumulator, plan->naccumulators);
  plan->readings =
      TALLY_KEEP(compiler, plan, tally_reading, nnodes - plan->first[TALLY_PER_RESULT]);

  for (int32_t n = 0; n < graph->count; n++) s.next_reading[n] = TALLY_NONE;
  for (int32_t n = graph->count - 1; n >= 0; n--) {
    if (renumbered[n] == TALLY_NONE || graph->nodes[n].op != TALLY_OP_READING) continue;
    const int32_t accumulator_node = graph->nodes[n].arg[0];
    s.next_reading[n] = s.next_reading[accumulator_node];
    s.next_reading[accumulator_node] = n;
  }
  for (int32_t n = 0; n < graph->count; n++)
    if (renumbered[n] != TALLY_NONE && graph->nodes[n].op == TALLY_OP_ACCUMULATOR)
      assemble_one(&s, n);
  find_tested_counts(plan);
  lay_out_state(compiler, plan);
}
