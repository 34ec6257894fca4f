/* Sinks of scalars, such as sums and ranges. The partial holds each accumulator's own state. */
#ifndef TALLY_OFFLOAD_KERNELS_WHOLE_SCALARS_H
#define TALLY_OFFLOAD_KERNELS_WHOLE_SCALARS_H

#include "offload/kernels/scalars.h"
#include "offload/kernels/whole/partials.h"

/* In these three, `number` is a constant: which of the sink's scalars is meant. */

TALLY_INLINE tally_form scalar_form(const tally_whole_sink *sink, int number) {
  return (tally_form){sink->input[number].primitive, sink->input[number].real};
}

TALLY_INLINE scalar_state get_scalar(const tally_partial *partial, int number) {
  const int first = number * TALLY_SCALAR_WORDS;
  return (scalar_state){{partial->word[first], partial->word[first + 1]}};
}

TALLY_INLINE void set_scalar(tally_partial *partial, int number, scalar_state state) {
  const int first = number * TALLY_SCALAR_WORDS;
  partial->word[first] = state.word[0];
  partial->word[first + 1] = state.word[1];
}

TALLY_INLINE void clear_scalars(const tally_whole_sink *sink, tally_partial *partial) {
  TALLY_UNROLL
  for (int s = 0; s < TALLY_SCALARS; s++)
    set_scalar(partial, s, empty_scalar(scalar_form(sink, s)));
}

TALLY_INLINE void feed_scalars(const tally_whole_sink *sink, tile slots, thread_elements mine,
                               tally_partial *partial) {
  TALLY_UNROLL
  for (int s = 0; s < TALLY_SCALARS; s++) {
    if (s >= sink->count) continue;
    const tally_accumulator_slots input = sink->input[s];
    scalar_state state = get_scalar(partial, s);
    if (!add_to_scalar((tally_form){input.primitive, input.real}, tile_optional(slots, input.mask),
                       tile_slot(slots, input.value), (element_list){mine}, state.word))
      TALLY_UNREACHABLE();
    set_scalar(partial, s, state);
  }
}

TALLY_INLINE void merge_scalars(const tally_whole_sink *sink, tally_partial *into,
                                stored_partial from) {
  TALLY_UNROLL
  for (int s = 0; s < TALLY_SCALARS; s++) {
    if (s >= sink->count) continue;
    const int first = s * TALLY_SCALAR_WORDS;
    const scalar_state other = {{stored_word(from, first), stored_word(from, first + 1)}};
    set_scalar(into, s, merge_scalar(scalar_form(sink, s), get_scalar(into, s), other));
  }
}

#endif
