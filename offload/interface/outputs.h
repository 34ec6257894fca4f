/* The caller's arrays for a table's outputs, described for the kernels that write them. */
#ifndef TALLY_OFFLOAD_INTERFACE_OUTPUTS_H
#define TALLY_OFFLOAD_INTERFACE_OUTPUTS_H

#include "ops/store.h"

typedef struct tally_output_array {
  char *data;
  int64_t strides[TALLY_MAX_DIMS];
  tally_store_form form;
  int32_t output, node;
  bool staged; /* the host writes it */
  bool even;   /* cell c is at c * strides[0] */
} tally_output_array;

/* Up to this many travel in a kernel's arguments, and need no copy of their own. */
enum { TALLY_FEW_ARRAYS = 4 };

typedef struct tally_output_arrays {
  tally_output_array few[TALLY_FEW_ARRAYS];
  const tally_output_array *many; /* NULL unless there are more */
  int32_t count;
  int32_t ndims;
  int64_t pitch[TALLY_MAX_DIMS]; /* of the grid */
  tally_numbering numbering;
  /* In pinned memory: a word for each output, set if a value does not fit. NULL if none can fail.
   */
  int32_t *misfits;
} tally_output_arrays;

TALLY_INLINE char *tally_output_address(const tally_output_arrays *all,
                                        const tally_output_array *array, int64_t cell) {
  if (array->even) return array->data + cell * array->strides[0];
  int64_t offset = 0;
  for (int t = 0; t < all->ndims; t++) {
    const int64_t index = cell / all->pitch[t];
    cell -= index * all->pitch[t];
    offset += index * array->strides[t];
  }
  return array->data + offset;
}

#endif
