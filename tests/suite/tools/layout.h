/* Arrays in awkward layouts. */
#ifndef TEST_LAYOUT_H
#define TEST_LAYOUT_H

#include "support/harness.h"

typedef struct array_layout {
  int64_t strides[TALLY_MAX_DIMS];
  int64_t first; /* offset of the element at the origin */
  int64_t bytes; /* of the whole buffer */
} array_layout;

/* Any order of dimensions, with gaps, ghosts, reversals, broadcasts and misalignment. */
array_layout random_layout(test_random *random, int ndims, const int64_t *extent, int64_t size);

typedef enum box_layout {
  C_ORDER,
  FORTRAN_ORDER,
  GHOSTED, /* Fortran order, inside a layer of ghost cells */
  AWKWARD, /* random_layout */
  WRITABLE /* the same without broadcasts, so that no two elements are one */
} box_layout;

array_layout layout_of(box_layout kind, int ndims, const int64_t *extent, int64_t size,
                       test_random *random);

int64_t element_count(int ndims, const int64_t *extent);

/* Steps `index` through a box, last dimension fastest. Returns false after the last element. */
bool next_index(int ndims, const int64_t *extent, int64_t *index);

int64_t offset_of(int ndims, const int64_t *strides, const int64_t *index);

/* Convert as C does, at any alignment. */
void store_element(void *address, tally_type type, double real, int64_t integer);
tally_value load_element(const void *address, tally_type type);

static inline bool is_real_type(tally_type type) { return type == TALLY_F64 || type == TALLY_F32; }

#endif
