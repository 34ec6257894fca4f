/* What only a device does with axes and keys. */
#include "grouped.h"

TEST_SUITE(tables);

static const char sum[] = "s = sum(x)";
static const char keyed_sums[] = "by k into 7; s = sum(x); n = count(); high = max(y)";

static const char *keyed_everything(void) {
  return test_format("by k into 7; %s", every_primitive);
}

static grouped field_of(grouped field) {
  grouped_create(&field);
  return field;
}

Test(tables, any_team_size_gives_the_same_answers) {
  const int sizes[] = {1, 3, 13, 256};
  for (int s = 0; s < COUNT_OF(sizes); s++) {
    test_note("%d threads", sizes[s]);
    const grouped field = field_of(
        (grouped){device_context((tally_context_options){.threads = sizes[s]}), {2, 9, 17}});
    expect_table(&field, every_primitive, "2");
    expect_table(&field, keyed_sums, "0");
    expect_table(&field, keyed_everything(), "");
    if (test_on_emu()) cr_expect_eq(test_statistics(field.context).threads, sizes[s]);
  }
}

/* Lines of 16 are shared between threads, of 512 and 1,024 between more; 8,192 elements are a task.
 */
Test(tables, lines_on_both_sides_of_each_threshold) {
  tally_context *context = device_context((tally_context_options){.threads = 2});
  const int64_t lengths[] = {1, 15, 16, 63, 255, 257, 511, 513, 1025, 2048, 8192, 8193};
  for (int l = 0; l < COUNT_OF(lengths); l++) {
    const size_t mark = test_mark();
    const int64_t lines = lengths[l] > 2000 ? 2 : lengths[l] > 200 ? 9 : 259;
    test_note("%" PRId64 " lines of %" PRId64, lines, lengths[l]);
    const grouped rows = field_of((grouped){context, {1, lines, lengths[l]}});
    const grouped columns = field_of((grouped){context, {1, lengths[l], lines}});
    for (int plain = 0; plain < 2; plain++) {
      expect_table(&rows, plain ? sum : "s = sum(x + 1); p = argmin(y)", "1");
      expect_table(&columns, plain ? sum : "s = sum(x + 1); p = argmin(y)", "2");
    }
    test_release(mark);
  }
}

/* A table of 2,048 real sums is the largest that is cached, which saves the launch to clear it. */
Test(tables, a_table_is_cached_if_it_fits) {
  const grouped field =
      field_of((grouped){device_context((tally_context_options){0}), {3, 30, 70}});
  for (int keys = 2048; keys <= 2049; keys++) {
    const char *text =
        test_format("by (index(1) * 70 + index(2)) %% %d into %d; %s", keys, keys, sum);
    cr_expect_eq(expect_table(&field, text, "").launches, keys == 2048 ? 2 : 3);
  }
}

/* Keys that spread evenly, crowd into a few cells, are all equal, and ascend. The tables are cached
 * with and without copies, in each team's own device memory, and shared by all teams. */
Test(tables, crowded_cells_in_every_kind_of_table) {
  const char *const strategies[] = {"", "global,copies", "global,one_copy"};
  const char *const keys[] = {"(index(2) * 7 + k) %% %d", "if(k > 0, k %% 3, index(2) %% %d)",
                              "(k * 0 + 1) %% %d", "int(index(2) * %d / 2100)"};
  for (int s = 0; s < COUNT_OF(strategies); s++) {
    const grouped field = field_of((grouped){
        forced_context(strategies[s], (tally_context_options){.threads = 5}), {1, 3, 2100}});
    for (int v = 0; v < 2 * COUNT_OF(keys); v++) {
      const int cells = v % 2 ? 100 : 3;
      const char *by = test_format("by %s into %d", test_format(keys[v / 2], cells), cells);
      test_note("strategy '%s', %s", strategies[s], by);
      expect_table(&field, test_format("%s; %s", by, every_primitive), "");
      expect_table(&field, test_format("%s; r = norm(y); c = cov(x, y, k where x > -9)", by), "");
    }
  }
}

/* The strips of one tile come from different boxes, which all have the same indices. */
Test(tables, a_sorted_tile_knows_each_elements_block) {
  enum { BLOCKS = 20, LENGTH = 3 };
  tally_context *context = device_context((tally_context_options){.threads = 8});
  const tally_schema *schema = test_schema(1, "k:i32", NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, TALLY_DEVICE);
  for (int32_t b = 0; b < BLOCKS; b++) {
    const int32_t keys[LENGTH] = {b, (b + 1) % BLOCKS, b};
    const tally_view view = {test_upload(context, keys, sizeof keys)};
    test_add_block(blocks, &(tally_block){{LENGTH}, .id = 100 + b, .views = &view});
  }
  const tally_plan *plan = test_plan(schema, "by k into 20; p = argmax(index(0) % 2)");
  tally_position found[BLOCKS];
  ASSERT_OK(tally_result_positions(test_reduced(context, plan, blocks, NULL), "p", found, BLOCKS,
                                   &error));
  for (int k = 0; k < BLOCKS; k++)
    cr_expect_eq(found[k].block_id, 100 + (k + BLOCKS - 1) % BLOCKS, "cell %d", k);
}

/* Every scalar primitive goes from short lines to the arrays without a state in memory. */
Test(tables, short_lines_of_scalars) {
  tally_context *context = device_context((tally_context_options){.threads = 4});
  for (int64_t length = 1; length < 16; length += 7) {
    const grouped field = field_of((grouped){context, {2, 700, length}});
    expect_table(&field, sum, "01");
    expect_table(&field, "s = sum(y where x > 0); n = sum(k); lo = min(x); hi = max(k)", "01");
    expect_table(&field, "p = prod(y / 32); q = prod(k % 2); a = any(x > 40); b = max(y)", "01");
  }
}

/* Short lines, long ones of a bare column, and long ones of an expression are each checked by
 * their own code. Two terms of 2^62 overflow, which the sum as a real must not show. */
Test(tables, integer_sums_along_axes_are_checked_as_they_are_added) {
  enum { ROWS = 5, COUNT = 600 };
  const char *const texts[] = {"s = sum(k)", "s = sum(max(k, 0) where k != 7)"};
  tally_context *context = device_context((tally_context_options){.threads = 2});
  const tally_schema *schema = test_schema(2, "k:i64", NULL, NULL);
  for (int v = 0; v < 8; v++) {
    const int64_t length = v & 1 ? COUNT / ROWS : 3, term = v & 2 ? INT64_C(1) << 62 : 9;
    int64_t k[COUNT] = {0};
    k[length] = k[2 * length - 1] = term;
    tally_blocks *blocks = test_blocks(schema, TALLY_DEVICE);
    const tally_view view = {test_upload(context, k, sizeof k)};
    test_add_block(blocks, &(tally_block){{ROWS, length}, .views = &view});
    double sums[ROWS] = {0};
    const tally_array array = {test_upload(context, sums, sizeof sums), .memory = TALLY_DEVICE};
    const int64_t passes = test_statistics(context).passes;
    ASSERT_OK(tally_reduce_into(context, test_plan(schema, texts[v / 4]), blocks, NULL,
                                &(tally_axes){1, {0}, .extent = {ROWS}}, &array, &error));
    ASSERT_OK(tally_copy_out(context, sums, array.data, sizeof sums, &error));
    cr_expect(sums[0] == 0 && sums[1] == 2.0 * (double)term, "variant %d: %g", v, sums[1]);
    if (term == 9) cr_expect_eq(test_statistics(context).passes, passes + 1, "variant %d", v);
  }
}

Test(tables, a_steady_call_only_launches) {
  tally_context *context = device_context((tally_context_options){.threads = 4});
  const grouped one = field_of((grouped){context, {2, 300, 40}});
  const grouped boxes = field_of((grouped){context, {8, 8, 8}, .side = 3});
  const struct {
    const grouped *field;
    const char *text, *kept;
    int launches;
  } calls[] = {{&one, sum, "01", 1},  {&one, "m = mean(y); p = argmin(x)", "10", 1},
               {&one, sum, "0", 2},   {&one, keyed_sums, "", 2},
               {&boxes, sum, "1", 3}, {&boxes, "by level into 3; s = sum(x)", "", 3}};
  for (int round = 0; round < 2; round++)
    for (int c = 0; c < COUNT_OF(calls); c++) {
      const tally_statistics spent = expect_table(calls[c].field, calls[c].text, calls[c].kept);
      cr_expect_eq(spent.launches, calls[c].launches, "call %d: %" PRId64, c, spent.launches);
      cr_expect_eq(spent.copies_to_host, 0, "call %d", c);
      if (round) cr_expect_eq(spent.copies_to_device + spent.allocations, 0, "call %d", c);
    }
}

Test(tables, many_outputs_need_no_table) {
  enum { LIMIT = 40000, LINES = 6000 }; /* whose sums alone would take 96,000 bytes */
  for (int variant = 0; variant < 4; variant++) {
    test_note("variant %d", variant);
    tally_context *context =
        device_context((tally_context_options){.threads = 2, .workspace_limit = LIMIT});
    const grouped field = field_of((grouped){
        context, {3, LINES / 60, 60}, .streamed = variant & 1, .host_outputs = variant & 2});
    expect_table(&field, "s = sqrt(sum(x^2))", "21");
    cr_expect_leq(test_statistics(context).workspace_bytes, LIMIT);
  }
}

Test(tables, lines_and_keys_are_streamed_once) {
  const char *const strategies[] = {"", "across_lines,cut_lines,global", "by_line,joined,sorted"};
  for (int s = 0; s < COUNT_OF(strategies); s++)
    for (int64_t side = 0; side <= 8; side += 8) {
      test_note("strategy '%s', side %" PRId64, strategies[s], side);
      tally_context *context = forced_context(
          strategies[s], (tally_context_options){.threads = 2, .stream_bytes = 3000});
      const grouped field = field_of((grouped){context, {3, 11, 29}, side, .streamed = true});
      cr_expect_eq(expect_table(&field, every_primitive, "0").bytes_streamed, 3 * 11 * 29 * 12);
      cr_expect_eq(expect_table(&field, sum, "2").bytes_streamed, 3 * 11 * 29 * 4);
      cr_expect_eq(expect_table(&field, keyed_sums, "1").bytes_streamed, 3 * 11 * 29 * 16);
      expect_table(&field, "by level into 3; v = var(y)", "0");
    }
}

/* More records than are sieved at once, and more partial states than a launch has room for. */
Test(tables, many_boxes_are_joined_in_batches) {
  tally_context *context = device_context((tally_context_options){.threads = 2});
  const grouped field = field_of((grouped){context, {19, 21, 23}, .side = 2});
  expect_table(&field, sum, "21");
  cr_expect_gt(expect_table(&field, sum, "120").launches, 3);
}

Test(tables, a_plan_whose_slots_spill) {
  test_text text = {0};
  test_append(&text, "s = 0");
  for (int i = 1; i <= 70; i++) test_append(&text, " + sum(x * %d)", i);
  const grouped field =
      field_of((grouped){device_context((tally_context_options){.threads = 4}), {3, 5, 20}});
  expect_table(&field, text.string, "1");
  expect_table(&field, text.string, "12");
  expect_table(&field, test_format("by k into 7; %s", text.string), "");
}
