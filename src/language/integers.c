/* Keeps integer arithmetic from giving a wrapped or rounded number.
 *
 * Constants are folded in 128 bits, and become real if they outgrow 64. Other arithmetic that is
 * not per element is done twice: on wrapping integers, and on reals for an estimate. If the two
 * agree, the integer is the true value. If not, a real use takes the estimate, and an integer use
 * of parameters fails the call. */
#include "language/term.h"
#include "ops/columns.h"

__extension__ typedef __int128 int128;

/* A longer shift makes any integer but 0 infinite. */
enum { LONGEST_SHIFT = 1023 };

/* The same operation on reals, or TALLY_NONE if the one on integers cannot overflow. */
static int real_counterpart(int op) {
  switch (op) {
  case TALLY_OP_IADD: return TALLY_OP_ADD;
  case TALLY_OP_ISUB: return TALLY_OP_SUB;
  case TALLY_OP_IMUL:
  case TALLY_OP_SHL: return TALLY_OP_MUL;
  case TALLY_OP_INEG: return TALLY_OP_NEG;
  case TALLY_OP_IABS: return TALLY_OP_ABS;
  default: return TALLY_NONE;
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

bool tally_fold_integers(const tally_call *call, int op, tally_term *folded) {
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

/* What `<<` multiplies by. */
static int32_t shift_factor(tally_graph *graph, int32_t count) {
  const int32_t zero = tally_graph_real(graph, 0);
  const int32_t capped =
      tally_graph_binary(graph, TALLY_OP_MIN, count, tally_graph_real(graph, LONGEST_SHIFT));
  const int32_t power =
      tally_graph_binary(graph, TALLY_OP_POWER, tally_graph_real(graph, 2), capped);
  return tally_graph_select(graph, tally_graph_binary(graph, TALLY_OP_LT, count, zero), zero,
                            power);
}

static int32_t combine(tally_graph *graph, int op, int32_t a, int32_t b) {
  return tally_op_table[op].arity == 1 ? tally_graph_unary(graph, op, a)
                                       : tally_graph_binary(graph, op, a, b);
}

tally_term tally_apply_to_integers(tally_graph *graph, tally_op op, tally_term a, tally_term b) {
  const int counterpart = real_counterpart(op);
  const bool uniform =
      tally_graph_is_uniform(graph, a.node) && tally_graph_is_uniform(graph, b.node);
  /* Wrapping spoils no sum or product whose true value fits, so a chain is checked at its end. */
  const bool chained = counterpart != TALLY_NONE && uniform && op != TALLY_OP_IABS;
  const int32_t x = chained ? a.node : tally_checked(graph, a).node;
  const int32_t y = chained && op != TALLY_OP_SHL ? b.node : tally_checked(graph, b).node;
  tally_term term = tally_term_of(graph, combine(graph, op, x, y));
  if (counterpart == TALLY_NONE || graph->nodes[term.node].level == TALLY_PER_ELEMENT) return term;

  const int32_t first = tally_as_real(graph, a);
  const int32_t second = tally_as_real(graph, b);
  term.may_wrap = true;
  term.estimate =
      combine(graph, counterpart, first, op == TALLY_OP_SHL ? shift_factor(graph, second) : second);
  return term;
}

/* A parameter may overflow in the branch that is not taken. */
tally_term tally_select_integers(tally_graph *graph, int32_t condition, tally_term a,
                                 tally_term b) {
  tally_term term = tally_term_of(graph, tally_graph_select(graph, condition, a.node, b.node));
  if (!a.may_wrap && !b.may_wrap) return term;
  if (!tally_graph_is_uniform(graph, term.node)) {
    const int32_t first = tally_checked(graph, a).node;
    return tally_term_of(graph,
                         tally_graph_select(graph, condition, first, tally_checked(graph, b).node));
  }
  const int32_t first = tally_as_real(graph, a);
  term.estimate = tally_graph_select(graph, condition, first, tally_as_real(graph, b));
  term.may_wrap = true;
  return term;
}

/* A wrapped integer is at least 2^64 from its true value. */
static int32_t is_true_value(tally_graph *graph, tally_term term) {
  const int32_t real = tally_graph_unary(graph, TALLY_OP_TO_REAL, term.node);
  const int32_t gap = tally_graph_binary(graph, TALLY_OP_SUB, term.estimate, real);
  return tally_graph_binary(graph, TALLY_OP_LT, tally_graph_unary(graph, TALLY_OP_ABS, gap),
                            tally_graph_real(graph, 0x1p63));
}

int32_t tally_unwrapped(tally_graph *graph, tally_term term) {
  const int32_t real = tally_graph_unary(graph, TALLY_OP_TO_REAL, term.node);
  return tally_graph_select(graph, is_true_value(graph, term), real, term.estimate);
}

tally_term tally_checked(tally_graph *graph, tally_term term) {
  if (!term.may_wrap) return term;
  term.node = tally_graph_require(graph, term.node, is_true_value(graph, term), TALLY_INTEGER_FITS,
                                  term.place);
  term.may_wrap = false;
  return term;
}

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
         tally_type_size(graph->schema->columns[load->source].type) < (int)sizeof(int64_t);
}

tally_term tally_integer_remainder(tally_graph *graph, tally_op op, tally_term dividend,
                                   int32_t divisor) {
  const int32_t x = tally_checked(graph, dividend).node;
  const int32_t rounded = tally_graph_binary(graph, op, tally_as_real(graph, dividend), divisor);
  const int32_t whole = is_whole_divisor(graph, divisor);
  const int32_t exact =
      exact_remainder(graph, op, x, tally_graph_unary(graph, TALLY_OP_TRUNCATE, divisor));
  /* A real cannot hold every remainder of so large a divisor. */
  if (tally_graph_is_constant(graph, whole) && graph->nodes[whole].source &&
      fabs(tally_from_bits(graph->nodes[divisor].source)) > 0x1p53)
    return tally_term_of(graph, exact);
  if (is_narrow_column(graph, x)) return tally_term_of(graph, rounded);
  return tally_term_of(
      graph,
      tally_graph_select(graph, whole, tally_graph_unary(graph, TALLY_OP_TO_REAL, exact), rounded));
}
