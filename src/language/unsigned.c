/* Operations on u64 values, lowered to operations on signed integers.
 *
 * Flipping the top bit of a u64 gives the signed integer that is 2^63 less. That keeps the order,
 * so it serves comparisons, min and max. Arithmetic adds the 2^63 back, which wraps like any other
 * sum, so integers.c and the guard against overflow need no rules for unsigned values. */
#include "language/term.h"

bool tally_is_u64(const tally_graph *graph, tally_term term) {
  if (term.type == TALLY_TERM_UNSIGNED || term.type == TALLY_TERM_HUGE) return true;
  return !term.may_wrap && !graph->bounds[term.node].wraps && graph->bounds[term.node].lo >= 0;
}

tally_term tally_unsigned_term(const tally_graph *graph, int32_t node) {
  if (graph->bounds[node].lo >= 0) return tally_term_of(graph, node);
  return (tally_term){node,
                      tally_graph_is_constant(graph, node) ? TALLY_TERM_HUGE : TALLY_TERM_UNSIGNED};
}

static tally_term constant(tally_graph *graph, int64_t value) {
  return tally_term_of(graph, tally_graph_integer(graph, value));
}

static int32_t flip(tally_graph *graph, int32_t node) {
  return tally_graph_unary(graph, TALLY_OP_FLIP, node);
}

static tally_term flipped(tally_graph *graph, tally_term term) {
  return tally_term_of(graph, flip(graph, term.node));
}

/* Whether a u64 is 2^63 or more. */
static int32_t top_bit(tally_graph *graph, tally_term term) {
  return tally_graph_binary(graph, TALLY_OP_ILT, term.node, tally_graph_integer(graph, 0));
}

tally_term tally_widened(tally_graph *graph, tally_term term) {
  if (term.type == TALLY_TERM_WIDENED) term.type = TALLY_TERM_INTEGER;
  if (!tally_is_unsigned(term)) return term;
  tally_term sum = tally_apply_to_integers(graph, TALLY_OP_ISUB, flipped(graph, term),
                                           constant(graph, INT64_MIN));
  sum.place = term.place;
  return sum;
}

tally_term tally_narrowed(tally_graph *graph, tally_term term) {
  if (term.type != TALLY_TERM_WIDENED) return tally_checked(graph, term);
  const tally_place applied = graph->place;
  graph->place = term.place;
  tally_term less = tally_apply_to_integers(graph, TALLY_OP_IADD, tally_widened(graph, term),
                                            constant(graph, INT64_MIN));
  graph->place = applied;
  less.place = term.place;
  term.node = flip(graph, tally_checked(graph, less).node);
  term.type = TALLY_TERM_UNSIGNED;
  term.may_wrap = false;
  return term;
}

/* The same value as a signed integer, or the greatest of those. */
static tally_term saturated(tally_graph *graph, tally_term term) {
  if (!tally_is_unsigned(term)) return term;
  term = tally_narrowed(graph, term);
  return tally_term_of(graph, tally_graph_select(graph, top_bit(graph, term),
                                                 tally_graph_integer(graph, INT64_MAX), term.node));
}

/* Lowers + - * << and negation. The outcome is unsigned, except for a negation and for a
 * subtraction of an unsigned value. */
static tally_term arithmetic(tally_graph *graph, tally_op op, tally_term a, tally_term b) {
  if (op == TALLY_OP_SHL) b = saturated(graph, b);
  const bool difference = op == TALLY_OP_ISUB && tally_is_unsigned(b);
  if (difference && tally_is_u64(graph, a) && tally_is_u64(graph, b)) {
    const tally_term first = flipped(graph, a);
    return tally_apply_to_integers(graph, op, first, flipped(graph, b));
  }
  const tally_term first = tally_widened(graph, a);
  tally_term term = tally_apply_to_integers(graph, op, first, tally_widened(graph, b));
  if (!difference && op != TALLY_OP_INEG && (tally_is_unsigned(a) || tally_is_unsigned(b)))
    term.type = TALLY_TERM_WIDENED;
  return term;
}

/* Compares two integers of which at least one is a u64. A negative integer is below every u64. */
static int32_t comparison(tally_graph *graph, tally_op op, tally_term a, tally_term b) {
  const bool orders = op == TALLY_OP_ILT || op == TALLY_OP_ILE;
  const int32_t first = orders ? flip(graph, a.node) : a.node;
  const int32_t answer =
      tally_graph_binary(graph, op, first, orders ? flip(graph, b.node) : b.node);
  const bool first_is_u64 = tally_is_u64(graph, a);
  if (first_is_u64 && tally_is_u64(graph, b)) return answer;
  /* This is no selection, since the u64 would then go unchecked beside a negative integer. */
  const bool true_if_negative = orders ? !first_is_u64 : op == TALLY_OP_INE;
  return tally_graph_binary(graph, true_if_negative ? TALLY_OP_IMAX : TALLY_OP_ILT,
                            top_bit(graph, first_is_u64 ? b : a), answer);
}

/* A signed integer as a u64, for which a value below 0 is overflow. */
static tally_term as_u64(tally_graph *graph, tally_term term) {
  if (tally_is_u64(graph, term)) return term;
  term.type = TALLY_TERM_WIDENED;
  return tally_narrowed(graph, term);
}

static tally_term extreme(tally_graph *graph, tally_op op, tally_term a, tally_term b) {
  if (!tally_is_u64(graph, a)) {
    const tally_term swapped = a;
    a = b;
    b = swapped;
  }
  if (op == TALLY_OP_IMIN && !tally_is_unsigned(a) != !tally_is_unsigned(b)) {
    const tally_term first = saturated(graph, a);
    return tally_apply_to_integers(graph, op, first, saturated(graph, b));
  }
  if (!tally_is_u64(graph, b)) b = tally_apply_to_integers(graph, op, b, constant(graph, 0));
  const int32_t first = flip(graph, a.node);
  return tally_unsigned_term(
      graph, flip(graph, tally_graph_binary(graph, op, first, flip(graph, b.node))));
}

/* Lowers a % b, which has the sign of the divisor. */
static tally_term modulo(tally_graph *graph, tally_term a, tally_term b) {
  if (!tally_is_u64(graph, b)) {
    /* The size of INT64_MIN is right as a u64. */
    const int32_t size = tally_masked(graph, tally_apply_to_integers(graph, TALLY_OP_IABS, b, b),
                                      tally_graph_integer(graph, -1));
    const int32_t rest = tally_graph_binary(graph, TALLY_OP_UMOD, a.node, size);
    return tally_term_of(graph, tally_graph_binary(graph, TALLY_OP_IMOD, rest, b.node));
  }
  const int32_t rest = tally_graph_binary(graph, TALLY_OP_UMOD, a.node, b.node);
  if (tally_is_u64(graph, a)) return tally_unsigned_term(graph, rest);
  /* A divisor of 2^63 or more is at least as large in size as a negative dividend. */
  const int32_t sum =
      flip(graph, tally_graph_binary(graph, TALLY_OP_IADD, flip(graph, b.node), a.node));
  const int32_t by_large = tally_graph_select(graph, top_bit(graph, a), sum, a.node);
  const int32_t by_small = tally_graph_binary(graph, TALLY_OP_IMOD, a.node, b.node);
  return tally_unsigned_term(graph,
                             tally_graph_select(graph, top_bit(graph, b), by_large, by_small));
}

tally_term tally_apply_to_unsigned(tally_graph *graph, tally_op op, tally_term a, tally_term b) {
  if (tally_passes_low_bits(op, 0)) return arithmetic(graph, op, a, b);
  a = tally_narrowed(graph, a);
  b = tally_narrowed(graph, b);
  if (op == TALLY_OP_OR) a = as_u64(graph, a), b = as_u64(graph, b);
  switch (op) {
  case TALLY_OP_IABS: return tally_unsigned_term(graph, a.node);
  case TALLY_OP_ISIGN: return tally_term_of(graph, tally_as_truth(graph, a).node);
  case TALLY_OP_IMIN:
  case TALLY_OP_IMAX: return extreme(graph, op, a, b);
  case TALLY_OP_IMOD: return modulo(graph, a, b);
  case TALLY_OP_AND:
  case TALLY_OP_OR:
    return tally_unsigned_term(graph, tally_graph_binary(graph, op, a.node, b.node));
  case TALLY_OP_SHR:
    b = saturated(graph, b);
    if (!tally_is_unsigned(a)) return tally_apply_to_integers(graph, op, a, b);
    return tally_unsigned_term(graph, tally_graph_binary(graph, TALLY_OP_USHR, a.node, b.node));
  case TALLY_OP_ILT:
  case TALLY_OP_ILE:
  case TALLY_OP_IEQ:
  case TALLY_OP_INE: return (tally_term){comparison(graph, op, a, b), TALLY_TERM_TRUTH};
  default: TALLY_UNREACHABLE();
  }
}
