/* Third and fourth moments by key. With the strategy `cached`, every cell has pending sums about
 * shifts of its own, which it renews by the rule in ops/moments.h. */
#include "host/calls/keys/table.h"

#include "ops/keys.h"

typedef struct pending_column {
  double shift, first, second, third, fourth;
} pending_column;

/* All zero is empty, and has no reach. The reach has the sign of the weights. */
typedef struct __attribute__((may_alias)) pending_cell {
  double reach, weight;
  int64_t terms;
  pending_column columns[];
} pending_cell;

int64_t tally_keyed_higher_words(const tally_form *form) {
  return (int64_t)((sizeof(pending_cell) + form->nextras * sizeof(pending_column)) /
                   sizeof(tally_word));
}

static void fold(const pending_cell *cell, int32_t ncolumns, tally_word *state) {
  if (!cell->terms) return;
  const tally_blend blend = tally_blend_of(state->real, cell->weight);
  for (int32_t c = 0; c < ncolumns; c++) {
    const pending_column s = cell->columns[c];
    tally_central_fold(tally_central_at(state, c), state->real, blend, s.shift,
                       (tally_powers){cell->weight, s.first, s.second, s.third, s.fourth});
  }
  *(tally_sum *)state = tally_weight_add(tally_sum_at(state), cell->weight);
}

/* Adds the pending sums and then element `i` to the state, and starts new sums about its means. */
static void add_to_state(pending_cell *cell, const tally_elements *e, int64_t i, double weight) {
  const tally_form *form = &e->accumulator->form;
  tally_word *state = e->states + e->cells[i].integer * e->pitch;
  fold(cell, form->nextras, state);
  tally_higher_state_add(form, NULL, state, tally_word_real(weight), (tally_element){e->extras, i});
  *cell = (pending_cell){.reach = TALLY_SHIFT_REACH * state->real};
  for (int32_t c = 0; c < form->nextras; c++)
    cell->columns[c] = (pending_column){tally_central_at(state, c)->mean.high};
}

/* False for a weight of the wrong sign, and for NaN. */
TALLY_INLINE bool has_room(const pending_cell *cell, double weight) {
  const double sign = copysign(1, cell->reach);
  return cell->terms < TALLY_MOST_POWER_TERMS && sign * weight >= 0 &&
         sign * (cell->weight + weight) <= sign * cell->reach;
}

void tally_keyed_higher_add(const tally_keyed_table *table, int32_t a,
                            const tally_elements *elements) {
  tally_word *pending = table->pending[a];
  if (!pending) {
    tally_add_plainly(elements);
    return;
  }
  const tally_elements e = *elements;
  const int32_t ncolumns = e.accumulator->form.nextras;
  const int64_t words = tally_keyed_higher_words(&e.accumulator->form), ncells = table->ncells;
  for (int64_t i = 0; i < e.count; i++) {
    if (!tally_key_in_range(e.cells[i].integer, ncells)) continue;
    pending_cell *cell = (pending_cell *)(pending + e.cells[i].integer * words);
    const double weight = e.values ? e.values[i].real : 1;
    if (__builtin_expect(!has_room(cell, weight), 0)) {
      add_to_state(cell, elements, i, weight);
      continue;
    }
    cell->weight += weight;
    cell->terms++;
    for (int32_t c = 0; c < ncolumns; c++) {
      pending_column *s = &cell->columns[c];
      const double d = e.extras[c][i].real - s->shift, wd = weight * d, wdd = wd * d;
      s->first += wd;
      s->second += wdd;
      s->third += wdd * d;
      s->fourth += wdd * d * d;
    }
  }
}

void tally_keyed_higher_close(tally_keyed_table *table, int32_t a) {
  const tally_accumulator *accumulator = &table->plan->accumulators[a];
  const int64_t words = tally_keyed_higher_words(&accumulator->form);
  for (int64_t c = 0; c < table->ncells; c++)
    fold((const pending_cell *)(table->pending[a] + c * words), accumulator->form.nextras,
         table->states + c * table->plan->state_words + accumulator->offset);
}
