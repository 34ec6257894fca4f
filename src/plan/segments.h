/* Labels for the pieces of a plan's states, by which a packed result opens with an edited plan.
 *
 * A segment is some consecutive words of one cell's state: an accumulator's header, or its words
 * for one extra or one pair. Its label is a hash of what it holds: the primitive, its operands as
 * expressions of named columns and parameters, and the table's keys. So the names of outputs, the
 * order of the text and the arithmetic on readings leave no trace in it. Segments with equal labels
 * hold equal values. */
#ifndef TALLY_PLAN_SEGMENTS_H
#define TALLY_PLAN_SEGMENTS_H

#include <stdint.h>

typedef struct tally_segment {
  uint64_t label;
  int32_t part;          /* of a compound plan, or 0 */
  int32_t offset, words; /* in a state of the extended plan */
} tally_segment;

typedef struct tally_segments {
  uint64_t *labels;      /* in the order of the states; none if the plan is staged */
  tally_segment *sorted; /* by label */
  int32_t count;
  uint64_t set; /* a hash of all labels that ignores their order */
} tally_segments;

#endif
