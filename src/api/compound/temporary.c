/* Runs a compound plan for a call that has no result: tally_reduce_into, or a step. */
#include "api/compound/parts.h"
#include "base/error.h"
#include "ops/columns.h"

tally_status tally_reduce_temporarily(const tally_guarded *call, const tally_plan *plan,
                                      const tally_grid *axes, int64_t spare_bytes, void **spare,
                                      tally_result **result, tally_error *error) {
  tally_context *context = call->context;
  tally_suballocator memory = {0};
  tally_compound_open(&memory, plan, axes);
  TALLY_TRY(tally_scratch_reserve(context, &context->result, memory.used + spare_bytes, error));
  memory = (tally_suballocator){context->result.data};
  *result = tally_compound_open(&memory, plan, axes);
  *spare = memory.base + memory.used;
  tally_result_reset(*result);
  TALLY_TRY(tally_result_take_call(call, *result, error));
  return tally_run_stages(call, *result, (tally_merging){0}, error);
}

/* ---- Into arrays ---- */

/* One output. An array on a device is filled in a packed copy on the host. */
typedef struct delivery {
  tally_grid grid;
  tally_array array; /* the caller's, or that copy */
  int64_t copy_bytes;
} delivery;

static delivery delivery_of(const tally_table_job *job, int32_t output, char *copy) {
  const tally_plan *plan = job->plan;
  delivery d = {tally_grid_of_output(plan, job->grid, &plan->outputs[output]), job->arrays[output]};
  if (d.array.memory != TALLY_DEVICE) return d;
  d.array.data = copy;
  d.array.strides = NULL;
  d.array.memory = TALLY_HOST;
  d.copy_bytes = d.grid.cells * tally_type_size(d.array.type);
  return d;
}

/* Copies between the two, in runs that are contiguous in both. */
static tally_status transfer(tally_backend *backend, const tally_table_job *job, int32_t output,
                             const delivery *d, bool to_device, tally_error *error) {
  const tally_destination device =
      tally_destination_of(&d->grid, &job->plan->outputs[output], &job->arrays[output]);
  const int64_t size = tally_type_size(d->array.type);
  int64_t run = 1;
  for (int t = d->grid.ndims - 1; t >= 0 && device.strides[t] == run * size; t--)
    run *= d->grid.extent[t];
  for (int64_t c = 0; c < d->grid.cells; c += run) {
    const tally_cell_cursor cursor = tally_cell_seek(&d->grid, c);
    char *there = tally_destination_address(&device, &d->grid, &cursor);
    char *here = (char *)d->array.data + c * size;
    TALLY_TRY(to_device ? backend->table->copy_in(backend, there, here, run * size, error)
                        : backend->table->copy_out(backend, here, there, run * size, error));
  }
  return TALLY_OK;
}

/* With `trial`, it only checks that every value fits. */
static tally_status deliver(tally_backend *backend, const tally_table_job *job,
                            tally_result *result, char *copies, bool trial, tally_error *error) {
  for (int32_t o = 0; o < job->plan->noutputs; o++) {
    const delivery d = delivery_of(job, o, copies);
    if (trial && d.copy_bytes && d.array.combine)
      TALLY_TRY(transfer(backend, job, o, &d, false, error));
    TALLY_TRY(tally_result_store(result, &result->plain->outputs[o], &d.array, &job->numbering,
                                 trial, error));
    if (!trial && d.copy_bytes) TALLY_TRY(transfer(backend, job, o, &d, true, error));
    copies += d.copy_bytes;
  }
  return TALLY_OK;
}

tally_status tally_compound_into(const tally_guarded *call, const tally_table_job *job,
                                 tally_error *error) {
  int64_t bytes = 0;
  for (int32_t o = 0; o < job->plan->noutputs; o++) bytes += delivery_of(job, o, NULL).copy_bytes;
  tally_result *result = NULL;
  void *copies = NULL;
  TALLY_TRY(tally_reduce_temporarily(call, job->plan, job->grid, bytes, &copies, &result, error));
  TALLY_TRY(deliver(call->backend, job, result, copies, true, error));
  return deliver(call->backend, job, result, copies, false, error);
}
