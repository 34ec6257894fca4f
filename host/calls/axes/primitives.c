/* The table of the primitives that are tuned for bands: how many words a lane takes, and how lanes
 * merge into whole states. Their kernels are listed by primitive in kernels/axes/. */
#include "host/calls/axes/call.h"

/* One accumulator: its lanes from the first that is merged, and its state in the first cell. */
typedef struct merger {
  const tally_axes_thread *thread;
  const tally_band *band;
  const tally_accumulator *accumulator;
  tally_band_state from;
  tally_word *into;
  int64_t first_rank;
} merger;

static tally_word word_of(const merger *m, int64_t word, int64_t lane) {
  return tally_band_word(m->from, word)[lane];
}

/* For a primitive whose lanes have the words of its state. */
static void merge_words(merger m) {
  tally_word *spare = m.thread->spare;
  const tally_form form = m.accumulator->form;
  const int nwords = tally_form_words(&form);
  for (int64_t l = 0; l < m.band->lanes; l++) {
    for (int w = 0; w < nwords; w++) spare[w] = word_of(&m, w, l);
    tally_form_merge(&form, m.accumulator->pairs, m.into + l * m.band->cell_words, spare);
  }
}

static int64_t state_words(const tally_form *form) { return tally_form_words(form); }

static int64_t sum_words(const tally_form *form) { return form->real ? TALLY_SUM_WORDS : 1; }

static void merge_sums(merger m) {
  if (!m.accumulator->form.real) {
    merge_words(m);
    return;
  }
  for (int64_t l = 0; l < m.band->lanes; l++) {
    tally_sum *sum = (tally_sum *)(m.into + l * m.band->cell_words);
    *sum = m.band->carried ? tally_sum_merge(*sum, (tally_sum){word_of(&m, TALLY_SUM_HIGH, l).real,
                                                               word_of(&m, TALLY_SUM_LOW, l).real})
                           : tally_sum_add(*sum, word_of(&m, TALLY_SUM_PENDING, l).real);
  }
}

static void merge_ranges(merger m) {
  const tally_form form = {TALLY_RANGE, m.accumulator->form.real};
  for (int64_t l = 0; l < m.band->lanes; l++) {
    const tally_word max = {word_of(&m, TALLY_RANGE_MAX, l).integer ^ tally_reversal(form.real)};
    const tally_word keys[] = {
        {tally_order_code(word_of(&m, TALLY_RANGE_MIN, l), form.real, false)},
        {tally_order_code(max, form.real, true)}};
    tally_form_merge(&form, NULL, m.into + l * m.band->cell_words, keys);
  }
}

static int64_t position_words(const tally_form *form) { return TALLY_BEST_PAYLOAD + form->nextras; }

/* The global index of an element: along reduced dimensions from its rank, and along kept ones from
 * its lane and the band's corner. That works because kept loops are not merged for positions. */
static void locate(const tally_axes_thread *thread, const tally_band *band, int64_t lane,
                   int64_t rank, tally_word *index) {
  for (int d = 0; d < thread->plan->ndims; d++) {
    const int64_t pitch = thread->rank_pitch[d];
    int64_t offset = band->corner.at[d] + (d == tally_lane_dimension(&thread->loops) ? lane : 0);
    if (pitch) offset = pitch == 1 ? rank : rank / pitch;
    rank -= offset * pitch;
    index[d].integer = thread->block.origin[d] + offset;
  }
}

static void merge_positions(merger m) {
  const tally_axes_thread *thread = m.thread;
  tally_word *place = thread->spare;
  const tally_form form = m.accumulator->form;
  place[TALLY_POSITION_FOUND].integer = 1;
  place[tally_position_block_id(form.ndims)].integer = thread->block.id;
  for (int64_t l = 0; l < m.band->lanes; l++) {
    tally_word *state = m.into + l * m.band->cell_words;
    const int64_t rank = word_of(&m, TALLY_BEST_RANK, l).integer;
    place[TALLY_POSITION_CODE] = word_of(&m, TALLY_BEST_KEY, l);
    if (rank == TALLY_NO_RANK ||
        !tally_position_may_lose_to(state, place[TALLY_POSITION_CODE].integer))
      continue;
    locate(thread, m.band, l, m.first_rank + rank, place + TALLY_POSITION_INDEX);
    for (int32_t e = 0; e < form.nextras; e++)
      place[tally_position_payload(form.ndims) + e] = word_of(&m, TALLY_BEST_PAYLOAD + e, l);
    tally_position_state_merge(&form, NULL, state, place);
  }
}

static int64_t exact_words(const tally_form *form) {
  return form->nextras ? 0 : TALLY_EXACT_LANE_WORDS;
}

static void merge_exact(merger m) {
  for (int64_t l = 0; !m.band->lost_bits && l < m.band->lanes; l++)
    for (int w = TALLY_EXACT_HIGH; w <= TALLY_EXACT_LOW; w++)
      tally_exact_add((tally_exact){m.into + l * m.band->cell_words, 1}, word_of(&m, w, l).real, 0,
                      0);
}

bool tally_exact_lanes_lost_bits(const tally_axes_thread *thread, const tally_band *band) {
  int64_t lost = 0;
  for (const tally_band_sink *sink = thread->sinks;
       sink < thread->sinks + thread->plan->naccumulators; sink++)
    for (int64_t l = 0; sink->accumulator->form.primitive == TALLY_EXACT && l < band->lanes; l++)
      lost |= tally_band_word(sink->state, TALLY_EXACT_LOST)[l].integer;
  return lost & INT64_MAX;
}

/* A plan with a primitive whose row is empty adds to whole states instead. */
static const struct {
  int64_t (*words)(const tally_form *form);
  void (*merge)(merger m);
} methods[TALLY_NPRIMITIVES] = {
    [TALLY_ADD] = {sum_words, merge_sums},
    [TALLY_PRODUCT] = {state_words, merge_words},
    [TALLY_RANGE] = {state_words, merge_ranges},
    [TALLY_ARGMIN] = {position_words, merge_positions},
    [TALLY_ARGMAX] = {position_words, merge_positions},
    [TALLY_MOMENTS] = {state_words, merge_words},
    [TALLY_HIGHER_MOMENTS] = {state_words, merge_words},
    [TALLY_EXACT] = {exact_words, merge_exact},
};

int64_t tally_band_words(const tally_form *form) {
  return methods[form->primitive].words ? methods[form->primitive].words(form) : 0;
}

void tally_merge_lanes(const tally_axes_thread *thread, const tally_band *band, int64_t lane,
                       int64_t rank) {
  assert(!thread->call->whole_states);
  for (int32_t a = 0; a < thread->plan->naccumulators; a++) {
    const tally_accumulator *accumulator = &thread->plan->accumulators[a];
    const tally_band_state state = thread->sinks[a].state;
    methods[accumulator->form.primitive].merge((merger){thread,
                                                        band,
                                                        accumulator,
                                                        {state.words + lane, state.lanes},
                                                        band->cells + accumulator->offset,
                                                        rank});
  }
}
