/* The types of operators, and their lowering to rows of ops/elementwise.h. */
#include "language/term.h"

#include <string.h>

/* Up to here repeated multiplication stays within a few units in the last place of pow(). */
enum { LARGEST_MULTIPLIED_POWER = 16 };

static bool is(const tally_call *call, const char *symbol) {
  return strcmp(call->token->symbol, symbol) == 0;
}

/* As in NumPy 2, a constant or a parameter takes the precision of an f32 that it is compared with.
 */
static int32_t rounded_for(tally_graph *graph, int32_t node, int32_t other) {
  return tally_graph_is_f32(graph, other) && tally_graph_is_uniform(graph, node)
             ? tally_graph_unary(graph, TALLY_OP_TO_F32, node)
             : node;
}

/* Converting an integer would round it just where it is near a constant such as 2^53. */
static bool is_large_whole(const tally_graph *graph, int32_t node) {
  const double size = fabs(tally_from_bits(graph->nodes[node].source));
  return tally_graph_is_constant(graph, node) && size >= 0x1p53 && size < 0x1p63;
}

static int32_t compare(tally_graph *graph, tally_op op, const tally_term *arg,
                       const int32_t *real) {
  for (int i = 0; i < 2; i++) {
    if (arg[i].type == TALLY_TERM_REAL || arg[i].may_wrap || !is_large_whole(graph, real[!i]))
      continue;
    const int32_t whole = tally_graph_unary(graph, TALLY_OP_TRUNCATE, real[!i]);
    const int exact = tally_op_find(tally_text_of(tally_op_table[op].spelling), 2, false);
    return tally_graph_binary(graph, exact, i ? whole : arg[0].node, i ? arg[1].node : whole);
  }
  const int32_t left = rounded_for(graph, real[0], real[1]);
  return tally_graph_binary(graph, op, left, rounded_for(graph, real[1], real[0]));
}

static tally_term apply_to_reals(tally_graph *graph, tally_op op, const tally_term *arg) {
  int32_t real[2] = {tally_as_real(graph, arg[0])};
  if (tally_op_table[op].arity == 1)
    return tally_term_of(graph, tally_graph_unary(graph, op, real[0]));
  real[1] = tally_as_real(graph, arg[1]);
  if ((op == TALLY_OP_MOD || op == TALLY_OP_FMOD) && arg[0].type != TALLY_TERM_REAL)
    return tally_integer_remainder(graph, op, arg[0], real[1]);
  return tally_term_of(graph, tally_op_table[op].gives_truth
                                  ? compare(graph, op, arg, real)
                                  : tally_graph_binary(graph, op, real[0], real[1]));
}

tally_term tally_apply_table(const tally_call *call, tally_text spelling) {
  tally_graph *graph = call->graph;
  int op = tally_op_find(spelling, call->nargs, false);
  tally_term arg[2] = {0};
  if (tally_fold_integers(call, op, arg)) return arg[0];
  bool real = false;
  for (int i = 0; i < call->nargs; i++) {
    arg[i] = tally_as_operand(graph, call->arg[i]);
    real = real || arg[i].type == TALLY_TERM_REAL;
  }
  if (op != TALLY_NONE && !real)
    return tally_apply_to_integers(graph, op, arg[0], arg[call->nargs - 1]);
  op = tally_op_find(spelling, call->nargs, true);
  if (op == TALLY_NONE)
    TALLY_REJECT(graph->compiler, call->token->place,
                 "'%.*s' takes integers, not reals; for conditions use `and` and `or`",
                 TALLY_SHOW(call->token->text));
  return op == TALLY_OP_TRUNCATE && !real ? arg[0] : apply_to_reals(graph, op, arg);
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
  bool whole = tally_as_operand(graph, call->arg[1]).type != TALLY_TERM_REAL;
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
  for (int i = 0; i < 2; i++) {
    if (is_unsigned(call.arg[i].type)) call.arg[i].type = TALLY_TERM_INTEGER;
    /* A mask such as 1 << 63 has the right low bits, and no others count. */
    if (is(&call, "&")) call.arg[i].may_wrap = false;
    call.arg[i] = tally_checked(call.graph, call.arg[i]);
  }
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
  if (is(call, "+")) return tally_as_operand(graph, operand);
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
  tally_term term = tally_apply_table(call, tally_text_of(call->token->symbol));
  if ((is(call, "&") || is(call, "|")) && call->arg[0].type == TALLY_TERM_TRUTH &&
      call->arg[1].type == TALLY_TERM_TRUTH)
    term.type = TALLY_TERM_TRUTH;
  return term;
}
