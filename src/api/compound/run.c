/* Runs the stages of a compound plan. Before each, the host computes the intermediates that have
 * become known. A stage then takes one pass, and a further one for each round of its searches. */
#include "api/call.h"
#include "api/compound/parts.h"
#include "api/uploads.h"
#include "api/workspace.h"
#include "base/error.h"
#include "plan/evaluate.h"

#include <string.h>

typedef struct run {
  const tally_guarded *call;
  tally_result *result;
  const tally_compound *compound;
  int32_t completed; /* the parts that can be read */
  int32_t supplied;  /* the intermediates of the stages before this one have been computed */
} run;

/* ---- Intermediates ---- */

/* Writes one cell's row of an intermediate that holds edges. */
static void write_edges(const run *r, int32_t number, int64_t cell) {
  const tally_intermediate *own = &r->compound->intermediates[number];
  const tally_parts *parts = r->result->parts;
  const int64_t source = r->result->plain->nodes[own->node].source;
  const tally_edges *edges = &r->compound->edges[source];
  const tally_word *values = r->result->values;
  tally_word *row = parts->tables + parts->offsets[number] + cell * own->edges;
  for (int64_t k = 0; k < own->edges; k++)
    row[k].real = tally_edge(edges, values, values[edges->lo].real, values[edges->hi].real, k,
                             parts->edge_caches + r->compound->edge_caches[source]);
}

static tally_status compute(const run *r, int32_t number, tally_error *error) {
  const tally_result *result = r->result;
  const tally_intermediate *own = &r->compound->intermediates[number];
  const int32_t roots[] = {own->node, own->valid};
  const int32_t count = tally_list_needed(result->plain, roots, 2, result->needed);
  const tally_word *values = result->values;
  tally_cell cell = {0};
  for (int64_t c = 0; c < tally_intermediate_cells(r->compound, own, result->grid.cells); c++) {
    tally_cell_at(r->compound, own->table, c, &cell);
    tally_evaluate_cell(result, count, &cell);
    if (own->valid != TALLY_NONE && !values[own->valid].integer)
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "line %d, column %d: %s", own->line,
                        own->column, tally_requirement_text(own->requirement));
    if (own->edges)
      write_edges(r, number, c);
    else if (own->fetched)
      result->parts->tables[result->parts->offsets[number] + c] = values[own->node];
    else
      result->parts->params[own->param] =
          tally_value_of(values[own->node], result->plain->nodes[own->node].real);
  }
  return TALLY_OK;
}

/* Computes the intermediates that a stage may use, and first the parts that they read. */
static tally_status compute_before(run *r, int32_t stage, tally_error *error) {
  const tally_compound *c = r->compound;
  for (; r->completed < c->nparts && c->parts[r->completed].domain.stage < stage; r->completed++)
    tally_complete_part(r->result, r->completed);
  for (int32_t i = 0; i < c->nintermediates; i++)
    if (c->intermediates[i].stage >= r->supplied && c->intermediates[i].stage < stage)
      TALLY_TRY(compute(r, i, error));
  r->supplied = stage;
  return TALLY_OK;
}

/* Takes the tables to the target, and gives the parts their addresses. */
static tally_status upload(const run *r, tally_error *error) {
  const tally_parts *parts = r->result->parts;
  const void *uploaded = NULL;
  TALLY_TRY(tally_upload(r->call->backend, TALLY_UPLOAD_INTERMEDIATES, parts->tables,
                         parts->table_words * (int64_t)sizeof(tally_word), &uploaded, error));
  const tally_word *tables = uploaded;
  for (int32_t i = 0; i < r->compound->nintermediates; i++) {
    const tally_intermediate *own = &r->compound->intermediates[i];
    if (own->fetched)
      tally_point_at_table(parts->params + own->param, tables + parts->offsets[i],
                           tally_intermediate_words(r->compound, own, r->result->grid.cells));
  }
  for (int32_t p = 0; p < r->compound->nparts; p++)
    if (r->compound->parts[p].search) tally_search_locate(r->result, p, tables);
  return TALLY_OK;
}

/* Copies the caller's parameters, and sets those that number the cells of the kept axes. */
static void take_params(const run *r) {
  const tally_plan *plan = r->result->plain;
  const tally_grid *grid = &r->result->grid;
  tally_value *params = r->result->parts->params;
  for (const tally_binding *b = plan->bindings; b < plan->bindings + plan->nbindings; b++)
    params[b->param] = r->call->params[b->param];
  if (r->compound->axis_params == TALLY_NONE) return;
  params += r->compound->axis_params;
  memset(params, 0, (plan->ndims + 1) * sizeof *params);
  for (int a = 0; a < grid->naxes; a++) {
    params[grid->dimension[a]].integer = grid->pitch[a];
    params[plan->ndims].integer = tally_wrap_sub(params[plan->ndims].integer,
                                                 tally_wrap_mul(grid->origin[a], grid->pitch[a]));
  }
}

/* ---- Passes ---- */

/* The parts of a pass. */
typedef struct pass {
  int32_t first, end;
} pass;

static tally_status add_call(const run *r, pass p, tally_error *error) {
  TALLY_TRY(upload(r, error));
  tally_guarded call = *r->call;
  call.params = r->result->parts->params;
  return tally_reduce_parts(&call, r->result, p.first, p.end, error);
}

static tally_status add_chunks(run r, pass p, tally_chunks *chunks, tally_error *error) {
  r.call = &chunks->call;
  for (int64_t number = 0;; number++) {
    TALLY_TRY(tally_chunks_seek(chunks, number, r.result, error));
    if (!r.call->blocks) return TALLY_OK;
    TALLY_TRY(add_call(&r, p, error));
    tally_call_count(r.call->context, r.call->blocks);
  }
}

/* A pass of a result that was empty can be attempted again. */
static tally_status attempt(run *r, pass p, tally_chunks *chunks, tally_error *error) {
  tally_parts *parts = r->result->parts;
  TALLY_TRY(compute_before(r, r->compound->parts[p.first].domain.stage, error));
  for (int32_t n = p.first; n < p.end; n++) {
    if (r->compound->parts[n].search && parts->list[n].searching) tally_search_aim(r->result, n);
    if (r->compound->parts[n].search) tally_result_clear(parts->list[n].result);
  }
  tally_clear_offsets(r->result);
  return chunks ? add_chunks(*r, p, chunks, error) : add_call(r, p, error);
}

static tally_status run_pass(run *r, pass p, tally_merging merging, tally_error *error) {
  tally_status status = attempt(r, p, merging.chunks, error);
  if (!merging.merge) return status;
  tally_parts *parts = r->result->parts;
  if (tally_workspace_retries(r->call->context, status)) {
    for (int32_t n = p.first; n < p.end; n++) tally_result_clear(parts->list[n].result);
    status = attempt(r, p, merging.chunks, error);
  }
  parts->first_exchanged = p.first;
  parts->end_exchanged = p.end;
  parts->between_passes = true;
  status = merging.merge(merging.user, r->result, status, error);
  parts->between_passes = false;
  return status;
}

static tally_status run_stage(run *r, pass p, tally_merging merging, tally_error *error) {
  int32_t searches = p.end;
  while (searches > p.first && r->compound->parts[searches - 1].search)
    tally_search_begin(r->result, --searches);
  for (bool more = true; more; p.first = searches) {
    TALLY_TRY(run_pass(r, p, merging, error));
    more = false;
    for (int32_t n = searches; n < p.end; n++) {
      if (r->result->parts->list[n].searching) tally_search_narrow(r->result, n);
      more |= r->result->parts->list[n].searching;
    }
  }
  return TALLY_OK;
}

static tally_status run_all(run *r, tally_merging merging, tally_error *error) {
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a result with parts has a compound plan
  const tally_part *parts = r->compound->parts;
  take_params(r);
  tally_result_start(r->result, r->result->incoming_params);
  for (pass p = {0}; p.first < r->compound->nparts; p.first = p.end) {
    p.end = tally_pass_end(r->compound, p.first);
    if (!parts[p.first].domain.over) TALLY_TRY(run_stage(r, p, merging, error));
  }
  if (r->compound->nstages || !merging.merge) return TALLY_OK;
  return merging.merge(merging.user, r->result, TALLY_OK, error); /* for other ranks' failures */
}

/* One part may fail after another has been added to. So a result that holds something is copied
 * first, and put back. */
tally_status tally_run_stages(const tally_guarded *call, tally_result *result,
                              tally_merging merging, tally_error *error) {
  tally_context *context = call->context;
  const bool started = result->started;
  const int64_t bytes = result->parts->bytes;
  if (started && tally_is_staged(result->plain)) return tally_refuse_staged(error);
  if (started) {
    TALLY_TRY(tally_scratch_reserve(context, &context->result, bytes, error));
    memcpy(context->result.data, result, bytes);
  }
  int64_t *device_calls = &context->common.statistics.device_calls;
  const int64_t before = *device_calls;
  const tally_status status =
      run_all(&(run){call, result, result->plain->compound}, merging, error);
  *device_calls = before + (!status && *device_calls > before);
  if (status && started) memcpy(result, context->result.data, bytes);
  if (status && !started) tally_result_reset(result);
  return status;
}

tally_status tally_supply_intermediates(const tally_guarded *call, tally_result *result,
                                        tally_error *error) {
  run r = {call, result, result->plain->compound};
  TALLY_TRY(compute_before(&r, TALLY_MAX_STAGES + 1, error));
  return upload(&r, error);
}
