/* The least and greatest value of an integer node, by interval arithmetic. With them the planner
 * proves most integer arithmetic free of overflow. */
#ifndef TALLY_PLANNER_BOUNDS_H
#define TALLY_PLANNER_BOUNDS_H

#include "plan/plan.h"

typedef struct tally_bounds {
  int64_t lo, hi; /* of the node's 64 bits, read as signed */
  /* The node may hold only the low 64 bits of its true value, because it or an operand that it
   * passes on has overflowed. `lo` and `hi` still hold for those bits. */
  bool wraps;
} tally_bounds;

/* Values for a node's `source`. TALLY_LOW_BITS marks an AND that needs only the low 64 bits of its
 * first operand, which may therefore overflow. TALLY_AS_WRITTEN marks a TRUNCATE that is an int()
 * in the text, and so overflows for a large real; any other TRUNCATE just gives the low bits.
 * TALLY_ESTIMATE marks a LOG whose last digits cannot change a result, so exact mode allows it. */
enum { TALLY_LOW_BITS = 1, TALLY_AS_WRITTEN = 2, TALLY_ESTIMATE = 3 };

#define TALLY_ANY_INTEGER ((tally_bounds){INT64_MIN, INT64_MAX})

/* The bounds of a column's elements. A u64 is read as signed here, so it may be any integer. */
tally_bounds tally_bounds_of_type(tally_type type);

/* The bounds of a node that is not a load, given those of all earlier nodes. A real node, a
 * parameter, an index and a reading may be any integer. */
tally_bounds tally_bounds_of_node(const tally_node *node, const tally_bounds *earlier);

tally_bounds tally_bounds_union(tally_bounds a, tally_bounds b);

/* Whether the low 64 bits of the operation's value depend on no more than those of this operand.
 * Overflow in such an operand does no harm yet. */
bool tally_passes_low_bits(tally_op op, int operand);

#endif
