/* Searches and compaction. */
#include "steps/settings.h"

TEST_SUITE(select);

enum { X, CARGO, NCOLUMNS };
enum { MOST_BOXES = 5 };

typedef struct trial {
  test_random random;
  setting on;
  bool in_place, tight;
  int cramped; /* the block that is one short of room, if it keeps any; or -1 */
  dataset from;
  const tally_plan *plan;
  int64_t *numbers, found;    /* of the elements that the plan keeps */
  int64_t counts[MOST_BOXES]; /* and how many of those each block has */
} trial;

static void check_searches(trial *t) {
  const dataset *from = &t->from;
  const tally_position right =
      t->found ? from->elements[t->numbers[0]].position : (tally_position){0};
  tally_position first;
  memset(&first, 0xA5, sizeof first);
  ASSERT_OK(tally_find_first(from->context, t->plan, from->blocks, from->params, &first, &error));
  cr_assert_eq(memcmp(&first, &right, sizeof first), 0, "%s", test_current_note());

  const bool short_of_room = t->cramped >= 0 && t->found > 0;
  const int64_t capacity = short_of_room ? t->found - 1 : t->tight ? t->found : from->count;
  array *numbers = packed_array(t->on, TALLY_I64, capacity + 4);
  int64_t *placed = (int64_t *)place(numbers).data, count = -1;
  if (short_of_room) {
    EXPECT_ERROR(tally_find_all(from->context, t->plan, from->blocks, from->params, placed,
                                capacity, &count, &error),
                 TALLY_ERROR_CAPACITY, test_format("%" PRId64 " elements", t->found));
  } else {
    ASSERT_OK(tally_find_all(from->context, t->plan, from->blocks, from->params, placed, capacity,
                             &count, &error));
    memcpy(numbers->expected, t->numbers, t->found * sizeof *t->numbers);
  }
  cr_assert_eq(count, t->found, "%s", test_current_note());
  expect_array(numbers);
}

/* Adds the block that receives what block `b` keeps, and gives its arrays in `out`. */
static void add_target(trial *t, tally_blocks *to, int b, array **out) {
  const tally_block *source = &t->from.list[b];
  tally_view views[NCOLUMNS]; /* in the reverse order, since they go by name */
  tally_block block = {{element_count(t->from.schema->ndims, source->extent)}, .views = views};
  if (t->tight) block.extent[0] = t->counts[b];
  if (b == t->cramped && t->counts[b]) block.extent[0] = t->counts[b] - 1;
  for (int c = 0; c < NCOLUMNS; c++) {
    array *in = t->from.arrays[b][c];
    out[c] =
        t->in_place ? in : array_in_layout(t->on, in->type, 1, block.extent, WRITABLE, &t->random);
    views[NCOLUMNS - 1 - c] = t->in_place ? source->views[c] : place(out[c]);
  }
  test_add_block(to, &block);
}

static void check_compaction(trial *t, const tally_schema *outputs) {
  const dataset *from = &t->from;
  tally_blocks *to = test_blocks(outputs, from->memory);
  array *out[MOST_BOXES][NCOLUMNS];
  for (int b = 0; b < from->nblocks; b++) add_target(t, to, b, out[b]);
  int64_t counts[MOST_BOXES];
  memset(counts, 0xA5, sizeof counts);
  const bool short_of_room = t->cramped >= 0 && t->counts[t->cramped];
  if (short_of_room)
    EXPECT_ERROR(
        tally_compact(from->context, t->plan, from->blocks, from->params, to, counts, &error),
        TALLY_ERROR_CAPACITY,
        test_format("block %d: %" PRId64 " elements", t->cramped, t->counts[t->cramped]));
  else
    ASSERT_OK(
        tally_compact(from->context, t->plan, from->blocks, from->params, to, counts, &error));
  cr_assert_eq(memcmp(counts, t->counts, from->nblocks * sizeof *counts), 0, "%s",
               test_current_note());
  const int64_t *kept = t->numbers;
  for (int b = 0; b < from->nblocks; kept += t->counts[b++])
    for (int c = 0; c < NCOLUMNS; c++) {
      for (int64_t rank = 0; !short_of_room && rank < t->counts[b]; rank++)
        memmove(element_at(out[b][c], &rank), dataset_expected(from, kept[rank], c),
                test_type_size(out[b][c]->type));
      expect_array(out[b][c]);
    }
  expect_dataset(from);
}

static void run_trial(setting on, uint64_t seed, int64_t most) {
  const size_t mark = test_mark();
  test_note("seed %" PRIu64 ", at most %" PRId64 " elements", seed, most);
  trial t = {{seed}, on};
  test_random *random = &t.random;
  const int nblocks = (int)test_random_between(random, 1, most > 10000 ? 2 : MOST_BOXES);
  t.in_place = test_random_one_in(random, 2);
  t.tight = test_random_one_in(random, 3);
  t.cramped = test_random_one_in(random, 5) ? (int)test_random_between(random, 0, nblocks - 1) : -1;
  const int ndims = t.in_place ? 1 : (int)test_random_between(random, 1, 4);
  const char *x = random_type(random, TALLY_F64, TALLY_F32);
  const char *cargo = random_type(random, TALLY_F64, TALLY_U64);
  const tally_schema *schema =
      test_schema(ndims, test_format("x:%s c:%s", x, cargo), "limit", NULL);

  /* The limit keeps this share of the values of x, which run from -3 to 5. */
  const double shares[] = {0, 1.5 / (double)most, 0.1, 0.5, 0.5, 0.995, 2};
  const double share = shares[test_random_between(random, 0, COUNT_OF(shares) - 1)];
  t.from = dataset_on(on, schema, nblocks * most);
  t.from.params = &(tally_value){.real = 8 * share - 3};
  for (int b = 0; b < nblocks; b++) {
    dataset_box box = random_box(random, ndims, most);
    box.id = 40 - b;
    if (t.in_place) box.layout = WRITABLE;
    box.values[X] = random_values(random, SMOOTH, TALLY_F64, element_count(ndims, box.extent));
    dataset_add(&t.from, &box, random);
  }

  const char *text = test_random_one_in(random, 4) ? "y = x; where y < limit and index(0) >= lo(0)"
                                                   : "where x < limit";
  const expression *filter = parse_plan(schema, text).filter;
  t.plan = step_plan(schema, text);
  t.numbers = test_array(t.from.count, sizeof *t.numbers);
  for (int64_t i = 0; i < t.from.count; i++) {
    if (!passes(filter, &t.from.elements[i])) continue;
    t.numbers[t.found++] = i;
    t.counts[t.from.elements[i].block - t.from.list]++;
  }
  check_searches(&t);
  check_compaction(&t, test_schema(1, test_format("c:%s x:%s", cargo, x), NULL, NULL));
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

/* tally_find_all must find what the reference does. */
static void check_find_all(const dataset *data, const char *text) {
  const expression *filter = parse_plan(data->schema, text).filter;
  array *numbers = packed_array((setting){data->context, data->memory}, TALLY_I64, data->count);
  int64_t *placed = (int64_t *)place(numbers).data, count = 0, expected = 0;
  for (int64_t i = 0; i < data->count; i++)
    if (passes(filter, &data->elements[i])) ((int64_t *)numbers->expected)[expected++] = i;
  test_note("%s", text);
  ASSERT_OK(tally_find_all(data->context, step_plan(data->schema, text), data->blocks, NULL, placed,
                           data->count, &count, &error));
  cr_expect_eq(count, expected, "%s", text);
  expect_array(numbers);
}

Test(select, any_byte_but_zero_is_a_flag) {
  enum { COUNT = 2500 };
  int64_t flags[COUNT];
  for (int64_t i = 0; i < COUNT; i++) flags[i] = i % 3 && i % 11 ? i : 0;
  for (int r = 0; r < NSETTINGS; r++) {
    dataset data = dataset_on(make_setting(r), test_schema(1, "flag:i8", NULL, NULL), COUNT);
    dataset_add(&data, &(dataset_box){{COUNT}, .values = {flags}}, NULL);
    check_find_all(&data, "where flag");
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
  const double values[] = {-1, -0.0, 0, 1, INFINITY, NAN};
  double x[COUNT], y[COUNT];
  int64_t m[COUNT], n[COUNT];
  for (int64_t i = 0; i < COUNT; i++) {
    x[i] = values[i % 6], y[i] = values[i / 6 % 6];
    m[i] = i % 6 - 2, n[i] = i / 6 % 6 - 2;
  }
  dataset data = dataset_on(make_setting(0), test_schema(1, "x y m:i64 n:i64", NULL, NULL), COUNT);
  dataset_add(&data, &(dataset_box){{COUNT}, .values = {x, y, m, n}}, NULL);
  const char *const signs[] = {"<", "<=", "==", "!=", ">", ">="};
  const char *const sides[][2] = {{"x", "y"}, {"x", "0"}, {"0", "y"},
                                  {"m", "n"}, {"m", "0"}, {"0", "n"}};
  for (int s = 0; s < test_scale(COUNT_OF(sides), 1); s++)
    for (int sign = 0; sign < COUNT_OF(signs); sign++)
      check_find_all(&data, test_format("where %s %s %s", sides[s][0], signs[sign], sides[s][1]));
}
