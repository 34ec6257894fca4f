/* Interval arithmetic for each integer operation, in 128 bits so that overflow shows. */
#include "planner/bounds.h"

#include "ops/columns.h"
#include "planner/graph.h"

__extension__ typedef __int128 int128;

/* Wide enough for the true value of any one operation. */
typedef struct interval {
  int128 lo, hi;
} interval;

static int128 least(int128 a, int128 b) { return a < b ? a : b; }
static int128 most(int128 a, int128 b) { return a > b ? a : b; }

tally_bounds tally_bounds_union(tally_bounds a, tally_bounds b) {
  return (tally_bounds){(int64_t)least(a.lo, b.lo), (int64_t)most(a.hi, b.hi), a.wraps || b.wraps};
}

tally_bounds tally_bounds_of_type(tally_type type) {
  if (tally_type_is_real(type) || tally_type_size(type) == sizeof(int64_t))
    return TALLY_ANY_INTEGER;
  return (tally_bounds){tally_type_lowest(type), tally_type_highest(type)};
}

static interval product(interval a, interval b) {
  const int128 corners[] = {a.lo * b.lo, a.lo * b.hi, a.hi * b.lo, a.hi * b.hi};
  return (interval){least(least(corners[0], corners[1]), least(corners[2], corners[3])),
                    most(most(corners[0], corners[1]), most(corners[2], corners[3]))};
}

/* The bounds of a << count. A negative count gives 0, and any count above 63 overflows if a is not
 * 0. */
static interval shifted_left(interval a, interval count) {
  if (count.hi > 63)
    return (interval){a.lo < 0 ? -(int128)UINT64_MAX : 0, a.hi > 0 ? UINT64_MAX : 0};
  return product(a, (interval){count.lo < 0 ? 0 : (int128)1 << count.lo,
                               count.hi < 0 ? 0 : (int128)1 << count.hi});
}

static interval shifted_right(interval a, interval count, bool logical) {
  const int places = (int)least(most(count.lo, 0), 63);
  if (logical && a.lo < 0)
    return places ? (interval){0, UINT64_MAX >> places} : (interval){INT64_MIN, INT64_MAX};
  return (interval){least(a.lo >> places, 0), most(a.hi >> places, 0)};
}

/* Bounds for any integer that takes each of its bits from a or from b. */
static interval mixed_bits(interval a, interval b) {
  const int128 lowest = least(a.lo, b.lo);
  const uint64_t largest = (uint64_t)most(most(a.hi, b.hi), ~lowest);
  const int128 ones = largest ? UINT64_MAX >> __builtin_clzll(largest) : 0;
  return (interval){lowest < 0 ? ~ones : 0, ones};
}

static interval masked(interval a, interval b) {
  if (a.lo < 0 && b.lo < 0) return mixed_bits(a, b);
  return (interval){0, least(a.lo < 0 ? b.hi : a.hi, b.lo < 0 ? a.hi : b.hi)};
}

/* Flipping the sign bit keeps the order among integers of one sign. */
static interval flipped(interval a) {
  if (a.lo < 0 && a.hi >= 0) return (interval){INT64_MIN, INT64_MAX};
  return (interval){(int64_t)a.lo ^ INT64_MIN, (int64_t)a.hi ^ INT64_MIN};
}

static interval unsigned_remainder(interval a, interval b) {
  if (b.lo >= 0) return (interval){0, most(b.hi - 1, 0)};
  return a.lo >= 0 ? (interval){0, a.hi} : (interval){INT64_MIN, INT64_MAX};
}

static interval true_interval(const tally_node *node, interval a, interval b, interval c) {
  switch (node->op) {
  case TALLY_OP_CONSTANT: return (interval){node->source, node->source};
  case TALLY_OP_IADD: return (interval){a.lo + b.lo, a.hi + b.hi};
  case TALLY_OP_ISUB: return (interval){a.lo - b.hi, a.hi - b.lo};
  case TALLY_OP_IMUL: return product(a, b);
  case TALLY_OP_INEG: return (interval){-a.hi, -a.lo};
  case TALLY_OP_IABS: return (interval){0, most(-a.lo, a.hi)};
  case TALLY_OP_ISIGN: return (interval){-1, 1};
  case TALLY_OP_IMIN: return (interval){least(a.lo, b.lo), least(a.hi, b.hi)};
  case TALLY_OP_IMAX: return (interval){most(a.lo, b.lo), most(a.hi, b.hi)};
  case TALLY_OP_IMOD: return (interval){least(b.lo + 1, 0), most(b.hi - 1, 0)};
  case TALLY_OP_UMOD: return unsigned_remainder(a, b);
  case TALLY_OP_FLIP: return flipped(a);
  case TALLY_OP_TRUNCATE: /* a real may be too large */
    return (interval){INT64_MIN, node->source == TALLY_AS_WRITTEN ? UINT64_MAX : INT64_MAX};
  case TALLY_OP_AND: return masked(a, b);
  case TALLY_OP_OR: return mixed_bits(a, b);
  case TALLY_OP_SHL: return shifted_left(a, b);
  case TALLY_OP_SHR:
  case TALLY_OP_USHR: return shifted_right(a, b, node->op == TALLY_OP_USHR);
  case TALLY_OP_BIN: return (interval){-1, node->source};
  case TALLY_OP_LOOKUP:
    if (tally_lookup_is_outside(tally_lookup_kind(node->source))) return (interval){0, 1};
    break;
  case TALLY_OP_SELECT: return (interval){least(b.lo, c.lo), most(b.hi, c.hi)};
  case TALLY_OP_COPY:
  case TALLY_OP_REQUIRE: return a;
  default: break; /* what follows is true of any operation */
  }
  const bool truth = (int)node->op < TALLY_NOPS && tally_op_table[node->op].gives_truth;
  return truth ? (interval){0, 1} : (interval){INT64_MIN, INT64_MAX};
}

bool tally_passes_low_bits(tally_op op, int operand) {
  switch (op) {
  case TALLY_OP_IADD:
  case TALLY_OP_ISUB:
  case TALLY_OP_IMUL:
  case TALLY_OP_INEG:
  case TALLY_OP_COPY: return true;
  case TALLY_OP_SHL: return operand == 0;
  case TALLY_OP_SELECT: return operand != 0;
  default: return false; /* safe for any operation: its operands are then checked for overflow */
  }
}

tally_bounds tally_bounds_of_node(const tally_node *node, const tally_bounds *earlier) {
  if (node->real) return TALLY_ANY_INTEGER;
  interval of[3] = {0};
  bool wraps = false;
  for (int i = 0; i < 3 && node->arg[i] != TALLY_NONE; i++) {
    const tally_bounds operand = earlier[node->arg[i]];
    of[i] = (interval){operand.lo, operand.hi};
    wraps = wraps || (operand.wraps && tally_passes_low_bits(node->op, i));
  }
  const interval own = true_interval(node, of[0], of[1], of[2]);
  if (own.lo < INT64_MIN || own.hi > INT64_MAX) return (tally_bounds){INT64_MIN, INT64_MAX, true};
  return (tally_bounds){(int64_t)own.lo, (int64_t)own.hi, wraps};
}
