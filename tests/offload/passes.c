/* Plans that do not fit one pass, or team memory. */
#include "compare.h"

TEST_SUITE(passes);

static int64_t passes_of(const test_table *table, const char *text) {
  const tally_statistics before = test_statistics(table->context);
  expect_as_on_cpu(table, text);
  const tally_statistics after = test_statistics(table->context);
  cr_expect_eq(after.launches - before.launches, after.passes - before.passes);
  return after.passes - before.passes;
}

static const char *many_sums(int count) {
  test_text text = {0};
  for (int i = 0; i < count; i++) test_append(&text, "s%d = sum(x * %d + y)\n", i, i + 2);
  return text.string;
}

Test(passes, a_pass_takes_32_scalars) {
  const test_table *table = mixed_table(device_context((tally_context_options){0}), 700);
  cr_expect_eq(passes_of(table, mixed_plan), 1);
  cr_expect_eq(passes_of(table, many_sums(32)), 1);
  cr_expect_eq(passes_of(table, many_sums(33)), 2);
  cr_expect_eq(passes_of(table, many_sums(100)), 4);
}

Test(passes, the_beam_preset_takes_one) {
  tally_context *context = device_context((tally_context_options){0});
  const test_table *table = test_table_create(context, "x y t px py pt sx sy sz w", 900);
  test_random random = {test_seed(1)};
  for (int c = 0; c < table->schema->ncolumns; c++)
    for (int i = 0; i < table->count; i++)
      ((double *)table->columns[c])[i] = test_random_uniform(&random);
  const char *text = NULL;
  ASSERT_OK(tally_preset("beam", &text, &error));
  cr_expect_eq(passes_of(table, text), 1);
}

Test(passes, one_covariance_matrix_may_span_several) {
  test_text text = {0};
  for (int i = 0; i < 14; i++)
    for (int j = i; j < 14; j++)
      test_append(&text, "c%d_%d = cov(x + y / %d, x + y / %d, w)\n", i, j, i + 2, j + 2);
  const test_table *table = mixed_table(device_context((tally_context_options){0}), 700);
  cr_expect_gt(passes_of(table, text.string), 1);
}

/* Two blocks have the same id and indices, so only their order can break the tie. */
Test(passes, the_values_at_one_position_all_come_from_one_element) {
  enum { COUNT = 900, VALUES = 70 };
  tally_context *context = device_context((tally_context_options){0});
  const tally_schema *schema = test_schema(1, "x", NULL, "tag");
  const tally_view view = {test_upload(context, test_array(COUNT, 8), COUNT * 8)};
  tally_blocks *blocks = test_blocks(schema, TALLY_DEVICE);
  for (int b = 1; b <= 3; b++)
    test_add_block(blocks, &(tally_block){{COUNT}, .views = &view, .params = &(tally_value){b}});
  test_text text = {0};
  test_append(&text, "p = argmax(x)\n");
  for (int i = 0; i < VALUES; i++) test_append(&text, "v%d = at(p, x + tag * %d)\n", i, i + 1);
  tally_result *result = test_reduced(context, test_plan(schema, text.string), blocks, NULL);
  cr_expect_eq(test_statistics(context).passes, 2);
  for (int i = 0; i < VALUES; i++) EXPECT_REAL(result, test_format("v%d", i), i + 1);
}

/* Every term is used forwards and then backwards, so all of them are live at once. */
static const char *many_slots(int count) {
  test_text text = {0};
  for (int i = 0; i < count; i++) test_append(&text, "t%d = x * %d + n\n", i, i + 2);
  test_append(&text, "f0 = y\n");
  for (int i = 0; i < 2 * count; i++)
    test_append(&text, "f%d = t%d - f%d\n", i + 1, i < count ? i : (7 * i) % count, i);
  test_append(&text, "s = sum(f%1$d); p = argmax(f%1$d); m = mean(f%1$d, w)", 2 * count);
  return text.string;
}

Test(passes, tiles_shrink_and_then_leave_team_memory) {
  tally_context *context = device_context((tally_context_options){0});
  const test_table *table = mixed_table(context, 600);
  const int counts[] = {15, 30, 80, 90, 6000};
  int64_t workspace = 0;
  for (int c = 0; c < COUNT_OF(counts); c++) {
    test_note("%d live values", counts[c]);
    workspace = test_statistics(context).workspace_bytes;
    cr_expect_eq(passes_of(table, many_slots(counts[c])), 1);
  }
  const tally_statistics last = test_statistics(context);
  cr_expect_gt(last.workspace_bytes - workspace, 6000 * last.tile * 8);
}
