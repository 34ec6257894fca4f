#include "steps/arrays.h"

#include <stdlib.h>

TEST_SUITE(scan);

enum { X, N, NCOLUMNS };
enum { MOST_BLOCKS = 3 };

/* The reals are powers of two, so that no order of evaluation rounds. A product is kept as a sign,
 * zero or NaN in `real`, and an exponent. */
typedef struct reference {
  double real;
  int64_t exponent, integer;
  bool wrapped;
} reference;

static reference identity_of(tally_scan_op op) {
  static const reference identities[] = {[TALLY_SCAN_SUM] = {0, 0, 0},
                                         [TALLY_SCAN_PROD] = {1, 0, 1},
                                         [TALLY_SCAN_MIN] = {INFINITY, 0, INT64_MAX},
                                         [TALLY_SCAN_MAX] = {-INFINITY, 0, INT64_MIN}};
  return identities[op];
}

static bool is_below(double a, double b) { return a < b || (a == b && signbit(a) && !signbit(b)); }

static void take(reference *r, tally_scan_op op, double x, int64_t n) {
  if (op == TALLY_SCAN_SUM) {
    r->real += x;
    r->wrapped |= __builtin_add_overflow(r->integer, n, &r->integer);
  } else if (op == TALLY_SCAN_PROD) {
    const int exponent = isnormal(x) ? ilogb(x) : 0;
    r->real *= ldexp(x, -exponent);
    r->exponent += exponent;
    r->wrapped |= __builtin_mul_overflow(r->integer, n, &r->integer);
  } else {
    const bool least = op == TALLY_SCAN_MIN;
    if (isnan(x) || (least ? is_below(x, r->real) : is_below(r->real, x))) r->real = x;
    if (least ? n < r->integer : n > r->integer) r->integer = n;
  }
}

typedef struct trial {
  test_random random;
  setting on;
  int ndims;
  tally_scan_options options;
  bool masked, in_place, misfit;
  tally_type in[NCOLUMNS], out[NCOLUMNS];
  tally_blocks *from, *to;
  array *outputs[MOST_BLOCKS][NCOLUMNS];
} trial;

static void store(trial *t, array *const *out, const int64_t *index, reference r) {
  store_real(element_at(out[X], index), t->out[X],
             isnan(r.real) ? NAN : ldexp(r.real, (int)r.exponent));
  t->misfit |= !store_integer(element_at(out[N], index), t->out[N], r.integer) &&
               r.integer != identity_of(t->options.op).integer;
}

static void expect_line(trial *t, array *const *in, array *const *out, const int64_t *start,
                        int64_t length) {
  const tally_scan_options *options = &t->options;
  int64_t index[TALLY_MAX_DIMS];
  memcpy(index, start, sizeof index);
  reference r = identity_of(options->op);
  if (options->initial)
    take(&r, options->op, options->initial[X].real, options->initial[N].integer);
  for (int64_t *i = &index[options->dimension]; *i < length; ++*i) {
    const double x = load_element(element_at(in[X], index), t->in[X]).real;
    const int64_t n = load_element(element_at(in[N], index), t->in[N]).integer;
    const reference before = r;
    if (!t->masked || n & 2) take(&r, options->op, x, n);
    store(t, out, index, options->exclusive ? before : r);
  }
  t->misfit |= r.wrapped;
}

static double random_real(test_random *random, int64_t rarity) {
  static const double rare[] = {NAN, -NAN, INFINITY, -INFINITY, 0.0, -0.0, 0.0, -0.0};
  static const double usual[] = {1, -1, 2, 0.5, 64, -0.015625, 4096, 0x1p-12};
  const uint64_t bits = test_random_bits(random);
  return ((bits >> 3) % rarity ? usual : rare)[bits % 8];
}

static void add_block(trial *t, int number, int64_t most) {
  tally_view views[NCOLUMNS], targets[NCOLUMNS];
  tally_block block = {.views = views};
  random_extents(&t->random, t->ndims, most, block.extent);
  const bool any = element_count(t->ndims, block.extent) > 0;
  const int64_t length = block.extent[t->options.dimension];
  array *in[NCOLUMNS], **out = t->outputs[number];
  for (int c = 0; c < NCOLUMNS; c++) {
    const int64_t size = (int64_t)test_type_size(t->in[c]);
    in[c] = new_array(t->on, t->in[c], t->ndims,
                      t->in_place ? writable_layout(&t->random, t->ndims, block.extent, t->in[c])
                                  : random_layout(&t->random, t->ndims, block.extent, size));
    int64_t index[TALLY_MAX_DIMS] = {0};
    for (bool more = any; more; more = next_index(t->ndims, block.extent, index))
      store_element(element_at(in[c], index), t->in[c], random_real(&t->random, 2 * length),
                    2 * test_random_between(&t->random, -3000, 3000) + 1);
    views[c] = place(in[c]);
    out[c] = t->in_place
                 ? in[c]
                 : new_array(t->on, t->out[c], t->ndims,
                             writable_layout(&t->random, t->ndims, block.extent, t->out[c]));
    targets[c] = t->in_place ? views[c] : place(out[c]);
  }
  test_add_block(t->from, &block);
  block.views = targets;
  test_add_block(t->to, &block);
  block.extent[t->options.dimension] = 1;
  int64_t index[TALLY_MAX_DIMS] = {0};
  for (bool more = any; more; more = next_index(t->ndims, block.extent, index))
    expect_line(t, in, out, index, length);
}

static const tally_schema *schema_of(int ndims, const tally_type *types) {
  return test_schema(ndims,
                     test_format("x:%s n:%s", test_type_name(types[X]), test_type_name(types[N])),
                     NULL, NULL);
}

static void run_trial(setting on, uint64_t seed, int64_t most) {
  static const tally_value initial[] = {{.real = -2}, {.integer = 7}};
  const size_t mark = test_mark();
  trial t = {{seed}, on};
  t.ndims = (int)test_random_between(&t.random, 1, test_random_one_in(&t.random, 8) ? 6 : 3);
  t.options.op = (tally_scan_op)test_random_between(&t.random, TALLY_SCAN_SUM, TALLY_SCAN_MAX);
  t.options.dimension = (int32_t)test_random_between(&t.random, 0, t.ndims - 1);
  t.options.exclusive = test_random_one_in(&t.random, 2);
  t.options.initial = test_random_one_in(&t.random, 2) ? initial : NULL;
  t.masked = test_random_one_in(&t.random, 3);
  t.in_place = test_random_one_in(&t.random, 3);
  t.in[X] = (tally_type)test_random_between(&t.random, TALLY_F64, TALLY_F32);
  t.in[N] = (tally_type)test_random_between(&t.random, TALLY_I8, TALLY_I64);
  t.out[X] = t.in_place ? t.in[X] : TALLY_F64;
  t.out[N] = t.in_place ? t.in[N] : TALLY_I64;
  if (t.in_place && !test_on_cpu() && !test_on_emu()) /* a GPU has its own NaN in f32 */
    t.in[X] = t.out[X] = TALLY_F64;
  test_note("seed %" PRIu64 ", at most %" PRId64 " elements", seed, most);

  const tally_schema *schema = schema_of(t.ndims, t.in);
  t.from = test_blocks(schema, on.memory);
  t.to = test_blocks(schema_of(t.ndims, t.out), on.memory);
  const int nblocks = (int)test_random_between(&t.random, 1, MOST_BLOCKS);
  for (int b = 0; b < nblocks; b++) add_block(&t, b, most);
  const tally_plan *plan =
      step_plan(schema, t.masked ? "a = x; b = n; where n & 2" : "a = x; b = n");
  if (t.misfit)
    EXPECT_ERROR(tally_scan(on.context, plan, t.from, NULL, &t.options, t.to, &error),
                 TALLY_ERROR_RANGE, "column 'n'");
  else
    ASSERT_OK(tally_scan(on.context, plan, t.from, NULL, &t.options, t.to, &error));
  for (int b = 0; b < nblocks; b++)
    for (int c = 0; c < NCOLUMNS; c++) expect_array(t.outputs[b][c]);
  test_release(mark);
}

Test(scan, random_operations_layouts_and_blocks) {
  for (int r = 0; r < NSETTINGS; r++) {
    const setting on = make_setting(r);
    for (int64_t round = 0; round < count_rounds(50); round++)
      run_trial(on, test_seed(4) + 1000 * round + r,
                round % 16 == 7 ? test_scale(60000, 6000) : 1500);
  }
}

/* The settings' teams are small, because emu's barriers are slow. These are as large as it allows.
 */
Test(scan, the_largest_teams) {
  if (test_on_cpu()) cr_skip_test("the CPU has no teams");
  tally_context *context = test_context(&(tally_context_options){.threads = 256});
  for (int round = 0; round < 4; round++)
    run_trial((setting){context, test_info(context).memory}, test_seed(9) + round, 3000);
}

/* Scans doubles, which are `width` lines side by side. */
static const double *scanned(setting on, const double *x, int64_t length, int64_t width,
                             tally_scan_options options) {
  const tally_schema *schema = test_schema(2, "x", NULL, NULL);
  array *data = packed_array(on, TALLY_F64, length * width);
  memcpy(data->expected, x, data->layout.bytes);
  tally_blocks *blocks = test_blocks(schema, on.memory);
  test_add_block(
      blocks, &(tally_block){.extent = {length, width}, .views = &(tally_view){place(data).data}});
  ASSERT_OK(
      tally_scan(on.context, step_plan(schema, "y = x"), blocks, NULL, &options, blocks, &error));
  return (const double *)fetch(data);
}

Test(scan, the_bits_do_not_depend_on_the_threads) {
  if (!test_on_cpu()) cr_skip_test("only the CPU promises this");
  enum { COUNT = 270000 };
  test_random random = {test_seed(5)};
  double *x = test_array(COUNT, sizeof *x);
  for (int i = 0; i < COUNT; i++) x[i] = 1 + (test_random_uniform(&random) - 0.5) / 1000;
  const int64_t widths[] = {1, 3, 9, 300};
  for (int n = 0; n < 2 * COUNT_OF(widths); n++) {
    const size_t mark = test_mark();
    const int64_t width = widths[n / 2];
    const tally_scan_options options = {n == 1 || n == 5 ? TALLY_SCAN_PROD : TALLY_SCAN_SUM, 0,
                                        n % 2, &(tally_value){.real = 0.1}};
    const double *first = NULL;
    for (int threads = 1; threads <= 3; threads++) {
      const setting on = {
          test_context(&(tally_context_options){.threads = threads, .tile = n < 3 ? 64 : 0}),
          TALLY_HOST};
      const double *y = scanned(on, x, COUNT / width, width, options);
      cr_assert_eq(test_statistics(on.context).threads, threads);
      if (!first) first = y;
      cr_assert_eq(memcmp((const char *)y, (const char *)first, COUNT * sizeof *y), 0,
                   "case %d, %d threads", n, threads);
    }
    test_release(mark);
  }
}

static void check_long_line(setting on, tally_type from, tally_type to, tally_scan_op op,
                            bool exclusive) {
  enum { COUNT = 300007, SPOILT = 250001 };
  const size_t mark = test_mark();
  array *in = packed_array(on, from, COUNT), *out = packed_array(on, to, COUNT);
  const tally_blocks *target =
      one_block(test_schema(1, test_format("y:%s", test_type_name(to)), NULL, NULL), COUNT, &out);
  reference r = identity_of(op);
  for (int64_t i = 0; i < COUNT; i++) {
    const int64_t whole = (i * 7919 % 1001 - 500) * (1 + i / 50000);
    const double x = i == SPOILT ? INFINITY : i == SPOILT + 9000 ? -INFINITY : (double)whole;
    store_element(element_at(in, &i), from, x, 0);
    if (!exclusive) take(&r, op, x, 0);
    store_real(element_at(out, &i), to, isnan(r.real) ? NAN : r.real);
    if (exclusive) take(&r, op, x, 0);
  }
  const tally_schema *schema =
      test_schema(1, test_format("x:%s", test_type_name(from)), NULL, NULL);
  test_note("%s to %s, operation %d", test_type_name(from), test_type_name(to), op);
  ASSERT_OK(tally_scan(on.context, step_plan(schema, "y = x"), one_block(schema, COUNT, &in), NULL,
                       &(tally_scan_options){op, 0, exclusive}, target, &error));
  expect_array(out);
  test_release(mark);
}

/* Threads hold its tiles for several rounds, and for shorter ones under a limit. */
Test(scan, one_long_line_of_floats_or_doubles) {
  if (!test_on_cpu()) cr_skip_test("only the CPU's threads hold tiles");
  const tally_context_options options[] = {
      {.threads = 1}, {.threads = 2}, {.threads = 3, .workspace_limit = 1 << 20}};
  for (int o = (int)test_scale(0, 2); o < COUNT_OF(options); o++) {
    const setting on = {test_context(&options[o]), TALLY_HOST};
    for (int n = 0; n < 4; n++)
      check_long_line(on, n & 1 ? TALLY_F32 : TALLY_F64, n & 2 ? TALLY_F32 : TALLY_F64,
                      TALLY_SCAN_SUM, n == o);
    check_long_line(on, TALLY_F32, TALLY_F32, o % 2 ? TALLY_SCAN_MIN : TALLY_SCAN_MAX, false);
    cr_expect_eq(test_statistics(on.context).threads, options[o].threads);
  }
}

static tally_blocks *matrix_of(const tally_schema *schema, array *a, int64_t rows,
                               int64_t columns) {
  tally_blocks *blocks = test_blocks(schema, a->on.memory);
  test_add_block(blocks,
                 &(tally_block){.extent = {rows, columns}, .views = &(tally_view){place(a).data}});
  return blocks;
}

static void check_matrix(setting on, tally_type type, int64_t rows, int64_t columns,
                         tally_scan_options options) {
  const size_t mark = test_mark();
  test_random random = {test_seed(6)};
  array *in = packed_array(on, type, rows * columns), *out = packed_array(on, type, rows * columns);
  const int64_t length = options.dimension ? columns : rows;
  reference r = {0};
  bool wrapped = false;
  for (int64_t k = 0; k < rows * columns; k++) {
    const int64_t i = options.dimension ? k : k % rows * columns + k / rows;
    if (k % length == 0) r = identity_of(options.op);
    if (k % length == 0 && options.initial)
      take(&r, options.op, options.initial->real, options.initial->integer);
    const double x = random_real(&random, length + 2);
    const int64_t n = test_random_between(&random, -9, 9);
    store_element(element_at(in, &i), type, x, n);
    const reference before = r;
    take(&r, options.op, x, n);
    wrapped |= type == TALLY_I64 && r.wrapped;
    const reference shown = options.exclusive ? before : r;
    store_element(element_at(out, &i), type,
                  isnan(shown.real) ? NAN : ldexp(shown.real, (int)shown.exponent), shown.integer);
  }
  const tally_schema *schema =
      test_schema(2, test_format("x:%s", test_type_name(type)), NULL, NULL);
  test_note("%" PRId64 " x %" PRId64 " %s, operation %d", rows, columns, test_type_name(type),
            options.op);
  const tally_plan *plan = step_plan(schema, "y = x");
  const tally_blocks *from = matrix_of(schema, in, rows, columns);
  const tally_blocks *to = matrix_of(schema, out, rows, columns);
  if (wrapped)
    EXPECT_ERROR(tally_scan(on.context, plan, from, NULL, &options, to, &error), TALLY_ERROR_RANGE,
                 "overflows");
  else
    ASSERT_OK(tally_scan(on.context, plan, from, NULL, &options, to, &error));
  expect_array(out);
  test_release(mark);
}

/* Every operation on a lone column, which the CPU reads and writes where it lies. */
static void check_matrices(int64_t rows, int64_t columns, int32_t dimension) {
  if (!test_on_cpu()) cr_skip_test("only the CPU has kernels for these");
  const setting on = make_setting(0);
  const tally_type types[] = {TALLY_F64, TALLY_F32, TALLY_I64};
  for (int t = 0; t < COUNT_OF(types); t++)
    for (int n = 0; n < 16; n++) {
      const tally_value initial = {.real = is_real_type(types[t]) ? -2 : 0,
                                   .integer = is_real_type(types[t]) ? 0 : 7};
      check_matrix(on, types[t], rows, columns,
                   (tally_scan_options){n / 4, dimension, n & 1, n & 2 ? &initial : NULL});
    }
}

Test(scan, short_lines_end_to_end) {
  const int64_t lengths[] = {1, 2, 3, 4, 15};
  for (int l = 0; l < COUNT_OF(lengths); l++) check_matrices(700, lengths[l], 1);
}

/* The last tile of 513 is one line wide. */
Test(scan, lines_side_by_side) {
  const int64_t widths[] = {10, 37, 300, 513};
  for (int w = 0; w < COUNT_OF(widths); w++) check_matrices(19, widths[w], 0);
}

/* Each line swings between the ends of int64_t, so that the totals of its parts overflow although
 * its own do not. Then one element takes one line a step too far. */
static void check_swings(setting on, int64_t rows, int64_t columns, int32_t dimension) {
  const int64_t count = rows * columns, length = dimension ? columns : rows;
  const tally_schema *schema = test_schema(2, "x:i64", NULL, NULL);
  const tally_plan *plan = step_plan(schema, "y = x");
  const int64_t totals[] = {-INT64_MAX, 0, INT64_MAX, 0};
  const tally_scan_options options = {.dimension = dimension};
  test_note("%" PRId64 " x %" PRId64 " along %d", rows, columns, dimension);
  for (int spoilt = 0; spoilt < 2; spoilt++) {
    const size_t mark = test_mark();
    array *data = packed_array(on, TALLY_I64, count);
    int64_t *x = (int64_t *)data->expected;
    for (int64_t i = 0; i < count; i++) {
      const int64_t k = dimension ? i % columns : i / columns;
      x[i] = totals[k % 4] - totals[(k + 3) % 4];
    }
    const int64_t last_trough = (length - 3) / 4 * 4;
    x[dimension ? count - columns + last_trough : last_trough * columns] += spoilt;
    const tally_blocks *blocks = matrix_of(schema, data, rows, columns);
    for (int64_t i = 0; i < count; i++) x[i] = totals[(dimension ? i % columns : i / columns) % 4];
    if (spoilt) {
      EXPECT_ERROR(tally_scan(on.context, plan, blocks, NULL, &options, blocks, &error),
                   TALLY_ERROR_RANGE, "1.0 * x");
    } else {
      ASSERT_OK(tally_scan(on.context, plan, blocks, NULL, &options, blocks, &error));
      expect_array(data);
    }
    test_release(mark);
  }
}

Test(scan, only_a_total_that_overflows_is_refused) {
  for (int r = 0; r < NSETTINGS; r++) {
    const setting on = make_setting(r);
    check_swings(on, 1, test_scale(300001, 3001), 1);
    check_swings(on, test_scale(90001, 901), 3, 0);
    check_swings(on, 70, 3, 1);
    check_swings(on, 19, 37, 0);
  }
}

/* Added one at a time to 2^53, every one of these would be lost. */
Test(scan, small_terms_are_not_lost_behind_a_large_total) {
  const int64_t length = test_scale(30000, 12000);
  for (int r = 0; r < 2; r++)
    for (int64_t width = 1; width <= test_scale(8, 1); width += 7) {
      double *x = test_array(length * width, sizeof *x);
      for (int64_t i = 0; i < length * width; i++) x[i] = 0x1p-11;
      const double *y = scanned(make_setting(r), x, length, width,
                                (tally_scan_options){.initial = &(tally_value){.real = 0x1p53}});
      for (int64_t i = 0; i < length; i++)
        if (fabs((y[i * width] - 0x1p53) - (double)(i + 1) * 0x1p-11) > 2)
          cr_assert_fail("element %" PRId64 " is %.17g", i, y[i * width]);
    }
}

static void expect_reals(tally_scan_op op, int count, const double *x, const double *expected) {
  const double *y = scanned(make_setting(0), x, count, 1, (tally_scan_options){op});
  for (int i = 0; i < count; i++)
    cr_expect_eq(test_bits(y[i]), test_bits(expected[i]), "op %d: element %d is %a", op, i, y[i]);
}

Test(scan, zeros_and_nan_are_as_in_reductions) {
  const double payload = test_from_bits(UINT64_C(0xFFF0000000000123));
  expect_reals(TALLY_SCAN_SUM, 5, (double[]){-0.0, -1, 1, payload, 1},
               (double[]){0.0, -1, 0.0, NAN, NAN});
  expect_reals(TALLY_SCAN_SUM, 2, (double[]){INFINITY, -INFINITY}, (double[]){INFINITY, NAN});
  expect_reals(TALLY_SCAN_MIN, 5, (double[]){0.0, -0.0, 0.0, payload, -1},
               (double[]){0.0, -0.0, -0.0, NAN, NAN});
  expect_reals(TALLY_SCAN_MAX, 5, (double[]){-0.0, 0.0, -0.0, payload, 1},
               (double[]){-0.0, 0.0, 0.0, NAN, NAN});
}

Test(scan, a_product_comes_back_from_beyond_the_range_of_doubles) {
  expect_reals(TALLY_SCAN_PROD, 6,
               (double[]){0x1p1000, 0x1p1000, -0x1p-1000, 0x1p-1070, 0x1p-1000, 0x1p-10},
               (double[]){0x1p1000, INFINITY, -0x1p1000, -0x1p-70, -0x1p-1070, -0.0});
}

Test(scan, more_than_two_to_the_32_elements) {
  if (!getenv("TALLY_TEST_SLOW")) cr_skip_test("set TALLY_TEST_SLOW; it needs 4 GiB");
  const int64_t count = (INT64_C(1) << 32) + 1;
  uint8_t *bytes = test_array(count, 1);
  bytes[1] = bytes[count - 1] = 1;
  const tally_schema *schema = test_schema(1, "x:u8", NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){.extent = {count}, .views = &(tally_view){bytes}});
  tally_context *context = test_context(NULL);
  ASSERT_OK(tally_scan(context, step_plan(schema, "y = x"), blocks, NULL, NULL, blocks, &error));
  cr_expect(bytes[0] == 0 && bytes[1] == 1 && bytes[count - 2] == 1 && bytes[count - 1] == 2);

  const tally_plan *is_two = step_plan(schema, "where x == 2");
  tally_position position;
  int64_t number = 0, found = 0;
  ASSERT_OK(tally_find_first(context, is_two, blocks, NULL, &position, &error));
  ASSERT_OK(tally_find_all(context, is_two, blocks, NULL, &number, 1, &found, &error));
  cr_expect(position.index[0] == count - 1 && found == 1 && number == count - 1);
}
