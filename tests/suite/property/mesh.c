#include "mesh.h"

#include "tools/layout.h"

typedef enum flavour { SMOOTH, FEW_VALUES, OFF_CENTRE, AWKWARD } flavour;

static void store_random(test_random *random, void *address, tally_type type, flavour kind) {
  static const double awkward[] = {NAN, INFINITY, -INFINITY, 0.0, -0.0};
  double real = 8 * test_random_uniform(random) - 3;
  int64_t integer = test_random_between(random, -40, 100);
  if (kind == FEW_VALUES) integer = test_random_between(random, 0, 3), real = (double)integer;
  if (kind == OFF_CENTRE) real += 1e6, integer += 1000000;
  if (kind == AWKWARD && test_random_one_in(random, 50))
    real = awkward[test_random_between(random, 0, COUNT_OF(awkward) - 1)];
  if (kind == AWKWARD || type == TALLY_U64) integer = (int64_t)test_random_bits(random);
  store_element(address, type, real, integer);
}

static const tally_value *random_params(test_random *random) {
  tally_value *params = test_array(2, sizeof *params);
  params[0].real = 3 * test_random_uniform(random);
  params[1].integer = test_random_between(random, -2, 5);
  return params;
}

/* Boxes may overlap, so that ties reach the block id. */
static void choose_box(test_random *random, int ndims, int64_t room, tally_block *block) {
  const int64_t start = test_random_between(random, 0, ndims - 1);
  for (int k = 0; k < ndims; k++) {
    const int64_t d = (start + k) % ndims;
    const double share = k == ndims - 1 ? 1 : 2.0 / (ndims - k) * test_random_uniform(random);
    block->extent[d] = test_random_between(random, 1, (int64_t)pow((double)room, share));
    block->origin[d] = test_random_one_in(random, 2) ? 0 : test_random_between(random, -9, 9);
    room /= block->extent[d];
  }
  if (test_random_one_in(random, 12)) block->extent[start] = 0;
}

/* The reference reads the elements back, since a broadcast overwrites some of them. */
static tally_view make_view(test_random *random, tally_context *context, mesh *data,
                            const tally_block *block, int c, flavour kind) {
  const int ndims = data->schema->ndims;
  const tally_type type = data->schema->columns[c].type;
  array_layout *layout = test_array(1, sizeof *layout);
  *layout = random_layout(random, ndims, block->extent, (int64_t)test_type_size(type));
  char *buffer = memset(test_array(layout->bytes, 1), 0xff, (size_t)layout->bytes);
  const int64_t count = element_count(ndims, block->extent);
  int64_t index[TALLY_MAX_DIMS] = {0};
  for (int64_t e = 0; e < count; e++, next_index(ndims, block->extent, index))
    store_random(random, buffer + layout->first + offset_of(ndims, layout->strides, index), type,
                 kind);
  for (int64_t e = 0; e < count; e++, next_index(ndims, block->extent, index))
    data->elements[data->count + e].columns[c] =
        load_element(buffer + layout->first + offset_of(ndims, layout->strides, index), type);
  if (data->memory != TALLY_HOST) buffer = test_upload(context, buffer, layout->bytes);
  return (tally_view){buffer + layout->first, layout->strides};
}

static void list_elements(mesh *data, const tally_block *block) {
  const int ndims = data->schema->ndims;
  int64_t index[TALLY_MAX_DIMS] = {0};
  for (int64_t left = element_count(ndims, block->extent); left > 0; left--) {
    mesh_element *element = &data->elements[data->count++];
    element->position = (tally_position){1, block->id};
    for (int d = 0; d < ndims; d++) element->position.index[d] = block->origin[d] + index[d];
    element->block = block;
    element->params = data->params;
    next_index(ndims, block->extent, index);
  }
}

static void describe_block(mesh *data, const tally_block *block) {
  test_append(&data->description, "\nblock %" PRId64 ": extents", block->id);
  for (int d = 0; d < data->schema->ndims; d++)
    test_append(&data->description, " %" PRId64, block->extent[d]);
  for (int c = 0; c < data->schema->ncolumns; c++) {
    test_append(&data->description, "; c%d strides", c);
    for (int d = 0; d < data->schema->ndims; d++)
      test_append(&data->description, " %" PRId64, block->views[c].strides[d]);
  }
}

mesh random_mesh(test_random *random, tally_context *context, int64_t most_elements) {
  mesh data = {.params = random_params(random)};
  flavour flavours[MESH_MOST_COLUMNS] = {SMOOTH};
  const int64_t ncolumns = test_random_between(random, 1, MESH_MOST_COLUMNS);
  for (int c = 0; c < ncolumns; c++) {
    const int64_t type = test_random_one_in(random, 3)
                             ? TALLY_F64
                             : test_random_between(random, TALLY_F64, TALLY_U64);
    test_append(&data.description, "c%d:%s ", c, test_type_name((tally_type)type));
    flavours[c] = (flavour)test_random_between(random, SMOOTH, AWKWARD);
  }
  const int ndims =
      (int)test_random_between(random, 1, test_random_one_in(random, 6) ? TALLY_MAX_DIMS : 3);
  data.schema = test_schema(ndims, data.description.string, "q k:i64", "dv level:i64");
  data.memory = test_random_one_in(random, 4) ? TALLY_HOST : test_info(context).memory;
  test_append(&data.description, "in %s memory", data.memory == TALLY_HOST ? "host" : "device");
  data.nblocks = (int)test_random_between(random, 1, test_random_one_in(random, 5) ? 20 : 3);
  data.blocks = test_array(data.nblocks, sizeof *data.blocks);
  data.elements = test_array(most_elements, sizeof *data.elements);
  for (int b = 0; b < data.nblocks; b++) {
    tally_block *block = &data.blocks[b];
    tally_view *views = test_array(ncolumns, sizeof *views);
    *block = (tally_block){.id = 32 * test_random_between(random, -3, 3) + b,
                           .views = views,
                           .params = random_params(random)};
    choose_box(random, ndims, most_elements / data.nblocks, block);
    for (int c = 0; c < ncolumns; c++)
      views[c] = make_view(random, context, &data, block, c, flavours[c]);
    list_elements(&data, block);
    describe_block(&data, block);
  }
  return data;
}
