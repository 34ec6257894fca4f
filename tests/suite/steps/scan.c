#include "steps/settings.h"
#include "tools/scalar.h"

#include <stdlib.h>

TEST_SUITE(scan);

enum { MOST_BOXES = 3 };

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

typedef struct scan_case {
  const dataset *from, *to; /* the same, for a scan in place */
  const char *text;
  tally_scan_options options;
} scan_case;

/* Sets what output `c` must be along the line from element `first`, and returns whether it fits. */
static bool expect_line(const scan_case *s, const parsed_plan *plan, int c, int64_t first) {
  const tally_scan_options *options = &s->options;
  const tally_type type = s->to->schema->columns[c].type;
  const expression *output = plan->definitions[c].value;
  const int64_t *extent = s->from->elements[first].block->extent + options->dimension;
  const int64_t pitch = element_count(s->from->schema->ndims - 1 - options->dimension, extent + 1);
  reference r = identity_of(options->op);
  if (options->initial)
    take(&r, options->op, options->initial[c].real, options->initial[c].integer);
  bool fits = true;
  for (int64_t i = first; i < first + *extent * pitch; i += pitch) {
    const tally_value value = value_of(output, &s->from->elements[i]);
    const reference before = r;
    if (passes(plan->filter, &s->from->elements[i]))
      take(&r, options->op, value.real, value.integer);
    const reference shown = options->exclusive ? before : r;
    char *address = dataset_expected(s->to, i, c);
    if (output->is_real)
      store_real(address, type, isnan(shown.real) ? NAN : ldexp(shown.real, (int)shown.exponent));
    else
      fits &= store_integer(address, type, shown.integer) ||
              shown.integer == identity_of(options->op).integer;
  }
  return fits && !r.wrapped;
}

/* If a running total does not fit, the error must contain `cause`. */
static void check_scan(const scan_case *s, const char *cause) {
  const dataset *from = s->from;
  const parsed_plan parsed = parse_plan(from->schema, s->text);
  const int d = s->options.dimension;
  bool fits = true;
  for (int64_t i = 0; i < from->count; i++)
    if (from->elements[i].position.index[d] == from->elements[i].block->origin[d])
      for (int c = 0; c < parsed.count; c++) fits &= expect_line(s, &parsed, c, i);
  const tally_plan *plan = step_plan(from->schema, s->text);
  if (fits)
    ASSERT_OK(
        tally_scan(from->context, plan, from->blocks, NULL, &s->options, s->to->blocks, &error));
  else
    EXPECT_ERROR(
        tally_scan(from->context, plan, from->blocks, NULL, &s->options, s->to->blocks, &error),
        TALLY_ERROR_RANGE, cause);
  expect_dataset(s->to);
}

/* Powers of two, among which about one in `rarity` is a NaN, an infinity or a zero. */
static double *random_powers(test_random *random, int64_t count, int64_t rarity) {
  static const double rare[] = {NAN, -NAN, INFINITY, -INFINITY, 0.0, -0.0, 0.0, -0.0};
  static const double usual[] = {1, -1, 2, 0.5, 64, -0.015625, 4096, 0x1p-12};
  double *x = test_array(count, sizeof *x);
  for (int64_t i = 0; i < count; i++) {
    const uint64_t bits = test_random_bits(random);
    x[i] = ((bits >> 3) % rarity ? usual : rare)[bits % 8];
  }
  return x;
}

static void run_trial(setting on, uint64_t seed, int64_t most) {
  static const tally_value initial[] = {{.real = -2}, {.integer = 7}};
  const size_t mark = test_mark();
  test_random *random = &(test_random){seed};
  test_note("seed %" PRIu64 ", at most %" PRId64 " elements", seed, most);
  const int ndims = (int)test_random_between(random, 1, test_random_one_in(random, 8) ? 6 : 3);
  tally_scan_options options = {
      (tally_scan_op)test_random_between(random, TALLY_SCAN_SUM, TALLY_SCAN_MAX)};
  options.dimension = (int32_t)test_random_between(random, 0, ndims - 1);
  options.exclusive = test_random_one_in(random, 2);
  options.initial = test_random_one_in(random, 2) ? initial : NULL;
  const bool in_place = test_random_one_in(random, 3);
  /* A GPU has its own NaN in f32. */
  const bool only_f64 = in_place && !test_on_cpu() && !test_on_emu();
  const char *x = random_type(random, TALLY_F64, only_f64 ? TALLY_F64 : TALLY_F32);
  const char *columns = test_format("x:%s n:%s", x, random_type(random, TALLY_I8, TALLY_I64));

  dataset from = dataset_on(on, test_schema(ndims, columns, NULL, NULL), MOST_BOXES * most);
  for (int64_t b = test_random_between(random, 1, MOST_BOXES); b > 0; b--) {
    dataset_box box = random_box(random, ndims, most);
    if (in_place) box.layout = WRITABLE;
    const int64_t count = element_count(ndims, box.extent);
    int64_t *odd = test_array(count, sizeof *odd); /* so that no product becomes 0 */
    for (int64_t i = 0; i < count; i++) odd[i] = 2 * test_random_between(random, -3000, 3000) + 1;
    box.values[0] = random_powers(random, count, 2 * box.extent[options.dimension]);
    box.values[1] = odd;
    dataset_add(&from, &box, random);
  }
  const dataset to = in_place ? from : outputs_for(&from, "x n:i64", WRITABLE, random);
  const char *text = test_random_one_in(random, 3) ? "a = x; b = n; where n & 2" : "a = x; b = n";
  check_scan(&(scan_case){&from, &to, text, options}, "column 'n'");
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

static tally_blocks *matrix_of(const tally_schema *schema, array *a, int64_t rows,
                               int64_t columns) {
  tally_blocks *blocks = test_blocks(schema, a->on.memory);
  test_add_block(blocks,
                 &(tally_block){.extent = {rows, columns}, .views = &(tally_view){place(a).data}});
  return blocks;
}

/* Scans doubles, which are `width` lines side by side. */
static const double *scanned(setting on, const double *x, int64_t length, int64_t width,
                             tally_scan_options options) {
  const tally_schema *schema = test_schema(2, "x", NULL, NULL);
  array *data = packed_array(on, TALLY_F64, length * width);
  memcpy(data->expected, x, data->layout.bytes);
  const tally_blocks *blocks = matrix_of(schema, data, length, width);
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

/* Scans a box of two dimensions into a packed one. */
static void check_matrix(setting on, tally_type from_type, tally_type to_type, dataset_box box,
                         tally_scan_options options) {
  const size_t mark = test_mark();
  const char *in = test_type_name(from_type), *out = test_type_name(to_type);
  test_note("%" PRId64 " x %" PRId64 ", %s to %s, operation %d", box.extent[0], box.extent[1], in,
            out, options.op);
  test_random random = {test_seed(6)};
  dataset from = dataset_on(on, test_schema(2, test_format("x:%s", in), NULL, NULL),
                            element_count(2, box.extent));
  dataset_add(&from, &box, &random);
  const dataset to = outputs_for(&from, test_format("y:%s", out), C_ORDER, &random);
  check_scan(&(scan_case){&from, &to, "y = x", options}, "overflows");
  test_release(mark);
}

/* Threads hold its tiles for several rounds, and for shorter ones under a limit. */
Test(scan, one_long_line_of_floats_or_doubles) {
  if (!test_on_cpu()) cr_skip_test("only the CPU's threads hold tiles");
  enum { COUNT = 300007, SPOILT = 250001 };
  double *x = test_array(COUNT, sizeof *x);
  for (int64_t i = 0; i < COUNT; i++) {
    const int64_t whole = (i * 7919 % 1001 - 500) * (1 + i / 50000);
    x[i] = i == SPOILT ? INFINITY : i == SPOILT + 9000 ? -INFINITY : (double)whole;
  }
  const dataset_box line = {{COUNT, 1}, .values = {x}};
  const tally_context_options options[] = {
      {.threads = 1}, {.threads = 2}, {.threads = 3, .workspace_limit = 1 << 20}};
  for (int o = (int)test_scale(0, 2); o < COUNT_OF(options); o++) {
    const setting on = {test_context(&options[o]), TALLY_HOST};
    for (int n = 0; n < 4; n++)
      check_matrix(on, n & 1 ? TALLY_F32 : TALLY_F64, n & 2 ? TALLY_F32 : TALLY_F64, line,
                   (tally_scan_options){TALLY_SCAN_SUM, 0, n == o});
    check_matrix(on, TALLY_F32, TALLY_F32, line,
                 (tally_scan_options){o % 2 ? TALLY_SCAN_MIN : TALLY_SCAN_MAX});
    cr_expect_eq(test_statistics(on.context).threads, options[o].threads);
  }
}

/* Every operation on a lone column, which the CPU reads and writes where it lies. */
static void check_matrices(int64_t rows, int64_t columns, int32_t dimension) {
  if (!test_on_cpu()) cr_skip_test("only the CPU has kernels for these");
  const setting on = make_setting(0);
  const tally_type types[] = {TALLY_F64, TALLY_F32, TALLY_I64};
  test_random random = {test_seed(6)};
  for (int t = 0; t < COUNT_OF(types); t++) {
    const bool real = is_real_type(types[t]);
    const tally_value initial = {.real = real ? -2 : 0, .integer = real ? 0 : 7};
    dataset_box box = {{rows, columns}};
    box.values[0] = real ? random_powers(&random, rows * columns, box.extent[dimension] + 2)
                         : random_values(&random, QUARTERS, types[t], rows * columns);
    for (int n = 0; n < 16; n++)
      check_matrix(on, types[t], types[t], box,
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

/* Threads share the lines, which are too few to have one each. */
Test(scan, a_few_long_lines_side_by_side) {
  for (int64_t width = 2; width <= 7; width++) check_matrices(700, width, 0);
  enum { ROWS = 70001, SPOILT = 3 * 50001 + 1 };
  double *x = test_array(3 * (int64_t)ROWS, sizeof *x);
  for (int64_t i = 0; i < 3 * (int64_t)ROWS; i++) x[i] = (double)(i * 7919 % 1001 - 500);
  x[SPOILT] = INFINITY, x[SPOILT + 3000] = -INFINITY;
  const setting on = {test_context(&(tally_context_options){.threads = 2}), TALLY_HOST};
  for (int n = 0; n < 4; n++)
    check_matrix(on, n & 1 ? TALLY_F32 : TALLY_F64, n & 2 ? TALLY_F32 : TALLY_F64,
                 (dataset_box){{ROWS, 3}, .values = {x}}, (tally_scan_options){TALLY_SCAN_SUM});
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
