#include "host/keys/table.h"

#include <string.h>

/* Plain real sums join the compensated states after 16 elements for each cell, within these bounds.
 * The longest limits their rounding if all elements have one key. */
enum { ELEMENTS_PER_CELL = 16, FEWEST_PENDING = 4096, MOST_PENDING = 32768 };

/* With more cells, that would cost more than adding each element to its state. */
enum { MOST_PLAIN_CELLS = MOST_PENDING / 4 };

/* Runs of equal keys are totalled in registers if they are this long on average. */
enum { LONG_RUN = 12 };

/* A line more than the cells need keeps replicas in different sets of the cache. */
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
  table->most_pending = tally_op_IMIN(
      tally_op_IMAX(table->ncells * ELEMENTS_PER_CELL, FEWEST_PENDING, 0), MOST_PENDING, 0);
  table->picks = tally_carve(memory, table->tile, sizeof(int32_t));
  table->run_ends = tally_carve(memory, table->tile, sizeof(int32_t));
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
  table->replicated = false;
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

/* The elements of a batch that have a cell and pass one mask. Unless that is all of them, they are
 * copied together, so that no kernel needs a mask or does work for what is left out. */
typedef struct selection {
  const tally_batch *batch;
  int32_t mask;
  int64_t count;
  const tally_word *cells;
  tally_survey survey;
  bool runs_found;
} selection;

static selection select_by(tally_keyed_table *table, const tally_batch *batch, int32_t mask) {
  selection s = {batch, mask, batch->count, batch->cells, batch->survey};
  if (mask == TALLY_NONE && !batch->survey.outside) return s;
  const tally_word *values = mask == TALLY_NONE ? NULL : batch->columns[table->plan->slot_of[mask]];
  s.count = table->kernels->pick(table->picks, batch->cells, values, batch->count);
  if (s.count == batch->count || s.count == 0) return s;
  tally_word *cells = table->selected + tally_batch_width(table->plan) * table->tile;
  table->kernels->take(cells, batch->cells, table->picks, s.count);
  table->selections++;
  s.cells = cells;
  s.survey = table->kernels->survey(cells, s.count, table->ncells);
  return s;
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

static tally_feed feed_of(tally_keyed_table *table, const selection *s,
                          const tally_accumulator *accumulator) {
  const tally_plan *plan = table->plan;
  const int32_t noperands = TALLY_EXTRAS + accumulator->form.nextras;
  for (int32_t i = TALLY_VALUE; i < noperands; i++) {
    const int32_t node = accumulator->operands[i];
    table->operands[i] = node == TALLY_NONE ? NULL : selected_column(table, s, plan->slot_of[node]);
  }
  for (int w = 0; tally_is_position(&accumulator->form) && w <= plan->ndims; w++)
    table->operands[noperands + w] = selected_column(table, s, tally_place_column(plan, w));
  return (tally_feed){accumulator,
                      s->count,
                      s->cells,
                      table->operands,
                      table->operands + noperands,
                      table->states + accumulator->offset,
                      plan->state_words};
}

/* Returns whether they went to the pending sums. */
static bool add_sums(tally_keyed_table *table, selection *s, const tally_feed *feed,
                     tally_word *pending) {
  const tally_keys_kernels *kernels = table->kernels;
  const bool real = feed->accumulator->form.real;
  tally_scatter scatter = {s->cells, feed->operands[TALLY_VALUE], s->count, feed->states,
                           feed->pitch};
  const int64_t nruns = s->count - s->survey.repeats;
  if (nruns * LONG_RUN <= s->count) {
    if (nruns == 1) table->run_ends[0] = (int32_t)s->count;
    if (nruns > 1 && !s->runs_found) kernels->find_runs(table->run_ends, s->cells, s->count);
    s->runs_found = true;
    kernels->add_runs[real](&scatter, table->run_ends);
    return false;
  }
  if (!pending) {
    kernels->add_to_states[real](&scatter);
    return false;
  }
  const bool replicate = tally_survey_repeats(s->survey, s->count);
  scatter.sums = pending;
  kernels->add_plain[real](&scatter, replicate ? replica_words(table) : 0);
  table->replicated |= replicate;
  return true;
}

void tally_keyed_table_add(tally_keyed_table *table, const tally_batch *batch) {
  const tally_plan *plan = table->plan;
  selection s = {0};
  bool pends = false;
  if (table->pending_elements + batch->count > table->most_pending) fold_all_sums(table);
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_accumulator *accumulator = &plan->accumulators[a];
    const int32_t mask = accumulator->operands[TALLY_MASK];
    if (a == 0 || mask != s.mask) s = select_by(table, batch, mask);
    if (!s.count) continue;
    const tally_feed feed = feed_of(table, &s, accumulator);
    if (accumulator->form.primitive == TALLY_ADD)
      pends |= add_sums(table, &s, &feed, table->pending[a]);
    else if (table->pending[a])
      tally_scatter_moments(&feed, table->pending[a], table->spare);
    else
      tally_scatter_elements(&feed);
  }
  if (pends) table->pending_elements += batch->count;
}
