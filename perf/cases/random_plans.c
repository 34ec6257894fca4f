/* A family of random plans, which shows the speed of plans that nobody has tuned for. */
#include "cases/random_plans.h"

static void setup(bench_trial *trial, const bench_case *spec) {
  const bench_random_plan *plan = spec->user;
  bench_array *columns[BENCH_MAX_COLUMNS] = {0};
  for (int c = 0; c < plan->ncolumns; c++)
    columns[c] = bench_uniform(trial, spec, bench_format(trial, "x%d", c), bench_random_lows[c], 1);
  for (int r = 0; r < plan->noutputs; r++) bench_scalar(trial, bench_format(trial, "r%d", r));

  tally_param *params = bench_scratch(trial, bench_nrandom_params * (int64_t)sizeof *params);
  for (int p = 0; p < bench_nrandom_params; p++) params[p].name = bench_format(trial, "p%d", p);
  tally_schema schema = bench_schema(trial, columns);
  schema.params = params;
  schema.nparams = bench_nrandom_params;
  bench_enter_reduction(
      trial,
      (bench_reduction){"tally", .plan = bench_plan_for(trial, &schema, plan->text, NULL),
                        .blocks = bench_blocks(trial, columns), .params = bench_random_params});
  bench_enter_floor_of(trial, columns, NULL);
  bench_enter_fused(trial, plan->loop);
}

static void add_family(const char *name, int64_t elements, double speed) {
  for (int p = 0; p < bench_nrandom_plans; p++)
    bench_add((bench_case){.setup = setup,
                           .shape = {elements},
                           .user = &bench_random_plans[p],
                           .threads = 1,
                           .goals = {{"fused", BENCH_SPEED_AT_LEAST, speed,
                                      .mean_of = bench_nrandom_plans}}},
              "random/%s/%02d-operations", name, bench_random_plans[p].operations);
}

BENCH_REGISTER {
  add_family("20k", BENCH_IN_CACHE, 0.7);
  add_family("4M", BENCH_BEYOND_CACHE, 0.95);
}
