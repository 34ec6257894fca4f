/* What exact mode costs: the same calls with and without it. */
#include "cases/keys.h"
#include "cases/workloads.h"

#include <math.h>

static const tally_plan_options exact = {.exact = 1};

static void fill_normal(const bench_data *data, int64_t first, int64_t count) {
  double *x = data->host[0];
  for (int64_t i = first; i < first + count; i++) x[i] = bench_normal(0, i);
}

/* Either sign, with a logarithm that is uniform over this many decades around 1. */
static void fill_decades(const bench_data *data, int64_t first, int64_t count, double decades) {
  double *x = data->host[0];
  for (int64_t i = first; i < first + count; i++)
    x[i] = copysign(exp(M_LN10 * bench_random(0, i, -decades / 2, decades / 2)),
                    bench_random(1, i, -1, 1));
}

static void fill_30_decades(const bench_data *data, int64_t first, int64_t count) {
  fill_decades(data, first, count, 30);
}

static void fill_600_decades(const bench_data *data, int64_t first, int64_t count) {
  fill_decades(data, first, count, 600);
}

static void enter_exact(bench_trial *trial, const bench_case *spec) {
  (void)spec;
  bench_enter_workload(trial, "tally-exact", exact);
}

static void setup_keyed(bench_trial *trial, const bench_case *spec) {
  const bench_keyed_sum arrays = bench_make_keyed_sum(trial, spec);
  bench_enter_keyed_sum(trial, "tally", arrays, (tally_plan_options){0});
  bench_enter_keyed_sum(trial, "tally-exact", arrays, exact);
  bench_enter_floor_of(trial, BENCH_LIST(arrays.x, arrays.keys), BENCH_LIST(arrays.sums));
}

/* `option` is the dimension that is kept. */
static void setup_axis(bench_trial *trial, const bench_case *spec) {
  const int kept = (int)spec->option;
  bench_array *x = bench_input(trial, "x", TALLY_F64, spec->shape);
  bench_array *total = bench_output(trial, "total", TALLY_F64, BENCH_SHAPE(spec->shape[kept]));
  bench_fill(trial, x, 0, 1);
  double *expected = total->host;
  for (int64_t i = 0; i < x->count; i++)
    expected[kept ? i % spec->shape[1] : i / spec->shape[1]] += bench_get(x, i);
  for (int is_exact = 0; is_exact < 2; is_exact++)
    bench_enter_reduction(trial, (bench_reduction){is_exact ? "tally-exact" : "tally",
                                                   NULL,
                                                   "total = sum(x)",
                                                   {.exact = is_exact},
                                                   BENCH_LIST(x),
                                                   1U << kept});
  bench_enter_floor_of(trial, BENCH_LIST(x), BENCH_LIST(total));
}

/* The workloads keep the name of the plain sum, so that its peers join them. */
static void add_sums(void) {
  static bench_workload sums[3];
  for (int s = 0; s < BENCH_COUNT(sums); s++) sums[s] = bench_sum;
  sums[0].fill = fill_normal;
  sums[1].fill = fill_30_decades;
  sums[2].fill = fill_600_decades;
  bench_case spec = {.setup = enter_exact, .size = 1 << 25, .placement = BENCH_ANYWHERE};
  spec.workload = &sums[1];
  bench_add(spec, "exact/30-decades/32M");
  spec.workload = &sums[2];
  bench_add(spec, "exact/600-decades/32M");
  spec.workload = &sums[0];
  spec.goals[0] =
      (bench_goal){"tally", BENCH_TIME_AT_MOST, 1.5, .subject = "tally-exact", .isa = "avx2"};
  spec.goals[1] =
      (bench_goal){"tally", BENCH_TIME_AT_MOST, 1.3, .subject = "tally-exact", .isa = "avx512"};
  bench_add(spec, "exact/normal/32M");
}

BENCH_REGISTER {
  add_sums();
#define FOUR_TIMES {"tally", BENCH_TIME_AT_MOST, 4, .subject = "tally-exact"}
  static const bench_case cases[] = {
      {"exact/beam46/2M", &bench_beam46, .size = 1 << 21, .setup = enter_exact,
       .placement = BENCH_ANYWHERE, .goals = {FOUR_TIMES}},
      {"exact/beam46/10k", &bench_beam46, .size = 10000, .setup = enter_exact,
       .goals = {FOUR_TIMES}},
      {"exact/rows/16M", .setup = setup_axis, .shape = {1 << 10, 1 << 14},
       .placement = BENCH_ANYWHERE},
      {"exact/rows-of-3/3M", .setup = setup_axis, .shape = {1 << 20, 3}, .goals = {FOUR_TIMES}},
      {"exact/columns/16M", .setup = setup_axis, .shape = {1 << 14, 1 << 10}, .option = 1,
       .placement = BENCH_ANYWHERE, .goals = {FOUR_TIMES}}};
  bench_add_table(cases, BENCH_COUNT(cases));
  for (int keys = 8; keys <= 32768; keys *= 64)
    bench_add((bench_case){.setup = setup_keyed,
                           .shape = {1 << 24},
                           .keys = keys,
                           .option = TALLY_I32,
                           .placement = BENCH_ANYWHERE},
              "exact/keys/%d", keys);
}
