/* Data that is hard to sum, and the plans that the tests of exact mode run on it. */
#ifndef TEST_EXACT_SAMPLES_H
#define TEST_EXACT_SAMPLES_H

#include "support/harness.h"

typedef struct family {
  const char *name;
  double (*draw)(test_random *random, int64_t i);
} family;

/* The list ends with a NULL name. */
extern const family families[];
const family *family_named(const char *name);

/* Columns x and y of the family, weights w from its magnitudes, and a mask `keep` of 0 and 1. */
test_table *sample_table(tally_context *context, const family *kind, int64_t count,
                         test_random *random);

/* On the target under test. On emu its teams are small, so that each thread meets many elements. */
tally_context *exact_context(void);

/* One thread with the baseline instruction set. */
tally_context *reference_context(void);

tally_plan *exact_plan(const tally_schema *schema, const char *text);

/* Like test_run, in exact mode. */
tally_result *exact_run(const test_table *table, const char *text);

/* Both results pack to the same bytes. */
#define EXPECT_SAME_BYTES(result, expected) EXPECT_NO_FAULT(bytes_fault(result, expected))
const char *bytes_fault(const tally_result *result, const tally_result *expected);

#endif
