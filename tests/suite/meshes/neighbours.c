/* Offsets such as u[1, 0, 0]: their values in each kind of call, and what is refused. */
#include "support/harness.h"
#include "tools/pages.h"

TEST_SUITE(neighbours);

/* A mesh is two boxes side by side in dimension 0, each an array with a layer of ghost cells. */
enum { BOXES = 2, NI = 3, NJ = 5, FIRST_I = -2 };

typedef struct mesh {
  tally_context *context;
  const tally_schema *schema;
  tally_blocks *blocks;
  int64_t nk, cells;
} mesh;

/* Small whole numbers, so that every sum is exact. */
static double u_at(int64_t i, int64_t j, int64_t k) {
  return (double)((37 * i * i + 11 * j * k + 5 * k * k + 3 * j + i + 1000) % 101);
}
static int32_t n_at(int64_t i, int64_t j, int64_t k) { return (int32_t)(i + 2 * j + k + 9) % 4; }

static const char *const STENCIL = "_d = u[1, 0, 0] - 2 * u[0, -1, 0] + u * n[0, 0, 1] + index(2)\n"
                                   "_v = _d[-1, 1, 0] - u[-1, -1, -1] + _i[1, 0, -1]\n"
                                   "_i = index(0) * index(2)\n";

static double v_at(int64_t i, int64_t j, int64_t k) {
  const double d = u_at(i, j + 1, k) - 2 * u_at(i - 1, j, k) +
                   u_at(i - 1, j + 1, k) * n_at(i - 1, j + 1, k + 1) + (double)k;
  return d - u_at(i - 1, j - 1, k - 1) + (double)((i + 1) * (k - 1));
}

static void add_box(const mesh *m, int64_t box, bool on_host) {
  const int64_t count = (m->nk + 2) * (NI + 2) * (NJ + 2), origin = FIRST_I + box * NI;
  double *u = test_array(count, sizeof *u);
  int32_t *n = test_array(count, sizeof *n);
  int64_t at = 0;
  for (int64_t i = origin - 1; i <= origin + NI; i++)
    for (int64_t j = -1; j <= NJ; j++)
      for (int64_t k = -1; k <= m->nk; k++, at++) u[at] = u_at(i, j, k), n[at] = n_at(i, j, k);
  if (!on_host) u = test_upload(m->context, u, count * (int64_t)sizeof *u);
  if (!on_host) n = test_upload(m->context, n, count * (int64_t)sizeof *n);
  const int64_t first = (m->nk + 2) * (NJ + 3) + 1;
  const tally_ghosts one = {{1, 1, 1}, {1, 1, 1}};
  test_add_block(m->blocks, &(tally_block){{NI, NJ, m->nk},
                                           {origin},
                                           box,
                                           (tally_view[]){{u + first}, {n + first}},
                                           .mesh = &(tally_mesh){(tally_ghosts[]){one, one}}});
}

static mesh make_mesh(int64_t nk, bool on_host) {
  mesh m = {test_context(NULL), test_schema(3, "u n:i32", "width", NULL), NULL, nk,
            nk * BOXES * NI * NJ};
  m.blocks = test_blocks(m.schema, on_host ? TALLY_HOST : test_info(m.context).memory);
  for (int64_t box = 0; box < BOXES; box++) add_box(&m, box, on_host);
  return m;
}

/* The cells are numbered with the last dimension fastest. */
static int64_t i_of(const mesh *m, int64_t c) { return FIRST_I + c / (NJ * m->nk); }
static int64_t j_of(const mesh *m, int64_t c) { return c / m->nk % NJ; }
static double v_of(const mesh *m, int64_t c) { return v_at(i_of(m, c), j_of(m, c), c % m->nk); }

static tally_plan *stencil_plan(const mesh *m, const char *text, tally_plan_options options) {
  return test_plan_with(m->schema, test_format("%s%s", STENCIL, text), &options);
}

Test(neighbours, whole) {
  for (int c = 0; c < 4; c++) {
    test_note("case %d", c);
    const mesh m = make_mesh(c < 2 ? 7 : 64, c % 2);
    double sum = 0, most = -INFINITY, beside = 0;
    for (int64_t e = 0; e < m.cells; e++) {
      sum += v_of(&m, e);
      if (v_of(&m, e) <= most) continue;
      most = v_of(&m, e);
      beside = u_at(i_of(&m, e), j_of(&m, e), e % m.nk + 1);
    }
    const tally_plan *plan =
        stencil_plan(&m, "s = sum(_v); most = max(_v); beside = at(argmax(_v), u[0, 0, 1])",
                     (tally_plan_options){.exact = c == 1 || c == 2});
    tally_result *result = test_reduced(m.context, plan, m.blocks, NULL);
    EXPECT_REAL(result, "s", sum);
    EXPECT_REAL(result, "most", most);
    EXPECT_REAL(result, "beside", beside);
  }
}

/* Rows of whole strips, which the CPU's chains read where they are. */
Test(neighbours, differences_of_doubles) {
  for (int64_t nk = 32; nk <= 128; nk *= 2) {
    const mesh m = make_mesh(nk, false);
    double sum = 0, most = 0, edge = 0, by_j[NJ] = {0}, found[NJ];
    for (int64_t e = 0; e < m.cells; e++) {
      const int64_t i = i_of(&m, e), j = j_of(&m, e), k = e % nk;
      const double d = (u_at(i + 1, j, k) - u_at(i - 1, j, k)) * 2 - u_at(i, j, k - 1);
      sum += d * d, most = fmax(most, fabs(d)), edge += u_at(i, j, k - 1), by_j[j] += d;
    }
    const char *d = "d = (u[1, 0, 0] - u[-1, 0, 0]) * 2 - u[0, 0, -1]\n";
    const tally_plan *plan = test_plan(
        m.schema, test_format("%ss = sum(d^2); most = max(abs(d)); edge = sum(u[0, 0, -1])", d));
    tally_result *result = test_reduced(m.context, plan, m.blocks, NULL);
    EXPECT_REAL(result, "s", sum);
    EXPECT_REAL(result, "most", most);
    EXPECT_REAL(result, "edge", edge);
    plan = test_plan(m.schema, test_format("%sby index(1) into %d; s = sum(d)", d, NJ));
    ASSERT_OK(
        tally_reduce_into(m.context, plan, m.blocks, NULL, NULL, &(tally_array){found}, &error));
    cr_expect_arr_eq(found, by_j, sizeof found);
  }
}

/* Each way in which a chain joins a difference to the value that it holds. */
Test(neighbours, sums_of_differences) {
  const char *text = "a = (u[1, 0, 0] - u) * 2 + (u[0, 1, 0] - u) * 3 - (u[0, 0, 1] - u) * 5\n"
                     "b = -(u * u[0, -1, 0]); s = sum(a * ((u - u[-1, 0, 0]) * 7 - b))\n"
                     "c = abs(u[0, 0, -1]); t = sum(c * ((u[0, 1, 1] - u[1, 1, 0]) * 9 - c))";
  for (int64_t nk = 7; nk <= 64; nk += 57) {
    const mesh m = make_mesh(nk, false);
    double s = 0, t = 0;
    for (int64_t e = 0; e < m.cells; e++) {
      const int64_t i = i_of(&m, e), j = j_of(&m, e), k = e % nk;
      const double u = u_at(i, j, k), c = u_at(i, j, k - 1);
      const double a = 2 * u_at(i + 1, j, k) + 3 * u_at(i, j + 1, k) - 5 * u_at(i, j, k + 1);
      s += a * ((u - u_at(i - 1, j, k)) * 7 + u * u_at(i, j - 1, k));
      t += c * ((u_at(i, j + 1, k + 1) - u_at(i + 1, j + 1, k)) * 9 - c);
    }
    tally_result *result = test_reduced(m.context, test_plan(m.schema, text), m.blocks, NULL);
    EXPECT_REAL(result, "s", s);
    EXPECT_REAL(result, "t", t);
  }
}

/* The columns of a staggered mesh: each has rows of its own length. `c` is of floats, and `d` may
 * be misaligned. Each ends where its memory does. */
static tally_blocks *staggered(tally_context *context, const tally_schema *schema, int64_t nk,
                               int64_t misalignment) {
  enum { COLUMNS = 4 };
  tally_view views[COLUMNS];
  tally_ghosts ghosts[COLUMNS];
  for (int c = 0; c < COLUMNS; c++) {
    const int64_t size = c == 2 ? sizeof(float) : sizeof(double), row = nk + 1 + (c == 1);
    const int64_t skipped = c == 3 ? misalignment : 0, bytes = skipped + size * row * (NJ + 1);
    char *data = test_array(bytes, 1);
    for (int64_t n = 0; n < row * (NJ + 1); n++) {
      const double wide = u_at(c, n / row, n % row);
      const float narrow = (float)wide;
      memcpy(data + skipped + n * size, c == 2 ? (const void *)&narrow : &wide, size);
    }
    int64_t *strides = test_array(2, sizeof *strides);
    strides[0] = row * size, strides[1] = size;
    views[c] = (tally_view){(char *)test_upload(context, data, bytes) + skipped, strides};
    ghosts[c] = (tally_ghosts){{0, 0}, {1, 1}};
  }
  tally_blocks *blocks = test_blocks(schema, test_info(context).memory);
  test_add_block(blocks, &(tally_block){{NJ, nk}, .views = views, .mesh = &(tally_mesh){ghosts}});
  return blocks;
}

/* A device reads such columns with no slot between, and must follow their strides. */
Test(neighbours, columns_with_different_strides) {
  tally_context *context = test_context(NULL);
  const tally_schema *schema = test_schema(2, "a b c:f32 d", NULL, NULL);
  const tally_plan *plan =
      test_plan(schema, "e = (a[1, 0] - b[0, 1]) * c[1, 1] + (d[1, 1] - a) * (c - c[0, 1])\n"
                        "s = sum(if(b < d, e, c)); most = max(b[1, 1] where a > 30); top = max(c)");
  const int64_t lengths[] = {1, 33, 257, 33};
  for (int n = 0; n < COUNT_OF(lengths); n++) {
    double s = 0, most = 0, top = 0;
    for (int64_t j = 0; j < NJ; j++)
      for (int64_t k = 0; k < lengths[n]; k++) {
        const double c = u_at(2, j, k);
        const double e = (u_at(0, j + 1, k) - u_at(1, j, k + 1)) * u_at(2, j + 1, k + 1) +
                         (u_at(3, j + 1, k + 1) - u_at(0, j, k)) * (c - u_at(2, j, k + 1));
        s += u_at(1, j, k) < u_at(3, j, k) ? e : c;
        most = u_at(0, j, k) > 30 ? fmax(most, u_at(1, j + 1, k + 1)) : most;
        top = fmax(top, c);
      }
    test_note("rows of %d", (int)lengths[n]);
    const tally_blocks *blocks = staggered(context, schema, lengths[n], n == 3 ? 3 : 0);
    tally_result *result = test_reduced(context, plan, blocks, NULL);
    EXPECT_REAL(result, "s", s);
    EXPECT_REAL(result, "most", most);
    EXPECT_REAL(result, "top", top);
  }
}

Test(neighbours, axes_and_keys) {
  static const char *const strategies[] = {"", "runs", "cells"};
  enum { NK = 40, KEYS = 4 };
  for (int s = 0; s < (test_on_cpu() ? COUNT_OF(strategies) : 2); s++) {
    mesh m = make_mesh(NK, s % 2);
    if (test_on_cpu()) m.context = test_context_forcing(strategies[s], NULL);
    double along[NJ] = {0}, keyed[NJ][KEYS] = {0}, found[NJ * KEYS];
    for (int64_t e = 0; e < m.cells; e++) {
      along[j_of(&m, e)] += v_of(&m, e);
      keyed[j_of(&m, e)][n_at(i_of(&m, e), j_of(&m, e) - 1, e % NK)] += v_of(&m, e);
    }
    const tally_axes axes = {1, {1}, .extent = {NJ}};
    const tally_plan_options options = {.exact = s == 1};
    ASSERT_OK(tally_reduce_into(m.context, stencil_plan(&m, "s = sum(_v)", options), m.blocks, NULL,
                                &axes, &(tally_array){found}, &error));
    cr_expect_arr_eq(found, along, sizeof along);
    ASSERT_OK(tally_reduce_into(m.context,
                                stencil_plan(&m, "by n[0, -1, 0] into 4; s = sum(_v)", options),
                                m.blocks, NULL, &axes, &(tally_array){found}, &error));
    cr_expect_arr_eq(found, keyed, sizeof keyed);
  }
}

Test(neighbours, a_shifted_bin_is_remembered) {
  const mesh m = make_mesh(7, false);
  const tally_plan *plan =
      test_plan(m.schema, "b = bin(u, 0, width, 2); by b[0, 0, 1]; cells = count()");
  tally_result *result = test_reduced(m.context, plan, m.blocks, &(tally_value){59});
  int64_t expected[2] = {0}, found[2];
  for (int64_t e = 0; e < m.cells; e++) {
    const double u = u_at(i_of(&m, e), j_of(&m, e), e % m.nk + 1);
    expected[u >= 29.5] += u <= 59;
  }
  ASSERT_OK(tally_result_read(result, "cells", &(tally_array){found, .type = TALLY_I64}, &error));
  cr_expect_arr_eq(found, expected, sizeof found);
  plan = test_plan(m.schema, "b = bin(u, [0, 29.5, 59]); by b[0, 0, 1]; cells = count()");
  ASSERT_OK(tally_reduce_into(m.context, plan, m.blocks, NULL, NULL,
                              &(tally_array){found, .type = TALLY_I64}, &error));
  cr_expect_arr_eq(found, expected, sizeof found);
  EXPECT_ERROR(tally_reduce(m.context, m.blocks, &(tally_value){60}, result, &error),
               TALLY_ERROR_MISMATCH, "width");
}

Test(neighbours, a_packed_result_tells_offsets_apart) {
  const mesh m = make_mesh(7, false);
  tally_result *result =
      test_reduced(m.context, test_plan(m.schema, "s = sum(u[1, 0, 0])"), m.blocks, NULL);
  const int64_t size = tally_result_packed_size(result);
  void *bytes = test_array(size, 1);
  ASSERT_OK(tally_result_pack(result, bytes, size, &error));
  tally_result *other = test_result(test_plan(m.schema, "s = sum(u[0, 1, 0])"));
  cr_expect_eq(tally_result_unpack(other, bytes, size, NULL), TALLY_ERROR_MISMATCH);
}

/* The inner reduction is that of the element's own row, although the neighbour is in the next. */
Test(neighbours, stages) {
  const mesh m = make_mesh(7, false);
  double most[NJ] = {0}, expected[NJ] = {0}, found[NJ];
  for (int pass = 0; pass < 2; pass++)
    for (int64_t e = 0; e < m.cells; e++) {
      const int64_t i = i_of(&m, e), j = j_of(&m, e), k = e % m.nk;
      most[j] = fmax(most[j], u_at(i + 1, j, k));
      expected[j] += pass * (u_at(i, j + 1, k) - most[j]);
    }
  const char *text = "d = u - max(u[1, 0, 0]); s = sum(d[0, 1, 0])";
  const tally_axes axes = {1, {1}, .extent = {NJ}};
  ASSERT_OK(tally_reduce_into(m.context, test_plan(m.schema, text), m.blocks, NULL, &axes,
                              &(tally_array){found}, &error));
  cr_expect_arr_eq(found, expected, sizeof found);
  const tally_plan *plan = test_plan(m.schema, test_format("by index(1) into %d { %s }", NJ, text));
  tally_result *result = test_reduced(m.context, plan, m.blocks, NULL);
  ASSERT_OK(tally_result_read(result, "s", &(tally_array){found}, &error));
  cr_expect_arr_eq(found, expected, sizeof found);
  result = test_result(test_plan(m.schema, "s = sum(u - max(u[2, 0, 0]))"));
  EXPECT_ERROR(tally_reduce(m.context, m.blocks, NULL, result, &error), TALLY_ERROR_ARGUMENT,
               "ghost cells");
}

Test(neighbours, steps) {
  for (int on_host = 0; on_host < 2; on_host++) {
    const mesh m = make_mesh(7, on_host);
    const int64_t each = m.cells / BOXES, bytes = 2 * m.cells * (int64_t)sizeof(double);
    double *out = test_array(2 * m.cells, sizeof *out);
    if (!on_host) out = test_upload(m.context, out, bytes);
    tally_blocks *to = test_blocks(test_schema(3, "v copy", NULL, NULL),
                                   on_host ? TALLY_HOST : test_info(m.context).memory);
    for (int64_t b = 0; b < BOXES; b++)
      test_add_block(to, &(tally_block){{NI, NJ, m.nk},
                                        .views = (tally_view[]){{out + b * each},
                                                                {out + m.cells + b * each}}});
    const tally_plan_options elementwise = {.elementwise = 1};
    const tally_plan *plan = stencil_plan(&m, "v = _v; copy = u[0, 1, 0]", elementwise);
    ASSERT_OK(tally_map(m.context, plan, m.blocks, NULL, to, &error));
    const double *got = on_host ? out : test_download(m.context, out, bytes);
    for (int64_t e = 0; e < m.cells; e++) {
      cr_assert_eq(got[e], v_of(&m, e));
      cr_assert_eq(got[m.cells + e], u_at(i_of(&m, e), j_of(&m, e) + 1, e % m.nk));
    }
    ASSERT_OK(tally_scan(m.context, plan, m.blocks, NULL, &(tally_scan_options){.dimension = 2}, to,
                         &error));
    got = on_host ? out : test_download(m.context, out, bytes);
    for (int64_t e = 0; e < m.cells; e++)
      cr_assert_eq(got[e], v_of(&m, e) + (e % m.nk ? got[e - 1] : 0));
  }
}

/* The elements of `data` from the second to the last but one. */
static tally_blocks *line(const tally_schema *schema, tally_memory memory, const double *data,
                          int64_t count) {
  tally_blocks *blocks = test_blocks(schema, memory);
  test_add_block(blocks, &(tally_block){{count - 2},
                                        .views = &(tally_view){data + 1},
                                        .mesh = &(tally_mesh){&(tally_ghosts){{1}, {1}}}});
  return blocks;
}

Test(neighbours, compaction_copies_the_element_itself) {
  tally_context *context = test_context(NULL);
  const tally_schema *schema = test_schema(1, "u", NULL, NULL);
  const tally_plan *peaks =
      test_plan_with(schema, "where u[-1] > u[1]", &(tally_plan_options){.elementwise = 1});
  double u[] = {5, 1, 2, 7, 3, 4}, out[6] = {0};
  tally_blocks *from = line(schema, TALLY_HOST, u, 6);
  int64_t count = 0;
  ASSERT_OK(
      tally_compact(context, peaks, from, NULL, line(schema, TALLY_HOST, out, 6), &count, &error));
  cr_expect(count == 2 && out[1] == 1 && out[2] == 3);
  EXPECT_ERROR(tally_compact(context, peaks, from, NULL, from, &count, &error),
               TALLY_ERROR_ARGUMENT, "overlaps the neighbours");
}

Test(neighbours, outputs_may_not_overlap_them) {
  tally_context *context = test_context(NULL);
  const tally_schema *schema = test_schema(1, "u", NULL, NULL);
  const tally_plan_options elementwise = {.elementwise = 1};
  double u[] = {1, 2, 3, 4, 5, 6};
  const tally_blocks *from = line(schema, TALLY_HOST, u, 6);
  const tally_plan *plan = test_plan_with(schema, "v = u[1]", &elementwise);
  tally_blocks *onto_them = test_blocks(schema, TALLY_HOST);
  test_add_block(onto_them, &(tally_block){{4}, .views = &(tally_view){u + 2}});
  EXPECT_ERROR(tally_map(context, plan, from, NULL, from, &error), TALLY_ERROR_ARGUMENT,
               "overlaps the neighbours in input column 'u'");
  EXPECT_ERROR(tally_scan(context, plan, from, NULL, NULL, onto_them, &error), TALLY_ERROR_ARGUMENT,
               "overlaps the neighbours");
  plan = test_plan(schema, "s = sum(u[1])");
  EXPECT_ERROR(tally_reduce_into(context, plan, from, NULL, NULL, &(tally_array){u + 5}, &error),
               TALLY_ERROR_ARGUMENT, "overlaps");
  cr_expect_arr_eq(u, ((double[]){1, 2, 3, 4, 5, 6}), sizeof u);
  ASSERT_OK(tally_reduce_into(context, plan, from, NULL, NULL, &(tally_array){u}, &error));
  cr_expect_eq(u[0], 18);
}

Test(neighbours, nothing_beyond_the_ghost_cells_is_read) {
  char *pages = forbidden_pages(3);
  permit_pages(pages + page_size(), 1);
  double *u = (double *)(pages + page_size());
  const int64_t count = page_size() / (int64_t)sizeof *u;
  for (int64_t i = 0; i < count; i++) u[i] = (double)i;
  const tally_schema *schema = test_schema(1, "u", NULL, NULL);
  const tally_plan *plan = test_plan(schema, "s = sum((u[1] - u[-1]) * (u - u[-1]))");
  EXPECT_REAL(test_reduced(test_context(NULL), plan, line(schema, TALLY_HOST, u, count), NULL), "s",
              2 * (double)(count - 2));
}

Test(neighbours, reach) {
  const tally_schema *schema = test_schema(2, "u v", NULL, NULL);
  const char *text = "d = u[1, 0] - v[0, -1]; a = sum(d[1, -2]); b = sum(u[-9, 0])";
  const tally_plan *plan =
      test_plan_with(schema, text, &(tally_plan_options){(const char *[]){"a"}, 1});
  const tally_ghosts expected[] = {{{0, 3}, {2, 0}}, {{0, 2}, {2, 0}}, {{0, 3}, {1, 0}}};
  tally_ghosts reach;
  for (int32_t c = -1; c < 2; c++) {
    ASSERT_OK(tally_plan_reach(plan, c, &reach, &error));
    cr_expect_arr_eq(&reach, &expected[c + 1], sizeof reach);
  }
  EXPECT_ERROR(tally_plan_reach(plan, 2, &reach, &error), TALLY_ERROR_ARGUMENT, "no column 2");

  static const double zeros[64];
  tally_ghosts ghosts[] = {expected[1], expected[2]};
  tally_block block = {
      {1, 1}, .views = (tally_view[]){{zeros + 32}, {zeros + 32}}, .mesh = &(tally_mesh){ghosts}};
  tally_context *context = test_context(NULL);
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  tally_result *result = test_result(plan);
  test_add_block(blocks, &block);
  ghosts[1].below[1] = 2;
  EXPECT_ERROR(tally_blocks_add(blocks, (tally_block[]){block, {{-1}}}, 2, &error),
               TALLY_ERROR_ARGUMENT, "negative");
  test_reduce(context, blocks, NULL, result);
  test_add_block(blocks, &block);
  EXPECT_ERROR(
      tally_reduce(context, blocks, NULL, result, &error), TALLY_ERROR_ARGUMENT,
      "block 1: the plan reads column 'v' at an offset of -3 in dimension 1, and it has 2");
  ghosts[0].above[0] = -1;
  EXPECT_ERROR(tally_blocks_add(blocks, &block, 1, &error), TALLY_ERROR_ARGUMENT, "ghost cells");
  tally_blocks_clear(blocks);
  test_reduce(context, test_blocks(schema, TALLY_HOST), NULL, result);
  block.mesh = NULL;
  test_add_block(blocks, &block);
  EXPECT_ERROR(tally_reduce(context, blocks, NULL, result, &error), TALLY_ERROR_ARGUMENT,
               "it has 0 ghost cells");
}

Test(neighbours, ghost_cells_outside_a_device_allocation) {
  if (test_on_cpu()) return;
  tally_context *context = test_context(NULL);
  const tally_schema *schema = test_schema(1, "u", NULL, NULL);
  const double *u = test_upload(context, test_array(64, sizeof *u), 64 * sizeof *u);
  const tally_blocks *blocks = line(schema, test_info(context).memory, u, 65);
  tally_result *result = test_result(test_plan(schema, "s = sum(u[1])"));
  EXPECT_ERROR(tally_reduce(context, blocks, NULL, result, &error), TALLY_ERROR_ARGUMENT,
               "outside its allocation");
}

static int fill_squares(void *user, const void *block_data, const tally_tile *tile, void *values) {
  (void)user, (void)block_data;
  for (int64_t i = 0; i < tile->count; i++)
    ((double *)values)[i] = (double)((tile->index[0] + i) * (tile->index[0] + i));
  return 0;
}

Test(neighbours, computed_columns) {
  const tally_schema schema = {&(tally_column){"u", TALLY_F64, fill_squares}, 1};
  const tally_plan *plan = test_plan(&schema, "s = sum(u[1] - u[-1])");
  const double unused[2] = {0};
  const tally_blocks *blocks = line(&schema, TALLY_HOST, unused, 102);
  EXPECT_REAL(test_reduced(test_context_on("cpu", NULL), plan, blocks, NULL), "s", 4 * 4950);
}

Test(neighbours, refused_texts) {
  const tally_schema *schema = test_schema(2, "u n:i32", "p", "dx");
  test_text doubling = {0}, many = {0};
  test_append(&doubling, "a0 = u; s = sum(a150)");
  for (int k = 0; k < 150; k++)
    test_append(&doubling, "; a%d = a%d[1, 0] * a%d[-1, 0] + a%d", k + 1, k, k, k);
  test_append(&many, "s = sum(u");
  for (int k = 1; k <= TALLY_MAX_COLUMNS + 1; k++) test_append(&many, " + u[%d, 0]", k);
  test_append(&many, ")");
  const struct {
    const char *text;
    tally_status status;
    const char *cause;
  } cases[] = {{"s = sum(u[1])", TALLY_ERROR_PLAN, "each dimension"},
               {"s = sum(u[n, 0])", TALLY_ERROR_PLAN, "constant integer"},
               {"s = sum(u[0.5, 0])", TALLY_ERROR_PLAN, "constant integer"},
               {"s = sum(u * dx[0, 0])", TALLY_ERROR_PLAN, "dx"},
               {"m = sum(u); s = m[1, 0]", TALLY_ERROR_PLAN, "no neighbours"},
               {"a = a[1, 0]; s = sum(a)", TALLY_ERROR_PLAN, "cycle"},
               {"s = sum(u[0, 1 << 40])", TALLY_ERROR_LIMIT, "reaches further"},
               {"a = u[0, 1000000]; s = sum(a[0, 1000000])", TALLY_ERROR_LIMIT, "reaches further"},
               {doubling.string, TALLY_ERROR_LIMIT, "expand"},
               {many.string, TALLY_ERROR_LIMIT, "more neighbours"}};
  for (int c = 0; c < COUNT_OF(cases); c++) {
    tally_plan *plan = NULL;
    test_note("%.50s", cases[c].text);
    EXPECT_ERROR(tally_plan_create(schema, cases[c].text, NULL, &plan, &error), cases[c].status,
                 cases[c].cause);
  }
}
