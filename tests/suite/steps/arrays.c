#include "steps/arrays.h"

setting make_setting(int number) {
  static const tally_context_options on_cpu[NSETTINGS] = {{.threads = 2},
                                                          {.threads = 1, .tile = 16},
                                                          {.threads = 3, .tile = 48},
                                                          {.threads = 1},
                                                          {.threads = 5, .tile = 256}};
  static const tally_context_options on_device[NSETTINGS] = {{.threads = 16},
                                                             {.threads = 1, .stream_bytes = 12000},
                                                             {.threads = 3, .stream_bytes = 20000},
                                                             {.threads = 8},
                                                             {.threads = 2, .stream_bytes = 40000}};
  tally_context *context = test_context(&(test_on_cpu() ? on_cpu : on_device)[number]);
  return (setting){context, number % 2 ? TALLY_HOST : test_info(context).memory};
}

int64_t count_rounds(int64_t count) { return test_rounds(test_on_cpu() ? count : count / 5); }

tally_plan *step_plan(const tally_schema *schema, const char *text) {
  return test_plan_with(schema, text, &(tally_plan_options){.elementwise = 1});
}

array *new_array(setting on, tally_type type, int ndims, array_layout layout) {
  array *made = test_array(1, sizeof *made);
  *made = (array){type, ndims, layout, test_array(layout.bytes + 1, 1), NULL, on};
  memset(made->expected, 0xA5, layout.bytes);
  return made;
}

array *packed_array(setting on, tally_type type, int64_t count) {
  const int64_t size = (int64_t)test_type_size(type);
  return new_array(on, type, 1, (array_layout){{size}, 0, count * size});
}

array_layout writable_layout(test_random *random, int ndims, const int64_t *extent,
                             tally_type type) {
  for (;;) {
    const array_layout layout = random_layout(random, ndims, extent, (int64_t)test_type_size(type));
    bool broadcasts = false;
    for (int d = 0; d < ndims; d++) broadcasts |= layout.strides[d] == 0;
    if (!broadcasts) return layout;
  }
}

void random_extents(test_random *random, int ndims, int64_t most, int64_t *extent) {
  static const int64_t sides[] = {1,  2,  3,  4,  5,   7,   8,   9,   15,  16,   17,   31,
                                  33, 63, 64, 65, 127, 129, 255, 257, 513, 1023, 1024, 1025};
  const int64_t first = test_random_between(random, 0, ndims - 1);
  for (int k = 0; k < ndims; k++) {
    int64_t side = sides[test_random_between(random, 0, COUNT_OF(sides) - 1)];
    if (side > most || (k == ndims - 1 && test_random_one_in(random, 2)))
      side = test_random_between(random, 1, most);
    most /= side;
    extent[(first + k) % ndims] = side;
  }
  if (test_random_one_in(random, 12)) extent[first] = 0;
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

tally_blocks *one_block(const tally_schema *schema, int64_t count, array *const *arrays) {
  tally_view *views = test_array(schema->ncolumns, sizeof *views);
  for (int32_t c = 0; c < schema->ncolumns; c++)
    views[c] = arrays[c]->placed ? (tally_view){arrays[c]->placed} : place(arrays[c]);
  tally_blocks *blocks = test_blocks(schema, arrays[0]->on.memory);
  test_add_block(blocks, &(tally_block){.extent = {count}, .views = views});
  return blocks;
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
