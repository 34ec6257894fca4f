/* Integer sums and products that outgrow 64 bits. */
#include "support/harness.h"

TEST_SUITE(totals);

__extension__ typedef __int128 int128;

static void expect_total(tally_result *result, const char *name, int128 expected) {
  int64_t high = 0, integer = 0;
  uint64_t low = 0;
  EXPECT_REAL(result, name, (double)expected);
  ASSERT_OK(tally_result_wide(result, name, &high, &low, &error));
  cr_expect(high == (int64_t)(expected >> 64) && low == (uint64_t)expected, "%s: %s", name,
            test_current_note());
  if (expected == (int64_t)expected)
    EXPECT_INTEGER(result, name, (int64_t)expected);
  else
    EXPECT_ERROR(tally_result_integer(result, name, &integer, &error), TALLY_ERROR_RANGE, name);
}

static tally_plan *plan_of(const tally_schema *schema, const char *text, bool exact) {
  return test_plan_with(schema, text, &(tally_plan_options){.exact = exact});
}

/* Terms of up to `bits` bits, three in four of them positive. */
static int64_t random_term(test_random *random, int bits) {
  const int64_t size = (int64_t)(test_random_bits(random) >> (64 - bits));
  return test_random_one_in(random, 4) ? ~size : size;
}

Test(totals, sums_are_true_on_both_sides_of_two_to_the_63) {
  enum { COUNT = 1003 };
  test_table *table = test_table_create(test_context(NULL), "t:i64 x:i32 id:u64", COUNT);
  int64_t *t = test_column(table, "t");
  int32_t *x = test_column(table, "x");
  uint64_t *id = test_column(table, "id");
  const char *texts[] = {"s = sum(t); odd = sum(t where x & 1); squares = sum(x * x)\n"
                         "average = sum(t) / count(); twice = 2 * sum(t) - 1; above = sum(t) > 5",
                         "ids = sum(id)"};
  test_random random = {test_seed(1)};
  const int sizes[] = {8, 52, 53, 54, 55, 56, 63};
  for (int n = 0; n < 2 * COUNT_OF(sizes); n++) {
    int128 s = 0, odd = 0, squares = 0, ids = 0;
    for (int i = 0; i < COUNT; i++) {
      s += t[i] = random_term(&random, sizes[n / 2]);
      x[i] = (int32_t)random_term(&random, sizes[n / 2] / 2);
      odd += x[i] & 1 ? t[i] : 0;
      squares += (int128)x[i] * x[i];
      ids += id[i] = n % 4 ? test_random_bits(&random) >> (63 - sizes[n / 2]) : (uint64_t)t[i];
    }
    test_note("%d bits", sizes[n / 2]);
    const tally_blocks *blocks = test_table_cut(table, (int64_t[]){0, 17, COUNT}, 2);
    tally_result *result =
        test_reduced(table->context, plan_of(table->schema, texts[0], n % 2), blocks, NULL);
    expect_total(result, "s", s);
    expect_total(result, "odd", odd);
    expect_total(result, "squares", squares);
    expect_total(result, "twice", 2 * s - 1);
    EXPECT_REAL(result, "average", (double)s / COUNT);
    EXPECT_INTEGER(result, "above", s > 5);
    result = test_reduced(table->context, plan_of(table->schema, texts[1], n % 2), blocks, NULL);
    expect_total(result, "ids", ids);
  }
}

Test(totals, a_sum_that_comes_back_is_right) {
  test_table *table = test_table_create(test_context(NULL), "t:i64", 3);
  const tally_plan *plan = test_plan(table->schema, "s = sum(t); rest = sum(t) % 10");
  tally_result *result = test_result(plan);
  const int64_t calls[][3] = {{INT64_MAX, INT64_MAX, 9}, {1, 2, 3}, {INT64_MIN, INT64_MIN, 0}, {4}};
  int128 sum = 0;
  for (int c = 0; c < COUNT_OF(calls); c++) {
    memcpy(table->columns[0], calls[c], sizeof calls[c]);
    sum += (int128)calls[c][0] + calls[c][1] + calls[c][2];
    test_reduce(table->context, test_table_blocks(table), NULL, result);
    expect_total(result, "s", sum);
  }
  EXPECT_INTEGER(result, "rest", 7);
  memcpy(table->columns[0], (int64_t[]){INT64_MAX, INT64_MAX, INT64_MIN}, sizeof calls[0]);
  int64_t outputs[2] = {1, 0};
  ASSERT_OK(tally_reduce_into(
      table->context, plan, test_table_blocks(table), NULL, NULL,
      (tally_array[]){{outputs, .type = TALLY_I64, .combine = 1}, {outputs + 1, .type = TALLY_I64}},
      &error));
  cr_expect(outputs[0] == INT64_MAX && outputs[1] == 6);
}

/* No one call could overflow. */
Test(totals, sums_of_narrow_columns_carry_across_merges_and_calls) {
  test_table *table = test_table_create(test_context(NULL), "x:i32", 2);
  memcpy(table->columns[0], (int32_t[]){INT32_MAX, INT32_MAX - 2}, 2 * sizeof(int32_t));
  const tally_blocks *blocks = test_table_blocks(table);
  tally_result *result = test_result(test_plan(table->schema, "s = sum(x)"));
  int128 sum = 0;
  for (int round = 0; round < 73; round++) {
    test_reduce(table->context, blocks, NULL, result);
    expect_total(result, "s", sum += 2 * (int128)INT32_MAX - 2);
    ASSERT_OK(tally_result_merge(result, result, &error));
    expect_total(result, "s", sum *= 2);
  }
  for (int round = 0; round < 70; round++) {
    ASSERT_OK(tally_result_merge(result, result, &error));
    test_reduce(table->context, blocks, NULL, result);
    EXPECT_REAL(result, "s", NAN);
  }
  EXPECT_ERROR(tally_result_integer(result, "s", &(int64_t){0}, &error), TALLY_ERROR_RANGE,
               "overflows");
  tally_result_reset(result);
  expect_total(result, "s", 0);
}

Test(totals, products_are_true_or_refused) {
  test_table *table = test_table_create(test_context(NULL), "k:i32", 200);
  int32_t *k = table->columns[0];
  for (int i = 0; i < 200; i++) k[i] = i == 199 ? 0 : -2;
  tally_result *result =
      test_run(table, "fits = prod(k where index(0) < 63); none = prod(k)\n"
                      "more = prod(k where index(0) < 64); huge = prod(k where k)");
  expect_total(result, "fits", INT64_MIN);
  expect_total(result, "none", 0);
  expect_total(result, "more", (int128)1 << 64);
  EXPECT_REAL(result, "huge", -0x1p199);
  EXPECT_ERROR(tally_result_wide(result, "huge", &(int64_t){0}, &(uint64_t){0}, &error),
               TALLY_ERROR_RANGE, "1.0 * prod");
}

Test(totals, products_by_key_are_true) {
  test_table *table = test_table_create(test_context(NULL), "k:i32", 80);
  for (int i = 0; i < 80; i++) ((int32_t *)table->columns[0])[i] = i % 2 ? 4 : 2;
  tally_result *result = test_run(table, "by k == 4; p = prod(k)");
  double products[2];
  ASSERT_OK(tally_result_read(result, "p", &(tally_array){products}, &error));
  cr_expect(products[0] == 0x1p40 && products[1] == 0x1p80);
}

static void *packed(const tally_result *result) {
  void *bytes = test_array(tally_result_packed_size(result), 1);
  ASSERT_OK(tally_result_pack(result, bytes, tally_result_packed_size(result), &error));
  return bytes;
}

/* One result has never needed its extended plan, and the other has. */
Test(totals, packed_bytes_depend_on_the_value_alone_and_go_on) {
  test_table *table = test_table_create(test_context(NULL), "t:i64", 4);
  const tally_plan *plan = plan_of(table->schema, "s = sum(t)", true);
  memcpy(table->columns[0], (int64_t[]){-5, 0, 0, 0}, 4 * sizeof(int64_t));
  tally_result *small = test_reduced(table->context, plan, test_table_blocks(table), NULL);
  memcpy(table->columns[0], (int64_t[]){INT64_MAX, INT64_MAX, INT64_MIN + 1, INT64_MIN},
         4 * sizeof(int64_t));
  tally_result *large = test_reduced(table->context, plan, test_table_blocks(table), NULL);
  memcpy(table->columns[0], (int64_t[]){-4, 0, 0, 0}, 4 * sizeof(int64_t));
  tally_result *rest = test_reduced(table->context, plan, test_table_blocks(table), NULL);
  ASSERT_OK(tally_result_merge(large, rest, &error));
  const int64_t size = tally_result_packed_size(small);
  cr_expect_arr_eq(packed(small), packed(large), size);

  memcpy(table->columns[0], (int64_t[]){INT64_MAX, INT64_MAX, 7, 0}, 4 * sizeof(int64_t));
  test_reduce(table->context, test_table_blocks(table), NULL, small);
  ASSERT_OK(tally_result_unpack(rest, packed(small), size, &error));
  test_reduce(table->context, test_table_blocks(table), NULL, rest);
  expect_total(rest, "s", 4 * (int128)INT64_MAX + 9);
}

/* Two elements of one cell are large, and they alone make it overflow. */
static void check_table(tally_context *context, const char *text, int64_t rows, int64_t columns,
                        int kept, bool exact) {
  const size_t mark = test_mark();
  const int64_t cells = kept ? columns : rows, count = rows * columns;
  const bool keyed = text[0] == 'b';
  const tally_schema *schema = test_schema(2, "t:i64", NULL, NULL);
  const tally_plan *plan =
      plan_of(schema, keyed ? test_format(text, kept, (int)cells) : text, exact);
  const tally_axes axes = {!keyed, {keyed ? 0 : kept}, .extent = {keyed ? 0 : cells}};
  int64_t *t = test_array(count, sizeof *t), *integers = test_array(cells, sizeof *integers);
  int128 *sums = test_array(cells, sizeof *sums);
  double *reals = test_array(3 * cells, sizeof *reals);
  for (int64_t i = 0; i < count; i++) t[i] = i % 21 - 10;
  t[count - 1] = t[count - 1 - (kept ? columns : 1)] = INT64_MAX - 99;
  for (int64_t i = 0; i < count; i++)
    sums[kept ? i % columns : i / columns] += t[i] + (strchr(text, '+') != NULL);
  tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
  const tally_view view = {test_upload(context, t, count * (int64_t)sizeof *t)};
  test_add_block(blocks, &(tally_block){{rows, columns}, .views = &view});

  test_note("%s, %" PRId64 " x %" PRId64 ", keeping %d", text, rows, columns, kept);
  EXPECT_ERROR(tally_reduce_into(context, plan, blocks, NULL, &axes,
                                 &(tally_array){integers, .type = TALLY_I64}, &error),
               TALLY_ERROR_RANGE, "as a real");
  for (int64_t combine = 0; combine < 2; combine++)
    ASSERT_OK(tally_reduce_into(
        context, plan, blocks, NULL, &axes,
        &(tally_array){reals + combine * cells, .combine = (int32_t)combine}, &error));
  tally_result *result = NULL;
  ASSERT_OK(tally_result_create_table(plan, &axes, &result, &error));
  test_reduce(context, blocks, NULL, result);
  ASSERT_OK(tally_result_read(result, "s", &(tally_array){reals + 2 * cells}, &error));
  tally_result_destroy(result);
  for (int64_t c = 0; c < 3 * cells; c++)
    cr_assert_eq(reals[c], (double)sums[c % cells], "cell %" PRId64 ": %s", c, test_current_note());
  test_release(mark);
}

Test(totals, every_cell_of_a_table_is_true) {
  tally_context *context = test_context(NULL);
  const char *texts[] = {"s = sum(t)", "s = sum(t + 1)", "s = sum(t where t != 0)",
                         "by index(%d) into %d; s = sum(t)"};
  const int64_t shapes[][2] = {{2, 2}, {300, 3}, {40, 37}, {3, 5000}, {70, 7}};
  for (int s = 0; s < test_scale(COUNT_OF(shapes), 2); s++)
    for (int n = 0; n < 2 * COUNT_OF(texts); n++)
      check_table(context, texts[n / 2], shapes[s][0], shapes[s][1], n % 2, s == 0);
}

/* Kernels check running totals and not terms. Equal terms of every size take those through each
 * limit, and make them wrap to exactly 0. */
Test(totals, equal_terms_of_every_size_are_true) {
  const tally_schema *schema = test_schema(2, "t:i64", NULL, NULL);
  const tally_plan *plan = test_plan(schema, "s = sum(t)");
  tally_context *context = test_context(NULL);
  const int64_t shapes[][2] = {{1, 2048}, {64, 32}, {512, 3}, {2, 2}};
  int64_t *t = test_array(2048, sizeof *t);
  double *sums = test_array(2048, sizeof *sums);
  for (int s = 0; s < COUNT_OF(shapes); s++) {
    tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
    test_add_block(blocks, &(tally_block){{shapes[s][0], shapes[s][1]}, .views = &(tally_view){t}});
    for (int bits = (int)test_scale(48, 62); bits < 64; bits++)
      for (int kept = 0; kept < 2; kept++) {
        const int64_t term = bits % 2 ? INT64_MIN >> (63 - bits) : INT64_C(1) << bits;
        for (int i = 0; i < 2048; i++) t[i] = term;
        const tally_axes axes = {1, {kept}, .extent = {shapes[s][kept]}};
        ASSERT_OK(
            tally_reduce_into(context, plan, blocks, NULL, &axes, &(tally_array){sums}, &error));
        cr_expect_eq(sums[0], (double)term * (double)shapes[s][!kept], "shape %d, 2^%d", s, bits);
      }
  }
}

Test(totals, a_parameter_is_a_term_too) {
  const tally_schema *schema = test_schema(2, NULL, "p:i64", NULL);
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){.extent = {4, 2}});
  double sums[2];
  ASSERT_OK(tally_reduce_into(test_context(NULL), test_plan(schema, "s = sum(p)"), blocks,
                              &(tally_value){.integer = INT64_MIN},
                              &(tally_axes){1, {1}, .extent = {2}}, &(tally_array){sums}, &error));
  cr_expect(sums[0] == -0x1p65 && sums[1] == -0x1p65);
}

Test(totals, constants_are_terms_too) {
  const test_table *table = test_table_create(test_context(NULL), "x", 5);
  tally_result *result = test_run(table, "a = sum(2); b = sum(-1); c = sum(1 << 62); n = count()");
  expect_total(result, "a", 10);
  expect_total(result, "b", -5);
  expect_total(result, "c", (int128)5 << 62);
}

Test(totals, sums_of_a_matrix_by_key_are_true) {
  const int64_t values[3][2] = {{INT64_MAX, 1}, {5, 2}, {INT64_MAX, 3}};
  const int32_t keys[] = {1, 0, 1};
  tally_context *context = test_context(NULL);
  for (tally_type type = TALLY_I64; type <= TALLY_U64; type++) {
    tally_keyed_matrix matrix = {3, 2, {values}, {keys}, .value_type = type, .key_type = TALLY_I32};
    double reals[4];
    int64_t integers[4];
    const tally_array into_integers = {integers, .type = TALLY_I64};
    ASSERT_OK(tally_sum_rows_by_key(context, &matrix, NULL, &(tally_array){reals}, 2, &error));
    cr_expect(reals[0] == 5 && reals[1] == 2 && reals[2] == 0x1p64 && reals[3] == 4);
    EXPECT_ERROR(tally_sum_rows_by_key(context, &matrix, NULL, &into_integers, 2, &error),
                 TALLY_ERROR_RANGE, "sums");
    matrix.values.data = values[1];
    matrix.rows = 1;
    ASSERT_OK(tally_sum_rows_by_key(context, &matrix, NULL, &into_integers, 2, &error));
    cr_expect(integers[0] == 0 && integers[2] == 5 && integers[3] == 2);
  }
}

Test(totals, small_terms_take_one_pass) {
  test_table *table = test_table_create(test_context(NULL), "t:i64 x:i32", 100);
  test_run(table, "s = sum(t); squares = sum(x * x)");
  test_run(table, "by x into 2; s = sum(x)");
  cr_expect_eq(test_statistics(table->context).passes, 2);
}

/* The two products are equal, but their estimates in doubles are rounded differently. */
Test(totals, products_that_nearly_cancel_compare_and_scale_exactly) {
  enum { COUNT = 7 };
  test_table *table = test_table_create(test_context(NULL), "t:i64 u:i64", COUNT);
  int64_t *t = test_column(table, "t"), *u = test_column(table, "u");
  const tally_plan *plan =
      test_plan(table->schema, "_a = 15 * sum(t) * sum(u)\n"
                               "_b = (3 * sum(t)) * (5 * sum(u))\n"
                               "same = _a == _b; less = _a < _b + 1\n"
                               "scaled = (_a + sum(t) * 65536 - _b) * 4294967296");
  test_random random = {test_seed(2)};
  for (int n = 0; n < 20; n++) {
    int128 sum = 0;
    for (int i = 0; i < COUNT; i++) {
      sum += t[i] = (int64_t)(test_random_bits(&random) >> 12);
      u[i] = (int64_t)(test_random_bits(&random) >> 20);
    }
    tally_result *result = test_reduced(table->context, plan, test_table_blocks(table), NULL);
    EXPECT_INTEGER(result, "same", 1);
    EXPECT_INTEGER(result, "less", 1);
    int64_t high = 0;
    uint64_t low = 0;
    ASSERT_OK(tally_result_wide(result, "scaled", &high, &low, &error));
    cr_expect(high == (int64_t)(sum >> 16) && low == (uint64_t)sum << 48);
  }
}

/* A norm has no tuned kernel, so the sum beside it may take another path through the back end. */
Test(totals, a_sum_beside_a_norm_is_true) {
  enum { COUNT = 100 };
  test_table *table = test_table_create(test_context(NULL), "t:i64", COUNT);
  int64_t *t = test_column(table, "t");
  for (int i = 0; i < COUNT; i++) t[i] = INT64_C(1) << 62;
  tally_result *result = test_run(table, "s = sum(t); size = norm(t)");
  expect_total(result, "s", (int128)COUNT << 62);
  EXPECT_REAL(result, "size", 10 * 0x1p62);
}
