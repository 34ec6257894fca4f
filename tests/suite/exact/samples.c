#include "exact/samples.h"

static double between(test_random *random, int lowest, int highest) {
  const double significand = test_from_bits(test_bits(1) | test_random_bits(random) >> 12);
  return ldexp(test_random_one_in(random, 2) ? significand : -significand,
               (int)test_random_between(random, lowest, highest));
}

static double normal(test_random *random, int64_t i) {
  (void)i;
  return test_random_normal(random);
}

static double offset(test_random *random, int64_t i) { return 1e15 + normal(random, i); }

static double small_integers(test_random *random, int64_t i) {
  return i % 5 ? (double)test_random_between(random, -9, 9) : -0.0;
}

static double thirty_decades(test_random *random, int64_t i) {
  return between(random, -50 - (int)(i % 2), 50);
}

static double whole_range(test_random *random, int64_t i) {
  return between(random, -1074, i % 2 ? 1023 : 300);
}

/* Products of three of these still have variances within range. */
static double half_range(test_random *random, int64_t i) {
  return between(random, -500, i % 2 ? 500 : 0);
}

static double subnormal(test_random *random, int64_t i) {
  return between(random, -1074, i % 2 ? -1020 : -1060);
}

static double huge(test_random *random, int64_t i) {
  return between(random, 1015, i / 300 % 2 ? 1023 : 1020);
}

/* Every stretch needs a window of its own, and some straddle the limits of error-free products. */
static double steps(test_random *random, int64_t i) {
  static const int levels[] = {0, 40, -30, 331, -305, -310, 497, -484, -490, 200};
  const int level = levels[i / 256 % COUNT_OF(levels)];
  return between(random, level - 1, level);
}

static double shrinking(test_random *random, int64_t i) {
  return between(random, -(int)(i / 8), -(int)(i / 8));
}

static double growing(test_random *random, int64_t i) {
  return between(random, (int)(i / 8) - 300, (int)(i / 8) - 300);
}

static double outliers(test_random *random, int64_t i) {
  return test_random_one_in(random, 400) ? between(random, -200, 100) : normal(random, i);
}

/* The large ones cancel in pairs, and leave only the small. */
static double cancelling(test_random *random, int64_t i) {
  const int64_t triple = i / 3;
  test_random same = {(uint64_t)triple};
  const double large = between(&same, 0, 120);
  if (i % 3 == 1) return between(random, -40, -20);
  return i % 3 ? large : -large;
}

const family families[] = {{"normal", normal},
                           {"offset", offset},
                           {"small integers", small_integers},
                           {"thirty decades", thirty_decades},
                           {"whole range", whole_range},
                           {"half range", half_range},
                           {"subnormal", subnormal},
                           {"huge", huge},
                           {"steps", steps},
                           {"shrinking", shrinking},
                           {"growing", growing},
                           {"outliers", outliers},
                           {"cancelling", cancelling},
                           {NULL}};

const family *family_named(const char *name) {
  const family *kind = families;
  while (kind->name && strcmp(kind->name, name) != 0) kind++;
  cr_assert_not_null(kind->name, "there is no family '%s'", name);
  return kind;
}

test_table *sample_table(tally_context *context, const family *kind, int64_t count,
                         test_random *random) {
  test_table *table = test_table_create(context, "x y w keep:i32", count);
  double *x = table->columns[0];
  double *y = table->columns[1];
  double *w = table->columns[2];
  int32_t *keep = table->columns[3];
  for (int64_t i = 0; i < count; i++) {
    x[i] = kind->draw(random, i);
    y[i] = kind->draw(random, i);
    w[i] = fabs(kind->draw(random, i));
    keep[i] = !test_random_one_in(random, 3);
  }
  test_note("%s, %" PRId64 " elements", kind->name, count);
  return table;
}

tally_context *exact_context(void) {
  return test_context(&(tally_context_options){.threads = test_on_emu() ? 8 : 0});
}

tally_context *reference_context(void) {
  return test_context_on("cpu", &(tally_context_options){.threads = 1, .isa = "baseline"});
}

tally_plan *exact_plan(const tally_schema *schema, const char *text) {
  return test_plan_with(schema, text, &(tally_plan_options){.exact = 1});
}

tally_result *exact_run(const test_table *table, const char *text) {
  return test_reduced(table->context, exact_plan(table->schema, text), test_table_blocks(table),
                      NULL);
}

static const void *packed(const tally_result *result, int64_t size) {
  void *bytes = test_array(size, 1);
  ASSERT_OK(tally_result_pack(result, bytes, size, &error));
  return bytes;
}

const char *bytes_fault(const tally_result *result, const tally_result *expected) {
  const int64_t size = tally_result_packed_size(expected);
  const size_t mark = test_mark();
  const bool same = memcmp(packed(result, size), packed(expected, size), (size_t)size) == 0;
  test_release(mark);
  return same ? NULL : "the packed results differ";
}
