/* The data that fuzzed plans run on, and what is done with any result. */
#ifndef TEST_FUZZ_SAMPLE_H
#define TEST_FUZZ_SAMPLE_H

#include <stdbool.h>
#include <stddef.h>
#include <tally.h>

enum { SAMPLE_CELLS = 64 }; /* in all tables of a plan that is run */

extern const tally_schema sample_schema;
extern const tally_value sample_params[];
extern const tally_axes sample_axes;

tally_context *sample_context(void);
const tally_blocks *sample_blocks(void);

/* Reads every output, packs and unpacks the result, and merges it with itself. */
void use_result(const tally_plan *plan, tally_result *result);

static inline void require(bool holds) {
  if (!holds) __builtin_trap();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
