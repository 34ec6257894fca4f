/* Schemas, plans, blocks and results. */
#ifndef TEST_OBJECTS_H
#define TEST_OBJECTS_H

#include "tally.h"

#include <stddef.h>

/* Each list is NULL, or names with optional types: "x w:f32 id:u64". The default type is f64.
 * "E:f32[3]" is an array parameter of three dimensions. */
tally_schema *test_schema(int ndims, const char *columns, const char *params,
                          const char *block_params);

size_t test_type_size(tally_type type);
const char *test_type_name(tally_type type);

tally_plan *test_plan(const tally_schema *schema, const char *text);
tally_plan *test_plan_with(const tally_schema *schema, const char *text,
                           const tally_plan_options *options);
tally_result *test_result(const tally_plan *plan);
tally_result *test_result_along(const tally_plan *plan, const tally_axes *axes);

/* An empty list. */
tally_blocks *test_blocks(const tally_schema *schema, tally_memory memory);
void test_add_block(tally_blocks *blocks, const tally_block *block);

/* A new result, after one test_reduce. */
tally_result *test_reduced(tally_context *context, const tally_plan *plan,
                           const tally_blocks *blocks, const tally_value *params);

double test_real(tally_result *result, const char *name);
int64_t test_integer(tally_result *result, const char *name);
tally_position test_position(tally_result *result, const char *name);

#endif
