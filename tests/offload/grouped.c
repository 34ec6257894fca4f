#include "grouped.h"

#include <stdlib.h>

const char *const every_primitive =
    "s = sum(x); n = count(y > 0); low = min(y); d = 2 * std(y)\n"
    "sign = prod(if(y < 0, -1.0, 1.0)); p = argmax(x); q = at(p, y)";

enum { X, Y, K, COLUMNS };
enum { MOST_OUTPUTS = 8 };
static const int64_t sizes[COLUMNS] = {4, 8, 4};

static void add_box(const grouped *field, void *const *columns, const int64_t *origin,
                    int64_t number, tally_blocks *blocks) {
  const int64_t *extent = field->extent;
  const int64_t first = (origin[0] * extent[1] + origin[1]) * extent[2] + origin[2];
  int64_t strides[COLUMNS][3];
  tally_view views[COLUMNS];
  for (int c = 0; c < COLUMNS; c++) {
    strides[c][2] = sizes[c];
    strides[c][1] = strides[c][2] * extent[2];
    strides[c][0] = strides[c][1] * extent[1];
    views[c] = (tally_view){(char *)columns[c] + first * sizes[c], strides[c]};
  }
  tally_block block = {
      .id = number, .views = views, .params = &(tally_value){.integer = number % 3}};
  for (int d = 0; d < 3; d++) {
    const int64_t left = extent[d] - origin[d];
    block.origin[d] = origin[d];
    block.extent[d] = field->side && field->side < left ? field->side : left;
  }
  test_add_block(blocks, &block);
}

static tally_blocks *cut(const grouped *field, void *const *columns, tally_memory memory) {
  tally_blocks *blocks = test_blocks(field->schema, memory);
  const int64_t side = field->side ? field->side : INT32_MAX;
  int64_t number = 0;
  for (int64_t i = 0; i < field->extent[0]; i += side)
    for (int64_t j = 0; j < field->extent[1]; j += side)
      for (int64_t k = 0; k < field->extent[2]; k += side)
        add_box(field, columns, (int64_t[]){i, j, k}, number++, blocks);
  return blocks;
}

void grouped_create(grouped *field) {
  const int64_t count = field->extent[0] * field->extent[1] * field->extent[2];
  test_random random = {test_seed(count)};
  void *columns[COLUMNS];
  for (int c = 0; c < COLUMNS; c++) columns[c] = test_array(count, sizes[c]);
  for (int64_t i = 0; i < count; i++) {
    ((float *)columns[X])[i] = (float)test_random_between(&random, -50, 50);
    ((double *)columns[Y])[i] = (double)test_random_between(&random, -50, 50);
    ((int32_t *)columns[K])[i] = (int32_t)test_random_between(&random, 0, 6);
  }
  field->schema = test_schema(3, "x:f32 y k:i32", NULL, "level:i64");
  field->cpu = test_context_on("cpu", &(tally_context_options){.threads = 1});
  field->blocks = field->host_blocks = cut(field, columns, TALLY_HOST);
  if (field->streamed) return;
  for (int c = 0; c < COLUMNS; c++)
    columns[c] = test_upload(field->context, columns[c], count * sizes[c]);
  field->blocks = cut(field, columns, TALLY_DEVICE);
}

static void *poisoned(int64_t cells) {
  return memset(test_array(cells, sizeof(double)), 0x5a, cells * sizeof(double));
}

static void expect_cells(const grouped *field, const tally_array *got, const double *expected,
                         int64_t cells, int32_t output) {
  double *values = got->data;
  if (!field->host_outputs) {
    values = poisoned(cells);
    ASSERT_OK(tally_copy_out(field->context, values, got->data, cells * 8, &error));
  }
  for (int64_t c = 0; c < cells; c++) {
    if (values[c] == expected[c] || (isnan(values[c]) && isnan(expected[c])) ||
        fabs(values[c] - expected[c]) <= 1e-12 * (fabs(expected[c]) + 1))
      continue;
    cr_assert_fail("output %d, cell %" PRId64 ": %.17g, not %.17g\n%s", output, c, values[c],
                   expected[c], test_current_note());
  }
}

tally_statistics expect_table(const grouped *field, const char *text, const char *kept) {
  const tally_plan *plan = test_plan(field->schema, text);
  tally_axes axes = {.count = (int32_t)strlen(kept)};
  for (int a = 0; a < axes.count; a++) {
    axes.dimension[a] = kept[a] - '0';
    axes.extent[a] = field->extent[axes.dimension[a]];
  }
  tally_shape shape;
  ASSERT_OK(tally_plan_shape(plan, &axes, &shape, &error));
  tally_array got[MOST_OUTPUTS];
  tally_array expected[MOST_OUTPUTS];
  for (int32_t o = 0; o < tally_plan_output_count(plan); o++) {
    expected[o] = (tally_array){poisoned(shape.cells)};
    got[o] = (tally_array){poisoned(shape.cells)};
    if (!field->host_outputs)
      got[o] = (tally_array){test_upload(field->context, got[o].data, shape.cells * 8),
                             .memory = TALLY_DEVICE};
  }
  ASSERT_OK(tally_reduce_into(field->cpu, plan, field->host_blocks, NULL, &axes, expected, &error));
  const tally_statistics before = test_statistics(field->context);
  ASSERT_OK(tally_reduce_into(field->context, plan, field->blocks, NULL, &axes, got, &error));
  tally_statistics spent = test_statistics(field->context);
  cr_expect_eq(spent.device_calls, before.device_calls + 1);
  for (int32_t o = 0; o < tally_plan_output_count(plan); o++)
    expect_cells(field, &got[o], expected[o].data, shape.cells, o);
  spent.launches -= before.launches;
  spent.copies_to_device -= before.copies_to_device;
  spent.copies_to_host -= before.copies_to_host;
  spent.bytes_streamed -= before.bytes_streamed;
  spent.allocations -= before.allocations;
  return spent;
}

tally_context *forced_context(const char *strategy, tally_context_options options) {
  setenv("TALLY_STRATEGY", strategy, 1);
  tally_context *context = device_context(options);
  unsetenv("TALLY_STRATEGY");
  return context;
}
