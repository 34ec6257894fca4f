/* The caller's arrays: their types and strides, combining, and what is refused. */
#include "axes/field.h"

TEST_SUITE(axes_arrays);

/* One packed block of doubles, as the column x. */
typedef struct matrix {
  tally_context *context;
  const tally_schema *schema;
  tally_blocks *blocks;
} matrix;

static matrix matrix_of(tally_context *context, const double *x, int64_t rows, int64_t columns) {
  matrix m = {context, test_schema(2, "x", NULL, NULL)};
  m.blocks = test_blocks(m.schema, test_info(context).memory);
  const tally_view view = {test_upload(context, x, rows * columns * 8)};
  test_add_block(m.blocks, &(tally_block){.extent = {rows, columns}, .views = &view});
  return m;
}

/* Runs a plan of one output, whose array starts `first` bytes into a copy of `buffer`. */
static void reduce_into(const matrix *m, const char *text, const tally_axes *axes,
                        tally_array array, void *buffer, int64_t bytes, int64_t first) {
  const bool host = array.memory == TALLY_HOST;
  char *copy = host ? buffer : test_upload(m->context, buffer, bytes);
  array.data = copy + first;
  ASSERT_OK(tally_reduce_into(m->context, test_plan(m->schema, text), m->blocks, NULL, axes, &array,
                              &error));
  if (!host) ASSERT_OK(tally_copy_out(m->context, buffer, copy, bytes, &error));
}

static const tally_type types[] = {TALLY_F64, TALLY_F32, TALLY_I32, TALLY_I64};

static double value_at(const void *address, tally_type type) {
  const tally_value value = load_element(address, type);
  return is_real_type(type) ? value.real : (double)value.integer;
}

Test(axes_arrays, any_type_stride_and_alignment) {
  enum { CELLS = 37, POISON = 0xa5 };
  double x[CELLS][2];
  for (int c = 0; c < CELLS; c++) x[c][0] = c - 20, x[c][1] = 0.25;
  const matrix m = matrix_of(test_context(NULL), x[0], CELLS, 2);
  for (int variant = 0; variant < 12; variant++) {
    const tally_type type = types[variant % 4];
    const int64_t size = (int64_t)test_type_size(type);
    const int64_t stride = (int64_t[]){size, -size, 2 * size + 1}[variant / 4];
    const int64_t first = 3 + (stride < 0 ? (CELLS - 1) * size : 0);
    unsigned char buffer[CELLS * 17 + 8];
    memset(buffer, POISON, sizeof buffer);
    const tally_array array = {NULL, &stride, type,
                               variant % 3 ? test_info(m.context).memory : TALLY_HOST};
    reduce_into(&m, "s = sum(x)", &(tally_axes){1, {0}, {0}, {CELLS}}, array, buffer, sizeof buffer,
                first);
    for (int c = 0; c < CELLS; c++) {
      const double sum = c - 19.75;
      cr_expect_eq(value_at(buffer + first + c * stride, type),
                   is_real_type(type) ? sum : trunc(sum), "variant %d, cell %d", variant, c);
      memset(buffer + first + c * stride, POISON, size);
    }
    for (size_t i = 0; i < sizeof buffer; i++)
      cr_assert_eq(buffer[i], POISON, "variant %d wrote byte %zu", variant, i);
  }
}

Test(axes_arrays, reals_round_and_nan_is_canonical) {
  enum { CELLS = 20 };
  const double kinds[] = {-NAN, 1e300, -1e300, 3e9, -0.};
  const double expected[][5] = {{NAN, 1e300, -1e300, 3e9, 0}, {NAN, INFINITY, -INFINITY, 3e9, 0}};
  double x[CELLS];
  for (int c = 0; c < CELLS; c++) x[c] = kinds[c % 5];
  const matrix m = matrix_of(test_context(NULL), x, 1, CELLS);
  for (int t = 0; t < COUNT_OF(expected); t++) {
    char buffer[8 * CELLS] = {0};
    const tally_array array = {.type = types[t], .memory = test_info(m.context).memory};
    reduce_into(&m, "s = sum(x)", &(tally_axes){1, {1}, {0}, {CELLS}}, array, buffer, sizeof buffer,
                0);
    for (int c = 0; c < CELLS; c++)
      cr_expect_eq(test_bits(value_at(buffer + c * test_type_size(types[t]), types[t])),
                   test_bits(expected[t][c % 5]), "%s, cell %d", test_type_name(types[t]), c);
  }
}

Test(axes_arrays, a_sum_over_a_unit_axis_is_added_once) {
  double x[16];
  for (int s = 0; s < strategy_count(); s++) {
    float sums[16];
    for (int c = 0; c < 16; c++) x[c] = c + 1, sums[c] = 1;
    const matrix m = matrix_of(context_with_strategy(strategy_name(s), 2), x, 16, 1);
    const tally_array array = {NULL, NULL, TALLY_F32, test_info(m.context).memory, .combine = 1};
    reduce_into(&m, "s = sum(x)", &(tally_axes){1, {0}, {0}, {16}}, array, sums, sizeof sums, 0);
    for (int c = 0; c < 16; c++) cr_expect_eq(sums[c], c + 2, "'%s', cell %d", strategy_name(s), c);
  }
}

Test(axes_arrays, every_way_of_combining) {
  enum { ROWS = 70, CELLS = 18 };
  /* Column c holds c - 8 and then ones, and the array holds c % 3 * 2. */
  const char *const texts[] = {"r = sum(x)", "r = prod(x)",    "r = count()",    "r = min(x)",
                               "r = max(x)", "r = any(x < 0)", "r = all(x > 0)", "r = sum(int(x))"};
  double x[ROWS][CELLS];
  for (int i = 0; i < ROWS * CELLS; i++) x[i / CELLS][i % CELLS] = i < CELLS ? i - 8 : 1;
  const matrix m = matrix_of(context_with_strategy("split", 2), x[0], ROWS, CELLS);
  const matrix whole = matrix_of(test_context(NULL), x[0], ROWS, CELLS);
  for (int variant = 0; variant < test_scale(4, 1) * COUNT_OF(texts); variant++) {
    const int k = variant % COUNT_OF(texts);
    const tally_type type = types[(k + variant / COUNT_OF(texts)) % 4];
    const size_t size = test_type_size(type);
    char buffer[8 * CELLS];
    for (int64_t c = 0; c < CELLS; c++)
      store_element(buffer + c * size, type, (double)(c % 3 * 2), c % 3 * 2);
    const tally_array array = {NULL, NULL, type, test_info(m.context).memory, .combine = 1};
    reduce_into(variant % 3 ? &whole : &m, texts[k], &(tally_axes){1, {1}, {0}, {CELLS}}, array,
                buffer, (int64_t)(CELLS * size), 0);
    for (int c = 0; c < CELLS; c++) {
      const double held = c % 3 * 2, v = c - 8;
      const double expected[] = {
          held + v + ROWS - 1,    held * v,           held + ROWS,        fmin(held, fmin(v, 1)),
          fmax(held, fmax(v, 1)), held != 0 || v < 0, held != 0 && v > 0, held + v + ROWS - 1};
      cr_expect_eq(value_at(buffer + c * size, type), expected[k], "%s into %s, cell %d", texts[k],
                   test_type_name(type), c);
    }
  }
}

Test(axes_arrays, a_box_of_two_components_summed_to_a_line) {
  tally_context *context = test_context(NULL);
  const tally_schema *schema = test_schema(4, "x", NULL, NULL);
  double x[2][64];
  for (int i = 0; i < 64; i++) x[0][i] = 1, x[1][i] = 2;
  const tally_view view = {test_upload(context, x, sizeof x), (const int64_t[]){8, 32, 128, 512}};
  tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
  test_add_block(blocks, &(tally_block){.extent = {4, 4, 4, 2}, .views = &view});
  for (int d = 0; d < 3; d++) {
    const table got = table_into(context, test_plan(schema, "s = sum(x)"), blocks,
                                 &(tally_axes){2, {3, d}, {0}, {2, 4}});
    for (int c = 0; c < 8; c++) cr_expect_eq(got.values[c], c < 4 ? 16 : 32);
  }
}

Test(axes_arrays, a_refused_call_leaves_the_outputs) {
  const matrix m = matrix_of(test_context(NULL), (const double[]){1, 2, 3, 4, 5, 6}, 2, 3);
  const tally_plan *sum = test_plan(m.schema, "s = sum(x)");
  const tally_axes good = {1, {1}, {0}, {3}};
  double out[] = {7, 7, 7};
  const struct {
    const tally_plan *plan;
    tally_axes axes;
    tally_array array;
    const char *cause;
  } cases[] = {{sum, {1, {2}, {0}, {3}}, {out}, "dimension"},
               {sum, {1, {-1}, {0}, {3}}, {out}, "dimension"},
               {sum, {2, {1, 1}, {0}, {3, 3}}, {out}, "dimension"},
               {sum, {1, {1}, {0}, {-3}}, {out}, "extent"},
               {sum, {1, {1}, {0}, {2}}, {out}, "block"},
               {sum, {1, {1}, {1}, {3}}, {out}, "block"},
               {sum, good, {NULL}, "'s'"},
               {sum, good, {out, .type = TALLY_U8}, "type"},
               {test_plan(m.schema, "s = mean(x)"), good, {out, .combine = 1}, "combine"},
               {test_plan(m.schema, "s = sum(x) + 1"), good, {out, .combine = 1}, "combine"},
               {test_plan(m.schema, "s = argmin(x)"), good, {out, .combine = 1}, "combine"}};
  for (int c = 0; c < COUNT_OF(cases); c++) {
    test_note("case %d", c);
    EXPECT_ERROR(tally_reduce_into(m.context, cases[c].plan, m.blocks, NULL, &cases[c].axes,
                                   &cases[c].array, &error),
                 TALLY_ERROR_ARGUMENT, cases[c].cause);
  }
  cr_expect(out[0] == 7 && out[1] == 7 && out[2] == 7);
}
