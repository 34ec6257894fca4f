#include "sample.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 3, COLUMNS = 7, COUNT = ROWS * COLUMNS };

const tally_schema sample_schema = {
    .columns =
        (tally_column[]){
            {"x"}, {"y", TALLY_F32}, {"w"}, {"k", TALLY_I8}, {"big", TALLY_I64}, {"id", TALLY_U64}},
    .ncolumns = 6,
    .ndims = 2,
    .params = (tally_param[]){{"q"}, {"j", TALLY_I64}},
    .nparams = 2,
    .block_params = (tally_param[]){{"dx"}, {"level", TALLY_I64}},
    .nblock_params = 2};
const tally_value sample_params[] = {{.real = 0.5}, {.integer = 3}};
const tally_axes sample_axes = {.count = 1, .origin = {-1}, .extent = {ROWS + 1}};

tally_context *sample_context(void) {
  static tally_context *context;
  if (!context)
    require(!tally_context_create("cpu", &(tally_context_options){.threads = 1}, &context, NULL));
  return context;
}

const tally_blocks *sample_blocks(void) {
  static const double x[COUNT] = {1, -2, 0.5, -0.0, DBL_MAX, DBL_MAX, 5e-324, 3,
                                  4, 5,  6,   7,    8,       9,       NAN,    INFINITY};
  static const float y[COUNT] = {3, 1, 4, 1, 5, 9, 2, 6};
  static const double w[COUNT] = {1, 2, 0, 1e-300, 1e300, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, -1};
  static const int8_t k[COUNT] = {0, 1, 2, 1, 0, 2, 2};
  static const int64_t big[COUNT] = {INT64_MIN, INT64_MAX, -1, 64, 63};
  static tally_blocks *blocks;
  if (blocks) return blocks;
  const tally_view views[] = {{x}, {y}, {w}, {k}, {big}, {big}};
  const tally_block list[] = {
      {{ROWS, COLUMNS}, {-1, 5}, 7, views, (tally_value[]){{.real = 0.25}, {.integer = 1}}},
      {{1, 3}, {2, INT64_MAX - 2}, -7, views, (tally_value[]){{.real = 1}, {.integer = 0}}}};
  require(!tally_blocks_create(&sample_schema, TALLY_HOST, &blocks, NULL));
  require(!tally_blocks_add(blocks, list, 2, NULL));
  return blocks;
}

static void read_outputs(const tally_plan *plan, tally_result *result) {
  for (int32_t o = 0; o < tally_plan_output_count(plan); o++) {
    tally_output output;
    tally_error error;
    tally_position positions[SAMPLE_CELLS];
    double values[SAMPLE_CELLS];
    require(!tally_plan_output(plan, o, &output, NULL));
    const tally_array array = {values, .type = o % 2 ? TALLY_I32 : TALLY_F64};
    const tally_status status =
        output.kind == TALLY_POSITION
            ? tally_result_positions(result, output.name, positions, SAMPLE_CELLS, &error)
            : tally_result_read(result, output.name, &array, &error);
    require(!status || (status == TALLY_ERROR_RANGE && array.type == TALLY_I32) ||
            strstr(error.message, "do not record"));
  }
}

void use_result(const tally_plan *plan, tally_result *result) {
  read_outputs(plan, result);
  const int64_t size = tally_result_packed_size(result);
  char *bytes = malloc(2 * size);
  require(bytes && !tally_result_pack(result, bytes, size, NULL));
  tally_result_reset(result);
  require(!tally_result_unpack(result, bytes, size, NULL));
  require(!tally_result_pack(result, bytes + size, size, NULL) &&
          !memcmp(bytes, bytes + size, size));
  free(bytes);
  tally_error error;
  require(!tally_result_merge(result, result, &error) || strstr(error.message, "stages"));
  read_outputs(plan, result);
}
