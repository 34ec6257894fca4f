/* Hashes what each node means, and from that what each segment of a state holds.
 *
 * A label that changes in a later release only keeps an edited plan from opening older bytes. But
 * one label for two meanings would mix them up. So operations are hashed by name, and every
 * `source` that matters is hashed by what it stands for. */
#include "language/labels.h"

#include "ops/columns.h"
#include "plan/compound.h"
#include "plan/totals.h"

#include <stdlib.h>
#include <string.h>

typedef struct labeller {
  tally_compiler *compiler;
  tally_plan *whole;
  const tally_schema *schema;
  const uint64_t *of_whole; /* in a compound plan: the meaning of each of its own nodes */
  tally_segment *segments;
  int32_t count;
} labeller;

static uint64_t mix(uint64_t a, uint64_t b) {
  tally_hash hash = {0};
  tally_hash_add(&hash, (int64_t)a);
  tally_hash_add(&hash, (int64_t)b);
  return hash.a;
}

static uint64_t of_text(const char *text) {
  tally_hash hash = {0};
  tally_hash_text(&hash, text);
  return hash.a;
}

/* For two things whose order does not matter. */
static uint64_t of_both(uint64_t a, uint64_t b) { return a < b ? mix(a, b) : mix(b, a); }

/* ---- Nodes ---- */

/* A hidden parameter is an intermediate, the size of one, or the offset of a spread key. */
static uint64_t of_binding(const labeller *l, const tally_binding *binding) {
  const tally_compound *c = l->whole->compound;
  if (!c || binding->param < c->first_hidden_param)
    return mix(of_text(binding->declared.name), mix(binding->declared.type, binding->word));
  for (const tally_intermediate *i = c->intermediates; i < c->intermediates + c->nintermediates;
       i++)
    if (binding->param == i->param || (i->fetched && binding->param == i->param + 1))
      // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only parts have hidden parameters
      return mix(l->of_whole[i->node], binding->param - i->param);
  return of_text("offset");
}

static uint64_t of_edges(const tally_edges *edges, const uint64_t *meanings) {
  return mix(edges->spacing, meanings[edges->bins]);
}

static uint64_t of_source(const labeller *l, const tally_plan *plan, const tally_node *node,
                          const uint64_t *meanings) {
  const tally_compound *c = l->whole->compound;
  switch (node->op) {
  case TALLY_OP_LOAD:
  case TALLY_OP_LOAD_REAL: {
    const tally_input *input = &plan->inputs[node->source];
    uint64_t column = of_text(input->declared.name);
    for (int d = 0; input->shifted && d < plan->ndims; d++) column = mix(column, input->offset[d]);
    return mix(mix(column, input->declared.type == TALLY_U64), node->op == TALLY_OP_LOAD);
  }
  case TALLY_OP_BLOCK_PARAM: /* a word of an array has no name, so the whole schema must match */
    return node->source < l->schema->nblock_params
               ? mix(of_text(l->schema->block_params[node->source].name),
                     l->schema->block_params[node->source].type)
               : mix(plan->layout.a, node->source);
  case TALLY_OP_LOOKUP:
    return mix(meanings[tally_lookup_array(node->source)], tally_lookup_kind(node->source));
  case TALLY_OP_EDGE: return of_edges(&c->edges[node->source], meanings);
  case TALLY_OP_CELL: return mix(of_text(c->keys[node->source].text), c->keys[node->source].count);
  case TALLY_OP_READING: return l->whole->signature.a; /* so only the same text matches */
  default: return (uint64_t)node->source;
  }
}

static const char *name_of(tally_op op) {
#define NAME(name, ...) [TALLY_OP_##name] = #name,
  static const char *const names[] = {TALLY_OPS(NAME) NAME(REQUIRE, ) NAME(CONSTANT, ) NAME(LO, )
                                          NAME(HI, ) NAME(SHARE, ) NAME(INDEX, )};
#undef NAME
  return (size_t)op < sizeof names / sizeof *names && names[op] ? names[op] : "";
}

static const uint64_t *find_meanings(const labeller *l, const tally_plan *plan, tally_level end) {
  uint64_t *meanings = TALLY_SCRATCH(l->compiler, uint64_t, plan->first[end]);
  for (const tally_binding *b = plan->bindings; b < plan->bindings + plan->nbindings; b++)
    meanings[b->node] = of_binding(l, b);
  for (int32_t n = 0; n < plan->first[end]; n++) {
    const tally_node *node = &plan->nodes[n];
    if (node->op == TALLY_OP_PARAM) continue;
    uint64_t arg[3] = {0};
    for (int i = 0; i < 3 && node->arg[i] != TALLY_NONE; i++) arg[i] = meanings[node->arg[i]];
    const uint64_t operands =
        mix(tally_op_commutes(node->op) ? of_both(arg[0], arg[1]) : mix(arg[0], arg[1]), arg[2]);
    meanings[n] = mix(mix(of_text(name_of(node->op)), node->real),
                      mix(operands, of_source(l, plan, node, meanings)));
  }
  return meanings;
}

/* ---- Segments ---- */

static uint64_t of_operand(const uint64_t *meanings, int32_t node) {
  return node == TALLY_NONE ? 0 : meanings[node];
}

static void add_segment(labeller *l, tally_segment *next, uint64_t label, int32_t words) {
  if (!words) return;
  next->label = label;
  next->words = words;
  TALLY_GROW(l->compiler, l->segments, l->count);
  l->segments[l->count++] = *next;
  next->offset += words;
}

static const char *primitive_name(tally_primitive primitive) {
#define NAME(name, ...) #name,
  static const char *const names[] = {TALLY_PRIMITIVES(NAME)};
#undef NAME
  return names[primitive];
}

/* An exact sum is one segment, and its value and extras are factors in any order. A count that is
 * only tested may have stopped early, so it is not the same as a full one. */
static void label_accumulator(labeller *l, const tally_accumulator *a, const uint64_t *meanings,
                              uint64_t table, tally_segment *next) {
  const tally_form *form = &a->form;
  const int32_t *extras = a->operands + TALLY_EXTRAS;
  const bool exact = tally_is_exact_sum(form);
  uint64_t value = of_operand(meanings, a->operands[TALLY_VALUE]);
  for (int32_t e = 0; exact && e < form->nextras; e++) value += meanings[extras[e]];
  const uint64_t kind =
      mix(of_text(primitive_name(form->primitive)), 2 * a->only_tested + form->real);
  const uint64_t label =
      mix(mix(table, kind), mix(of_operand(meanings, a->operands[TALLY_MASK]), value));
  if (exact) {
    add_segment(l, next, label, tally_form_words(form));
    return;
  }
  tally_form smaller = {form->primitive, form->real, form->ndims};
  const int32_t header = tally_form_words(&smaller);
  smaller.nextras = 1;
  const int32_t each = tally_form_words(&smaller) - header;
  add_segment(l, next, label, header);
  for (int32_t e = 0; e < form->nextras; e++)
    add_segment(l, next, mix(label, meanings[extras[e]]), each);
  for (int32_t p = 0; p < form->npairs; p++)
    add_segment(
        l, next,
        mix(~label, of_both(meanings[extras[a->pairs[p].a]], meanings[extras[a->pairs[p].b]])),
        (tally_form_words(form) - header - each * form->nextras) / form->npairs);
}

static void label_part(labeller *l, const tally_plan *plain, int32_t part) {
  const tally_plan *plan = tally_extended(plain);
  const uint64_t *meanings = find_meanings(l, plan, TALLY_PER_RESULT);
  uint64_t table = mix(plan->ndims, 2 * plan->exact + (plan->drop_keys && plan->nkeys));
  for (const tally_plan_key *key = plan->keys; key < plan->keys + plan->nkeys; key++)
    table = mix(mix(table, mix(key->order, key->ends)), mix(meanings[key->node], key->count));
  /* The upper limbs of a total are settled against the words below them, so their labels follow. */
  uint64_t *labels = TALLY_SCRATCH(l->compiler, uint64_t, plan->naccumulators);
  tally_segment next = {.part = part};
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_accumulator *accumulator = &plan->accumulators[a];
    const bool upper = a >= plain->naccumulators;
    const int32_t first = l->count;
    label_accumulator(l, accumulator, meanings, upper ? labels[accumulator->base] : table, &next);
    labels[a] = l->segments[first].label;
  }
}

static int by_label(const void *a, const void *b) {
  const uint64_t first = ((const tally_segment *)a)->label;
  const uint64_t second = ((const tally_segment *)b)->label;
  return (first > second) - (first < second);
}

void tally_label_states(tally_compiler *compiler, tally_plan *plan, const tally_schema *schema) {
  const tally_compound *c = plan->compound;
  labeller l = {compiler, plan, schema};
  if (plan->elementwise || tally_is_staged(plan)) return;
  if (c) l.of_whole = find_meanings(&l, plan, TALLY_NLEVELS);
  if (!c) label_part(&l, plan, 0);
  for (int32_t p = 0; c && p < c->nparts; p++)
    if (!c->parts[p].domain.over) label_part(&l, &c->parts[p].plan, p);

  tally_segments *all = &plan->segments;
  all->count = l.count;
  all->labels = TALLY_KEEP(compiler, plan, uint64_t, l.count);
  all->sorted = TALLY_KEEP(compiler, plan, tally_segment, l.count);
  for (int32_t s = 0; s < l.count; s++) {
    all->sorted[s] = l.segments[s];
    all->set += all->labels[s] = l.segments[s].label;
  }
  if (l.count) qsort(all->sorted, l.count, sizeof *all->sorted, by_label);
}
