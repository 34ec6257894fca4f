/* Empties and merges whole states of a plan, each of which holds all its accumulators. */
#include "plan/plan.h"

#include <string.h>

void tally_states_empty(const tally_plan *plan, tally_word *states, int64_t count) {
  enum { CACHED_WORDS = 1024 };
  const int64_t words = count * plan->state_words;
  if (!words) return;
  memcpy(states, plan->empty_state, plan->state_words * sizeof *states);
  /* Copies ever more of what is done, until that would leave the cache. */
  for (int64_t done = plan->state_words, step = done; done < words;) {
    const int64_t now = tally_min(step, words - done);
    memcpy(states + done, states, now * sizeof *states);
    done += now;
    if (step < CACHED_WORDS) step = done;
  }
}

void tally_state_merge(const tally_plan *plan, tally_word *into, const tally_word *from) {
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_accumulator *accumulator = &plan->accumulators[a];
    tally_form_merge(&accumulator->form, accumulator->pairs, into + accumulator->offset,
                     from + accumulator->offset);
  }
}
