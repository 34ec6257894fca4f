#include "reference/dataset.h"

/* What lies between the elements: a signalling NaN, or two NaNs of f32, and no byte of it is 0. */
static const uint64_t gap_bits = 0x7ff5a5a57ff5a5a5;

static double random_real(test_random *random, distribution kind) {
  static const double special[] = {NAN, INFINITY, -INFINITY, 0.0, -0.0};
  if (kind == FEW_VALUES) return (double)test_random_between(random, 0, 3);
  if (kind == QUARTERS) return (double)test_random_between(random, -128, 127) / 4;
  if (kind == QUARTER_WEIGHTS) return (double)test_random_between(random, 0, 7) / 4;
  if (kind == NORMAL) return test_random_normal(random);
  if (kind == UNIFORM_WEIGHTS)
    return test_random_one_in(random, 5) ? 0 : test_random_uniform(random);
  if (kind == SPECIAL && test_random_one_in(random, 50))
    return special[test_random_between(random, 0, COUNT_OF(special) - 1)];
  return 8 * test_random_uniform(random) - 3 + (kind == OFF_CENTRE ? 1e6 : 0);
}

static int64_t random_integer(test_random *random, distribution kind) {
  if (kind == FEW_VALUES) return test_random_between(random, 0, 3);
  if (kind == SPECIAL) return (int64_t)test_random_bits(random);
  if (kind >= QUARTERS) return test_random_between(random, -10, 10);
  return test_random_between(random, -40, 100) + (kind == OFF_CENTRE ? 1000000 : 0);
}

void *random_values(test_random *random, distribution kind, tally_type type, int64_t count) {
  void *values = test_array(count, sizeof(double));
  for (int64_t i = 0; i < count; i++) {
    if (is_real_type(type))
      ((double *)values)[i] = random_real(random, kind);
    else
      ((int64_t *)values)[i] = random_integer(random, type == TALLY_U64 ? SPECIAL : kind);
  }
  return values;
}

dataset dataset_create(tally_context *context, const tally_schema *schema, bool on_host,
                       int64_t most_elements) {
  cr_assert_leq(schema->ncolumns, MOST_COLUMNS);
  dataset data = {context, schema, NULL, on_host ? TALLY_HOST : test_info(context).memory};
  data.blocks = test_blocks(schema, data.memory);
  data.list = test_array(MOST_BLOCKS, sizeof *data.list);
  data.elements = test_array(most_elements, sizeof *data.elements);
  data.room = most_elements;
  test_append(&data.description, "in %s memory", data.memory == TALLY_HOST ? "host" : "device");
  return data;
}

static array_layout layout_of(const dataset_box *box, int ndims, int64_t size,
                              test_random *random) {
  if (box->layout == AWKWARD) return random_layout(random, ndims, box->extent, size);
  const int64_t ghosts = box->layout == GHOSTED;
  array_layout layout = {.bytes = size};
  for (int k = 0; k < ndims; k++) {
    const int d = box->layout == C_ORDER ? ndims - 1 - k : k;
    layout.strides[d] = layout.bytes;
    layout.first += ghosts * layout.bytes;
    layout.bytes *= box->extent[d] + 2 * ghosts;
  }
  return layout;
}

/* Stores one column of the box, and gives the box's elements what it then holds. */
static tally_view lay_out(dataset *data, const dataset_box *box, int column, test_random *random) {
  const int ndims = data->schema->ndims;
  const tally_type type = data->schema->columns[column].type;
  array_layout *layout = test_array(1, sizeof *layout);
  *layout = layout_of(box, ndims, (int64_t)test_type_size(type), random);
  uint64_t *words = test_array(layout->bytes / 8 + 1, sizeof *words);
  for (int64_t i = 0; i <= layout->bytes / 8; i++) words[i] = gap_bits;

  char *first = (char *)words + layout->first;
  const double *reals = box->values[column];
  const int64_t *integers = box->values[column], count = element_count(ndims, box->extent);
  const bool is_real = is_real_type(type);
  int64_t index[TALLY_MAX_DIMS] = {0};
  for (int64_t i = 0; i < count; i++, next_index(ndims, box->extent, index))
    store_element(first + offset_of(ndims, layout->strides, index), type, is_real ? reals[i] : 0,
                  is_real ? 0 : integers[i]);
  for (int64_t i = 0; i < count; i++, next_index(ndims, box->extent, index))
    data->elements[data->count + i].columns[column] =
        load_element(first + offset_of(ndims, layout->strides, index), type);

  test_append(&data->description, "; %s:%s strides", data->schema->columns[column].name,
              test_type_name(type));
  for (int d = 0; d < ndims; d++) test_append(&data->description, " %" PRId64, layout->strides[d]);
  if (data->memory != TALLY_HOST) words = test_upload(data->context, words, layout->bytes);
  return (tally_view){(char *)words + layout->first, layout->strides};
}

/* Adds the block that is at `place` in the box's grid of `grid` blocks. */
static void add_block(dataset *data, const dataset_box *box, const tally_view *arrays,
                      const int64_t *grid, const int64_t *place, int64_t id) {
  const int ndims = data->schema->ndims;
  tally_view *views = test_array(data->schema->ncolumns, sizeof *views);
  tally_value *own_id = test_array(1, sizeof *own_id);
  own_id->integer = id;
  cr_assert_lt(data->nblocks, MOST_BLOCKS);
  tally_block *block = &data->list[data->nblocks++];
  *block = (tally_block){.id = id, .views = views, .params = box->params ? box->params : own_id};
  int64_t corner[TALLY_MAX_DIMS];
  for (int d = 0; d < ndims; d++) {
    corner[d] = place[d] * box->side[d];
    block->origin[d] = box->origin[d] + corner[d];
    block->extent[d] = place[d] + 1 < grid[d] ? box->side[d] : box->extent[d] - corner[d];
  }
  for (int c = 0; c < data->schema->ncolumns; c++)
    views[c] =
        (tally_view){(const char *)arrays[c].data + offset_of(ndims, arrays[c].strides, corner),
                     arrays[c].strides};
  test_add_block(data->blocks, block);
}

void dataset_add(dataset *data, const dataset_box *box, test_random *random) {
  const int ndims = data->schema->ndims;
  const int64_t count = element_count(ndims, box->extent);
  cr_assert_leq(data->count + count, data->room);
  int64_t grid[TALLY_MAX_DIMS], index[TALLY_MAX_DIMS] = {0}, id = box->id;
  test_append(&data->description, "\nfrom block %" PRId64 ": extents/sides", id);
  for (int d = 0; d < ndims; d++) {
    grid[d] = box->side[d] ? (box->extent[d] - 1) / box->side[d] + 1 : 1;
    test_append(&data->description, " %" PRId64 "/%" PRId64, box->extent[d], box->side[d]);
  }
  tally_view arrays[MOST_COLUMNS];
  for (int c = 0; c < data->schema->ncolumns; c++) arrays[c] = lay_out(data, box, c, random);
  const tally_block *blocks = &data->list[data->nblocks];
  do add_block(data, box, arrays, grid, index, id++);
  while (next_index(ndims, grid, index));

  for (int64_t i = 0; i < count; i++, next_index(ndims, box->extent, index)) {
    dataset_element *element = &data->elements[data->count++];
    int64_t number = 0;
    for (int d = 0; d < ndims; d++) {
      number = number * grid[d] + (box->side[d] ? index[d] / box->side[d] : 0);
      element->position.index[d] = box->origin[d] + index[d];
    }
    element->block = &blocks[number];
    element->position.found = 1;
    element->position.block_id = element->block->id;
    element->params = data->params;
  }
}
