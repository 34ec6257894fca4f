/* Checks that the device can read the first and the last byte of each of a caller's arrays. */
#include "offload/runtime/addresses.h"

#include "base/error.h"
#include "jobs/inputs.h"
#include "layout/arrays.h"

#include <inttypes.h>

/* The addresses of a view's element at the origin, and of its first and last bytes. */
typedef struct reach {
  uintptr_t origin, first, last;
} reach;

static reach reach_of(const void *data, int size, int ndims, const int64_t *extent,
                      const int64_t *strides) {
  const uintptr_t origin = (uintptr_t)data;
  reach view = {origin, origin, origin + size - 1};
  for (int d = 0; d < ndims; d++)
    *(strides[d] < 0 ? &view.first : &view.last) += strides[d] * (extent[d] - 1);
  return view;
}

static bool leaves_allocation(const tally_address_checker *checker, reach view) {
  const tally_allocation *own = tally_allocations_find(checker->allocations, view.origin);
  return own && (view.first < own->begin || view.last >= own->end);
}

/* `seen` remembers the driver's last answer, which usually covers the next block as well. */
static const char *address_fault(const tally_address_checker *checker, tally_memory memory,
                                 uintptr_t address, tally_driver_memory *seen) {
  if (address < seen->begin || address >= seen->end) *seen = checker->driver->locate(address);
  if (seen->known)
    return !seen->exclusive || seen->owner == checker->ordinal ? NULL
                                                               : "is in the memory of another GPU";
  if (!checker->driver->knows_all_memory) return NULL;
  if (memory == TALLY_DEVICE)
    return "is not all in device memory; declare host memory as TALLY_HOST";
  return checker->reads_pageable
             ? NULL
             : "is not all in managed or pinned memory, and this GPU can read no "
               "other host memory; declare it as TALLY_HOST";
}

static const char *view_fault(const tally_address_checker *checker, tally_memory memory, reach view,
                              tally_driver_memory *seen) {
  if (leaves_allocation(checker, view)) return "reaches outside its allocation";
  if (!checker->driver) return NULL;
  const char *fault = address_fault(checker, memory, view.first, seen);
  return fault ? fault : address_fault(checker, memory, view.last, seen);
}

static const char *input_fault(const tally_address_checker *checker, const tally_blocks *blocks,
                               const tally_input *input, tally_block_info *block) {
  const int ndims = blocks->schema.ndims;
  const int size = tally_type_size(blocks->schema.columns[input->column].type);
  tally_driver_memory seen = {0};
  for (int64_t b = 0; b < blocks->count; b++) {
    *block = tally_blocks_info(blocks, b);
    const tally_view shifted = tally_shifted_view(input, block, ndims);
    reach view = reach_of(shifted.data, size, ndims, block->extent, shifted.strides);
    view.origin = (uintptr_t)tally_block_data(block, ndims, input->column);
    const char *fault = view_fault(checker, blocks->memory, view, &seen);
    if (fault) return fault;
  }
  return NULL;
}

const char *tally_check_device_column(const tally_address_checker *checker,
                                      const tally_blocks *blocks, int32_t column,
                                      tally_block_info *block) {
  return input_fault(checker, blocks, &(tally_input){column}, block);
}

tally_status tally_check_device_param(const tally_address_checker *checker,
                                      const tally_plan_array *array, const int64_t *words,
                                      const tally_block_info *block, tally_error *error) {
  if (!tally_array_entries(words)) return TALLY_OK;
  const char *fault = tally_check_device_array(
      checker, (tally_memory)words[TALLY_ARRAY_MEMORY], tally_array_address(words),
      tally_array_entry_size(words), TALLY_MAX_ARRAY_DIMS, words + TALLY_ARRAY_EXTENT,
      words + TALLY_ARRAY_STRIDE);
  if (!fault) return TALLY_OK;
  if (!block)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "array parameter '%s' %s", array->declared.name,
                      fault);
  return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                    "array parameter '%s' of the block with id %" PRId64 " %s",
                    array->declared.name, block->id, fault);
}

tally_status tally_check_device_views(const tally_address_checker *checker, const tally_job *job,
                                      tally_error *error) {
  const tally_plan *plan = job->plan;
  for (const tally_input *input = plan->inputs; input < plan->inputs + plan->ninputs; input++) {
    tally_block_info block;
    const char *fault = input_fault(checker, job->blocks, input, &block);
    if (fault)
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                        "column '%s' of the block with id %" PRId64 " %s", input->declared.name,
                        block.id, fault);
  }
  for (const tally_plan_array *a = plan->arrays; a < plan->arrays + plan->narrays; a++)
    for (int64_t b = 0; a->per_block && b < job->blocks->count; b++) {
      const tally_block_info block = tally_blocks_info(job->blocks, b);
      TALLY_TRY(tally_check_device_param(checker, a, tally_block_array(plan, a, job->blocks, b),
                                         &block, error));
    }
  return TALLY_OK;
}

const char *tally_check_device_array(const tally_address_checker *checker, tally_memory memory,
                                     const void *data, int size, int ndims, const int64_t *extent,
                                     const int64_t *strides) {
  return view_fault(checker, memory, reach_of(data, size, ndims, extent, strides),
                    &(tally_driver_memory){0});
}

static const char *array_fault(const tally_address_checker *checker, tally_memory memory,
                               const void *data, int64_t count, int64_t stride, int size) {
  return data ? tally_check_device_array(checker, memory, data, size, 1, &count, &stride) : NULL;
}

tally_status tally_check_device_points(const tally_address_checker *checker,
                                       const tally_hausdorff_job *job, tally_error *error) {
  for (const tally_collection *collection = job->collections;
       collection < job->collections + job->ncollections; collection++) {
    for (int d = 0; d < collection->ndims; d++) {
      const char *fault =
          array_fault(checker, job->memory, collection->data[d], collection->npoints,
                      collection->stride[d], tally_type_size(collection->type));
      if (fault)
        return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "`%s`: coordinate %d %s", collection->name,
                          d, fault);
    }
  }
  enum { WORD = sizeof(tally_word) };
  const int64_t cells = job->collections[0].nsets * job->collections[1].nsets;
  const char *fault = array_fault(checker, job->memory, job->matrix.distances, cells, WORD, WORD);
  if (fault) return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "`distances` %s", fault);
  fault = array_fault(checker, job->memory, job->matrix.witnesses, 2 * cells, WORD, WORD);
  return fault ? TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "`witnesses` %s", fault) : TALLY_OK;
}

tally_status tally_check_device_copy(const tally_address_checker *checker, const void *target,
                                     int64_t bytes, tally_error *error) {
  const uintptr_t first = (uintptr_t)target;
  if (leaves_allocation(checker, (reach){first, first, first + bytes - 1}))
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "a copy of %" PRId64 " bytes reaches outside its allocation", bytes);
  if (checker->driver && checker->driver->knows_all_memory && !checker->driver->locate(first).known)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "a copy's `target` is not in device memory");
  return TALLY_OK;
}
