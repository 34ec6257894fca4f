/* Takes complete states to the caller. The device computes and writes the outputs where it can.
 * What needs the host passes through pinned memory, a chunk at a time: states for a result or for
 * exact mode, which only the host can round, and values for host arrays. */
#include "base/error.h"
#include "offload/calls/tables/call.h"
#include "plan/evaluate.h"

#include <string.h>

enum {
  /* The host takes several milliseconds over this much, beside which a launch is nothing. */
  STAGING_BYTES = 4 << 20,
  NODE_VALUE_BYTES = 16 << 20,
  WORD = sizeof(tally_word)
};

/* ---- Preparing ------------------------------------------------------------------------------- */

static tally_output_array array_of(const tally_table_call *call, int32_t output) {
  const tally_grid *grid = call->job->grid;
  const tally_destination to = tally_job_destination(call->job, output);
  tally_output_array array = {
      .data = to.data, .form = to.form, .output = output, .node = to.node, .even = true};
  array.staged = call->on_host ? to.memory != TALLY_DEVICE : to.memory == TALLY_HOST;
  int64_t unit = 0;
  for (int t = grid->ndims - 1; t >= 0; t--) {
    if (grid->extent[t] == 1) continue;
    array.strides[t] = to.strides[t];
    if (grid->pitch[t] == 1) unit = to.strides[t];
    array.even &= to.strides[t] == tally_wrap_mul(unit, grid->pitch[t]);
  }
  if (array.even) array.strides[0] = unit;
  return array;
}

static tally_status check_array(const tally_table_call *call, int32_t output, tally_error *error) {
  const tally_grid *grid = call->job->grid;
  const tally_destination to = tally_job_destination(call->job, output);
  if (to.memory == TALLY_HOST || !grid->cells) return TALLY_OK;
  const char *fault = tally_check_device_array(call->context->checker, to.memory, to.data,
                                               tally_type_size(to.form.type), grid->ndims,
                                               grid->extent, to.strides);
  if (!fault) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "the array for output '%s' %s",
                    call->job->plan->outputs[output].name, fault);
}

static bool uses_call_values(const tally_plan *plan) {
  const int32_t first = plan->first[TALLY_PER_RESULT];
  for (int32_t o = 0; o < plan->noutputs; o++)
    if (plan->outputs[o].node < first) return true;
  for (int32_t n = first; n < plan->first[TALLY_NLEVELS]; n++)
    for (int i = 0; i < 3; i++)
      if (plan->nodes[n].arg[i] != TALLY_NONE && plan->nodes[n].arg[i] < first) return true;
  return false;
}

/* Copies the arrays' descriptions and the per-call values, unless the arguments hold all that is
 * needed. */
static tally_status send_arrays(tally_table_call *call, tally_output_array *arrays, int64_t bytes,
                                tally_error *error) {
  const tally_plan *plan = call->job->plan;
  tally_output_arrays *all = &call->cells.arrays;
  const bool few = plan->noutputs <= TALLY_FEW_ARRAYS;
  if (few) memcpy(all->few, arrays, plan->noutputs * sizeof *arrays);
  if (few && (call->on_host || !uses_call_values(plan))) return TALLY_OK;
  tally_output_array *sent = NULL;
  TALLY_TRY(tally_device_scratch(call->context, TALLY_SPACE_DEVICE, bytes, (void *)&sent, error));
  memcpy(arrays + plan->noutputs, call->job->values, plan->first[TALLY_PER_BLOCK] * (size_t)WORD);
  all->many = few ? NULL : sent;
  call->cells.call_values = (const tally_word *)(sent + plan->noutputs);
  return tally_device_copy_in(call->context->device, sent, arrays, bytes, error);
}

/* Sets `staged` if the host must write some array. */
static tally_status prepare_arrays(tally_table_call *call, bool *staged, tally_error *error) {
  const tally_table_job *job = call->job;
  const tally_plan *plan = job->plan;
  const int64_t bytes = plan->noutputs * (int64_t)sizeof(tally_output_array) +
                        plan->first[TALLY_PER_BLOCK] * (int64_t)WORD;
  tally_output_array *arrays = NULL;
  TALLY_TRY(tally_device_scratch(call->context, TALLY_SPACE_HOST, bytes, (void *)&arrays, error));
  call->arrays = arrays;
  call->readings = !call->on_host;
  bool may_misfit = false;
  for (int32_t o = 0; o < plan->noutputs; o++) {
    TALLY_TRY(check_array(call, o, error));
    arrays[o] = array_of(call, o);
    *staged |= arrays[o].staged;
    may_misfit |= !arrays[o].staged && !tally_store_always_fits(arrays[o].form);
    call->readings &= !arrays[o].staged && plan->nodes[arrays[o].node].op == TALLY_OP_READING;
  }
  tally_output_arrays *all = &call->cells.arrays;
  *all = (tally_output_arrays){
      .count = plan->noutputs, .ndims = job->grid->ndims, .numbering = job->numbering};
  memcpy(all->pitch, job->grid->pitch, sizeof all->pitch);
  if (may_misfit)
    TALLY_TRY(tally_misfits_reserve(call->context, plan->noutputs, &all->misfits, error));
  return send_arrays(call, arrays, bytes, error);
}

static tally_status reserve_staging(tally_table_call *call, tally_error *error) {
  tally_cells_args *cells = &call->cells;
  const int64_t state_words = call->on_host ? cells->plan.words : 0;
  const int64_t each = (1 + cells->arrays.count + state_words) * WORD;
  call->chunk =
      tally_device_fit(call->context->device, call->job->grid->cells, each, STAGING_BYTES, 16);
  TALLY_TRY(tally_device_scratch(call->context, TALLY_SPACE_PINNED, call->chunk * each,
                                 (void *)&cells->staged_cells, error));
  cells->staged_values = (tally_word *)(cells->staged_cells + call->chunk);
  if (call->on_host)
    cells->staged_states = cells->staged_values + cells->arrays.count * call->chunk;
  return TALLY_OK;
}

/* Sets the most items that a team finishes at a time, and the most teams. */
static tally_status reserve_node_values(tally_table_call *call, tally_error *error) {
  tally_cells_args *cells = &call->cells;
  if (call->on_host) cells->plan.ninstructions = 0;
  const int64_t teams = call->context->device->shape.teams;
  const int64_t each = cells->plan.ninstructions * (int64_t)WORD;
  const int64_t full = teams * TALLY_TEAM_THREADS;
  const int64_t items =
      each ? tally_device_fit(call->context->device, full, each, NODE_VALUE_BYTES, 16) : full;
  cells->width = (int32_t)tally_min(items, TALLY_TEAM_THREADS);
  call->finishing_teams = (int32_t)(items / cells->width);
  return TALLY_SCRATCH(call->context, DEVICE, cells->node_values, items * cells->plan.ninstructions,
                       error);
}

tally_status tally_prepare_delivery(tally_table_call *call, tally_error *error) {
  const tally_table_job *job = call->job;
  call->cells = (tally_cells_args){.phase = TALLY_CELLS_FINISH,
                                   .plan = tally_cell_plan_of(call),
                                   .cell_view = job->plan->ninputs + TALLY_CELL_VIEW};
  call->chunk = INT64_MAX;
  call->on_host = job->states || job->plan->exact;
  bool staged = call->on_host;
  if (!job->states) TALLY_TRY(prepare_arrays(call, &staged, error));
  if (staged) TALLY_TRY(reserve_staging(call, error));
  return reserve_node_values(call, error);
}

/* ---- The host's part of a chunk -------------------------------------------------------------- */

static void evaluate_staged(const tally_table_call *call, const tally_cells_args *chunk,
                            int64_t count) {
  const tally_table_job *job = call->job;
  const tally_plan *plan = job->plan;
  for (int64_t i = 0; i < count; i++) {
    const tally_word *state = chunk->staged_states + i * plan->state_words;
    tally_evaluate_result(plan, state, job->values);
    for (int32_t o = 0; o < plan->noutputs; o++) {
      const tally_destination to = {.node = call->arrays[o].node,
                                    .position = plan->outputs[o].kind == TALLY_POSITION};
      chunk->staged_values[o * chunk->count + i] = tally_table_value(job, &to, job->values, state);
    }
  }
}

/* Returns whether any array is left for the device. */
static bool store_staged(const tally_table_call *call, const tally_cells_args *chunk,
                         int64_t count) {
  bool left = false;
  for (int32_t o = 0; o < chunk->arrays.count; o++) {
    const tally_output_array *array = &call->arrays[o];
    left |= !array->staged;
    for (int64_t i = 0; array->staged && i < count; i++)
      if (!tally_store(array->form,
                       tally_output_address(&chunk->arrays, array, chunk->staged_cells[i]),
                       chunk->staged_values[o * chunk->count + i]))
        *call->job->misfit = o;
  }
  return left;
}

static tally_status take_chunk(const tally_table_call *call, tally_cells_args *chunk,
                               tally_error *error) {
  const tally_table_job *job = call->job;
  const int64_t count = chunk->count - (chunk->carry != NULL);
  if (job->states) {
    for (int64_t i = 0; i < count; i++)
      tally_table_deliver(job, job->values, chunk->staged_cells[i], 1,
                          chunk->staged_states + i * job->plan->state_words);
    return TALLY_OK;
  }
  if (call->on_host) evaluate_staged(call, chunk, count);
  if (!store_staged(call, chunk, count) || !call->on_host) return TALLY_OK;
  chunk->phase = TALLY_CELLS_STORE;
  return tally_launch_kernel(call->context, TALLY_KERNEL_CELLS, chunk, sizeof *chunk,
                             tally_ceil_div(count, TALLY_TEAM_THREADS), error);
}

/* ---- Launches -------------------------------------------------------------------------------- */

tally_status tally_deliver_states(const tally_table_call *call, const tally_cells_args *items,
                                  tally_error *error) {
  for (int64_t done = 0; done < items->count;) {
    tally_cells_args chunk = *items;
    chunk.states += done * items->item_pitch;
    chunk.first += done;
    chunk.count = tally_min(call->chunk, items->count - done);
    done += chunk.count;
    if (done < items->count) chunk.carry = NULL;
    /* Few items with many copies are spread over the teams. */
    const int64_t spread = tally_max(tally_ceil_div(chunk.count, call->finishing_teams),
                                     TALLY_TEAM_THREADS / chunk.copies);
    chunk.width = (int32_t)tally_min(chunk.width, spread);
    const int64_t teams =
        tally_min(call->finishing_teams, tally_ceil_div(chunk.count, chunk.width));
    TALLY_TRY(
        tally_launch_kernel(call->context, TALLY_KERNEL_CELLS, &chunk, sizeof chunk, teams, error));
    if (chunk.staged_cells) TALLY_TRY(take_chunk(call, &chunk, error));
  }
  return TALLY_OK;
}

tally_cells_args tally_table_copies(const tally_table_call *call, tally_word *states,
                                    int32_t copies) {
  tally_cells_args items = call->cells;
  items.states = states;
  items.count = call->job->grid->cells;
  items.copies = copies;
  items.item_pitch = items.plan.words;
  items.copy_pitch = items.count * items.plan.words;
  return items;
}

tally_status tally_clear_states(const tally_table_call *call, tally_word *states, int64_t *handles,
                                int64_t count, tally_error *error) {
  tally_cells_args clear = tally_table_copies(call, states, 1);
  clear.phase = TALLY_CELLS_CLEAR;
  clear.count = count;
  clear.handles = handles;
  return tally_launch_kernel(call->context, TALLY_KERNEL_CELLS, &clear, sizeof clear,
                             tally_ceil_div(count, TALLY_TEAM_THREADS), error);
}

tally_status tally_deliver_empty(const tally_table_call *call, tally_word *state,
                                 tally_error *error) {
  if (call->job->states) return TALLY_OK;
  TALLY_TRY(tally_clear_states(call, state, NULL, 1, error));
  tally_cells_args items = tally_table_copies(call, state, 1);
  items.item_pitch = 0;
  return tally_deliver_states(call, &items, error);
}
