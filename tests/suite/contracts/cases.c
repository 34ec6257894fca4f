/* Small mesh problems that reduction libraries have got wrong. */
#include "tools/sweep.h"

#include <fenv.h>

TEST_SUITE(cases);

Test(cases, a_result_takes_more_blocks_and_can_be_read_between) {
  test_table *table = test_table_create(test_context(NULL), "x", 3);
  memcpy(table->columns[0], (const double[]){1, 2, 3}, 3 * sizeof(double));
  const tally_plan *plan = test_plan(table->schema, "total = sum(x); centre = mean(x)");
  tally_result *result = test_reduced(table->context, plan, table_part(table, 0, 2), NULL);
  EXPECT_REAL(result, "total", 3);
  EXPECT_REAL(result, "centre", 1.5);
  test_reduce(table->context, table_part(table, 2, 3), NULL, result);
  EXPECT_REAL(result, "total", 6);
  EXPECT_REAL(result, "centre", 2);
}

Test(cases, reading_twice_after_two_threads_gives_the_same) {
  test_table *table =
      test_table_create(test_context(&(tally_context_options){.threads = 2}), "x", many_elements());
  fill_reals(table, "x", 1);
  tally_result *result = test_run(table, "total = sum(x)");
  for (int turn = 0; turn < 2; turn++) EXPECT_REAL(result, "total", (double)table->count);
}

/* Nodal boxes of ones over the nodes 0 to `last`. Neighbours share a node. */
static tally_result *reduce_nodes(tally_context *context, const int64_t *edges, int nblocks,
                                  int64_t last) {
  const tally_schema *schema = test_schema(1, "u owner:u8", "last:i64", NULL);
  tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
  const double *one = test_upload(context, &(const double){1}, sizeof *one);
  for (int b = 0; b < nblocks; b++) {
    const int64_t nodes = edges[b + 1] - edges[b] + 1;
    uint8_t *owner = memset(test_array(nodes, 1), 1, (size_t)nodes);
    owner[0] = b == 0;
    const tally_view views[] = {{one, &(const int64_t){0}}, {test_upload(context, owner, nodes)}};
    test_add_block(
        blocks, &(tally_block){.extent = {nodes}, .origin = {edges[b]}, .id = b, .views = views});
  }
  const tally_plan *plan = test_plan(
      schema, "owned = sum(u where owner)\n"
              "by_domain = sum(u * if(index(0) == 0 or index(0) == last, 0.5, 1) where owner)\n"
              "by_box = sum(u * if(index(0) == lo(0) or index(0) == hi(0), 0.5, 1))");
  return test_reduced(context, plan, blocks, &(tally_value){.integer = last});
}

Test(cases, shared_nodes_count_once_under_any_cut) {
  tally_context *context = test_context(NULL);
  const int64_t spacings[] = {1, 64, 1025};
  for (int variant = 0; variant < 8 * COUNT_OF(spacings); variant++) {
    const int64_t spacing = spacings[variant / 8], last = 4 * spacing;
    int64_t edges[5] = {0};
    int nblocks = 0;
    for (int k = 1; k <= 4; k++)
      if (k == 4 || (variant >> (k - 1) & 1)) edges[++nblocks] = k * spacing;
    tally_result *result = reduce_nodes(context, edges, nblocks, last);
    EXPECT_REAL(result, "owned", (double)last + 1);
    EXPECT_REAL(result, "by_domain", (double)last);
    EXPECT_REAL(result, "by_box", (double)last);
  }
}

/* Reduces and reads `name` with floating-point traps on. */
static double read_with_traps(tally_context *context, const tally_blocks *blocks,
                              const tally_plan *plan, const char *name) {
  tally_result *result = test_result(plan);
  feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  test_reduce(context, blocks, NULL, result);
  const double value = test_real(result, name);
  fedisableexcept(FE_ALL_EXCEPT);
  return value;
}

static void check_weightless(test_table *table) {
  fill_reals(table, "x", 2);
  const tally_plan *plan = test_plan(table->schema, "spread = std(x, w)");
  cr_expect(isnan(read_with_traps(table->context, test_table_blocks(table), plan, "spread")));
}

Test(cases, zero_weights_with_traps_on) { sweep("x w", check_weightless); }

Test(cases, signalling_ghost_cells_with_traps_on) {
  tally_context *context = test_context(NULL);
  const tally_schema *schema = test_schema(2, "u", NULL, NULL);
  const tally_plan *plan = test_plan(schema, "all = sum(u) + var(u) + max(abs(u)) - min(u)");
  const int64_t sides[] = {1, 3, 4, 5, 8, 15, 16, 17, 33, 130};
  for (int s = 0; s < COUNT_OF(sides); s++) {
    const int64_t n = sides[s], row = n + 2;
    double *u = test_array(row * row, sizeof *u);
    for (int64_t k = 0; k < row * row; k++) {
      const bool ghost = k / row % (n + 1) == 0 || k % row % (n + 1) == 0;
      u[k] = ghost ? test_from_bits(0x7ff4000000000000U) : 1;
    }
    const tally_view view = {(double *)test_upload(context, u, 8 * row * row) + row + 1,
                             (const int64_t[]){8, 8 * row}};
    tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
    test_add_block(blocks, &(tally_block){.extent = {n, n}, .views = &view});
    cr_expect_eq(read_with_traps(context, blocks, plan, "all"), (double)(n * n), "side %" PRId64,
                 n);
  }
}
