/* Reductions of columns by key. */
#include "cases/keys.h"

static void write_sums(bench_keyed_sum arrays) {
  double *sums = arrays.sums->host;
  for (int64_t i = 0; i < arrays.x->count; i++)
    sums[(int64_t)bench_get(arrays.keys, i)] += bench_get(arrays.x, i);
}

/* Makes one more column of keys for `x`, and its sums. Their names end in `suffix`. */
static bench_keyed_sum add_keys(bench_trial *trial, const bench_case *spec, bench_array *x,
                                const char *suffix) {
  bench_keyed_sum arrays = {x};
  arrays.keys =
      bench_input(trial, bench_format(trial, "k%s", suffix), (tally_type)spec->option, spec->shape);
  arrays.sums = bench_output(trial, bench_format(trial, "sums%s", suffix), TALLY_F64,
                             BENCH_SHAPE(spec->keys));
  return arrays;
}

bench_keyed_sum bench_make_keyed_sum(bench_trial *trial, const bench_case *spec) {
  const bench_keyed_sum arrays =
      add_keys(trial, spec, bench_input(trial, "x", TALLY_F64, spec->shape), "");
  bench_fill(trial, arrays.x, 0, 1);
  bench_fill(trial, arrays.keys, 0, (double)spec->keys);
  write_sums(arrays);
  return arrays;
}

void bench_enter_keyed_sum(bench_trial *trial, const char *name, bench_keyed_sum arrays,
                           tally_plan_options options) {
  const char *text = bench_format(trial, "by %s into %lld; s = sum(x)", arrays.keys->name,
                                  (long long)arrays.sums->count);
  bench_enter_reduction(trial, (bench_reduction){name, NULL, text, options,
                                                 BENCH_LIST(arrays.x, arrays.keys),
                                                 .outputs = BENCH_LIST(arrays.sums)});
}

static void enter_rivals(bench_trial *trial, bench_keyed_sum arrays) {
  bench_array *const *sums = BENCH_LIST(arrays.sums);
  bench_enter_floor_of(trial, BENCH_LIST(arrays.x, arrays.keys), sums);
  bench_enter_python(trial, (bench_python){"numpy", .before = "n = len(sums)", .outputs = sums,
                                           .statement = "sums = np.bincount(k, x, n)"});
  bench_enter_python(trial, (bench_python){"torch", .outputs = sums,
                                           .statement = "sums.zero_().index_add_(0, k, x)"});
}

/* On a device, against plain atomics on the output (peers/clause.c), which few keys serialise. */
static void setup_atomics(bench_trial *trial, const bench_case *spec) {
  const bench_keyed_sum uniform = bench_make_keyed_sum(trial, spec);
  bench_enter_keyed_sum(trial, "tally", uniform, (tally_plan_options){0});
  enter_rivals(trial, uniform);
}

/* The same values under uniform keys, those keys sorted, and keys that are all equal. */
static void setup_sum(bench_trial *trial, const bench_case *spec) {
  const bench_keyed_sum uniform = bench_make_keyed_sum(trial, spec);
  const bench_keyed_sum sorted = add_keys(trial, spec, uniform.x, "_sorted");
  const bench_keyed_sum equal = add_keys(trial, spec, uniform.x, "_equal");
  int64_t *counts = bench_scratch(trial, spec->keys * (int64_t)sizeof *counts);
  for (int64_t i = 0; i < uniform.x->count; i++) counts[(int64_t)bench_get(uniform.keys, i)]++;
  for (int64_t i = 0, key = 0; i < uniform.x->count; i++) {
    while (!counts[key]) key++;
    counts[key]--;
    bench_set(sorted.keys, i, (double)key);
    bench_set(equal.keys, i, (double)(spec->keys - 1));
  }
  write_sums(sorted);
  write_sums(equal);
  bench_enter_keyed_sum(trial, "tally", uniform, (tally_plan_options){0});
  bench_enter_keyed_sum(trial, "tally-sorted", sorted, (tally_plan_options){0});
  bench_enter_keyed_sum(trial, "tally-equal", equal, (tally_plan_options){0});
  enter_rivals(trial, uniform);
}

/* Each row of x is a block. The levels follow one another, or take turns. */
static void setup_levels(bench_trial *trial, const bench_case *spec) {
  enum { LEVELS = 3 };
  bench_array *x = bench_input(trial, "x", TALLY_F64, spec->shape);
  bench_array *outputs[] = {bench_output(trial, "energies", TALLY_F64, BENCH_SHAPE(LEVELS)),
                            bench_output(trial, "energy", TALLY_F64, BENCH_SHAPE(1))};
  bench_fill(trial, x, 0, 1);
  const tally_schema schema = {&(tally_column){"x"}, 1,
                               .block_params = &(tally_param){"level", TALLY_I64},
                               .nblock_params = 1};
  tally_blocks *blocks = bench_blocks_for(trial, &schema);
  const int64_t nblocks = x->extent[0], length = x->extent[1];
  for (int64_t b = 0; b < nblocks; b++) {
    const tally_value level = {.integer = spec->option ? b % LEVELS : b * LEVELS / nblocks};
    const tally_view view = {(double *)x->data + b * length};
    bench_add_block(trial, blocks, (tally_block){{length}, .id = b, &view, &level});
    double total = 0;
    for (int64_t i = b * length; i < (b + 1) * length; i++)
      total += bench_get(x, i) * bench_get(x, i);
    ((double *)outputs[0]->host)[level.integer] += total;
    *(double *)outputs[1]->host += total;
  }
  const char *const texts[] = {"by level into 3; e = sum(x^2)", "e = sum(x^2)"};
  for (int i = 0; i < 2; i++)
    bench_enter_reduction(
        trial, (bench_reduction){i ? "tally-ungrouped" : "tally", .outputs = BENCH_LIST(outputs[i]),
                                 .plan = bench_plan_for(trial, &schema, texts[i], NULL),
                                 .blocks = blocks});
  bench_enter_floor_of(trial, BENCH_LIST(x), NULL);
}

BENCH_REGISTER {
  bench_add((bench_case){.setup = setup_atomics,
                         .shape = {1 << 24},
                         .keys = 8,
                         .option = TALLY_I64,
                         .peers = "keyed-sum",
                         .placement = BENCH_DEVICE,
                         .goals = {{"atomics", BENCH_SPEED_AT_LEAST, 10, BENCH_ON_DEVICE},
                                   BENCH_AS_FAST_AS_TORCH}},
            "keys/atomics/8");
  const bench_case sum = {.setup = setup_sum,
                          .shape = {1 << 24},
                          .option = TALLY_I64,
                          .placement = BENCH_ANYWHERE,
                          .goals = {BENCH_AS_FAST_AS_TORCH,
                                    {"numpy", BENCH_SPEED_AT_LEAST, 1.5, BENCH_ON_ONE_THREAD},
                                    {"tally", BENCH_TIME_AT_MOST, 1.3, .subject = "tally-sorted"},
                                    {"tally", BENCH_TIME_AT_MOST, 1.3, .subject = "tally-equal"}}};
  const int64_t counts[] = {1, 2, 8, 128, 2048, 1000000};
  for (int i = 0; i < BENCH_COUNT(counts); i++) {
    bench_case spec = sum;
    spec.keys = counts[i];
    for (int g = 1; spec.keys > 2048 && g < BENCH_MAX_GOALS; g++) spec.goals[g] = (bench_goal){0};
    bench_add(spec, "keys/sum/%lld", (long long)spec.keys);
  }
  bench_case narrow = sum;
  narrow.keys = 512;
  narrow.option = TALLY_I32;
  bench_add(narrow, "keys/sum/512/i32");
  for (int mixed = 0; mixed < 2; mixed++)
    bench_add((bench_case){.setup = setup_levels,
                           .shape = {512, 32768},
                           .option = mixed,
                           .placement = BENCH_ANYWHERE,
                           .goals = {{"tally-ungrouped", BENCH_TIME_AT_MOST, 1.1}}},
              "keys/level/%s", mixed ? "mixed" : "ordered");
}
