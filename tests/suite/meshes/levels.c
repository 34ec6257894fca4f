/* Tables along an axis of blocks of several AMR levels, against the same data on a uniform grid. */
#include "support/harness.h"

TEST_SUITE(levels);

/* The domain is 8 by 8 cells of the finest level, from index -4. Three levels tile it. */
enum { SIDE = 8, FIRST = -4, FINEST = 4 };

static const struct box {
  int32_t refinement;
  int64_t origin[2], extent[2];
} boxes[] = {{1, {-1, -1}, {2, 1}}, {4, {0, 0}, {4, 2}}, {2, {-2, 0}, {2, 2}}, {4, {0, 2}, {4, 2}}};

typedef struct mesh {
  tally_context *context;
  const tally_schema *schema;
  tally_blocks *blocks;
  double fine[SIDE][SIDE]; /* each cell of the finest level, or the value of what covers it */
} mesh;

static void add_box(mesh *m, const struct box *box, tally_mesh said) {
  const int64_t ratio = FINEST / box->refinement, count = box->extent[0] * box->extent[1];
  double *rho = test_array(count, sizeof *rho);
  for (int64_t c = 0; c < count; c++) {
    const int64_t i = box->origin[0] + c / box->extent[1], j = box->origin[1] + c % box->extent[1];
    rho[c] = (double)((7 * i * i + 3 * j + 5 * ratio + 20) % 17);
    for (int64_t f = 0; f < ratio * ratio; f++)
      m->fine[i * ratio + f / ratio - FIRST][j * ratio + f % ratio - FIRST] = rho[c];
  }
  const tally_view view = {test_upload(m->context, rho, count * (int64_t)sizeof *rho)};
  const tally_value params[] = {{(double)(ratio * ratio)}, {.integer = box->refinement / 2}};
  test_add_block(m->blocks, &(tally_block){{box->extent[0], box->extent[1]},
                                           {box->origin[0], box->origin[1]},
                                           box - boxes,
                                           &view,
                                           params,
                                           &said});
}

static mesh make_mesh(bool says_refinement) {
  mesh m = {test_context(NULL), test_schema(2, "rho", NULL, "dv level:i64")};
  m.blocks = test_blocks(m.schema, test_info(m.context).memory);
  for (const struct box *box = boxes; box < boxes + COUNT_OF(boxes); box++) {
    const int32_t r = says_refinement ? box->refinement : 0;
    add_box(&m, box, (tally_mesh){.refinement = {r, r}, .level = box->refinement / 2});
  }
  return m;
}

static tally_axes rows_at(int32_t refinement) {
  return (tally_axes){1, {0}, {-refinement}, {INT64_C(2) * refinement}, {refinement}};
}

static double cell_of(tally_result *result, const char *name, int64_t cell) {
  double values[SIDE * SIDE];
  ASSERT_OK(tally_result_read(result, name, &(tally_array){values}, &error));
  return values[cell];
}

Test(levels, profiles_at_each_refinement) {
  const mesh m = make_mesh(true);
  const char *text = "w = dv * share(); mass = sum(rho * w); average = mean(rho, w)\n"
                     "spread = var(rho, w); size = rms(rho, w); most = max(rho)";
  for (int32_t refinement = 1; refinement <= FINEST; refinement *= 2) {
    const tally_axes axes = rows_at(refinement);
    const tally_plan_options options = {.exact = refinement == 2};
    tally_result *result = test_result_along(test_plan_with(m.schema, text, &options), &axes);
    test_reduce(m.context, m.blocks, NULL, result);
    const int64_t rows = FINEST / refinement;
    for (int64_t cell = 0; cell < axes.extent[0]; cell++) {
      double sum = 0, squares = 0, most = 0;
      for (int64_t f = 0; f < rows * SIDE; f++) {
        const double rho = m.fine[cell * rows + f / SIDE][f % SIDE];
        sum += rho, squares += rho * rho, most = fmax(most, rho);
      }
      const double n = (double)(rows * SIDE), mean = sum / n;
      cr_expect_eq(cell_of(result, "mass", cell), sum);
      cr_expect_eq(cell_of(result, "most", cell), most);
      cr_expect_float_eq(cell_of(result, "average", cell), mean, 1e-13);
      cr_expect_float_eq(cell_of(result, "spread", cell), squares / n - mean * mean, 1e-12);
      cr_expect_float_eq(cell_of(result, "size", cell), sqrt(squares / n), 1e-13);
    }
  }
}

Test(levels, two_axes_and_a_key_into_arrays) {
  const mesh m = make_mesh(true);
  const tally_plan *plan = test_plan(m.schema, "by rho > 8; mass = sum(rho * dv * share())");
  const tally_axes axes = {2, {1, 0}, {FIRST, -1}, {SIDE, 2}, {FINEST, 1}};
  double found[SIDE][2][2], expected[SIDE][2][2] = {0};
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < SIDE; j++) expected[j][i / FINEST][m.fine[i][j] > 8] += m.fine[i][j];
  ASSERT_OK(
      tally_reduce_into(m.context, plan, m.blocks, NULL, &axes, &(tally_array){found}, &error));
  cr_expect_arr_eq(found, expected, sizeof found);
}

Test(levels, groups) {
  const mesh m = make_mesh(true);
  const char *text = "w = dv * share(); by rho > 8 { part = sum(w) }\nratio = max(part) / sum(w)";
  const tally_axes axes = rows_at(FINEST);
  tally_result *result = test_result_along(test_plan(m.schema, text), &axes);
  test_reduce(m.context, m.blocks, NULL, result);
  for (int i = 0; i < SIDE; i++) {
    double dense = 0;
    for (int j = 0; j < SIDE; j++) dense += m.fine[i][j] > 8;
    cr_expect_eq(cell_of(result, "ratio", i), fmax(dense, SIDE - dense) / SIDE);
  }
}

Test(levels, finer_cells_need_no_share) {
  const mesh m = make_mesh(true);
  const tally_axes axes = rows_at(1);
  tally_result *result =
      test_result_along(test_plan(m.schema, "cells = count(); one = min(share())"), &axes);
  test_reduce(m.context, m.blocks, NULL, result);
  cr_expect(cell_of(result, "cells", 0) == 5 && cell_of(result, "cells", 1) == 17);
  cr_expect_eq(cell_of(result, "one", 0), 1);
}

static void expect_refusal(const mesh *m, const char *text, tally_axes axes, tally_status status,
                           const char *cause) {
  const tally_plan *plan = test_plan(m->schema, test_format("%s; most = max(rho)", text));
  tally_result *result = test_result_along(plan, &axes);
  test_note("%s", text);
  EXPECT_ERROR(tally_reduce(m->context, m->blocks, NULL, result, &error), status, cause);
  for (int64_t cell = 0; cell < axes.extent[0]; cell++)
    cr_expect_eq(cell_of(result, "most", cell), -INFINITY);
}

Test(levels, refusals) {
  const mesh m = make_mesh(true);
  static const char *const unshared[] = {"s = sum(rho * dv)", "s = count()", "s = mean(rho, dv)",
                                         "s = mean(rho * share())", "s = sum(int(4 * share()))"};
  for (int t = 0; t < COUNT_OF(unshared); t++)
    expect_refusal(&m, unshared[t], rows_at(2), TALLY_ERROR_MISMATCH, "make share() a factor");
  expect_refusal(&m, "s = sum(rho - mean(rho))", rows_at(1), TALLY_ERROR_MISMATCH, "use a key");
  expect_refusal(&m, "s = median(rho)", rows_at(1), TALLY_ERROR_MISMATCH, "use a key");
  const char *text = "s = sum(share())";
  const tally_axes unsaid = {1, {0}, {FIRST}, {SIDE}};
  expect_refusal(&m, text, unsaid, TALLY_ERROR_MISMATCH, "blocks 0 and 1 are of different levels");
  expect_refusal(&m, text, rows_at(3), TALLY_ERROR_MISMATCH, "a multiple");
  expect_refusal(&m, text, (tally_axes){1, {0}, {-3}, {7}, {4}}, TALLY_ERROR_ARGUMENT, "leave");
  expect_refusal(&m, "by 2 * level into 4", rows_at(4), TALLY_ERROR_KEY, "block with id 1");

  const mesh numbered = make_mesh(false);
  expect_refusal(&numbered, text, unsaid, TALLY_ERROR_MISMATCH, "different levels");
  expect_refusal(&numbered, text, rows_at(4), TALLY_ERROR_MISMATCH, "the block has none");

  mesh one = m;
  one.blocks = test_blocks(m.schema, test_info(m.context).memory);
  add_box(&one, boxes, (tally_mesh){.refinement = {1, 1}});
  expect_refusal(&one, text, unsaid, TALLY_ERROR_MISMATCH, "axes have none");
  const tally_plan *plan = test_plan(m.schema, text);
  const tally_axes finer = {1, {0}, {FIRST}, {SIDE}, {FINEST}};
  EXPECT_ERROR(
      tally_result_merge(test_result_along(plan, &unsaid), test_result_along(plan, &finer), &error),
      TALLY_ERROR_MISMATCH, "axes");
}

Test(levels, a_plan_may_keep_them_apart) {
  const mesh m = make_mesh(false);
  const tally_axes axes = {1, {0}, {FIRST}, {SIDE}};
  tally_result *result =
      test_result_along(test_plan(m.schema, "by level into 3; n = count()"), &axes);
  test_reduce(m.context, m.blocks, NULL, result);
  cr_expect_eq(cell_of(result, "n", -FIRST * 3 + 2), 4);
  result =
      test_result_along(test_plan(m.schema, "n = count(where level == 2 and rho >= 0)"), &axes);
  test_reduce(m.context, m.blocks, NULL, result);
  cr_expect_eq(cell_of(result, "n", -FIRST), 4);
}
