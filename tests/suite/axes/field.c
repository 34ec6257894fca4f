#include "axes/field.h"

#include <stdlib.h>

static const uint64_t signalling_nan = 0x7ff4000000000001;

void field_create(field *f, test_random *random) {
  f->schema = test_schema(f->ndims, f->columns ? f->columns : "x w n:i64", NULL, "label:i64");
  f->count = element_count(f->ndims, f->extent);
  f->x = test_array(f->count, sizeof *f->x);
  f->w = test_array(f->count, sizeof *f->w);
  f->n = test_array(f->count, sizeof *f->n);
  f->id = test_array(f->count, sizeof *f->id);
  for (int64_t i = 0; i < f->count; i++) {
    const uint64_t bits = test_random_bits(random);
    f->x[i] = (double)(bits % 256) / 4 - 32;
    f->w[i] = (double)((bits >> 16) % 8) / 4;
    f->n[i] = (int64_t)((bits >> 32) % 21) - 10;
  }
}

static array_layout layout_of(const field *f, int64_t size, test_random *random) {
  if (f->layout == AWKWARD) return random_layout(random, f->ndims, f->extent, size);
  const int64_t ghosts = f->layout == GHOSTED;
  array_layout layout = {.bytes = size};
  for (int k = 0; k < f->ndims; k++) {
    const int d = f->layout == C_ORDER ? f->ndims - 1 - k : k;
    layout.strides[d] = layout.bytes;
    layout.first += ghosts * layout.bytes;
    layout.bytes *= f->extent[d] + 2 * ghosts;
  }
  return layout;
}

/* Returns the address of the element at the origin. */
static const char *lay_out(field *f, int column, const array_layout *layout,
                           tally_context *context) {
  const tally_type type = f->schema->columns[column].type;
  double *reals = column == 0 ? f->x : f->w;
  uint64_t *words = test_array(layout->bytes / 8 + 1, sizeof *words);
  for (int64_t i = 0; i <= layout->bytes / 8; i++) words[i] = signalling_nan;
  char *first = (char *)words + layout->first;
  int64_t index[TALLY_MAX_DIMS] = {0};
  for (int64_t i = 0; i < f->count; i++, next_index(f->ndims, f->extent, index))
    store_element(first + offset_of(f->ndims, layout->strides, index), type, reals[i], f->n[i]);
  for (int64_t i = 0; i < f->count; i++, next_index(f->ndims, f->extent, index)) {
    const tally_value v = load_element(first + offset_of(f->ndims, layout->strides, index), type);
    if (is_real_type(type))
      reals[i] = v.real;
    else
      f->n[i] = v.integer;
  }
  return f->on_host ? first : (char *)test_upload(context, words, layout->bytes) + layout->first;
}

static int64_t side_of(const field *f, int d) { return f->side[d] ? f->side[d] : f->extent[d]; }

static void label_elements(field *f, const int64_t *boxes) {
  int64_t index[TALLY_MAX_DIMS] = {0};
  for (int64_t i = 0; i < f->count; i++, next_index(f->ndims, f->extent, index)) {
    f->id[i] = 0;
    for (int d = 0; d < f->ndims; d++) f->id[i] = f->id[i] * boxes[d] + index[d] / side_of(f, d);
  }
}

tally_blocks *field_blocks(field *f, tally_context *context, test_random *random) {
  array_layout layouts[3];
  const char *data[3];
  for (int c = 0; c < 3; c++) {
    layouts[c] = layout_of(f, (int64_t)test_type_size(f->schema->columns[c].type), random);
    data[c] = lay_out(f, c, &layouts[c], context);
  }
  int64_t boxes[TALLY_MAX_DIMS], box[TALLY_MAX_DIMS] = {0};
  for (int d = 0; d < f->ndims; d++) boxes[d] = (f->extent[d] - 1) / side_of(f, d) + 1;
  label_elements(f, boxes);

  tally_blocks *blocks =
      test_blocks(f->schema, f->on_host ? TALLY_HOST : test_info(context).memory);
  int64_t id = 0;
  do {
    tally_view views[3];
    tally_block block = {.id = id, .views = views, .params = &(tally_value){.integer = id}};
    int64_t corner[TALLY_MAX_DIMS];
    for (int d = 0; d < f->ndims; d++) {
      corner[d] = box[d] * side_of(f, d);
      block.origin[d] = f->origin[d] + corner[d];
      block.extent[d] = box[d] + 1 < boxes[d] ? side_of(f, d) : f->extent[d] - corner[d];
    }
    for (int c = 0; c < 3; c++)
      views[c] = (tally_view){data[c] + offset_of(f->ndims, layouts[c].strides, corner),
                              layouts[c].strides};
    test_add_block(blocks, &block);
    id++;
  } while (next_index(f->ndims, boxes, box));
  return blocks;
}

tally_axes field_axes(const field *f, const char *kept) {
  tally_axes axes = {.count = (int32_t)strlen(kept)};
  for (int a = 0; a < axes.count; a++) {
    const int d = axes.dimension[a] = kept[a] - '0';
    axes.origin[a] = f->origin[d];
    axes.extent[a] = f->extent[d];
  }
  return axes;
}

int64_t field_cell(const tally_axes *axes, const field *f, const int64_t *index) {
  int64_t cell = 0;
  for (int a = 0; a < axes->count; a++) {
    const int d = axes->dimension[a];
    cell = cell * axes->extent[a] + (f->origin[d] + index[d] - axes->origin[a]);
  }
  return cell;
}

static table empty_table(const tally_plan *plan, const tally_axes *axes) {
  table t = {plan, element_count(axes->count, axes->extent)};
  const int64_t count = t.cells * tally_plan_output_count(plan);
  t.values = memset(test_array(count, sizeof(double)), 0xf5, count * sizeof(double));
  return t;
}

table table_into(tally_context *context, const tally_plan *plan, const tally_blocks *blocks,
                 const tally_axes *axes) {
  const table t = empty_table(plan, axes);
  const int32_t noutputs = tally_plan_output_count(plan);
  const int64_t bytes = noutputs * t.cells * (int64_t)sizeof(double);
  double *on_target = test_upload(context, t.values, bytes);
  tally_array *arrays = test_array(noutputs, sizeof *arrays);
  for (int32_t k = 0; k < noutputs; k++) {
    tally_output output;
    ASSERT_OK(tally_plan_output(plan, k, &output, &error));
    arrays[k] = (tally_array){on_target + k * t.cells, .memory = test_info(context).memory,
                              .name = output.name};
  }
  ASSERT_OK(tally_reduce_into(context, plan, blocks, NULL, axes, arrays, &error));
  ASSERT_OK(tally_copy_out(context, t.values, on_target, bytes, &error));
  return t;
}

static double number_of(const tally_position *position, const field *f, const tally_axes *axes) {
  if (!position->found) return -1;
  int64_t number = 0, element = 0;
  for (int d = 0; d < f->ndims; d++) {
    bool kept = false;
    for (int a = 0; a < axes->count; a++) kept = kept || axes->dimension[a] == d;
    const int64_t index = position->index[d] - f->origin[d];
    if (index < 0 || index >= f->extent[d]) return NAN;
    if (!kept) number = number * f->extent[d] + index;
    element = element * f->extent[d] + index;
  }
  return position->block_id == f->id[element] ? (double)number : NAN;
}

static void read_positions(tally_result *result, const char *name, const field *f,
                           const tally_axes *axes, double *numbers, int64_t cells) {
  tally_position *positions = test_array(cells, sizeof *positions);
  ASSERT_OK(tally_result_positions(result, name, positions, cells, &error));
  for (int64_t c = 0; c < cells; c++) {
    for (int d = 0; d < f->ndims; d++) positions[c].index[d] -= f->origin[d];
    const bool in_its_cell = !positions[c].found || field_cell(axes, f, positions[c].index) == c;
    for (int d = 0; d < f->ndims; d++) positions[c].index[d] += f->origin[d];
    numbers[c] = in_its_cell ? number_of(&positions[c], f, axes) : NAN;
  }
}

table table_of_result(const tally_plan *plan, tally_result *result, const field *f,
                      const tally_axes *axes) {
  const table t = empty_table(plan, axes);
  for (int32_t k = 0; k < tally_plan_output_count(plan); k++) {
    tally_output output;
    ASSERT_OK(tally_plan_output(plan, k, &output, &error));
    double *values = t.values + k * t.cells;
    if (output.kind == TALLY_POSITION)
      read_positions(result, output.name, f, axes, values, t.cells);
    else
      ASSERT_OK(tally_result_read(result, output.name, &(tally_array){values}, &error));
  }
  return t;
}

const double *table_output(const table *t, const char *name) {
  tally_output output;
  int32_t k = 0;
  do ASSERT_OK(tally_plan_output(t->plan, k++, &output, &error));
  while (strcmp(output.name, name) != 0);
  return t->values + (k - 1) * t->cells;
}

static void destroy_result(void *owner, void *result) {
  (void)owner;
  tally_result_destroy(result);
}

tally_result *table_result(const tally_plan *plan, const tally_axes *axes) {
  tally_result *result = NULL;
  ASSERT_OK(tally_result_create_table(plan, axes, &result, &error));
  test_defer(destroy_result, NULL, result);
  return result;
}

static const char *const cpu_strategies[] = {"",       "runs",  "along,split", "across",
                                             "folded", "split", "runs,split",  "cells,split"};
static const char *const device_strategies[] = {"",
                                                "by_line",
                                                "along_lines",
                                                "across_lines",
                                                "along_lines,cut_lines",
                                                "across_lines,cut_lines,joined",
                                                "by_line,joined"};

int strategy_count(void) {
  return test_on_cpu() ? COUNT_OF(cpu_strategies) : COUNT_OF(device_strategies);
}

const char *strategy_name(int number) {
  return (test_on_cpu() ? cpu_strategies : device_strategies)[number % strategy_count()];
}

tally_context *context_with_strategy(const char *strategy, int threads) {
  setenv("TALLY_STRATEGY", strategy, 1);
  tally_context *context = test_context(&(tally_context_options){.threads = threads});
  unsetenv("TALLY_STRATEGY");
  return context;
}
