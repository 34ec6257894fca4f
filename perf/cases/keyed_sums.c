/* Sums of a matrix's columns, and of its weighted rows, by key: the shapes of RAFT's benchmarks. */
#include "harness/setup.h"

typedef struct call {
  bool of_rows;
  tally_keyed_matrix matrix;
  tally_array sums;
  int64_t nkeys;
} call;

static tally_status run(tally_context *context, void *state, tally_error *error) {
  const call *self = state;
  return (self->of_rows ? tally_sum_rows_by_key : tally_sum_columns_by_key)(
      context, &self->matrix, NULL, &self->sums, self->nkeys, error);
}

/* `weights` is NULL for a sum of columns. */
static void add_up(bench_trial *trial, const bench_array *x, const bench_array *keys,
                   const bench_array *weights, bench_array *sums) {
  double *totals = bench_scratch(trial, sums->count * (int64_t)sizeof *totals);
  const int32_t *key = keys->host;
  for (int64_t r = 0; r < x->extent[0]; r++) {
    const double weight = weights ? bench_get(weights, r) : 1;
    double *row = totals + (weights ? key[r] : r) * sums->extent[1];
    for (int64_t c = 0; c < x->extent[1]; c++)
      row[weights ? c : key[c]] += weight * bench_get(x, r * x->extent[1] + c);
  }
  for (int64_t i = 0; i < sums->count; i++) bench_set(sums, i, totals[i]);
}

static void setup(bench_trial *trial, const bench_case *spec) {
  const bool of_rows = spec->option;
  const int64_t rows = spec->shape[0], columns = spec->shape[1];
  const int64_t *keyed = BENCH_SHAPE(of_rows ? rows : columns);
  bench_array *x = bench_input(trial, "x", spec->type, spec->shape);
  bench_array *keys = bench_input(trial, "k", TALLY_I32, keyed);
  bench_array *weights = of_rows ? bench_input(trial, "w", spec->type, keyed) : NULL;
  bench_array *sums =
      bench_output(trial, "sums", spec->type,
                   BENCH_SHAPE(of_rows ? spec->keys : rows, of_rows ? columns : spec->keys));
  bench_fill(trial, x, 0, 1);
  bench_fill(trial, keys, 0, (double)spec->keys);
  if (weights) bench_fill(trial, weights, 0, 1);
  add_up(trial, x, keys, weights, sums);

  const call self = {of_rows,
                     {rows,
                      columns,
                      {x->data},
                      {keys->data},
                      {weights ? weights->data : NULL},
                      spec->type,
                      TALLY_I32,
                      spec->type,
                      bench_memory(trial)},
                     bench_destination(sums),
                     spec->keys};
  bench_enter(trial, (bench_call){"tally", .run = run, .state = BENCH_KEEP(trial, self)});
  bench_enter_floor_of(trial, BENCH_LIST(x, keys, weights), BENCH_LIST(sums));
  bench_enter_python(
      trial, (bench_python){"torch", .tolerance = 1e-4,
                            .statement = of_rows ? "sums.zero_().index_add_(0, k, x * w[:, None])"
                                                 : "sums.zero_().index_add_(1, k, x)"});
}

static void add_case(bool of_rows, tally_type type, int64_t rows, int64_t columns, int64_t keys) {
  bench_case spec = {.setup = setup,
                     .option = of_rows,
                     .type = type,
                     .shape = {rows, columns},
                     .keys = keys,
                     .placement = BENCH_ANYWHERE};
  if (rows * columns >= 10000000) {
    spec.goals[0] = (bench_goal)BENCH_TWICE_THE_FLOOR;
    spec.goals[1] = (bench_goal)BENCH_AS_FAST_AS_TORCH;
  }
  bench_add(spec, "keys/%s/%s/%lldx%lld/%lld", of_rows ? "rows" : "columns",
            type == TALLY_F32 ? "f32" : "f64", (long long)rows, (long long)columns,
            (long long)keys);
}

BENCH_REGISTER {
  add_case(false, TALLY_F32, 1, 1000, 8);
  add_case(false, TALLY_F32, 1, 100000, 512);
  add_case(false, TALLY_F32, 1000, 1000, 512);
  add_case(false, TALLY_F32, 10, 10000, 32);
  add_case(false, TALLY_F32, 1000, 10000, 2048);
  add_case(false, TALLY_F32, 1000, 100000, 8);
  add_case(false, TALLY_F32, 1000, 100000, 2048);
  add_case(false, TALLY_F32, 100, 100000, 512);
  add_case(false, TALLY_F64, 100, 100000, 128);
  add_case(true, TALLY_F32, 10000, 128, 64);
  add_case(true, TALLY_F32, 1000000, 128, 64);
  add_case(true, TALLY_F32, 1000000, 128, 4096);
  add_case(true, TALLY_F32, 100000, 128, 4096);
  add_case(true, TALLY_F64, 1000000, 128, 4096);
  add_case(true, TALLY_F64, 100000, 128, 1024);
}
