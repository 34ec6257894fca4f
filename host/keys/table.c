#include "host/keys/table.h"

#include "host/exact/kernels.h"

#include <string.h>

/* Plain real sums join the compensated states after 16 elements for each cell, within these bounds.
 * The longest limits their rounding if all elements have one key. */
enum { ELEMENTS_PER_CELL = 16, FEWEST_PENDING = 4096, MOST_PENDING = 32768 };

/* With more cells, that would cost more than adding each element to its state. */
enum { MOST_PLAIN_CELLS = MOST_PENDING / 4 };

/* Runs of equal cells are totalled in registers from this many repeats in a glimpse: where there
 * are replicas, if the glimpse is all one run, and otherwise if runs have two elements on average.
 */
enum { RUNS_BEAT_REPLICAS = TALLY_GLIMPSE, RUNS_BEAT_STATES = TALLY_GLIMPSE / 2 };

/* A line more has the cell for what is left out, and keeps replicas in different sets of the cache.
 */
static int64_t replica_words(const tally_keyed_table *table) {
  return table->ncells + TALLY_LINE_BYTES / (int64_t)sizeof(tally_word);
}

int64_t tally_pending_bytes(const tally_plan *plan) {
  int64_t words = 0;
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_form *form = &plan->accumulators[a].form;
    words += form->primitive == TALLY_MOMENTS ? tally_pending_moments_words(form)
                                              : form->primitive == TALLY_ADD;
  }
  return words * (int64_t)sizeof(tally_word);
}

static int64_t pending_words(const tally_keyed_table *table, const tally_form *form) {
  if (form->primitive == TALLY_MOMENTS) return table->ncells * tally_pending_moments_words(form);
  if (form->primitive != TALLY_ADD || table->ncells > MOST_PLAIN_CELLS) return 0;
  return TALLY_REPLICAS * replica_words(table);
}

void tally_keyed_table_lay_out(tally_carver *memory, tally_keyed_table *table, bool cached) {
  const tally_plan *plan = table->plan;
  const int64_t width = tally_batch_width(plan);
  int32_t most_extras = 0;
  table->pending = tally_carve(memory, plan->naccumulators, sizeof(tally_word *));
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_form *form = &plan->accumulators[a].form;
    const int64_t words = cached ? pending_words(table, form) : 0;
    tally_word *pending = tally_carve(memory, words, sizeof(tally_word));
    if (pending) table->pending[a] = words ? memset(pending, 0, words * sizeof *pending) : NULL;
    if (form->nextras > most_extras) most_extras = form->nextras;
  }
  table->most_pending =
      tally_min(tally_max(table->ncells * ELEMENTS_PER_CELL, FEWEST_PENDING), MOST_PENDING);
  table->picks = tally_carve(memory, table->tile, sizeof(int32_t));
  table->masked = tally_carve(memory, table->tile, sizeof(tally_word));
  table->run_cells = tally_carve(memory, table->tile, sizeof(tally_word));
  table->run_totals = tally_carve(memory, table->tile, sizeof(tally_word));
  table->operands =
      tally_carve(memory, TALLY_EXTRAS + most_extras + plan->ndims + 1, sizeof(tally_word *));
  table->spare = tally_carve(memory, plan->state_words, sizeof(tally_word));
  table->selected = tally_carve(memory, (width + 1) * table->tile, sizeof(tally_word));
  table->selected_for = tally_carve(memory, width, sizeof(int64_t));
  if (table->selected_for) memset(table->selected_for, 0, width * sizeof(int64_t));
}

/* ---- Pending sums ---- */

static void fold_sums(const tally_keyed_table *table, int32_t a) {
  const tally_accumulator *accumulator = &table->plan->accumulators[a];
  const bool real = accumulator->form.real;
  tally_word *pending = table->pending[a];
  for (int r = 1; table->replicated && r < TALLY_REPLICAS; r++)
    table->kernels->drain[real](pending, pending + r * replica_words(table), table->ncells);
  table->kernels->drain_to_states[real](table->states + accumulator->offset,
                                        table->plan->state_words, pending, table->ncells);
}

static void fold_all_sums(tally_keyed_table *table) {
  for (int32_t a = 0; a < table->plan->naccumulators; a++)
    if (table->pending[a] && table->plan->accumulators[a].form.primitive == TALLY_ADD)
      fold_sums(table, a);
  table->pending_elements = 0;
  table->pending_used = table->replicated = false;
}

void tally_keyed_table_close(tally_keyed_table *table) {
  const tally_plan *plan = table->plan;
  if (table->pending_elements) fold_all_sums(table);
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_accumulator *accumulator = &plan->accumulators[a];
    if (!table->pending[a] || accumulator->form.primitive != TALLY_MOMENTS) continue;
    const int64_t words = tally_pending_moments_words(&accumulator->form);
    for (int64_t c = 0; c < table->ncells; c++)
      tally_fold_pending_moments(accumulator,
                                 table->states + c * plan->state_words + accumulator->offset,
                                 table->pending[a] + c * words, table->spare);
  }
}

/* ---- A batch ---- */

/* The elements of a batch that have a cell and pass one mask. Sums pass over the others. For other
 * accumulators they are copied together first, so that no work is spent on what is left out. */
typedef struct selection {
  const tally_batch *batch;
  int32_t mask;
  const tally_word *masked; /* the batch's cells, negative where the mask excludes */
  const tally_word *cells; /* those of the selected elements alone, or NULL until they are needed */
  int64_t count;
} selection;

static selection select_by(tally_keyed_table *table, const tally_batch *batch, int32_t mask) {
  if (mask == TALLY_NONE) return (selection){batch, mask, batch->cells};
  table->kernels->apply_mask(table->masked, batch->cells,
                             batch->columns[table->plan->slot_of[mask]], batch->count);
  return (selection){batch, mask, table->masked};
}

static void copy_together(tally_keyed_table *table, selection *s) {
  s->cells = s->masked;
  s->count = s->batch->count;
  if (!table->kernels->any_outside(s->masked, s->count, table->ncells)) return;
  tally_word *cells = table->selected + tally_batch_width(table->plan) * table->tile;
  s->count = table->kernels->pick(table->picks, s->masked, s->count, table->ncells);
  table->kernels->take(cells, s->masked, table->picks, s->count);
  table->selections++;
  s->cells = cells;
}

static const tally_word *selected_column(tally_keyed_table *table, const selection *s,
                                         int32_t column) {
  if (s->count == s->batch->count) return s->batch->columns[column];
  tally_word *copy = table->selected + column * table->tile;
  if (table->selected_for[column] != table->selections)
    table->kernels->take(copy, s->batch->columns[column], table->picks, s->count);
  table->selected_for[column] = table->selections;
  return copy;
}

static tally_selected feed_of(tally_keyed_table *table, const selection *s,
                              const tally_accumulator *accumulator) {
  const tally_plan *plan = table->plan;
  const int32_t noperands = TALLY_EXTRAS + accumulator->form.nextras;
  for (int32_t i = TALLY_VALUE; i < noperands; i++) {
    const int32_t node = accumulator->operands[i];
    table->operands[i] = node == TALLY_NONE ? NULL : selected_column(table, s, plan->slot_of[node]);
  }
  for (int w = 0; tally_is_position(&accumulator->form) && w <= plan->ndims; w++)
    table->operands[noperands + w] = selected_column(table, s, tally_place_column(plan, w));
  return (tally_selected){accumulator,
                          s->count,
                          s->cells,
                          table->operands,
                          table->operands + noperands,
                          table->states + accumulator->offset,
                          plan->state_words};
}

/* These two return whether they left any element out. */

static bool add_sums(tally_keyed_table *table, const selection *s, int32_t a) {
  const tally_keys_kernels *kernels = table->kernels;
  const tally_plan *plan = table->plan;
  const tally_accumulator *accumulator = &plan->accumulators[a];
  const bool real = accumulator->form.real;
  tally_scatter scatter = {s->masked,
                           s->batch->columns[plan->slot_of[accumulator->operands[TALLY_VALUE]]],
                           s->batch->count,
                           table->ncells,
                           table->states + accumulator->offset,
                           plan->state_words};
  const int32_t repeats = kernels->count_repeats(scatter.cells, scatter.count);
  if (repeats >= (table->pending[a] ? RUNS_BEAT_REPLICAS : RUNS_BEAT_STATES)) {
    scatter.count = kernels->total_runs[real](&scatter, table->run_cells, table->run_totals);
    scatter.cells = table->run_cells;
    scatter.values = table->run_totals;
  } else if (table->pending[a]) {
    const bool replicate = repeats >= TALLY_FREQUENT_REPEATS;
    table->replicated |= replicate;
    table->pending_used = true;
    scatter.sums = table->pending[a];
    return kernels->add_plain[real](&scatter, replicate ? replica_words(table) : 0);
  }
  return kernels->add_to_states[real](&scatter);
}

static bool add_others(tally_keyed_table *table, selection *s, int32_t a) {
  if (!s->cells) copy_together(table, s);
  const tally_selected feed = feed_of(table, s, &table->plan->accumulators[a]);
  const tally_form *form = &feed.accumulator->form;
  if (form->primitive == TALLY_EXACT)
    table->exact->scatter((tally_exact_cells){feed.states, feed.cells, feed.pitch},
                          feed.operands + TALLY_VALUE, tally_form_factors(form), feed.count);
  else if (table->pending[a])
    tally_scatter_moments(&feed, table->pending[a], table->spare);
  else
    tally_scatter_elements(&feed);
  return s->count < s->batch->count;
}

bool tally_keyed_table_add(tally_keyed_table *table, const tally_batch *batch) {
  const tally_plan *plan = table->plan;
  selection s = select_by(table, batch, TALLY_NONE);
  bool left_out = plan->naccumulators == 0;
  if (table->pending_elements + batch->count > table->most_pending) fold_all_sums(table);
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_accumulator *accumulator = &plan->accumulators[a];
    const int32_t mask = accumulator->operands[TALLY_MASK];
    if (mask != s.mask) s = select_by(table, batch, mask);
    left_out |= accumulator->form.primitive == TALLY_ADD ? add_sums(table, &s, a)
                                                         : add_others(table, &s, a);
  }
  if (table->pending_used) table->pending_elements += batch->count;
  return left_out;
}
