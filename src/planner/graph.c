/* Builds the expression graph: keeps each node once, folds constants, and records each node's
 * bounds and precision. */
#include "planner/graph.h"

#include <assert.h>
#include <string.h>

enum { KIND_REAL, KIND_INTEGER, KIND_TRUTH };

const tally_op_info tally_op_table[TALLY_NOPS] = {
#define ROW(name, spelling, arity, in, out, cost, value)                                           \
  {spelling, arity, KIND_##in == KIND_REAL, KIND_##out == KIND_REAL, KIND_##out == KIND_TRUTH},
    TALLY_OPS(ROW)
#undef ROW
};

int tally_op_find(tally_text spelling, int32_t arity, bool real) {
  for (int op = 0; op < TALLY_NOPS; op++) {
    const tally_op_info *info = &tally_op_table[op];
    if (info->arity == arity && info->takes_real == real && tally_text_is(spelling, info->spelling))
      return op;
  }
  return TALLY_NONE;
}

/* The entry that holds the node, or the empty one where it belongs. */
static int32_t *entry_for(const tally_graph *graph, const tally_node *node) {
  uint64_t hash = (uint64_t)node->site << 16 | (uint64_t)node->op << 1 | (uint64_t)node->real;
  for (int i = 0; i < 3; i++) hash = hash * 1000003 + (uint32_t)node->arg[i];
  for (size_t i = tally_scramble(hash + tally_scramble((uint64_t)node->source));; i++) {
    int32_t *entry = &graph->table[i & (graph->table_size - 1)];
    if (!*entry) return entry;
    const tally_node *held = &graph->nodes[*entry - 1];
    if (held->op == node->op && held->real == node->real && held->source == node->source &&
        held->site == node->site && !memcmp(held->arg, node->arg, sizeof node->arg))
      return entry;
  }
}

/* The precision of a real node's values. That of a choice between two nodes is the OR of theirs.
 * ANY_WIDTH is for a constant that an f32 holds exactly. */
enum { ANY_WIDTH = 0, F32 = 1, WIDER = 3 };

static unsigned char width_of(const tally_graph *graph, const tally_node *node) {
  const unsigned char *widths = graph->widths;
  const double constant = tally_from_bits(node->source);
  if (!node->real) return WIDER;
  switch (node->op) {
  case TALLY_OP_CONSTANT: return (float)constant == constant || isnan(constant) ? ANY_WIDTH : WIDER;
  case TALLY_OP_LOAD: return tally_graph_column(graph, node)->type == TALLY_F32 ? F32 : WIDER;
  case TALLY_OP_NEG:
  case TALLY_OP_ABS: return widths[node->arg[0]];
  case TALLY_OP_MIN:
  case TALLY_OP_MAX: return widths[node->arg[0]] | widths[node->arg[1]];
  case TALLY_OP_SELECT: return widths[node->arg[1]] | widths[node->arg[2]];
  case TALLY_OP_ACCUMULATOR:
    return node->source == TALLY_RANGE ? widths[node->arg[TALLY_VALUE]] : WIDER;
  case TALLY_OP_READING: return widths[node->arg[node->source == TALLY_READ_PAYLOAD]];
  default: return WIDER; /* all arithmetic is done in doubles */
  }
}

bool tally_graph_is_f32(const tally_graph *graph, int32_t node) {
  return graph->widths[node] == F32;
}

static tally_bounds bounds_of(const tally_graph *graph, const tally_node *node) {
  return node->op == TALLY_OP_LOAD ? tally_bounds_of_type(tally_graph_column(graph, node)->type)
                                   : tally_bounds_of_node(node, graph->bounds);
}

int32_t tally_graph_append(tally_graph *graph, tally_node node) {
  for (int i = 0; i < 3; i++) assert(node.arg[i] < graph->count); /* operands come first */
  TALLY_GROW(graph->compiler, graph->nodes, graph->count);
  TALLY_GROW(graph->compiler, graph->places, graph->count);
  TALLY_GROW(graph->compiler, graph->widths, graph->count);
  TALLY_GROW(graph->compiler, graph->bounds, graph->count);
  graph->bounds[graph->count] = bounds_of(graph, &node);
  graph->widths[graph->count] = width_of(graph, &node);
  graph->places[graph->count] = graph->place;
  graph->nodes[graph->count] = node;
  return graph->count++;
}

int32_t tally_graph_intern(tally_graph *graph, tally_node node) {
  if (2 * (size_t)graph->count >= graph->table_size) {
    if (!graph->table_size) graph->table_size = 256;
    while (2 * (size_t)graph->count >= graph->table_size) graph->table_size *= 4;
    graph->table = TALLY_SCRATCH(graph->compiler, int32_t, graph->table_size);
    for (int32_t n = 0; n < graph->count; n++) *entry_for(graph, &graph->nodes[n]) = n + 1;
  }
  int32_t *entry = entry_for(graph, &node);
  if (!*entry) *entry = tally_graph_append(graph, node) + 1;
  return *entry - 1;
}

static tally_level leaf_level(tally_op op) {
  switch (op) {
  case TALLY_OP_CONSTANT:
  case TALLY_OP_PARAM: return TALLY_PER_CALL;
  case TALLY_OP_BLOCK_PARAM:
  case TALLY_OP_SHARE:
  case TALLY_OP_LO:
  case TALLY_OP_HI: return TALLY_PER_BLOCK;
  case TALLY_OP_INDEX:
  case TALLY_OP_LOAD:
  case TALLY_OP_LOAD_REAL: return TALLY_PER_ELEMENT;
  case TALLY_OP_CELL: return TALLY_PER_RESULT;
  default: TALLY_UNREACHABLE();
  }
}

int32_t tally_graph_leaf(tally_graph *graph, tally_op op, bool real, int64_t source) {
  return tally_graph_intern(
      graph, (tally_node){op, leaf_level(op), real, {TALLY_NONE, TALLY_NONE, TALLY_NONE}, source});
}

int32_t tally_graph_real(tally_graph *graph, double value) {
  return tally_graph_leaf(graph, TALLY_OP_CONSTANT, true, tally_bits(value));
}

int32_t tally_graph_integer(tally_graph *graph, int64_t value) {
  return tally_graph_leaf(graph, TALLY_OP_CONSTANT, false, value);
}

int32_t tally_graph_operation(tally_graph *graph, tally_node node) {
  node.level = node.op == TALLY_OP_EDGE ? TALLY_PER_RESULT : TALLY_PER_CALL;
  tally_word constants[3] = {0};
  /* In exact mode, an operation that differs by platform is not folded, so that it can still be
   * refused if an accumulator needs it. */
  bool constant = node.op != TALLY_OP_EDGE && !(graph->exact && tally_op_varies(node.op));
  for (int i = 0; i < 3 && node.arg[i] != TALLY_NONE; i++) {
    const tally_node *operand = &graph->nodes[node.arg[i]];
    if (operand->level > node.level) node.level = operand->level;
    constant = constant && operand->op == TALLY_OP_CONSTANT;
    constants[i].integer = operand->source;
  }
  if (!constant || bounds_of(graph, &node).wraps) return tally_graph_intern(graph, node);
  const tally_word folded = tally_op_apply(node.op, constants[0], constants[1], constants[2]);
  return tally_graph_leaf(graph, TALLY_OP_CONSTANT, node.real, folded.integer);
}

static int32_t operation(tally_graph *graph, tally_op op, bool real, int32_t a, int32_t b,
                         int32_t c) {
  return tally_graph_operation(graph, (tally_node){op, .real = real, .arg = {a, b, c}});
}

/* Below AVX-512 only narrow integers convert in SIMD, so those loaded from memory do it at once. */
static bool converts_on_load(const tally_graph *graph, const tally_node *node) {
  return node->op == TALLY_OP_LOAD && !tally_graph_column(graph, node)->fill;
}

int32_t tally_graph_unary(tally_graph *graph, tally_op op, int32_t a) {
  if (op == TALLY_OP_TO_REAL && converts_on_load(graph, &graph->nodes[a]))
    return tally_graph_leaf(graph, TALLY_OP_LOAD_REAL, true, graph->nodes[a].source);
  return operation(graph, op, tally_op_table[op].gives_real, a, TALLY_NONE, TALLY_NONE);
}

bool tally_op_commutes(tally_op op) {
  return op == TALLY_OP_ADD || op == TALLY_OP_MUL || op == TALLY_OP_IADD || op == TALLY_OP_IMUL ||
         op == TALLY_OP_AND || op == TALLY_OP_OR;
}

int32_t tally_graph_binary(tally_graph *graph, tally_op op, int32_t a, int32_t b) {
  const bool swap = tally_op_commutes(op) && a > b;
  return operation(graph, op, tally_op_table[op].gives_real, swap ? b : a, swap ? a : b,
                   TALLY_NONE);
}

int32_t tally_graph_ternary(tally_graph *graph, tally_op op, int32_t a, int32_t b, int32_t c) {
  return operation(graph, op, tally_op_table[op].gives_real, a, b, c);
}

int32_t tally_graph_select(tally_graph *graph, int32_t condition, int32_t a, int32_t b) {
  if (tally_graph_is_constant(graph, condition)) return graph->nodes[condition].source ? a : b;
  return operation(graph, TALLY_OP_SELECT, graph->nodes[a].real, condition, a, b);
}

/* The node is always per element, since the host may be unable to read the table. */
int32_t tally_graph_fetch(tally_graph *graph, bool real, int32_t address, int32_t index,
                          int32_t last) {
  assert(tally_graph_is_uniform(graph, address) && tally_graph_is_uniform(graph, last));
  return operation(graph, TALLY_OP_FETCH, real, address, tally_graph_per_element(graph, index),
                   last);
}

void tally_graph_mark_operands(const tally_graph *graph, bool *marked) {
  for (int32_t n = graph->count - 1; n >= 0; n--)
    for (int i = 0; marked[n] && i < 3; i++)
      if (graph->nodes[n].arg[i] != TALLY_NONE) marked[graph->nodes[n].arg[i]] = true;
}

void tally_graph_note_binning(tally_graph *graph, tally_binning binning) {
  TALLY_GROW(graph->compiler, graph->binnings, graph->nbinnings);
  graph->binnings[graph->nbinnings++] = binning;
}

/* A constant may be the node of several, and then describes none of them. */
int32_t tally_graph_find_binning(const tally_graph *graph, int32_t node) {
  for (int32_t b = 0; !tally_graph_is_constant(graph, node) && b < graph->nbinnings; b++)
    if (graph->binnings[b].node == node) return b;
  return TALLY_NONE;
}

int32_t tally_graph_with_operands(tally_graph *graph, int32_t node, const int32_t arg[3]) {
  tally_node like = graph->nodes[node];
  memcpy(like.arg, arg, sizeof like.arg);
  return tally_graph_operation(graph, like);
}

int32_t tally_graph_require(tally_graph *graph, int32_t value, int32_t condition,
                            tally_requirement requirement, tally_place place) {
  const tally_node held = graph->nodes[value];
  const tally_node test = graph->nodes[condition];
  if (test.op == TALLY_OP_CONSTANT && !test.source)
    TALLY_REJECT(graph->compiler, place, "%s", tally_requirement_text(requirement));
  const tally_level level = held.level > test.level ? held.level : test.level;
  const bool checkable =
      level <= TALLY_PER_BLOCK || (level == TALLY_PER_RESULT && requirement == TALLY_INTEGER_FITS);
  if (test.op == TALLY_OP_CONSTANT || !checkable) return value;
  const tally_place applied = graph->place;
  graph->place = place;
  const int32_t node = tally_graph_intern(
      graph, (tally_node){
                 TALLY_OP_REQUIRE, level, held.real, {value, condition, TALLY_NONE}, requirement});
  graph->place = applied;
  return node;
}

int32_t tally_graph_per_element(tally_graph *graph, int32_t node) {
  if (node == TALLY_NONE || graph->nodes[node].level >= TALLY_PER_ELEMENT) return node;
  return tally_graph_intern(graph, (tally_node){TALLY_OP_COPY,
                                                TALLY_PER_ELEMENT,
                                                graph->nodes[node].real,
                                                {node, TALLY_NONE, TALLY_NONE},
                                                0});
}

int32_t tally_graph_accumulator(tally_graph *graph, tally_primitive primitive, int32_t mask,
                                int32_t value) {
  const bool real = value == TALLY_NONE || graph->nodes[value].real;
  mask = tally_graph_per_element(graph, mask);
  value = tally_graph_per_element(graph, value);
  return tally_graph_intern(graph, (tally_node){TALLY_OP_ACCUMULATOR,
                                                TALLY_PER_RESULT,
                                                real,
                                                {mask, value, TALLY_NONE},
                                                primitive,
                                                graph->site});
}

int32_t tally_graph_exact(tally_graph *graph, int32_t mask, int32_t base, int32_t factor) {
  mask = tally_graph_per_element(graph, mask);
  factor = tally_graph_per_element(graph, factor);
  int factors = 1;
  for (int32_t n = base; n != TALLY_NONE && graph->nodes[n].real; n = graph->nodes[n].arg[2])
    factors++;
  const tally_primitive primitive = factors > TALLY_MOST_FACTORS ? TALLY_LONG_EXACT : TALLY_EXACT;
  return tally_graph_intern(graph, (tally_node){TALLY_OP_ACCUMULATOR,
                                                TALLY_PER_RESULT,
                                                true,
                                                {mask, factor, base},
                                                primitive,
                                                graph->site});
}

int32_t tally_graph_companion(tally_graph *graph, int32_t accumulator, int32_t value) {
  tally_node companion = graph->nodes[accumulator];
  companion.arg[TALLY_VALUE] = tally_graph_per_element(graph, value);
  companion.arg[2] = accumulator;
  companion.real = graph->nodes[value].real;
  return tally_graph_intern(graph, companion);
}

int32_t tally_graph_reading(tally_graph *graph, tally_reading_kind kind, int32_t accumulator,
                            int32_t a, int32_t b) {
  const bool real = kind != TALLY_READ_POSITION && kind != TALLY_READ_FOUND &&
                    graph->nodes[a == TALLY_NONE ? accumulator : a].real;
  a = tally_graph_per_element(graph, a);
  b = tally_graph_per_element(graph, b);
  const bool swap = b != TALLY_NONE && a > b;
  return tally_graph_intern(graph, (tally_node){TALLY_OP_READING,
                                                TALLY_PER_RESULT,
                                                real,
                                                {accumulator, swap ? b : a, swap ? a : b},
                                                kind});
}
