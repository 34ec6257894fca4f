/* Reductions of columns by key. */
#include "harness/setup.h"

typedef enum pattern { UNIFORM, SORTED, EQUAL, NPATTERNS } pattern;

/* The same values under each pattern of keys. `option` is the keys' type. */
static void setup_sum(bench_trial *trial, const bench_case *spec) {
  static const char *const names[NPATTERNS][3] = {{"tally", "k", "sums"},
                                                  {"tally-sorted", "k_sorted", "sums_sorted"},
                                                  {"tally-equal", "k_equal", "sums_equal"}};
  bench_array *x = bench_input(trial, "x", TALLY_F64, spec->shape);
  bench_array *keys[NPATTERNS], *sums[NPATTERNS];
  for (int p = 0; p < NPATTERNS; p++) {
    keys[p] = bench_input(trial, names[p][1], (tally_type)spec->option, spec->shape);
    sums[p] = bench_output(trial, names[p][2], TALLY_F64, BENCH_SHAPE(spec->keys));
  }
  bench_fill(trial, x, 0, 1);
  bench_fill(trial, keys[UNIFORM], 0, (double)spec->keys);
  int64_t *counts = bench_scratch(trial, spec->keys * (int64_t)sizeof *counts);
  for (int64_t i = 0; i < x->count; i++) counts[(int64_t)bench_get(keys[UNIFORM], i)]++;
  for (int64_t i = 0, key = 0; i < x->count; i++) {
    while (!counts[key]) key++;
    counts[key]--;
    bench_set(keys[SORTED], i, (double)key);
    bench_set(keys[EQUAL], i, (double)(spec->keys - 1));
  }
  for (int p = 0; p < NPATTERNS; p++) {
    for (int64_t i = 0; i < x->count; i++)
      ((double *)sums[p]->host)[(int64_t)bench_get(keys[p], i)] += ((double *)x->host)[i];
    const char *text =
        bench_format(trial, "by %s into %lld; s = sum(x)", names[p][1], (long long)spec->keys);
    bench_enter_reduction(trial, (bench_reduction){names[p][0], .text = text,
                                                   .inputs = BENCH_LIST(x, keys[p]),
                                                   .outputs = BENCH_LIST(sums[p])});
  }
  bench_array *const *uniform = BENCH_LIST(sums[UNIFORM]);
  bench_enter_floor_of(trial, BENCH_LIST(x, keys[UNIFORM]), uniform);
  bench_enter_python(trial, (bench_python){"numpy", .before = "n = len(sums)", .outputs = uniform,
                                           .statement = "sums = np.bincount(k, x, n)"});
  bench_enter_python(trial, (bench_python){"torch", .outputs = uniform,
                                           .statement = "sums.zero_().index_add_(0, k, x)"});
}

/* A weighted histogram and a binned profile, with a twentieth of the elements outside. */
static void setup_bins(bench_trial *trial, const bench_case *spec) {
  const bool profile = spec->option;
  bench_array *z = bench_input(trial, "z", TALLY_F64, spec->shape);
  bench_array *x = bench_input(trial, "x", TALLY_F64, spec->shape);
  bench_array *out = bench_output(trial, "out", TALLY_F64, BENCH_SHAPE(spec->keys));
  bench_fill(trial, z, -0.025, 1.025);
  bench_fill(trial, x, 0, 1);
  double(*powers)[3] = bench_scratch(trial, spec->keys * (int64_t)sizeof *powers);
  for (int64_t i = 0; i < z->count; i++) {
    const double at = bench_get(z, i), value = bench_get(x, i);
    if (at < 0 || at >= 1) continue;
    double *bin = powers[(int64_t)(at * (double)spec->keys)];
    bin[0]++, bin[1] += value, bin[2] += value * value;
  }
  for (int64_t k = 0; k < spec->keys; k++) {
    const double mean = powers[k][1] / powers[k][0];
    bench_set(out, k, profile ? powers[k][2] / powers[k][0] - mean * mean : powers[k][1]);
  }
  const char *text = bench_format(trial, "by bin(z, 0, 1, %lld); out = %s(x)",
                                  (long long)spec->keys, profile ? "var" : "sum");
  bench_enter_reduction(trial,
                        (bench_reduction){"tally", .text = text, .inputs = BENCH_LIST(z, x)});
  bench_enter_floor_of(trial, BENCH_LIST(z, x), BENCH_LIST(out));
  if (!profile)
    bench_enter_python(
        trial, (bench_python){"numpy", .before = "n = len(out)",
                              .statement = "out = np.histogram(z, n, (0, 1), weights=x)[0]"});
}

typedef struct call {
  const tally_plan *plan;
  const tally_blocks *blocks;
  tally_array output;
} call;

static tally_status run(tally_context *context, void *state, tally_error *error) {
  const call *self = state;
  return tally_reduce_into(context, self->plan, self->blocks, NULL, NULL, &self->output, error);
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
    const tally_block block = {{length}, .id = b, &view, &level};
    bench_must(trial, tally_blocks_add(blocks, &block, 1, bench_error(trial)));
    double total = 0;
    for (int64_t i = b * length; i < (b + 1) * length; i++)
      total += bench_get(x, i) * bench_get(x, i);
    ((double *)outputs[0]->host)[level.integer] += total;
    *(double *)outputs[1]->host += total;
  }
  const char *const texts[] = {"by level into 3; e = sum(x^2)", "e = sum(x^2)"};
  for (int i = 0; i < 2; i++) {
    const call self = {bench_plan_for(trial, &schema, texts[i], NULL), blocks,
                       bench_destination(outputs[i])};
    bench_enter(trial, (bench_call){i ? "tally-ungrouped" : "tally", .run = run,
                                    BENCH_KEEP(trial, self), BENCH_LIST(outputs[i])});
  }
  bench_enter_floor_of(trial, BENCH_LIST(x), NULL);
}

BENCH_REGISTER {
  const bench_case sum = {.setup = setup_sum,
                          .shape = {1 << 24},
                          .option = TALLY_I64,
                          .placement = BENCH_ANYWHERE,
                          .goals = {{"torch", BENCH_SPEED_AT_LEAST, 1, BENCH_ON_DEVICE},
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
  for (int profile = 0; profile < 2; profile++)
    bench_add((bench_case){.setup = setup_bins,
                           .shape = {1 << 23},
                           .keys = 100,
                           .tiny = {4000},
                           .option = profile,
                           .placement = BENCH_ANYWHERE},
              "keys/%s/100", profile ? "profile" : "histogram");
  for (int mixed = 0; mixed < 2; mixed++)
    bench_add((bench_case){.setup = setup_levels,
                           .shape = {512, 32768},
                           .option = mixed,
                           .placement = BENCH_ANYWHERE,
                           .goals = {{"tally-ungrouped", BENCH_TIME_AT_MOST, 1.1}}},
              "keys/level/%s", mixed ? "mixed" : "ordered");
}
