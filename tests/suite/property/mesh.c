#include "property/random.h"

static const tally_value *random_params(test_random *random) {
  tally_value *params = test_array(2, sizeof *params);
  params[0].real = 3 * test_random_uniform(random);
  params[1].integer = test_random_between(random, -2, 5);
  return params;
}

/* Boxes may overlap, so that ties reach the block id. */
static void choose_box(test_random *random, int ndims, int64_t room, dataset_box *box) {
  const int64_t start = test_random_between(random, 0, ndims - 1);
  for (int k = 0; k < ndims; k++) {
    const int64_t d = (start + k) % ndims;
    const double share = k == ndims - 1 ? 1 : 2.0 / (ndims - k) * test_random_uniform(random);
    box->extent[d] = test_random_between(random, 1, (int64_t)pow((double)room, share));
    box->origin[d] = test_random_one_in(random, 2) ? 0 : test_random_between(random, -9, 9);
    room /= box->extent[d];
  }
  if (test_random_one_in(random, 12)) box->extent[start] = 0;
}

dataset random_mesh(test_random *random, tally_context *context, int64_t most_elements) {
  distribution kinds[MOST_COLUMNS] = {SMOOTH};
  test_text columns = {0};
  const int64_t ncolumns = test_random_between(random, 1, MOST_COLUMNS);
  for (int c = 0; c < ncolumns; c++) {
    const int64_t type = test_random_one_in(random, 3)
                             ? TALLY_F64
                             : test_random_between(random, TALLY_F64, TALLY_U64);
    test_append(&columns, "c%d:%s ", c, test_type_name((tally_type)type));
    kinds[c] = (distribution)test_random_between(random, SMOOTH, SPECIAL);
  }
  const int ndims =
      (int)test_random_between(random, 1, test_random_one_in(random, 6) ? TALLY_MAX_DIMS : 3);
  const tally_schema *schema = test_schema(ndims, columns.string, "q k:i64", "dv level:i64");
  dataset data = dataset_create(context, schema, test_random_one_in(random, 4), most_elements);
  data.params = random_params(random);
  const int64_t nblocks = test_random_between(random, 1, test_random_one_in(random, 5) ? 20 : 3);
  for (int64_t b = 0; b < nblocks; b++) {
    dataset_box box = {.layout = AWKWARD, .id = 32 * test_random_between(random, -3, 3) + b};
    box.params = random_params(random);
    choose_box(random, ndims, most_elements / nblocks, &box);
    for (int c = 0; c < ncolumns; c++)
      box.values[c] = random_values(random, kinds[c], schema->columns[c].type,
                                    element_count(ndims, box.extent));
    dataset_add(&data, &box, random);
  }
  return data;
}
