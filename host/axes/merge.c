/* Merges a strip's lanes into the whole states of its cells. */
#include "host/axes/sweeper.h"
#include "ops/primitives.h"

/* One accumulator: its lanes from the first that is merged, and its state in the first cell. */
typedef struct merger {
  const tally_strip *strip;
  const tally_accumulator *accumulator;
  tally_strip_state from;
  tally_word *into;
} merger;

static tally_word word_of(const merger *m, int64_t word, int64_t lane) {
  return tally_strip_word(m->from, word)[lane];
}

static void merge_sums(merger m) {
  for (int64_t l = 0; l < m.strip->lanes; l++) {
    tally_sum *sum = (tally_sum *)(m.into + l * m.strip->cell_words);
    *sum = m.strip->carried ? tally_sum_merge(*sum, (tally_sum){word_of(&m, TALLY_SUM_HIGH, l).real,
                                                                word_of(&m, TALLY_SUM_LOW, l).real})
                            : tally_sum_add(*sum, word_of(&m, TALLY_SUM_PENDING, l).real);
  }
}

static void merge_ranges(merger m) {
  const tally_form form = {TALLY_RANGE, m.accumulator->form.real};
  for (int64_t l = 0; l < m.strip->lanes; l++) {
    const tally_word max = {word_of(&m, TALLY_RANGE_MAX, l).integer ^ tally_reversal(form.real)};
    const tally_word keys[] = {{tally_key(word_of(&m, TALLY_RANGE_MIN, l), form.real, false)},
                               {tally_key(max, form.real, true)}};
    tally_form_merge(&form, NULL, m.into + l * m.strip->cell_words, keys);
  }
}

/* `spare` has room for a state. */
static void merge_words(merger m, tally_word *spare) {
  const tally_form form = m.accumulator->form;
  const int nwords = tally_form_words(&form);
  for (int64_t l = 0; l < m.strip->lanes; l++) {
    for (int w = 0; w < nwords; w++) spare[w] = word_of(&m, w, l);
    tally_form_merge(&form, m.accumulator->pairs, m.into + l * m.strip->cell_words, spare);
  }
}

/* With positions, kept loops are not merged, so the strip's corner gives their indices. */
static void locate(const tally_sweeper *sweeper, const tally_strip *strip, int64_t lane,
                   int64_t rank, tally_word *index) {
  for (int d = 0; d < sweeper->plan->ndims; d++) {
    const int64_t pitch = sweeper->rank_pitch[d];
    int64_t offset = strip->corner.at[d] + (d == tally_lane_dimension(&sweeper->nest) ? lane : 0);
    if (pitch) offset = pitch == 1 ? rank : rank / pitch;
    rank -= offset * pitch;
    index[d].integer = sweeper->box.origin[d] + offset;
  }
}

static void merge_positions(const tally_sweeper *sweeper, merger m, int64_t first_rank,
                            tally_word *place) {
  const tally_form form = m.accumulator->form;
  place[TALLY_PLACE_FOUND].integer = 1;
  place[tally_place_block_id(form.ndims)].integer = sweeper->box.id;
  for (int64_t l = 0; l < m.strip->lanes; l++) {
    tally_word *state = m.into + l * m.strip->cell_words;
    const int64_t rank = word_of(&m, TALLY_BEST_RANK, l).integer;
    place[TALLY_PLACE_KEY] = word_of(&m, TALLY_BEST_KEY, l);
    if (rank == TALLY_NO_RANK || !tally_place_may_lose_to(state, place[TALLY_PLACE_KEY].integer))
      continue;
    locate(sweeper, m.strip, l, first_rank + rank, place + TALLY_PLACE_INDEX);
    for (int32_t e = 0; e < form.nextras; e++)
      place[tally_place_payload(form.ndims) + e] = word_of(&m, TALLY_BEST_PAYLOAD + e, l);
    tally_form_merge(&form, NULL, state, place);
  }
}

void tally_merge_lanes(const tally_sweeper *sweeper, const tally_strip *strip, int64_t lane,
                       int64_t rank) {
  tally_word *spare = sweeper->worker->states;
  for (const tally_feed *feed = sweeper->feeds;
       feed < sweeper->feeds + sweeper->plan->naccumulators; feed++) {
    const tally_form *form = &feed->accumulator->form;
    const merger m = {strip,
                      feed->accumulator,
                      {feed->state.words + lane, feed->state.room},
                      strip->cells + feed->accumulator->offset};
    if (form->primitive == TALLY_ADD && form->real)
      merge_sums(m);
    else if (form->primitive == TALLY_RANGE)
      merge_ranges(m);
    else if (form->primitive == TALLY_ARGMIN || form->primitive == TALLY_ARGMAX)
      merge_positions(sweeper, m, rank, spare);
    else
      merge_words(m, spare);
  }
}
