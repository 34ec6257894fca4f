/* Searches and compaction. */
#include "steps/arrays.h"

TEST_SUITE(select);

enum { X, CARGO, NCOLUMNS };
enum { MOST_BLOCKS = 5 };

typedef struct trial {
  test_random random;
  setting on;
  int ndims;
  tally_type types[NCOLUMNS];
  double share; /* of the elements that are kept */
  bool in_place, tight;
  int cramped; /* the block that is one short of room, if it keeps any; or -1 */
  tally_blocks *from, *to;

  array *in[MOST_BLOCKS][NCOLUMNS], *out[MOST_BLOCKS][NCOLUMNS];
  tally_block blocks[MOST_BLOCKS];
  int64_t counts[MOST_BLOCKS];
  int64_t *numbers, found, elements;
  tally_position first;
} trial;

static bool is_kept(const trial *t, int b, const int64_t *index) {
  return load_element(element_at(t->in[b][X], index), t->types[X]).real < t->share;
}

static void add_source(trial *t, int b, int64_t most) {
  tally_view *views = test_array(NCOLUMNS, sizeof *views);
  tally_block *block = &t->blocks[b];
  *block = (tally_block){.id = 40 - b, .views = views};
  random_extents(&t->random, t->ndims, most, block->extent);
  for (int d = 0; d < t->ndims; d++) block->origin[d] = test_random_between(&t->random, -9, 9);
  const bool any = element_count(t->ndims, block->extent) > 0;
  for (int c = 0; c < NCOLUMNS; c++) {
    const int64_t size = (int64_t)test_type_size(t->types[c]);
    array *in = t->in[b][c] =
        new_array(t->on, t->types[c], t->ndims,
                  t->in_place ? writable_layout(&t->random, 1, block->extent, t->types[c])
                              : random_layout(&t->random, t->ndims, block->extent, size));
    int64_t index[TALLY_MAX_DIMS] = {0};
    for (bool more = any; more; more = next_index(t->ndims, block->extent, index))
      if (c == X)
        store_element(element_at(in, index), t->types[X], test_random_uniform(&t->random), 0);
      else
        memcpy(element_at(in, index), &(uint64_t){test_random_bits(&t->random)}, size);
    views[c] = place(in);
  }
  test_add_block(t->from, block);

  int64_t index[TALLY_MAX_DIMS] = {0};
  for (bool more = any; more; more = next_index(t->ndims, block->extent, index), t->elements++) {
    if (!is_kept(t, b, index)) continue;
    for (int d = 0; t->found == 0 && d < t->ndims; d++)
      t->first.index[d] = block->origin[d] + index[d];
    if (t->found == 0) t->first.found = true, t->first.block_id = block->id;
    t->numbers[t->found++] = t->elements;
    t->counts[b]++;
  }
}

static void add_target(trial *t, int b) {
  tally_view views[NCOLUMNS]; /* in the reverse order, since they go by name */
  tally_block block = {{element_count(t->ndims, t->blocks[b].extent)}, .views = views};
  if (t->tight) block.extent[0] = t->counts[b];
  if (b == t->cramped && t->counts[b]) block.extent[0] = t->counts[b] - 1;
  for (int c = 0; c < NCOLUMNS; c++) {
    t->out[b][c] = t->in_place
                       ? t->in[b][c]
                       : new_array(t->on, t->types[c], 1,
                                   writable_layout(&t->random, 1, block.extent, t->types[c]));
    views[NCOLUMNS - 1 - c] = t->in_place ? t->blocks[b].views[c] : place(t->out[b][c]);
  }
  test_add_block(t->to, &block);
}

static void expect_compacted(const trial *t, int b) {
  int64_t index[TALLY_MAX_DIMS] = {0};
  for (int64_t rank = 0; rank < t->counts[b]; next_index(t->ndims, t->blocks[b].extent, index)) {
    if (!is_kept(t, b, index)) continue;
    for (int c = 0; c < NCOLUMNS; c++)
      memmove(element_at(t->out[b][c], &rank), element_at(t->in[b][c], index),
              test_type_size(t->types[c]));
    rank++;
  }
}

static void check_searches(trial *t, const tally_plan *plan, const tally_value *share) {
  tally_position first;
  memset(&first, 0xA5, sizeof first);
  ASSERT_OK(tally_find_first(t->on.context, plan, t->from, share, &first, &error));
  cr_assert_eq(memcmp(&first, &t->first, sizeof first), 0, "%s", test_current_note());

  const bool short_of_room = t->cramped >= 0 && t->found > 0;
  const int64_t capacity = short_of_room ? t->found - 1 : t->tight ? t->found : t->elements;
  array *numbers = packed_array(t->on, TALLY_I64, capacity + 4);
  int64_t *placed = (int64_t *)place(numbers).data, count = -1;
  if (short_of_room) {
    EXPECT_ERROR(
        tally_find_all(t->on.context, plan, t->from, share, placed, capacity, &count, &error),
        TALLY_ERROR_CAPACITY, test_format("%" PRId64 " elements", t->found));
  } else {
    ASSERT_OK(
        tally_find_all(t->on.context, plan, t->from, share, placed, capacity, &count, &error));
    memcpy(numbers->expected, t->numbers, t->found * sizeof *t->numbers);
  }
  cr_assert_eq(count, t->found, "%s", test_current_note());
  expect_array(numbers);
}

static void check_compaction(trial *t, const tally_plan *plan, const tally_value *share,
                             int nblocks) {
  int64_t counts[MOST_BLOCKS];
  memset(counts, 0xA5, sizeof counts);
  for (int b = 0; b < nblocks; b++) add_target(t, b);
  if (t->cramped >= 0 && t->counts[t->cramped]) {
    EXPECT_ERROR(tally_compact(t->on.context, plan, t->from, share, t->to, counts, &error),
                 TALLY_ERROR_CAPACITY,
                 test_format("block %d: %" PRId64 " elements", t->cramped, t->counts[t->cramped]));
  } else {
    ASSERT_OK(tally_compact(t->on.context, plan, t->from, share, t->to, counts, &error));
    for (int b = 0; b < nblocks; b++) expect_compacted(t, b);
  }
  cr_assert_eq(memcmp(counts, t->counts, nblocks * sizeof *counts), 0, "%s", test_current_note());
  for (int b = 0; b < nblocks; b++)
    for (int c = 0; c < NCOLUMNS; c++) expect_array(t->out[b][c]), expect_array(t->in[b][c]);
}

static void run_trial(setting on, uint64_t seed, int64_t most) {
  const size_t mark = test_mark();
  const double shares[] = {0, 1.5 / (double)most, 0.1, 0.5, 0.5, 0.995, 2};
  trial t = {{seed}, on};
  const int nblocks = (int)test_random_between(&t.random, 1, most > 10000 ? 2 : MOST_BLOCKS);
  t.in_place = test_random_one_in(&t.random, 2);
  t.tight = test_random_one_in(&t.random, 3);
  t.cramped =
      test_random_one_in(&t.random, 5) ? (int)test_random_between(&t.random, 0, nblocks - 1) : -1;
  t.ndims = t.in_place ? 1 : (int)test_random_between(&t.random, 1, 4);
  t.share = shares[test_random_between(&t.random, 0, COUNT_OF(shares) - 1)];
  t.types[X] = (tally_type)test_random_between(&t.random, TALLY_F64, TALLY_F32);
  t.types[CARGO] = (tally_type)test_random_between(&t.random, TALLY_F64, TALLY_U64);
  t.numbers = test_array(nblocks * most, sizeof *t.numbers);
  test_note("seed %" PRIu64 ", at most %" PRId64 " elements", seed, most);

  const char *x = test_type_name(t.types[X]), *cargo = test_type_name(t.types[CARGO]);
  const tally_schema *schema =
      test_schema(t.ndims, test_format("x:%s c:%s", x, cargo), "share", NULL);
  t.from = test_blocks(schema, on.memory);
  t.to = test_blocks(test_schema(1, test_format("c:%s x:%s", cargo, x), NULL, NULL), on.memory);
  for (int b = 0; b < nblocks; b++) add_source(&t, b, most);
  const tally_plan *plan = step_plan(schema, test_random_one_in(&t.random, 4)
                                                 ? "y = x; where y < share and index(0) >= lo(0)"
                                                 : "where x < share");
  check_searches(&t, plan, &(tally_value){.real = t.share});
  check_compaction(&t, plan, &(tally_value){.real = t.share}, nblocks);
  test_release(mark);
}

Test(select, random_conditions_layouts_and_room) {
  for (int r = 0; r < NSETTINGS; r++) {
    const setting on = make_setting(r);
    for (int64_t round = 0; round < count_rounds(40); round++)
      run_trial(on, test_seed(6) + 1000 * round + r,
                round % 16 == 5 ? test_scale(150000, 8000) : 1200);
  }
}

Test(select, a_lone_find_is_met_wherever_it_lies) {
  const int64_t count = test_scale(300000, 30000);
  const tally_schema *schema = test_schema(1, NULL, "at:i64", NULL);
  const tally_plan *plan = step_plan(schema, "where index(0) == at or index(0) > at + 40");
  const setting on = make_setting(0);
  tally_blocks *blocks = test_blocks(schema, on.memory);
  test_add_block(blocks, &(tally_block){.extent = {count}});
  for (int64_t edge = 48; edge < count; edge = edge % 3 ? edge / 2 * 3 : edge / 3 * 4)
    for (int64_t at = edge - 1; at <= edge; at++) {
      tally_position position;
      ASSERT_OK(tally_find_first(on.context, plan, blocks, &(tally_value){.integer = at}, &position,
                                 &error));
      cr_assert(position.found && position.index[0] == at, "%" PRId64, at);
    }
}

/* Reading them all would take years. */
Test(select, a_search_stops_early) {
  const tally_schema *schema = test_schema(1, "x", NULL, NULL);
  for (int r = 0; r < 2; r++) {
    const setting on = make_setting(r);
    array *one = packed_array(on, TALLY_F64, 1);
    *(double *)one->expected = 1;
    tally_blocks *blocks = test_blocks(schema, on.memory);
    test_add_block(blocks, &(tally_block){.extent = {INT64_C(1) << 60},
                                          .views = &(tally_view){place(one).data, &(int64_t){0}}});
    tally_position position;
    ASSERT_OK(tally_find_first(on.context, step_plan(schema, "where x * index(0) >= 20000"), blocks,
                               NULL, &position, &error));
    cr_expect(position.found && position.index[0] == 20000);
  }
}

Test(select, structs_are_compacted_in_place_from_a_box) {
  enum { ROWS = 30, COLUMNS = 50, BYTES = 13 };
  const int64_t strides[] = {(int64_t)COLUMNS * BYTES, BYTES};
  const char *fields = "id:u64 w:f32 alive:u8";
  for (int r = 0; r < NSETTINGS; r++) {
    const setting on = make_setting(r);
    array *data = packed_array(on, TALLY_U8, (int64_t)ROWS * COLUMNS * BYTES);
    for (int64_t i = 0; i < data->layout.bytes; i++) data->expected[i] = (char)(i * i % 7 * i);
    const char *base = place(data).data;
    tally_view views[] = {{base, strides}, {base + 8, strides}, {base + 12, strides}};
    const tally_schema *schema = test_schema(2, fields, NULL, NULL);
    tally_blocks *from = test_blocks(schema, on.memory);
    test_add_block(from, &(tally_block){.extent = {ROWS, COLUMNS}, .views = views});
    for (int c = 0; c < 3; c++) views[c].strides = &strides[1];
    tally_blocks *to = test_blocks(test_schema(1, fields, NULL, NULL), on.memory);
    test_add_block(to, &(tally_block){.extent = {(int64_t)ROWS * COLUMNS}, .views = views});

    int64_t count = 0, kept = 0;
    ASSERT_OK(tally_compact(on.context, step_plan(schema, "where alive"), from, NULL, to, &count,
                            &error));
    for (const char *p = data->expected; p < data->expected + data->layout.bytes; p += BYTES)
      if (p[12]) memmove(data->expected + BYTES * kept++, p, BYTES);
    cr_expect(count == kept && kept > 0 && kept < (int64_t)ROWS * COLUMNS);
    expect_array(data);
  }
}

/* Long enough for two threads to take several rounds. */
Test(select, a_long_block_is_compacted_in_place_or_not) {
  const int64_t count = test_scale(600000, 20000);
  const tally_schema *schema = test_schema(1, "n:i32 low:u8", NULL, NULL);
  const setting on = make_setting(0);
  for (int in_place = 0; in_place < 2; in_place++) {
    array *in[] = {packed_array(on, TALLY_I32, count), packed_array(on, TALLY_U8, count)};
    array *apart[] = {packed_array(on, TALLY_I32, count), packed_array(on, TALLY_U8, count)};
    array **out = in_place ? in : apart;
    for (int32_t i = 0; i < count; i++)
      ((int32_t *)in[0]->expected)[i] = i, in[1]->expected[i] = (char)i;
    const tally_blocks *from = one_block(schema, count, in), *to = one_block(schema, count, out);
    int64_t kept = 0, expected = 0;
    ASSERT_OK(tally_compact(on.context, step_plan(schema, "where n & 0x105"), from, NULL, to, &kept,
                            &error));
    for (int32_t i = 0; i < count; i++)
      if (i & 0x105)
        ((int32_t *)out[0]->expected)[expected] = i, out[1]->expected[expected++] = (char)i;
    cr_expect_eq(kept, expected);
    expect_array(out[0]);
    expect_array(out[1]);
  }
}

Test(select, any_byte_but_zero_is_a_flag) {
  enum { COUNT = 2500 };
  const tally_schema *schema = test_schema(1, "flag:i8", NULL, NULL);
  for (int r = 0; r < NSETTINGS; r++) {
    const setting on = make_setting(r);
    array *flags = packed_array(on, TALLY_I8, COUNT), *numbers = packed_array(on, TALLY_I64, COUNT);
    int64_t *placed = (int64_t *)place(numbers).data, count = 0, expected = 0;
    for (int64_t i = 0; i < COUNT; i++) {
      flags->expected[i] = (char)(i % 3 && i % 11 ? i : 0);
      if (flags->expected[i]) ((int64_t *)numbers->expected)[expected++] = i;
    }
    ASSERT_OK(tally_find_all(on.context, step_plan(schema, "where flag"),
                             one_block(schema, COUNT, &flags), NULL, placed, COUNT, &count,
                             &error));
    cr_expect_eq(count, expected);
    expect_array(numbers);
  }
}

Test(select, counting_needs_no_output) {
  const tally_schema *schema = test_schema(1, NULL, NULL, NULL);
  const tally_plan *plan = step_plan(schema, "where index(0) & 3 == 0");
  const setting on = make_setting(0);
  tally_blocks *blocks = test_blocks(schema, on.memory);
  int64_t counts[3] = {-1, -1, -1};
  ASSERT_OK(tally_find_all(on.context, plan, blocks, NULL, NULL, 0, counts, &error));
  cr_expect_eq(counts[0], 0);
  for (int64_t b = 0; b < 3; b++)
    test_add_block(blocks, &(tally_block){.extent = {b % 2 ? 0 : 99 + b}});
  EXPECT_ERROR(tally_find_all(on.context, plan, blocks, NULL, NULL, 0, counts, &error),
               TALLY_ERROR_CAPACITY, "51 elements");
  cr_expect_eq(counts[0], 51);
  ASSERT_OK(tally_compact(on.context, plan, blocks, NULL, blocks, counts, &error));
  cr_expect(counts[0] == 25 && counts[1] == 0 && counts[2] == 26);
}

/* A condition's last comparison makes the marks itself, with columns or a constant on each side. */
Test(select, every_comparison) {
  enum { COUNT = 700 };
  const tally_schema *schema = test_schema(1, "x y m:i64 n:i64", NULL, NULL);
  const double values[] = {-1, -0.0, 0, 1, INFINITY, NAN};
  const setting on = make_setting(0);
  array *columns[4];
  for (int c = 0; c < 4; c++) {
    columns[c] = packed_array(on, c < 2 ? TALLY_F64 : TALLY_I64, COUNT);
    for (int64_t i = 0; i < COUNT; i++) {
      const int64_t digit = (c % 2 ? i / 6 : i) % 6;
      store_element(columns[c]->expected + 8 * i, columns[c]->type, values[digit], digit - 2);
    }
  }
  const tally_blocks *blocks = one_block(schema, COUNT, columns);
  const char *const signs[] = {"<", "<=", "==", "!=", ">", ">="};
  const char *const names[] = {"x", "y", "m", "n", "0"};
  const int sides[][2] = {{0, 1}, {0, 4}, {4, 1}, {2, 3}, {2, 4}, {4, 3}};
  for (int n = 0; n < COUNT_OF(signs) * test_scale(COUNT_OF(sides), 1); n++) {
    const int *side = sides[n / COUNT_OF(signs)], sign = n % COUNT_OF(signs);
    array *numbers = packed_array(on, TALLY_I64, COUNT);
    int64_t *placed = (int64_t *)place(numbers).data, count = 0, expected = 0;
    for (int64_t i = 0; i < COUNT; i++) {
      double v[2] = {0};
      for (int s = 0; s < 2; s++) {
        const int64_t digit = (side[s] % 2 ? i / 6 : i) % 6;
        if (side[s] < 4) v[s] = side[s] < 2 ? values[digit] : (double)(digit - 2);
      }
      const bool holds[] = {v[0] < v[1],  v[0] <= v[1], v[0] == v[1],
                            v[0] != v[1], v[0] > v[1],  v[0] >= v[1]};
      if (holds[sign]) ((int64_t *)numbers->expected)[expected++] = i;
    }
    const char *text = test_format("where %s %s %s", names[side[0]], signs[sign], names[side[1]]);
    test_note("%s", text);
    ASSERT_OK(tally_find_all(on.context, step_plan(schema, text), blocks, NULL, placed, COUNT,
                             &count, &error));
    cr_expect_eq(count, expected, "%s", text);
    expect_array(numbers);
  }
}
