/* The remainder of an integer by a whole real, which is exact however large the integer is. */
#include "language/term.h"
#include "ops/columns.h"

/* MOD's result has the sign of the divisor, and FMOD's that of the dividend. */
static int32_t exact_remainder(tally_graph *graph, tally_op op, int32_t x, int32_t divisor) {
  const int32_t rest = tally_graph_binary(graph, TALLY_OP_IMOD, x, divisor);
  if (op == TALLY_OP_MOD) return rest;
  const int32_t signs =
      tally_graph_binary(graph, TALLY_OP_IMUL, tally_graph_unary(graph, TALLY_OP_ISIGN, rest),
                         tally_graph_unary(graph, TALLY_OP_ISIGN, x));
  const int32_t opposite =
      tally_graph_binary(graph, TALLY_OP_ILT, signs, tally_graph_integer(graph, 0));
  return tally_graph_select(graph, opposite,
                            tally_graph_binary(graph, TALLY_OP_ISUB, rest, divisor), rest);
}

/* Whether a real is a whole number, other than 0, that an integer holds. */
static int32_t is_whole_divisor(tally_graph *graph, int32_t divisor) {
  const int32_t size = tally_graph_unary(graph, TALLY_OP_ABS, divisor);
  const int32_t whole =
      tally_graph_binary(graph, TALLY_OP_EQ, size, tally_graph_unary(graph, TALLY_OP_FLOOR, size));
  const int32_t above = tally_graph_binary(graph, TALLY_OP_LT, tally_graph_real(graph, 0), size);
  const int32_t below =
      tally_graph_binary(graph, TALLY_OP_LT, size, tally_graph_real(graph, 0x1p63));
  return tally_graph_binary(graph, TALLY_OP_AND, whole,
                            tally_graph_binary(graph, TALLY_OP_AND, above, below));
}

static bool is_narrow_column(const tally_graph *graph, int32_t node) {
  const tally_node *load = &graph->nodes[node];
  return load->op == TALLY_OP_LOAD &&
         tally_type_size(tally_graph_column(graph, load)->type) < (int)sizeof(int64_t);
}

/* MOD by a constant whole number from 1 to 2^64. */
static tally_term constant_remainder(tally_graph *graph, tally_term dividend, int32_t divisor) {
  const double value = tally_from_bits(graph->nodes[divisor].source);
  if (value == 0x1p64)
    return tally_unsigned_term(graph,
                               tally_masked(graph, dividend, tally_graph_integer(graph, -1)));
  const tally_term exact =
      tally_apply_to_integers(graph, TALLY_OP_IMOD, dividend, tally_truncated(graph, divisor));
  return value > 0x1p53 ? exact : tally_term_of(graph, tally_as_real(graph, exact));
}

/* A signed integer that has the same remainders by a whole divisor. */
static int32_t signed_dividend(tally_graph *graph, tally_term dividend, int32_t divisor) {
  dividend = tally_narrowed(graph, dividend);
  if (!tally_is_unsigned(dividend)) return dividend.node;
  const int32_t size = tally_graph_unary(graph, TALLY_OP_ABS, divisor);
  return tally_graph_binary(graph, TALLY_OP_UMOD, dividend.node,
                            tally_graph_unary(graph, TALLY_OP_TRUNCATE, size));
}

tally_term tally_integer_remainder(tally_graph *graph, tally_op op, tally_term dividend,
                                   int32_t divisor) {
  const bool constant = tally_graph_is_constant(graph, divisor);
  const double value = tally_from_bits(graph->nodes[divisor].source);
  const bool large = constant && fabs(value) > 0x1p53; /* a real cannot hold every remainder */
  const int32_t rounded = tally_graph_binary(graph, op, tally_as_real(graph, dividend), divisor);
  if (!large && is_narrow_column(graph, dividend.node)) return tally_term_of(graph, rounded);
  if (constant && value >= 1 && value <= 0x1p64 && value == floor(value) &&
      (op == TALLY_OP_MOD || tally_is_unsigned(dividend)))
    return constant_remainder(graph, dividend, divisor);

  const int32_t whole = is_whole_divisor(graph, divisor);
  const int32_t x = signed_dividend(graph, dividend, divisor);
  const int32_t exact =
      exact_remainder(graph, op, x, tally_graph_unary(graph, TALLY_OP_TRUNCATE, divisor));
  if (large && graph->nodes[whole].source) return tally_term_of(graph, exact);
  /* As between reals, a zero has the sign that any other remainder would have. */
  const int32_t zero =
      tally_graph_binary(graph, TALLY_OP_MUL, tally_graph_real(graph, 0),
                         op == TALLY_OP_MOD ? divisor : tally_as_real(graph, dividend));
  const int32_t real =
      tally_graph_select(graph, exact, tally_graph_unary(graph, TALLY_OP_TO_REAL, exact), zero);
  return tally_term_of(graph, tally_graph_select(graph, whole, real, rounded));
}
