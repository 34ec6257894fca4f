/* What steps promise beyond the contracts of contracts/every_call.c. */
#include "steps/settings.h"
#include "tools/pages.h"

TEST_SUITE(step_contracts);

enum { NSTEPS = 5, COUNT = 300 };

/* Every step, with x = 0, 1, 2, ... and a condition that keeps the odd ones. */
typedef struct program {
  setting on;
  const tally_plan *plan;
  const tally_blocks *from, *to;
  array *x, *y, *numbers;
  tally_position first;
  int64_t found, kept;
} program;

static program program_on(setting on) {
  const tally_schema *schema = test_schema(1, "x", "k", NULL);
  program p = {on, step_plan(schema, "y = x / k; where int(x) & 1")};
  p.x = packed_array(on, TALLY_F64, COUNT);
  p.y = packed_array(on, TALLY_F64, COUNT);
  p.numbers = packed_array(on, TALLY_I64, COUNT);
  for (int i = 0; i < COUNT; i++) ((double *)p.x->expected)[i] = i;
  p.from = one_block(schema, COUNT, &p.x);
  p.to = one_block(schema, COUNT, &p.y);
  place(p.numbers);
  return p;
}

static tally_status run_step(program *p, int step, double k, tally_error *error) {
  tally_context *c = p->on.context;
  const tally_value *params = &(tally_value){.real = k};
  const tally_scan_options options = {.initial = params};
  switch (step) {
  case 0: return tally_map(c, p->plan, p->from, params, p->to, error);
  case 1: return tally_scan(c, p->plan, p->from, params, &options, p->to, error);
  case 2: return tally_find_first(c, p->plan, p->from, params, &p->first, error);
  case 3:
    return tally_find_all(c, p->plan, p->from, params, (int64_t *)p->numbers->placed, COUNT,
                          &p->found, error);
  default: return tally_compact(c, p->plan, p->from, params, p->to, &p->kept, error);
  }
}

/* After all the steps, with k = 1. */
static void expect_outcome(const program *p) {
  for (int i = 0; i < COUNT; i++) {
    const int odds = (i + 1) / 2;
    ((double *)p->y->expected)[i] = i < COUNT / 2 ? 2 * i + 1 : 1 + odds * odds;
    if (i < COUNT / 2) ((int64_t *)p->numbers->expected)[i] = 2 * i + 1;
  }
  cr_expect(p->first.index[0] == 1 && p->found == COUNT / 2 && p->kept == COUNT / 2);
  expect_array(p->y);
  expect_array(p->numbers);
}

Test(step_contracts, parameters_may_change_and_copies_are_counted) {
  for (int r = 0; r < 2; r++) {
    program p = program_on(make_setting(r));
    for (int step = 0; step < NSTEPS; step++) ASSERT_OK(run_step(&p, step, 2, &error));
    const tally_statistics before = test_statistics(p.on.context);
    for (int step = 0; step < NSTEPS; step++) ASSERT_OK(run_step(&p, step, 1, &error));
    const tally_statistics after = test_statistics(p.on.context);
    cr_expect_eq(after.allocations, before.allocations);
    const bool streams = !test_on_cpu() && p.on.memory == TALLY_HOST;
    cr_expect_eq(after.bytes_streamed > 0, streams);
    cr_expect_eq(after.bytes_to_host > before.bytes_to_host, streams);
    expect_outcome(&p);
  }
}

enum { ONES = 1 << 18 };

/* Scans ones in place, as that many blocks of that many lines. Returns the workspace. */
static int64_t scan_ones(tally_context *context, int64_t nblocks, int64_t lines) {
  const tally_schema *schema = test_schema(2, "x", NULL, NULL);
  const int64_t length = ONES / nblocks / lines;
  double *x = test_array(ONES, sizeof *x);
  for (int i = 0; i < ONES; i++) x[i] = 1;
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  for (int64_t b = 0; b < nblocks; b++)
    test_add_block(blocks, &(tally_block){.extent = {lines, length},
                                          .views = &(tally_view){x + b * length * lines}});
  ASSERT_OK(tally_scan(context, step_plan(schema, "y = x"), blocks, NULL,
                       &(tally_scan_options){.dimension = 1}, blocks, &error));
  cr_expect_eq(x[ONES - 1], (double)length);
  return test_statistics(context).workspace_bytes;
}

Test(step_contracts, only_a_shared_line_takes_room_to_hold_its_values) {
  if (!test_on_cpu()) cr_skip_test("only the CPU's threads hold tiles");
  tally_context *context = test_context(&(tally_context_options){.threads = 2});
  const int64_t many_lines = scan_ones(context, 1, 16);
  cr_expect_gt(scan_ones(context, 1, 1), many_lines + (1 << 19));
}

Test(step_contracts, a_call_that_fills_the_workspace_does_not_starve_the_next) {
  if (!test_on_cpu()) cr_skip_test("only the CPU's threads hold tiles");
  enum { LIMIT = 1 << 20 };
  tally_context *context =
      test_context(&(tally_context_options){.threads = 2, .workspace_limit = LIMIT});
  cr_expect_gt(scan_ones(context, 1, 1), LIMIT - 16384);
  cr_expect_leq(scan_ones(context, 1024, 1), LIMIT);
  cr_expect_leq(scan_ones(context, 1, 1), LIMIT);
}

Test(step_contracts, no_blocks_leave_nothing_over) {
  program p = program_on(make_setting(0));
  for (int step = 0; step < NSTEPS; step++) ASSERT_OK(run_step(&p, step, 1, &error));
  tally_blocks *empty = test_blocks(test_schema(1, "x", NULL, NULL), p.on.memory);
  p.from = p.to = empty;
  for (int step = 0; step < NSTEPS; step++) ASSERT_OK(run_step(&p, step, 1, &error));
  cr_expect(!p.first.found && p.first.index[0] == 0 && p.found == 0);
  test_add_block(empty, &(tally_block){.extent = {0}});
  ASSERT_OK(run_step(&p, NSTEPS - 1, 1, &error));
  cr_expect_eq(p.kept, 0);
}

/* Both arrays end where a page that nobody may touch begins. */
Test(step_contracts, nothing_beyond_the_views_is_touched) {
  char *pages = forbidden_pages(4);
  permit_pages(pages, 1);
  permit_pages(pages + 2 * page_size(), 1);
  tally_context *context = make_setting(3).context;
  for (int64_t n = 1; n <= 140; n += test_scale(1, 23)) {
    const size_t mark = test_mark();
    const tally_type turn = (tally_type)(n % TALLY_U64);
    const tally_type type = turn == TALLY_I8 && n > INT8_MAX ? TALLY_U8 : turn;
    const tally_schema *schema =
        test_schema(1, test_format("x:%s", test_type_name(type)), NULL, NULL);
    const int64_t size = (int64_t)test_type_size(type);
    tally_blocks *lists[2];
    for (int64_t l = 0; l < 2; l++) {
      const tally_view view = {pages + (2 * l + 1) * page_size() - n * size};
      lists[l] = test_blocks(schema, TALLY_HOST);
      test_add_block(lists[l], &(tally_block){.extent = {n}, .views = &view});
    }
    const tally_plan *plan = step_plan(schema, "y = x; where x");
    int64_t *numbers = (int64_t *)(pages + 3 * page_size()) - n, counts[2];
    ASSERT_OK(tally_map(context, step_plan(schema, "y = 1"), lists[1], NULL, lists[0], &error));
    ASSERT_OK(tally_find_all(context, plan, lists[0], NULL, numbers, n, &counts[0], &error));
    ASSERT_OK(tally_compact(context, plan, lists[0], NULL, lists[1], &counts[1], &error));
    ASSERT_OK(tally_scan(context, plan, lists[1], NULL, NULL, lists[0], &error));
    const tally_value last = load_element(pages + page_size() - size, type);
    cr_expect(counts[0] == n && counts[1] == n);
    cr_expect_eq((int64_t)last.real + last.integer, n);
    test_release(mark);
  }
}

static int fill_numbers(void *user, const void *block_data, const tally_tile *tile, void *values) {
  (void)block_data;
  for (int64_t i = 0; i < tile->count; i++) {
    int64_t index[] = {tile->index[0], tile->index[1]};
    index[tile->dimension] += i;
    ((int64_t *)values)[i] = 100 * index[0] + index[1];
    if (100 * index[0] + index[1] == *(const int64_t *)user) return 7;
  }
  return 0;
}

Test(step_contracts, computed_columns_run_on_the_cpu_and_may_fail) {
  enum { ROWS = 40, COLUMNS = 70 };
  int64_t refused = -1, count = 0;
  const tally_schema schema = {&(tally_column){"n", TALLY_I64, fill_numbers, &refused}, 1, 2};
  const setting on = make_setting(2);
  tally_blocks *from = test_blocks(&schema, on.memory);
  tally_blocks *to = test_blocks(test_schema(2, "y:i64", NULL, NULL), on.memory);
  array *y = new_array(on, TALLY_I64, 2, (array_layout){{8, 8L * ROWS}, 0, 8L * ROWS * COLUMNS});
  const tally_view view = place(y);
  const tally_block block = {{ROWS, COLUMNS}, {1, 2}, .views = &view};
  test_add_block(from, &block);
  test_add_block(to, &block);
  const tally_plan *plan = step_plan(&schema, "y = n; where n > 0");
  if (!test_on_cpu()) {
    EXPECT_ERROR(tally_map(on.context, plan, from, NULL, to, &error), TALLY_ERROR_TARGET,
                 "callback");
    return;
  }
  ASSERT_OK(tally_map(on.context, plan, from, NULL, to, &error));
  int64_t index[2] = {0};
  do store_integer(element_at(y, index), TALLY_I64, 100 * (index[0] + 1) + index[1] + 2);
  while (next_index(2, block.extent, index));
  expect_array(y);

  refused = 3030;
  const tally_status failed = TALLY_ERROR_CALLBACK;
  tally_position position;
  EXPECT_ERROR(tally_find_all(on.context, plan, from, NULL, (int64_t *)y->placed,
                              (int64_t)ROWS * COLUMNS, &count, &error),
               failed, "returned 7");
  expect_array(y);
  ASSERT_OK(tally_find_first(on.context, plan, from, NULL, &position, &error));
  EXPECT_ERROR(tally_find_first(on.context, step_plan(&schema, "where n < 0"), from, NULL,
                                &position, &error),
               failed, "returned 7");
  EXPECT_ERROR(tally_map(on.context, plan, from, NULL, to, &error), failed, "returned 7");
  EXPECT_ERROR(tally_scan(on.context, plan, from, NULL, NULL, to, &error), failed, "returned 7");
}
