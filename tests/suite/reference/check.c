#include "reference/check.h"

#include "reference/answer.h"

enum { POISON = 0xa5, VALUE_BYTES = 8 };

/* The box that bounds the blocks, as axes that keep every dimension. */
static tally_axes bounds_of(const dataset *data) {
  tally_axes bounds = {data->schema->ndims};
  for (int d = 0; d < bounds.count; d++) {
    int64_t low = INT32_MAX, end = INT32_MIN;
    for (const tally_block *b = data->list; b < data->list + data->nblocks; b++) {
      if (b->origin[d] < low) low = b->origin[d];
      if (b->origin[d] + b->extent[d] > end) end = b->origin[d] + b->extent[d];
    }
    bounds.dimension[d] = d, bounds.origin[d] = low, bounds.extent[d] = end - low;
  }
  return bounds;
}

tally_axes kept_axes(const dataset *data, const char *kept) {
  const tally_axes bounds = bounds_of(data);
  tally_axes axes = {(int32_t)strlen(kept)};
  for (int a = 0; a < axes.count; a++) {
    const int d = axes.dimension[a] = kept[a] - '0';
    axes.origin[a] = bounds.origin[d], axes.extent[a] = bounds.extent[d];
  }
  return axes;
}

/* Gives positions the numbers that tally_reduce_into writes: in C order over the reduced
 * dimensions. */
static void number_positions(const query *asked, answer *answers, int64_t cells) {
  const tally_axes bounds = bounds_of(asked->data);
  bool is_kept[TALLY_MAX_DIMS] = {0};
  for (int a = 0; a < asked->axes.count; a++) is_kept[asked->axes.dimension[a]] = true;
  for (answer *a = answers; a < answers + cells; a++) {
    int64_t number = a->winner ? 0 : -1;
    for (int d = 0; a->winner && d < bounds.count; d++)
      if (!is_kept[d])
        number = number * bounds.extent[d] + a->winner->position.index[d] - bounds.origin[d];
    a->value = (tally_value){(double)number, number};
  }
}

static bool agrees(double got, const answer *right) {
  if (right->tolerance == ANY_VALUE) return true;
  if (isnan(right->value.real)) return test_bits(got) == 0x7ff8000000000000U;
  if (right->tolerance == ALL_BITS || isinf(right->value.real))
    return test_bits(got) == test_bits(right->value.real);
  return fabs(got - right->value.real) <= right->tolerance;
}

static const char *values_fault(const tally_array *got, const answer *answers, int64_t cells) {
  const double *reals = got->data;
  const int64_t *integers = got->data;
  for (int64_t c = 0; c < cells; c++) {
    const tally_value right = answers[c].value;
    if (got->type == TALLY_F64 && !agrees(reals[c], &answers[c]))
      return test_format("%s[%" PRId64 "] is %.17g, not %.17g", got->name, c, reals[c], right.real);
    if (got->type == TALLY_I64 && integers[c] != right.integer)
      return test_format("%s[%" PRId64 "] is %" PRId64 ", not %" PRId64, got->name, c, integers[c],
                         right.integer);
  }
  return NULL;
}

static const char *positions_fault(tally_result *result, const char *name, const answer *answers,
                                   int64_t cells) {
  tally_position *got = test_array(cells, sizeof *got);
  ASSERT_OK(tally_result_positions(result, name, memset(got, POISON, cells * sizeof *got), cells,
                                   &error));
  for (int64_t c = 0; c < cells; c++) {
    const tally_position right =
        answers[c].winner ? answers[c].winner->position : (tally_position){0};
    if (memcmp(&got[c], &right, sizeof right) != 0)
      return test_format("%s[%" PRId64 "] is (%s), not (%s)", name, c, test_position_text(&got[c]),
                         test_position_text(&right));
  }
  return NULL;
}

static tally_array poisoned_array(const query *asked, const tally_output *output, int64_t cells) {
  return (tally_array){memset(test_array(cells, VALUE_BYTES), POISON, cells * VALUE_BYTES),
                       .type =
                           output->kind == TALLY_REAL || asked->as_reals ? TALLY_F64 : TALLY_I64,
                       .name = output->name};
}

static bool is_whole(const tally_result *result, const char *name) {
  tally_table_info info;
  ASSERT_OK(tally_result_table(result, name, &info, &error));
  return info.shape.ndims == 0;
}

static const char *result_fault(const query *asked, tally_result *result,
                                const tally_output *output, const answer *answers, int64_t cells) {
  if (output->kind == TALLY_POSITION) return positions_fault(result, output->name, answers, cells);
  if (answers->is_total && is_whole(result, output->name)) /* it may overflow */
    return test_total_fault(result, output->name, answers->value.integer, answers->value.real);
  tally_array array = poisoned_array(asked, output, cells);
  if (is_whole(result, output->name) && isnan(answers->value.real))
    array.type = TALLY_F64; /* no integer has this value */
  for (int64_t c = 0; c < cells; c++)
    if (answers[c].is_total && !(fabs(answers[c].value.real) < 0x1p63)) {
      EXPECT_ERROR(tally_result_read(result, output->name, &array, &error), TALLY_ERROR_RANGE,
                   "overflows");
      return NULL;
    }
  ASSERT_OK(tally_result_read(result, output->name, &array, &error));
  return values_fault(&array, answers, cells);
}

/* Returns host copies of the arrays, which lie on the target for the call. */
static tally_array *reduce_into_arrays(const query *asked, const tally_plan *plan, int64_t cells) {
  const dataset *data = asked->data;
  const int32_t noutputs = tally_plan_output_count(plan);
  tally_array *arrays = test_array(noutputs, sizeof *arrays);
  for (int32_t o = 0; o < noutputs; o++) {
    tally_output output;
    ASSERT_OK(tally_plan_output(plan, o, &output, &error));
    arrays[o] = poisoned_array(asked, &output, cells);
    arrays[o].data = test_upload(data->context, arrays[o].data, cells * VALUE_BYTES);
    arrays[o].memory = test_info(data->context).memory;
  }
  ASSERT_OK(tally_reduce_into(data->context, plan, data->blocks, data->params, &asked->axes, arrays,
                              &error));
  for (int32_t o = 0; o < noutputs; o++)
    arrays[o].data = test_download(data->context, arrays[o].data, cells * VALUE_BYTES);
  return arrays;
}

/* `result` may be NULL. */
static void check(const query *asked, const tally_plan *plan, bool into_arrays,
                  tally_result *result) {
  const size_t mark = test_mark();
  const parsed_plan parsed = parse_plan(asked->data->schema, asked->text);
  const grouped_data groups = group_by_cell(asked->data, &parsed, &asked->axes);
  const tally_array *arrays = into_arrays ? reduce_into_arrays(asked, plan, groups.cells) : NULL;
  const char *fault = NULL;
  for (int32_t o = 0; o < tally_plan_output_count(plan) && !fault; o++) {
    tally_output output;
    ASSERT_OK(tally_plan_output(plan, o, &output, &error));
    const definition *wanted = definition_of(&parsed, output.name);
    answer *answers = answers_of(&parsed, wanted, &groups);
    if (output.kind == TALLY_POSITION) number_positions(asked, answers, groups.cells);
    if ((output.kind == TALLY_REAL) != wanted->value->is_real)
      fault = test_format("%s is of the wrong kind", output.name);
    if (!fault && arrays) fault = values_fault(&arrays[o], answers, groups.cells);
    if (!fault && result) fault = result_fault(asked, result, &output, answers, groups.cells);
  }
  if (fault)
    fault = test_format("%s\nwith %d axes kept, of the plan\n%s\nand data %s", fault,
                        asked->axes.count, asked->text, asked->data->description.string);
  EXPECT_NO_FAULT(fault);
  test_release(mark);
}

void check_result(const query *asked, const tally_plan *plan, tally_result *result) {
  check(asked, plan, false, result);
}

void check_reduction(const query *asked, int destinations) {
  const size_t mark = test_mark();
  const dataset *data = asked->data;
  const tally_plan *plan = test_plan_with(data->schema, asked->text, &asked->options);
  tally_result *result = destinations & INTO_RESULT ? test_result_along(plan, &asked->axes) : NULL;
  if (result) test_reduce(data->context, data->blocks, data->params, result);
  check(asked, plan, destinations & INTO_ARRAYS, result);
  test_release(mark);
}
