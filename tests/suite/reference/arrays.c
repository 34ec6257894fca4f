#include "reference/arrays.h"

array *new_array(setting on, tally_type type, int ndims, array_layout layout) {
  /* A signalling NaN, or two NaNs of f32, and no byte of it is 0. */
  const uint64_t gap_bits = 0x7ff5a5a57ff5a5a5;
  uint64_t *words = test_array(layout.bytes / 8 + 1, sizeof *words);
  for (int64_t i = 0; i <= layout.bytes / 8; i++) words[i] = gap_bits;
  array *made = test_array(1, sizeof *made);
  *made = (array){type, ndims, layout, (char *)words, NULL, on};
  return made;
}

array *packed_array(setting on, tally_type type, int64_t count) {
  const int64_t size = (int64_t)test_type_size(type);
  return new_array(on, type, 1, (array_layout){{size}, 0, count * size});
}

array *array_in_layout(setting on, tally_type type, int ndims, const int64_t *extent,
                       box_layout layout, test_random *random) {
  return new_array(on, type, ndims,
                   layout_of(layout, ndims, extent, (int64_t)test_type_size(type), random));
}

char *element_at(const array *a, const int64_t *index) {
  return a->expected + a->layout.first + offset_of(a->ndims, a->layout.strides, index);
}

tally_view place(array *a) {
  if (a->on.memory == TALLY_HOST)
    a->placed = memcpy(test_array(a->layout.bytes + 1, 1), a->expected, a->layout.bytes);
  else
    a->placed = test_upload(a->on.context, a->expected, a->layout.bytes);
  return (tally_view){a->placed + a->layout.first, a->layout.strides};
}

char *fetch(const array *a) {
  if (a->on.memory == TALLY_HOST) return a->placed;
  char *copy = test_array(a->layout.bytes + 1, 1);
  ASSERT_OK(tally_copy_out(a->on.context, copy, a->placed, a->layout.bytes, &error));
  return copy;
}

void expect_array(const array *a) {
  const char *found = fetch(a);
  if (memcmp(found, a->expected, a->layout.bytes) == 0) return;
  int64_t at = 0;
  while (found[at] == a->expected[at]) at++;
  cr_assert_fail("byte %" PRId64 " of %" PRId64 " of an array of %s is %02x, not %02x\n%s", at,
                 a->layout.bytes, test_type_name(a->type), (unsigned char)found[at],
                 (unsigned char)a->expected[at], test_current_note());
}

static const int64_t lowest[] = {[TALLY_I8] = INT8_MIN,
                                 [TALLY_I16] = INT16_MIN,
                                 [TALLY_I32] = INT32_MIN,
                                 [TALLY_I64] = INT64_MIN,
                                 [TALLY_U64] = INT64_MIN};
static const int64_t highest[] = {
    [TALLY_I8] = INT8_MAX,    [TALLY_U8] = UINT8_MAX,  [TALLY_I16] = INT16_MAX,
    [TALLY_U16] = UINT16_MAX, [TALLY_I32] = INT32_MAX, [TALLY_U32] = UINT32_MAX,
    [TALLY_I64] = INT64_MAX,  [TALLY_U64] = INT64_MAX};

bool store_integer(void *address, tally_type type, int64_t value) {
  if (type == TALLY_F32) {
    memcpy(address, &(float){(float)value}, sizeof(float));
    return value == INT64_MAX || ((float)value < 0x1p63F && (int64_t)(float)value == value);
  }
  const bool within = type == TALLY_F64 || (value >= lowest[type] && value <= highest[type]);
  store_element(address, type, (double)value,
                within      ? value
                : value < 0 ? lowest[type]
                            : highest[type]);
  return within && (type != TALLY_U64 || value >= 0);
}

bool store_real(void *address, tally_type type, double value) {
  if (is_real_type(type)) {
    store_element(address, type, value, 0);
    return true;
  }
  if (isnan(value) || (type == TALLY_U64 && value < 0)) {
    store_integer(address, type, 0);
    return value > -1;
  }
  if (type == TALLY_U64) {
    store_integer(address, type, (int64_t)(value < 0x1p64 ? (uint64_t)value : UINT64_MAX));
    return value < 0x1p64;
  }
  if (value >= -0x1p63 && value < 0x1p63) return store_integer(address, type, (int64_t)value);
  store_integer(address, type, value < 0 ? INT64_MIN : INT64_MAX);
  return false;
}
