/* Tally's objects, made from a case's arrays. */
#include "harness/setup.h"
#include "harness/trial.h"

#include <string.h>

static void destroy_plan(void *plan) { tally_plan_destroy(plan); }
static void destroy_result(void *result) { tally_result_destroy(result); }
static void destroy_blocks(void *blocks) { tally_blocks_destroy(blocks); }

tally_schema bench_schema(bench_trial *trial, bench_array *const *columns) {
  const int count = bench_length(columns);
  tally_column *list = bench_scratch(trial, count * (int64_t)sizeof *list);
  for (int c = 0; c < count; c++) list[c] = (tally_column){columns[c]->name, columns[c]->type};
  return (tally_schema){.columns = list, .ncolumns = count, .ndims = columns[0]->ndims};
}

tally_plan *bench_plan_for(bench_trial *trial, const tally_schema *schema, const char *text,
                           const tally_plan_options *options) {
  tally_plan *plan;
  bench_must(trial, tally_plan_create(schema, text, options, &plan, &trial->error));
  return bench_own(trial, plan, destroy_plan);
}

tally_plan *bench_plan(bench_trial *trial, bench_array *const *columns, const char *text,
                       const tally_plan_options *options) {
  const tally_schema schema = bench_schema(trial, columns);
  return bench_plan_for(trial, &schema, text, options);
}

tally_blocks *bench_blocks_in(bench_trial *trial, const tally_schema *schema, tally_memory memory) {
  tally_blocks *blocks;
  bench_must(trial, tally_blocks_create(schema, memory, &blocks, &trial->error));
  return bench_own(trial, blocks, destroy_blocks);
}

tally_blocks *bench_blocks_for(bench_trial *trial, const tally_schema *schema) {
  return bench_blocks_in(trial, schema, bench_memory(trial));
}

void bench_add_block(bench_trial *trial, tally_blocks *blocks, tally_block block) {
  bench_must(trial, tally_blocks_add(blocks, &block, 1, &trial->error));
}

tally_blocks *bench_blocks(bench_trial *trial, bench_array *const *columns) {
  const tally_schema schema = bench_schema(trial, columns);
  tally_view *views = bench_scratch(trial, schema.ncolumns * (int64_t)sizeof *views);
  for (int c = 0; c < schema.ncolumns; c++)
    views[c] = (tally_view){columns[c]->data, columns[c]->strides};
  tally_block block = {.views = views};
  memcpy(block.extent, columns[0]->extent, sizeof block.extent);
  tally_blocks *blocks = bench_blocks_for(trial, &schema);
  bench_add_block(trial, blocks, block);
  return blocks;
}

tally_result *bench_result(bench_trial *trial, const tally_plan *plan) {
  tally_result *result;
  bench_must(trial, tally_result_create(plan, &result, &trial->error));
  return bench_own(trial, result, destroy_result);
}

tally_array bench_destination(const bench_array *output) {
  return (tally_array){.data = output->data,
                       .type = output->type,
                       .memory = output->on_host ? TALLY_HOST : TALLY_DEVICE};
}

bench_step bench_step_of(bench_trial *trial, const char *text, bench_array *const *from,
                         bench_array *to) {
  return (bench_step){bench_plan(trial, from, text, &(tally_plan_options){.elementwise = 1}),
                      bench_blocks(trial, from), to ? bench_blocks(trial, BENCH_LIST(to)) : NULL};
}

typedef struct reducer {
  const tally_plan *plan;
  const tally_blocks *blocks;
  const tally_axes *axes;
  const tally_value *params;
  tally_array outputs[BENCH_MAX_ARRAYS];
} reducer;

static tally_status reduce_into(tally_context *context, void *state, tally_error *error) {
  const reducer *self = state;
  return tally_reduce_into(context, self->plan, self->blocks, self->params, self->axes,
                           self->outputs, error);
}

static const tally_axes *kept_axes(bench_trial *trial, const bench_array *array, uint32_t keep) {
  tally_axes axes = {0};
  for (int d = 0; d < array->ndims; d++) {
    if (!(keep >> d & 1)) continue;
    axes.dimension[axes.count] = d;
    axes.extent[axes.count++] = array->extent[d];
  }
  return BENCH_KEEP(trial, axes);
}

void bench_enter_reduction(bench_trial *trial, bench_reduction reduction) {
  reducer *self = bench_scratch(trial, sizeof *self);
  *self = (reducer){reduction.plan, reduction.blocks, reduction.axes, reduction.params};
  if (!self->plan) {
    self->plan = bench_plan(trial, reduction.inputs, reduction.text, &reduction.options);
    self->blocks = bench_blocks(trial, reduction.inputs);
    self->axes = kept_axes(trial, reduction.inputs[0], reduction.keep);
  }
  int count = 0;
  for (; count < bench_length(reduction.outputs); count++)
    self->outputs[count] = bench_destination(reduction.outputs[count]);
  for (int i = 0; !reduction.outputs && i < trial->data.narrays; i++)
    if (trial->arrays[i].is_output) self->outputs[count++] = bench_destination(&trial->arrays[i]);
  if (count != tally_plan_output_count(self->plan))
    bench_fail(trial, "the plan needs one array for each of its outputs");
  bench_enter(
      trial, (bench_call){reduction.name, reduction.variant, reduce_into, self, reduction.outputs});
}
