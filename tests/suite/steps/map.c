#include "steps/settings.h"

TEST_SUITE(map);

enum { MOST_BOXES = 3 };

/* Sets what the map must write, and returns whether it all fits. */
static bool expect_map(const dataset *from, const char *text, const dataset *to) {
  const parsed_plan plan = parse_plan(from->schema, text);
  bool fits = true;
  for (int64_t i = 0; i < from->count; i++)
    for (int c = 0; c < plan.count && passes(plan.filter, &from->elements[i]); c++) {
      const expression *output = plan.definitions[c].value;
      const tally_value value = value_of(output, &from->elements[i]);
      const tally_type type = to->schema->columns[c].type;
      char *address = dataset_expected(to, i, c);
      fits &= output->is_real ? store_real(address, type, value.real)
                              : store_integer(address, type, value.integer);
    }
  return fits;
}

static void run_trial(setting on, uint64_t seed, int64_t most) {
  const size_t mark = test_mark();
  test_random *random = &(test_random){seed};
  test_note("seed %" PRIu64 ", at most %" PRId64 " elements", seed, most);
  const int ndims = (int)test_random_between(random, 1, test_random_one_in(random, 8) ? 8 : 3);
  const char *x = random_type(random, TALLY_F64, TALLY_F32);
  const char *n = random_type(random, TALLY_I8, TALLY_I64);
  const tally_schema *schema = test_schema(ndims, test_format("x:%s n:%s", x, n), "k", "dv");
  dataset from = dataset_on(on, schema, MOST_BOXES * most);
  from.params = &(tally_value){.real = 75};
  const tally_value dv[MOST_BOXES] = {{.real = 0.5}, {.real = 1.5}, {.real = 2.5}};
  for (int64_t b = test_random_between(random, 0, MOST_BOXES - 1); b >= 0; b--) {
    dataset_box box = random_box(random, ndims, most);
    box.params = &dv[b];
    for (int c = 0; c < schema->ncolumns; c++)
      box.values[c] =
          random_values(random, SMOOTH, schema->columns[c].type, element_count(ndims, box.extent));
    dataset_add(&from, &box, random);
  }

  const char *a = random_type(random, TALLY_F64, TALLY_U64);
  const char *b = random_type(random, TALLY_F64, TALLY_U64);
  const char *c = test_random_one_in(random, 4) ? random_type(random, TALLY_F64, TALLY_U64) : x;
  const dataset to = outputs_for(&from, test_format("a:%s b:%s c:%s", a, b, c), WRITABLE, random);
  const int along = (int)test_random_between(random, -ndims, ndims - 1);
  const char *text = test_format("a = x * k + dv%s; b = n * 700 - lo(0); c = x; %s",
                                 along < 0 ? "" : test_format(" + index(%d)", along),
                                 test_random_one_in(random, 3) ? "where n & 1" : "");
  const tally_plan *plan = step_plan(schema, text);
  if (expect_map(&from, text, &to))
    ASSERT_OK(tally_map(on.context, plan, from.blocks, from.params, to.blocks, &error));
  else
    EXPECT_ERROR(tally_map(on.context, plan, from.blocks, from.params, to.blocks, &error),
                 TALLY_ERROR_RANGE, "-bit column");
  expect_dataset(&to);
  test_release(mark);
}

Test(map, random_types_layouts_and_blocks) {
  for (int r = 0; r < NSETTINGS; r++) {
    const setting on = make_setting(r);
    for (int64_t round = 0; round < count_rounds(50); round++)
      run_trial(on, test_seed(1) + 1000 * round + r,
                round % 25 == 9 ? test_scale(40000, 6000) : 1500);
  }
}

static void check_transpose(setting on, tally_type type, int64_t rows, int64_t columns) {
  const size_t mark = test_mark();
  test_note("%" PRId64 " by %" PRId64 " of %s", rows, columns, test_type_name(type));
  test_random random = {test_seed(2)};
  const char *column = test_format("x:%s", test_type_name(type));
  dataset from = dataset_on(on, test_schema(2, column, NULL, NULL), rows * columns);
  dataset_add(&from, &(dataset_box){{rows, columns}, .layout = FORTRAN_ORDER}, &random);
  const dataset to = outputs_for(&from, column, C_ORDER, &random);
  for (int64_t i = 0; i < from.count; i++)
    memcpy(dataset_expected(&to, i, 0), dataset_expected(&from, i, 0), test_type_size(type));
  ASSERT_OK(
      tally_map(on.context, step_plan(from.schema, "y = x"), from.blocks, NULL, to.blocks, &error));
  expect_dataset(&to);
  test_release(mark);
}

Test(map, transposes_around_the_sides_of_squares) {
  const int64_t sides[] = {3, 4, 5, 15, 16, 17, 35, 64, 67};
  const tally_type types[] = {TALLY_F32, TALLY_U64, TALLY_I16, TALLY_F64, TALLY_U8};
  const setting on = make_setting(0);
  for (int n = 0; n < COUNT_OF(sides) * COUNT_OF(sides); n++)
    for (int t = 0; t < COUNT_OF(types); t++)
      if (test_on_cpu() || (n % 2 == 0 && t == n % COUNT_OF(types)))
        check_transpose(on, types[t], sides[n / COUNT_OF(sides)], sides[n % COUNT_OF(sides)]);
}

/* Maps the elements that the type takes, and then each of the others among them. */
static void check_conversions(setting on, tally_type type, array *in, int64_t count) {
  const size_t mark = test_mark();
  const bool real = in->type == TALLY_F64;
  array *columns[] = {in, packed_array(on, TALLY_U8, count)}, *out = packed_array(on, type, count);
  const tally_blocks *to =
      one_block(test_schema(1, test_format("y:%s", test_type_name(type)), NULL, NULL), count, &out);
  char *fits = columns[1]->expected;
  for (int64_t i = 0; i < count; i++) {
    int64_t element = 0;
    fits[i] = (char)(real ? store_real(&element, type, ((double *)in->expected)[i])
                          : store_integer(&element, type, ((int64_t *)in->expected)[i]));
    if (fits[i]) memcpy(element_at(out, &i), &element, test_type_size(type));
  }
  const tally_schema *schema =
      test_schema(1, real ? "x fits:u8" : "x:i64 fits:u8", "also:i64", NULL);
  const tally_blocks *from = one_block(schema, count, columns);
  const tally_plan *plan = step_plan(schema, "y = x; where fits or index(0) == also");
  test_note("%s to %s", test_type_name(in->type), test_type_name(type));
  ASSERT_OK(tally_map(on.context, plan, from, &(tally_value){.integer = -1}, to, &error));
  char *last = fetch(out) + (count - 1) * sizeof(float);
  if (type == TALLY_F32 && isnan(load_element(last, TALLY_F32).real)) /* any NaN will do */
    memcpy(element_at(out, &(int64_t){count - 1}), last, sizeof(float));
  expect_array(out);
  for (int64_t i = 0; i < count; i += test_scale(1, 5))
    if (!fits[i])
      EXPECT_ERROR(tally_map(on.context, plan, from, &(tally_value){.integer = i}, to, &error),
                   TALLY_ERROR_RANGE, "column 'y'");
  test_release(mark);
}

Test(map, conversions_are_right_or_refused_at_the_ends_of_every_type) {
  enum { COUNT = 4 * 2 * 11 + 8 };
  const int bits[] = {0, 7, 8, 15, 16, 24, 31, 32, 53, 63, 64};
  const setting on = make_setting(0);
  array *in[] = {packed_array(on, TALLY_F64, COUNT), packed_array(on, TALLY_I64, COUNT)};
  double *x = (double *)in[0]->expected;
  int64_t *n = (int64_t *)in[1]->expected;
  for (int i = 0; i < COUNT - 8; i++) {
    const int power = bits[i / 8], sign = i & 4 ? -1 : 1, near = i % 4 - 2;
    x[i] = sign * (near == -2 ? nextafter(ldexp(1, power), 0) : ldexp(1, power) + near);
    n[i] = (int64_t)((uint64_t)sign * ((power < 64 ? UINT64_C(1) << power : 0) + near));
  }
  memcpy(x + COUNT - 8, (double[]){INFINITY, -INFINITY, -0.0, 1e300, -1e300, 1e-320, -0.9, NAN},
         8 * sizeof *x);
  place(in[0]), place(in[1]);
  for (int type = TALLY_F64; type <= TALLY_U64; type++)
    for (int c = 0; c < 2; c++) check_conversions(on, (tally_type)type, in[c], COUNT);
}

Test(map, a_u64_goes_to_any_type_that_holds_it) {
  const setting on = make_setting(0);
  array *in = packed_array(on, TALLY_U64, 2), *out = packed_array(on, TALLY_I64, 2);
  memcpy(in->expected, (uint64_t[]){INT64_MAX, (UINT64_C(1) << 63) + 5}, in->layout.bytes);
  const tally_schema *schema = test_schema(1, "id:u64", NULL, NULL);
  const tally_schema *target = test_schema(1, "y:i64", NULL, NULL);
  const tally_plan *plan = step_plan(schema, "y = id");
  ASSERT_OK(tally_map(on.context, plan, one_block(schema, 1, &in), NULL, one_block(target, 1, &out),
                      &error));
  *(int64_t *)out->expected = INT64_MAX;
  expect_array(out);
  EXPECT_ERROR(tally_map(on.context, plan, one_block(schema, 2, &in), NULL,
                         one_block(target, 2, &out), &error),
               TALLY_ERROR_RANGE, "write to u64");
}

/* Random bits include signalling NaNs, which a conversion would change. */
static void fill_bits(array *a, test_random *random, uint64_t set) {
  const size_t size = test_type_size(a->type);
  for (int64_t at = 0; at < a->layout.bytes; at += (int64_t)size)
    memcpy(a->expected + at, &(uint64_t){test_random_bits(random) | set}, size);
}

Test(map, columns_swap_in_place_and_keep_their_bits) {
  enum { COUNT = 1100 };
  const tally_schema *schema = test_schema(1, "a:f32 b:f32 x y i:u64 j:u64", NULL, NULL);
  const tally_plan *plan = step_plan(schema, "A = b; B = a; X = y; Y = if(1, x, y); I = j; J = i");
  test_random random = {test_seed(3)};
  for (int r = 0; r < NSETTINGS; r++) {
    const setting on = make_setting(r);
    array *columns[6];
    for (int c = 0; c < 6; c++) {
      columns[c] = packed_array(on, schema->columns[c].type, COUNT);
      fill_bits(columns[c], &random, c < 2 ? 0x7F800000 : c < 4 ? UINT64_C(0x7FF) << 52 : 0);
    }
    const tally_blocks *blocks = one_block(schema, COUNT, columns);
    ASSERT_OK(tally_map(on.context, plan, blocks, NULL, blocks, &error));
    for (int c = 0; c < 6; c += 2) {
      char *first = columns[c]->expected;
      columns[c]->expected = columns[c + 1]->expected;
      columns[c + 1]->expected = first;
      expect_array(columns[c]);
      expect_array(columns[c + 1]);
    }
  }
}

Test(map, a_condition_that_is_overwritten_holds_for_every_output) {
  enum { COUNT = 256 };
  const setting on = make_setting(0);
  const tally_schema *schema = test_schema(1, "n:i64 m:i64", NULL, NULL);
  array *columns[] = {packed_array(on, TALLY_I64, COUNT), packed_array(on, TALLY_I64, COUNT)};
  int64_t *n = (int64_t *)columns[0]->expected, *m = (int64_t *)columns[1]->expected;
  for (int i = 0; i < COUNT; i++) n[i] = i % 3;
  const tally_blocks *blocks = one_block(schema, COUNT, columns);
  ASSERT_OK(tally_map(on.context, step_plan(schema, "where n; N = n - 1; M = n"), blocks, NULL,
                      blocks, &error));
  for (int i = 0; i < COUNT; i++)
    if (n[i]) m[i] = n[i]--;
  expect_array(columns[0]);
  expect_array(columns[1]);
}

Test(map, a_fill_reads_nothing_and_keeps_the_bits_of_its_parameters) {
  enum { COUNT = 77 };
  const uint64_t payload = UINT64_C(0xFFF0000000000123);
  const tally_schema *schema = test_schema(1, "x id:u64", "value", NULL);
  for (int r = 0; r < 2; r++) {
    const setting on = make_setting(r);
    array *out[] = {packed_array(on, TALLY_F64, COUNT), packed_array(on, TALLY_U64, COUNT)};
    const tally_blocks *blocks = one_block(schema, COUNT, out);
    ASSERT_OK(tally_map(on.context, step_plan(schema, "a = value; b = 0x8000000000000001 | 2"),
                        blocks, &(tally_value){.real = test_from_bits(payload)}, blocks, &error));
    for (int i = 0; i < COUNT; i++) {
      ((uint64_t *)out[0]->expected)[i] = payload;
      ((uint64_t *)out[1]->expected)[i] = UINT64_C(0x8000000000000003);
    }
    expect_array(out[0]);
    expect_array(out[1]);
  }
}

/* More outputs than a device has room for in team memory. */
Test(map, hundreds_of_outputs_and_a_library_function) {
  enum { OUTPUTS = 200, COUNT = 70 };
  const setting on = make_setting(0);
  test_text text = {0}, names = {0};
  array *in = packed_array(on, TALLY_I32, COUNT), *out[OUTPUTS];
  for (int i = 0; i < COUNT; i++) ((int32_t *)in->expected)[i] = i * i;
  for (int o = 0; o < OUTPUTS; o++) {
    test_append(&text, "y%d = n %% %d\n", o, o + 2);
    test_append(&names, "y%d:i16 ", o);
    out[o] = packed_array(on, TALLY_I16, COUNT);
  }
  const tally_schema *schema = test_schema(1, "n:i32", NULL, NULL);
  const tally_blocks *to = one_block(test_schema(1, names.string, NULL, NULL), COUNT, out);
  ASSERT_OK(tally_map(on.context, step_plan(schema, text.string), one_block(schema, COUNT, &in),
                      NULL, to, &error));
  for (int o = 0; o < OUTPUTS; o++) {
    for (int i = 0; i < COUNT; i++) ((int16_t *)out[o]->expected)[i] = (int16_t)(i * i % (o + 2));
    expect_array(out[o]);
  }
}
