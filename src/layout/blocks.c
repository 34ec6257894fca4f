#include "layout/blocks.h"

int64_t tally_blocks_find(const tally_blocks *blocks, int64_t element) {
  int64_t record = 0;
  for (int64_t beyond = blocks->count; beyond - record > 1;) {
    const int64_t middle = record + (beyond - record) / 2;
    if (tally_blocks_box(blocks, middle).start <= element)
      record = middle;
    else
      beyond = middle;
  }
  return record;
}

bool tally_view_strides(const tally_view *view, const int64_t *extent, int ndims, int size,
                        int64_t *strides) {
  int64_t packed = size;
  int64_t below = 0;
  int64_t above = size;
  for (int d = ndims - 1; d >= 0; d--) {
    strides[d] = view->strides ? view->strides[d] : packed;
    if (!view->strides && __builtin_mul_overflow(packed, extent[d], &packed)) return false;
    int64_t reach = 0;
    if (__builtin_mul_overflow(strides[d], extent[d] - 1, &reach)) return false;
    int64_t *side = reach < 0 ? &below : &above;
    if (__builtin_add_overflow(*side, reach, side)) return false;
  }
  int64_t span = 0;
  uintptr_t address = 0;
  return !__builtin_sub_overflow(above, below, &span) &&
         !__builtin_add_overflow((uintptr_t)view->data, below, &address) &&
         !__builtin_add_overflow((uintptr_t)view->data, above, &address);
}
