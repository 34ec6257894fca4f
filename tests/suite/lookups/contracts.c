/* What is refused about array parameters, and what results make of them. */
#include "lookups/particles.h"

TEST_SUITE(array_params);

static const double LINE[] = {0, 1, 2, 3};

Test(array_params, mistakes_in_the_text_are_explained) {
  const tally_schema *schema = test_schema(1, "x k:i32", "E:f64[2] n:i32[1] c", NULL);
  const char *cases[][2] = {{"s = sum(E)", "'E' is an array, and not a number"},
                            {"s = sum(x) * n", "'n' is an array"},
                            {"s = sum(E[k])", "'E' takes 2 subscripts, not 1"},
                            {"s = sum(n[x])", "is real, and must be an integer"},
                            {"s = sum(interp(E, 1, x))", "'E' has 2 dimensions"},
                            {"s = sum(interp(c, 1, x))", "argument 1 of interp() must be an array"},
                            {"s = sum(interp(E, 4, x, x))", "0, 1, 2 or 3"},
                            {"s = sum(interp(E, k, x, x))", "0, 1, 2 or 3"},
                            {"s = sum(interp(n, 1, x))", "needs an array of reals"},
                            {"s = sum(interp(E, 1))", "takes 3 to 5 arguments"},
                            {"s = sum(lookup(x, n, E))", "needs an array with 1"},
                            {"s = sum(lookup(n, n, n))", "'n' is an array"}};
  for (int c = 0; c < COUNT_OF(cases); c++) {
    tally_plan *plan = NULL;
    test_note("%s", cases[c][0]);
    EXPECT_ERROR(tally_plan_create(schema, cases[c][0], NULL, &plan, &error), TALLY_ERROR_PLAN,
                 cases[c][1]);
  }
}

Test(array_params, bad_descriptions_are_refused) {
  tally_context *context = test_context(NULL);
  const test_table *table = particles(context, "k:i32", "E:f64[1] c", 3);
  const tally_blocks *blocks = test_table_blocks(table);
  tally_result *result = test_result(test_plan(table->schema, "s = sum(c * E[k])"));
  const struct {
    tally_array_param array;
    const char *cause;
  } cases[] = {{{NULL, {4}}, "`data` is NULL"},
               {{LINE, {-1}}, "is negative"},
               {{LINE, {2, 2}}, "extent 1 is set"},
               {{LINE, {4}, {INT64_MAX}}, "2^50"},
               {{LINE, {4}, .strides = (int64_t[]){INT64_MAX / 2}}, "too many bytes"},
               {{LINE, {2}, .strides = (int64_t[]){12}}, "multiples of 8"},
               {{(const char *)LINE + 4, {2}}, "multiples of 8"},
               {{LINE, {4}, .memory = 7}, "`memory` is 7"},
               {{LINE, {4}, .type = TALLY_F32 | TALLY_ARRAY_1D}, "differ in type"},
               {{LINE, {4}, .reserved = {1}}, "reserved"}};
  tally_blocks *list = test_blocks(test_schema(1, NULL, NULL, "E:f64[1]"), TALLY_HOST);
  for (int c = 0; c < COUNT_OF(cases); c++) {
    const tally_value params[2] = {tally_value_of_array(&cases[c].array)};
    EXPECT_ERROR(tally_reduce(context, blocks, params, result, &error), TALLY_ERROR_ARGUMENT,
                 cases[c].cause);
    EXPECT_ERROR(tally_blocks_add(list, &(tally_block){{1}, .params = params}, 1, &error),
                 TALLY_ERROR_ARGUMENT, cases[c].cause);
  }
  const tally_value array = host_array(LINE, 4, 0), number = {.integer = 8};
  EXPECT_ERROR(tally_reduce(context, blocks, (tally_value[2]){number}, result, &error),
               TALLY_ERROR_ARGUMENT, "tally_value_of_array");
  EXPECT_ERROR(tally_reduce(context, blocks, (tally_value[]){array, array}, result, &error),
               TALLY_ERROR_ARGUMENT, "'c' is declared a number");

  const tally_array_param beyond = {
      test_upload(context, LINE, sizeof LINE), {4000}, .memory = TALLY_DEVICE};
  EXPECT_ERROR(tally_reduce(context, blocks, (tally_value[2]){tally_value_of_array(&beyond)},
                            result, &error),
               test_on_cpu() ? TALLY_ERROR_TARGET : TALLY_ERROR_ARGUMENT,
               test_on_cpu() ? "array parameters are in device memory" : "outside its allocation");
}

Test(array_params, a_table_needs_a_y_for_each_x) {
  const test_table *table = particles(test_context(NULL), "x", "xs:f64[1] ys:f64[1]", 3);
  tally_result *result = test_result(test_plan(table->schema, "s = sum(lookup(x, xs, ys))"));
  for (int extent = 0; extent <= 4; extent += 4) {
    const tally_value params[] = {host_array(LINE, extent, 0), host_array(LINE, extent / 2, 0)};
    EXPECT_ERROR(tally_reduce(table->context, test_table_blocks(table), params, result, &error),
                 TALLY_ERROR_ARGUMENT, "as many ys as xs");
  }
}

/* Entry `bad` of a table that lies at every other word, backwards. */
static tally_value table_with(tally_context *context, bool on_host, int64_t bad, double value) {
  enum { ENTRIES = 5000 };
  static const int64_t strides[] = {-16};
  double *xs = test_array(INT64_C(2) * ENTRIES, sizeof *xs);
  for (int64_t n = 0; n < ENTRIES; n++) xs[2 * (ENTRIES - 1 - n)] = n == bad ? value : (double)n;
  if (!on_host) xs = test_upload(context, xs, sizeof *xs * 2 * ENTRIES);
  tally_array_param *array = test_array(1, sizeof *array);
  *array = (tally_array_param){xs + INT64_C(2) * (ENTRIES - 1),
                               {ENTRIES},
                               {1},
                               strides,
                               .memory = on_host ? TALLY_HOST : test_info(context).memory};
  return tally_value_of_array(array);
}

Test(array_params, the_xs_of_a_table_must_be_sorted) {
  tally_context *context = test_context(NULL);
  const test_table *table = particles(context, "x", "xs:f64[1]", 3);
  const tally_blocks *blocks = test_table_blocks(table);
  const char *texts[] = {
      "s = sum(lookup(x, xs, xs))", "by x > 0; s = sum(lookup(x, xs, xs))",
      "n = count(); by spread(bin(lookup(x, xs, xs), 0, 1, 2), 1) { s = count() }"};
  const struct {
    int64_t entry;
    double value;
    const char *message;
  } cases[] = {{0, NAN, "entry 1 of 'xs' is NaN"},
               {2048, 2046, "entry 2049 of 'xs' is 2046, after 2047; sort xs"},
               {4999, -INFINITY, "entry 5000 of 'xs' is -inf"}};
  for (int on_host = 0; on_host < 2; on_host++)
    for (int c = 0; c < COUNT_OF(cases); c++) {
      test_note("%s, with entry %d", texts[c], (int)cases[c].entry);
      const tally_value level = table_with(context, on_host, 7, 6);
      tally_result *result =
          test_reduced(context, test_plan(table->schema, texts[c]), blocks, &level);
      const tally_value bad = table_with(context, on_host, cases[c].entry, cases[c].value);
      EXPECT_ERROR(tally_reduce(context, blocks, &bad, result, &error), TALLY_ERROR_ARGUMENT,
                   cases[c].message);
    }
}

Test(array_params, a_table_is_checked_in_any_stage_and_within_its_allocation) {
  tally_context *context = test_context(NULL);
  const test_table *table = particles(context, "x", "xs:f64[1]", 3);
  const tally_blocks *blocks = test_table_blocks(table);
  const tally_value bad = table_with(context, false, 9, 0);
  const char *texts[] = {"v = x - mean(lookup(x, xs, xs))", "v = lookup(x - mean(x), xs, xs)"};
  for (int t = 0; t < COUNT_OF(texts); t++) {
    const tally_plan *plan =
        test_plan_with(table->schema, texts[t], &(tally_plan_options){.elementwise = 1});
    const double *v = test_upload(context, (double[3]){0}, 3 * sizeof *v);
    EXPECT_ERROR(tally_map(context, plan, blocks, &bad, column_v(table, v), &error),
                 TALLY_ERROR_ARGUMENT, "entry 10 of 'xs' is 0");
  }
  const tally_plan *plan = test_plan(table->schema, "s = sum(lookup(x, xs, xs))");
  EXPECT_ERROR(
      tally_reduce_into(context, plan, blocks, &bad, NULL, &(tally_array){&(double){0}}, &error),
      TALLY_ERROR_ARGUMENT, "entry 10 of 'xs' is 0");
  for (tally_memory memory = TALLY_DEVICE; !test_on_cpu() && memory <= TALLY_SHARED; memory++) {
    const tally_array_param beyond = {
        test_upload(context, LINE, sizeof LINE), {4000}, .memory = memory};
    const tally_value value = tally_value_of_array(&beyond);
    EXPECT_ERROR(tally_reduce(context, blocks, &value, test_result(plan), &error),
                 TALLY_ERROR_ARGUMENT, "outside its allocation");
  }
}

Test(array_params, a_block_s_table_is_checked_before_a_map_writes) {
  tally_context *context = test_context(NULL);
  const tally_memory memory = test_info(context).memory;
  const tally_schema *schema = test_schema(1, "x", NULL, "xs:f64[1]");
  const double *v = test_upload(context, (double[]){0.5, 0.5}, 2 * sizeof *v);
  tally_blocks *blocks = test_blocks(schema, memory);
  for (int b = 0; b < 2; b++) {
    const tally_value xs = table_with(context, false, 1, b ? -1 : 1);
    test_add_block(blocks, &(tally_block){{1}, {b}, 40 + b, &(tally_view){v + b}, &xs});
  }
  tally_blocks *to = test_blocks(test_schema(1, "v", NULL, NULL), memory);
  for (int b = 0; b < 2; b++)
    test_add_block(to, &(tally_block){{1}, {b}, 40 + b, &(tally_view){v + b}});
  const tally_plan *plan =
      test_plan_with(schema, "v = 1 + lookup(x, xs, xs)", &(tally_plan_options){.elementwise = 1});
  EXPECT_ERROR(tally_map(context, plan, blocks, NULL, to, &error), TALLY_ERROR_ARGUMENT,
               "entry 2 of 'xs' of the block with id 41 is -1");
  cr_expect_eq(*(const double *)test_download(context, v, sizeof *v), 0.5);
}

Test(array_params, outputs_may_not_overlap_them) {
  tally_context *context = test_context(NULL);
  const tally_memory memory = test_info(context).memory;
  const test_table *table = particles(context, "k:i32", "E:f64[1]", 2);
  const tally_blocks *blocks = test_table_blocks(table);
  double *room = test_upload(context, LINE, sizeof LINE);
  const tally_plan *sum = test_plan(table->schema, "s = sum(E[k])");
  const tally_plan *map =
      test_plan_with(table->schema, "v = E[k]", &(tally_plan_options){.elementwise = 1});
  const tally_blocks *to = column_v(table, room + 2);
  const tally_array output = {room + 2, .memory = memory};
  tally_array_param array = {room, {2}, .memory = memory};
  const tally_value value = tally_value_of_array(&array);
  ASSERT_OK(tally_map(context, map, blocks, &value, to, &error));
  ASSERT_OK(tally_reduce_into(context, sum, blocks, &value, NULL, &output, &error));
  array.extent[0] = 3;
  EXPECT_ERROR(tally_map(context, map, blocks, &value, to, &error), TALLY_ERROR_ARGUMENT,
               "overlaps array parameter 'E'");
  EXPECT_ERROR(tally_reduce_into(context, sum, blocks, &value, NULL, &output, &error),
               TALLY_ERROR_ARGUMENT, "overlaps array parameter 'E'");

  const tally_schema *schema = test_schema(1, NULL, NULL, "E:f64[1]");
  tally_blocks *own = test_blocks(schema, memory);
  test_add_block(own, &(tally_block){{2}, .params = &value});
  map = test_plan_with(schema, "v = E[index(0)]", &(tally_plan_options){.elementwise = 1});
  EXPECT_ERROR(tally_map(context, map, own, NULL, to, &error), TALLY_ERROR_ARGUMENT,
               "overlaps array parameter 'E' of block 0");
}

/* Arrays are data, so each call and each rank may have its own, and may change their entries. */
Test(array_params, a_result_does_not_remember_them) {
  const test_table *table = particles(test_context(NULL), "k:i32", "E:f64[1]", 3);
  const tally_blocks *blocks = test_table_blocks(table);
  const tally_plan *plan = test_plan(table->schema, "by bin(k, 0, E[1], 1); s = sum(E[k])");
  double entries[] = {1, 2, 4};
  const tally_value first = host_array(entries, 2, 0), second = host_array(entries + 1, 2, 0);
  tally_result *result = test_reduced(table->context, plan, blocks, &first);
  entries[0] = 10;
  test_reduce(table->context, blocks, &first, result);
  ASSERT_OK(
      tally_result_merge(result, test_reduced(table->context, plan, blocks, &second), &error));
  double s = 0;
  ASSERT_OK(tally_result_read(result, "s", &(tally_array){&s}, &error));
  cr_expect_eq(s, 3 * (1 + 10 + 2));
}

/* A device sends the array in several pieces, or refuses it. */
Test(array_params, host_arrays_count_as_workspace) {
  enum { LIMIT = 4 << 20, FITS = LIMIT / 32 };
  tally_context *context = test_context(&(tally_context_options){.workspace_limit = LIMIT});
  const test_table *table = particles(context, "k:i32", "E:f64[1]", 3);
  memcpy(table->columns[0], (int32_t[]){1, FITS / 2 + 1, FITS - 1}, 3 * sizeof(int32_t));
  double *entries = test_array(LIMIT / 8, sizeof *entries);
  for (int n = 0; n < FITS; n++) entries[n] = n;
  const tally_blocks *blocks = test_table_blocks(table);
  const tally_plan *plan = test_plan(table->schema, "s = sum(E[k])");
  const tally_value small = host_array(entries, FITS, 0), large = host_array(entries, LIMIT / 8, 0);
  tally_result *result = test_reduced(context, plan, blocks, &small);
  if (!test_on_cpu())
    EXPECT_ERROR(tally_reduce(context, blocks, &large, result, &error), TALLY_ERROR_MEMORY,
                 "limit");
  EXPECT_REAL(result, "s", 1.5 * FITS + 1);
}
