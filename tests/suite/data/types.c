/* Every column type. */
#include "tools/layout.h"
#include "tools/scalar.h"
#include "tools/sweep.h"

TEST_SUITE(types);

static void check_integers(test_table *table) {
  static const int64_t lowest[] = {INT8_MIN, 0, INT16_MIN, 0, INT32_MIN, 0, INT64_MIN};
  static const int64_t highest[] = {INT8_MAX,  UINT8_MAX,  INT16_MAX, UINT16_MAX,
                                    INT32_MAX, UINT32_MAX, INT64_MAX};
  int64_t sums[COUNT_OF(lowest)] = {0};
  double reals[COUNT_OF(lowest)] = {0};
  test_text text = {0};
  for (int c = 0; c < COUNT_OF(lowest); c++) {
    const tally_type type = table->schema->columns[c].type;
    const int64_t size = (int64_t)test_type_size(type);
    for (int64_t i = 0; i < table->count; i++) {
      const int64_t value = i == 0 ? highest[c] : i == 1 ? lowest[c] : highest[c] - i % 101;
      store_element((char *)table->columns[c] + i * size, type, 0, value);
      sums[c] = wrapping_add(sums[c], value);
      reals[c] += (double)value;
    }
    test_append(&text, "s%d = sum(c%d); lo%d = min(c%d); hi%d = max(c%d); r%d = max(c%d * 1.0)\n",
                c, c, c, c, c, c, c, c);
  }
  tally_result *result = test_run(table, text.string);
  for (int c = 0; c < COUNT_OF(lowest); c++) {
    EXPECT_TOTAL(result, test_format("s%d", c), sums[c], reals[c]);
    EXPECT_INTEGER(result, test_format("lo%d", c), table->count > 1 ? lowest[c] : highest[c]);
    EXPECT_INTEGER(result, test_format("hi%d", c), highest[c]);
    EXPECT_REAL(result, test_format("r%d", c), (double)highest[c]);
  }
}

Test(types, integers_keep_their_range_and_their_sum) {
  sweep("c0:i8 c1:u8 c2:i16 c3:u16 c4:i32 c5:u32 c6:i64", check_integers);
}

static void check_floats(test_table *table) {
  float *x = test_column(table, "x"), *tiny = test_column(table, "tiny");
  for (int64_t i = 0; i < table->count; i++)
    x[i] = i == 0 ? 0x1p30F : 1 + FLT_EPSILON, tiny[i] = FLT_TRUE_MIN;
  tally_result *result = test_run(table, "a = sum(x); b = sum(tiny); c = max(x^8); d = min(x * x)");
  const double next = 1 + (double)FLT_EPSILON;
  EXPECT_NEAR(result, "a", 0x1p30 + (double)(table->count - 1) * next, 1e-3);
  EXPECT_REAL(result, "b", (double)table->count * FLT_TRUE_MIN);
  EXPECT_REAL(result, "c", 0x1p240);
  EXPECT_REAL(result, "d", table->count > 1 ? next * next : 0x1p60);
}

Test(types, floats_are_computed_and_summed_in_double) { sweep("x:f32 tiny:f32", check_floats); }

static void check_bit_fields(test_table *table) {
  uint64_t *id = test_column(table, "id");
  for (int64_t i = 0; i < table->count; i++) id[i] = (uint64_t)(i % 2 == 0) << 63 | (uint64_t)i;
  tally_result *result = test_run(
      table, "valid = count(id >> 63 == 1); top = sum((id | 1) >> 62); masked = max((id & -1) >> 1 "
             ">> 61)\n"
             "low = max((id & 0xffffff) + 1); same = count(id == 0x8000000000000000); other = "
             "count(id != 1)\n"
             "gone = any(id >> 64 != 0 or id >> -1 != 0); first = at(argmin(index(0)), id)");
  const int64_t n = table->count, valid = (n + 1) / 2;
  EXPECT_INTEGER(result, "valid", valid);
  EXPECT_INTEGER(result, "top", 2 * valid);
  EXPECT_INTEGER(result, "masked", 2);
  EXPECT_INTEGER(result, "low", n);
  EXPECT_INTEGER(result, "same", 1);
  EXPECT_INTEGER(result, "other", n > 1 ? n - 1 : 1);
  EXPECT_INTEGER(result, "gone", 0);
  EXPECT_REAL(result, "first", 0x1p63);
}

Test(types, bit_fields_shift_logically) { sweep("id:u64", check_bit_fields); }

Test(types, integers_beyond_53_bits_are_compared_exactly) {
  test_table *table = test_table_create(test_context(NULL), "n:i64", 100);
  int64_t *n = test_column(table, "n");
  for (int i = 0; i < 100; i++) n[i] = INT64_MAX - 100 + (i + 50) % 100;
  tally_result *result =
      test_run(table, "p = argmax(n); q = argmin(n); low = min(n); there = at(p, n)");
  EXPECT_POSITION(result, "p", 0, 49);
  EXPECT_POSITION(result, "q", 0, 50);
  EXPECT_INTEGER(result, "low", INT64_MAX - 100);
  EXPECT_INTEGER(result, "there", INT64_MAX - 1);
}

/* As doubles, the bits of these would be NaN, zeros, or in the opposite order. */
static void check_integer_order(test_table *table) {
  static const int64_t starts[] = {INT64_MIN, -(INT64_C(1) << 61), -5, INT64_MAX - (1 << 20)};
  int64_t *n = test_column(table, "n");
  for (int64_t i = 0; i < table->count; i++) n[i] = i;
  test_text text = {0};
  for (int s = 0; s < COUNT_OF(starts); s++)
    test_append(&text,
                "up%d = %" PRId64 " + n; down%d = up%d + hi(0) - 2 * n\n"
                "p%d = argmax(up%d); q%d = argmin(down%d); a%d = max(up%d); b%d = min(down%d)\n",
                s, starts[s], s, s, s, s, s, s, s, s, s, s);
  test_append(&text,
              "kept = count(-(n & 1) << 63); top = argmax(n where -(n & 1) << 63 or n == 0)");
  tally_result *result = test_run(table, text.string);
  const int64_t last = table->count - 1;
  for (int s = 0; s < COUNT_OF(starts); s++) {
    EXPECT_POSITION(result, test_format("p%d", s), 0, last);
    EXPECT_POSITION(result, test_format("q%d", s), 0, last);
    EXPECT_INTEGER(result, test_format("a%d", s), starts[s] + last);
    EXPECT_INTEGER(result, test_format("b%d", s), starts[s]);
  }
  EXPECT_INTEGER(result, "kept", table->count / 2);
  EXPECT_POSITION(result, "top", 0, last % 2 || last == 0 ? last : last - 1);
}

Test(types, integers_are_never_compared_as_reals) { sweep("n:i64", check_integer_order); }
