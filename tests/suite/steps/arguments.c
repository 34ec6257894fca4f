#include "steps/settings.h"

TEST_SUITE(step_arguments);

typedef struct fixture {
  setting on;
  const tally_schema *schema;
  const tally_plan *plan;
  array *in[2], *out;
  const tally_blocks *from, *to;
} fixture;

static fixture set_up(void) {
  fixture f = {make_setting(0), test_schema(1, "x id:u64", "k", NULL)};
  f.plan = step_plan(f.schema, "y = x; where x < 0");
  f.in[0] = packed_array(f.on, TALLY_F64, 8);
  f.in[1] = packed_array(f.on, TALLY_U64, 8);
  f.out = packed_array(f.on, TALLY_F64, 8);
  f.from = one_block(f.schema, 8, f.in);
  f.to = one_block(test_schema(1, "x", NULL, NULL), 8, &f.out);
  return f;
}

static void expect_refusal(const fixture *f, const tally_plan *plan, const tally_blocks *to,
                           tally_status status, const char *cause) {
  EXPECT_ERROR(tally_map(f->on.context, plan, f->from, NULL, to, &error), status, cause);
  EXPECT_ERROR(tally_scan(f->on.context, plan, f->from, NULL, NULL, to, &error), status, cause);
  expect_array(f->out);
}

static tally_blocks *target(const fixture *f, int ndims, const char *columns, tally_block block) {
  tally_blocks *to = test_blocks(test_schema(ndims, columns, NULL, NULL), f->on.memory);
  const tally_view packed = {f->out->placed};
  if (!block.views) block.views = &packed;
  test_add_block(to, &block);
  return to;
}

Test(step_arguments, null_pointers_are_named) {
  const fixture f = set_up();
  tally_context *c = f.on.context;
  int64_t count = 0;
  const tally_status bad = TALLY_ERROR_ARGUMENT;
  expect_refusal(&f, NULL, f.to, bad, "`plan`");
  expect_refusal(&f, f.plan, NULL, bad, "`to`");
  expect_refusal(&f, step_plan(f.schema, "y = k"), f.to, bad, "`params`");
  EXPECT_ERROR(tally_map(NULL, f.plan, f.from, NULL, f.to, &error), bad, "`context`");
  EXPECT_ERROR(tally_scan(c, f.plan, NULL, NULL, NULL, f.to, &error), bad, "`from`");
  EXPECT_ERROR(tally_find_first(c, f.plan, f.from, NULL, NULL, &error), bad, "`position`");
  EXPECT_ERROR(tally_find_all(c, f.plan, f.from, NULL, NULL, 1, &count, &error), bad, "`numbers`");
  EXPECT_ERROR(tally_find_all(c, f.plan, f.from, NULL, NULL, 0, NULL, &error), bad, "`count`");
  EXPECT_ERROR(tally_compact(c, f.plan, f.from, NULL, f.to, NULL, &error), bad, "`counts`");
}

Test(step_arguments, the_plan_must_suit_the_step) {
  const fixture f = set_up();
  const tally_status bad = TALLY_ERROR_MISMATCH;
  const tally_plan_options exact = {.exact = 1, .elementwise = 1};
  expect_refusal(&f, test_plan(f.schema, "y = sum(x)"), f.to, bad, "`elementwise`");
  expect_refusal(&f, test_plan_with(f.schema, "y = x", &exact), f.to, bad, "`exact`");
  expect_refusal(&f, step_plan(f.schema, "where x"), f.to, bad, "no outputs");
  expect_refusal(&f, step_plan(f.schema, "y = x; z = x"), f.to, bad, "2 outputs");
  EXPECT_ERROR(
      tally_scan(f.on.context, step_plan(f.schema, "y = id"), f.from, NULL, NULL, f.to, &error),
      bad, "signed");
  expect_refusal(&f, step_plan(test_schema(1, "x", NULL, NULL), "y = x"), f.to, bad, "schemas");
  EXPECT_ERROR(tally_find_first(f.on.context, step_plan(f.schema, "y = x"), f.from, NULL,
                                &(tally_position){0}, &error),
               bad, "`where`");
}

Test(step_arguments, the_lists_must_match) {
  const fixture f = set_up();
  const tally_status bad = TALLY_ERROR_MISMATCH;
  const tally_schema *schema = test_schema(1, "y", NULL, NULL);
  expect_refusal(&f, f.plan, target(&f, 1, "y", (tally_block){{7}}), bad, "block 0: its extents");
  expect_refusal(&f, f.plan, target(&f, 1, "y", (tally_block){{0}}), bad, "block 0: its extents");
  expect_refusal(&f, f.plan, target(&f, 2, "y", (tally_block){{8, 1}}), bad, "dimensions");
  expect_refusal(&f, f.plan, test_blocks(schema, f.on.memory), bad, "`to` has 0");
  expect_refusal(&f, f.plan, test_blocks(schema, TALLY_SHARED), bad, "kinds of memory");
  expect_refusal(&f, f.plan, target(&f, 1, "y", (tally_block){{8}, .views = &(tally_view){NULL}}),
                 TALLY_ERROR_ARGUMENT, "NULL");
  const tally_view broadcast = {f.out->placed, &(int64_t){0}};
  expect_refusal(&f, f.plan, target(&f, 1, "y", (tally_block){{8}, .views = &broadcast}),
                 TALLY_ERROR_ARGUMENT, "overlaps itself");

  const char *const wrong[] = {"y", "x:f32"};
  for (int w = 0; w < COUNT_OF(wrong); w++)
    EXPECT_ERROR(tally_compact(f.on.context, f.plan, f.from, NULL,
                               target(&f, 1, wrong[w], (tally_block){{8}}), &(int64_t){0}, &error),
                 bad, "name and type");
  EXPECT_ERROR(tally_compact(f.on.context, f.plan, f.from, NULL,
                             target(&f, 2, "x", (tally_block){{8, 1}}), &(int64_t){0}, &error),
               bad, "one dimension");
}

Test(step_arguments, options_and_capacities_are_checked) {
  const fixture f = set_up();
  const struct {
    tally_scan_options options;
    const char *cause;
  } cases[] = {
      {{.op = (tally_scan_op)4}, "`op`"}, // NOLINT(clang-analyzer-optin.core.EnumCastOutOfRange)
      {{.dimension = 1}, "`dimension`"},
      {{.dimension = -1}, "`dimension`"},
      {{.initial = &(tally_value){.integer = 1}}, "output 'y' is real"},
      {{.reserved[3] = 1}, "reserved"}};
  for (int c = 0; c < COUNT_OF(cases); c++)
    EXPECT_ERROR(tally_scan(f.on.context, f.plan, f.from, NULL, &cases[c].options, f.to, &error),
                 TALLY_ERROR_ARGUMENT, cases[c].cause);
  const int64_t capacities[] = {-1, INT64_MAX};
  for (int c = 0; c < COUNT_OF(capacities); c++)
    EXPECT_ERROR(tally_find_all(f.on.context, f.plan, f.from, NULL, (int64_t *)f.out->placed,
                                capacities[c], &(int64_t){0}, &error),
                 TALLY_ERROR_ARGUMENT, "`capacity`");
  expect_array(f.out);
}

Test(step_arguments, a_device_refuses_outputs_that_leave_their_allocation) {
  if (test_on_cpu()) cr_skip_test("only a device knows its allocations");
  const fixture f = set_up();
  array *small = packed_array(f.on, TALLY_F64, 64);
  const tally_view beyond = {(const char *)place(small).data + 57 * sizeof(double)};
  const tally_blocks *to = target(&f, 1, "x", (tally_block){{8}, .views = &beyond});
  expect_refusal(&f, f.plan, to, TALLY_ERROR_ARGUMENT, "outside its allocation");
  EXPECT_ERROR(tally_compact(f.on.context, f.plan, f.from, NULL, to, &(int64_t){0}, &error),
               TALLY_ERROR_ARGUMENT, "outside its allocation");
  EXPECT_ERROR(tally_find_all(f.on.context, f.plan, f.from, NULL, (int64_t *)beyond.data, 8,
                              &(int64_t){0}, &error),
               TALLY_ERROR_ARGUMENT, "outside its allocation");
}
