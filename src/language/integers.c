/* Keeps integer arithmetic from giving a wrapped number.
 *
 * Constants are folded in 128 bits, and become real if they outgrow 64. Other arithmetic that is
 * not per element, and that its bounds do not prove safe, is done twice: on wrapping integers, and
 * on reals for an estimate. If the two agree, the integer is the true value. If not, a real use
 * takes the estimate, and an integer use fails the call or the reading of the output.
 * language/overflow/guard.h applies the same rule to elements. */
#include "language/term.h"

__extension__ typedef __int128 int128;

/* A longer shift makes any integer but 0 infinite. */
enum { LONGEST_SHIFT = 1023 };

/* The same operation on reals, for one on integers that may overflow. */
static tally_op real_counterpart(int op) {
  switch (op) {
  case TALLY_OP_IADD: return TALLY_OP_ADD;
  case TALLY_OP_ISUB: return TALLY_OP_SUB;
  case TALLY_OP_IMUL:
  case TALLY_OP_SHL: return TALLY_OP_MUL;
  case TALLY_OP_INEG: return TALLY_OP_NEG;
  case TALLY_OP_IABS: return TALLY_OP_ABS;
  default: TALLY_UNREACHABLE();
  }
}

static tally_term constant_term(tally_graph *graph, int128 value) {
  if (value < INT64_MIN || value > UINT64_MAX)
    return tally_term_of(graph, tally_graph_real(graph, (double)value));
  tally_term term = tally_term_of(graph, tally_graph_integer(graph, (int64_t)value));
  if (value > INT64_MAX) term.type = TALLY_TERM_HUGE;
  return term;
}

static tally_term constant_product(tally_graph *graph, int128 a, int128 b) {
  const double estimate = (double)a * (double)b;
  return fabs(estimate) < 0x1p126 ? constant_term(graph, a * b)
                                  : tally_term_of(graph, tally_graph_real(graph, estimate));
}

static tally_term constant_shift(tally_graph *graph, int128 a, int128 count) {
  if (count < 0 || a == 0) return constant_term(graph, 0);
  if (count < 64) return constant_product(graph, a, (int128)1 << count);
  const double shifted = ldexp((double)a, count > LONGEST_SHIFT ? LONGEST_SHIFT + 1 : (int)count);
  return tally_term_of(graph, tally_graph_real(graph, shifted));
}

bool tally_fold_integers(const tally_application *call, int op, tally_term *folded) {
  tally_graph *graph = call->graph;
  int128 x[2] = {0};
  for (int i = 0; i < call->nargs; i++) {
    const tally_node *node = &graph->nodes[call->arg[i].node];
    if (node->op != TALLY_OP_CONSTANT || node->real || call->arg[i].may_wrap) return false;
    x[i] = call->arg[i].type == TALLY_TERM_HUGE ? (int128)(uint64_t)node->source : node->source;
  }
  switch (op) {
  case TALLY_OP_IADD: *folded = constant_term(graph, x[0] + x[1]); return true;
  case TALLY_OP_ISUB: *folded = constant_term(graph, x[0] - x[1]); return true;
  case TALLY_OP_IMUL: *folded = constant_product(graph, x[0], x[1]); return true;
  case TALLY_OP_SHL: *folded = constant_shift(graph, x[0], x[1]); return true;
  case TALLY_OP_INEG: *folded = constant_term(graph, -x[0]); return true;
  case TALLY_OP_IABS: *folded = constant_term(graph, x[0] < 0 ? -x[0] : x[0]); return true;
  default: return false;
  }
}

/* 2^count as a real, or 0 for a negative count: the factor by which `<<` multiplies. It is NaN
 * if the count is, as when that is unknown. */
static int32_t shift_factor(tally_graph *graph, int32_t count) {
  const int32_t zero = tally_graph_real(graph, 0);
  const int32_t capped =
      tally_graph_binary(graph, TALLY_OP_MIN, count, tally_graph_real(graph, LONGEST_SHIFT));
  const int32_t power =
      tally_graph_binary(graph, TALLY_OP_POWER, tally_graph_real(graph, 2), capped);
  const int32_t zero_or_nan = tally_graph_binary(graph, TALLY_OP_MUL, count, zero);
  return tally_graph_select(graph, tally_graph_binary(graph, TALLY_OP_LE, zero, count), power,
                            zero_or_nan);
}

static int32_t combine(tally_graph *graph, tally_op op, int32_t a, int32_t b) {
  return tally_op_table[op].arity == 1 ? tally_graph_unary(graph, op, a)
                                       : tally_graph_binary(graph, op, a, b);
}

/* Returns the estimate `sum` of a and b, or NaN if cancellation has made it useless. An operand
 * beyond 2^110 has a rounding error near 2^63, which hides how often the integer has wrapped. That
 * is tolerated only if the sum is beyond 2^110 too, so that a later cancellation is also refused,
 * and has lost at most 4 bits. */
static int32_t unless_cancelled(tally_graph *graph, int32_t a, int32_t b, int32_t sum) {
  const int32_t size =
      tally_graph_binary(graph, TALLY_OP_MAX, tally_graph_unary(graph, TALLY_OP_ABS, a),
                         tally_graph_unary(graph, TALLY_OP_ABS, b));
  const int32_t left = tally_graph_unary(graph, TALLY_OP_ABS, sum);
  const int32_t largest_exact = tally_graph_real(graph, 0x1p110);
  const int32_t limit = tally_graph_select(
      graph, tally_graph_binary(graph, TALLY_OP_LT, largest_exact, left),
      tally_graph_binary(graph, TALLY_OP_MUL, tally_graph_real(graph, 0x1p4), left), largest_exact);
  return tally_graph_select(graph, tally_graph_binary(graph, TALLY_OP_LT, limit, size),
                            tally_graph_real(graph, NAN), sum);
}

/* Restores the digits that an estimate has lost by cancellation, so that a later product does not
 * magnify its error. The true value is the wrapped integer plus a multiple of 2^64, and the
 * estimate is needed only to tell which multiple. */
static int32_t corrected(tally_graph *graph, int32_t estimate, int32_t wrapped) {
  const int32_t low = tally_graph_unary(graph, TALLY_OP_TO_REAL, wrapped);
  const int32_t lost = tally_graph_binary(graph, TALLY_OP_SUB, estimate, low);
  const int32_t wraps = tally_graph_unary(
      graph, TALLY_OP_ROUND,
      tally_graph_binary(graph, TALLY_OP_MUL, lost, tally_graph_real(graph, 0x1p-64)));
  const int32_t high =
      tally_graph_binary(graph, TALLY_OP_MUL, wraps, tally_graph_real(graph, 0x1p64));
  return tally_graph_binary(graph, TALLY_OP_ADD, high, low);
}

int32_t tally_estimate(tally_graph *graph, tally_op op, tally_term a, tally_term b) {
  const int32_t first = tally_as_real(graph, a);
  const int32_t second = tally_as_real(graph, b);
  const int32_t estimate = combine(graph, real_counterpart(op), first,
                                   op == TALLY_OP_SHL ? shift_factor(graph, second) : second);
  const bool may_cancel = (op == TALLY_OP_IADD || op == TALLY_OP_ISUB) && a.may_wrap && b.may_wrap;
  if (!may_cancel) return estimate;
  const int32_t wrapped = combine(graph, op, a.node, b.node);
  return unless_cancelled(graph, first, second, corrected(graph, estimate, wrapped));
}

/* Whether a new term needs an estimate. Per-element terms get none here; overflow/guard.h handles
 * them. */
static bool needs_estimate(const tally_graph *graph, int32_t node, bool operands_may_wrap) {
  return graph->nodes[node].level != TALLY_PER_ELEMENT &&
         (operands_may_wrap || graph->bounds[node].wraps);
}

tally_term tally_truncated(tally_graph *graph, int32_t real) {
  if (tally_graph_is_constant(graph, real)) {
    const double value = tally_from_bits(graph->nodes[real].source);
    return fabs(value) < 0x1p126 ? constant_term(graph, (int128)value) : tally_term_of(graph, real);
  }
  const tally_node node = {TALLY_OP_TRUNCATE, .arg = {real, TALLY_NONE, TALLY_NONE},
                           .source = TALLY_AS_WRITTEN};
  tally_term term = tally_term_of(graph, tally_graph_operation(graph, node));
  term.may_wrap = needs_estimate(graph, term.node, false);
  term.estimate = real;
  return term;
}

int32_t tally_masked(tally_graph *graph, tally_term value, int32_t mask) {
  if (!value.may_wrap && !graph->bounds[value.node].wraps)
    return tally_graph_binary(graph, TALLY_OP_AND, value.node, mask);
  if (value.may_wrap) /* int() of NaN has no low bits */
    value.node = tally_graph_require(graph, value.node,
                                     tally_graph_unary(graph, TALLY_OP_ISFINITE, value.estimate),
                                     TALLY_INTEGER_FITS, value.place);
  return tally_graph_operation(
      graph,
      (tally_node){TALLY_OP_AND, .arg = {value.node, mask, TALLY_NONE}, .source = TALLY_LOW_BITS});
}

/* Lowers the operations that need only the low bits of an operand: `&` with a mask that is not
 * negative, and `%` by a power of two. Returns TALLY_NONE for any other. */
static int32_t low_bits(tally_graph *graph, tally_op op, tally_term a, tally_term b) {
  if (op == TALLY_OP_AND && tally_is_u64(graph, b)) return tally_masked(graph, a, b.node);
  if (op == TALLY_OP_AND && tally_is_u64(graph, a)) return tally_masked(graph, b, a.node);
  if (op != TALLY_OP_IMOD || !tally_graph_is_constant(graph, b.node) || !tally_is_u64(graph, b))
    return TALLY_NONE;
  const uint64_t divisor = (uint64_t)graph->nodes[b.node].source;
  if (!divisor || divisor & (divisor - 1)) return TALLY_NONE;
  return tally_masked(graph, a, tally_graph_integer(graph, (int64_t)(divisor - 1)));
}

/* Applies an operation to signed integers. A sum or a product whose true value fits is right even
 * if its operands have wrapped, so only the operands of other operations are checked. */
static tally_term arithmetic(tally_graph *graph, tally_op op, tally_term a, tally_term b) {
  const tally_term x = tally_passes_low_bits(op, 0) ? a : tally_checked(graph, a);
  const tally_term y = tally_passes_low_bits(op, 1) ? b : tally_checked(graph, b);
  tally_term term = tally_term_of(graph, combine(graph, op, x.node, y.node));
  term.may_wrap = needs_estimate(graph, term.node, x.may_wrap || y.may_wrap);
  if (term.may_wrap) term.estimate = tally_estimate(graph, op, a, b);
  return term;
}

/* Lowers if() on signed integers. It checks neither branch, since the one that is not taken may
 * overflow. */
static tally_term select_signed(tally_graph *graph, int32_t condition, tally_term a, tally_term b) {
  tally_term term = tally_term_of(graph, tally_graph_select(graph, condition, a.node, b.node));
  term.may_wrap = needs_estimate(graph, term.node, a.may_wrap || b.may_wrap);
  if (!term.may_wrap) return term;
  const int32_t first = tally_as_real(graph, a);
  term.estimate = tally_graph_select(graph, condition, first, tally_as_real(graph, b));
  return term;
}

/* A real with the sign of a - b, or NaN if that is unknown. Estimates that are close may have been
 * rounded into the wrong order, so then the integers themselves are subtracted. */
static int32_t difference(tally_graph *graph, tally_term a, tally_term b) {
  const int32_t first = tally_as_real(graph, a);
  const int32_t rough = tally_graph_binary(graph, TALLY_OP_SUB, first, tally_as_real(graph, b));
  const int32_t magnified = tally_graph_binary(graph, TALLY_OP_MUL, tally_graph_real(graph, 0x1p32),
                                               tally_graph_unary(graph, TALLY_OP_ABS, rough));
  const int32_t apart = tally_graph_binary(
      graph, TALLY_OP_LT, tally_graph_unary(graph, TALLY_OP_ABS, first), magnified);
  return tally_graph_select(graph, apart, rough,
                            tally_as_real(graph, arithmetic(graph, TALLY_OP_ISUB, a, b)));
}

/* Compares two integers that may have wrapped. Where their difference is unknown, both must fit. */
static tally_term compare_readings(tally_graph *graph, tally_op op, tally_term a, tally_term b) {
  const int real_op = tally_op_find(tally_text_of(tally_op_table[op].spelling), 2, true);
  const int32_t gap = difference(graph, a, b);
  const int32_t known = tally_graph_binary(graph, TALLY_OP_EQ, gap, gap);
  const int32_t by_sign = tally_graph_binary(graph, real_op, gap, tally_graph_real(graph, 0));
  const int32_t x = tally_checked(graph, a).node;
  const int32_t exact = tally_graph_binary(graph, op, x, tally_checked(graph, b).node);
  return (tally_term){tally_graph_select(graph, known, by_sign, exact), TALLY_TERM_TRUTH};
}

/* abs, min and max only choose, so they can pass on a value that has wrapped. */
static tally_term choose_reading(tally_graph *graph, tally_op op, tally_term a, tally_term b) {
  if (op == TALLY_OP_IABS) {
    const int32_t negative =
        tally_graph_binary(graph, TALLY_OP_LT, tally_as_real(graph, a), tally_graph_real(graph, 0));
    return select_signed(graph, negative, arithmetic(graph, TALLY_OP_INEG, a, a), a);
  }
  const int32_t less = compare_readings(graph, TALLY_OP_ILT, a, b).node;
  return op == TALLY_OP_IMIN ? select_signed(graph, less, a, b) : select_signed(graph, less, b, a);
}

static bool is_overflowing_reading(const tally_graph *graph, tally_term term) {
  return term.may_wrap && graph->nodes[term.node].level == TALLY_PER_RESULT;
}

tally_term tally_apply_to_integers(tally_graph *graph, tally_op op, tally_term a, tally_term b) {
  const int32_t masked = low_bits(graph, op, a, b);
  if (masked != TALLY_NONE) return tally_unsigned_term(graph, masked);
  if (tally_is_unsigned(a) || tally_is_unsigned(b)) return tally_apply_to_unsigned(graph, op, a, b);
  if (is_overflowing_reading(graph, a) || is_overflowing_reading(graph, b)) {
    if (tally_op_table[op].gives_truth) return compare_readings(graph, op, a, b);
    if (op == TALLY_OP_IABS || op == TALLY_OP_IMIN || op == TALLY_OP_IMAX)
      return choose_reading(graph, op, a, b);
  }
  return arithmetic(graph, op, a, b);
}

tally_term tally_select_integers(tally_graph *graph, int32_t condition, tally_term a,
                                 tally_term b) {
  if (!tally_is_unsigned(a) && !tally_is_unsigned(b)) return select_signed(graph, condition, a, b);
  if (tally_is_u64(graph, a) && tally_is_u64(graph, b))
    return tally_unsigned_term(graph, tally_graph_select(graph, condition, a.node, b.node));
  const tally_term first = tally_widened(graph, a);
  tally_term term = select_signed(graph, condition, first, tally_widened(graph, b));
  term.type = TALLY_TERM_WIDENED;
  return term;
}

/* A wrapped integer is at least 2^64 from its true value, so one within 2^63 of its estimate has
 * not wrapped. */
int32_t tally_is_true_value(tally_graph *graph, tally_term term) {
  const int32_t real = tally_graph_unary(graph, TALLY_OP_TO_REAL, term.node);
  const int32_t gap = tally_graph_binary(graph, TALLY_OP_SUB, term.estimate, real);
  return tally_graph_binary(graph, TALLY_OP_LT, tally_graph_unary(graph, TALLY_OP_ABS, gap),
                            tally_graph_real(graph, 0x1p63));
}

int32_t tally_unwrapped(tally_graph *graph, tally_term term) {
  const int32_t real = tally_graph_unary(graph, TALLY_OP_TO_REAL, term.node);
  return tally_graph_select(graph, tally_is_true_value(graph, term), real, term.estimate);
}

tally_term tally_checked(tally_graph *graph, tally_term term) {
  if (!term.may_wrap) return term;
  term.node = tally_graph_require(graph, term.node, tally_is_true_value(graph, term),
                                  TALLY_INTEGER_FITS, term.place);
  term.may_wrap = false;
  return term;
}
