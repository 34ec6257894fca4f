/* Adds a tile to a table: selects the elements that each accumulator takes, and hands them to its
 * primitive's tuned method or to the plain path. */
#include "host/calls/keys/table.h"

#include "jobs/inputs.h"

#include <string.h>

static bool reads_products(const tally_plan *plan) {
  for (int32_t n = plan->first[TALLY_PER_RESULT]; n < plan->first[TALLY_NLEVELS]; n++)
    if (plan->nodes[n].op == TALLY_OP_READING &&
        plan->readings[plan->nodes[n].source].kind == TALLY_READ_COVARIANCE)
      return true;
  return false;
}

void tally_keyed_table_open(tally_keyed_table *table, tally_suballocator *memory, bool cached) {
  const tally_plan *plan = table->plan;
  const int64_t ncolumns = tally_tile_columns(plan);
  int32_t most_extras = 0;
  table->methods = tally_keyed_methods_of(table->host);
  table->pending = tally_suballocate(memory, plan->naccumulators, sizeof(tally_word *));
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_form *form = &plan->accumulators[a].form;
    const tally_keyed_methods *methods = &table->methods[form->primitive];
    const int64_t words =
        cached && methods->table_words ? methods->table_words(form, table->ncells) : 0;
    tally_word *pending = tally_suballocate(memory, words, sizeof(tally_word));
    if (pending) table->pending[a] = words ? memset(pending, 0, words * sizeof *pending) : NULL;
    if (form->nextras > most_extras) most_extras = form->nextras;
  }
  table->reads_products = reads_products(plan);
  table->most_pending = tally_most_pending(table->ncells);
  table->picks = tally_suballocate(memory, table->tile, sizeof(int32_t));
  table->masked = tally_suballocate(memory, table->tile, sizeof(tally_word));
  table->run_cells = tally_suballocate(memory, table->tile, sizeof(tally_word));
  table->run_totals = tally_suballocate(memory, table->tile, sizeof(tally_word));
  table->extras = tally_suballocate(memory, most_extras, sizeof(tally_word *));
  table->spare = tally_suballocate(memory, plan->state_words + (int64_t)most_extras * TALLY_GROUP,
                                   sizeof(tally_word));
  table->selected = tally_suballocate(memory, (ncolumns + 1) * table->tile, sizeof(tally_word));
  table->few = tally_suballocate(memory, (ncolumns + 1) * table->tile, sizeof(tally_word));
  table->few_columns = tally_suballocate(memory, ncolumns, sizeof(tally_word *));
  table->selected_for = tally_suballocate(memory, ncolumns, sizeof(int64_t));
  if (memory->base) memset(table->selected_for, 0, ncolumns * sizeof(int64_t));
}

void tally_keyed_table_close(tally_keyed_table *table) {
  if (table->pending_elements) tally_keyed_sums_carry(table, true);
  for (int32_t a = 0; a < table->plan->naccumulators; a++) {
    const tally_keyed_methods *methods =
        &table->methods[table->plan->accumulators[a].form.primitive];
    if (table->pending[a] && methods->close) methods->close(table, a);
  }
}

/* The elements of a tile that have a cell and pass one mask. For a primitive that cannot pass over
 * the others, they are copied together, once for all the accumulators with that mask. */
typedef struct selection {
  const tally_keyed_tile *tile;
  int32_t mask;
  const tally_word *masked; /* the tile's cells, negative where the mask excludes */
  const tally_word *cells; /* those of the selected elements alone, or NULL until they are needed */
  int64_t count;
} selection;

static selection select_by(tally_keyed_table *table, const tally_keyed_tile *tile, int32_t mask) {
  if (mask == TALLY_NONE) return (selection){tile, mask, tile->cells};
  table->kernels->apply_mask(table->masked, tile->cells, tile->columns[table->plan->slot_of[mask]],
                             tile->count);
  return (selection){tile, mask, table->masked};
}

static void copy_together(tally_keyed_table *table, selection *s) {
  s->cells = s->masked;
  s->count = s->tile->count;
  if (!table->kernels->any_outside(s->masked, s->count, table->ncells)) return;
  tally_word *cells = table->selected + tally_tile_columns(table->plan) * table->tile;
  s->count = table->kernels->pick(table->picks, s->masked, s->count, table->ncells);
  table->kernels->take(cells, s->masked, table->picks, s->count);
  table->selections++;
  s->cells = cells;
}

static const tally_word *selected_column(tally_keyed_table *table, const selection *s,
                                         int32_t column) {
  if (s->count == s->tile->count) return s->tile->columns[column];
  tally_word *copy = table->selected + column * table->tile;
  if (table->selected_for[column] != table->selections)
    table->kernels->take(copy, s->tile->columns[column], table->picks, s->count);
  table->selected_for[column] = table->selections;
  return copy;
}

static tally_elements elements_of(tally_keyed_table *table, selection *s,
                                  const tally_accumulator *accumulator) {
  const tally_plan *plan = table->plan;
  const int32_t nextras = accumulator->form.nextras, value = accumulator->operands[TALLY_VALUE];
  if (!s->cells) copy_together(table, s);
  for (int32_t e = 0; e < nextras; e++)
    table->extras[e] =
        selected_column(table, s, plan->slot_of[accumulator->operands[TALLY_EXTRAS + e]]);
  const tally_word *positions[TALLY_MAX_DIMS + 1] = {0};
  const bool placed = tally_form_needs_position(&accumulator->form);
  for (int w = 0; placed && w <= plan->ndims; w++) {
    positions[w] = selected_column(table, s, tally_position_column(plan, w));
    assert(w < 2 || positions[w] - positions[w - 1] == positions[1] - positions[0]);
  }
  return (tally_elements){
      accumulator,
      s->count,
      .rows = 1,
      .values = value == TALLY_NONE ? NULL : selected_column(table, s, plan->slot_of[value]),
      .extras = table->extras,
      .positions = positions[0],
      .position_pitch = placed ? (int32_t)(positions[1] - positions[0]) : 0,
      .states = table->states + accumulator->offset,
      .cells = s->cells,
      .pitch = plan->state_words};
}

/* Returns whether it left any element out. */
static bool add_accumulator(tally_keyed_table *table, selection *s, int32_t a) {
  const tally_accumulator *accumulator = &table->plan->accumulators[a];
  const tally_keyed_methods *methods = &table->methods[accumulator->form.primitive];
  if (methods->add_tile) return methods->add_tile(table, a, s->tile, s->masked);
  if (table->pending[a]) {
    /* A mispredicted branch for each costs less than copying the others, up to this share. */
    const int64_t count = s->tile->count, few = count / 4;
    const int64_t outside = table->kernels->count_outside(s->masked, count, table->ncells);
    selection all = {s->tile, s->mask, s->masked, s->masked, count};
    const tally_elements elements = elements_of(table, outside <= few ? &all : s, accumulator);
    methods->add_selected(table, a, &elements);
    return outside > 0;
  }
  const tally_elements elements = elements_of(table, s, accumulator);
  if (methods->add_selected)
    methods->add_selected(table, a, &elements);
  else
    tally_add_plainly(&elements);
  return s->count < s->tile->count;
}

static void empty_new_states(tally_keyed_table *table, const tally_keyed_tile *tile) {
  const int64_t words = table->plan->state_words;
  for (int64_t i = 0; i < tile->count; i++) {
    const int64_t cell = tile->cells[i].integer;
    const uint64_t bit = UINT64_C(1) << (cell & 63);
    if (!tally_key_in_range(cell, table->ncells) || table->touched[cell >> 6] & bit) continue;
    table->touched[cell >> 6] |= bit;
    memcpy(table->states + cell * words, table->plan->empty_state, words * sizeof(tally_word));
  }
}

static bool add_tile(tally_keyed_table *table, const tally_keyed_tile *tile) {
  const tally_plan *plan = table->plan;
  selection s = select_by(table, tile, TALLY_NONE);
  bool left_out = plan->naccumulators == 0;
  assert(tile->count <= table->tile);
  if (table->pending_elements + tile->count > table->most_pending)
    tally_keyed_sums_carry(table, false);
  if (table->touched) empty_new_states(table, tile);
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const int32_t mask = plan->accumulators[a].operands[TALLY_MASK];
    if (mask != s.mask) s = select_by(table, tile, mask);
    left_out |= add_accumulator(table, &s, a);
  }
  if (table->pending_used) table->pending_elements += tile->count;
  return left_out;
}

/* Whether to drop the elements without a cell at once, to judge by a sample. In the later rounds of
 * a quantile that is nearly all of them. */
static bool few_have_cells(const tally_keyed_table *table, const tally_keyed_tile *tile) {
  enum { FEW = TALLY_SAMPLED_CELLS / 8 };
  return table->left_out && tile->count >= TALLY_SAMPLED_CELLS &&
         table->kernels->count_outside(tile->cells, TALLY_SAMPLED_CELLS, table->ncells) >=
             TALLY_SAMPLED_CELLS - FEW;
}

static void add_few(tally_keyed_table *table, const tally_keyed_tile *tile) {
  const tally_plan *plan = table->plan;
  const tally_keys_kernels *kernels = table->kernels;
  const int64_t count = kernels->pick_few(table->picks, tile->cells, tile->count, table->ncells);
  if (!count) return;
  const int32_t ncolumns =
      tally_needs_positions(plan) ? tally_tile_columns(plan) : tally_position_column(plan, 0);
  tally_word *copy = table->few;
  for (int32_t c = 0; c < ncolumns; c++, copy += table->tile) {
    kernels->take(copy, tile->columns[c], table->picks, count);
    table->few_columns[c] = copy;
  }
  kernels->take(copy, tile->cells, table->picks, count);
  add_tile(table, &(tally_keyed_tile){count, copy, table->few_columns, true});
}

bool tally_keyed_table_add(tally_keyed_table *table, const tally_keyed_tile *tile) {
  if (!few_have_cells(table, tile)) return table->left_out = add_tile(table, tile);
  add_few(table, tile);
  return true;
}
