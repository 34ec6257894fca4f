/* Moments by key, without a division for each element. Every cell has pending sums about shifts of
 * its own (kernels/keys/kernels.h), and renews those by the rule in ops/moments.h. */
#include "host/calls/keys/table.h"

#include <string.h>

int64_t tally_keyed_moments_words(const tally_form *form) {
  return tally_moment_rows_of(form->nextras, form->npairs).words;
}

/* A cell's pending words, by name. */
typedef struct pending_cell {
  double *reach, *shifts;
  double *weight, *sums;
  double *terms, *products;
} pending_cell;

TALLY_INLINE pending_cell pending_at(tally_word *pending, tally_form form, int64_t cell) {
  const tally_moment_rows rows = tally_moment_rows_of(form.nextras, form.npairs);
  double *shifts = &pending[cell * rows.words].real;
  double *sums = shifts + rows.sums, *products = shifts + rows.products;
  return (pending_cell){shifts, shifts + 1, sums, sums + 1, products, products + 1};
}

/* Merges a cell's pending sums into its state. */
TALLY_INLINE void fold(pending_cell cell, tally_form form, const tally_pair *pairs,
                       tally_sum *state, tally_sum *spare) {
  const double weight = *cell.weight;
  spare[0] = (tally_sum){weight, 0};
  for (int32_t c = 0; c < form.nextras; c++)
    spare[tally_moments_mean(c)] =
        tally_sum_of(cell.shifts[c], tally_moments_offset(weight, cell.sums[c]));
  for (int32_t p = 0; p < form.npairs; p++)
    spare[tally_moments_product(form.nextras, p)] =
        (tally_sum){tally_moments_centre(cell.products[p], cell.sums[pairs[p].a],
                                         tally_moments_offset(weight, cell.sums[pairs[p].b])),
                    0};
  tally_moments_merge(state, spare, form.nextras, form.npairs, pairs);
}

/* Starts new pending sums, about the means of the state. */
TALLY_INLINE void restart(pending_cell cell, tally_form form, const tally_sum *state) {
  memset(cell.reach, 0, tally_keyed_moments_words(&form) * sizeof(double));
  *cell.reach = TALLY_SHIFT_REACH * state[0].high;
  for (int32_t c = 0; c < form.nextras; c++) cell.shifts[c] = state[tally_moments_mean(c)].high;
}

/* Adds element `i`, after moving the shifts to the mean of it and the pending sums. That mean is
 * computed as a correction to the heavier one's, as in tally_blend_mean. `spare` has room for two
 * reals a column. */
TALLY_INLINE void add_about_new_shifts(pending_cell cell, tally_form form,
                                       const tally_elements *elements, int64_t i, double *spare) {
  const double held = *cell.weight;
  const double weight =
      tally_joining_weight(*cell.reach, elements->values ? elements->values[i].real : 1);
  const double total = held + weight;
  const bool heavier = tally_is_heavier(weight, held);
  double *moves = spare, *deviations = spare + form.nextras;
  for (int32_t c = 0; c < form.nextras; c++) {
    const double x = elements->extras[c][i].real, old = cell.shifts[c];
    const double base = heavier ? x : old;
    const double sum = cell.sums[c] + (heavier ? held * (old - x) : weight * (x - old));
    cell.shifts[c] = base + tally_moments_offset(total, sum);
    moves[c] = cell.shifts[c] - old;
    deviations[c] = x - cell.shifts[c];
  }
  for (int32_t p = 0; p < form.npairs; p++) {
    const tally_pair of = p < form.nextras ? (tally_pair){p, p} : elements->accumulator->pairs[p];
    const double moved_b = cell.sums[of.b] - held * moves[of.b];
    cell.products[p] += weight * deviations[of.a] * deviations[of.b] -
                        (cell.sums[of.a] * moves[of.b] + moved_b * moves[of.a]);
  }
  for (int32_t c = 0; c < form.nextras; c++)
    cell.sums[c] = (cell.sums[c] - held * moves[c]) + weight * deviations[c];
  *cell.weight = total;
  *cell.reach = TALLY_SHIFT_REACH * total;
  ++*cell.terms;
}

static tally_cell_moments moments_at(const tally_keyed_table *table, const tally_elements *e,
                                     tally_word *moments, int64_t pitch) {
  const int64_t bytes = table->ncells * pitch * (int64_t)sizeof *moments;
  return (tally_cell_moments){.accumulator = e->accumulator,
                              .cells = e->cells,
                              .weights = e->values,
                              .columns = e->extras,
                              .count = e->count,
                              .limit = table->ncells,
                              .moments = &moments->real,
                              .pitch = pitch,
                              .spare = &table->spare->high,
                              .far = bytes > table->host->cpu.l2_bytes};
}

TALLY_INLINE void add_to_pending(const tally_keyed_table *table, tally_word *pending,
                                 const tally_elements *e, tally_form form) {
  const tally_cell_moments scatter =
      moments_at(table, e, pending, tally_keyed_moments_words(&form));
  for (int64_t i = 0; (i = table->kernels->add_pending_moments(&scatter, i)) < e->count;) {
    const pending_cell cell = pending_at(pending, form, e->cells[i].integer);
    if (*cell.terms < TALLY_MOST_MOMENT_TERMS) {
      add_about_new_shifts(cell, form, e, i++, &table->spare->high);
      continue;
    }
    tally_sum *state = (tally_sum *)(e->states + e->cells[i].integer * e->pitch);
    fold(cell, form, e->accumulator->pairs, state, table->spare);
    restart(cell, form, state);
  }
}

TALLY_INLINE void fold_all(tally_keyed_table *table, int32_t a, tally_form form) {
  const tally_accumulator *accumulator = &table->plan->accumulators[a];
  tally_word *state = table->states + accumulator->offset;
  for (int64_t c = 0; c < table->ncells; c++, state += table->plan->state_words) {
    const pending_cell cell = pending_at(table->pending[a], form, c);
    if (*cell.terms != 0) fold(cell, form, accumulator->pairs, (tally_sum *)state, table->spare);
  }
}

/* Calls a function with a last argument of `form`, which is a constant if it is a common one. */
#define WITH_FORM(form, function, ...)                                                             \
  ((form).npairs == 1 ? function(__VA_ARGS__, (tally_form){.nextras = 1, .npairs = 1})             \
   : (form).nextras == 2 && (form).npairs == 3                                                     \
       ? function(__VA_ARGS__, (tally_form){.nextras = 2, .npairs = 3})                            \
       : function(__VA_ARGS__, form))

void tally_keyed_moments_add(const tally_keyed_table *table, int32_t a,
                             const tally_elements *elements) {
  const tally_form form = elements->accumulator->form;
  if (table->pending[a]) {
    WITH_FORM(form, add_to_pending, table, table->pending[a], elements);
    return;
  }
  const tally_cell_moments scatter = moments_at(table, elements, elements->states, elements->pitch);
  table->kernels->add_to_moments(&scatter, table->reads_products ? form.npairs : 0);
}

void tally_keyed_moments_close(tally_keyed_table *table, int32_t a) {
  WITH_FORM(table->plan->accumulators[a].form, fold_all, table, a);
}
