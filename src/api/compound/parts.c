/* Lays out, resets and merges the result of a compound plan. */
#include "api/compound/parts.h"

#include "base/error.h"
#include "plan/totals.h"

#include <string.h>

/* The grid of a part. That of a search has one more key, for the bins of its histogram. */
static tally_grid grid_of(const tally_compound *compound, const tally_part *part,
                          const tally_grid *axes, tally_part_result *own) {
  tally_grid grid = tally_grid_of_table(compound, axes, part->domain.table);
  *own = (tally_part_result){.cells = grid.cells};
  if (!part->search) return grid;
  own->bits = tally_search_bits(part->search, grid.cells, part->plan.state_words);
  tally_grid_add_key(&grid, (int64_t)part->search->count << own->bits);
  return grid;
}

static int64_t words_of(const tally_part *part, const tally_grid *grid) {
  return grid->cells * tally_extended(&part->plan)->state_words;
}

static int64_t place_intermediates(const tally_compound *compound, const tally_grid *axes,
                                   int64_t *offsets) {
  int64_t words = 0;
  for (int32_t i = 0; i < compound->nintermediates; i++) {
    const tally_intermediate *own = &compound->intermediates[i];
    if (offsets) offsets[i] = words;
    /* A table without cells still has a word, for tally_fetch. */
    if (own->fetched) words += tally_max(tally_intermediate_words(compound, own, axes->cells), 1);
  }
  return words;
}

tally_result *tally_compound_open(tally_suballocator *memory, const tally_plan *plan,
                                  const tally_grid *axes) {
  if (axes->naxes && plan->compound->along_axes) plan = plan->compound->along_axes;
  const tally_compound *compound = plan->compound;
  const int64_t start = memory->used;
  int64_t state_words = 0;
  for (const tally_part *part = compound->parts; part < compound->parts + compound->nparts;
       part++) {
    const tally_grid grid = grid_of(compound, part, axes, &(tally_part_result){0});
    if (!part->domain.over) state_words += words_of(part, &grid);
  }
  tally_result *result = tally_result_open(memory, plan, axes, state_words);
  tally_parts *kept = tally_suballocate(memory, 1, sizeof *kept);
  tally_parts parts = {tally_suballocate(memory, compound->nparts, sizeof *parts.list)};
  parts.params = tally_suballocate(memory, compound->nparams, sizeof *parts.params);
  parts.offsets = tally_suballocate(memory, compound->nintermediates, sizeof *parts.offsets);
  parts.table_words = place_intermediates(compound, axes, parts.offsets);

  int64_t next_state = 0;
  for (int32_t p = 0; p < compound->nparts; p++) {
    const tally_part *part = &compound->parts[p];
    tally_part_result own;
    const tally_grid grid = grid_of(compound, part, axes, &own);
    own.result = tally_result_open(memory, &part->plan, &grid,
                                   part->domain.over ? words_of(part, &grid) : 0);
    const int64_t nquantiles = part->search ? own.cells * part->search->count : 0;
    own.quantiles = tally_suballocate(memory, nquantiles, sizeof *own.quantiles);
    own.prefixes = parts.table_words;
    if (part->search && part->search->fetched) parts.table_words += tally_max(nquantiles, 1);
    if (!result) continue;
    parts.list[p] = own;
    if (part->domain.over) continue;
    own.result->state = result->state + next_state;
    next_state += words_of(part, &grid);
  }
  parts.tables = tally_suballocate(memory, parts.table_words, sizeof *parts.tables);
  parts.edge_caches = tally_suballocate(memory, compound->edge_cache_words, sizeof(double));
  parts.bytes = memory->used - start;
  if (!result) return NULL;
  memset(parts.tables, 0, parts.table_words * sizeof *parts.tables);
  memset(parts.edge_caches, 0, compound->edge_cache_words * sizeof(double));
  *(result->parts = kept) = parts;
  return result;
}

static size_t quantile_bytes(const tally_result *result, int32_t number) {
  const tally_search *search = tally_part_of(result, number)->search;
  return search ? result->parts->list[number].cells * search->count * sizeof(tally_quantile) : 0;
}

/* The parts of cells, and the histograms of searches, are emptied whenever they are used. */
void tally_parts_reset(const tally_result *result) {
  for (int32_t p = 0; p < result->plain->compound->nparts; p++) {
    const tally_part *part = tally_part_of(result, p);
    memset(result->parts->list[p].quantiles, 0, quantile_bytes(result, p));
    if (!part->domain.over && !part->search) tally_result_clear(result->parts->list[p].result);
  }
}

tally_status tally_refuse_staged(tally_error *error) {
  return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                    "the plan has several stages or a quantile, so it needs all its data in one "
                    "call, and its result can take no more; put all the blocks in one list, or "
                    "reset the result first, and across ranks use tally_mpi_run");
}

tally_status tally_parts_merge(const tally_result *into, const tally_result *from,
                               tally_error *error) {
  if (into->started && tally_is_staged(into->plain)) return tally_refuse_staged(error);
  for (int32_t p = 0; p < into->plain->compound->nparts; p++) {
    const tally_part_result *own = &into->parts->list[p];
    const tally_part_result *other = &from->parts->list[p];
    if (tally_part_of(into, p)->domain.over) continue;
    if (tally_part_of(into, p)->search) {
      memcpy(own->quantiles, other->quantiles, quantile_bytes(into, p));
      continue;
    }
    tally_result_extend(own->result);
    tally_result_absorb(own->result, other->result->plan, other->result->state,
                        other->result->params);
  }
  return TALLY_OK;
}
