/* Sinks of argmin and argmax. Only an element that ties or beats the best value needs its indices.
 */
#ifndef TALLY_OFFLOAD_KERNELS_WHOLE_POSITION_H
#define TALLY_OFFLOAD_KERNELS_WHOLE_POSITION_H

#include "offload/kernels/whole/partials.h"

/* If the rival wins, copies all of it but the payloads. The record's number is compared as if it
 * were one more index; interface/sinks.h says why. */
TALLY_INLINE bool take_place(tally_partial *partial, const tally_partial *rival) {
  if (!tally_position_beats(rival->word, partial->word, TALLY_MAX_DIMS + 1)) return false;
  TALLY_UNROLL
  for (int w = 0; w < TALLY_PARTIAL_PAYLOADS; w++) partial->word[w] = rival->word[w];
  return true;
}

TALLY_INLINE void challenge(const tally_whole_sink *sink, const team_memory *team, tile slots,
                            int32_t i, int64_t key, tally_partial *partial) {
  tally_partial rival = {{[TALLY_POSITION_FOUND] = {1}, [TALLY_POSITION_CODE] = {key}}};
  TALLY_UNROLL
  for (int d = 0; d < TALLY_MAX_DIMS; d++)
    if (d < sink->ndims)
      rival.word[TALLY_POSITION_INDEX + d] = tile_slot(slots, sink->index + d)[i];
  rival.word[TALLY_PARTIAL_BLOCK_ID].integer = team->block_id[divide(i, slots.strip)];
  rival.word[TALLY_PARTIAL_RECORD].integer = team->record[divide(i, slots.strip)];
  if (!take_place(partial, &rival)) return;
  TALLY_UNROLL
  for (int p = 0; p < TALLY_PAYLOADS; p++)
    if (p < sink->count)
      partial->word[TALLY_PARTIAL_PAYLOADS + p] = tile_slot(slots, sink->extra[p])[i];
}

TALLY_INLINE void feed_position(const tally_whole_sink *sink, const team_memory *team, tile slots,
                                thread_elements mine, tally_partial *partial) {
  const tally_accumulator_slots input = sink->input[0];
  const optional_slot mask = tile_optional(slots, input.mask);
  const tally_word *values = tile_slot(slots, input.value);
  TALLY_ROLLED
  for (int32_t i = mine.first; i < mine.end; i += mine.step) {
    const int64_t key =
        tally_order_code(tally_word_at(values + i), input.real, input.primitive == TALLY_ARGMAX);
    const bool loses = partial->word[TALLY_POSITION_FOUND].integer &&
                       key > partial->word[TALLY_POSITION_CODE].integer;
    if (!loses && is_selected(mask, i)) challenge(sink, team, slots, i, key, partial);
  }
}

TALLY_INLINE void merge_positions(tally_partial *into, stored_partial from) {
  tally_partial rival;
  TALLY_UNROLL
  for (int w = 0; w < TALLY_PARTIAL_PAYLOADS; w++) rival.word[w] = stored_word(from, w);
  if (!take_place(into, &rival)) return;
  TALLY_UNROLL
  for (int w = TALLY_PARTIAL_PAYLOADS; w < TALLY_POSITION_WORDS; w++)
    into->word[w] = stored_word(from, w);
}

#endif
