/* The values of subscripts, interp() and lookup(). */
#include "lookups/particles.h"
#include "tools/pages.h"

TEST_SUITE(lookups);

enum { COUNT = 83, DIMS = TALLY_MAX_ARRAY_DIMS };

static const int64_t EXTENT[DIMS] = {6, 5, 7}, ORIGIN[DIMS] = {-3, 1000, 0};

/* The centred B-spline, from its truncated powers. */
static long double spline(int order, long double x) {
  if (order == 0) return -0.5L <= x && x < 0.5L;
  long double sum = 0, factor = 1;
  for (int k = 2; k <= order; k++) factor /= k;
  for (int k = 0; k <= order + 1; k++) {
    sum += factor * powl(fmaxl((order + 1) / 2.0L - fabsl(x) - k, 0), order);
    factor *= -(order + 1.0L - k) / (k + 1);
  }
  return sum;
}

/* A float holds it exactly. */
static double entry(const int64_t *at) {
  return (double)((37 * at[0] + 101 * at[1] * at[1] + 13 * at[2] * at[0] + 59 * at[2]) % 64) - 20;
}

static int64_t entries_in(int ndims) {
  return EXTENT[0] * (ndims > 1 ? EXTENT[1] : 1) * (ndims > 2 ? EXTENT[2] : 1);
}

static void locate(int ndims, int64_t number, int64_t *at) {
  for (int d = 0; d < ndims; number /= EXTENT[d++]) at[d] = number % EXTENT[d];
}

static double expected_at(const test_table *table, int64_t i, int order, int ndims) {
  long double sum = 0;
  for (int64_t n = 0; n < entries_in(ndims); n++) {
    int64_t at[DIMS] = {0};
    locate(ndims, n, at);
    long double weight = 1;
    for (int d = 0; d < ndims && weight != 0; d++)
      weight *= spline(order, ((double *)table->columns[d])[i] - (long double)(ORIGIN[d] + at[d]));
    sum += weight * entry(at);
  }
  return (double)sum;
}

typedef enum layout { LAST_FASTEST, FIRST_FASTEST, GAPS_AND_BACKWARDS, LAYOUTS } layout;

/* On the CPU the entries end where a forbidden page starts. A device gets those with gaps from the
 * host. */
static tally_value field(tally_context *context, int ndims, layout kind, bool f32) {
  int64_t *strides = test_array(DIMS, sizeof *strides), first = 0;
  int64_t bytes = f32 ? sizeof(float) : sizeof(double);
  if (kind == GAPS_AND_BACKWARDS) bytes *= 2;
  for (int n = 0; n < ndims; n++) {
    const int d = kind == FIRST_FASTEST ? n : ndims - 1 - n;
    strides[d] = bytes;
    bytes *= EXTENT[d];
  }
  if (kind == GAPS_AND_BACKWARDS) {
    first = strides[0] * (EXTENT[0] - 1);
    strides[0] = -strides[0];
  }
  char *pages = forbidden_pages(2);
  permit_pages(pages, 1);
  char *data = pages + page_size() - bytes;
  for (int64_t n = 0; n < entries_in(ndims); n++) {
    int64_t at[DIMS] = {0};
    locate(ndims, n, at);
    void *address = data + first + at[0] * strides[0] + at[1] * strides[1] + at[2] * strides[2];
    if (f32)
      *(float *)address = (float)entry(at);
    else
      *(double *)address = entry(at);
  }
  tally_array_param *array = test_array(1, sizeof *array);
  if (!test_on_cpu() && kind != GAPS_AND_BACKWARDS) {
    data = test_upload(context, data, bytes);
    array->memory = test_info(context).memory;
  }
  array->data = data + first;
  array->strides = strides;
  for (int d = 0; d < ndims; d++) array->extent[d] = EXTENT[d], array->origin[d] = ORIGIN[d];
  return tally_value_of_array(array);
}

/* The first two particles are at the corners of the range, except that order 0 stays below its
 * upper end. The next lies on a grid point. */
static void scatter(const test_table *table, int order, test_random *random) {
  for (int d = 0; d < DIMS; d++)
    for (int64_t i = 0; i < table->count; i++) {
      const double share = i == 0 ? 0 : i == 1 && order ? 1 : test_random_uniform(random);
      ((double *)table->columns[d])[i] =
          (double)ORIGIN[d] +
          (i == 2 ? 2 : (order - 1) / 2.0 + share * (double)(EXTENT[d] - order));
    }
}

static void check_splines(tally_context *context, int order, int ndims, bool f32) {
  test_table *table = particles(context, "x y z", test_format("E:f%d[%d]", f32 ? 32 : 64, ndims),
                                test_scale(COUNT, 21));
  scatter(table, order, &(test_random){test_seed(order + 4 * ndims)});
  const char *text = test_format("v = interp(E, %d, %.*s)", order, 2 * ndims - 1, "x,y,z");
  const double *first = NULL;
  for (layout kind = 0; kind < LAYOUTS; kind++) {
    test_note("%s of f%d in layout %d", text, f32 ? 32 : 64, kind);
    const tally_value value = field(context, ndims, kind, f32);
    const double *v = mapped(table, text, &value);
    for (int64_t i = 0; !first && i < table->count; i++)
      cr_assert_float_eq(v[i], expected_at(table, i, order, ndims), 1e-11, "element %d of %s",
                         (int)i, test_current_note());
    if (!first) first = v;
    cr_assert_arr_eq(v, first, table->count * sizeof *v, "%s", test_current_note());
  }
}

Test(lookups, splines_have_the_same_bits_in_every_layout) {
  tally_context *context = test_context(NULL);
  for (int order = 0; order <= 3; order++)
    for (int ndims = 1; ndims <= DIMS; ndims++)
      for (int f32 = 0; f32 < 2; f32++)
        if (!test_is_small() || f32 == (order + ndims) % 2)
          check_splines(context, order, ndims, f32);
}

/* One component of a field, with a coordinate of its own in some dimensions. */
static const char *component(int order, int n) {
  return test_format("interp(%c, %d, x%s, y%s, z%s)", "EFGE"[n % 4], order, n & 1 ? " - h" : "",
                     n & 2 ? " - h" : "",
                     n < 4    ? ""
                     : n < 13 ? " - h"
                              : " - h / 2");
}

/* The CPU gathers components together. It has another loop for elements near or beyond the ends. */
Test(lookups, components_that_share_coordinates_have_their_own_bits) {
  enum { COMPONENTS = 15 };
  tally_context *context = test_context(NULL);
  test_table *table = particles(context, "x y z", "E:f64[3] F:f32[3] G:f64[3] h", 150);
  const tally_value params[] = {field(context, DIMS, FIRST_FASTEST, false),
                                field(context, DIMS, LAST_FASTEST, true),
                                field(context, DIMS, GAPS_AND_BACKWARDS, false),
                                {.real = 0.25}};
  for (int order = 1; order <= 3; order += test_is_small() ? 2 : 1) {
    scatter(table, order, &(test_random){test_seed(order)});
    for (int d = 0; d < DIMS; d++)
      for (double *x = table->columns[d], *end = x + table->count; x < end; x++)
        *x = fmax(*x, (double)ORIGIN[d] + (order - 1) / 2.0 + 0.25);
    ((double *)table->columns[0])[140] = NAN, ((double *)table->columns[0])[141] = 1e300;
    double *expected = test_array(table->count, sizeof *expected);
    const char *sum = "0";
    for (int n = 0; n < COMPONENTS; n++) {
      const char *term = component(n == 5 ? 1 : order, n);
      if (n == 7) term = test_format("interp(E, %d, x + 0 * %s, y, z)", order, term);
      const double *v = mapped(table, test_format("v = if(x < 9, %s, 0)", term), params);
      for (int64_t i = 0; i < table->count; i++) expected[i] = 2 * expected[i] + v[i];
      sum = test_format("(2 * %s + %s)", sum, term);
    }
    const double *v = mapped(table, test_format("v = if(x < 9, %s, 0)", sum), params);
    cr_expect_arr_eq(v, expected, table->count * sizeof *v, "order %d", order);
  }
}

Test(lookups, exact_results_are_those_of_the_cpu) {
  const char *text = "a = interp(E, 3, x, y, z); b = interp(E, 2, x, y, z)\n"
                     "s = sum(a * b); m = var(a, abs(b)); r = max(interp(E, 1, x, y, z))";
  const tally_schema *schema = test_schema(1, "x y z", "E:f64[3]", NULL);
  const tally_plan *plan = test_plan_with(schema, text, &(tally_plan_options){.exact = 1});
  tally_result *results[2];
  for (int on_cpu = 0; on_cpu < 2; on_cpu++) {
    tally_context *context = on_cpu ? test_context_on("cpu", NULL) : test_context(NULL);
    test_table *table = particles(context, "x y z", "E:f64[3]", COUNT);
    scatter(table, 3, &(test_random){7});
    const tally_value value =
        field(context, DIMS, on_cpu ? GAPS_AND_BACKWARDS : FIRST_FASTEST, false);
    results[on_cpu] = test_result(plan);
    const tally_blocks *blocks = test_table_cut(table, (int64_t[]){0, on_cpu ? 9 : 50, COUNT}, 2);
    ASSERT_OK(tally_reduce(context, blocks, &value, results[on_cpu], &error));
  }
  EXPECT_SAME(plan, results[0], results[1]);
}

Test(lookups, subscripts_keep_the_type_of_the_entries) {
  tally_context *context = test_context(NULL);
  test_table *table = particles(context, "s:u8 w", "mass:f32[1] q:i8[2] id:u64[1]", COUNT);
  const float mass[] = {0.5F, 2, 8};
  const int8_t q[3][2] = {{-1, 1}, {-2, 2}, {-100, 100}};
  const uint64_t id[] = {3, UINT64_MAX, 5};
  double total = 0;
  int64_t charge = 0;
  for (int i = 0; i < COUNT; i++) {
    const int s = ((uint8_t *)table->columns[0])[i] = 1 + i * i % 7 % 3;
    total += mass[s - 1] * (((double *)table->columns[1])[i] = i);
    charge += q[s - 1][i > 40];
  }
  const tally_value params[] = {target_array(context, mass, sizeof mass, 3, 1),
                                tally_value_of_array(&(tally_array_param){q, {3, 2}}),
                                host_array(id, 3, -1)};
  const tally_plan *plan =
      test_plan(table->schema, "of(a, k) = a[k]; total = sum(w * of(mass, s))\n"
                               "charge = sum(q[s - 1, w > 40])\n"
                               "top = max(id[s - 2]); light = min(mass[1])");
  tally_result *result = test_reduced(context, plan, test_table_blocks(table), params);
  EXPECT_REAL(result, "total", total);
  EXPECT_INTEGER(result, "charge", charge);
  EXPECT_REAL(result, "light", 0.5);
  uint64_t top = 0;
  ASSERT_OK(tally_result_unsigned(result, "top", &top, &error));
  cr_expect_eq(top, UINT64_MAX);
}

Test(lookups, tables_are_linear_between_their_points_and_level_beyond) {
  const double xs[] = {-1, 0, 2, 2, 10, 11}, ys[] = {4, 8, 0, 16, 32, INFINITY};
  const int32_t whole[] = {-1, 0, 2, 2, 10, 11};
  const double x[] = {-INFINITY, -2, -1, -0.5, 0, 1.5, 2, 4, 10, 10.5, 11, 1e300, NAN};
  const double y[] = {4, 4, 4, 6, 8, 2, 16, 20, 32, INFINITY, INFINITY, INFINITY, NAN};
  tally_context *context = test_context(NULL);
  test_table *table = particles(context, "x", "xs:f64[1] ys:f64[1] whole:i32[1]", COUNT_OF(x));
  memcpy(table->columns[0], x, sizeof x);
  const tally_value params[] = {host_array(xs, 6, 5), target_array(context, ys, sizeof ys, 6, -2),
                                host_array(whole, 6, 0)};
  const char *texts[] = {"v = lookup(x, xs, ys)", "v = lookup(x, whole, ys)"};
  for (int t = 0; t < COUNT_OF(texts); t++) {
    const double *v = mapped(table, texts[t], params);
    for (int i = 0; i < COUNT_OF(x); i++)
      cr_expect(v[i] == y[i] || (isnan(v[i]) && isnan(y[i])), "%s at %g is %g", texts[t], x[i],
                v[i]);
  }
}

/* Each block has 2 x 40 elements, and sees a window of a line whose entry n is n. The first two
 * share theirs. */
static tally_blocks *windows(tally_context *context, const tally_schema *schema, bool on_host) {
  enum { BLOCKS = 4, SIDE = 40 };
  double *line = test_array(BLOCKS * SIDE + 2, sizeof *line);
  for (int n = 0; n < BLOCKS * SIDE + 2; n++) line[n] = n - 1;
  if (!on_host) line = test_upload(context, line, (BLOCKS * SIDE + 2) * sizeof *line);
  tally_blocks *blocks = test_blocks(schema, on_host ? TALLY_HOST : test_info(context).memory);
  for (int64_t b = 0; b < BLOCKS; b++) {
    const int64_t first = b < 2 ? 0 : b * SIDE;
    const tally_array_param window = {line + first, {(b < 2 ? 2 : 1) * SIDE + 2}, {first - 1}};
    const tally_value params[] = {{.real = 2}, tally_value_of_array(&window), {.integer = b % 2}};
    test_add_block(blocks, &(tally_block){{2, SIDE}, {0, b * SIDE}, b, .params = params});
  }
  return blocks;
}

Test(lookups, each_block_has_its_own_array) {
  tally_context *context = test_context(NULL);
  const tally_schema *schema = test_schema(2, NULL, NULL, "scale E:f64[1] odd:i64");
#define TERM "s = sum(scale * interp(E, 1, index(1) + index(0) / 2))"
  const tally_axes rows = {1, {0}, {0}, {2}};
  for (int on_host = 0; on_host < 2; on_host++) {
    const tally_blocks *blocks = windows(context, schema, on_host);
    EXPECT_REAL(test_reduced(context, test_plan(schema, TERM), blocks, NULL), "s", 51040);
    double s[2];
    ASSERT_OK(tally_reduce_into(context, test_plan(schema, TERM), blocks, NULL, &rows,
                                &(tally_array){s}, &error));
    cr_expect(s[0] == 25440 && s[1] == 25600);
    ASSERT_OK(tally_reduce_into(context, test_plan(schema, "by odd into 2;" TERM), blocks, NULL,
                                NULL, &(tally_array){s}, &error));
    cr_expect(s[0] == 19120 && s[1] == 31920);
    ASSERT_OK(tally_reduce_into(context, test_plan(schema, "by E[index(1)] >= 80;" TERM), blocks,
                                NULL, NULL, &(tally_array){s}, &error));
    cr_expect(s[0] == 12720 && s[1] == 38320);
  }
}

Test(lookups, work_in_groups_and_stages) {
  test_table *table = particles(test_context(NULL), "k:i32", "E:f64[1]", 6);
  memcpy(table->columns[0], (int32_t[]){0, 1, 2, 2, -9, 2}, 6 * sizeof(int32_t));
  const tally_value value = host_array((const double[]){1, 2, 4}, 3, 0);
  const tally_plan *plan = test_plan(
      table->schema, "all = count()\n"
                     "where k >= 0 { top = sum(E[max(k)]); above = count(E[k] > mean(E[k]))\n"
                     "  middle = median(E[k]); by E[k] > 1 { s = sum(E[k]) }; most = max(s) }");
  const tally_blocks *blocks = test_table_blocks(table);
  tally_result *result = test_reduced(table->context, plan, blocks, &value);
  EXPECT_INTEGER(result, "all", 6);
  EXPECT_REAL(result, "top", 20);
  EXPECT_INTEGER(result, "above", 3);
  EXPECT_REAL(result, "middle", 4);
  EXPECT_REAL(result, "most", 14);
  plan = test_plan(table->schema, "where k >= 0; s = sum(E[k + (max(k) > 0)])");
  EXPECT_ERROR(tally_reduce(table->context, blocks, &value, test_result(plan), &error),
               TALLY_ERROR_RANGE, "an index of 'E'");
}
