/* Random plans on random data, against the scalar reference. A failure prints its seed, and
 * TALLY_TEST_SEED makes that case the first. TALLY_TEST_ROUNDS multiplies the number of cases. */
#include "reference.h"

#include <stdlib.h>

TEST_SUITE(property);

/* Adds the blocks in a few calls, some of them through a merge. */
static tally_result *reduce_in_parts(test_random *random, tally_context *context,
                                     const tally_plan *plan, const mesh *data) {
  const int64_t nparts = test_random_one_in(random, 3) ? 3 : 1;
  const int64_t *edges = test_random_edges(random, data->nblocks, nparts);
  tally_result *result = test_result(plan);
  for (int64_t p = 0; p < nparts; p++) {
    tally_blocks *blocks = test_blocks(data->schema, data->memory);
    ASSERT_OK(tally_blocks_add(blocks, data->blocks + edges[p], edges[p + 1] - edges[p], &error));
    if (test_random_one_in(random, 2))
      test_reduce(context, blocks, data->params, result);
    else
      ASSERT_OK(
          tally_result_merge(result, test_reduced(context, plan, blocks, data->params), &error));
  }
  return result;
}

static void keep_where(mesh *data, const expression *condition) {
  int64_t kept = 0;
  for (int64_t i = 0; i < data->count; i++)
    if (evaluate(condition, &data->elements[i]).real != 0)
      data->elements[kept++] = data->elements[i];
  data->count = kept;
}

static void check_case(tally_context *const *contexts, int ncontexts, uint64_t seed,
                       int64_t most_elements, int most_outputs) {
  test_random random = {seed};
  const int64_t chosen = test_random_between(&random, 0, ncontexts - 1);
  mesh data = random_mesh(&random, contexts[chosen], most_elements);
  test_text text = {0};
  expression_source source = {&random, data.schema, &text};
  while (test_random_one_in(&random, 4)) {
    const expression *condition = random_condition(&source);
    test_append(&text, "where %s\n", condition->text);
    keep_where(&data, condition);
  }
  const int64_t count = test_random_between(&random, 1, most_outputs);
  reduction *reductions = test_array(count, sizeof *reductions);
  for (int r = 0; r < count; r++) reductions[r] = random_reduction(&source, test_format("r%d", r));
  test_note("TALLY_TEST_SEED=%" PRIu64 ", context %" PRId64 "\n%s%s", seed, chosen, text.string,
            data.description.string);
  tally_result *result =
      reduce_in_parts(&random, contexts[chosen], test_plan(data.schema, text.string), &data);
  for (int r = 0; r < count; r++)
    expect_reduction(result, &reductions[r], data.elements, data.count);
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
  const char *rounds = getenv("TALLY_TEST_ROUNDS");
  if (rounds) count *= strtol(rounds, NULL, 10);
  cr_assert_gt(count, 0);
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
