/* Sums and positions along one axis of a matrix, or over all of it. */
#include "harness/setup.h"

enum { ALONG_ROWS = 1 << 0, ALONG_COLUMNS = 1 << 1 }; /* the dimension that is kept */

typedef struct operation {
  const char *name, *text;
  const char *numpy, *torch; /* with the axis left open */
  double offset;
  bool position;
  bool widens; /* the output is f64 */
} operation;

static const operation sum = {"sum", "s = sum(x)", "x.sum(axis=%s, keepdims=True, out=out)",
                              "torch.sum(x, %s, keepdim=True, out=out)"};
static const operation widened = {
    "sum", "s = sum(x)", "x.sum(axis=%s, dtype='f8', keepdims=True, out=out)",
    "torch.sum(x, %s, dtype=torch.float64, keepdim=True, out=out)", .widens = true};
static const operation shifted = {"sum+1", "s = sum(x + 1)",
                                  "(x + 1).sum(axis=%s, keepdims=True, out=out)",
                                  "torch.sum(x + 1, %s, keepdim=True, out=out)", 1};
static const operation argmin = {"argmin", "s = argmin(x)", "out = x.argmin(axis=%s)",
                                 "out = x.argmin(%s)", .position = true};

static void reference(bench_trial *trial, const bench_case *spec, const bench_array *x,
                      bench_array *out) {
  const operation *op = spec->user;
  double *so_far = bench_scratch(trial, out->count * (int64_t)sizeof(double));
  for (int64_t r = 0, i = 0; r < x->extent[0]; r++)
    for (int64_t c = 0; c < x->extent[1]; c++, i++) {
      const int64_t cell = spec->option == ALONG_ROWS ? r : spec->option ? c : 0;
      const int64_t number = spec->option == ALONG_ROWS ? c : spec->option ? r : i;
      const double value = bench_get(x, i);
      if (!op->position) {
        so_far[cell] += value + op->offset;
      } else if (number == 0 || value < so_far[cell]) {
        so_far[cell] = value;
        bench_set(out, cell, (double)number);
      }
    }
  for (int64_t cell = 0; !op->position && cell < out->count; cell++)
    bench_set(out, cell, so_far[cell]);
}

/* A rival's sum of floats is kept in floats, and stops growing at 2^24. */
static void enter_rival(bench_trial *trial, const bench_case *spec, const char *name,
                        const char *format, int64_t terms) {
  const operation *op = spec->user;
  const char *all = op->position ? "None" : "(0, 1)";
  const char *axis = spec->option == ALONG_ROWS ? "1" : spec->option ? "0" : all;
  const bool rounds = spec->type == TALLY_F32 && !op->position;
  if (rounds && terms > 1 << 22 && spec->option == ALONG_COLUMNS && name[0] == 'n') return;
  bench_enter_python(trial, (bench_python){name, .statement = bench_format(trial, format, axis),
                                           .tolerance = rounds ? 1e-3 : 0});
}

static void setup(bench_trial *trial, const bench_case *spec) {
  const operation *op = spec->user;
  bench_array *x = bench_input(trial, "x", spec->type, spec->shape);
  const tally_type number = op->widens ? TALLY_F64 : spec->type;
  bench_array *out = bench_output(trial, "out", op->position ? TALLY_I64 : number,
                                  BENCH_SHAPE(spec->option & ALONG_ROWS ? spec->shape[0] : 1,
                                              spec->option & ALONG_COLUMNS ? spec->shape[1] : 1));
  if (spec->type == TALLY_I64)
    bench_fill(trial, x, -10, 11);
  else
    bench_fill(trial, x, 0, 1);
  reference(trial, spec, x, out);

  bench_enter_reduction(trial, (bench_reduction){"tally", .text = op->text, .inputs = BENCH_LIST(x),
                                                 .keep = (uint32_t)spec->option});
  bench_enter_floor_of(trial, BENCH_LIST(x), BENCH_LIST(out));
  enter_rival(trial, spec, "numpy", op->numpy, x->count / out->count);
  enter_rival(trial, spec, "torch", op->torch, x->count / out->count);
}

static void add_classic_shapes(const operation *op, tally_type type, const char *type_name) {
  static const struct {
    const char *name;
    int64_t rows, columns, keep;
    double speed;
  } shapes[] = {{"1d", 1, 512000, 0, 1},
                {"1", 1000, 512, ALONG_ROWS, 1},
                {"2", 1000, 512, ALONG_COLUMNS, 1},
                {"1L", 1000000, 3, ALONG_ROWS, 10},
                {"2L", 1000000, 3, ALONG_COLUMNS, 10}};
  for (int s = 0; s < BENCH_COUNT(shapes); s++) {
    bench_case spec = {.setup = setup,
                       .shape = {shapes[s].rows, shapes[s].columns},
                       .type = type,
                       .option = shapes[s].keep,
                       .user = op,
                       .placement = BENCH_ANYWHERE};
    if (!op->position) {
      spec.goals[0] =
          (bench_goal){"numpy", BENCH_SPEED_AT_LEAST, shapes[s].speed, BENCH_ON_ONE_THREAD};
      if (shapes[s].speed > 1) spec.goals[1] = (bench_goal)BENCH_AS_FAST_AS_TORCH;
    }
    bench_add(spec, "axes/%s/%s-%s", shapes[s].name, op->name, type_name);
  }
}

/* From 2 x N to N x 2, in 128 MB. Floats leave the least time for each element. */
static void add_large_shapes(const operation *op, tally_type type, const char *type_name,
                             bool with_goals) {
  const int64_t count = type == TALLY_F32 ? 1 << 25 : 1 << 24;
  const int64_t widths[] = {count / 2, count / 20, 5000, 100, 20, 7, 2};
  for (int w = 0; w < BENCH_COUNT(widths); w++)
    for (int64_t keep = ALONG_ROWS; keep <= ALONG_COLUMNS; keep++) {
      bench_case spec = {.setup = setup,
                         .shape = {count / widths[w], widths[w]},
                         .type = type,
                         .option = keep,
                         .user = op,
                         .placement = BENCH_ANYWHERE};
      if (with_goals) {
        spec.goals[0] = (bench_goal)BENCH_TWICE_THE_FLOOR;
        spec.goals[1] = (bench_goal)BENCH_AS_FAST_AS_TORCH;
      }
      const bool wide = widths[w] > 5000;
      bench_add(spec, wide ? "axes/%s-%dxN/%s-%s" : "axes/%s-Nx%d/%s-%s",
                keep == ALONG_ROWS ? "rows" : "columns", (int)spec.shape[!wide], op->name,
                type_name);
    }
}

BENCH_REGISTER {
  const operation *const operations[] = {&sum, &shifted, &argmin};
  for (int o = 0; o < BENCH_COUNT(operations); o++) {
    add_classic_shapes(operations[o], TALLY_F32, "f32");
    add_classic_shapes(operations[o], TALLY_I64, "i64");
  }
  add_large_shapes(&sum, TALLY_F32, "f32", true);
  add_large_shapes(&sum, TALLY_I64, "i64", false);
  add_large_shapes(&shifted, TALLY_F32, "f32", false);
  const int64_t shapes[][2] = {{1 << 18, 512}, {1 << 24, 3}};
  for (int s = 0; s < BENCH_COUNT(shapes); s++)
    bench_add((bench_case){.setup = setup,
                           .shape = {shapes[s][0], shapes[s][1]},
                           .type = TALLY_F32,
                           .option = ALONG_ROWS,
                           .user = &widened,
                           .placement = BENCH_DEVICE},
              "axes/rows-Nx%d/sum-f32-f64", (int)shapes[s][1]);
}
