/* Tally on a workload. A timed call resets the result, reduces, and reads every output by name. */
#include "harness/setup.h"
#include "harness/trial.h"

#include <string.h>

typedef struct library {
  const bench_workload *workload;
  tally_context *context;
  tally_blocks *blocks;
  tally_result *result;
  tally_status (*merge)(tally_result *result, tally_error *error);
  bool is_position[BENCH_MAX_ANSWERS];
  tally_error error;
} library;

static bench_problem run(void *state, double *answers) {
  library *self = state;
  const bench_workload *workload = self->workload;
  tally_error *error = &self->error;
  tally_result_reset(self->result);
  if (tally_reduce(self->context, self->blocks, workload->params, self->result, error) ||
      (self->merge && self->merge(self->result, error)))
    return error->message;
  for (int i = 0; i < workload->noutputs; i++) {
    const char *name = workload->outputs[i];
    if (self->is_position[i]) {
      tally_position position;
      if (tally_result_position(self->result, name, &position, error)) return error->message;
      for (int d = 0; d < workload->schema.ndims; d++) *answers++ = (double)position.index[d];
    } else if (tally_result_real(self->result, name, answers++, error)) {
      return error->message;
    }
  }
  return NULL;
}

static tally_plan *compile(bench_trial *trial, const bench_workload *workload,
                           tally_plan_options options) {
  const char *preset = "";
  if (workload->preset) bench_must(trial, tally_preset(workload->preset, &preset, &trial->error));
  options.outputs = workload->outputs;
  options.noutputs = workload->noutputs;
  const char *text = bench_format(trial, "%s%s", preset, workload->text ? workload->text : "");
  return bench_plan_for(trial, &workload->schema, text, &options);
}

static void find_positions(bench_trial *trial, library *self, const tally_plan *plan) {
  for (int number = 0; number < tally_plan_output_count(plan); number++) {
    tally_output output;
    bench_must(trial, tally_plan_output(plan, number, &output, &trial->error));
    for (int i = 0; i < self->workload->noutputs; i++)
      if (strcmp(output.name, self->workload->outputs[i]) == 0)
        self->is_position[i] = output.kind == TALLY_POSITION;
  }
}

static void add_box(bench_trial *trial, tally_blocks *blocks, int64_t box) {
  const bench_workload *workload = trial->spec->workload;
  const bench_data *data = &trial->data;
  const int64_t first = data->ndims == 1 ? 0 : bench_row(data, box, 0, 0);
  int64_t strides[BENCH_MAX_COLUMNS][3];
  tally_view views[BENCH_MAX_COLUMNS];
  tally_value params[BENCH_MAX_BLOCK_PARAMS] = {0};
  tally_ghosts ghosts[BENCH_MAX_COLUMNS] = {0};
  tally_block block = {.id = box, .views = views, .params = params, .mesh = &(tally_mesh){ghosts}};
  for (int d = 0; d < data->ndims; d++) {
    block.extent[d] = data->side;
    block.origin[d] = bench_origin(data, box, d);
  }
  for (int c = 0; c < workload->schema.ncolumns; c++) {
    strides[c][0] = bench_type_bytes(workload->schema.columns[c].type);
    for (int d = 1; d < data->ndims; d++) strides[c][d] = strides[c][d - 1] * data->pitch;
    for (int d = 0; d < data->ndims; d++)
      ghosts[c].below[d] = ghosts[c].above[d] = (int32_t)data->ghosts;
    views[c] = (tally_view){(const char *)data->columns[c] + first * strides[c][0], strides[c]};
  }
  if (workload->block_params) workload->block_params(data, box, params);
  bench_add_block(trial, blocks, block);
}

void bench_enter_tally(bench_trial *trial, bench_tally_use use) {
  library *self = bench_scratch(trial, sizeof *self);
  if (!bench_trial_enter(trial,
                         &(bench_entry){use.name, NULL, run, self, .no_answers = use.part != NULL}))
    return;
  self->workload = use.part ? use.part : trial->spec->workload;
  const tally_plan *plan = compile(trial, self->workload, use.options);
  self->context = bench_new_context(trial, use.threads, use.strategy);
  self->blocks = bench_blocks_for(trial, &self->workload->schema);
  self->result = bench_result(trial, plan);
  self->merge = use.merge;
  find_positions(trial, self, plan);
  for (int64_t box = 0; box < trial->data.boxes; box++) add_box(trial, self->blocks, box);
}

void bench_enter_workload(bench_trial *trial, const char *name, tally_plan_options options) {
  bench_enter_tally(trial, (bench_tally_use){name, trial->data.threads, options});
}
