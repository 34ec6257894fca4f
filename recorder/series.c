#include "series.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int64_t count_edges(const tally_table_info *table, int d) {
  return table->dimension[d].edge_rows * (table->shape.extent[d] + 1);
}

/* Zeroed. One to spare gives even an empty table an address. */
static void *take(int64_t count, size_t size, bool *failed) {
  void *items = calloc(count + 1, size);
  *failed |= !items;
  return items;
}

tally_status tally_series_open(tally_series *series, const tally_plan *plan,
                               const tally_result *result, int32_t number, bool averaged,
                               tally_error *error) {
  TRY(tally_plan_output(plan, number, &series->output, error));
  TRY(tally_result_table(result, series->output.name, &series->table, error));
  for (int d = 0; d < series->table.shape.ndims; d++) {
    series->first_edge[d] = series->nedges;
    series->nedges += count_edges(&series->table, d);
  }
  const tally_kind kind = series->output.kind;
  const int64_t cells = series->table.shape.cells;
  bool failed = false;
  series->nreals = series->nedges + (kind == TALLY_POSITION ? 0 : cells);
  series->reals = take(series->nreals, sizeof *series->reals, &failed);
  series->edge_fields = take(series->nedges, sizeof *series->edge_fields, &failed);
  if (kind == TALLY_POSITION) series->positions = take(cells, sizeof *series->positions, &failed);
  if (kind == TALLY_INTEGER && !averaged) {
    series->high = take(cells, sizeof *series->high, &failed);
    series->low = take(cells, sizeof *series->low, &failed);
  }
  if (averaged) {
    series->totals.sums = take(series->nreals, sizeof(tally_running_sum), &failed);
    series->next.sums = take(series->nreals, sizeof(tally_running_sum), &failed);
  }
  return failed ? FAIL_MEMORY(error) : TALLY_OK;
}

void tally_series_close(tally_series *series) {
  free(series->reals);
  free(series->edge_fields);
  free(series->high);
  free(series->low);
  free(series->positions);
  free(series->totals.sums);
  free(series->next.sums);
}

static tally_status declare_index(tally_csv *csv, const char *name, int d, tally_error *error) {
  char suffix[32];
  snprintf(suffix, sizeof suffix, "%sindex%d", *name ? "." : "", d);
  return tally_csv_declare(csv, name, suffix, error);
}

static tally_status declare_dimension(const tally_dimension *dimension, tally_csv *csv,
                                      tally_error *error) {
  if (dimension->axis >= 0) return declare_index(csv, "", dimension->axis, error);
  if (!dimension->edge_rows) return tally_csv_declare(csv, dimension->name, "", error);
  TRY(tally_csv_declare(csv, dimension->name, ".bin", error));
  TRY(tally_csv_declare(csv, dimension->name, ".lo", error));
  return tally_csv_declare(csv, dimension->name, ".hi", error);
}

tally_status tally_series_declare(const tally_series *series, tally_csv *csv, tally_error *error) {
  const char *name = series->output.name;
  for (int d = 0; d < series->table.shape.ndims; d++)
    TRY(declare_dimension(&series->table.dimension[d], csv, error));
  TRY(tally_csv_declare(csv, name, series->positions ? ".block" : "", error));
  for (int d = 0; d < series->table.position_dims; d++) TRY(declare_index(csv, name, d, error));
  return TALLY_OK;
}

tally_status tally_series_read(tally_series *series, tally_result *result, tally_error *error) {
  const char *name = series->output.name;
  const int64_t cells = series->table.shape.cells;
  for (int d = 0; d < series->table.shape.ndims; d++)
    if (series->table.dimension[d].edge_rows)
      TRY(tally_result_edges(result, name, d, series->reals + series->first_edge[d],
                             count_edges(&series->table, d), error));
  if (series->positions)
    return tally_result_positions(result, name, series->positions, cells, error);
  if (series->high)
    TRY(tally_result_wide_cells(result, name, series->high, series->low, cells, error));
  return tally_result_read(result, name, &(tally_array){series->reals + series->nedges}, error);
}

void tally_series_format_edges(tally_series *series) {
  for (int64_t e = 0; e < series->nedges; e++)
    series->edge_fields[e] = tally_real_field(series->reals[e]);
}

static tally_field *fill_dimensions(const tally_series *series, int64_t cell, tally_field *field) {
  const tally_shape *shape = &series->table.shape;
  int64_t pitch = shape->cells;
  for (int d = 0; d < shape->ndims; d++) {
    const tally_dimension *dimension = &series->table.dimension[d];
    const int64_t row = dimension->edge_rows > 1 ? cell / pitch : 0;
    pitch /= shape->extent[d];
    const int64_t index = cell / pitch % shape->extent[d];
    *field++ = tally_integer_field(dimension->origin + index);
    if (!dimension->edge_rows) continue;
    const tally_field *edges = series->edge_fields + series->first_edge[d];
    *field++ = edges[row * (shape->extent[d] + 1) + index];
    *field++ = edges[row * (shape->extent[d] + 1) + index + 1];
  }
  return field;
}

/* An integer without a value is an empty field, and one beyond 2^106 is written as a real. */
static tally_field value_field(const tally_series *series, int64_t cell) {
  const double real = series->reals[series->nedges + cell];
  if (!series->high) return tally_real_field(real);
  if (series->high[cell] != INT64_MIN)
    return tally_wide_field(series->high[cell], series->low[cell]);
  return isnan(real) ? (tally_field){""} : tally_real_field(real);
}

tally_field *tally_series_fill(const tally_series *series, int64_t cell, tally_field *field) {
  field = fill_dimensions(series, cell, field);
  if (!series->positions) {
    *field++ = value_field(series, cell);
    return field;
  }
  const tally_position *position = &series->positions[cell];
  for (int d = -1; d < series->table.position_dims; d++)
    *field++ = position->found
                   ? tally_integer_field(d < 0 ? position->block_id : position->index[d])
                   : (tally_field){""};
  return field;
}
