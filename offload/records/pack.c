/* Packs and unpacks a view, one row at a time. */
#include "offload/records/pack.h"

#include "ops/integers.h"

#include <string.h>

typedef struct strided_row {
  char *first;
  int64_t stride;
} strided_row;

TALLY_INLINE void copy_each(strided_row to, strided_row from, int64_t count, int size) {
  for (int64_t i = 0; i < count; i++)
    memcpy(to.first + i * to.stride, from.first + i * from.stride, size);
}

static void copy_row(strided_row to, strided_row from, int64_t count, int size) {
  if (to.stride == size && from.stride == size)
    memcpy(to.first, from.first, count * size);
  else if (size == 8) /* a constant size makes each copy one instruction */
    copy_each(to, from, count, 8);
  else if (size == 4)
    copy_each(to, from, count, 4);
  else
    copy_each(to, from, count, size);
}

// NOLINTBEGIN(readability-non-const-parameter,performance-no-int-to-ptr): views hold words
void tally_copy_packed(const tally_record *record, const int64_t *view, tally_index_range elements,
                       int size, tally_pack_direction direction, char *packed) {
  const int64_t length = record->words[0];
  for (int64_t at = elements.first; at < elements.end;) {
    const int64_t count = tally_min(elements.end - at, length - at % length);
    const strided_row dense = {packed + (at - elements.first) * size, size};
    const strided_row strided = {(char *)(uintptr_t)tally_view_value(record, view, at),
                                 view[TALLY_VIEW_JUMPS]};
    if (direction == TALLY_PACK)
      copy_row(dense, strided, count, size);
    else
      copy_row(strided, dense, count, size);
    at += count;
  }
}
// NOLINTEND(readability-non-const-parameter,performance-no-int-to-ptr)
