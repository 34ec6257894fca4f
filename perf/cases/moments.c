/* What third and fourth moments cost: added to beam46, and in place of a variance in tables. */
#include "cases/beam46.h"
#include "cases/workloads.h"
#include "harness/setup.h"
#include "harness/trial.h"

#include <string.h>

static const char *const added_outputs[2 * BEAM_PHASE] = {"m3_x",  "m4_x",  "m3_y",  "m4_y",
                                                          "m3_t",  "m4_t",  "m3_px", "m4_px",
                                                          "m3_py", "m4_py", "m3_pt", "m4_pt"};

static const char added_text[] = "m3_x = moment(x, 3, w); m4_x = moment(x, 4, w)\n"
                                 "m3_y = moment(y, 3, w); m4_y = moment(y, 4, w)\n"
                                 "m3_t = moment(t, 3, w); m4_t = moment(t, 4, w)\n"
                                 "m3_px = moment(px, 3, w); m4_px = moment(px, 4, w)\n"
                                 "m3_py = moment(py, 3, w); m4_py = moment(py, 4, w)\n"
                                 "m3_pt = moment(pt, 3, w); m4_pt = moment(pt, 4, w)\n";

/* Of `count` elements that are `step` apart, in two passes. */
static double central_moment(const double *x, const double *w, int64_t count, int64_t step,
                             int order) {
  long double weight = 0, first = 0, sum = 0;
  for (int64_t i = 0; i < count * step; i += step) {
    weight += w[i];
    first += (long double)w[i] * x[i];
  }
  const long double mean = first / weight;
  for (int64_t i = 0; i < count * step; i += step) {
    long double term = w[i];
    for (int k = 0; k < order; k++) term *= x[i] - mean;
    sum += term;
  }
  return (double)(sum / weight);
}

static void reference(const bench_data *data, double *answers) {
  bench_beam46.reference(data, answers);
  answers += bench_beam46.noutputs;
  for (int c = 0; c < BEAM_PHASE; c++)
    for (int order = 3; order <= 4; order++)
      *answers++ = central_moment(data->host[c], data->host[BEAM_W], data->elements, 1, order);
}

static void enter_beam46(bench_trial *trial, const bench_case *spec) {
  (void)spec;
  bench_enter_tally(trial,
                    (bench_tally_use){"beam46", bench_threads(trial), .part = &bench_beam46});
}

/* Each column of a matrix is a cell. With `option` they are found by a key, and not as an axis. */
static void setup_table(bench_trial *trial, const bench_case *spec) {
  const int64_t rows = spec->shape[0], cells = spec->shape[1];
  bench_array *x = bench_input(trial, "x", TALLY_F64, spec->shape);
  bench_array *w = bench_input(trial, "w", TALLY_F64, spec->shape);
  bench_fill(trial, x, 0, 1);
  bench_fill(trial, w, 0.5, 1.5);
  for (int order = 4; order >= 2; order -= 2) {
    bench_array *out =
        bench_output(trial, order == 4 ? "fourth" : "second", TALLY_F64, BENCH_SHAPE(cells));
    for (int64_t c = 0; c < cells; c++)
      bench_set(out, c,
                central_moment((double *)x->host + c, (double *)w->host + c, rows, cells, order));
    const char *keys = spec->option ? bench_format(trial, "by index(1) into %d", (int)cells) : "";
    bench_enter_reduction(
        trial, (bench_reduction){
                   order == 4 ? "tally" : "variance",
                   .text = bench_format(trial, "%s = moment(x, %d, w); %s", out->name, order, keys),
                   .inputs = BENCH_LIST(x, w), .keep = spec->option ? 0 : 1U << 1,
                   .outputs = BENCH_LIST(out)});
  }
}

BENCH_REGISTER {
  static const char *outputs[BENCH_MAX_ANSWERS];
  memcpy((void *)outputs, (const void *)bench_beam46.outputs,
         bench_beam46.noutputs * sizeof *outputs);
  memcpy((void *)(outputs + bench_beam46.noutputs), (const void *)added_outputs,
         sizeof added_outputs);
  static bench_workload beam;
  beam = bench_beam46;
  beam.name = "beam46-moments";
  beam.text = added_text;
  beam.outputs = outputs;
  beam.noutputs += BENCH_COUNT(added_outputs);
  beam.reference = reference;
  static const bench_case cases[] = {
      {"moments/beam46/8M", &beam, .size = 1 << 23, .rivals = BENCH_OWN_RIVALS,
       .setup = enter_beam46, .placement = BENCH_ANYWHERE,
       .goals = {{"beam46", BENCH_TIME_AT_MOST, 1.5}}},
      {"moments/columns/4M", .setup = setup_table, .shape = {1 << 15, 128},
       .placement = BENCH_ANYWHERE},
      {"moments/keys/4M", .setup = setup_table, .shape = {1 << 15, 128}, .option = 1,
       .placement = BENCH_ANYWHERE}};
  bench_add_table(cases, BENCH_COUNT(cases));
}
