/* A plan with every kind of sink, and a comparison of a device with the CPU. */
#ifndef TEST_OFFLOAD_COMPARE_H
#define TEST_OFFLOAD_COMPARE_H

#include "support/harness.h"

/* Several lanes in each warp, and far quicker on emu than a full team. */
enum { SMALL_TEAM = 16 };

/* A context with these options, and small teams unless they say otherwise. */
tally_context *device_context(tally_context_options options);

/* Columns x, y, z, u, w and n:i32, of random whole numbers. Sums are exact and extremes tie. */
test_table *mixed_table(tally_context *context, int64_t count);

/* For that table. It fills all eight sinks of one pass. */
extern const char *const mixed_plan;

/* Reals may differ by rounding; integers and positions may not. */
void expect_close(const tally_plan *plan, tally_result *result, tally_result *expected);

/* The CPU's result for the table's host columns, as one block. */
tally_result *cpu_result(const test_table *table, const tally_plan *plan);

/* Runs `text` over the whole table, on its context and on the CPU. */
void expect_as_on_cpu(const test_table *table, const char *text);

#endif
