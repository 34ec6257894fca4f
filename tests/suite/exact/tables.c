/* Exact reductions along axes and by key. One thread with the baseline instruction set is checked
 * against MPFR, and every strategy of the target under test must then give its bits. */
#include "exact/oracle.h"
#include "exact/samples.h"
#include "keys/strategies.h"

TEST_SUITE(exact_tables);

enum { ROWS = 13, COLUMNS = 70, COUNT = ROWS * COLUMNS, KEYS = 5, NO_AXIS = -1 };

static const char *const outputs[] = {"total", "plain", "m", "c"};
static const char text[] = "total = sum(x); plain = var(x where keep)\n"
                           "m = mean(x, w where keep); c = cov(x, y, w)\n";

typedef struct problem {
  const test_table *data; /* as ROWS by COLUMNS */
  int axis;               /* that is kept */
  bool keyed;
  const tally_schema *schema;
  const tally_plan *plan;
  tally_axes axes;
  int64_t cells;
  tally_result *expected;
} problem;

static int64_t cell_of(const problem *p, int64_t i) {
  const int64_t row = i / COLUMNS;
  const int64_t column = i % COLUMNS;
  const int64_t along = p->axis == NO_AXIS ? 0 : (p->axis == 0 ? row : column);
  return p->keyed ? along * KEYS + (row + column / 3) % KEYS : along;
}

/* The whole of the data, or the quarters around a random point in a random order. */
static tally_blocks *blocks_of(const problem *p, tally_context *context, test_random *random) {
  static const int64_t real_strides[] = {COLUMNS * sizeof(double), sizeof(double)};
  static const int64_t mask_strides[] = {COLUMNS * sizeof(int32_t), sizeof(int32_t)};
  const int64_t rows[] = {0, random ? test_random_between(random, 1, ROWS - 1) : ROWS, ROWS};
  const int64_t columns[] = {0, random ? test_random_between(random, 1, COLUMNS - 1) : COLUMNS,
                             COLUMNS};
  const char *uploaded[4];
  for (int c = 0; c < 4; c++)
    uploaded[c] = test_upload(context, p->data->columns[c], (int64_t)COUNT * (c < 3 ? 8 : 4));
  tally_blocks *blocks = test_blocks(p->schema, test_info(context).memory);
  const int64_t first = random ? test_random_between(random, 0, 3) : 0;
  for (int64_t b = 0; b < (random ? 4 : 1); b++) {
    const int64_t r = (b ^ first) / 2;
    const int64_t k = (b ^ first) % 2;
    tally_view views[4];
    for (int c = 0; c < 4; c++) {
      const int64_t *strides = c < 3 ? real_strides : mask_strides;
      views[c] =
          (tally_view){uploaded[c] + rows[r] * strides[0] + columns[k] * strides[1], strides};
    }
    test_add_block(blocks,
                   &(tally_block){.extent = {rows[r + 1] - rows[r], columns[k + 1] - columns[k]},
                                  .origin = {rows[r], columns[k]},
                                  .views = views});
  }
  return blocks;
}

static tally_result *table_of(const problem *p, tally_context *context, test_random *random) {
  tally_result *result = test_result_along(p->plan, &p->axes);
  test_reduce(context, blocks_of(p, context, random), NULL, result);
  return result;
}

static void expect_mpfr(const problem *p) {
  void *const *columns = p->data->columns;
  const double *got[COUNT_OF(outputs)];
  for (int o = 0; o < COUNT_OF(outputs); o++) got[o] = read_reals(p->expected, outputs[o]);
  int32_t *keep = test_array(COUNT, sizeof *keep);
  for (int64_t cell = 0; cell < p->cells; cell++) {
    for (int i = 0; i < COUNT; i++) keep[i] = cell_of(p, i) == cell;
    const rounded all = rounded_of(columns[0], columns[1], columns[2], keep, COUNT);
    for (int i = 0; i < COUNT; i++) keep[i] &= ((int32_t *)columns[3])[i];
    const double want[] = {all.sum, rounded_of(columns[0], columns[0], NULL, keep, COUNT).var,
                           rounded_of(columns[0], columns[0], columns[2], keep, COUNT).mean,
                           all.cov};
    for (int o = 0; o < COUNT_OF(outputs); o++)
      cr_assert_eq(test_bits(got[o][cell]), test_bits(want[o]), "%s in cell %d is %a, not %a: %s",
                   outputs[o], (int)cell, got[o][cell], want[o], test_current_note());
  }
}

static problem problem_of(const family *kind, int axis, bool keyed) {
  test_random random = {test_seed(10)};
  tally_context *plain = reference_context();
  problem p = {sample_table(plain, kind, COUNT, &random), axis, keyed,
               test_schema(2, "x y w keep:i32", NULL, NULL)};
  const char *by =
      keyed ? test_format("by (index(0) + int(index(1) / 3)) %% %d into %d", KEYS, KEYS) : "";
  p.plan = exact_plan(p.schema, test_format("%s%s", text, by));
  if (axis != NO_AXIS) p.axes = (tally_axes){1, {axis}, {0}, {axis == 0 ? ROWS : COLUMNS}};
  p.cells = (axis == NO_AXIS ? 1 : p.axes.extent[0]) * (keyed ? KEYS : 1);
  p.expected = table_of(&p, plain, NULL);
  expect_mpfr(&p);
  return p;
}

/* Into a result from four blocks, and straight into arrays from one. */
static void expect_same(const problem *p, tally_context *context, test_random *random) {
  EXPECT_SAME_BYTES(table_of(p, context, random), p->expected);
  const int64_t bytes = p->cells * (int64_t)sizeof(double);
  tally_array arrays[COUNT_OF(outputs)];
  for (int o = 0; o < COUNT_OF(outputs); o++)
    arrays[o] = (tally_array){poisoned(context, bytes), .memory = test_info(context).memory};
  ASSERT_OK(tally_reduce_into(context, p->plan, blocks_of(p, context, NULL), NULL, &p->axes, arrays,
                              &error));
  for (int o = 0; o < COUNT_OF(outputs); o++)
    cr_expect_arr_eq(test_download(context, arrays[o].data, bytes),
                     read_reals(p->expected, outputs[o]), (size_t)bytes, "%s differs: %s",
                     outputs[o], test_current_note());
}

/* Without products, the CPU keeps each cell in two doubles for as long as those lose nothing. */
Test(exact_tables, plain_sums_and_means_of_every_family) {
  test_random random = {test_seed(12)};
  tally_context *context = exact_context();
  for (int n = 0; families[n / 4].name; n += (int)test_scale(1, 3)) {
    const int axis = n % 2;
    const bool means = n / 2 % 2;
    problem p = {sample_table(context, &families[n / 4], COUNT, &random), axis, false,
                 test_schema(2, "x y w keep:i32", NULL, NULL)};
    p.plan = exact_plan(p.schema, means ? "a = sum(x); b = mean(x where keep)"
                                        : "a = sum(x); b = sum(x where keep)");
    p.cells = axis == 0 ? ROWS : COLUMNS;
    p.axes = (tally_axes){1, {axis}, {0}, {p.cells}};
    tally_result *merged = table_of(&p, context, &random);
    double direct[2][COLUMNS];
    ASSERT_OK(tally_reduce_into(context, p.plan, blocks_of(&p, context, NULL), NULL, &p.axes,
                                (tally_array[]){{direct[0]}, {direct[1]}}, &error));
    const double *x = p.data->columns[0];
    int32_t keep[COUNT];
    for (int64_t cell = 0; cell < p.cells; cell++)
      for (int o = 0; o < 2; o++) {
        for (int i = 0; i < COUNT; i++)
          keep[i] = cell_of(&p, i) == cell && (o == 0 || ((int32_t *)p.data->columns[3])[i]);
        const rounded want = rounded_of(x, x, NULL, keep, COUNT);
        const uint64_t bits = test_bits(o && means ? want.mean : want.sum);
        cr_assert(test_bits(direct[o][cell]) == bits &&
                      test_bits(read_reals(merged, o ? "b" : "a")[cell]) == bits,
                  "%s, axis %d, output %d, cell %d", families[n / 4].name, axis, o, (int)cell);
      }
  }
}

/* Each list ends with NULL. The first context chooses for itself. */
static void check_strategies(const problem *problems, int count, const char *const *on_cpu,
                             const char *const *on_device) {
  test_random random = {test_seed(11)};
  for (const char *const *name = test_on_cpu() ? on_cpu : on_device; *name; name++) {
    const size_t mark = test_mark();
    tally_context *context =
        context_forced(*name, &(tally_context_options){.threads = test_on_emu() ? 16 : 3});
    for (int p = 0; p < count; p++) {
      NOTE_CASE("problem %d", p);
      expect_same(&problems[p], context, &random);
    }
    test_release(mark);
  }
}

Test(exact_tables, along_axes) {
  const problem problems[] = {problem_of(family_named("normal"), 0, false),
                              problem_of(family_named("half range"), 1, false)};
  check_strategies(problems, COUNT_OF(problems),
                   (const char *[]){"", "split", "runs", "across", NULL},
                   (const char *[]){"", "by_line", "along_lines,cut_lines",
                                    "across_lines,cut_lines,joined", NULL});
}

Test(exact_tables, by_key) {
  const problem problems[] = {problem_of(family_named("whole range"), NO_AXIS, true),
                              problem_of(family_named("offset"), 0, true)};
  check_strategies(
      problems, COUNT_OF(problems), (const char *[]){"", "cached", "private", "partitioned", NULL},
      (const char *[]){"", "copies,sorted,scattered", "global,copies", "global,one_copy", NULL});
}
