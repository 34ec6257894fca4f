/* The groups of a stage share one pass over the data. */
#include "compound/particles.h"

#include <stdatomic.h>
#include <stdlib.h>

TEST_SUITE(passes);

#define SHARED "r = sqrt(x^2 + px^2)\n"

/* Each is a group's keys and its reduction. The first has no keys. */
static const char *const groups[][2] = {
    {NULL, "var(r, w) + max(z) + sum(w * r where z > 0.5) + at(argmin(r), z)"},
    {"bin(z, 0, 1, 7)", "mean(r, w)"},
    {"species into 3", "1.0 * sum(species + 1 where x > 0)"},
    {"bin(x, -2, 4, 40), bin(r, 0, 3, 50)", "sum(w)"},
    {"r > 1, index(0) % 5 into 5", "at(argmax(px), x) + min(r)"}};

static const char *list_of(int first, int end) {
  const char *text = SHARED;
  for (int g = first; g < end; g++)
    text = groups[g][0] ? test_format("%sby %s { v%d = %s }\n", text, groups[g][0], g, groups[g][1])
                        : test_format("%sv%d = %s\n", text, g, groups[g][1]);
  return text;
}

static int64_t passes_of(tally_context *context, const tally_blocks *blocks, tally_result *result) {
  const int64_t before = test_statistics(context).passes;
  test_reduce(context, blocks, NULL, result);
  return test_statistics(context).passes - before;
}

static void check_against_separate_plans(tally_context *context) {
  const particles p = make_particles(1500);
  p.table->context = context;
  const tally_blocks *blocks = test_table_cut(p.table, (int64_t[]){0, 1, 700, 1500}, 3);
  for (int first = 0; first < 2; first++) {
    tally_result *result =
        test_result(test_plan(p.table->schema, list_of(first, COUNT_OF(groups))));
    const int64_t passes = passes_of(context, blocks, result);
    if (test_on_cpu() && strcmp(current_strategy(), "partitioned") != 0 &&
        !getenv("TALLY_STRATEGY"))
      cr_expect_eq(passes, 1, "%s", current_strategy());
    for (int g = first; g < COUNT_OF(groups); g++)
      expect_as_plan(
          &p, result, test_format("v%d", g),
          test_format(SHARED "%s%s\nv = %s", g ? "by " : "", g ? groups[g][0] : "", groups[g][1]));
  }
}

Test(passes, groups_share_one_and_agree_with_separate_plans) {
  each_strategy(check_against_separate_plans);
}

/* The batches end inside blocks, and the bins of one table depend on the block. */
Test(passes, host_data_is_sent_to_a_device_once) {
  if (test_on_cpu()) cr_skip_test("the CPU reads it in place");
  const particles p = make_particles(1500);
  p.table->context = test_context(&(tally_context_options){.threads = 2, .stream_bytes = 16384});
  p.table->on_host = true;
  const tally_blocks *blocks = test_table_cut(p.table, (int64_t[]){0, 1, 700, 1500}, 3);
  const char *text =
      test_format("%sby bin(z, 0, 1 + lo(0), 2) { n = count() }", list_of(0, COUNT_OF(groups)));
  tally_result *result = test_result(test_plan(p.table->schema, text));
  cr_expect_eq(passes_of(p.table->context, blocks, result), 1);
  cr_expect_eq(test_statistics(p.table->context).bytes_streamed, p.count * (4 * 8 + 4));

  tally_result *expected =
      test_reduced(test_context_on("cpu", NULL), test_plan(p.table->schema, text), blocks, NULL);
  for (int g = 0; g <= COUNT_OF(groups); g++) {
    const char *name = g < COUNT_OF(groups) ? test_format("v%d", g) : "n";
    const double *values = read_reals(result, name), *right = read_reals(expected, name);
    for (int64_t c = 0; c < cells_of(result, name); c++) expect_close(values[c], right[c]);
  }
  p.species[1400] = 7, p.species[900] = -2;
  EXPECT_ERROR(tally_reduce(p.table->context, blocks, NULL, result, &error), TALLY_ERROR_KEY,
               "key 'species' is -2 at index (900)");
  expect_close(test_real(result, "v0"), test_real(expected, "v0"));
}

/* Under the lower limits the parts do not fit together, and run alone. */
Test(passes, exact_sums_are_the_same_under_any_workspace_limit) {
  const particles p = make_particles(400);
  p.table->on_host = true;
  const tally_blocks *blocks = test_table_blocks(p.table);
  const tally_plan *plan =
      test_plan_with(p.table->schema,
                     "by bin(z, 0, 1, 9) { a = sum(x) }; by species into 3 { b = var(x, w) }\n"
                     "all = sum(x * px); most = max(a) + max(b)",
                     &(tally_plan_options){.exact = 1});
  const tally_plan *alone =
      test_plan_with(p.table->schema, "all = sum(x * px)", &(tally_plan_options){.exact = 1});
  tally_context *cpu = test_context_on("cpu", NULL);
  const double all = test_real(test_reduced(cpu, alone, blocks, NULL), "all");
  const double most = test_real(test_reduced(cpu, plan, blocks, NULL), "most");
  for (int64_t limit = 1 << 22; limit >= 1 << 18; limit /= 4) {
    tally_context *context =
        test_context(&(tally_context_options){.threads = 2, .workspace_limit = limit});
    tally_result *result = test_reduced(context, plan, blocks, NULL);
    EXPECT_REAL(result, "all", all);
    EXPECT_REAL(result, "most", most);
  }
}

Test(passes, a_result_is_added_to_again_after_it_was_read) {
  const particles p = make_particles(300);
  const char *text = "n = sum(species); by species into 3 { m = sum(species); s = sum(w) }";
  tally_result *result = test_run(p.table, text);
  const int64_t once = test_integer(result, "n");
  const double weight = read_reals(result, "s")[1];
  test_reduce(p.table->context, test_table_blocks(p.table), NULL, result);
  EXPECT_INTEGER(result, "n", 2 * once);
  cr_expect_eq(read_integers(result, "m")[1] + read_integers(result, "m")[2], 2 * once);
  cr_expect_eq(read_reals(result, "s")[1], 2 * weight);
}

/* With more threads, the large table is left to run alone. */
Test(passes, single_values_have_the_same_bits_on_any_threads) {
  if (!test_on_cpu()) cr_skip_test("threads are the CPU's");
  const particles p = make_particles(20000);
  const char *text = "a = sum(x); b = sum(px * z); by bin(x, -2, 4, 4000) { c = sum(w) }";
  double expected[2];
  for (int32_t threads = 1; threads <= 5; threads += 2) {
    p.table->context = test_context(&(tally_context_options){.threads = threads});
    tally_result *result = test_run(p.table, text);
    if (threads == 1) expected[0] = test_real(result, "a"), expected[1] = test_real(result, "b");
    if (getenv("TALLY_STRATEGY")) continue;
    EXPECT_REAL(result, "a", expected[0]);
    EXPECT_REAL(result, "b", expected[1]);
    expect_as_plan(&p, result, "c", "by bin(x, -2, 4, 4000); v = sum(w)");
  }
}

static void check_bad_key(tally_context *context) {
  const particles p = make_particles(900);
  p.table->context = context;
  tally_result *result = test_run(p.table, list_of(0, 4));
  tally_result *before = test_run(p.table, list_of(0, 4));
  p.species[801] = 7, p.species[333] = -2;
  EXPECT_ERROR(tally_reduce(context, test_table_cut(p.table, (int64_t[]){0, 100, 900}, 2), NULL,
                            result, &error),
               TALLY_ERROR_KEY, "key 'species' is -2 at index (333) of the block with id 1");
  for (int g = 0; g < 4; g++) {
    const char *name = test_format("v%d", g);
    for (int64_t c = 0; c < cells_of(result, name) && c < 10; c++)
      expect_close(read_reals(result, name)[c], read_reals(before, name)[c]);
  }
}

Test(passes, the_first_bad_key_is_reported_and_changes_nothing) { each_strategy(check_bad_key); }

Test(passes, a_part_that_may_overflow_is_still_checked) {
  test_table *table = test_table_create(test_context(NULL), "x k:i64", 40);
  int64_t *k = test_column(table, "k");
  for (int i = 0; i < 40; i++) k[i] = INT64_MAX / 4, ((double *)table->columns[0])[i] = i;
  tally_result *result = test_run(table, "by x > 9 { n = count() }; by x > 19 { s = sum(k) }\n"
                                         "by x > 29 { m = max(x) }; big = mean(k * k)");
  cr_expect_eq(read_integers(result, "n")[1], 30);
  cr_expect_eq(read_reals(result, "m")[0], 29);
  expect_close(read_reals(result, "s")[1], 20 * 0x1p61);
  expect_close(test_real(result, "big"), 0x1p122);
  const tally_plan *plan = test_plan(table->schema, "a = sum(x); by x > 9 { m = max(k * k) }");
  EXPECT_ERROR(
      tally_reduce(table->context, test_table_blocks(table), NULL, test_result(plan), &error),
      TALLY_ERROR_RANGE, "index (0)");
}

Test(passes, more_groups_than_one_takes) {
  enum { GROUPS = 35 };
  const particles p = make_particles(100);
  const char *text = "all = count()\n";
  for (int g = 0; g < GROUPS; g++)
    text = test_format("%sby index(0) >= %d { n%d = count() }\n", text, g, g);
  tally_result *result = test_run(p.table, text);
  for (int g = 0; g < GROUPS; g++) cr_expect_eq(read_integers(result, test_format("n%d", g))[0], g);
  EXPECT_INTEGER(result, "all", 100);
}

Test(passes, searches_share_their_rounds) {
  const particles p = make_particles(3000);
  const tally_blocks *blocks = test_table_blocks(p.table);
  tally_result *both =
      test_result(test_plan(p.table->schema, "s = sum(w); a = median(x); b = median(z, w)"));
  tally_result *a = test_result(test_plan(p.table->schema, "a = median(x)"));
  tally_result *b = test_result(test_plan(p.table->schema, "b = median(z, w)"));
  const int64_t shared = passes_of(p.table->context, blocks, both);
  const int64_t of_a = passes_of(p.table->context, blocks, a);
  const int64_t of_b = passes_of(p.table->context, blocks, b);
  EXPECT_REAL(both, "a", test_real(a, "a"));
  EXPECT_REAL(both, "b", test_real(b, "b"));
  cr_expect_leq(shared, 1 + of_a + of_b);
}

enum { ROWS = 6, COLUMNS = 37 };

typedef struct source {
  _Atomic int64_t filled;
  int code;
} source;

static int fill_index(void *user, const void *block_data, const tally_tile *tile, void *values) {
  (void)block_data;
  source *from = user;
  for (int64_t i = 0; i < tile->count; i++)
    ((double *)values)[i] = (double)(tile->index[1] + (tile->dimension == 1 ? i : 0));
  from->filled += tile->count;
  return from->code;
}

/* The callback counts what is read. Bins and keys depend on the block. */
Test(passes, each_element_is_loaded_once_also_with_kept_axes) {
  source from = {0};
  tally_schema *schema = test_schema(2, "x", NULL, "level:i64");
  ((tally_column *)schema->columns)->fill = fill_index;
  ((tally_column *)schema->columns)->user = &from;
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  for (int level = 0; level < 2; level++)
    test_add_block(blocks, &(tally_block){.extent = {ROWS, COLUMNS},
                                          .views = &(tally_view){NULL},
                                          .params = &(tally_value){.integer = level}});
  tally_context *context = test_context_on("cpu", NULL);
  const char *tables = "by level into 2, x < 7 { a = count() }\n"
                       "by bin(x, 0, 10 + 10 * level, 2) { b = count() }\n";
  for (int kept = 0; kept < 2; kept++) {
    const tally_plan *plan =
        test_plan(schema, test_format("%s%s", tables, kept ? "" : "s = sum(x)"));
    const tally_axes axes = {1, .extent = {ROWS}};
    tally_result *result = test_result_along(plan, kept ? &axes : NULL);
    const int64_t rows = kept ? 1 : ROWS;
    from = (source){0};
    test_reduce(context, blocks, NULL, result);
    if (!getenv("TALLY_STRATEGY")) cr_expect_eq(from.filled, INT64_C(2) * ROWS * COLUMNS);
    cr_expect_eq(read_integers(result, "a")[3], 7 * rows);
    cr_expect_eq(read_integers(result, "b")[0], 15 * rows);
    from.code = 42;
    EXPECT_ERROR(tally_reduce(context, blocks, NULL, result, &error), TALLY_ERROR_CALLBACK, "42");
    cr_expect_eq(read_integers(result, "a")[3], 7 * rows);
  }
}
