/* Strides, alignment and the order of dimensions. */
#include "tools/layout.h"
#include "tools/sweep.h"

TEST_SUITE(views);

/* Fills a box of each type with its C-order ranks modulo 101, in a buffer of NaN or -1, and checks
 * each element against its index. `strides` and `first` count elements of `size + padding` bytes.
 */
typedef struct shape {
  int ndims;
  int64_t extent[TALLY_MAX_DIMS], strides[TALLY_MAX_DIMS];
  int64_t first, elements, padding, misalignment;
} shape;

static tally_view make_view(tally_context *context, const shape *box, tally_type type,
                            bool on_host) {
  const int64_t unit = (int64_t)test_type_size(type) + box->padding;
  const int64_t first = box->first * unit + box->misalignment,
                bytes = box->elements * unit + box->misalignment;
  int64_t *strides = test_array(box->ndims, sizeof *strides), index[TALLY_MAX_DIMS] = {0}, rank = 0;
  for (int d = 0; d < box->ndims; d++) strides[d] = box->strides[d] * unit;
  char *buffer = memset(test_array(bytes, 1), 0xff, (size_t)bytes);
  do {
    store_element(buffer + first + offset_of(box->ndims, strides, index), type, (double)rank, rank);
    rank = (rank + 1) % 101;
  } while (next_index(box->ndims, box->extent, index));
  return (tally_view){(on_host ? buffer : (char *)test_upload(context, buffer, bytes)) + first,
                      strides};
}

static void check_shape(tally_context *context, const shape *box, bool on_host) {
  const size_t mark = test_mark();
  const tally_schema *schema =
      test_schema(box->ndims, "a b:f32 c:i8 d:u8 e:i16 f:u16 g:i32 h:u32 i:i64 j:u64", NULL, NULL);
  tally_view *views = test_array(schema->ncolumns, sizeof *views);
  for (int c = 0; c < schema->ncolumns; c++)
    views[c] = make_view(context, box, schema->columns[c].type, on_host);
  tally_block block = {.id = -5, .views = views};
  tally_position top = {1, -5};
  const int64_t count = element_count(box->ndims, box->extent),
                highest = count > 100 ? 100 : count - 1;
  const char *rank = "0";
  int64_t later = count;
  for (int d = 0; d < box->ndims; d++) {
    block.extent[d] = box->extent[d];
    block.origin[d] = 3 * d - 4;
    later /= box->extent[d];
    top.index[d] = block.origin[d] + highest / later % box->extent[d];
    rank = test_format("(%s) * (hi(%d) - lo(%d) + 1) + index(%d) + %d", rank, d, d, d, 4 - 3 * d);
  }
  tally_blocks *blocks = test_blocks(schema, on_host ? TALLY_HOST : test_info(context).memory);
  test_add_block(blocks, &block);
  const char *text = test_format(
      "r = (%s) %% 101; right = count(r == a == b == c == d == e == f == g == h == i and j == r)",
      rank);
  test_note("extents %" PRId64 ", %" PRId64 ", ...; strides %" PRId64 ", %" PRId64
            ", ...; padding %" PRId64 ", misalignment %" PRId64,
            box->extent[0], box->extent[1], box->strides[0], box->strides[1], box->padding,
            box->misalignment);
  EXPECT_INTEGER(test_reduced(context, test_plan(schema, text), blocks, NULL), "right", count);
  /* Without index(), the library is free to merge dimensions. */
  tally_result *result =
      test_reduced(context, test_plan(schema, "total = sum(a + c); top = argmax(a)"), blocks, NULL);
  const int64_t rounds = count / 101, rest = count % 101;
  EXPECT_REAL(result, "total", (double)(rounds * 10100 + rest * (rest - 1)));
  EXPECT_NO_FAULT(test_position_fault(result, "top", &top));
  test_release(mark);
}

static void check_shapes(const shape *shapes, int count) {
  tally_context *usual = test_context(NULL),
                *small = test_context(&(tally_context_options){.tile = 16});
  for (int s = 0; s < count; s++) {
    check_shape(usual, &shapes[s], false);
    check_shape(small, &shapes[s], true);
  }
}

Test(views, c_and_fortran_order) {
  const shape shapes[] = {
      {3, {5, 7, 11}, {77, 11, 1}, 0, 385}, {3, {5, 7, 11}, {1, 5, 35}, 0, 385},
      {3, {5, 7, 11}, {7, 1, 35}, 0, 385},  {2, {3, 1500}, {1, 3}, 0, 4500},
      {2, {1500, 3}, {1, 1500}, 0, 4500},   {3, {1, 300, 1}, {9999, 1, -7}, 0, 300}};
  check_shapes(shapes, COUNT_OF(shapes));
}

Test(views, negative_strides) {
  const shape shapes[] = {{1, {1001}, {-1}, 1000, 1001},      {1, {333}, {-3}, 996, 997},
                          {2, {20, 33}, {-33, 1}, 627, 660},  {2, {20, 33}, {33, -1}, 32, 660},
                          {2, {20, 33}, {-33, -1}, 659, 660}, {2, {20, 33}, {-1, -20}, 659, 660}};
  check_shapes(shapes, COUNT_OF(shapes));
}

Test(views, any_alignment) {
  const shape shapes[] = {{1, {515}, {1}, 0, 515, 0, 1},
                          {1, {515}, {1}, 0, 515, 0, 4},
                          {1, {515}, {1}, 0, 515, 1, 0},
                          {1, {515}, {-1}, 514, 515, 3, 7},
                          {2, {9, 17}, {20, 1}, 0, 180, 0, 2}};
  check_shapes(shapes, COUNT_OF(shapes));
}

Test(views, ghost_cells_around_rows_of_any_length) {
  const int64_t lengths[] = {1, 2, 3, 4, 7, 8, 9, 16, 17, 33, 64, 65, 600};
  for (int k = 0; k < COUNT_OF(lengths); k += (int)test_scale(1, 3)) {
    const int64_t n = lengths[k], row = n + 4, plane = 9 * row, first = 2 * (plane + row + 1);
    const shape shapes[] = {{3, {3, 5, n}, {plane, row, 1}, first, 7 * plane},
                            {3, {n, 5, 3}, {1, row, plane}, first, 7 * plane}};
    check_shapes(shapes, COUNT_OF(shapes));
  }
}

Test(views, eight_dimensions) {
  const shape shapes[] = {
      {8, {2, 3, 2, 1, 2, 3, 2, 2}, {144, 48, 24, 24, 12, 4, 2, 1}, 0, 288},
      {8, {2, 2, 2, 2, 2, 2, 2, 2}, {1, 3, 9, 27, -81, 243, 729, 2187}, 81, 6561}};
  check_shapes(shapes, COUNT_OF(shapes));
}

static void check_structures(test_table *table) {
  enum { X = 1, N = 9, W = 11, SIZE = 15 }; /* a packed struct */
  char *particles = test_array(table->count, SIZE);
  for (int64_t i = 0; i < table->count; i++) {
    store_element(particles + i * SIZE + X, TALLY_F64, (double)i, 0);
    store_element(particles + i * SIZE + N, TALLY_I16, 0, -2);
    store_element(particles + i * SIZE + W, TALLY_F32, 0.5, 0);
  }
  if (!table->on_host) particles = test_upload(table->context, particles, table->count * SIZE);
  const int64_t stride = SIZE, n = table->count;
  const tally_view views[] = {
      {particles + X, &stride}, {particles + N, &stride}, {particles + W, &stride}};
  tally_blocks *blocks =
      test_blocks(table->schema, table->on_host ? TALLY_HOST : test_info(table->context).memory);
  test_add_block(blocks, &(tally_block){.extent = {n}, .views = views});
  const tally_plan *plan = test_plan(table->schema, "a = sum(x * n * w)");
  EXPECT_REAL(test_reduced(table->context, plan, blocks, NULL), "a", 0.5 * (double)(n * (1 - n)));
}

Test(views, arrays_of_structures) { sweep("x n:i16 w:f32", check_structures); }

Test(views, broadcasts_and_shifted_neighbours) {
  enum { ROWS = 13, COLUMNS = 37 };
  tally_context *context = test_context(NULL);
  double squares[COLUMNS + 1];
  for (int i = 0; i <= COLUMNS; i++) squares[i] = i * i;
  const double *placed = test_upload(context, squares, sizeof squares);
  const int64_t across[] = {0, 8}, down[] = {8, 0}, fixed[] = {0, 0};
  const tally_view views[] = {{placed, across},
                              {placed + 1, across},
                              {placed, down},
                              {placed + 3, fixed},
                              {placed + 1, down}};
  const tally_schema *schema = test_schema(2, "u east v nine south", NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
  test_add_block(blocks, &(tally_block){.extent = {ROWS, COLUMNS}, .views = views});
  tally_result *result =
      test_reduced(context,
                   test_plan(schema, "a = sum(east - u); b = sum(south - v); c = sum(nine); p = "
                                     "argmax(u); q = argmax(v); r = argmin(nine)"),
                   blocks, NULL);
  EXPECT_REAL(result, "a", ROWS * COLUMNS * COLUMNS);
  EXPECT_REAL(result, "b", COLUMNS * ROWS * ROWS);
  EXPECT_REAL(result, "c", 9 * ROWS * COLUMNS);
  EXPECT_POSITION(result, "p", 0, 0, COLUMNS - 1);
  EXPECT_POSITION(result, "q", 0, ROWS - 1, 0);
  EXPECT_POSITION(result, "r", 0, 0, 0);
}

Test(views, null_strides_mean_packed_in_c_order) {
  tally_context *context = test_context(NULL);
  int16_t ranks[60];
  for (int i = 0; i < COUNT_OF(ranks); i++) ranks[i] = (int16_t)i;
  const tally_schema *schema = test_schema(3, "n:i16", NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
  test_add_block(blocks,
                 &(tally_block){.extent = {3, 4, 5},
                                .views = &(tally_view){test_upload(context, ranks, sizeof ranks)}});
  const tally_plan *plan =
      test_plan(schema, "right = count(n == 20 * index(0) + 5 * index(1) + index(2))");
  EXPECT_INTEGER(test_reduced(context, plan, blocks, NULL), "right", 60);
}

/* The CPU keeps the layouts of a plan's last two blocks, even after they are destroyed. */
Test(views, a_plan_meets_other_layouts_in_later_calls) {
  const shape shapes[] = {{2, {8, 101}, {101, 1}, 0, 808},       {2, {8, 101}, {1, 8}, 0, 808},
                          {2, {8, 101}, {110, 1}, 0, 880},       {2, {4, 101}, {110, 1}, 0, 440},
                          {2, {4, 101}, {110, 1}, 0, 440, 0, 3}, {2, {8, 101}, {101, 1}, 0, 808}};
  tally_context *context = test_context(NULL);
  const tally_schema *schema = test_schema(2, "a", NULL, NULL);
  const tally_plan *plan = test_plan(schema, "right = count(a == index(1))");
  for (const shape *box = shapes; box < shapes + COUNT_OF(shapes); box++) {
    const size_t mark = test_mark();
    const tally_view view = make_view(context, box, TALLY_F64, true);
    tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
    test_add_block(blocks, &(tally_block){{box->extent[0], box->extent[1]}, .views = &view});
    for (int call = 0; call < 3; call++)
      EXPECT_INTEGER(test_reduced(context, plan, blocks, NULL), "right", box->extent[0] * 101);
    test_release(mark);
  }
}
