/* What Tally allocates, and what happens when it cannot. */
#include "tools/allocator.h"
#include "tools/sweep.h"

TEST_SUITE(memory);

static const char text[] =
    "y = 2 * x + 1; a = sum(y); v = var(y, w); p = argmax(y); there = at(p, w); n = count(x > 0)";

static test_table *ones(tally_context *context, int64_t count) {
  test_table *table = test_table_create(context, "x w", count);
  fill_reals(table, "x", 1);
  fill_reals(table, "w", 1);
  return table;
}

/* One time step: rebind, reduce with two plans, merge and read. */
static bool take_step(tally_context *context, tally_blocks *blocks, const tally_block *block,
                      int nblocks, tally_result *results[3]) {
  double real = 0;
  tally_position position;
  bool failed = false;
  tally_blocks_clear(blocks);
  for (int b = 0; b < nblocks; b++) failed |= tally_blocks_add(blocks, block, 1, NULL) != TALLY_OK;
  for (int r = 0; r < 3; r++) tally_result_reset(results[r]);
  return !(failed || tally_reduce(context, blocks, NULL, results[0], NULL) ||
           tally_reduce(context, blocks, NULL, results[2], NULL) ||
           tally_result_merge(results[1], results[0], NULL) ||
           tally_result_real(results[1], "v", &real, NULL) ||
           tally_result_position(results[1], "p", &position, NULL));
}

static void check_steady_state(tally_context *context, int64_t count, bool on_host) {
  const test_table *table = ones(context, count);
  const void *x = on_host ? table->columns[0] : test_upload(context, table->columns[0], 8 * count);
  const tally_block block = {.extent = {count}, .views = (const tally_view[]){{x}, {x}}};
  tally_blocks *blocks =
      test_blocks(table->schema, on_host ? TALLY_HOST : test_info(context).memory);
  const tally_plan *plan = test_plan(table->schema, text);
  tally_result *results[] = {test_result(plan), test_result(plan),
                             test_result(test_plan(table->schema, "b = min(w)"))};
  allocator_watch(0);
  bool succeeded = take_step(context, blocks, &block, 3, results);
  cr_expect_gt(allocator_unwatch(), 0, "the interposer misses Tally's allocations");
  const tally_statistics before = test_statistics(context);
  allocator_watch(0);
  for (int nblocks = 1; nblocks <= 3; nblocks++)
    succeeded &= take_step(context, blocks, &block, nblocks, results);
  cr_expect_eq(allocator_unwatch(), 0);
  cr_assert(succeeded);
  cr_expect_eq(test_statistics(context).allocations, before.allocations);
  cr_expect_eq(test_statistics(context).workspace_bytes, before.workspace_bytes);
  EXPECT_REAL(results[1], "a", 9 * (double)count);
}

Test(memory, nothing_is_allocated_in_steady_state) {
  for (int variant = 0; variant < 4; variant++)
    check_steady_state(test_context(NULL), variant & 1 ? many_elements() : 10, variant & 2);
}

static int64_t workspace_for(int64_t count) {
  tally_context *context = test_context(&(tally_context_options){.threads = 2});
  const tally_schema *schema = test_schema(1, "x w", NULL, NULL);
  const tally_view view = {test_upload(context, &(const double){1}, 8), &(const int64_t){0}};
  tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
  test_add_block(blocks,
                 &(tally_block){.extent = {count}, .views = (const tally_view[]){view, view}});
  EXPECT_INTEGER(test_reduced(context, test_plan(schema, text), blocks, NULL), "n", count);
  return test_statistics(context).workspace_bytes;
}

Test(memory, workspace_does_not_grow_with_the_element_count) {
  const int64_t count = test_scale(1 << 22, 1 << 15), bytes = workspace_for(count);
  cr_expect_gt(bytes, 0);
  cr_expect_leq(workspace_for(4 * count), bytes);
}

typedef struct program {
  const tally_schema *schema;
  const char *text;
  const tally_block *list;
  tally_context *context;
  tally_plan *plan;
  tally_blocks *blocks;
  tally_result *result;
  void *array;
} program;

enum { BLOCKS = 40, STEPS = 8 };

static tally_status run_step(program *p, int step, tally_error *error) {
  switch (step) {
  case 0: return tally_context_create(test_target(), NULL, &p->context, error);
  case 1: return tally_plan_create(p->schema, p->text, NULL, &p->plan, error);
  case 2: return tally_blocks_create(p->schema, TALLY_HOST, &p->blocks, error);
  case 3: return tally_blocks_add(p->blocks, p->list, 1, error);
  case 4: return tally_blocks_add(p->blocks, p->list + 1, BLOCKS - 1, error);
  case 5: return tally_result_create(p->plan, &p->result, error);
  case 6: return tally_allocate(p->context, 1000, &p->array, error);
  default: return tally_reduce(p->context, p->blocks, NULL, p->result, error);
  }
}

/* Refuses one allocation of one step, repeats that step, and finishes the program. Returns false if
 * the step makes fewer allocations than that. A leak shows under AddressSanitizer. */
static bool survive_refusal(program p, int refused_step, int64_t refused) {
  for (int step = 0; step < refused_step; step++) ASSERT_OK(run_step(&p, step, &error));
  const program before = p;
  tally_error failure = {0};
  allocator_watch(refused);
  const tally_status status = run_step(&p, refused_step, &failure);
  const bool reached = allocator_unwatch() >= refused;
  test_note("allocation %" PRId64 " of step %d", refused, refused_step);
  if (status != TALLY_OK) {
    cr_assert(reached, "%s", failure.message);
    EXPECT_NO_FAULT(test_error_fault(status, &failure, TALLY_ERROR_MEMORY, "memory"));
    cr_expect_arr_eq(&p, &before, sizeof p, "%s wrote its output", test_current_note());
  }
  for (int step = refused_step + (status == TALLY_OK); step < STEPS; step++)
    ASSERT_OK(run_step(&p, step, &error));
  EXPECT_REAL(p.result, "a", 6 * BLOCKS);
  tally_free(p.context, p.array);
  tally_result_destroy(p.result);
  tally_blocks_destroy(p.blocks);
  tally_plan_destroy(p.plan);
  tally_context_destroy(p.context);
  return reached;
}

Test(memory, every_allocation_may_fail) {
  const test_table *table = ones(test_context(NULL), 2);
  tally_block list[BLOCKS];
  const tally_view views[] = {{table->columns[0]}, {table->columns[1]}};
  for (int b = 0; b < BLOCKS; b++) list[b] = (tally_block){.extent = {2}, .id = b, .views = views};
  test_text long_text = {0}; /* makes the compiler's tables grow */
  for (int k = 0; k < test_scale(300, 3); k++)
    test_append(&long_text, "s%d = sum(x + %d.5)\n", k, k);
  test_append(&long_text, "%s", text);
  const program fresh = {table->schema, long_text.string, list};
  int64_t refusals = 0;
  for (int step = 0; step < STEPS; step++)
    for (int64_t refused = 1; survive_refusal(fresh, step, refused); refused++) refusals++;
  cr_expect_geq(refusals, STEPS - 1);
}

Test(memory, allocations_are_aligned_and_copies_round_trip) {
  tally_context *context = test_context(NULL);
  test_random random = {test_seed(5)};
  const int64_t sizes[] = {1, 63, 4096, 100001, 5 << 20};
  for (int s = 0; s < COUNT_OF(sizes); s++) {
    uint8_t *original = test_array(sizes[s], 1), *returned = test_array(sizes[s] + 1, 1);
    for (int64_t i = 0; i < sizes[s]; i++) original[i] = (uint8_t)test_random_bits(&random);
    const char *placed = test_upload(context, original, sizes[s]);
    cr_expect_eq((uintptr_t)placed % 64, 0);
    const int64_t half = sizes[s] / 2;
    ASSERT_OK(tally_copy_out(context, returned, placed, half, &error));
    ASSERT_OK(tally_copy_out(context, returned + half, placed + half, sizes[s] - half, &error));
    cr_expect(memcmp(returned, original, (size_t)sizes[s]) == 0 && returned[sizes[s]] == 0);
  }
}

Test(memory, an_impossible_allocation_is_an_error) {
  tally_context *context = test_context(NULL);
  void *memory = NULL;
  EXPECT_ERROR(tally_allocate(context, INT64_C(1) << 60, &memory, &error), TALLY_ERROR_MEMORY,
               "memory");
  EXPECT_ERROR(tally_allocate(context, INT64_MAX, &memory, &error), TALLY_ERROR_MEMORY, "memory");
  cr_expect_null(memory);
}
