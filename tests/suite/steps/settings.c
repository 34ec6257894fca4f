#include "steps/settings.h"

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

const char *random_type(test_random *random, tally_type first, tally_type last) {
  return test_type_name((tally_type)test_random_between(random, first, last));
}

dataset_box random_box(test_random *random, int ndims, int64_t most) {
  static const int64_t sides[] = {1,  2,  3,  4,  5,   7,   8,   9,   15,  16,   17,   31,
                                  33, 63, 64, 65, 127, 129, 255, 257, 513, 1023, 1024, 1025};
  dataset_box box = {.layout = AWKWARD};
  const int64_t first = test_random_between(random, 0, ndims - 1);
  for (int k = 0; k < ndims; k++) {
    int64_t side = sides[test_random_between(random, 0, COUNT_OF(sides) - 1)];
    if (side > most || (k == ndims - 1 && test_random_one_in(random, 2)))
      side = test_random_between(random, 1, most);
    most /= side;
    box.extent[(first + k) % ndims] = side;
  }
  if (test_random_one_in(random, 12)) box.extent[first] = 0;
  for (int d = 0; d < ndims; d++) box.origin[d] = test_random_between(random, -9, 9);
  return box;
}

dataset dataset_on(setting on, const tally_schema *schema, int64_t most_elements) {
  return dataset_create(on.context, schema, on.memory == TALLY_HOST, most_elements);
}

dataset outputs_for(const dataset *from, const char *columns, box_layout layout,
                    test_random *random) {
  dataset to = dataset_on((setting){from->context, from->memory},
                          test_schema(from->schema->ndims, columns, NULL, NULL), from->count);
  for (int b = 0; b < from->nblocks; b++) {
    dataset_box box = {.layout = layout};
    memcpy(box.extent, from->list[b].extent, sizeof box.extent);
    dataset_add(&to, &box, random);
  }
  return to;
}

tally_blocks *one_block(const tally_schema *schema, int64_t count, array *const *arrays) {
  tally_view *views = test_array(schema->ncolumns, sizeof *views);
  for (int32_t c = 0; c < schema->ncolumns; c++)
    views[c] = arrays[c]->placed ? (tally_view){arrays[c]->placed} : place(arrays[c]);
  tally_blocks *blocks = test_blocks(schema, arrays[0]->on.memory);
  test_add_block(blocks, &(tally_block){.extent = {count}, .views = views});
  return blocks;
}
