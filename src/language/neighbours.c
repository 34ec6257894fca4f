/* Gives a name its value at a neighbour. The name's expression is copied, with every column that it
 * reads and every index() moved by the offset. Parameters and reductions stay as they are. */
#include "language/neighbours.h"

#include "planner/staging.h"

#include <stdlib.h>
#include <string.h>

typedef struct shifter {
  tally_graph *graph;
  tally_place place;
  int32_t offset[TALLY_MAX_DIMS];
} shifter;

/* What is known of one node of the graph. It holds only during the shift with this number, so that
 * a shift takes no time for the nodes that it does not copy. */
struct tally_shifted_node {
  int32_t shift, copy;
  int32_t user; /* the node that waits for the copy */
};

static _Noreturn void refuse_distance(const shifter *s) {
  tally_compiler_fail(s->graph->compiler, TALLY_ERROR_LIMIT, s->place,
                      "this reaches further than the limit of %d elements", TALLY_MAX_REACH);
}

static int32_t offset_of(const shifter *s, tally_term term) {
  tally_graph *graph = s->graph;
  term = tally_as_number(graph, term);
  if (term.type == TALLY_TERM_REAL || !tally_graph_is_constant(graph, term.node))
    TALLY_REJECT(graph->compiler, term.place,
                 "an offset must be a constant integer, as in u[1, 0, 0]; it is relative to the "
                 "element, and not an index");
  const int64_t offset = graph->nodes[term.node].source;
  if (tally_is_unsigned(term) || offset < -TALLY_MAX_REACH || offset > TALLY_MAX_REACH)
    refuse_distance(s);
  return (int32_t)offset;
}

/* The `source` of a load of this column at this offset. */
static int64_t source_of(const shifter *s, const tally_neighbour *wanted) {
  static const int32_t here[TALLY_MAX_DIMS] = {0};
  tally_graph *graph = s->graph;
  if (!memcmp(wanted->offset, here, sizeof here)) return wanted->column;
  int32_t n = 0;
  while (n < graph->nneighbours && memcmp(&graph->neighbours[n], wanted, sizeof *wanted) != 0) n++;
  if (n == TALLY_MAX_COLUMNS)
    tally_compiler_fail(graph->compiler, TALLY_ERROR_LIMIT, s->place,
                        "the plan reads more neighbours than the limit of %d; each column counts "
                        "once for each of its offsets",
                        TALLY_MAX_COLUMNS);
  if (n == graph->nneighbours) {
    TALLY_GROW(graph->compiler, graph->neighbours, graph->nneighbours);
    graph->neighbours[graph->nneighbours++] = *wanted;
  }
  return ~n;
}

static int32_t shifted_load(const shifter *s, tally_node load) {
  tally_neighbour read = tally_graph_read_by(s->graph, &load);
  for (int d = 0; d < TALLY_MAX_DIMS; d++) {
    read.offset[d] += s->offset[d];
    if (abs(read.offset[d]) > TALLY_MAX_REACH) refuse_distance(s);
  }
  return tally_graph_leaf(s->graph, load.op, load.real, source_of(s, &read));
}

/* Only nodes that are per element differ from one element to its neighbour. */
static bool moves(const tally_graph *graph, int32_t n) {
  return n != TALLY_NONE && graph->nodes[n].level == TALLY_PER_ELEMENT;
}

static int32_t copy_of(const tally_graph *graph, int32_t n) {
  return moves(graph, n) ? graph->shifted[n].copy : n;
}

/* A result remembers the bounds of a shifted bin() too, and describes its edges. */
static void copy_binning(tally_graph *graph, int32_t n, int32_t copy) {
  const int32_t b = tally_graph_find_binning(graph, n);
  if (b == TALLY_NONE || tally_graph_find_binning(graph, copy) != TALLY_NONE) return;
  tally_binning binning = graph->binnings[b];
  binning.node = copy;
  int32_t *nodes[] = {&binning.x,           &binning.operands.value,
                      &binning.operands.lo, &binning.operands.bins_per_unit,
                      &binning.bounds[0],   &binning.bounds[1],
                      &binning.step};
  for (size_t i = 0; i < sizeof nodes / sizeof *nodes; i++)
    if (moves(graph, *nodes[i]) && graph->shifted[*nodes[i]].shift == graph->nshifts)
      *nodes[i] = copy_of(graph, *nodes[i]);
  tally_graph_note_binning(graph, binning);
}

/* Whether the node is the element's own cell along the kept axes, or a reduction's value in its own
 * cell of a table. Those do not move, since a neighbour may have no cell. */
static bool is_of_own_cell(const shifter *s, int32_t n) {
  const tally_graph *graph = s->graph;
  const tally_staging *staging = graph->staging;
  const tally_node *node = &graph->nodes[n];
  if (staging && n == staging->axis_cell) return true;
  if (node->op != TALLY_OP_FETCH || !tally_is_hidden_param(graph, node->arg[0])) return false;
  const tally_intermediate *table = staging->intermediates;
  while (table->param != graph->nodes[node->arg[0]].source) table++;
  if (table->edges && table->table)
    TALLY_REJECT(
        graph->compiler, s->place,
        "this has a bin whose edges differ from cell to cell of a table; put the offset on "
        "the value instead, as in logbin(u[1, 0, 0], ...)");
  return !table->edges;
}

/* The node's operands have their copies. */
static int32_t shifted_node(const shifter *s, int32_t n) {
  tally_graph *graph = s->graph;
  const tally_node node = graph->nodes[n];
  graph->place = graph->places[n];
  if (node.op == TALLY_OP_LOAD || node.op == TALLY_OP_LOAD_REAL) return shifted_load(s, node);
  if (node.op == TALLY_OP_INDEX && s->offset[node.source]) {
    graph->place = s->place;
    return tally_graph_binary(graph, TALLY_OP_IADD, n,
                              tally_graph_integer(graph, s->offset[node.source]));
  }
  int32_t arg[3];
  for (int i = 0; i < 3; i++) arg[i] = copy_of(graph, node.arg[i]);
  if (!memcmp(arg, node.arg, sizeof arg)) return n;
  const int32_t copy = tally_graph_with_operands(graph, n, arg);
  if (node.op == TALLY_OP_BIN) copy_binning(graph, n, copy);
  return copy;
}

/* An operand of the node that this shift has not met yet, or TALLY_NONE. */
static int32_t next_operand(const tally_graph *graph, int32_t n) {
  for (int i = 0; i < 3; i++) {
    const int32_t operand = graph->nodes[n].arg[i];
    if (moves(graph, operand) && graph->shifted[operand].shift != graph->nshifts) return operand;
  }
  return TALLY_NONE;
}

/* Each level of names with offsets multiplies the size of the one below, so that needs a limit. */
static void count_copy(const shifter *s) {
  if (++s->graph->ncopied > TALLY_MAX_EXPANSION)
    tally_compiler_fail(s->graph->compiler, TALLY_ERROR_LIMIT, s->place,
                        "names with offsets expand to more than the limit of %d values and "
                        "operations; map the inner ones to arrays first",
                        TALLY_MAX_EXPANSION);
}

/* Copies operands first. Each node points back to its user, so nothing recurses. */
static int32_t shifted(const shifter *s, int32_t root) {
  tally_graph *graph = s->graph;
  if (!moves(graph, root)) return root;
  if (root >= graph->shifted_room) {
    graph->shifted_room = 2 * graph->count;
    graph->shifted = TALLY_SCRATCH(graph->compiler, struct tally_shifted_node, graph->shifted_room);
  }
  graph->shifted[root] = (struct tally_shifted_node){++graph->nshifts, .user = TALLY_NONE};
  for (int32_t n = root; n != TALLY_NONE;) {
    const bool stays = is_of_own_cell(s, n);
    const int32_t operand = stays ? TALLY_NONE : next_operand(graph, n);
    if (operand != TALLY_NONE) {
      count_copy(s);
      graph->shifted[operand] = (struct tally_shifted_node){graph->nshifts, .user = n};
      n = operand;
    } else {
      graph->shifted[n].copy = stays ? n : shifted_node(s, n);
      n = graph->shifted[n].user;
    }
  }
  return graph->shifted[root].copy;
}

tally_term tally_bind_neighbour(tally_graph *graph, tally_term named,
                                const tally_expression *subscript, const tally_term *terms) {
  const tally_token *name = &subscript->token;
  const int ndims = graph->schema->ndims;
  if (!(named.uses & TALLY_USES_ELEMENT))
    TALLY_REJECT(graph->compiler, name->place,
                 "'%.*s' is not per element, so it has no neighbours; leave out the []",
                 TALLY_SHOW(name->text));
  if (subscript->nargs != ndims)
    TALLY_REJECT(graph->compiler, name->place,
                 "'%.*s' needs an offset for each dimension of the blocks, which is %d and not %d",
                 TALLY_SHOW(name->text), ndims, subscript->nargs);
  shifter s = {graph, name->place};
  for (int d = 0; d < ndims; d++) s.offset[d] = offset_of(&s, terms[subscript->arg[d]]);
  named.node = shifted(&s, named.node);
  if (named.may_wrap) named.estimate = shifted(&s, named.estimate);
  named.as_cell = NULL;
  return named;
}
