/* Converts terms between types: to a number, a real, a condition or a truth. */
#include "language/term.h"

#include "planner/arrays.h"

tally_term tally_term_of(const tally_graph *graph, int32_t node) {
  const tally_node *held = &graph->nodes[node];
  if (held->real) return (tally_term){.node = node, .type = TALLY_TERM_REAL};
  const bool truth = (int)held->op < TALLY_NOPS && tally_op_table[held->op].gives_truth;
  return (tally_term){.node = node, .type = truth ? TALLY_TERM_TRUTH : TALLY_TERM_INTEGER};
}

tally_term tally_as_operand(tally_graph *graph, tally_term term) {
  if (term.type == TALLY_TERM_POSITION)
    TALLY_REJECT(graph->compiler, term.place,
                 "a position is not a number; at(position, expression) gives a value there");
  if (term.type == TALLY_TERM_ARRAY)
    TALLY_REJECT(
        graph->compiler, term.place,
        "parameter '%s' is an array, and not a number; give it subscripts, or pass it to interp() "
        "or lookup()",
        tally_graph_array_param(graph, term.node)->name);
  if (term.type == TALLY_TERM_LIST)
    TALLY_REJECT(graph->compiler, term.place,
                 "unexpected '['; group with parentheses, since a list is only for the edges of "
                 "bin(x, [0, 1, 10])");
  if (term.type == TALLY_TERM_WORD)
    TALLY_REJECT(graph->compiler, term.place,
                 "this is also the last argument of a bin, where it is a word and has no value");
  if (term.type == TALLY_TERM_HUGE) {
    term.node = tally_graph_real(graph, (double)(uint64_t)graph->nodes[term.node].source);
    term.type = TALLY_TERM_REAL;
  }
  return term;
}

tally_term tally_as_number(tally_graph *graph, tally_term term) {
  return tally_narrowed(graph, tally_as_operand(graph, term));
}

int32_t tally_as_real(tally_graph *graph, tally_term term) {
  term = tally_as_operand(graph, term);
  if (term.may_wrap) return tally_unwrapped(graph, term);
  if (term.type == TALLY_TERM_REAL) return term.node;
  if (term.type == TALLY_TERM_UNSIGNED)
    return tally_graph_unary(graph, TALLY_OP_U_TO_REAL, term.node);
  if (term.type != TALLY_TERM_TRUTH) return tally_graph_unary(graph, TALLY_OP_TO_REAL, term.node);
  const int32_t one = tally_graph_real(graph, 1);
  return tally_graph_select(graph, term.node, one, tally_graph_real(graph, 0));
}

static tally_term compare_with_zero(tally_graph *graph, tally_term term, tally_op real_op,
                                    tally_op integer_op) {
  term = tally_as_number(graph, term);
  const bool real = term.type == TALLY_TERM_REAL;
  const int32_t zero = tally_graph_leaf(graph, TALLY_OP_CONSTANT, real, 0);
  term.node = tally_graph_binary(graph, real ? real_op : integer_op, term.node, zero);
  term.type = TALLY_TERM_TRUTH;
  return term;
}

tally_term tally_as_truth(tally_graph *graph, tally_term term) {
  if (term.type == TALLY_TERM_TRUTH) return term;
  return compare_with_zero(graph, term, TALLY_OP_NE, TALLY_OP_INE);
}

tally_term tally_negation(tally_graph *graph, tally_term term) {
  return compare_with_zero(graph, term, TALLY_OP_EQ, TALLY_OP_IEQ);
}

tally_term tally_as_condition(tally_graph *graph, tally_term term) {
  term = tally_as_number(graph, term);
  return term.type == TALLY_TERM_REAL ? tally_as_truth(graph, term) : term;
}

tally_term tally_conjunction(tally_graph *graph, const tally_term *a, const tally_term *b) {
  if (!a && !b) return (tally_term){.node = TALLY_NONE};
  if (!a || !b) return tally_as_condition(graph, a ? *a : *b);
  tally_term both = tally_as_truth(graph, *a);
  both.node = tally_graph_binary(graph, TALLY_OP_AND, both.node, tally_as_truth(graph, *b).node);
  return both;
}
