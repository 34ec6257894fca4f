/* Boxes with ghost cells, whose rows the CPU reads in place if the plan is light, and which it lays
 * out once for a run of like boxes. The ghosts hold NaN, and the cells small whole numbers. */
#include "tools/sweep.h"

TEST_SUITE(boxes);

/* How a box lies in memory: its rows, the ghosts after each row of x and of y, and a misalignment.
 */
typedef struct shape {
  int64_t extent[3];
  int64_t ghosts[2];
  int64_t skew;
} shape;

typedef struct mesh {
  tally_context *context;
  tally_blocks *blocks;
  test_random random;
  double sum, norm, dot, scaled, least, most;
} mesh;

static const char light[] = "s = sum(x); n = sum(abs(x)); lo = min(x); hi = max(x)\n"
                            "d = sum(x * y); v = sum(y * volume); ly = min(y)";

/* `last` replaces the last cell of x, unless it is NULL. */
static void add_box(mesh *m, shape s, const double *last) {
  const int64_t rows = s.extent[1], planes = s.extent[2];
  const double volume = (double)test_random_between(&m->random, 1, 4);
  int64_t strides[2][3];
  char *data[2];
  for (int c = 0; c < 2; c++) {
    strides[c][0] = sizeof(double);
    strides[c][1] = (s.extent[0] + s.ghosts[c]) * strides[c][0];
    strides[c][2] = (rows + 2) * strides[c][1];
    const int64_t bytes = planes * strides[c][2] + s.skew;
    data[c] = memset(test_array(bytes, 1), 0xFF, bytes);
  }
  for (int64_t row = 0; row < rows * planes; row++)
    for (int64_t i = 0; i < s.extent[0]; i++) {
      const bool is_last = last && row == rows * planes - 1 && i == s.extent[0] - 1;
      const double v[] = {is_last ? *last : (double)test_random_between(&m->random, 1, 99),
                          (double)test_random_between(&m->random, 1, 9)};
      for (int c = 0; c < 2; c++)
        memcpy(data[c] + s.skew + row / rows * strides[c][2] + row % rows * strides[c][1] + 8 * i,
               &v[c], sizeof *v);
      m->sum += v[0], m->norm += fabs(v[0]), m->dot += v[0] * v[1], m->scaled += v[1] * volume;
      m->least = isnan(v[0]) || v[0] < m->least ? v[0] : m->least;
      m->most = isnan(v[0]) || v[0] > m->most ? v[0] : m->most;
    }
  tally_view views[2];
  for (int c = 0; c < 2; c++)
    views[c] = (tally_view){
        (char *)test_upload(m->context, data[c], planes * strides[c][2] + s.skew) + s.skew,
        strides[c]};
  test_add_block(m->blocks, &(tally_block){{s.extent[0], rows, planes},
                                           .views = views,
                                           .params = &(tally_value){.real = volume}});
}

static const tally_schema *mesh_schema(void) { return test_schema(3, "x y", NULL, "volume"); }

static mesh new_mesh(tally_context *context) {
  return (mesh){context,
                test_blocks(mesh_schema(), test_info(context).memory),
                {test_seed(6)},
                .least = INFINITY,
                .most = -INFINITY};
}

static void check(const mesh *m) {
  tally_result *result = test_reduced(m->context, test_plan(mesh_schema(), light), m->blocks, NULL);
  EXPECT_REAL(result, "s", m->sum);
  EXPECT_REAL(result, "n", m->norm);
  EXPECT_REAL(result, "lo", m->least);
  EXPECT_REAL(result, "hi", m->most);
  EXPECT_REAL(result, "d", m->dot);
  EXPECT_REAL(result, "v", m->scaled);
  EXPECT_REAL(result, "ly", 1);
}

/* Each differs from the one before in one respect. */
static const shape shapes[] = {{{16, 16, 5}, {4, 4}},    {{16, 16, 5}, {4, 4}, 3},
                               {{16, 16, 5}, {4, 2}},    {{16, 16, 5}, {2, 2}},
                               {{16, 7, 5}, {2, 2}},     {{48, 7, 5}, {2, 2}},
                               {{48, 7, 5}, {700, 700}}, {{24, 7, 5}, {2, 2}},
                               {{160, 3, 2}, {1, 1}},    {{8, 8, 8}, {4, 4}}};

Test(boxes, a_rare_value_in_the_last_row_is_seen) {
  tally_context *context = test_context(NULL);
  const double rare[] = {-5, 500, -0.0, NAN};
  for (int n = 0; n < test_scale(COUNT_OF(shapes), 1) * COUNT_OF(rare); n++) {
    const size_t mark = test_mark();
    mesh m = new_mesh(context);
    add_box(&m, shapes[n / COUNT_OF(rare)], &rare[n % COUNT_OF(rare)]);
    test_note("shape %d, value %g", n / COUNT_OF(rare), rare[n % COUNT_OF(rare)]);
    check(&m);
    test_release(mark);
  }
}

/* The larger mesh is beyond the caches, and so is read at several places at once. */
Test(boxes, runs_of_like_and_unlike_boxes) {
  const int64_t counts[] = {40, test_on_cpu() ? 1200 : 0};
  for (int n = 0; n < COUNT_OF(counts) && counts[n]; n++) {
    mesh m = new_mesh(test_context(&(tally_context_options){.threads = 1 + 2 * n}));
    for (int64_t b = 0; b < counts[n]; b++) add_box(&m, shapes[b / 4 % COUNT_OF(shapes)], NULL);
    test_note("%" PRId64 " boxes", counts[n]);
    check(&m);
  }
}
