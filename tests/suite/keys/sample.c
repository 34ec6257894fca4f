#include "keys/sample.h"

#include "tools/layout.h"

enum { X, Y, W, N, K, SPECIES, NCOLUMNS };

static int64_t draw_key(test_random *random, const sample_recipe *recipe, int64_t number) {
  const int64_t last = recipe->nkeys - 1;
  switch (recipe->pattern) {
  case KEYS_SORTED:
    return number * recipe->nkeys / (recipe->nblocks * recipe->rows * recipe->columns);
  case KEYS_EQUAL: return last;
  case KEYS_MOSTLY_ONE:
    return test_random_one_in(random, 12) ? test_random_between(random, 0, last) : last / 2;
  default: return test_random_between(random, 0, last);
  }
}

static tally_value draw(test_random *random, const sample_recipe *recipe, int column,
                        int64_t number) {
  switch (column) {
  case W: return (tally_value){test_random_one_in(random, 5) ? 0 : test_random_uniform(random)};
  case N: return (tally_value){0, test_random_between(random, -10, 10)};
  case K: return (tally_value){0, draw_key(random, recipe, number)};
  case SPECIES: return (tally_value){0, test_random_between(random, 0, SAMPLE_SPECIES - 1)};
  default: return (tally_value){test_random_normal(random)};
  }
}

static void record(sample_element *element, int column, tally_value value) {
  double *const reals[] = {&element->x, &element->y, &element->w};
  int64_t *const integers[] = {&element->n, &element->k, &element->species};
  if (column < N)
    *reals[column] = value.real;
  else
    *integers[column - N] = value.integer;
}

/* Values are read back once all are stored, since a layout may broadcast. */
static tally_view make_column(sample *data, test_random *random, const sample_recipe *recipe,
                              const int64_t *extent, int column) {
  const tally_type type = data->schema->columns[column].type;
  const int64_t size = (int64_t)test_type_size(type), count = extent[0] * extent[1];
  array_layout *layout = test_array(1, sizeof *layout);
  *layout = recipe->awkward ? random_layout(random, 2, extent, size)
                            : (array_layout){{extent[1] * size, size}, 0, count * size};
  char *bytes = test_array(layout->bytes, 1);
  for (int64_t i = 0; i < 2 * count; i++) {
    const int64_t e = i % count, index[] = {e / extent[1], e % extent[1]};
    char *address = bytes + layout->first + offset_of(2, layout->strides, index);
    if (i < count) {
      const tally_value value = draw(random, recipe, column, data->count + e);
      store_element(address, type, value.real, value.integer);
    } else {
      record(&data->elements[data->count + e], column, load_element(address, type));
    }
  }
  const char *copy = test_upload(data->context, bytes, layout->bytes);
  return (tally_view){copy + layout->first, layout->strides};
}

static void widen_bounds(sample *data, const tally_block *block) {
  for (int d = 0; d < 2; d++) {
    const int64_t end = block->origin[d] + block->extent[d] - data->origin[d];
    if (end > data->extent[d]) data->extent[d] = end;
  }
}

/* Blocks overlap, and their ids fall, so that ties need every rule. */
static void add_block(sample *data, test_random *random, const sample_recipe *recipe, int64_t b) {
  tally_view views[NCOLUMNS];
  const tally_value level = {.integer = test_random_between(random, 0, SAMPLE_LEVELS - 1)};
  tally_block block = {.extent = {recipe->rows, recipe->columns},
                       .origin = {data->origin[0], data->origin[1]},
                       .id = 100 - b,
                       .views = views,
                       .params = &level};
  for (int d = 0; b > 0 && d < 2; d++) {
    block.extent[d] = test_random_between(random, 1, block.extent[d]);
    block.origin[d] += test_random_between(random, 0, 2);
  }
  const int64_t count = block.extent[0] * block.extent[1];
  for (int64_t e = 0; e < count; e++)
    data->elements[data->count + e] = (sample_element){
        block.id,
        {block.origin[0] + e / block.extent[1], block.origin[1] + e % block.extent[1]},
        level.integer};
  for (int c = 0; c < NCOLUMNS; c++) views[c] = make_column(data, random, recipe, block.extent, c);
  test_add_block(data->blocks, &block);
  widen_bounds(data, &block);
  data->count += count;
}

sample sample_create(tally_context *context, test_random *random, sample_recipe recipe) {
  sample data = {context, test_schema(2, "x y:f32 w n:i32 k:i64 species:u8", NULL, "level:i64"),
                 .origin = {-3, 5}};
  data.blocks = test_blocks(data.schema, test_info(context).memory);
  data.elements = test_array(recipe.nblocks * recipe.rows * recipe.columns, sizeof *data.elements);
  for (int64_t b = 0; b < recipe.nblocks; b++) add_block(&data, random, &recipe, b);
  return data;
}
