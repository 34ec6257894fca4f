/* The norms of each component of a field, over many boxes. */
#include "harness/setup.h"

#include <math.h>

enum { SLOWEST, FASTEST };        /* the components, within a box */
enum { BOXES, COMPONENTS, SIDE }; /* of the shape; SIDE stands for three entries */
enum { NOUTPUTS = 3 };

static const char *const outputs[NOUTPUTS] = {"norm1", "norm2", "norm_max"};

static void reference(const bench_case *spec, const bench_array *u, bench_array *const *out) {
  const int64_t ncomponents = spec->shape[COMPONENTS];
  const int64_t run =
      spec->option == FASTEST ? 1 : bench_elements(spec->shape) / spec->shape[BOXES] / ncomponents;
  const double *value = u->host;
  double *norm1 = out[0]->host, *norm2 = out[1]->host, *norm_max = out[2]->host;
  while (value < (double *)u->host + u->count)
    for (int64_t c = 0; c < ncomponents; c++)
      for (int64_t i = 0; i < run; i++, value++) {
        norm1[c] += fabs(*value);
        norm2[c] += *value * *value;
        if (fabs(*value) > norm_max[c]) norm_max[c] = fabs(*value);
      }
  for (int64_t c = 0; c < ncomponents; c++) norm2[c] = sqrt(norm2[c]);
}

/* Dimensions are x, y, z and the component. The boxes lie side by side along x. */
static void add_boxes(bench_trial *trial, const bench_case *spec, const bench_array *u,
                      tally_blocks *blocks) {
  const int64_t *side = spec->shape + SIDE, ncomponents = spec->shape[COMPONENTS];
  const int64_t cell = spec->option == FASTEST ? 8 * ncomponents : 8;
  const int64_t strides[] = {cell, cell * side[0], cell * side[0] * side[1],
                             spec->option == FASTEST ? 8 : cell * side[0] * side[1] * side[2]};
  for (int64_t b = 0; b < spec->shape[BOXES]; b++) {
    const tally_view view = {(char *)u->data + b * u->strides[BOXES], strides};
    const tally_block block = {{side[0], side[1], side[2], ncomponents}, {b * side[0]}, b, &view};
    bench_add_block(trial, blocks, block);
  }
}

static void setup(bench_trial *trial, const bench_case *spec) {
  const int64_t ncomponents = spec->shape[COMPONENTS];
  bench_array *u = bench_input(trial, "u", TALLY_F64, spec->shape);
  bench_array *out[NOUTPUTS + 1] = {0};
  for (int o = 0; o < NOUTPUTS; o++)
    out[o] = bench_output(trial, outputs[o], TALLY_F64, BENCH_SHAPE(ncomponents));
  bench_fill(trial, u, -1, 1);
  reference(spec, u, out);

  const char *text = NULL;
  bench_must(trial, tally_preset("norms", &text, bench_error(trial)));
  tally_schema schema = bench_schema(trial, BENCH_LIST(u));
  schema.ndims = 4;
  const tally_plan *plan =
      bench_plan_for(trial, &schema, text, &(tally_plan_options){outputs, NOUTPUTS});
  tally_blocks *blocks = bench_blocks_for(trial, &schema);
  add_boxes(trial, spec, u, blocks);
  const tally_axes axes = {1, {3}, {0}, {ncomponents}};
  bench_enter_reduction(trial, (bench_reduction){"tally", .plan = plan, .blocks = blocks,
                                                 .axes = BENCH_KEEP(trial, axes)});
  bench_enter_floor_of(trial, BENCH_LIST(u), out);
}

BENCH_REGISTER {
  for (int64_t layout = SLOWEST; layout <= FASTEST; layout++)
    for (int side = 8; side <= 32; side *= 4)
      bench_add((bench_case){.setup = setup,
                             .shape = {(12 << 15) / (side * side * side), 40, side, side, side},
                             .option = layout,
                             .placement = BENCH_ANYWHERE,
                             .goals = {BENCH_TWICE_THE_FLOOR}},
                "axes/norms-%s/box%d", layout == SLOWEST ? "slowest" : "fastest", side);
}
