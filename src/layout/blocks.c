/* Works out the strides of a caller's view, and checks that its addresses do not overflow. */
#include "layout/blocks.h"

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
