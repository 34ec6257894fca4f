/* Sums by key. An addition to memory waits for the last one to the same place, so each tile is
 * added in the way that suits how often its first cells repeat:
 *
 *   in long runs   each run is totalled in registers, and then added once
 *   often          neighbouring elements go to different replicas of the pending sums
 *   seldom         to the first replica
 *
 * A larger or sparser table has no replicas. Its pending sums are the `low` words of its states,
 * which are then loose. In a very large one, each element is added to its state with compensation.
 */
#include "host/calls/keys/table.h"

/* Pending sums are uncompensated. They join the compensated states after 16 elements for each cell,
 * within these bounds. The upper one limits their rounding if all elements have one key. */
enum { ELEMENTS_PER_CELL = 16, FEWEST_PENDING = 4096, MOST_PENDING = 32768 };

/* With more cells than these, carrying the replicas, or renormalising the states, would cost more
 * than it saves. */
enum { MOST_REPLICATED_CELLS = MOST_PENDING / 4, MOST_PENDING_CELLS = MOST_PENDING };

/* Runs are totalled from this many repeats among the sampled cells. They beat replicas if the
 * sample is all one run, and beat adding to states if runs have two elements on average. */
enum { RUNS_BEAT_REPLICAS = TALLY_SAMPLED_CELLS, RUNS_BEAT_STATES = TALLY_SAMPLED_CELLS / 2 };

/* A replica starts with a further cache line. That holds cell -1, for the elements that are left
 * out, and keeps the replicas in different sets of the cache. */
enum { SPARE_WORDS = TALLY_LINE_BYTES / sizeof(tally_word) };

static int64_t replica_words(int64_t ncells) { return SPARE_WORDS + ncells; }

int64_t tally_keyed_sums_words(const tally_form *form, int64_t ncells) {
  (void)form;
  return ncells > MOST_REPLICATED_CELLS ? 0 : TALLY_REPLICAS * replica_words(ncells);
}

int64_t tally_most_pending(int64_t ncells) {
  return tally_min(tally_max(ncells * ELEMENTS_PER_CELL, FEWEST_PENDING), MOST_PENDING);
}

void tally_keyed_sums_carry(tally_keyed_table *table, bool last) {
  const tally_plan *plan = table->plan;
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_accumulator *accumulator = &plan->accumulators[a];
    const bool real = accumulator->form.real;
    tally_word *pending = table->pending[a];
    if (accumulator->form.primitive != TALLY_ADD) continue;
    if (!pending && real && !last)
      table->kernels->renormalise(table->states + accumulator->offset, plan->state_words,
                                  table->ncells);
    if (!pending) continue;
    pending += SPARE_WORDS;
    for (int r = 1; table->replicated && r < TALLY_REPLICAS; r++)
      table->kernels->drain[real](pending, pending + r * replica_words(table->ncells),
                                  table->ncells);
    table->kernels->drain_to_states[real](table->states + accumulator->offset, plan->state_words,
                                          pending, table->ncells);
  }
  table->pending_elements = 0;
  table->pending_used = table->replicated = false;
}

bool tally_keyed_sums_add(tally_keyed_table *table, int32_t a, const tally_keyed_tile *tile,
                          const tally_word *cells) {
  const tally_keys_kernels *kernels = table->kernels;
  const tally_plan *plan = table->plan;
  const tally_accumulator *accumulator = &plan->accumulators[a];
  const bool real = accumulator->form.real;
  tally_cell_values terms = {cells,
                             tile->columns[plan->slot_of[accumulator->operands[TALLY_VALUE]]],
                             tile->count,
                             table->ncells,
                             table->states + accumulator->offset,
                             plan->state_words,
                             tile->checked};
  const int32_t repeats = kernels->count_repeats(terms.cells, terms.count);
  if (repeats >= (table->pending[a] ? RUNS_BEAT_REPLICAS : RUNS_BEAT_STATES)) {
    terms.count = kernels->total_runs[real](&terms, table->run_cells, table->run_totals);
    terms.cells = table->run_cells;
    terms.values = table->run_totals;
  } else if (table->pending[a]) {
    const bool replicate = repeats >= TALLY_FREQUENT_REPEATS;
    table->replicated |= replicate;
    table->pending_used = true;
    terms.sums = table->pending[a] + SPARE_WORDS;
    terms.pitch = 1;
    return kernels->add_pending[real](&terms, replicate ? replica_words(table->ncells) : 0);
  } else if (table->ncells <= MOST_PENDING_CELLS && !table->shared && !table->touched) {
    table->pending_used = true;
    terms.sums += real;
    return kernels->add_pending[real](&terms, 0);
  }
  return kernels->add_to_states[real](&terms);
}
