/* Tally as a contender. A timed call resets the result, reduces, and reads every output by name. */
#include "harness/trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct library {
  const bench_workload *workload;
  tally_context *context;
  tally_plan *plan;
  tally_blocks *blocks;
  tally_result *result;
  bool is_position[BENCH_MAX_ANSWERS];
  tally_error error;
} library;

static bench_problem run(void *state, double *answers) {
  library *self = state;
  const bench_workload *workload = self->workload;
  tally_error *error = &self->error;
  tally_result_reset(self->result);
  if (tally_reduce(self->context, self->blocks, workload->params, self->result, error))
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

static void release(void *state) {
  library *self = state;
  tally_result_destroy(self->result);
  tally_blocks_destroy(self->blocks);
  tally_plan_destroy(self->plan);
  tally_context_destroy(self->context);
  free(self);
}

static bench_problem compile(library *self, tally_plan_options options) {
  const bench_workload *workload = self->workload;
  options.outputs = workload->outputs;
  options.noutputs = workload->noutputs;
  const char *preset = "";
  char *text;
  if (workload->preset && tally_preset(workload->preset, &preset, &self->error))
    return self->error.message;
  if (asprintf(&text, "%s%s", preset, workload->text ? workload->text : "") < 0)
    return "out of memory for the plan";
  const tally_status status =
      tally_plan_create(&workload->schema, text, &options, &self->plan, &self->error);
  free(text);
  return status ? self->error.message : NULL;
}

static bench_problem find_positions(library *self) {
  for (int number = 0; number < tally_plan_output_count(self->plan); number++) {
    tally_output output;
    if (tally_plan_output(self->plan, number, &output, &self->error)) return self->error.message;
    for (int i = 0; i < self->workload->noutputs; i++)
      if (strcmp(output.name, self->workload->outputs[i]) == 0)
        self->is_position[i] = output.kind == TALLY_POSITION;
  }
  return NULL;
}

static bench_problem add_box(library *self, const bench_data *data, int64_t box) {
  const bench_workload *workload = self->workload;
  const int64_t first = data->ndims == 1 ? 0 : bench_row(data, box, 0, 0);
  int64_t strides[BENCH_MAX_COLUMNS][3];
  tally_view views[BENCH_MAX_COLUMNS];
  tally_value params[BENCH_MAX_BLOCK_PARAMS] = {0};
  tally_block block = {.id = box, .views = views, .params = params};
  for (int d = 0; d < data->ndims; d++) {
    block.extent[d] = data->side;
    block.origin[d] = bench_origin(data, box, d);
  }
  for (int c = 0; c < workload->schema.ncolumns; c++) {
    strides[c][0] = bench_type_bytes(workload->schema.columns[c].type);
    for (int d = 1; d < data->ndims; d++) strides[c][d] = strides[c][d - 1] * data->pitch;
    views[c] = (tally_view){(const char *)data->columns[c] + first * strides[c][0], strides[c]};
  }
  if (workload->block_params) workload->block_params(data, box, params);
  return tally_blocks_add(self->blocks, &block, 1, &self->error) ? self->error.message : NULL;
}

bench_problem bench_enter_tally(bench_trial *trial, const char *name, int threads,
                                tally_plan_options plan_options) {
  bench_entry *entry = bench_trial_enter(trial, name, NULL);
  if (!entry) return "too many contenders";
  library *self = entry->state = calloc(1, sizeof *self);
  if (!self) return "out of memory";
  entry->run = run;
  entry->release = release;
  self->workload = trial->spec->workload;

  BENCH_TRY(compile(self, plan_options));
  BENCH_TRY(find_positions(self));
  const tally_context_options options = {.threads = threads};
  const tally_memory memory = trial->spec->placement == BENCH_DEVICE ? TALLY_DEVICE : TALLY_HOST;
  if (tally_context_create(trial->target, &options, &self->context, &self->error) ||
      tally_blocks_create(&self->workload->schema, memory, &self->blocks, &self->error) ||
      tally_result_create(self->plan, &self->result, &self->error))
    return self->error.message;
  for (int64_t box = 0; box < trial->data.boxes; box++) BENCH_TRY(add_box(self, &trial->data, box));
  return NULL;
}
