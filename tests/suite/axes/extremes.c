/* NaN, the two zeros and ties, wherever they fall in a row of floats or doubles. */
#include "axes/field.h"

TEST_SUITE(axes_extremes);

/* Row r has `fill` but for `odd` at place r, and again at the last place if `twice`. */
typedef struct pattern {
  double fill, odd;
  bool twice, lowest, highest; /* the last two: whether min and max choose the odd one */
} pattern;

static const pattern patterns[] = {
    {0.0, -0.0, false, true, false},  {-0.0, 0.0, true, false, true},
    {1, NAN, true, true, true},       {-INFINITY, -NAN, false, true, true},
    {INFINITY, 2, true, true, false}, {-3, -2, false, false, true}};

static const double *reduce_rows(tally_context *context, const tally_schema *schema,
                                 const tally_blocks *blocks, const char *function, int64_t rows) {
  double *out = test_array(rows, sizeof *out);
  ASSERT_OK(tally_reduce_into(context, test_plan(schema, test_format("s = %s(x)", function)),
                              blocks, NULL, &(tally_axes){1, {0}, {0}, {rows}}, &(tally_array){out},
                              &error));
  return out;
}

static void check(tally_context *context, tally_type type, int64_t side, pattern p) {
  const size_t mark = test_mark();
  const int64_t size = (int64_t)test_type_size(type);
  char *x = test_array(side * side, size);
  for (int64_t r = 0; r < side; r++)
    for (int64_t c = 0; c < side; c++)
      store_element(x + (r * side + c) * size, type,
                    c == r || (p.twice && c == side - 1) ? p.odd : p.fill, 0);
  const tally_schema *schema =
      test_schema(2, test_format("x:%s", test_type_name(type)), NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
  const tally_view view = {test_upload(context, x, side * side * size)};
  test_add_block(blocks, &(tally_block){.extent = {side, side}, .views = &view});

  for (int maximum = 0; maximum < 2; maximum++) {
    const double *values = reduce_rows(context, schema, blocks, maximum ? "max" : "min", side);
    const double *places =
        reduce_rows(context, schema, blocks, maximum ? "argmax" : "argmin", side);
    const bool odd = maximum ? p.highest : p.lowest;
    const double value = !odd ? p.fill : isnan(p.odd) ? NAN : p.odd;
    for (int64_t r = 0; r < side; r++)
      if (test_bits(values[r]) != test_bits(value) || places[r] != (double)(odd ? r : r == 0))
        cr_assert_fail("%s, %g among %g, row %" PRId64 " of %" PRId64 ": %g at %g",
                       test_type_name(type), p.odd, p.fill, r, side, values[r], places[r]);
  }
  test_release(mark);
}

Test(axes_extremes, at_every_place_in_a_row) {
  static const int64_t sides[] = {41, 9, 16, 32, 67, 150};
  tally_context *context = test_context(NULL);
  for (int s = 0; s < test_scale(COUNT_OF(sides), 1); s++)
    for (int n = 0; n < 2 * COUNT_OF(patterns); n++)
      check(context, n % 2 ? TALLY_F64 : TALLY_F32, sides[s], patterns[n / 2]);
}
