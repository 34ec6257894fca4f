/* Describes each output's table: its shape, its axes and keys, and the edges of their bins. */
#include "api/call.h"
#include "api/compound/parts.h"
#include "base/error.h"
#include "base/fpstate.h"
#include "plan/evaluate.h"

#include <inttypes.h>
#include <stdlib.h>

/* An output, and its grid with some axes. */
typedef struct described {
  const tally_plan *plan;
  const tally_named_output *output;
  tally_grid grid;
} described;

static tally_status find(const tally_plan *plan, const tally_grid *axes, const char *name,
                         described *d, tally_error *error) {
  int32_t number = 0;
  TALLY_TRY(tally_find_output(&plan->output_names, name, &number, error));
  const tally_named_output *output = &plan->outputs[number];
  *d = (described){plan, output, tally_grid_of_output(plan, axes, output)};
  return TALLY_OK;
}

static const tally_plan_key *key_of(const described *d, int32_t dimension) {
  const tally_compound *c = d->plan->compound;
  const int32_t k = dimension - d->grid.naxes;
  return c ? &c->keys[c->tables[d->output->table].keys[k]] : &d->plan->keys[k];
}

static bool edges_need_data(const tally_plan *plan, const tally_edges *edges) {
  return tally_max(edges->lo, edges->hi) >= plan->first[TALLY_PER_RESULT];
}

static int64_t rows_of_edges(const described *d, int32_t dimension) {
  const tally_edges *edges = &key_of(d, dimension)->edges;
  if (!edges->spacing) return 0;
  if (!edges_need_data(d->plan, edges) || (!edges->table && !d->grid.naxes)) return 1;
  int64_t rows = 1;
  for (int32_t t = 0; t < dimension; t++) rows *= d->grid.extent[t];
  return rows;
}

static tally_table_info info_of(const described *d) {
  tally_table_info info = {tally_grid_shape(&d->grid)};
  if (d->output->kind == TALLY_POSITION)
    info.position_dims = tally_dimensions_of_position(d->plan, d->output);
  for (int32_t t = 0; t < d->grid.ndims; t++)
    info.dimension[t] =
        t < d->grid.naxes
            ? (tally_dimension){"", d->grid.dimension[t], d->grid.origin[t]}
            : (tally_dimension){key_of(d, t)->name, TALLY_NONE, .edge_rows = rows_of_edges(d, t)};
  return info;
}

tally_status tally_plan_table(const tally_plan *plan, const tally_axes *axes, const char *name,
                              tally_table_info *info, tally_error *error) {
  TALLY_REQUIRE(plan, error);
  TALLY_REQUIRE(info, error);
  tally_grid grid;
  described d;
  TALLY_TRY(tally_grid_make(plan, axes, NULL, &grid, error));
  TALLY_TRY(find(plan, &grid, name, &d, error));
  *info = info_of(&d);
  return TALLY_OK;
}

tally_status tally_result_table(const tally_result *result, const char *name,
                                tally_table_info *info, tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(info, error);
  described d;
  TALLY_TRY(find(result->plain, &result->grid, name, &d, error));
  *info = info_of(&d);
  return TALLY_OK;
}

static tally_status common_shape(const tally_plan *plan, const tally_grid *grid, tally_shape *shape,
                                 tally_error *error) {
  for (const tally_named_output *o = plan->outputs; o < plan->outputs + plan->noutputs; o++)
    if (o->table != plan->outputs->table)
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                        "outputs '%s' and '%s' have different keys, so there is no one shape; ask "
                        "for each with tally_plan_table or tally_result_table",
                        plan->outputs->name, o->name);
  const tally_grid own = tally_grid_of_output(plan, grid, plan->outputs);
  *shape = tally_grid_shape(&own);
  return TALLY_OK;
}

tally_status tally_plan_shape(const tally_plan *plan, const tally_axes *axes, tally_shape *shape,
                              tally_error *error) {
  TALLY_REQUIRE(plan, error);
  TALLY_REQUIRE(shape, error);
  tally_grid grid;
  TALLY_TRY(tally_grid_make(plan, axes, NULL, &grid, error));
  return common_shape(plan, &grid, shape, error);
}

tally_status tally_result_shape(const tally_result *result, tally_shape *shape,
                                tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(shape, error);
  return common_shape(result->plain, &result->grid, shape, error);
}

/* ---- Edges ---- */

static tally_status check_edges(const described *d, int32_t dimension, int64_t room,
                                tally_error *error) {
  if (dimension < d->grid.naxes || dimension >= d->grid.ndims ||
      !key_of(d, dimension)->edges.spacing)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "dimension %d of output '%s' has no edges: only a key that is a bin has "
                      "them, if its bounds do not come from columns or blocks",
                      dimension, d->output->name);
  const int64_t needed = rows_of_edges(d, dimension) * (d->grid.extent[dimension] + 1);
  if (room >= needed) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_CAPACITY,
                    "there are %" PRId64 " edges, and `count` is %" PRId64, needed, room);
}

static void write_row(const tally_plan_key *key, const tally_word *values, double *row) {
  const tally_edges *edges = &key->edges;
  const int outer = tally_outer_cells(edges->ends);
  const int64_t bins = values[edges->bins].integer;
  tally_write_edges(edges, values, values[edges->lo].real, values[edges->hi].real, row + outer,
                    key->count + 1 - outer);
  if (outer) row[0] = -INFINITY;
  if (outer && bins >= 0 && bins <= key->count - 2) row[bins + 2] = INFINITY;
}

static __attribute__((noinline)) void write_rows(tally_result *result, const described *d,
                                                 int32_t dimension, double *edges) {
  const tally_plan_key *key = key_of(d, dimension);
  if (!result->parts) {
    result->finished = false;
    tally_bind_words(d->plan, result->params, result->values);
    write_row(key, result->values, edges);
    return;
  }
  tally_finish_parts(result);
  const int32_t count =
      tally_list_needed(d->plan, (int32_t[]){key->edges.lo, key->edges.hi}, 2, result->needed);
  tally_cell cell = {0};
  for (int64_t row = 0; row < rows_of_edges(d, dimension); row++) {
    tally_cell_at(d->plan->compound, d->output->table, row * d->grid.pitch[dimension] * key->count,
                  &cell);
    tally_evaluate_cell(result, count, &cell);
    write_row(key, result->values, edges + row * (key->count + 1));
  }
}

tally_status tally_result_edges(tally_result *result, const char *name, int32_t dimension,
                                double *edges, int64_t count, tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(edges, error);
  described d;
  TALLY_TRY(find(result->plain, &result->grid, name, &d, error));
  TALLY_TRY(check_edges(&d, dimension, count, error));
  TALLY_TRY(tally_result_check_known(result, true, error));
  const tally_fpstate callers = tally_fpstate_enter();
  write_rows(result, &d, dimension, edges);
  tally_fpstate_leave(&callers);
  return TALLY_OK;
}

/* Binds only the parameters of bins, so that the others may be missing. */
static __attribute__((noinline)) tally_status write_planned_row(const described *d,
                                                                const tally_value *params,
                                                                int32_t dimension,
                                                                tally_word *values, double *edges,
                                                                tally_error *error) {
  const tally_plan *plan = d->plan;
  for (const tally_binding *b = plan->bindings; b < plan->bindings + plan->nbindings; b++)
    if (b->in_bounds) TALLY_TRY(tally_call_param(b, params, values + b->node, error));
  tally_evaluate_call(plan, values);
  const tally_node *bins = &plan->nodes[key_of(d, dimension)->edges.bins];
  for (; bins->op == TALLY_OP_REQUIRE; bins = &plan->nodes[bins->arg[0]])
    if (!values[bins->arg[1]].integer)
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "key '%s', with these parameters: %s",
                        key_of(d, dimension)->name,
                        tally_requirement_text((tally_requirement)bins->source));
  write_row(key_of(d, dimension), values, edges);
  return TALLY_OK;
}

tally_status tally_plan_edges(const tally_plan *plan, const tally_value *params, const char *name,
                              int32_t key, double *edges, int64_t count, tally_error *error) {
  TALLY_REQUIRE(plan, error);
  TALLY_REQUIRE(edges, error);
  tally_grid grid;
  described d;
  TALLY_TRY(tally_grid_make(plan, NULL, NULL, &grid, error));
  TALLY_TRY(find(plan, &grid, name, &d, error));
  TALLY_TRY(check_edges(&d, key, count, error));
  if (edges_need_data(plan, &key_of(&d, key)->edges))
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "the edges of key '%s' come from the data; reduce into a result, and use "
                      "tally_result_edges",
                      key_of(&d, key)->name);
  tally_word *values = calloc(plan->first[TALLY_PER_BLOCK], sizeof *values);
  if (!values) return TALLY_OUT_OF_MEMORY(error, "the edges");
  const tally_fpstate callers = tally_fpstate_enter();
  const tally_status status = write_planned_row(&d, params, key, values, edges, error);
  tally_fpstate_leave(&callers);
  free(values);
  return status;
}
