/* Uses that could be far slower than a similar use, or than NumPy. Each is to stay within twice
 * the time of what it is compared with. */
#include "cases/loops.h"

#include <string.h>

#define TWICE(rival) {rival, BENCH_TIME_AT_MOST, 2}

static void enter(bench_trial *trial, const char *text, bench_array *const *inputs, uint32_t keep,
                  const char *numpy) {
  bench_enter_reduction(trial,
                        (bench_reduction){"tally", .text = text, .inputs = inputs, .keep = keep});
  bench_enter_python(trial, (bench_python){"numpy", .statement = numpy,
                                           .before = "n = out.size; np.seterr(invalid='ignore')"});
}

/* A power whose exponent is the parameter 2 or the constant 0.5, beside its plain spelling. */
static void power(bench_trial *trial, const bench_case *spec) {
  static const tally_value two = {2};
  const bool root = spec->option;
  bench_array *x = bench_uniform(trial, spec, "x", 0, 1);
  double *total = bench_scalar(trial, "out")->host;
  for (int64_t i = 0; i < x->count; i++) *total += pow(bench_get(x, i), root ? 0.5 : 2);
  tally_schema schema = bench_schema(trial, BENCH_LIST(x));
  schema.params = &(tally_param){"p"};
  schema.nparams = 1;
  const char *const texts[] = {spec->text, root ? "out = sum(sqrt(x))" : "out = sum(x^2)"};
  for (int plain = 0; plain < 2; plain++)
    bench_enter_reduction(
        trial, (bench_reduction){plain ? "tally-plain" : "tally", .params = &two,
                                 .plan = bench_plan_for(trial, &schema, texts[plain], NULL),
                                 .blocks = bench_blocks(trial, BENCH_LIST(x))});
}

enum { SUM, MEAN, MAX };
static const char *const keyed_names[] = {"sum", "mean", "max"};

static void many_keys(bench_trial *trial, const bench_case *spec) {
  static const char *const numpy[] = {"out = np.bincount(k, x, n)",
                                      "out = np.bincount(k, x, n) / np.bincount(k, None, n)",
                                      "out.fill(-np.inf); np.maximum.at(out, k, x)"};
  bench_array *x = bench_uniform(trial, spec, "x", 0, 1);
  bench_array *k = bench_input(trial, "k", TALLY_I64, spec->shape);
  double *out = bench_output(trial, "out", TALLY_F64, BENCH_SHAPE(spec->keys))->host;
  double *counts = bench_scratch(trial, spec->keys * (int64_t)sizeof *counts);
  bench_fill(trial, k, 0, (double)spec->keys);
  for (int64_t i = 0; i < x->count; i++) {
    const int64_t key = (int64_t)bench_get(k, i);
    out[key] = spec->option == MAX ? fmax(out[key], bench_get(x, i)) : out[key] + bench_get(x, i);
    counts[key]++;
  }
  for (int64_t key = 0; key < spec->keys; key++) {
    if (spec->option == MEAN) out[key] /= counts[key];
    if (spec->option == MAX && counts[key] == 0) out[key] = -INFINITY;
  }
  enter(trial,
        bench_format(trial, "by k into %lld; out = %s(x)", (long long)spec->keys,
                     keyed_names[spec->option]),
        BENCH_LIST(x, k), 0, numpy[spec->option]);
}

/* The last element decides each of min, argmax and any. */
static void narrow_integers(bench_trial *trial, const bench_case *spec) {
  const bool any = strcmp(spec->text, "any") == 0, min = strcmp(spec->text, "min") == 0;
  bench_array *x = bench_uniform(trial, spec, "x", any ? 0 : 2, any ? 0 : 100);
  bench_array *out = bench_output(trial, "out", TALLY_I64, BENCH_SHAPE(1));
  bench_set(x, x->count - 1, min ? 1 : 100);
  bench_set(out, 0, any || min ? 1 : (double)(x->count - 1));
  enter(trial, bench_format(trial, "out = %s(x)", spec->text), BENCH_LIST(x), 0,
        bench_format(trial, "out = x.%s()", spec->text));
}

/* The first few elements decide any or all of random truth values. */
static void decided_early(bench_trial *trial, const bench_case *spec) {
  bench_array *x = bench_uniform(trial, spec, "x", 0, 2);
  bench_array *out = bench_output(trial, "out", TALLY_I64, BENCH_SHAPE(1));
  bench_set(out, 0, strcmp(spec->text, "any") == 0);
  enter(trial, bench_format(trial, "out = %s(x)", spec->text), BENCH_LIST(x), 0,
        bench_format(trial, "out = x.view(bool).%s()", spec->text));
}

/* The argmax of the transpose of an N x 3 array, whose order in memory is not that of its indices.
 */
static void enter_transposed(bench_trial *trial, const char *name, bench_array *x,
                             bench_array *out) {
  const int64_t rows = x->extent[0], columns = x->extent[1];
  double highest = -INFINITY;
  for (int64_t number = 0; number < x->count; number++) {
    const double value = bench_get(x, number % rows * columns + number / rows);
    if (value <= highest) continue;
    highest = value;
    bench_set(out, 0, (double)number);
  }
  bench_array view = *x;
  for (int d = 0; d < 2; d++) {
    view.extent[d] = x->extent[1 - d];
    view.strides[d] = x->strides[1 - d];
  }
  bench_enter_reduction(
      trial, (bench_reduction){name, .text = bench_format(trial, "out = argmax(%s)", x->name),
                               .inputs = BENCH_LIST(&view), .outputs = BENCH_LIST(out)});
}

/* `option` is the number of different values. */
static void ties(bench_trial *trial, const bench_case *spec) {
  bench_array *x = bench_uniform(trial, spec, "x", 0, (double)spec->option);
  for (int64_t i = 0; i < x->count; i++) bench_set(x, i, floor(bench_get(x, i)));
  enter_transposed(trial, "tally", x, bench_output(trial, "out", TALLY_I64, BENCH_SHAPE(1)));
  bench_array *y = bench_uniform(trial, spec, "y", 0, 1);
  enter_transposed(trial, "tally-untied", y,
                   bench_output(trial, "untied", TALLY_I64, BENCH_SHAPE(1)));
}

static void column_products(bench_trial *trial, const bench_case *spec) {
  const int64_t columns = spec->shape[1];
  bench_array *x = bench_uniform(trial, spec, "x", 0.999, 1.001);
  double *out = bench_output(trial, "out", TALLY_F64, BENCH_SHAPE(columns))->host;
  for (int64_t i = 0; i < x->count; i++)
    out[i % columns] = (i < columns ? 1 : out[i % columns]) * bench_get(x, i);
  enter(trial, "out = prod(x)", BENCH_LIST(x), 1 << 1, "x.prod(axis=0, out=out)");
}

static void add_beside_numpy(void) {
  static const struct {
    const char *name;
    tally_type type;
  } types[] = {{"i32", TALLY_I32}, {"i16", TALLY_I16}, {"u8", TALLY_U8}};
  static const char *const of_integers[] = {"min", "argmax", "any"}, *const of_truths[] = {"any",
                                                                                           "all"};
  bench_case spec = {.setup = many_keys, .threads = 1, .goals = {TWICE("numpy")}};
  for (spec.option = MEAN; spec.option <= MAX; spec.option++)
    for (spec.keys = 100000; spec.keys <= 1000000; spec.keys *= 10) {
      spec.shape[0] = 1 << 20;
      bench_add(spec, "cliffs/keys/%s/%lld", keyed_names[spec.option], (long long)spec.keys);
    }
  spec.shape[0] = 1000;
  spec.keys = 1000000;
  for (spec.option = SUM; spec.option <= MAX; spec.option++)
    bench_add(spec, "cliffs/sparse-keys/%s", keyed_names[spec.option]);

  spec = (bench_case){.shape = {1 << 22}, .threads = 1, .goals = {TWICE("numpy")}};
  spec.setup = narrow_integers;
  for (int r = 0; r < BENCH_COUNT(of_integers); r++)
    for (int t = 0; t < BENCH_COUNT(types); t++) {
      spec.text = of_integers[r];
      spec.type = types[t].type;
      bench_add(spec, "cliffs/integers/%s-%s", spec.text, types[t].name);
    }
  spec.setup = decided_early;
  spec.type = TALLY_U8;
  for (int r = 0; r < BENCH_COUNT(of_truths); r++) {
    spec.text = of_truths[r];
    bench_add(spec, "cliffs/decided-early/%s", spec.text);
  }
}

BENCH_REGISTER {
  static const bench_case cases[] = {
      {"cliffs/power/parameter", .setup = power, .text = "out = sum(x^p)",
       .shape = {BENCH_IN_CACHE}, .threads = 1, .goals = {TWICE("tally-plain")}},
      {"cliffs/power/half", .setup = power, .text = "out = sum(x^0.5)", .option = true,
       .shape = {BENCH_IN_CACHE}, .threads = 1, .goals = {TWICE("tally-plain")}},
      {"cliffs/ties/equal", .setup = ties, .option = 1, .shape = {1 << 19, 3}, .threads = 1,
       .goals = {TWICE("tally-untied")}},
      {"cliffs/ties/4-values", .setup = ties, .option = 4, .shape = {1 << 19, 3}, .threads = 1,
       .goals = {TWICE("tally-untied")}},
      {"cliffs/column-products/1000x512", .setup = column_products, .shape = {1000, 512},
       .threads = 1, .goals = {TWICE("numpy")}}};
  bench_add_table(cases, BENCH_COUNT(cases));
  add_beside_numpy();
}
