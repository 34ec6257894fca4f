/* Axis and keyed reductions of a three-dimensional field, on a device and on the CPU. */
#ifndef TEST_OFFLOAD_GROUPED_H
#define TEST_OFFLOAD_GROUPED_H

#include "compare.h"

/* Fill in the first group, and call grouped_create. The columns are x:f32, y and k:i32, in C order.
 * All hold small whole numbers, so sums are exact; k is from 0 to 6. */
typedef struct grouped {
  tally_context *context;
  int64_t extent[3];
  int64_t side; /* of the boxes; 0 for one box. Their parameter `level` is 0, 1, 2, 0, ... */
  bool streamed, host_outputs;

  const tally_schema *schema;
  tally_blocks *blocks, *host_blocks;
  tally_context *cpu;
} grouped;

void grouped_create(grouped *field);

/* Has every primitive but the exact sum, and more outputs than a launch can carry. */
extern const char *const every_primitive;

/* Runs the plan into poisoned arrays, and compares each cell with the CPU's. `kept` has the digits
 * of the dimensions to keep. Returns what the reduction alone added to the context's counts. */
tally_statistics expect_table(const grouped *field, const char *text, const char *kept);

/* A context with TALLY_STRATEGY set to this. */
tally_context *forced_context(const char *strategy, tally_context_options options);

#endif
