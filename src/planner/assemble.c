/* Turns the graph into a plan: drops the nodes that no selected output needs, sorts the rest by
 * level, and lists the plan's inputs, parameters, outputs, keys and requirements. */
#include "planner/assemble.h"

#include "ops/columns.h"
#include "planner/arrays.h"
#include "planner/inexact.h"
#include "planner/staging.h"

#include <string.h>

static unsigned char *mark_needed(const tally_graph *graph, tally_outputs outputs) {
  unsigned char *needed = TALLY_SCRATCH(graph->compiler, unsigned char, graph->count);
  for (int32_t o = 0; o < outputs.count; o++)
    needed[outputs.list[o].node] = needed[outputs.list[o].real_node] = TALLY_FOR_FINISHING;
  for (const tally_plan_key *key = outputs.keys; key < outputs.keys + outputs.nkeys; key++) {
    needed[key->node] |= TALLY_FOR_REDUCING;
    if (key->edges.spacing == TALLY_LINEAR)
      needed[key->edges.bins] |= TALLY_FOR_REDUCING; /* to describe them */
  }
  if (outputs.filter != TALLY_NONE) needed[outputs.filter] |= TALLY_FOR_REDUCING;
  for (int32_t n = graph->count - 1; n >= 0; n--) {
    const tally_node *node = &graph->nodes[n];
    for (int i = 0; needed[n] && i < 3; i++)
      if (node->arg[i] != TALLY_NONE)
        needed[node->arg[i]] |= node->op == TALLY_OP_READING ? TALLY_FOR_REDUCING : needed[n];
    if (needed[n] && node->op == TALLY_OP_LOOKUP)
      memset(needed + tally_lookup_array(node->source), TALLY_FOR_REDUCING, TALLY_ARRAY_WORDS);
  }
  return needed;
}

static void refuse_inexact(const tally_graph *graph, const unsigned char *needed) {
  for (int32_t n = 0; n < graph->count; n++)
    if (needed[n] & TALLY_FOR_REDUCING || (needed[n] && graph->elementwise))
      tally_refuse_inexact(graph, n);
}

/* Numbers the needed nodes by level, and the accumulators apart from them. */
static int32_t *renumber(const tally_graph *graph, const unsigned char *needed, tally_plan *plan) {
  int32_t *renumbered = TALLY_SCRATCH(graph->compiler, int32_t, graph->count);
  int32_t count = 0;
  for (tally_level level = 0; level < TALLY_NLEVELS; level++) {
    for (int32_t n = 0; n < graph->count; n++) {
      if (graph->nodes[n].level != level) continue;
      if (!needed[n] || graph->nodes[n].late)
        renumbered[n] = TALLY_NONE;
      else
        renumbered[n] =
            graph->nodes[n].op == TALLY_OP_ACCUMULATOR ? plan->naccumulators++ : count++;
    }
    plan->first[level + 1] = count;
  }
  for (int32_t n = 0; n < graph->count; n++)
    if (needed[n] && graph->nodes[n].late) renumbered[n] = plan->naccumulators++;
  return renumbered;
}

static void copy_nodes(const tally_graph *graph, const int32_t *renumbered, tally_plan *plan) {
  plan->nodes = TALLY_KEEP(graph->compiler, plan, tally_node, plan->first[TALLY_NLEVELS]);
  for (int32_t n = 0; n < graph->count; n++) {
    tally_node node = graph->nodes[n];
    if (renumbered[n] == TALLY_NONE || node.op == TALLY_OP_ACCUMULATOR) continue;
    for (int i = 0; i < 3; i++) {
      const bool has_operand = node.arg[i] != TALLY_NONE && node.op != TALLY_OP_READING;
      node.arg[i] = has_operand ? renumbered[node.arg[i]] : TALLY_NONE;
    }
    plan->nodes[renumbered[n]] = node;
  }
}

static const char *keep_text(tally_compiler *compiler, tally_plan *plan, const char *text) {
  return tally_compiler_check(compiler, tally_arena_text(&plan->arena, text, strlen(text)));
}

static void list_inputs(const tally_graph *graph, tally_plan *plan) {
  const int32_t nsources = graph->schema->ncolumns + graph->nneighbours;
  int32_t *input_after = TALLY_SCRATCH(graph->compiler, int32_t, nsources) + graph->nneighbours;
  bool *counted = TALLY_SCRATCH(graph->compiler, bool, graph->schema->ncolumns);
  plan->ncolumns = graph->staging ? graph->staging->first_hidden_column : graph->schema->ncolumns;
  plan->inputs = TALLY_KEEP(graph->compiler, plan, tally_input, nsources);
  for (int32_t n = plan->first[TALLY_PER_ELEMENT]; n < plan->first[TALLY_PER_RESULT]; n++) {
    tally_node *node = &plan->nodes[n];
    if (node->op != TALLY_OP_LOAD && node->op != TALLY_OP_LOAD_REAL) continue;
    if (!input_after[node->source]) {
      const tally_neighbour read = tally_graph_read_by(graph, node);
      tally_input *input = &plan->inputs[plan->ninputs++];
      *input =
          (tally_input){read.column, *tally_graph_column(graph, node), .shifted = node->source < 0};
      memcpy(input->offset, read.offset, sizeof read.offset);
      input->declared.name = keep_text(graph->compiler, plan, input->declared.name);
      input_after[node->source] = plan->ninputs;
      if (!counted[read.column]) plan->element_bytes += tally_type_size(input->declared.type);
      counted[read.column] = true;
    }
    node->source = input_after[node->source] - 1;
  }
  if (graph->nneighbours && plan->ninputs > TALLY_MAX_COLUMNS)
    tally_compiler_fail(graph->compiler, TALLY_ERROR_LIMIT, (tally_place){0},
                        "the plan reads more columns and neighbours than the limit of %d",
                        TALLY_MAX_COLUMNS);
}

const bool *tally_mark_bounds(const tally_graph *graph, const tally_plan_key *keys, int32_t nkeys) {
  bool *in_keys = TALLY_SCRATCH(graph->compiler, bool, graph->count);
  bool *in_bounds = TALLY_SCRATCH(graph->compiler, bool, graph->count);
  for (int32_t k = 0; k < nkeys; k++) in_keys[keys[k].node] = true;
  tally_graph_mark_operands(graph, in_keys);
  for (int32_t b = 0; b < graph->nbinnings; b++)
    for (int i = 0; in_keys[graph->binnings[b].node] && i < 3; i++)
      in_bounds[graph->binnings[b].bounds[i]] = true;
  tally_graph_mark_operands(graph, in_bounds);
  return in_bounds;
}

static void list_bindings(const tally_graph *graph, const unsigned char *needed,
                          const bool *in_bounds, const int32_t *renumbered, tally_plan *plan) {
  plan->bindings = TALLY_KEEP(graph->compiler, plan, tally_binding, plan->first[TALLY_PER_BLOCK]);
  for (int32_t n = 0; n < graph->count; n++) {
    if (!needed[n] || graph->nodes[n].op != TALLY_OP_PARAM) continue;
    const int32_t param = (int32_t)graph->nodes[n].source;
    tally_binding *binding = &plan->bindings[plan->nbindings++];
    *binding = (tally_binding){graph->schema->params[param], param, renumbered[n],
                               needed[n] & TALLY_FOR_FINISHING, in_bounds[n]};
    binding->word = tally_word_of_leaf(&graph->nodes[n]);
    if (binding->word != TALLY_NONE && binding->word < TALLY_ARRAY_WORDS)
      binding->in_outputs = binding->in_bounds = false;
    binding->declared.name = keep_text(graph->compiler, plan, binding->declared.name);
  }
}

static void list_outputs(tally_compiler *compiler, tally_outputs outputs, const int32_t *renumbered,
                         tally_plan *plan) {
  plan->outputs = TALLY_KEEP(compiler, plan, tally_named_output, outputs.count);
  plan->noutputs = outputs.count;
  if (!tally_names_init(&plan->output_names, outputs.count, &plan->arena))
    tally_compiler_check(compiler, NULL);
  for (int32_t o = 0; o < outputs.count; o++) {
    const tally_named_output *output = &outputs.list[o];
    const char *name = keep_text(compiler, plan, output->name);
    plan->outputs[o] = *output;
    plan->outputs[o].name = name;
    plan->outputs[o].node = renumbered[output->node];
    plan->outputs[o].real_node = renumbered[output->real_node];
    plan->outputs[o].low_node = renumbered[output->low_node];
    tally_names_add(&plan->output_names, tally_text_of(name), o);
  }
}

tally_plan_key tally_keep_key(tally_compiler *compiler, const tally_plan_key *key,
                              const int32_t *renumbered, tally_plan *plan) {
  tally_plan_key kept = *key;
  kept.node = renumbered[key->node];
  kept.text = keep_text(compiler, plan, key->text);
  kept.name = keep_text(compiler, plan, key->name);
  kept.edges = tally_edges_renumbered(key->edges, renumbered);
  return kept;
}

/* A key with operands is never bad, since it has no more bins than its count. */
static tally_bin_operands find_operands(const tally_graph *graph, const tally_plan_key *key) {
  if (key->order) return key->bin;
  const tally_node *node = &graph->nodes[key->node];
  const int32_t binning =
      node->op == TALLY_OP_BIN ? tally_graph_find_binning(graph, key->node) : TALLY_NONE;
  if (binning == TALLY_NONE || node->level != TALLY_PER_ELEMENT || !key->binned ||
      node->source >= key->count)
    return (tally_bin_operands){TALLY_NONE};
  return graph->binnings[binning].operands;
}

static tally_bin_operands bin_operands(const tally_graph *graph, const tally_plan_key *key,
                                       const int32_t *renumbered) {
  tally_bin_operands own = find_operands(graph, key);
  if (own.value == TALLY_NONE) return own;
  int32_t *nodes[] = {&own.value,         &own.lo,        &own.hi,   &own.step,
                      &own.bins_per_unit, &own.last_edge, &own.table};
  for (size_t n = 0; n < sizeof nodes / sizeof *nodes; n++)
    if (*nodes[n] != TALLY_NONE) *nodes[n] = renumbered[*nodes[n]];
  return own;
}

static void list_keys(const tally_graph *graph, tally_outputs outputs, const int32_t *renumbered,
                      tally_plan *plan) {
  plan->filter = outputs.filter == TALLY_NONE ? TALLY_NONE : renumbered[outputs.filter];
  plan->nkeys = outputs.nkeys;
  for (int32_t k = 0; k < outputs.nkeys; k++) {
    plan->keys[k] = tally_keep_key(graph->compiler, &outputs.keys[k], renumbered, plan);
    plan->keys[k].bin = bin_operands(graph, &outputs.keys[k], renumbered);
  }
}

static void list_requirements(const tally_graph *graph, const int32_t *renumbered,
                              tally_plan *plan) {
  size_t count = 0;
  for (int32_t n = 0; n < plan->first[TALLY_PER_ELEMENT]; n++)
    count += plan->nodes[n].op == TALLY_OP_REQUIRE;
  plan->requirements = TALLY_KEEP(graph->compiler, plan, tally_plan_requirement, count);
  for (tally_level level = TALLY_PER_CALL; count && level <= TALLY_PER_BLOCK; level++)
    for (int32_t n = 0; n < graph->count; n++) {
      const tally_node *node = &graph->nodes[n];
      if (renumbered[n] != TALLY_NONE && node->op == TALLY_OP_REQUIRE && node->level == level)
        plan->requirements[plan->nrequirements++] =
            (tally_plan_requirement){renumbered[n], graph->places[n].line, graph->places[n].column};
    }
}

/* Two integers go into each word. */
static void hash_integers(tally_hash *hash, const int32_t *integers, int32_t count) {
  for (int32_t i = 0; i < count; i += 2) {
    const int64_t high = i + 1 < count ? integers[i + 1] : 0;
    tally_hash_add(hash, high * (INT64_C(1) << 32) + (uint32_t)integers[i]);
  }
}

static tally_hash identity_of(const tally_plan *plan) {
  tally_hash hash = plan->layout;
  hash_integers(&hash, (int32_t[]){plan->exact, plan->drop_keys, plan->elementwise, plan->filter},
                4);
  for (const tally_plan_key *key = plan->keys; key < plan->keys + plan->nkeys; key++) {
    hash_integers(&hash, (int32_t[]){key->node, key->binned}, 2);
    tally_hash_add(&hash, key->count);
  }
  for (const tally_node *n = plan->nodes; n < plan->nodes + plan->first[TALLY_NLEVELS]; n++) {
    hash_integers(&hash, (int32_t[]){n->op, n->real, n->arg[0], n->arg[1], n->arg[2]}, 5);
    tally_hash_add(&hash, n->source);
    if (n->op != TALLY_OP_READING) continue;
    const tally_reading *reading = &plan->readings[n->source];
    hash_integers(&hash, (int32_t[]){reading->kind, reading->accumulator, reading->item}, 3);
  }
  for (const tally_input *input = plan->inputs; input < plan->inputs + plan->ninputs; input++) {
    tally_hash_add(&hash, input->column);
    if (input->shifted) hash_integers(&hash, input->offset, plan->ndims);
  }
  for (int32_t b = 0; b < plan->nbindings; b++)
    tally_hash_text(&hash, plan->bindings[b].declared.name);
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_accumulator *accumulator = &plan->accumulators[a];
    const tally_form *form = &accumulator->form;
    hash_integers(&hash, (int32_t[]){form->primitive, form->nextras, form->npairs}, 3);
    hash_integers(&hash, accumulator->operands, TALLY_EXTRAS + form->nextras);
    for (int32_t p = 0; p < form->npairs; p++)
      hash_integers(&hash, (int32_t[]){accumulator->pairs[p].a, accumulator->pairs[p].b}, 2);
  }
  for (int32_t o = 0; o < plan->noutputs; o++) {
    tally_hash_text(&hash, plan->outputs[o].name);
    tally_hash_add(&hash, plan->outputs[o].node);
  }
  return hash;
}

const int32_t *tally_assemble_nodes(const tally_graph *graph, tally_outputs outputs,
                                    const unsigned char *needed, const bool *in_bounds,
                                    tally_plan *plan) {
  plan->ndims = graph->schema->ndims;
  plan->exact = graph->exact;
  plan->elementwise = graph->elementwise;
  plan->layout = graph->layout;
  const int32_t *renumbered = renumber(graph, needed, plan);
  copy_nodes(graph, renumbered, plan);
  list_inputs(graph, plan);
  tally_assemble_arrays(graph, renumbered, plan);
  list_bindings(graph, needed, in_bounds, renumbered, plan);
  list_outputs(graph->compiler, outputs, renumbered, plan);
  list_keys(graph, outputs, renumbered, plan);
  list_requirements(graph, renumbered, plan);
  return renumbered;
}

const int32_t *tally_assemble(const tally_graph *graph, tally_outputs outputs, tally_plan *plan) {
  const unsigned char *needed = mark_needed(graph, outputs);
  if (graph->exact) refuse_inexact(graph, needed);
  const int32_t *renumbered = tally_assemble_nodes(
      graph, outputs, needed, tally_mark_bounds(graph, outputs.keys, outputs.nkeys), plan);
  tally_assemble_accumulators(graph, renumbered, plan);
  tally_assemble_shares(graph->compiler, plan);
  tally_assemble_program(graph->compiler, plan);
  tally_plan *evaluation = tally_assemble_evaluation(graph->compiler, plan);
  plan->identity = plan->addresses = identity_of(plan);
  tally_hash_add(&plan->addresses, (int64_t)plan->arena.addresses.a);
  tally_hash_add(&plan->addresses, (int64_t)plan->arena.addresses.b);
  evaluation->identity = plan->identity;
  evaluation->addresses = plan->addresses;
  return renumbered;
}

void tally_add_unnamed_output(tally_graph *graph, tally_outputs *outputs, int32_t node) {
  TALLY_GROW(graph->compiler, outputs->list, outputs->count);
  outputs->list[outputs->count++] = (tally_named_output){
      "", graph->nodes[node].real ? TALLY_REAL : TALLY_INTEGER, node, .real_node = node};
}
