#include "layout.h"

static void shuffle(test_random *random, int *order, int count) {
  for (int i = count - 1; i > 0; i--) {
    const int64_t other = test_random_between(random, 0, i);
    const int moved = order[i];
    order[i] = order[other];
    order[other] = moved;
  }
}

array_layout random_layout(test_random *random, int ndims, const int64_t *extent, int64_t size) {
  int order[TALLY_MAX_DIMS] = {0}; /* fastest first */
  const bool fortran = test_random_one_in(random, 3), plain = test_random_one_in(random, 3);
  for (int k = 0; k < ndims; k++) order[k] = fortran ? k : ndims - 1 - k;
  array_layout layout = {.bytes = size};
  if (!plain) {
    if (test_random_one_in(random, 4)) shuffle(random, order, ndims);
    if (test_random_one_in(random, 4)) layout.bytes *= test_random_between(random, 2, 3);
    if (test_random_one_in(random, 6)) layout.bytes += test_random_between(random, 1, 7);
    if (test_random_one_in(random, 4)) layout.first = test_random_between(random, 1, 16);
  }
  const int64_t slack = layout.first;
  for (int k = 0; k < ndims; k++) {
    const int d = order[k];
    if (!plain && test_random_one_in(random, 10)) continue;
    const bool reversed = !plain && test_random_one_in(random, 5);
    const int64_t ghosts = !plain && test_random_one_in(random, ndims + 1);
    layout.strides[d] = reversed ? -layout.bytes : layout.bytes;
    layout.first += layout.bytes * (ghosts + (reversed && extent[d] ? extent[d] - 1 : 0));
    layout.bytes *= (extent[d] ? extent[d] : 1) + 2 * ghosts;
  }
  layout.bytes += slack;
  return layout;
}

static bool broadcasts(const array_layout *layout, int ndims) {
  for (int d = 0; d < ndims; d++)
    if (layout->strides[d] == 0) return true;
  return false;
}

array_layout layout_of(box_layout kind, int ndims, const int64_t *extent, int64_t size,
                       test_random *random) {
  array_layout layout = {.bytes = size};
  if (kind == AWKWARD || kind == WRITABLE) {
    do layout = random_layout(random, ndims, extent, size);
    while (kind == WRITABLE && broadcasts(&layout, ndims));
    return layout;
  }
  const int64_t ghosts = kind == GHOSTED;
  for (int k = 0; k < ndims; k++) {
    const int d = kind == C_ORDER ? ndims - 1 - k : k;
    layout.strides[d] = layout.bytes;
    layout.first += ghosts * layout.bytes;
    layout.bytes *= (extent[d] ? extent[d] : 1) + 2 * ghosts;
  }
  return layout;
}

int64_t element_count(int ndims, const int64_t *extent) {
  int64_t count = 1;
  for (int d = 0; d < ndims; d++) count *= extent[d];
  return count;
}

bool next_index(int ndims, const int64_t *extent, int64_t *index) {
  for (int d = ndims - 1; d >= 0; d--) {
    if (++index[d] < extent[d]) return true;
    index[d] = 0;
  }
  return false;
}

int64_t offset_of(int ndims, const int64_t *strides, const int64_t *index) {
  int64_t offset = 0;
  for (int d = 0; d < ndims; d++) offset += strides[d] * index[d];
  return offset;
}

typedef union element {
  double f64;
  float f32;
  int8_t i8;
  uint8_t u8;
  int16_t i16;
  uint16_t u16;
  int32_t i32;
  uint32_t u32;
  int64_t i64;
} element;

void store_element(void *address, tally_type type, double real, int64_t integer) {
  element value = {.i64 = integer};
  const size_t size = test_type_size(type);
  if (type == TALLY_F64)
    value.f64 = real;
  else if (type == TALLY_F32)
    value.f32 = (float)real;
  else if (size == 1)
    value.u8 = (uint8_t)integer;
  else if (size == 2)
    value.u16 = (uint16_t)integer;
  else if (size == 4)
    value.u32 = (uint32_t)integer;
  memcpy(address, &value, size);
}

tally_value load_element(const void *address, tally_type type) {
  element value = {0};
  memcpy(&value, address, test_type_size(type));
  switch (type) {
  case TALLY_F64: return (tally_value){.real = value.f64};
  case TALLY_F32: return (tally_value){.real = value.f32};
  case TALLY_I8: return (tally_value){.integer = (int64_t)value.i8};
  case TALLY_U8: return (tally_value){.integer = value.u8};
  case TALLY_I16: return (tally_value){.integer = value.i16};
  case TALLY_U16: return (tally_value){.integer = value.u16};
  case TALLY_I32: return (tally_value){.integer = value.i32};
  case TALLY_U32: return (tally_value){.integer = value.u32};
  case TALLY_I64:
  case TALLY_U64: break;
  }
  return (tally_value){.integer = value.i64};
}
