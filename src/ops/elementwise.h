/* Every operator and function of the plan language. One row here gives the parser its name, the
 * planner its types and cost, and both back ends their kernels. */
#ifndef TALLY_OPS_ELEMENTWISE_H
#define TALLY_OPS_ELEMENTWISE_H

#include "ops/bins.h"
#include "ops/integers.h"
#include "ops/maths.h"
#include "ops/special.h"

/* Whether a + b, or a * b, overflows 64 bits. The tests have no branch, so that loops vectorise. */
TALLY_INLINE bool tally_add_wraps(int64_t a, int64_t b) {
  return ((a ^ tally_wrap_add(a, b)) & (b ^ tally_wrap_add(a, b))) < 0;
}

TALLY_INLINE bool tally_mul_wraps(int64_t a, int64_t b) {
  return __builtin_fabs((double)a * (double)b - (double)tally_wrap_mul(a, b)) > 0x1p62;
}

/* A remainder takes the sign of the divisor, as in Python. */
TALLY_INLINE int64_t tally_integer_mod(int64_t a, int64_t b) {
  if (b == 0 || b == -1) return 0;
  const int64_t r = a % b;
  return r != 0 && (r ^ b) < 0 ? r + b : r;
}

/* The same for reals, from r = fmod(a, b). */
TALLY_INLINE double tally_floor_remainder(double r, double b) {
  if (r == 0) return __builtin_copysign(0.0, b);
  return (r < 0) != (b < 0) ? r + b : r;
}

TALLY_INLINE int64_t tally_truncate(double a) {
  if (a >= 0x1p63) return INT64_MAX;
  if (a >= -0x1p63) return (int64_t)a;
  return a < 0 ? INT64_MIN : 0;
}

/* The low 64 bits of the integer part, or 0 for NaN and the infinities. */
TALLY_INLINE int64_t tally_wrap_truncate(double a) {
  if (__builtin_fabs(a) < 0x1p63) return (int64_t)a;
  const int64_t bits = tally_bits(a);
  const int64_t significand = (bits & ((INT64_C(1) << 52) - 1)) | INT64_C(1) << 52;
  const int64_t size = tally_shift_left(significand, (bits >> 52 & 2047) - (1023 + 52));
  return bits < 0 ? tally_wrap_sub(0, size) : size;
}

/* Converts a u64 to the nearest double. Each 32-bit half converts exactly, so only their sum
 * rounds. Unlike a cast, this vectorises in every instruction set. */
TALLY_INLINE double tally_unsigned_to_real(int64_t a) {
  const double high = tally_from_bits(tally_shift_logical(a, 32) | tally_bits(0x1p84));
  const double low = tally_from_bits((a & UINT32_MAX) | tally_bits(0x1p52));
  return (high - (0x1p84 + 0x1p52)) + low;
}

TALLY_INLINE int64_t tally_unsigned_mod(int64_t a, int64_t b) {
  return b ? (int64_t)((uint64_t)a % (uint64_t)b) : 0;
}

/* Repeated multiplication, in the order in which the planner writes out a small constant power. */
TALLY_INLINE double tally_whole_power(double base, int64_t exponent) {
  double power = 1;
  for (uint64_t left = exponent < 0 ? -(uint64_t)exponent : (uint64_t)exponent; left; left >>= 1) {
    if (left & 1) power *= base;
    base *= base;
  }
  return exponent < 0 ? 1 / power : power;
}

/* A minimum that propagates NaN and puts -0 below +0. The two selections differ only in those
 * cases, where the OR of their bits is a NaN or -0. */
TALLY_INLINE double tally_real_min(double a, double b) {
  return tally_from_bits(tally_bits(a < b ? a : b) | tally_bits(b < a ? b : a));
}

/* Word `index` of the table at `address`, or word `last` if the index is out of range. So it is
 * safe for any index, such as that of an element which is not selected. */
TALLY_INLINE int64_t tally_fetch(int64_t address, int64_t index, int64_t last) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): nodes hold addresses as words
  const tally_word *table = (const tally_word *)(uintptr_t)address;
  return table[(uint64_t)index < (uint64_t)last ? index : last].integer;
}

/* X(name, spelling, arity, operand kind, result kind, cost, value of a, b and c)
 *
 * A spelling may have a REAL and an INTEGER row. Integer operands take the INTEGER row if there is
 * one, and are converted otherwise. A TRUTH result is an integer that is 0 or 1. Rows without a
 * spelling are used by the compiler alone. The cost is roughly in cycles per four elements.
 *
 * Integer rows give the low 64 bits of the true value. language/overflow/guard.h says how the rest
 * is kept from getting lost. */
// clang-format off
#define TALLY_ARITHMETIC_OPS(X)                                                                    \
  X(ADD,      "+",        2, REAL,    REAL,     1, a + b)                                          \
  X(SUB,      "-",        2, REAL,    REAL,     1, a - b)                                          \
  X(MUL,      "*",        2, REAL,    REAL,     1, a * b)                                          \
  X(DIV,      "/",        2, REAL,    REAL,     5, a / b)                                          \
  X(NEG,      "-",        1, REAL,    REAL,     1, -a)                                             \
  X(ABS,      "abs",      1, REAL,    REAL,     1, __builtin_fabs(a))                              \
  X(MIN,      "min",      2, REAL,    REAL,     1, tally_real_min(a, b))                           \
  X(MAX,      "max",      2, REAL,    REAL,     2, -tally_real_min(-a, -b))                        \
  X(SQRT,     "sqrt",     1, REAL,    REAL,     9, __builtin_sqrt(a))                              \
  X(FLOOR,    "floor",    1, REAL,    REAL,     1, __builtin_floor(a))                             \
  X(CEIL,     "ceil",     1, REAL,    REAL,     1, __builtin_ceil(a))                              \
  X(LT,       "<",        2, REAL,    TRUTH,    1, a < b)                                          \
  X(LE,       "<=",       2, REAL,    TRUTH,    1, a <= b)                                         \
  X(EQ,       "==",       2, REAL,    TRUTH,    1, a == b)                                         \
  X(NE,       "!=",       2, REAL,    TRUTH,    1, a != b)                                         \
  X(ISNAN,    "isnan",    1, REAL,    TRUTH,    1, __builtin_isnan(a) != 0)                        \
  X(ISFINITE, "isfinite", 1, REAL,    TRUTH,    1, tally_is_finite(a))                             \
  X(ROUND,    "round",    1, REAL,    REAL,     1, __builtin_rint(a))                              \
  X(SIGN,     "sign",     1, REAL,    REAL,     2, a < 0 ? -1 : a > 0 ? 1 : a + 0.0)               \
  X(HEAVISIDE, "heaviside", 2, REAL,  REAL,     2, a < 0 ? 0 : a > 0 ? 1 : b)                      \
  X(TO_F32,   "",         1, REAL,    REAL,     2, (float)a)                                       \
  X(CAP,      "",         3, REAL,    REAL,     1, tally_bin_cap(a, b, a <= c))                    \
  X(CAP_F32,  "",         3, REAL,    REAL,     3, tally_bin_cap(tally_f32_reach(a), b, a <= c))   \
  X(NEAR_EDGE, "",        3, REAL,    REAL,     2, tally_nearest_edge(a, b, c))                    \
  X(BIN,      "",         3, REAL,    INTEGER,  2, tally_bin(a, b, c))                             \
  X(TRUNCATE, "int",      1, REAL,    INTEGER,  8, tally_wrap_truncate(a))                         \
  X(IADD,     "+",        2, INTEGER, INTEGER,  1, tally_wrap_add(a, b))                           \
  X(ISUB,     "-",        2, INTEGER, INTEGER,  1, tally_wrap_sub(a, b))                           \
  X(IMUL,     "*",        2, INTEGER, INTEGER,  3, tally_wrap_mul(a, b))                           \
  X(INEG,     "-",        1, INTEGER, INTEGER,  1, tally_wrap_sub(0, a))                           \
  X(IABS,     "abs",      1, INTEGER, INTEGER,  1, a < 0 ? tally_wrap_sub(0, a) : a)               \
  X(ISIGN,    "sign",     1, INTEGER, INTEGER,  1, (a > 0) - (a < 0))                              \
  X(IMIN,     "min",      2, INTEGER, INTEGER,  1, a < b ? a : b)                                  \
  X(IMAX,     "max",      2, INTEGER, INTEGER,  1, a > b ? a : b)                                  \
  X(ILT,      "<",        2, INTEGER, TRUTH,    1, a < b)                                          \
  X(ILE,      "<=",       2, INTEGER, TRUTH,    1, a <= b)                                         \
  X(IEQ,      "==",       2, INTEGER, TRUTH,    1, a == b)                                         \
  X(INE,      "!=",       2, INTEGER, TRUTH,    1, a != b)                                         \
  X(AND,      "&",        2, INTEGER, INTEGER,  1, a & b)                                          \
  X(OR,       "|",        2, INTEGER, INTEGER,  1, a | b)                                          \
  X(SHL,      "<<",       2, INTEGER, INTEGER,  1, tally_shift_left(a, b))                         \
  X(SHR,      ">>",       2, INTEGER, INTEGER,  2, a >> ((uint64_t)b < 64 ? b : 63))               \
  X(USHR,     "",         2, INTEGER, INTEGER,  1, tally_shift_logical(a, b))                      \
  X(TO_REAL,  "",         1, INTEGER, REAL,     4, (double)a)                                      \
  X(U_TO_REAL, "",        1, INTEGER, REAL,     2, tally_unsigned_to_real(a))                      \
  X(FLIP,     "",         1, INTEGER, INTEGER,  1, a ^ INT64_MIN)                                  \
  X(FETCH,    "",         3, INTEGER, INTEGER,  6, tally_fetch(a, b, c))                           \
  X(COPY,     "",         1, INTEGER, INTEGER,  1, a)                                              \
  X(SELECT,   "",         3, INTEGER, INTEGER,  2, a != 0 ? b : c)

/* These are long routines of one or two operands: calls on the CPU, and costly in registers on a
 * GPU. From POW on, the last digits are each platform's own, so exact plans take POWER where the
 * exponent is whole. */
#define TALLY_LIBRARY_OPS(X)                                                                       \
  X(IMOD,     "%",        2, INTEGER, INTEGER, 40, tally_integer_mod(a, b))                        \
  X(UMOD,     "",         2, INTEGER, INTEGER, 40, tally_unsigned_mod(a, b))                       \
  X(MOD,      "%",        2, REAL,    REAL,    40, tally_floor_remainder(fmod(a, b), b))           \
  X(FMOD,     "fmod",     2, REAL,    REAL,    35, fmod(a, b))                                     \
  X(POWER,    "",         2, REAL,    REAL,    60, tally_whole_power(a, tally_truncate(b)))        \
  X(POW,      "pow",      2, REAL,    REAL,   130, tally_real_power(a, b))                         \
  X(EXP,      "exp",      1, REAL,    REAL,    25, TALLY_MATHS(exp)(a))                            \
  X(LOG,      "log",      1, REAL,    REAL,    45, TALLY_MATHS(log)(a))                            \
  X(LOG10,    "log10",    1, REAL,    REAL,    45, TALLY_MATHS(log10)(a))                          \
  X(SIN,      "sin",      1, REAL,    REAL,    25, TALLY_MATHS(sin)(a))                            \
  X(COS,      "cos",      1, REAL,    REAL,    25, TALLY_MATHS(cos)(a))                            \
  X(TAN,      "tan",      1, REAL,    REAL,    60, TALLY_MATHS(tan)(a))                            \
  X(ASIN,     "asin",     1, REAL,    REAL,    45, TALLY_MATHS(asin)(a))                           \
  X(ACOS,     "acos",     1, REAL,    REAL,    45, TALLY_MATHS(acos)(a))                           \
  X(ATAN,     "atan",     1, REAL,    REAL,    55, TALLY_MATHS(atan)(a))                           \
  X(ATAN2,    "atan2",    2, REAL,    REAL,    70, TALLY_MATHS(atan2)(a, b))                       \
  X(TANH,     "tanh",     1, REAL,    REAL,    70, TALLY_MATHS(tanh)(a))                           \
  X(ERF,      "erf",      1, REAL,    REAL,   150, TALLY_MATHS(erf)(a))                            \
  X(SINH,     "sinh",     1, REAL,    REAL,    65, TALLY_MATHS(sinh)(a))                           \
  X(COSH,     "cosh",     1, REAL,    REAL,    65, TALLY_MATHS(cosh)(a))                           \
  X(ASINH,    "asinh",    1, REAL,    REAL,   145, TALLY_MATHS(asinh)(a))                          \
  X(ACOSH,    "acosh",    1, REAL,    REAL,   125, TALLY_MATHS(acosh)(a))                          \
  X(ATANH,    "atanh",    1, REAL,    REAL,    75, TALLY_MATHS(atanh)(a))                          \
  X(LOG2,     "log2",     1, REAL,    REAL,    45, TALLY_MATHS(log2)(a))                           \
  X(LOG1P,    "log1p",    1, REAL,    REAL,    50, TALLY_MATHS(log1p)(a))                          \
  X(EXPM1,    "expm1",    1, REAL,    REAL,    55, TALLY_MATHS(expm1)(a))                          \
  X(CBRT,     "cbrt",     1, REAL,    REAL,    90, TALLY_MATHS(cbrt)(a))                           \
  X(HYPOT,    "hypot",    2, REAL,    REAL,    50, TALLY_MATHS(hypot)(a, b))                       \
  X(JN,       "jn",       2, REAL,    REAL,   250, tally_bessel_j(a, b))                           \
  X(YN,       "yn",       2, REAL,    REAL,   250, tally_bessel_y(a, b))                           \
  X(ELLINT_1, "comp_ellint_1", 1, REAL, REAL, 250, tally_elliptic(a, false))                       \
  X(ELLINT_2, "comp_ellint_2", 1, REAL, REAL, 250, tally_elliptic(a, true))
// clang-format on

#define TALLY_OPS(X) TALLY_ARITHMETIC_OPS(X) TALLY_LIBRARY_OPS(X)

/* FETCH, COPY and SELECT move bits, so they serve reals as well. */
typedef enum tally_op {
#define TALLY_OP_NAME(name, ...) TALLY_OP_##name,
  TALLY_OPS(TALLY_OP_NAME)
#undef TALLY_OP_NAME
  /* Gives its first operand. If the second is false, the call fails; see plan/requirements.h. */
  TALLY_OP_REQUIRE,
  /* Reads an array parameter at up to three coordinates. Its `source` is in ops/arrays.h. */
  TALLY_OP_LOOKUP,
  /* The rest take no operands. Each has a `source`, described beside it. */
  TALLY_OP_CONSTANT,    /* the bits of the value */
  TALLY_OP_PARAM,       /* the number of a call parameter */
  TALLY_OP_BLOCK_PARAM, /* the number of a block parameter */
  TALLY_OP_LO,          /* a dimension */
  TALLY_OP_HI,          /* a dimension */
  TALLY_OP_SHARE,       /* none */
  TALLY_OP_INDEX,       /* a dimension */
  TALLY_OP_LOAD,        /* a column (tally_graph_read_by), widened to its own kind */
  TALLY_OP_LOAD_REAL,   /* an integer column, converted to real */
  TALLY_OP_READING,     /* the number of a reading: a value finished from an accumulator */
  /* Only in the expression graph: an accumulator, whose `source` is its primitive. */
  TALLY_OP_ACCUMULATOR,
  /* Only in a program: the operands of the sink numbered `source` are now in their slots. */
  TALLY_OP_SINK,
  /* Only in a compound plan's own nodes. CELL is a cell's number along the key `source`. EDGE does
   * take operands: it is edge a, between the bounds b and c, of the bins `source`. */
  TALLY_OP_CELL,
  TALLY_OP_EDGE
} tally_op;

enum { TALLY_NOPS = TALLY_OP_REQUIRE };

TALLY_INLINE bool tally_op_is_arithmetic(tally_op op) { return op < TALLY_OP_IMOD; }

TALLY_INLINE bool tally_op_is_library(tally_op op) {
  return op >= TALLY_OP_IMOD && (int)op < TALLY_NOPS;
}

/* Whether the operation's last digits may differ between platforms. */
TALLY_INLINE bool tally_op_varies(tally_op op) {
  return op >= TALLY_OP_POW && (int)op < TALLY_NOPS;
}

/* The C type and the field of tally_word for each kind in the table. */
#define TALLY_CTYPE_REAL double
#define TALLY_CTYPE_INTEGER int64_t
#define TALLY_CTYPE_TRUTH int64_t
#define TALLY_FIELD_REAL real
#define TALLY_FIELD_INTEGER integer
#define TALLY_FIELD_TRUTH integer

/* tally_op_ADD(a, b, c) and so on. Operands beyond the arity are ignored. */
#define TALLY_OP_FUNCTION(name, spelling, arity, in, out, cost, value)                             \
  TALLY_INLINE TALLY_CTYPE_##out tally_op_##name(TALLY_CTYPE_##in a, TALLY_CTYPE_##in b,           \
                                                 TALLY_CTYPE_##in c) {                             \
    (void)b, (void)c;                                                                              \
    return value;                                                                                  \
  }
TALLY_OPS(TALLY_OP_FUNCTION)
#undef TALLY_OP_FUNCTION

/* Loads and indices cost 1. */
TALLY_INLINE int tally_op_cost(tally_op op) {
#define TALLY_OP_COST(name, spelling, arity, in, out, cost, value) cost,
  static const unsigned char costs[TALLY_NOPS] = {TALLY_OPS(TALLY_OP_COST)};
#undef TALLY_OP_COST
  return (int)op < TALLY_NOPS ? costs[op] : 1;
}

TALLY_INLINE int tally_op_arity(tally_op op) {
#define TALLY_OP_ARITY(name, spelling, arity, ...) arity,
  static const unsigned char arities[TALLY_NOPS] = {TALLY_OPS(TALLY_OP_ARITY)};
#undef TALLY_OP_ARITY
  return arities[op];
}

/* Applies an operation of the table to one element. */
TALLY_INLINE tally_word tally_op_apply(tally_op op, tally_word a, tally_word b, tally_word c) {
  switch (op) {
#define TALLY_OP_CASE(name, spelling, arity, in, out, ...)                                         \
  case TALLY_OP_##name:                                                                            \
    return (tally_word){.TALLY_FIELD_##out = tally_op_##name(                                      \
                            a.TALLY_FIELD_##in, b.TALLY_FIELD_##in, c.TALLY_FIELD_##in)};
    TALLY_OPS(TALLY_OP_CASE)
#undef TALLY_OP_CASE
  case TALLY_OP_REQUIRE: return a; /* plan/requirements.c checks the condition */
  default: TALLY_UNREACHABLE();
  }
}

#endif
