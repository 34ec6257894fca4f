/* Random plans on random data, against the scalar reference. A failure prints its seed, and
 * TALLY_TEST_SEED makes that case the first. TALLY_TEST_ROUNDS multiplies the number of cases. */
#include "property/random.h"
#include "reference/check.h"

TEST_SUITE(property);

/* Adds the blocks in a few calls, some of them through a merge. */
static tally_result *reduce_in_parts(test_random *random, tally_context *context,
                                     const tally_plan *plan, const dataset *data) {
  const int64_t nparts = test_random_one_in(random, 3) ? 3 : 1;
  const int64_t *edges = test_random_edges(random, data->nblocks, nparts);
  tally_result *result = test_result(plan);
  for (int64_t p = 0; p < nparts; p++) {
    tally_blocks *blocks = test_blocks(data->schema, data->memory);
    ASSERT_OK(tally_blocks_add(blocks, data->list + edges[p], edges[p + 1] - edges[p], &error));
    if (test_random_one_in(random, 2))
      test_reduce(context, blocks, data->params, result);
    else
      ASSERT_OK(
          tally_result_merge(result, test_reduced(context, plan, blocks, data->params), &error));
  }
  return result;
}

static void check_case(tally_context *const *contexts, int ncontexts, uint64_t seed,
                       int64_t most_elements, int most_outputs) {
  test_random random = {seed};
  const int64_t chosen = test_random_between(&random, 0, ncontexts - 1);
  const dataset data = random_mesh(&random, contexts[chosen], most_elements);
  plan_writer writer = {&random, data.schema};
  while (test_random_one_in(&random, 4)) {
    const term condition = random_condition(&writer);
    test_append(&writer.text, "where %s\n", condition.text);
  }
  const int64_t count = test_random_between(&random, 1, most_outputs);
  for (int r = 0; r < count; r++) append_random_reduction(&writer, test_format("r%d", r));
  test_note("TALLY_TEST_SEED=%" PRIu64 ", context %" PRId64, seed, chosen);
  const tally_plan *plan = test_plan(data.schema, writer.text.string);
  check_result(&(query){&data, writer.text.string}, plan,
               reduce_in_parts(&random, contexts[chosen], plan, &data));
}

/* The contexts serve every case, so that whatever one call leaves behind meets the next. */
static void check_cases(uint64_t first_seed, int64_t count, int64_t most_elements,
                        int most_outputs) {
  const tally_context_options options[] = {{0},
                                           {.threads = 1, .tile = 16},
                                           {.threads = 3, .tile = 100, .stream_bytes = 1 << 16},
                                           {.threads = 5, .tile = 512}};
  tally_context *contexts[COUNT_OF(options)];
  for (int c = 0; c < COUNT_OF(options); c++) contexts[c] = test_context(&options[c]);
#ifdef TALLY_SANITIZED
  count = (count + 2) / 3; /* each case takes several times as long */
#endif
  count = test_rounds(count);
  for (int64_t c = 0; c < count; c++) {
    const size_t mark = test_mark();
    check_case(contexts, COUNT_OF(contexts), test_seed(first_seed) + (uint64_t)c, most_elements,
               most_outputs);
    test_release(mark);
  }
}

Test(property, small_data) { check_cases(1000000, test_scale(1500, 100), 200, 8); }
Test(property, several_tiles) { check_cases(2000000, test_scale(250, 40), 6000, 8); }
Test(property, several_threads) {
  check_cases(3000000, test_scale(8, 4), test_scale(200000, 40000), 5);
}
Test(property, many_outputs) { check_cases(4000000, test_scale(60, 10), 1500, 80); }
