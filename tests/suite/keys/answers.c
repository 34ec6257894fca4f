/* Every primitive under every kind of key, against the reference. */
#include "keys/sample.h"

TEST_SUITE(keys);

static int64_t by_k(const sample_element *e) { return e->k; }
static int64_t by_level(const sample_element *e) { return e->level; }

static grouping grouped_by_k(int64_t nkeys) {
  return (grouping){test_format("by k into %" PRId64, nkeys), nkeys, by_k};
}

static void check_patterns(tally_context *context) {
  test_random random = {test_seed(1)};
  for (int pattern = 0; pattern < NKEY_PATTERNS; pattern++) {
    const int64_t nkeys =
        (const int64_t[]){1, 5, 37}[test_random_between(&random, pattern == 0, 2)];
    NOTE_CASE("pattern %d", pattern);
    const sample data = sample_create(context, &random, (sample_recipe){2, 3, 450, nkeys, pattern});
    check_grouping(&data, grouped_by_k(nkeys));
  }
}

Test(keys, uniform_sorted_equal_and_skewed) { each_strategy(check_patterns); }

static void check_lengths(tally_context *context) {
  test_random random = {test_seed(2)};
  const int64_t lengths[] = {1, 17, 257, 2, 15, 16, 31, 33, 255, 1025};
  for (int i = 0; i < test_scale(COUNT_OF(lengths), 3); i++) {
    NOTE_CASE("%" PRId64 " elements", lengths[i]);
    const sample data =
        sample_create(context, &random, (sample_recipe){1, 1, lengths[i], 3, i % NKEY_PATTERNS});
    check_grouping(&data, grouped_by_k(3));
  }
}

Test(keys, lengths_around_vectors_and_tiles) { each_strategy(check_lengths); }

static int64_t bin_of(double x, double low, double high, int64_t n) {
  if (!(x >= low && x <= high)) return -1;
  return (int64_t)fmin((double)n - 1, floor((x - low) * ((double)n / (high - low))));
}

static int64_t by_two_bins(const sample_element *e) {
  const int64_t a = bin_of(e->x, -1, 1.5, 5), b = bin_of(e->y, -2, 0.5, 3);
  return a < 0 || b < 0 ? -1 : a * 3 + b;
}

static int64_t by_three_kinds(const sample_element *e) {
  const int64_t bin = bin_of(e->x, -1, 1, 2);
  return bin < 0 ? -1 : (e->species * SAMPLE_LEVELS + e->level) * 2 + bin;
}

static int64_t by_parity_filtered(const sample_element *e) {
  return e->w > 0.25 && e->k != 2 ? (e->index[0] + e->index[1]) & 1 : -1;
}

static int64_t by_n_dropped(const sample_element *e) {
  return e->n >= 0 && e->n < 4 && e->species < 3 ? e->n * 3 + e->species : -1;
}

static int64_t by_level_dropped(const sample_element *e) {
  return e->level == 1 || e->w <= 0.25 ? -1 : e->level / 2;
}

static void check_kinds_of_keys(tally_context *context) {
  const grouping groupings[] = {
      {"by bin(x, -1, 1.5, 5), bin(y, -2, 0.5, 3)", 15, by_two_bins},
      {"by species into 4, level into 3, bin(x, -1, 1, 2)", 24, by_three_kinds},
      {"where w > 0.25; by (index(0) + index(1)) & 1 into 2; where k != 2", 2, by_parity_filtered},
      {"by n into 4, species into 3", 12, by_n_dropped, .options = {.drop_keys = 1}},
      {"by level into 3", SAMPLE_LEVELS, by_level},
      {"where w > 0.25; by if(level == 1, -1, level >> 1) into 2", 2, by_level_dropped,
       .options = {.drop_keys = 1}}};
  test_random random = {test_seed(3)};
  const sample data =
      sample_create(context, &random, (sample_recipe){9, 6, 40, 7, .awkward = true});
  for (int g = 0; g < COUNT_OF(groupings); g++) check_grouping(&data, groupings[g]);
}

Test(keys, bins_expressions_filters_and_block_parameters) { each_strategy(check_kinds_of_keys); }

static void check_kept_axes(tally_context *context) {
  const grouping groupings[] = {{"by k into 3", 3, by_k, 1, {0}},
                                {"by k into 3", 3, by_k, 1, {1}},
                                {"by k into 3", 3, by_k, 2, {1, 0}},
                                {"by level into 3", SAMPLE_LEVELS, by_level, 1, {1}},
                                {"by level into 3", SAMPLE_LEVELS, by_level, 2, {0, 1}},
                                {"where w > 0.25; by if(level == 1, -1, level >> 1) into 2",
                                 2,
                                 by_level_dropped,
                                 1,
                                 {0},
                                 {.drop_keys = 1}}};
  test_random random = {test_seed(4)};
  for (int g = 0; g < COUNT_OF(groupings); g++) {
    const sample data = sample_create(
        context, &random, (sample_recipe){g == 4 ? 1 : 5, 7, 21, 3, .awkward = g % 2 == 0});
    check_grouping(&data, groupings[g]);
  }
}

Test(keys, together_with_kept_axes) { each_strategy(check_kept_axes); }

/* On the CPU these go to the strategies of axes. Plain sums have paths of their own there. */
Test(keys, profiles_by_level) {
  const char *const strategies[] = {"", "runs", "along", "across", "folded", "cells", "split"};
  test_random random = {test_seed(15)};
  for (int i = 0; i < (test_on_cpu() ? 4 * COUNT_OF(strategies) : 4); i++) {
    tally_context *context =
        context_forced(strategies[i / 4], &(tally_context_options){.threads = 2});
    const int32_t d = i % 2;
    NOTE_CASE("variant %d", i % 4);
    const sample data = sample_create(context, &random, (sample_recipe){i & 2 ? 4 : 1, 70, 3, 1});
    check_grouping(&data, (grouping){"by level into 3", SAMPLE_LEVELS, by_level, 1, {d}});
    const int64_t cells = data.extent[d] * SAMPLE_LEVELS;
    double *sums = memset(test_array(cells, sizeof *sums), POISON, (size_t)cells * sizeof *sums);
    ASSERT_OK(tally_reduce_into(
        context, test_plan(data.schema, "by level into 3; s = sum(x)"), data.blocks, NULL,
        &(tally_axes){1, {d}, {data.origin[d]}, {data.extent[d]}}, &(tally_array){sums}, &error));
    double *wanted = test_array(cells, sizeof *wanted);
    for (const sample_element *e = data.elements; e < data.elements + data.count; e++)
      wanted[(e->index[d] - data.origin[d]) * SAMPLE_LEVELS + e->level] += e->x;
    for (int64_t c = 0; c < cells; c++)
      cr_assert_float_eq(sums[c], wanted[c], 1e-12, "%s", test_current_note());
    test_release_all();
  }
}

static void check_sparse(tally_context *context) {
  test_random random = {test_seed(5)};
  const sample data = sample_create(context, &random, (sample_recipe){1, 1, 700, 1500});
  check_grouping(&data, grouped_by_k(1500));
}

Test(keys, more_keys_than_elements) { each_strategy(check_sparse); }

static void check_exact(tally_context *context) {
  test_random random = {test_seed(13)};
  const sample data =
      sample_create(context, &random, (sample_recipe){3, 4, 50, 3, .awkward = true});
  check_grouping(&data, (grouping){"by k into 3", 3, by_k, .options = {.exact = 1}});
  check_grouping(&data, (grouping){"by level into 3", 3, by_level, .options = {.exact = 1}});
}

Test(keys, in_exact_mode) { each_strategy(check_exact); }
