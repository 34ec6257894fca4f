/* Sums of rows and of columns by key. */
#include "keys/strategies.h"
#include "reference/arrays.h"
#include "tools/allocator.h"

TEST_SUITE(keyed_sums);

typedef struct problem {
  bool of_rows;
  int64_t keyed, kept, nkeys; /* the lengths of the matrix, and of the sums */
  tally_type value_type, key_type, weight_type, sum_type;
  bool weighted, awkward, combine, drop, exact;
} problem;

static double value_in(const array *a, int64_t i, int64_t j) {
  const tally_value value = load_element(element_at(a, (int64_t[]){i, j}), a->type);
  return is_real_type(a->type) ? value.real : (double)value.integer;
}

/* Holds whole numbers, so that every order of adding gives the same sums. */
static array *make_array(setting on, test_random *random, tally_type type, const int64_t extent[2],
                         const int64_t range[2], box_layout layout) {
  array *made = array_in_layout(on, type, 2, extent, layout, random);
  for (int64_t i = 0; i < extent[0] * extent[1]; i++) {
    const int64_t value = test_random_between(random, range[0], range[1]);
    store_element(element_at(made, (int64_t[]){i / extent[1], i % extent[1]}), type, (double)value,
                  value);
  }
  return made;
}

typedef struct arrays {
  array *values, *keys, *weights, *sums;
  tally_keyed_matrix matrix;
  tally_array output;
} arrays;

/* The sums have room for one more key than there are. */
static void make_arrays(arrays *a, tally_context *context, test_random *random, const problem *p) {
  const setting on = {context, test_info(context).memory};
  const box_layout layout = p->awkward ? AWKWARD : C_ORDER;
  const int64_t shape[] = {p->of_rows ? p->keyed : p->kept, p->of_rows ? p->kept : p->keyed};
  const int64_t line[] = {p->keyed, 1}, small[] = {0, 9};
  const int64_t key_range[] = {p->drop ? -1 : 0, p->nkeys - !p->drop};
  const int64_t sums[] = {p->of_rows ? p->nkeys + 1 : p->kept, p->of_rows ? p->kept : p->nkeys + 1};
  a->values = make_array(on, random, p->value_type, shape, small, layout);
  a->keys = make_array(on, random, p->key_type, line, key_range, layout);
  a->weights = make_array(on, random, p->weight_type, line, small, layout);
  a->sums = make_array(on, random, p->sum_type, sums, (int64_t[]){100, 200},
                       p->awkward ? WRITABLE : C_ORDER);
  a->matrix =
      (tally_keyed_matrix){shape[0],      shape[1],    place(a->values), place(a->keys), {0},
                           p->value_type, p->key_type, p->weight_type,   on.memory};
  if (p->weighted) a->matrix.weights = place(a->weights);
  const tally_view out = place(a->sums);
  a->output = (tally_array){(void *)out.data, out.strides, p->sum_type, on.memory, p->combine};
}

static tally_status run(tally_context *context, const problem *p, const arrays *a,
                        tally_error *error) {
  const tally_keyed_sum_options options = {p->nkeys, p->drop, p->exact};
  return (p->of_rows ? tally_sum_rows_by_key : tally_sum_columns_by_key)(
      context, &a->matrix, &options, &a->output, p->nkeys + 1, error);
}

/* Sets what the call must write. Bytes between the sums, and beyond the keys, must not change. */
static void add_up(const problem *p, const arrays *a) {
  double *totals = test_array(p->nkeys, sizeof *totals);
  for (int64_t kept = 0; kept < p->kept; kept++) {
    memset(totals, 0, (size_t)p->nkeys * sizeof *totals);
    for (int64_t i = 0; i < p->keyed; i++) {
      const double key = value_in(a->keys, i, 0);
      if (key < 0 || key >= (double)p->nkeys) continue;
      totals[(int64_t)key] += value_in(a->values, p->of_rows ? i : kept, p->of_rows ? kept : i) *
                              (p->weighted ? value_in(a->weights, i, 0) : 1);
    }
    for (int64_t k = 0; k < p->nkeys; k++) {
      const int64_t i = p->of_rows ? k : kept, j = p->of_rows ? kept : k;
      const double sum = totals[k] + (p->combine ? value_in(a->sums, i, j) : 0);
      store_element(element_at(a->sums, (int64_t[]){i, j}), p->sum_type, sum, (int64_t)sum);
    }
  }
}

static void check(tally_context *context, test_random *random, problem p) {
  const size_t mark = test_mark();
  NOTE_CASE("%" PRId64 " %s of %" PRId64 " %s, %" PRId64 " %s keys, weights %s, sums %s; "
            "awkward %d, combine %d, drop %d",
            p.keyed, p.of_rows ? "rows" : "columns", p.kept, test_type_name(p.value_type), p.nkeys,
            test_type_name(p.key_type), p.weighted ? test_type_name(p.weight_type) : "none",
            test_type_name(p.sum_type), p.awkward, p.combine, p.drop);
  arrays a;
  make_arrays(&a, context, random, &p);
  ASSERT_OK(run(context, &p, &a, &error));
  add_up(&p, &a);
  expect_array(a.sums);
  test_release(mark);
}

static problem random_problem(test_random *random) {
  const int64_t keyed[] = {1, 3, 4, 15, 16, 17, 70, 300},
                kept[] = {1, 2, 3, 4, 5, 8, 9, 16, 17, 37};
  const tally_type sum_types[] = {TALLY_F64, TALLY_F32, TALLY_I32, TALLY_I64};
  const tally_type last = test_random_one_in(random, 4) ? TALLY_I64 : TALLY_F32;
  problem p = {.of_rows = test_random_one_in(random, 2)};
  p.keyed = keyed[test_random_between(random, 0, COUNT_OF(keyed) - 1)];
  p.kept = kept[test_random_between(random, 0, COUNT_OF(kept) - 1)];
  p.nkeys = test_random_between(random, 1, 21);
  p.value_type = (tally_type)test_random_between(random, TALLY_F64, last);
  p.key_type = (tally_type)test_random_between(random, TALLY_I8, TALLY_I64);
  p.weight_type = (tally_type)test_random_between(random, TALLY_F64, last);
  p.sum_type = sum_types[test_random_between(random, 0, last == TALLY_I64 ? 3 : 1)];
  p.weighted = test_random_one_in(random, 2);
  p.awkward = test_random_one_in(random, 2);
  p.combine = test_random_one_in(random, 2);
  p.drop = test_random_one_in(random, 3);
  return p;
}

static void check_random_problems(tally_context *context) {
  static test_random random;
  if (!random.state) random.state = test_seed(6);
  for (int i = 0; i < test_scale(60, 12); i++) check(context, &random, random_problem(&random));
}

Test(keyed_sums, all_types_layouts_and_options) { each_matrix_strategy(check_random_problems); }

static void check_long_and_wide(tally_context *context) {
  test_random random = {test_seed(7)};
  for (int of_rows = 0; of_rows < 2; of_rows++) {
    check(context, &random, (problem){of_rows, 4200, 5, 2, TALLY_F32, TALLY_I32, .weighted = true});
    check(context, &random, (problem){of_rows, 5, 1100, 3, TALLY_F64, TALLY_U64, .combine = true});
    check(context, &random, (problem){of_rows, 600, 13, 259, TALLY_F32, TALLY_I16, .drop = true});
    check(context, &random, (problem){of_rows, 40, 3, 2, TALLY_F32, TALLY_I16, .exact = true});
    check(context, &random, (problem){of_rows, 4200, 5, 2, TALLY_U8, TALLY_I32, .drop = true});
    check(context, &random, (problem){of_rows, 5, 1100, 3, TALLY_I16, TALLY_I8, .weighted = true});
  }
}

Test(keyed_sums, long_and_wide) { each_matrix_strategy(check_long_and_wide); }

/* With an L2 of 16 KiB, strips of rows narrow from 129 keys on, and are then sorted. Panels of
 * columns end at 32,768 keys. */
Test(keyed_sums, thresholds_of_the_cpu) {
  tally_context *context = small_machine("", 2);
  test_random random = {test_seed(14)};
  const problem problems[] = {{true, 300, 128, 128}, {true, 300, 128, 129}, {true, 300, 63, 400},
                              {true, 300, 64, 400},  {true, 300, 31, 5},    {true, 300, 32, 5},
                              {false, 50, 2, 32768}, {false, 50, 2, 32769}};
  for (int i = 0; i < COUNT_OF(problems); i++) {
    problem p = problems[i];
    p.value_type = TALLY_F32, p.key_type = TALLY_I32;
    check(context, &random, p);
  }
}

/* The block has an origin and a third dimension, and its sums go to a result or through a formula.
 */
static void check_own_plan(tally_context *context) {
  enum { ROWS = 5, COLUMNS = 40 };
  float x[ROWS][COLUMNS];
  int32_t k[COLUMNS];
  for (int i = 0; i < ROWS * COLUMNS; i++)
    x[i / COLUMNS][i % COLUMNS] = (float)i, k[i % COLUMNS] = i % 4;
  const tally_schema *schema = test_schema(3, "x:f32 k:i32", NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
  const tally_view views[] = {
      {test_upload(context, x, sizeof x)},
      {test_upload(context, k, sizeof k), (const int64_t[]){0, 0, sizeof *k}}};
  test_add_block(blocks, &(tally_block){{1, ROWS, COLUMNS}, {7, -2, 100}, .views = views});
  const tally_axes rows = {1, {1}, {-2}, {ROWS}};
  const tally_plan *plan = test_plan(schema, "by k into 4; s = sum(x * k) / 2");
  double direct[ROWS * 4];
  tally_result *result = NULL;
  ASSERT_OK(tally_reduce_into(context, plan, blocks, NULL, &rows, &(tally_array){direct}, &error));
  ASSERT_OK(tally_result_create_table(plan, &rows, &result, &error));
  for (int turn = 0; turn < 2; turn++) test_reduce(context, blocks, NULL, result);
  const double *twice = read_reals(result, "s");
  tally_result_destroy(result);
  for (int cell = 0; cell < ROWS * 4; cell++) {
    const int row = cell / 4, key = cell % 4, sum = (400 * row + 10 * key + 180) * key;
    cr_expect(2 * direct[cell] == sum && twice[cell] == sum, "%d\n%s", cell, test_current_note());
  }
  EXPECT_ERROR(tally_reduce_into(context, test_plan(schema, "by k into 3; s = sum(x)"), blocks,
                                 NULL, &rows, &(tally_array){direct}, &error),
               TALLY_ERROR_KEY, "is 3 at index (7, -2, 103)");
}

Test(keyed_sums, the_same_as_a_plan) { each_matrix_strategy(check_own_plan); }

/* Row 0 has a negative NaN in key 0, opposite infinities in key 1, and only -0 in key 2. */
static void check_special_values(tally_context *context) {
  const float values[4][5] = {{-NAN, INFINITY, -INFINITY, -0.0F, 1}};
  const tally_keyed_matrix matrix = {
      4, 5, {values}, {(uint8_t[]){0, 1, 1, 2, 3}}, .value_type = TALLY_F32, .key_type = TALLY_U8};
  double sums[4][4];
  ASSERT_OK(tally_sum_columns_by_key(context, &matrix, NULL, &(tally_array){sums}, 4, &error));
  cr_expect_arr_eq(sums, ((double[4][4]){{NAN, NAN, 0, 1}}), sizeof sums, "%s",
                   test_current_note());
}

Test(keyed_sums, nan_is_canonical_and_zero_positive) { each_matrix_strategy(check_special_values); }

/* No double holds these sums. The second key's wraps. */
static void check_large_integers(tally_context *context) {
  enum { ROWS = 4, COLUMNS = 5 };
  const int64_t weights[ROWS] = {3, 2, -1, 1}, large = ((int64_t)1 << 61) - 1;
  int64_t values[ROWS][COLUMNS], sums[2][COLUMNS];
  for (int i = 0; i < ROWS * COLUMNS; i++) values[i / COLUMNS][i % COLUMNS] = large - i % COLUMNS;
  const tally_keyed_matrix matrix = {ROWS,      COLUMNS,   {values}, {(uint8_t[]){0, 1, 0, 1}},
                                     {weights}, TALLY_I64, TALLY_U8, TALLY_I64};
  ASSERT_OK(tally_sum_rows_by_key(context, &matrix, NULL, &(tally_array){sums, NULL, TALLY_I64}, 2,
                                  &error));
  for (int c = 0; c < COLUMNS; c++)
    cr_expect(sums[0][c] == 2 * (large - c) && sums[1][c] == 3 * (large - c), "column %d\n%s", c,
              test_current_note());
}

Test(keyed_sums, integers_keep_every_bit) { each_matrix_strategy(check_large_integers); }

/* After the first row, each block of the others is under half a unit in the total's last place. */
Test(keyed_sums, small_blocks_are_not_lost_in_a_large_total) {
  enum { ROWS = 1 << 16, WIDEST = 32, UNIT = 1 << 14 };
  double *weights = test_array(ROWS, sizeof *weights), ones[WIDEST], sums[WIDEST];
  for (int r = 0; r < ROWS; r++) weights[r] = r ? 1 : 0x1p52 * UNIT;
  for (int c = 0; c < WIDEST; c++) ones[c] = 1;
  for (int variant = 0; variant < 3; variant++) {
    const tally_keyed_matrix matrix = {.rows = ROWS,
                                       .columns = variant == 2 ? WIDEST : 2,
                                       .values = {ones, (int64_t[]){0, sizeof *ones}},
                                       .keys = {(uint8_t[]){0}, (int64_t[]){0}},
                                       .weights = {weights},
                                       .key_type = TALLY_U8};
    tally_context *context = small_machine(variant ? "panels" : "sorted", 1);
    ASSERT_OK(tally_sum_rows_by_key(context, &matrix, NULL, &(tally_array){sums}, 1, &error));
    cr_expect_leq(fabs(sums[1] - weights[0] - ROWS), UNIT, "variant %d", variant);
  }
}

Test(keyed_sums, an_empty_matrix_gives_zeros) {
  tally_context *context = test_context(NULL);
  test_random random = {test_seed(8)};
  for (int variant = 0; variant < 8; variant++)
    check(context, &random,
          (problem){variant & 1, variant & 2 ? 0 : 5, variant & 2 ? 5 : 0, 3, TALLY_F64, TALLY_I32,
                    .combine = variant & 4});
}

static void check_bad_key(tally_context *context) {
  test_random random = {test_seed(9)};
  for (int variant = 0; variant < 4; variant++) {
    const problem p = {variant & 1, 300, 9, 5, TALLY_F32, TALLY_I16, .combine = variant & 2};
    arrays a;
    make_arrays(&a, context, &random, &p);
    ((int16_t *)a.keys->expected)[123] = variant & 2 ? -7 : 5;
    ((int16_t *)a.keys->expected)[277] = 99;
    a.matrix.keys = place(a.keys);
    EXPECT_ERROR(run(context, &p, &a, &error), TALLY_ERROR_KEY, "123");
    expect_array(a.sums);
  }
}

Test(keyed_sums, a_bad_key_is_named_and_changes_nothing) { each_matrix_strategy(check_bad_key); }

Test(keyed_sums, the_key_count_defaults_to_the_extent) {
  const double values[2][4] = {{1, 2, 3, 4}, {10, 20, 30, 40}};
  const tally_keyed_matrix matrix = {
      2, 4, {values}, {(uint8_t[]){2, 0, 2, 0}}, .key_type = TALLY_U8};
  tally_context *context = test_context(NULL);
  double sums[12];
  memset(sums, POISON, sizeof sums);
  ASSERT_OK(tally_sum_columns_by_key(context, &matrix, NULL, &(tally_array){sums}, 3, &error));
  cr_expect_arr_eq(sums, ((double[]){6, 0, 4, 60, 0, 40}), 6 * sizeof *sums);
  cr_expect(is_poison(sums + 6, 6 * sizeof *sums));
  ASSERT_OK(tally_sum_rows_by_key(context, &matrix, NULL, &(tally_array){sums}, 3, &error));
  cr_expect_arr_eq(sums, ((double[]){10, 20, 30, 40, 0, 0, 0, 0, 1, 2, 3, 4}), sizeof sums);

  /* Packed sums keep the pitch of their extent when there are fewer keys. */
  const tally_keyed_sum_options fewer = {.nkeys = 3};
  ASSERT_OK(tally_sum_columns_by_key(context, &matrix, &fewer, &(tally_array){sums}, 4, &error));
  cr_expect_arr_eq(sums, ((double[]){6, 0, 4, 40, 60, 0, 40, 0}), 8 * sizeof *sums);
}

Test(keyed_sums, nothing_is_allocated_in_steady_state) {
  tally_context *context = test_context(NULL);
  test_random random = {test_seed(10)};
  const problem problems[] = {{true, 200, 20, 7, TALLY_F32, TALLY_I32, .weighted = true},
                              {false, 300, 9, 5, TALLY_F64, TALLY_I64},
                              {false, 100, 1, 9, TALLY_I32, TALLY_U8}};
  arrays a[COUNT_OF(problems)];
  for (int i = 0; i < COUNT_OF(problems); i++) make_arrays(&a[i], context, &random, &problems[i]);
  for (int turn = 0; turn < 2; turn++) {
    bool failed = false;
    allocator_watch(0);
    for (int i = 0; i < COUNT_OF(problems); i++) failed |= run(context, &problems[i], &a[i], NULL);
    cr_expect_eq(allocator_unwatch() > 0, turn == 0);
    cr_assert_not(failed);
  }
  cr_expect_eq(test_statistics(context).calls, 6);
}

Test(keyed_sums, bad_arguments) {
  tally_context *context = test_context(NULL);
  double sums[4];
  memset(sums, POISON, sizeof sums);
  const tally_keyed_matrix good = {
      2, 2, {(double[4]){0}}, {(int32_t[2]){0}}, .key_type = TALLY_I32};
  const tally_array out = {sums};
  tally_keyed_matrix bad[9];
  for (int i = 0; i < COUNT_OF(bad); i++) bad[i] = good;
  bad[0].rows = -1;
  bad[1].values.data = NULL;
  bad[2].keys.data = NULL;
  bad[3].key_type = TALLY_F64;
  bad[4].value_type = (tally_type)77;
  bad[5].weights = good.values, bad[5].weight_type = (tally_type)77;
  bad[6].memory = (tally_memory)9;
  bad[7].reserved[1] = 1;
  bad[8].rows = bad[8].columns = INT64_MAX / 2;
  const char *const causes[] = {"rows",        "values", "keys",     "key_type", "value_type",
                                "weight_type", "memory", "reserved", "overflow"};
  for (int i = 0; i < 2 * COUNT_OF(bad); i++)
    EXPECT_ERROR((i % 2 ? tally_sum_rows_by_key : tally_sum_columns_by_key)(context, &bad[i / 2],
                                                                            NULL, &out, 2, &error),
                 TALLY_ERROR_ARGUMENT, causes[i / 2]);

  const tally_keyed_sum_options options[] = {{3}, {-1}, {.reserved = {1}}};
  for (int i = 0; i < COUNT_OF(options); i++)
    EXPECT_ERROR(tally_sum_rows_by_key(context, &good, &options[i], &out, 2, &error),
                 TALLY_ERROR_ARGUMENT, i < 2 ? "nkeys" : "reserved");
  const tally_array wrong[] = {{NULL}, {sums, NULL, TALLY_U8}};
  for (int i = 0; i < COUNT_OF(wrong); i++)
    EXPECT_ERROR(tally_sum_rows_by_key(context, &good, NULL, &wrong[i], 2, &error),
                 TALLY_ERROR_ARGUMENT, "sums");
  EXPECT_ERROR(tally_sum_rows_by_key(context, &good, NULL, &out, -1, &error), TALLY_ERROR_ARGUMENT,
               "extent");
  EXPECT_ERROR(tally_sum_columns_by_key(context, &good, NULL, &out, INT64_MAX, &error),
               TALLY_ERROR_ARGUMENT, "overflow");
  EXPECT_ERROR(tally_sum_rows_by_key(context, &good, NULL, &out, 0, &error), TALLY_ERROR_ARGUMENT,
               "extent");
  EXPECT_ERROR(tally_sum_rows_by_key(NULL, &good, NULL, &out, 2, &error), TALLY_ERROR_ARGUMENT,
               "context");
  EXPECT_ERROR(tally_sum_rows_by_key(context, NULL, NULL, &out, 2, &error), TALLY_ERROR_ARGUMENT,
               "matrix");
  EXPECT_ERROR(tally_sum_rows_by_key(context, &good, NULL, NULL, 2, &error), TALLY_ERROR_ARGUMENT,
               "sums");
  cr_expect(is_poison(sums, sizeof sums));
}
