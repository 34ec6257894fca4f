/* Every primitive under every kind of key, against the reference. */
#include "keys/strategies.h"
#include "reference/check.h"

TEST_SUITE(keys);

typedef enum key_pattern {
  KEYS_UNIFORM,
  KEYS_SORTED,
  KEYS_EQUAL,
  KEYS_MOSTLY_ONE,
  NKEY_PATTERNS
} key_pattern;

typedef struct recipe {
  int64_t nblocks, rows, columns; /* each block has at most this many, and the first exactly */
  int64_t nkeys;                  /* of the column k */
  key_pattern pattern;
  box_layout layout;
} recipe;

/* The keys of `count` elements, which come after `before` others. */
static int64_t *random_keys(test_random *random, const recipe *r, int64_t before, int64_t count) {
  int64_t *keys = test_array(count, sizeof *keys);
  for (int64_t i = 0; i < count; i++) {
    keys[i] = test_random_between(random, 0, r->nkeys - 1);
    if (r->pattern == KEYS_SORTED)
      keys[i] = (before + i) * r->nkeys / (r->nblocks * r->rows * r->columns);
    if (r->pattern == KEYS_EQUAL) keys[i] = r->nkeys - 1;
    if (r->pattern == KEYS_MOSTLY_ONE && !test_random_one_in(random, 12))
      keys[i] = (r->nkeys - 1) / 2;
  }
  return keys;
}

/* Blocks overlap, and their ids fall, so that ties need every rule. There are 4 species and 3
 * levels. */
static dataset random_data(tally_context *context, test_random *random, recipe r) {
  const tally_schema *schema =
      test_schema(2, "x y:f32 w n:i32 species:u8 k:i64", NULL, "level:i64");
  const distribution kinds[] = {NORMAL, NORMAL, UNIFORM_WEIGHTS, NORMAL, FEW_VALUES};
  dataset data = dataset_create(context, schema, false, r.nblocks * r.rows * r.columns);
  for (int64_t b = 0; b < r.nblocks; b++) {
    tally_value *level = test_array(1, sizeof *level);
    level->integer = test_random_between(random, 0, 2);
    dataset_box box = {{r.rows, r.columns}, {-3, 5}, .layout = r.layout, 100 - b, level};
    for (int d = 0; b > 0 && d < 2; d++) {
      box.extent[d] = test_random_between(random, 1, box.extent[d]);
      box.origin[d] += test_random_between(random, 0, 2);
    }
    const int64_t count = element_count(2, box.extent);
    for (int c = 0; c < COUNT_OF(kinds); c++)
      box.values[c] = random_values(random, kinds[c], schema->columns[c].type, count);
    box.values[COUNT_OF(kinds)] = random_keys(random, &r, data.count, count);
    dataset_add(&data, &box, random);
  }
  return data;
}

static const char reductions[] =
    "total = sum(x); some = sum(y where n > 0); low = min(x); high = max(x)\n"
    "peak = max(abs(y) where n > 0); centre = mean(x, w)\n"
    "spread = var(x, w); joint = cov(x, y, w); plain = var(y where n > 0)\n"
    "_best = argmax(n); there = at(_best, x)\n"
    "members = count(); balance = sum(n); least = min(n)\n"
    "large = any(n > 8); modest = all(n > -9)\n"
    "first = argmin(x where n > 0)\n";
static const char products[] =
    "growth = prod(1 + x / 64); odd = prod((n & 2) - 1)"; /* not if exact */

typedef struct grouping {
  const char *lines; /* `by`, and any `where` */
  const char *kept;  /* as for kept_axes; NULL for none */
  tally_plan_options options;
} grouping;

static void check_grouping(const dataset *data, grouping groups) {
  const char *text =
      test_format("%s\n%s%s", groups.lines, reductions, groups.options.exact ? "" : products);
  check_reduction(
      &(query){data, text, groups.options, kept_axes(data, groups.kept ? groups.kept : "")},
      INTO_ARRAYS | INTO_RESULT);
}

static void check_by_k(tally_context *context, test_random *random, recipe r) {
  const dataset data = random_data(context, random, r);
  check_grouping(&data, (grouping){test_format("by k into %" PRId64, r.nkeys)});
}

static void check_patterns(tally_context *context) {
  test_random random = {test_seed(1)};
  for (int pattern = 0; pattern < NKEY_PATTERNS; pattern++) {
    const int64_t nkeys =
        (const int64_t[]){1, 5, 37}[test_random_between(&random, pattern == 0, 2)];
    NOTE_CASE("pattern %d", pattern);
    check_by_k(context, &random, (recipe){2, 3, 450, nkeys, pattern});
  }
}

Test(keys, uniform_sorted_equal_and_skewed) { each_strategy(check_patterns); }

static void check_lengths(tally_context *context) {
  test_random random = {test_seed(2)};
  const int64_t lengths[] = {1, 17, 257, 2, 15, 16, 31, 33, 255, 1025};
  for (int i = 0; i < test_scale(COUNT_OF(lengths), 3); i++)
    check_by_k(context, &random, (recipe){1, 1, lengths[i], 3, i % NKEY_PATTERNS});
}

Test(keys, lengths_around_vectors_and_tiles) { each_strategy(check_lengths); }

static const char without_level_1[] = "where w > 0.25; by if(level == 1, -1, level >> 1) into 2";

static void check_kinds_of_keys(tally_context *context) {
  const grouping groupings[] = {
      {"by bin(x, -1, 1.5, 5), bin(y, -2, 0.5, 3)"},
      {"by species into 4, level into 3, bin(x, -1, 1, 2)"},
      {"where w > 0.25; by (index(0) + index(1)) & 1 into 2; where k != 2"},
      {"by n into 4, species into 3", .options = {.drop_keys = 1}},
      {"by level into 3"},
      {without_level_1, .options = {.drop_keys = 1}}};
  test_random random = {test_seed(3)};
  const dataset data = random_data(context, &random, (recipe){9, 6, 40, 7, .layout = AWKWARD});
  for (int g = 0; g < COUNT_OF(groupings); g++) check_grouping(&data, groupings[g]);
}

Test(keys, bins_expressions_filters_and_block_parameters) { each_strategy(check_kinds_of_keys); }

static void check_kept_axes(tally_context *context) {
  const grouping groupings[] = {
      {"by k into 3", "0"},      {"by k into 3", "1"},
      {"by k into 3", "10"},     {"by level into 3", "1"},
      {"by level into 3", "01"}, {without_level_1, "0", {.drop_keys = 1}}};
  test_random random = {test_seed(4)};
  for (int g = 0; g < COUNT_OF(groupings); g++) {
    const dataset data = random_data(
        context, &random, (recipe){g == 4 ? 1 : 5, 7, 21, 3, .layout = g % 2 ? C_ORDER : AWKWARD});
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
    const char *kept = i % 2 ? "1" : "0";
    NOTE_CASE("variant %d", i % 4);
    const dataset data = random_data(context, &random, (recipe){i & 2 ? 4 : 1, 70, 3, 1});
    check_grouping(&data, (grouping){"by level into 3", kept});
    check_reduction(&(query){&data, "by level into 3; s = sum(x)", .axes = kept_axes(&data, kept)},
                    INTO_ARRAYS);
    test_release_all();
  }
}

static void check_sparse(tally_context *context) {
  check_by_k(context, &(test_random){test_seed(5)}, (recipe){1, 1, 700, 1500});
}

Test(keys, more_keys_than_elements) { each_strategy(check_sparse); }

static void check_exact(tally_context *context) {
  test_random random = {test_seed(13)};
  const dataset data = random_data(context, &random, (recipe){3, 4, 50, 3, .layout = AWKWARD});
  check_grouping(&data, (grouping){"by k into 3", .options = {.exact = 1}});
  check_grouping(&data, (grouping){"by level into 3", .options = {.exact = 1}});
}

Test(keys, in_exact_mode) { each_strategy(check_exact); }
