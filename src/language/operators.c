/* The types of operators, and their lowering to rows of ops/elementwise.h. */
#include "language/term.h"

#include <string.h>

/* Up to here repeated multiplication stays within a few units in the last place of pow(). */
enum { LARGEST_MULTIPLIED_POWER = 16 };

static bool is(const tally_call *call, const char *symbol) {
  return strcmp(call->token->symbol, symbol) == 0;
}

tally_term tally_apply_table(const tally_call *call, tally_text spelling) {
  tally_graph *graph = call->graph;
  tally_term arg[2] = {0};
  bool real = false;
  for (int i = 0; i < call->nargs; i++) {
    arg[i] = tally_as_number(graph, call->arg[i]);
    real = real || arg[i].type == TALLY_TERM_REAL;
  }
  int op = tally_op_find(spelling, call->nargs, real);
  if (op == TALLY_NONE && !real) op = tally_op_find(spelling, call->nargs, true);
  if (op == TALLY_NONE)
    TALLY_REJECT(graph->compiler, call->token->place,
                 "'%.*s' takes integers, not reals; for conditions use `and` and `or`",
                 TALLY_SHOW(call->token->text));
  if (op == TALLY_OP_TRUNCATE && !real) return arg[0];

  for (int i = 0; tally_op_table[op].takes_real && i < call->nargs; i++)
    arg[i].node = tally_as_real(graph, arg[i]);
  return tally_term_of(graph, call->nargs == 1
                                  ? tally_graph_unary(graph, op, arg[0].node)
                                  : tally_graph_binary(graph, op, arg[0].node, arg[1].node));
}

static int32_t multiplied_power(tally_graph *graph, int32_t base, int exponent) {
  int32_t product = TALLY_NONE;
  for (int left = exponent < 0 ? -exponent : exponent; left; left >>= 1) {
    if (left & 1)
      product =
          product == TALLY_NONE ? base : tally_graph_binary(graph, TALLY_OP_MUL, product, base);
    base = tally_graph_binary(graph, TALLY_OP_MUL, base, base);
  }
  if (exponent > 0) return product;
  const int32_t one = tally_graph_real(graph, 1);
  return exponent == 0 ? one : tally_graph_binary(graph, TALLY_OP_DIV, one, product);
}

tally_term tally_apply_power(const tally_call *call) {
  tally_graph *graph = call->graph;
  const int32_t base = tally_as_real(graph, call->arg[0]);
  const int32_t exponent = tally_as_real(graph, call->arg[1]);
  bool whole = tally_as_number(graph, call->arg[1]).type != TALLY_TERM_REAL;
  if (tally_graph_is_constant(graph, exponent)) {
    const double value = tally_from_bits(graph->nodes[exponent].source);
    whole = fabs(value) < 0x1p63 && value == floor(value);
    if (whole && fabs(value) <= LARGEST_MULTIPLIED_POWER)
      return tally_term_of(graph, multiplied_power(graph, base, (int)value));
  }
  const tally_op op = graph->exact && whole ? TALLY_OP_POWER : TALLY_OP_POW;
  return tally_term_of(graph, tally_graph_binary(graph, op, base, exponent));
}

static bool is_unsigned(tally_term_type type) {
  return type == TALLY_TERM_UNSIGNED || type == TALLY_TERM_BITS || type == TALLY_TERM_HUGE;
}

/* & | >> == and != take the 64 bits of an unsigned operand as they are. */
static tally_term apply_to_bits(tally_call call) {
  const bool logical = is_unsigned(call.arg[0].type);
  for (int i = 0; i < 2; i++)
    if (is_unsigned(call.arg[i].type)) call.arg[i].type = TALLY_TERM_INTEGER;
  tally_term term = tally_apply_table(&call, tally_text_of(call.token->symbol));
  if (is(&call, "==") || is(&call, "!=") || (is(&call, ">>") && !logical)) return term;
  if (is(&call, ">>"))
    term.node = tally_graph_binary(call.graph, TALLY_OP_USHR, call.arg[0].node, call.arg[1].node);
  term.type = TALLY_TERM_UNSIGNED;
  return term;
}

static bool works_on_bits(const tally_call *call) {
  const tally_term_type a = call->arg[0].type;
  const tally_term_type b = call->arg[1].type;
  if (!is_unsigned(a) && !is_unsigned(b)) return false;
  if (a == TALLY_TERM_REAL || b == TALLY_TERM_REAL) return false;
  if (is(call, "&") || is(call, "|") || is(call, ">>")) return true;
  if (!is(call, "==") && !is(call, "!=")) return false;
  /* A signed integer never equals a huge literal, although their bits may. */
  return (a != TALLY_TERM_HUGE && b != TALLY_TERM_HUGE) || (is_unsigned(a) && is_unsigned(b));
}

static tally_term apply_unary(const tally_call *call) {
  tally_graph *graph = call->graph;
  const tally_term operand = call->arg[0];
  if (is(call, "not")) return tally_negation(graph, operand);
  if (is(call, "+")) return tally_as_number(graph, operand);
  if (operand.type == TALLY_TERM_HUGE && graph->nodes[operand.node].source == INT64_MIN)
    return tally_term_of(graph, operand.node); /* -9223372036854775808 is an integer */
  return tally_apply_table(call, tally_text_of("-"));
}

tally_term tally_apply_operator(const tally_call *call) {
  tally_graph *graph = call->graph;
  if (call->nargs == 1) return apply_unary(call);
  if (is(call, "**")) return tally_apply_power(call);
  if (is(call, "and")) return tally_conjunction(graph, &call->arg[0], &call->arg[1]);
  if (is(call, "or")) {
    tally_term either = tally_as_truth(graph, call->arg[0]);
    either.node = tally_graph_binary(graph, TALLY_OP_OR, either.node,
                                     tally_as_truth(graph, call->arg[1]).node);
    return either;
  }
  if (is(call, ">") || is(call, ">=")) {
    tally_call mirrored = *call;
    mirrored.arg[0] = call->arg[1];
    mirrored.arg[1] = call->arg[0];
    return tally_apply_table(&mirrored, tally_text_of(is(call, ">") ? "<" : "<="));
  }
  if (works_on_bits(call)) return apply_to_bits(*call);
  return tally_apply_table(call, tally_text_of(call->token->symbol));
}
