/* What an integer output needs besides its value. It has no NaN to show that at() selected nothing,
 * so a condition follows it through the arithmetic on readings. */
#include "planner/assemble.h"

typedef struct facts {
  int32_t value;   /* the node, with NaN wherever a real comes from a missing integer */
  int32_t present; /* of an integer: the node that says whether it has a value, or TALLY_NONE */
  bool truth;      /* it is 0 or 1 */
  bool quantity;   /* it comes from a real, or from a sum or product that is not a count */
} facts;

static int32_t both(tally_graph *graph, int32_t a, int32_t b) {
  if (a == TALLY_NONE || b == TALLY_NONE) return a == TALLY_NONE ? b : a;
  return tally_graph_binary(graph, TALLY_OP_AND, a, b);
}

static int32_t presence(tally_graph *graph, const facts *of) {
  return of->present == TALLY_NONE ? tally_graph_integer(graph, 1) : of->present;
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
  return is_logic(node, all) ||
         ((int)node->op < TALLY_NOPS && tally_op_table[node->op].gives_truth);
}

static void describe_reading(tally_graph *graph, const tally_node *node, const facts *all,
                             facts *own) {
  const tally_node sink = graph->nodes[node->arg[0]];
  own->quantity =
      node->real || (node->source == TALLY_READ_TOTAL && !all[sink.arg[TALLY_VALUE]].truth);
  if (node->source == TALLY_READ_PAYLOAD && !node->real)
    own->present =
        tally_graph_reading(graph, TALLY_READ_FOUND, node->arg[0], TALLY_NONE, TALLY_NONE);
}

/* A choice needs only the branch that it takes, and `and` or `or` only an operand that decides. */
static int32_t presence_of_result(tally_graph *graph, const tally_node *node, const facts *all) {
  int32_t present = TALLY_NONE;
  for (int i = 0; i < 3 && node->arg[i] != TALLY_NONE; i++)
    present = both(graph, present, all[node->arg[i]].present);
  if (present == TALLY_NONE) return present;
  if (node->op == TALLY_OP_SELECT) {
    const facts *condition = &all[node->arg[0]];
    const int32_t first = presence(graph, &all[node->arg[1]]);
    const int32_t second = presence(graph, &all[node->arg[2]]);
    if (first == second && all[node->arg[1]].present == TALLY_NONE) return condition->present;
    return both(graph, condition->present,
                tally_graph_select(graph, condition->value, first, second));
  }
  for (int i = 0; is_logic(node, all) && i < 2; i++) {
    const facts *operand = &all[node->arg[i]];
    const int32_t deciding = tally_graph_integer(graph, node->op == TALLY_OP_OR);
    const int32_t decides = tally_graph_binary(graph, TALLY_OP_IEQ, operand->value, deciding);
    present =
        tally_graph_binary(graph, TALLY_OP_OR, present, both(graph, operand->present, decides));
  }
  return present;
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
  own->value = tally_graph_with_operands(graph, n, arg);
  own->present = presence_of_result(graph, &node, all);
  if (!node.real || own->present == TALLY_NONE) return;
  own->value = or_nan(graph, own->present, own->value);
  own->present = TALLY_NONE;
}

static void describe_output(tally_graph *graph, const facts *own, tally_named_output *output) {
  output->exact = output->kind != TALLY_REAL && !own->quantity;
  output->optional = own->present != TALLY_NONE;
  output->node = output->real_node = own->value;
  if (!output->optional) return;
  output->real_node =
      or_nan(graph, own->present, tally_graph_unary(graph, TALLY_OP_TO_REAL, own->value));
  output->node =
      tally_graph_select(graph, own->present, own->value, tally_graph_integer(graph, INT64_MIN));
}

void tally_describe_integers(tally_graph *graph, tally_outputs outputs) {
  const int32_t count = graph->count;
  facts *all = TALLY_SCRATCH(graph->compiler, facts, count);
  for (int32_t n = 0; n < count; n++) {
    const tally_node node = graph->nodes[n];
    all[n] = (facts){n, TALLY_NONE, is_truth(&node, all)};
    if (node.op == TALLY_OP_READING)
      describe_reading(graph, &node, all, &all[n]);
    else if (node.level == TALLY_PER_RESULT && node.op != TALLY_OP_SINK)
      describe_operation(graph, n, all);
  }
  for (int32_t o = 0; o < outputs.count; o++)
    describe_output(graph, &all[outputs.list[o].node], &outputs.list[o]);
}
