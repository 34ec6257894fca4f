/* Reads format 1. After its header come the value of each call parameter, and each cell's plain
 * state. It lacks the bounds of bins, the counts of positive weights in exact plans, and what
 * presets have gained. */
#include "api/packed/format.h"

static bool is_in_format_1(const tally_accumulator *accumulator) {
  return !accumulator->from_revision && !tally_counts_positive_weights(accumulator);
}

int64_t tally_format_1_words(const tally_result *result) {
  const tally_plan *plan = result->plain;
  int64_t words = FORMAT_1_HEADER_WORDS + plan->nbindings;
  for (int32_t a = 0; a < plan->naccumulators; a++)
    if (is_in_format_1(&plan->accumulators[a]))
      words += result->grid.cells * tally_form_words(&plan->accumulators[a].form);
  return words;
}

/* Migrates the minimum, maximum or position of a u64, such as `id & mask`. Format 1 ordered those
 * values as signed, while the plan now flips their top bit first. */
static void order_as_unsigned(const tally_plan *plan, const tally_accumulator *accumulator,
                              tally_word *state) {
  const int32_t value = accumulator->operands[TALLY_VALUE];
  if (value == TALLY_NONE || plan->nodes[value].op != TALLY_OP_FLIP) return;
  const tally_primitive primitive = accumulator->form.primitive;
  if ((primitive == TALLY_ARGMIN || primitive == TALLY_ARGMAX) &&
      state[TALLY_POSITION_FOUND].integer)
    state[TALLY_POSITION_CODE].integer ^= INT64_MIN;
  if (primitive == TALLY_RANGE && state[TALLY_RANGE_MIN].integer <= ~state[TALLY_RANGE_MAX].integer)
    for (int w = 0; w < TALLY_RANGE_WORDS; w++) state[w].integer ^= INT64_MIN;
}

/* Reads one cell from `word` on, and returns the word after it. Only positive weights gave a moment
 * in format 1, so a cell that holds anything counts as having had some. */
static int64_t get_format_1_cell(const tally_plan *plan, const unsigned char *bytes, int64_t word,
                                 tally_word *state) {
  const tally_accumulator *end = plan->accumulators + plan->naccumulators;
  bool holds_any = false;
  tally_states_empty(plan, state, 1);
  for (const tally_accumulator *a = plan->accumulators; a < end; a++) {
    if (!is_in_format_1(a)) continue;
    for (int32_t w = a->offset; w < a->offset + tally_form_words(&a->form); w++) {
      state[w].integer = (int64_t)get(bytes, word++);
      holds_any = holds_any || state[w].integer != plan->empty_state[w].integer;
    }
    order_as_unsigned(plan, a, state + a->offset);
  }
  for (const tally_accumulator *a = plan->accumulators; a < end; a++)
    if (tally_counts_positive_weights(a)) state[a->offset].integer = holds_any;
  return word;
}

void tally_unpack_format_1(tally_result *result, const unsigned char *bytes) {
  const tally_plan *plan = result->plan = result->plain;
  result->room = 0;
  int64_t word = FORMAT_1_HEADER_WORDS;
  for (int32_t b = 0; b < plan->nbindings; b++, word++) {
    const bool unknown =
        result->started && plan->bindings[b].in_bounds && !plan->bindings[b].in_outputs;
    result->params[b].integer = unknown ? TALLY_UNKNOWN_PARAM : (int64_t)get(bytes, word);
  }
  for (int64_t s = 0; s < tally_result_words(result); s += plan->state_words)
    word = get_format_1_cell(plan, bytes, word, result->state + s);
}
