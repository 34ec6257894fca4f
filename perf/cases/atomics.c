/* A keyed sum on a device, against plain atomics on the output, which few keys serialise. */
#include "harness/setup.h"

/* peers/clause_atomics.c takes the arrays in this order. */
static void setup(bench_trial *trial, const bench_case *spec) {
  bench_array *x = bench_input(trial, "x", TALLY_F64, spec->shape);
  bench_array *k = bench_input(trial, "k", TALLY_I64, spec->shape);
  bench_array *sums = bench_output(trial, "sums", TALLY_F64, BENCH_SHAPE(spec->keys));
  bench_fill(trial, x, 0, 1);
  bench_fill(trial, k, 0, (double)spec->keys);
  for (int64_t i = 0; i < x->count; i++)
    ((double *)sums->host)[(int64_t)bench_get(k, i)] += bench_get(x, i);

  const char *text = bench_format(trial, "by k into %lld; s = sum(x)", (long long)spec->keys);
  bench_enter_reduction(trial,
                        (bench_reduction){"tally", .text = text, .inputs = BENCH_LIST(x, k)});
  bench_enter_floor_of(trial, BENCH_LIST(x, k), BENCH_LIST(sums));
  bench_enter_python(trial,
                     (bench_python){"torch", .statement = "sums.zero_().index_add_(0, k, x)"});
}

BENCH_REGISTER {
  bench_add((bench_case){.setup = setup,
                         .shape = {1 << 24},
                         .keys = 8,
                         .peers = "keyed-sum",
                         .placement = BENCH_DEVICE,
                         .goals = {{"atomics", BENCH_SPEED_AT_LEAST, 10, BENCH_ON_DEVICE},
                                   {"torch", BENCH_SPEED_AT_LEAST, 1, BENCH_ON_DEVICE}}},
            "keys/atomics/8");
}
