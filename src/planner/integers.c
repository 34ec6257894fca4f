/* Finds out when each integer output is invalid. A real output shows that with NaN, but an integer
 * has no such value. So two conditions follow each integer through the arithmetic on readings:
 * PRESENT, that its at() selected an element, and FITS, that no operand overflowed. For example,
 * at(argmin(x), id) + 1 is PRESENT only if argmin found a position. */
#include "planner/assemble.h"
#include "planner/staging.h"

typedef enum condition { PRESENT, FITS, CONDITIONS } condition;

typedef struct tally_facts {
  int32_t
      value; /* the node, with NaN wherever a real comes from an integer that fails a condition */
  int32_t holds[CONDITIONS]; /* of an integer: a truth for each, or TALLY_NONE if it always holds */
  bool truth;                /* it is 0 or 1 */
  bool quantity;             /* a measure, which may be rounded, as opposed to a count or an id */
  bool known;                /* the rest has been filled in */
  int32_t user;              /* while it is not: the node that waits for this one */
} facts;

int32_t tally_both_hold(tally_graph *graph, int32_t a, int32_t b) {
  if (a == TALLY_NONE || b == TALLY_NONE) return a == TALLY_NONE ? b : a;
  return tally_graph_binary(graph, TALLY_OP_AND, a, b);
}

static int32_t or_true(tally_graph *graph, int32_t holds) {
  return holds == TALLY_NONE ? tally_graph_integer(graph, 1) : holds;
}

static int32_t or_nan(tally_graph *graph, int32_t present, int32_t real) {
  return tally_graph_select(graph, present, real, tally_graph_real(graph, NAN));
}

static bool is_logic(const tally_node *node, const facts *all) {
  return (node->op == TALLY_OP_AND || node->op == TALLY_OP_OR) && all[node->arg[0]].truth &&
         all[node->arg[1]].truth;
}

static bool is_truth(const tally_node *node, const facts *all) {
  if (node->real) return false;
  if (node->op == TALLY_OP_CONSTANT) return node->source == 0 || node->source == 1;
  if (node->op == TALLY_OP_COPY) return all[node->arg[0]].truth;
  if (node->op == TALLY_OP_SELECT) return all[node->arg[1]].truth && all[node->arg[2]].truth;
  return is_logic(node, all) ||
         ((int)node->op < TALLY_NOPS && tally_op_table[node->op].gives_truth);
}

static void describe_reading(tally_graph *graph, const tally_node *node, const facts *all,
                             facts *own) {
  const tally_node accumulator = graph->nodes[node->arg[0]];
  own->quantity =
      node->real || (node->source == TALLY_READ_TOTAL && !all[accumulator.arg[TALLY_VALUE]].truth);
  if ((node->source == TALLY_READ_PAYLOAD || node->source == TALLY_READ_QUANTILE) && !node->real)
    own->holds[PRESENT] =
        tally_graph_reading(graph, TALLY_READ_FOUND, node->arg[0], TALLY_NONE, TALLY_NONE);
}

/* The condition of an operation, from those of its operands. Usually all must hold, but if() needs
 * only the branch that it takes, and `and` or `or` only an operand that decides the answer. */
static int32_t condition_of_result(tally_graph *graph, const tally_node *node, const facts *all,
                                   condition c) {
  int32_t holds = TALLY_NONE;
  for (int i = 0; i < 3 && node->arg[i] != TALLY_NONE; i++)
    holds = tally_both_hold(graph, holds, all[node->arg[i]].holds[c]);
  if (holds == TALLY_NONE) return holds;
  if (node->op == TALLY_OP_SELECT) {
    const facts *chooser = &all[node->arg[0]];
    const int32_t first = all[node->arg[1]].holds[c];
    const int32_t second = all[node->arg[2]].holds[c];
    if (first == second) return tally_both_hold(graph, chooser->holds[c], first);
    const int32_t if_true = or_true(graph, first);
    return tally_both_hold(
        graph, chooser->holds[c],
        tally_graph_select(graph, chooser->value, if_true, or_true(graph, second)));
  }
  for (int i = 0; is_logic(node, all) && i < 2; i++) {
    const facts *operand = &all[node->arg[i]];
    const int32_t deciding = tally_graph_integer(graph, node->op == TALLY_OP_OR);
    const int32_t decides = tally_graph_binary(graph, TALLY_OP_IEQ, operand->value, deciding);
    holds = tally_graph_binary(graph, TALLY_OP_OR, holds,
                               tally_both_hold(graph, operand->holds[c], decides));
  }
  return holds;
}

static void describe_operation(tally_graph *graph, int32_t n, facts *all) {
  const tally_node node = graph->nodes[n];
  int32_t arg[3] = {TALLY_NONE, TALLY_NONE, TALLY_NONE};
  facts *own = &all[n];
  own->quantity = node.real;
  for (int i = 0; i < 3 && node.arg[i] != TALLY_NONE; i++) {
    arg[i] = all[node.arg[i]].value;
    if (i || node.op != TALLY_OP_SELECT) own->quantity |= all[node.arg[i]].quantity;
  }
  if (own->truth) own->quantity = false;
  own->value = tally_graph_with_operands(graph, n, arg);
  for (condition c = 0; c < CONDITIONS; c++) {
    const int32_t holds = condition_of_result(graph, &node, all, c);
    if (!node.real)
      own->holds[c] = holds;
    else if (holds != TALLY_NONE)
      own->value = or_nan(graph, holds, own->value);
  }
}

/* Replaces a REQUIRE node with its operand, and adds what it requires to the condition FITS. */
static void describe_requirement(tally_graph *graph, const tally_node *node, const facts *all,
                                 facts *own) {
  *own = all[node->arg[0]];
  own->holds[FITS] = tally_both_hold(graph, own->holds[FITS], all[node->arg[1]].value);
}

static void describe_output(tally_graph *graph, const facts *all, tally_named_output *output) {
  const facts *own = &all[output->node];
  const int32_t valid = tally_both_hold(graph, own->holds[PRESENT], own->holds[FITS]);
  output->exact = output->kind != TALLY_REAL && !own->quantity;
  output->optional = own->holds[PRESENT] != TALLY_NONE;
  output->may_overflow = own->holds[FITS] != TALLY_NONE;
  if (output->real_node == output->node && valid != TALLY_NONE)
    output->real_node =
        or_nan(graph, valid, tally_graph_unary(graph, TALLY_OP_TO_REAL, own->value));
  else
    output->real_node = all[output->real_node].value;
  output->node = output->low_node = own->value;
  if (output->may_overflow)
    output->node = tally_graph_select(graph, own->holds[FITS], output->node,
                                      tally_graph_integer(graph, TALLY_OVERFLOWED));
  if (output->optional)
    output->node =
        tally_graph_select(graph, own->holds[PRESENT], output->node,
                           tally_graph_integer(graph, output->is_unsigned ? -1 : INT64_MIN));
}

/* Its operands must be known. */
static void describe_node(tally_graph *graph, int32_t n) {
  facts *all = graph->facts;
  const tally_node node = graph->nodes[n];
  all[n] = (facts){n, {TALLY_NONE, TALLY_NONE}, is_truth(&node, all), .known = true};
  if (node.level != TALLY_PER_RESULT || node.op == TALLY_OP_ACCUMULATOR || node.op == TALLY_OP_CELL)
    return;
  if (node.op == TALLY_OP_READING)
    describe_reading(graph, &node, all, &all[n]);
  else if (node.op == TALLY_OP_REQUIRE)
    describe_requirement(graph, &node, all, &all[n]);
  else
    describe_operation(graph, n, all);
}

static void make_room(tally_graph *graph) {
  for (; graph->nfacts < graph->count; graph->nfacts++) {
    TALLY_GROW(graph->compiler, graph->facts, graph->nfacts);
    graph->facts[graph->nfacts].known = false;
  }
}

tally_value_facts tally_describe_value(tally_graph *graph, int32_t node) {
  make_room(graph);
  facts *all = graph->facts;
  all[node].user = TALLY_NONE;
  for (int32_t n = node; !all[node].known;) {
    int32_t unknown = TALLY_NONE;
    for (int i = 0; i < 3; i++) {
      const int32_t operand = graph->nodes[n].arg[i];
      if (operand != TALLY_NONE && !all[operand].known) unknown = operand;
    }
    const int32_t user = all[n].user;
    if (unknown == TALLY_NONE)
      describe_node(graph, n);
    else
      all[unknown].user = n;
    n = unknown == TALLY_NONE ? user : unknown;
  }
  return (tally_value_facts){all[node].value, all[node].holds[PRESENT], all[node].holds[FITS]};
}

void tally_describe_integers(tally_graph *graph, tally_outputs outputs) {
  for (int32_t o = 0; o < outputs.count; o++) {
    tally_named_output *output = &outputs.list[o];
    tally_describe_value(graph, output->node);
    tally_describe_value(graph, output->real_node);
    describe_output(graph, graph->facts, output);
  }
}
