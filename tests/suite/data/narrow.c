/* Plans that only take extremes of columns of fewer than 8 bytes, which the CPU compares in their
 * own types. Each must agree with the same plan behind a filter, which widens every element. */
#include "tools/layout.h"
#include "tools/sweep.h"

TEST_SUITE(narrow);

static const char *const extremes =
    "low = min(x); high = max(x); p = argmin(x); q = argmax(x); there = at(q, index(0) + 3 * x)\n";
static const char *const tests = "some = any(x); every = all(x); positive = any(x > 0)\n";

static void expect_as_if_widened(tally_context *context, const tally_schema *schema,
                                 const tally_blocks *blocks, const char *text) {
  const tally_plan *plan = test_plan(schema, text);
  const tally_plan *filtered = test_plan(schema, test_format("%s where index(0) >= 0", text));
  EXPECT_SAME(plan, test_reduced(context, plan, blocks, NULL),
              test_reduced(context, filtered, blocks, NULL));
}

/* One value throughout, and a few others at random places, the ends among them. */
static void fill(char *x, tally_type type, int64_t count, test_random *random) {
  static const double reals[] = {0.0, -0.0, 1, -1, -2, 0x1p-149, INFINITY, -INFINITY, NAN, -NAN};
  const int64_t size = (int64_t)test_type_size(type), top = INT64_C(1) << (8 * size - 1);
  const int64_t integers[COUNT_OF(reals)] = {0, 0, 0, 1, 2, -1, -2, top, top - 1, top + 1};
  int64_t v = test_random_between(random, 0, COUNT_OF(reals) - 1);
  for (int64_t i = 0; i < count; i++) store_element(x + i * size, type, reals[v], integers[v]);
  for (int64_t n = test_random_between(random, 0, 6); n > 0; n--) {
    const int64_t i = test_random_one_in(random, 4)
                          ? (count - 1) * test_random_between(random, 0, 1)
                          : test_random_between(random, 0, count - 1);
    if (n % 2) v = test_random_between(random, 0, COUNT_OF(reals) - 1);
    store_element(x + i * size, type, reals[v], integers[v]);
  }
}

/* Long and short blocks, in C order, in Fortran order or with gaps, and at any alignment. */
static void run_trial(tally_context *context, tally_type type, test_random *random) {
  const int64_t size = (int64_t)test_type_size(type);
  const tally_schema *schema =
      test_schema(2, test_format("x:%s", test_type_name(type)), NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
  for (int64_t b = test_random_between(random, 1, 3); b > 0; b--) {
    const int64_t rows = test_random_between(random, 1, 5);
    const int64_t columns =
        test_random_between(random, 1, test_random_one_in(random, 4) ? 50 : test_scale(40000, 900));
    const int64_t strides[][2] = {
        {columns * size, size}, {size, rows * size}, {(columns + 1) * size, size}};
    const int64_t count = rows * (columns + 1), skew = test_on_cpu() ? b - 1 : 0;
    char *x = test_array(count * size + skew, 1);
    fill(x + skew, type, count, random);
    const tally_view view = {(char *)test_upload(context, x, count * size + skew) + skew,
                             strides[test_random_between(random, 0, 4) / 2]};
    test_add_block(blocks, &(tally_block){.extent = {rows, columns},
                                          .origin = {test_random_between(random, 0, 1)},
                                          .id = b,
                                          .views = &view});
  }
  expect_as_if_widened(context, schema, blocks, extremes);
  if (type == TALLY_F32) return;
  expect_as_if_widened(context, schema, blocks, tests);
  expect_as_if_widened(context, schema, blocks, test_format("%s%s", extremes, tests));
}

Test(narrow, extremes_of_every_type_and_layout) {
  for (int threads = 1; threads <= test_scale(3, 1); threads += 2) {
    tally_context *context = test_context(&(tally_context_options){.threads = threads});
    for (int64_t round = 0; round < test_rounds(test_scale(25, 2)); round++)
      for (tally_type type = TALLY_F32; type <= TALLY_U32; type++) {
        const size_t mark = test_mark();
        const uint64_t seed = test_seed(1) + 100 * round + 10 * (uint64_t)type + threads;
        test_note("%s, seed %" PRIu64, test_type_name(type), seed);
        run_trial(context, type, &(test_random){seed});
        test_release(mark);
      }
  }
}

Test(narrow, columns_of_several_types) {
  const int64_t count = test_scale(200000, 5000);
  test_table *table = test_table_create(test_context(NULL), "a:u8 b:i16 c:f32", count);
  ((uint8_t *)table->columns[0])[count - 1] = 200;
  ((int16_t *)table->columns[1])[count / 2] = -7;
  ((float *)table->columns[2])[count / 2] = -0.5F;
  tally_result *result =
      test_run(table, "top = max(a); p = argmin(b); there = at(p, c); low = min(c); some = any(b)");
  EXPECT_INTEGER(result, "top", 200);
  EXPECT_POSITION(result, "p", 0, count / 2);
  EXPECT_REAL(result, "there", -0.5);
  EXPECT_REAL(result, "low", -0.5);
  EXPECT_INTEGER(result, "some", 1);
}
