/* The caller's arrays, as kernels write them. */
#ifndef TALLY_OFFLOAD_INTERFACE_OUTPUTS_H
#define TALLY_OFFLOAD_INTERFACE_OUTPUTS_H

#include "ops/store.h"

typedef struct tally_outlet {
  char *data;
  int64_t strides[TALLY_MAX_DIMS];
  tally_store_form form;
  int32_t output, node;
  bool staged; /* the host writes it */
  bool even;   /* cell c is at c * strides[0] */
} tally_outlet;

/* As many as fit a launch, and so need no copy of their own. */
enum { TALLY_FEW_OUTLETS = 4 };

typedef struct tally_outlets {
  tally_outlet few[TALLY_FEW_OUTLETS];
  const tally_outlet *many; /* NULL unless there are more */
  int32_t count;
  int32_t ndims;
  int64_t pitch[TALLY_MAX_DIMS]; /* of the grid */
  tally_numbering numbering;
  /* In pinned memory: a word for each output, set if a value does not fit. NULL if all must. */
  int32_t *misfits;
} tally_outlets;

TALLY_INLINE char *tally_outlet_address(const tally_outlets *all, const tally_outlet *outlet,
                                        int64_t cell) {
  if (outlet->even) return outlet->data + cell * outlet->strides[0];
  int64_t offset = 0;
  for (int t = 0; t < all->ndims; t++) {
    const int64_t index = cell / all->pitch[t];
    cell -= index * all->pitch[t];
    offset += index * outlet->strides[t];
  }
  return outlet->data + offset;
}

#endif
