/* The types of operators, and their lowering to rows of ops/elementwise.h. */
#include "language/mixing.h"

#include <string.h>

/* Up to here repeated multiplication stays within a few units in the last place of pow(). */
enum { LARGEST_MULTIPLIED_POWER = 16 };

static bool is(const tally_application *call, const char *symbol) {
  return strcmp(call->token->symbol, symbol) == 0;
}

/* As in NumPy 2, a constant or a parameter takes the precision of an f32 that it is compared with.
 * The value of a reduction does not. */
static int32_t rounded_for(tally_graph *graph, int32_t node, int32_t other) {
  return tally_graph_is_f32(graph, other) && tally_graph_is_uniform(graph, node) &&
                 !tally_is_hidden_param(graph, node)
             ? tally_graph_unary(graph, TALLY_OP_TO_F32, node)
             : node;
}

/* Whether converting the integer to a double could change how it compares with the real. That is so
 * for any u64, and for another integer if the real is a constant of magnitude 2^53 or more. */
static bool needs_exact_comparison(const tally_graph *graph, tally_term integer, int32_t real) {
  if (integer.type == TALLY_TERM_UNSIGNED) return true;
  if (integer.type == TALLY_TERM_REAL || !tally_graph_is_constant(graph, real) ||
      (integer.may_wrap && tally_graph_is_uniform(graph, integer.node)))
    return false;
  const double value = tally_from_bits(graph->nodes[real].source);
  return fabs(value) >= 0x1p53 && value >= -0x1p63 &&
         value < (integer.type == TALLY_TERM_WIDENED ? 0x1p64 : 0x1p63);
}

/* Rounding keeps the order of an integer and a real, unless it makes them equal. So only then does
 * the real have to be compared as an integer. */
static int32_t compare_exactly(tally_graph *graph, tally_op op, tally_term integer, int side,
                               const int32_t *real) {
  if (integer.type == TALLY_TERM_WIDENED && tally_from_bits(graph->nodes[real[!side]].source) > 0)
    integer = tally_narrowed(graph, integer);
  const bool is_u64 = integer.type == TALLY_TERM_UNSIGNED;
  const bool may_wrap = integer.may_wrap || graph->bounds[integer.node].wraps;
  tally_term arg[2];
  arg[side] = integer;
  if (!is_u64) arg[side].type = TALLY_TERM_INTEGER;
  arg[!side] =
      (tally_term){tally_graph_unary(graph, TALLY_OP_TRUNCATE, real[!side]), arg[side].type};
  const int integer_op = tally_op_find(tally_text_of(tally_op_table[op].spelling), 2, false);
  const int32_t exact = tally_apply_to_integers(graph, integer_op, arg[0], arg[1]).node;
  if (!is_u64 && !may_wrap) return exact;

  int32_t rounded[2] = {real[0], real[1]};
  if (is_u64) /* no u64 is 2^64 */
    rounded[side] = tally_graph_binary(graph, TALLY_OP_MIN, real[side],
                                       tally_graph_real(graph, nextafter(0x1p64, 0)));
  const int32_t equal = tally_graph_binary(graph, TALLY_OP_EQ, rounded[0], rounded[1]);
  return tally_graph_select(graph, equal, exact,
                            tally_graph_binary(graph, op, rounded[0], rounded[1]));
}

static int32_t compare(tally_graph *graph, tally_op op, const tally_term *arg,
                       const int32_t *real) {
  for (int i = 0; i < 2; i++)
    if (needs_exact_comparison(graph, arg[i], real[!i]))
      return compare_exactly(graph, op, arg[i], i, real);
  const int32_t left = rounded_for(graph, real[0], real[1]);
  return tally_graph_binary(graph, op, left, rounded_for(graph, real[1], real[0]));
}

static tally_term apply_to_reals(tally_graph *graph, tally_op op, const tally_term *arg) {
  int32_t real[2] = {tally_as_real(graph, arg[0])};
  if (op == TALLY_OP_TRUNCATE) return tally_truncated(graph, real[0]);
  if (tally_op_table[op].arity == 1)
    return tally_term_of(graph, tally_graph_unary(graph, op, real[0]));
  real[1] = tally_as_real(graph, arg[1]);
  if ((op == TALLY_OP_MOD || op == TALLY_OP_FMOD) && arg[0].type != TALLY_TERM_REAL)
    return tally_integer_remainder(graph, op, arg[0], real[1]);
  if (tally_op_table[op].gives_truth)
    return (tally_term){compare(graph, op, arg, real), TALLY_TERM_TRUTH};
  return tally_term_of(graph, tally_graph_binary(graph, op, real[0], real[1]));
}

/* Whether a constant from 2^63 to 2^64 - 1 stays an integer in this operation on integers. */
static bool keeps_huge(const tally_application *call, int op) {
  if (op == TALLY_OP_IMOD) return call->arg[0].type != TALLY_TERM_REAL;
  return op != TALLY_NONE && call->nargs == 2 && call->arg[0].type != TALLY_TERM_REAL &&
         call->arg[1].type != TALLY_TERM_REAL &&
         (!tally_passes_low_bits(op, 0) ||
          (tally_is_unsigned(call->arg[0]) && tally_is_unsigned(call->arg[1])));
}

tally_term tally_apply_table(const tally_application *call, tally_text spelling) {
  tally_graph *graph = call->graph;
  int op = tally_op_find(spelling, call->nargs, false);
  tally_term arg[2] = {0};
  if (tally_fold_integers(call, op, arg)) return arg[0];
  bool real = false;
  for (int i = 0; i < call->nargs; i++) {
    const bool huge = call->arg[i].type == TALLY_TERM_HUGE && keeps_huge(call, op);
    arg[i] = huge ? call->arg[i] : tally_as_operand(graph, call->arg[i]);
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

tally_term tally_apply_power(const tally_application *call) {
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

static tally_term apply_unary(const tally_application *call) {
  tally_graph *graph = call->graph;
  const tally_term operand = call->arg[0];
  if (is(call, "not")) return tally_negation(graph, operand);
  if (is(call, "+"))
    return operand.type == TALLY_TERM_HUGE ? operand : tally_as_operand(graph, operand);
  return tally_apply_table(call, tally_text_of("-"));
}

tally_term tally_apply_operator(const tally_application *call) {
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
    tally_application mirrored = *call;
    mirrored.arg[0] = call->arg[1];
    mirrored.arg[1] = call->arg[0];
    return tally_apply_table(&mirrored, tally_text_of(is(call, ">") ? "<" : "<="));
  }
  tally_term term = tally_apply_table(call, tally_text_of(call->token->symbol));
  if ((is(call, "&") || is(call, "|")) && call->arg[0].type == TALLY_TERM_TRUTH &&
      call->arg[1].type == TALLY_TERM_TRUTH)
    term.type = TALLY_TERM_TRUTH;
  return term;
}
