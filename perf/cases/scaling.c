/* How the cost of a call grows with its elements, blocks and reductions, and falls with threads. */
#include "cases/workloads.h"
#include "harness/setup.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* Two contexts that do identical work differ by a few percent, through where their memory lies. */
#define SAME_WITHIN_NOISE 1.05

/* A block's description, in Tally's list and on a device. */
enum { BLOCK_BYTES = 256 };

/* Makes the input x, and the output that holds its sum. */
static bench_array *random_input(bench_trial *trial, const int64_t *shape) {
  bench_array *x = bench_input(trial, "x", TALLY_F64, shape);
  bench_array *total = bench_host_output(trial, "total", TALLY_F64, BENCH_SHAPE(1));
  bench_fill(trial, x, 0, 1);
  double sum = 0;
  for (int64_t i = 0; i < x->count; i++) sum += ((const double *)x->host)[i];
  bench_set(total, 0, sum);
  return x;
}

static void setup_elements(bench_trial *trial, const bench_case *spec) {
  bench_array *x = random_input(trial, spec->shape);
  bench_enter_reduction(
      trial, (bench_reduction){"tally", .text = "total = sum(x)", .inputs = BENCH_LIST(x)});
  bench_enter_floor_of(trial, BENCH_LIST(x), NULL);
  bench_enter_python(trial, (bench_python){"numpy", .statement = "total = x.sum()"});
  bench_enter_python(trial, (bench_python){"torch", .statement = "total = x.sum().item()"});
}

/* The same column as one block or as many. */
static void setup_blocks(bench_trial *trial, const bench_case *spec) {
  const int64_t count = spec->shape[0], length = spec->shape[1];
  bench_reserve(trial, count * BLOCK_BYTES);
  bench_array *x = random_input(trial, BENCH_SHAPE(count * length));
  const tally_schema schema = bench_schema(trial, BENCH_LIST(x));
  tally_blocks *blocks = bench_blocks_for(trial, &schema);
  for (int64_t b = 0; b < count; b++) {
    const tally_view view = {(const double *)x->data + b * length};
    bench_add_block(trial, blocks, (tally_block){{length}, {b * length}, b, &view});
  }
  const tally_plan *plan = bench_plan_for(trial, &schema, "total = sum(x)", NULL);
  bench_enter_reduction(trial, (bench_reduction){"tally", .plan = plan, .blocks = blocks});
  bench_enter_floor_of(trial, BENCH_LIST(x), NULL);
}

typedef struct reducer {
  const tally_blocks *blocks;
  int nplans;
  const tally_plan **plans; /* their outputs go to `outputs` in turn */
  tally_array *outputs;
} reducer;

static tally_status reduce(tally_context *context, void *state, tally_error *error) {
  const reducer *self = state;
  tally_status status = TALLY_OK;
  for (int i = 0; i < self->nplans && !status; i++)
    status = tally_reduce_into(context, self->plans[i], self->blocks, NULL, NULL, self->outputs + i,
                               error);
  return status;
}

static reducer *make_reducer(bench_trial *trial, const tally_blocks *blocks, int nplans,
                             const bench_array *totals) {
  const reducer self = {blocks, nplans,
                        (const tally_plan **)bench_scratch(trial, nplans * (int64_t)sizeof(void *)),
                        bench_scratch(trial, totals->count * (int64_t)sizeof(tally_array))};
  for (int64_t i = 0; i < totals->count; i++)
    self.outputs[i] = (tally_array){(double *)totals->data + i};
  return BENCH_KEEP(trial, self);
}

/* The mean distances of x from several points: no algebra makes them one sum. "passes" has a plan
 * for each. */
static void setup_reductions(bench_trial *trial, const bench_case *spec) {
  enum { LINE_BYTES = 64 };
  const int count = (int)spec->option;
  bench_array *x = bench_input(trial, "x", TALLY_F64, spec->shape);
  bench_array *totals = bench_host_output(trial, "totals", TALLY_F64, BENCH_SHAPE(count));
  bench_fill(trial, x, 0, count);
  const tally_blocks *blocks = bench_blocks(trial, BENCH_LIST(x));
  reducer *fused = make_reducer(trial, blocks, 1, totals);
  reducer *passes = make_reducer(trial, blocks, count, totals);
  char *text = bench_scratch(trial, (int64_t)count * LINE_BYTES), *line = text;
  for (int r = 0; r < count; r++) {
    double sum = 0;
    for (int64_t i = 0; i < x->count; i++) sum += fabs(((const double *)x->host)[i] - r);
    bench_set(totals, r, sum);
    const int length = snprintf(line, LINE_BYTES, "d%d = sum(abs(x - %d))\n", r, r);
    passes->plans[r] = bench_plan(trial, BENCH_LIST(x), line, NULL);
    line += length;
  }
  fused->plans[0] = bench_plan(trial, BENCH_LIST(x), text, NULL);
  bench_enter(trial, (bench_call){"tally", .run = reduce, .state = fused});
  bench_enter(trial, (bench_call){"passes", .run = reduce, .state = passes});
  bench_enter_floor_of(trial, BENCH_LIST(x), NULL);
}

static void add_sweeps(void) {
  for (int64_t count = 1; count <= 1 << 24; count *= 8)
    bench_add((bench_case){.setup = setup_elements,
                           .shape = {count},
                           .quick = {count},
                           .placement = BENCH_ANYWHERE},
              "elements/%" PRId64, count);
  for (int64_t count = 1; count <= 1000000; count *= 10)
    bench_add((bench_case){.setup = setup_blocks,
                           .shape = {count, 4000000 / count},
                           .quick = {count, count < 100000 ? 400000 / count : 4},
                           .placement = BENCH_ANYWHERE},
              "blocks/%" PRId64, count);
  for (int count = 1; count <= 1000; count *= 10)
    bench_add((bench_case){.setup = setup_reductions,
                           .shape = {1 << 17},
                           .quick = {1 << 13},
                           .tiny = {301},
                           .option = count,
                           .placement = BENCH_ANYWHERE},
              "reductions/%d", count);
}

BENCH_REGISTER {
  const bench_goal no_slower = {"one-thread", BENCH_TIME_AT_MOST, SAME_WITHIN_NOISE};
  const bench_case cases[] = {{"speedup/beam46", &bench_beam46, .size = 1 << 22, .quick = {1 << 17},
                               .rivals = BENCH_ONE_THREAD, .thread_sweep = true},
                              {"speedup/mesh5", &bench_mesh5, .size = 256, .box = 32,
                               .quick = {128}, .rivals = BENCH_ONE_THREAD, .thread_sweep = true},
                              {"speedup/cfl", &bench_cfl, .size = 128, .box = 16, .quick = {64},
                               .rivals = BENCH_ONE_THREAD, .thread_sweep = true},
                              /* A second thread must never make a call slower. */
                              {"threads/sum", &bench_sum, .size = 1 << 8, .last_size = 1 << 22,
                               .threads = 2, .rivals = BENCH_ONE_THREAD, .goals = {no_slower}},
                              {"threads/beam", &bench_beam46, .size = 1 << 7, .last_size = 1 << 17,
                               .threads = 2, .rivals = BENCH_ONE_THREAD, .goals = {no_slower}}};
  add_sweeps();
  bench_add_table(cases, BENCH_COUNT(cases));
}
