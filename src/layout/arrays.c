/* Checks the description of an array parameter, so that no lookup's address can overflow. */
#include "layout/arrays.h"

#include "base/error.h"
#include "layout/blocks.h"

#include <inttypes.h>

/* The `real` of an array's value, by which it is told from a number. It is a quiet NaN. */
#define ARRAY_TAG INT64_C(0x7ff8617272617973)

#define BAD_ARRAY(error, param, format, ...)                                                       \
  TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "array parameter '%s': " format, (param)->name,          \
             __VA_ARGS__)

tally_value tally_value_of_array(const tally_array_param *array) {
  return (tally_value){tally_from_bits(ARRAY_TAG), (intptr_t)array};
}

const tally_array_param *tally_array_of_value(tally_value value) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a value has no field for an address
  return tally_bits(value.real) == ARRAY_TAG ? (const void *)(intptr_t)value.integer : NULL;
}

int32_t tally_block_array_start(const tally_schema *schema, int32_t param) {
  int32_t start = schema->nblock_params;
  for (int32_t p = 0; p < param; p++)
    if (tally_array_ndims(schema->block_params[p].type)) start += TALLY_ARRAY_WORDS;
  return start;
}

static tally_status take_shape(const tally_param *param, const tally_array_param *array,
                               int64_t *words, tally_error *error) {
  const int ndims = tally_array_ndims(param->type);
  for (int d = 0; d < TALLY_MAX_ARRAY_DIMS; d++) {
    const int64_t extent = array->extent[d];
    const int64_t origin = d < ndims ? array->origin[d] : 0;
    if (d >= ndims && extent != 0 && extent != 1)
      return BAD_ARRAY(error, param, "extent %d is set, but its type has %d dimension%s", d, ndims,
                       ndims == 1 ? "" : "s");
    if (extent < 0)
      return BAD_ARRAY(error, param, "extent %d is negative (%" PRId64 ")", d, extent);
    if (extent >= TALLY_ARRAY_LIMIT || origin <= -TALLY_ARRAY_LIMIT ||
        origin >= TALLY_ARRAY_LIMIT - extent)
      return BAD_ARRAY(error, param, "its indices in dimension %d reach 2^50 in size", d);
    words[TALLY_ARRAY_ORIGIN + d] = origin;
    words[TALLY_ARRAY_EXTENT + d] = d < ndims ? extent : 1;
    words[TALLY_ARRAY_STRIDE + d] = 0;
  }
  return TALLY_OK;
}

static tally_status take_strides(const tally_param *param, const tally_array_param *array,
                                 int64_t *words, tally_error *error) {
  const int ndims = tally_array_ndims(param->type);
  const int size = tally_array_entry_size(words);
  int64_t *strides = words + TALLY_ARRAY_STRIDE;
  if (!array->data) return BAD_ARRAY(error, param, "its `%s` is NULL", "data");
  bool fits = tally_view_strides(&(tally_view){array->data, array->strides}, array->extent, ndims,
                                 size, strides);
  uint64_t low_bits = (uintptr_t)array->data;
  for (int d = 0; fits && d < ndims; d++) {
    if (array->extent[d] == 1) strides[d] = 0;
    const int64_t reach = strides[d] * (array->extent[d] - 1);
    fits = reach > -TALLY_ARRAY_LIMIT / ndims && reach < TALLY_ARRAY_LIMIT / ndims;
    low_bits |= (uint64_t)strides[d];
  }
  if (!fits) return BAD_ARRAY(error, param, "its extents and strides %s", "span too many bytes");
  if (low_bits & (uint64_t)(size - 1))
    return BAD_ARRAY(error, param, "its address and strides must be multiples of %d bytes", size);
  return TALLY_OK;
}

tally_status tally_describe_array(const tally_param *param, tally_value value, int64_t *words,
                                  tally_error *error) {
  const tally_array_param *array = tally_array_of_value(value);
  if (!array)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "parameter '%s' is declared an array, but its value is none; make it with "
                      "tally_value_of_array",
                      param->name);
  TALLY_TRY(
      tally_check_reserved(array->reserved, sizeof array->reserved, "an array parameter", error));
  if ((unsigned)array->memory > TALLY_SHARED)
    return BAD_ARRAY(error, param, "`memory` is %d, not TALLY_HOST, TALLY_DEVICE or TALLY_SHARED",
                     (int)array->memory);
  if (array->type && array->type != param->type)
    return BAD_ARRAY(error, param, "its %s from what the schema declares",
                     tally_array_ndims(array->type) != tally_array_ndims(param->type)
                         ? "dimensions differ in number"
                         : "entries differ in type");
  words[TALLY_ARRAY_ADDRESS] = (intptr_t)array->data;
  words[TALLY_ARRAY_TYPE] = param->type;
  words[TALLY_ARRAY_MEMORY] = array->memory;
  TALLY_TRY(take_shape(param, array, words, error));
  return tally_array_entries(words) ? take_strides(param, array, words, error) : TALLY_OK;
}

/* An array that is broadcast may have more entries than an integer can count. */
int64_t tally_array_entries(const int64_t *words) {
  int64_t entries = 1;
  for (int d = 0; d < TALLY_MAX_ARRAY_DIMS; d++)
    if (__builtin_mul_overflow(entries, words[TALLY_ARRAY_EXTENT + d], &entries))
      entries = INT64_MAX;
  return entries;
}

tally_lattice tally_array_lattice(const int64_t *words) {
  return tally_lattice_of(tally_array_address(words), tally_array_entry_size(words),
                          TALLY_MAX_ARRAY_DIMS, words + TALLY_ARRAY_EXTENT,
                          words + TALLY_ARRAY_STRIDE);
}
