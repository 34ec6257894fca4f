#include "reference/dataset.h"

#include "reference/arrays.h"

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
  data.arrays = test_array(MOST_BLOCKS, sizeof *data.arrays);
  data.elements = test_array(most_elements, sizeof *data.elements);
  data.room = most_elements;
  test_append(&data.description, "in %s memory", data.memory == TALLY_HOST ? "host" : "device");
  return data;
}

/* Stores one column of the box, and gives the box's elements what it then holds. */
static array *lay_out(dataset *data, const dataset_box *box, int column, test_random *random) {
  const int ndims = data->schema->ndims;
  const tally_type type = data->schema->columns[column].type;
  array *made = array_in_layout((setting){data->context, data->memory}, type, ndims, box->extent,
                                box->layout, random);
  const double *reals = box->values[column];
  const int64_t *integers = box->values[column], count = element_count(ndims, box->extent);
  const bool is_real = is_real_type(type);
  int64_t index[TALLY_MAX_DIMS] = {0};
  for (int64_t i = 0; i < count; i++, next_index(ndims, box->extent, index)) {
    if (box->values[column])
      store_element(element_at(made, index), type, is_real ? reals[i] : 0,
                    is_real ? 0 : integers[i]);
    else
      memcpy(element_at(made, index), &(uint64_t){test_random_bits(random)}, test_type_size(type));
  }
  for (int64_t i = 0; i < count; i++, next_index(ndims, box->extent, index))
    data->elements[data->count + i].columns[column] = load_element(element_at(made, index), type);

  test_append(&data->description, "; %s:%s strides", data->schema->columns[column].name,
              test_type_name(type));
  for (int d = 0; d < ndims; d++)
    test_append(&data->description, " %" PRId64, made->layout.strides[d]);
  place(made);
  return made;
}

/* Adds the block that is at `spot` in the box's grid of `grid` blocks. */
static void add_block(dataset *data, const dataset_box *box, array *const *arrays,
                      const int64_t *grid, const int64_t *spot, int64_t id) {
  const int ndims = data->schema->ndims;
  tally_view *views = test_array(data->schema->ncolumns, sizeof *views);
  tally_value *own_id = test_array(1, sizeof *own_id);
  own_id->integer = id;
  cr_assert_lt(data->nblocks, MOST_BLOCKS);
  tally_block *block = &data->list[data->nblocks++];
  *block = (tally_block){.id = id, .views = views, .params = box->params ? box->params : own_id};
  int64_t corner[TALLY_MAX_DIMS];
  for (int d = 0; d < ndims; d++) {
    corner[d] = spot[d] * box->side[d];
    block->origin[d] = box->origin[d] + corner[d];
    block->extent[d] = spot[d] + 1 < grid[d] ? box->side[d] : box->extent[d] - corner[d];
  }
  for (int c = 0; c < data->schema->ncolumns; c++) {
    const array *a = data->arrays[block - data->list][c] = arrays[c];
    views[c] = (tally_view){a->placed + (element_at(a, corner) - a->expected), a->layout.strides};
  }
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
  array *arrays[MOST_COLUMNS];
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

char *dataset_expected(const dataset *data, int64_t i, int column) {
  const dataset_element *element = &data->elements[i];
  const tally_block *block = element->block;
  const array *a = data->arrays[block - data->list][column];
  char *address = a->expected + ((const char *)block->views[column].data - a->placed);
  for (int d = 0; d < a->ndims; d++)
    address += (element->position.index[d] - block->origin[d]) * a->layout.strides[d];
  return address;
}

void expect_dataset(const dataset *data) {
  for (int b = 0; b < data->nblocks; b++)
    for (int c = 0; c < data->schema->ncolumns; c++) expect_array(data->arrays[b][c]);
}
