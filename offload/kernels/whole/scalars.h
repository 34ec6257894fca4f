/* The scalars of a sink, such as sums and ranges. The partial holds each one's own state. */
#ifndef TALLY_OFFLOAD_KERNELS_WHOLE_SCALARS_H
#define TALLY_OFFLOAD_KERNELS_WHOLE_SCALARS_H

#include "offload/kernels/scalars.h"
#include "offload/kernels/whole/partials.h"

/* ---- States ---------------------------------------------------------------------------------- */

/* Registers cannot be indexed, so these two branch to a copy for each scalar. */
#define EACH_SCALAR(X) X(1) X(2) X(3) X(4) X(5) X(6)
_Static_assert(TALLY_SCALARS == 6, "EACH_SCALAR must list them");

TALLY_INLINE scalar_state get_scalar(const tally_partial *partial, int32_t number) {
#define GET_CASE(s)                                                                                \
  case s:                                                                                          \
    if (KERNEL_DIRECT && (s) > TALLY_DIRECT_SCALARS) TALLY_UNREACHABLE();                          \
    KEEP_CASE(s);                                                                                  \
    return (scalar_state){                                                                         \
        {partial->word[tally_partial_scalar(s)], partial->word[tally_partial_scalar(s) + 1]}};
  switch (number) {
    EACH_SCALAR(GET_CASE)
  default: TALLY_UNREACHABLE();
  }
#undef GET_CASE
}

TALLY_INLINE void set_scalar(tally_partial *partial, int32_t number, scalar_state state) {
#define SET_CASE(s)                                                                                \
  case s:                                                                                          \
    if (KERNEL_DIRECT && (s) > TALLY_DIRECT_SCALARS) TALLY_UNREACHABLE();                          \
    KEEP_CASE(s);                                                                                  \
    partial->word[tally_partial_scalar(s)] = state.word[0];                                        \
    partial->word[tally_partial_scalar(s) + 1] = state.word[1];                                    \
    return;
  switch (number) {
    EACH_SCALAR(SET_CASE)
  default: TALLY_UNREACHABLE();
  }
#undef SET_CASE
}

TALLY_INLINE tally_form form_of(const tally_sink_input *input) {
  return (tally_form){input->primitive, input->real};
}

TALLY_INLINE void clear_scalars(const tally_whole_sink *sink, tally_partial *partial) {
  TALLY_ROLLED
  for (int32_t s = sink->nscalars; s > 0; s--)
    set_scalar(partial, s, empty_scalar(form_of(&sink->input[s])));
}

TALLY_INLINE void merge_scalars(const tally_whole_sink *sink, tally_partial *into,
                                stored_partial from) {
  TALLY_ROLLED
  for (int32_t s = sink->nscalars; s > 0; s--) {
    const int first = tally_partial_scalar(s);
    const scalar_state other = {{stored_word(from, first), stored_word(from, first + 1)}};
    set_scalar(into, s, merge_scalar(form_of(&sink->input[s]), get_scalar(into, s), other));
  }
}

/* ---- Adding a group -------------------------------------------------------------------------- */

/* The group's sum is plain, and only its total is compensated. A merge rounds the state. */
TALLY_INLINE scalar_state add_group_sum(scalar_state state, group_values values,
                                        uint32_t selected) {
  double sum = -0.0; /* which, unlike +0, the compiler may drop */
  EACH_IN_GROUP(k) sum += selected >> k & 1 ? values.of[k].real : -0.0;
  const tally_sum total = tally_sum_of(state.word[0].real, sum);
  return (scalar_state){{{.real = total.high}, {.real = total.low + state.word[1].real}}};
}

/* Compares reals as ordered integers. That order puts every NaN beyond an infinity. */
TALLY_INLINE scalar_state add_group_range(bool real, scalar_state state, group_values values,
                                          uint32_t selected) {
  int64_t lowest = state.word[TALLY_RANGE_MIN].integer;
  int64_t highest = ~state.word[TALLY_RANGE_MAX].integer;
  EACH_IN_GROUP(k) {
    const int64_t ordered = real ? tally_order_bits(values.of[k].integer) : values.of[k].integer;
    if (selected >> k & 1 && ordered < lowest) lowest = ordered;
    if (selected >> k & 1 && ordered > highest) highest = ordered;
  }
  return (scalar_state){{[TALLY_RANGE_MIN] = {lowest}, [TALLY_RANGE_MAX] = {~highest}}};
}

/* The form is a constant. */
TALLY_INLINE scalar_state add_group_as(tally_form form, scalar_state state, group_values values,
                                       uint32_t selected) {
  if (form.primitive == TALLY_ADD && form.real) return add_group_sum(state, values, selected);
  if (form.primitive == TALLY_RANGE) return add_group_range(form.real, state, values, selected);
  EACH_IN_GROUP(k) {
    if (selected >> k & 1)
      tally_form_add(&form, NULL, state.word, values.of[k], (tally_element){0});
  }
  return state;
}

TALLY_INLINE scalar_state add_selected(tally_form form, scalar_state state, group_values values,
                                       uint32_t selected) {
#define ADD_ROW(name, sink, atomic)                                                                \
  case name:                                                                                       \
    if ((sink) != TALLY_SINK_SCALARS) break;                                                       \
    return form.real ? add_group_as((tally_form){name, true}, state, values, selected)             \
                     : add_group_as((tally_form){name, false}, state, values, selected);
  switch (form.primitive) {
    TALLY_TUNED_PRIMITIVES(ADD_ROW)
  default: break;
  }
#undef ADD_ROW
  TALLY_UNREACHABLE();
}

/* Whether the thread's first group is whole, and so can have code that tests no element. */
TALLY_INLINE bool takes_all(const tally_sink_input *input, thread_elements mine) {
  return (KERNEL_UNSTAGED || input->mask < 0) && group_element(mine, GROUP - 1) < mine.end;
}

/* Adds the values of the first group of an evaluation. */
TALLY_INLINE void add_held_values(const tally_whole_sink *sink, int32_t number, const evaluation *e,
                                  group_values values, tally_partial *partial) {
  const tally_sink_input *input = &sink->input[number];
  const scalar_state state = get_scalar(partial, number);
  set_scalar(partial, number,
             takes_all(input, e->mine)
                 ? add_selected(form_of(input), state, values, WHOLE_GROUP)
                 : add_selected(form_of(input), state, values,
                                selected_in_group(e->slots, e->mine, input->mask)));
}

/* Feeds each scalar from its slot. */
TALLY_INLINE void feed_scalars(const feed *from, tally_partial *partial) {
  const tile slots = from->slots;
  TALLY_ROLLED
  for (int32_t s = sink_of(from)->nscalars; s > 0; s--) {
    const tally_sink_input input = sink_of(from)->input[s];
    scalar_state state = get_scalar(partial, s);
    thread_elements mine = from->mine;
    TALLY_ROLLED
    for (; takes_all(&input, mine); mine = after_group(mine)) {
      const group where = whole_group(slots, mine);
      state =
          add_selected(form_of(&input), state, read_group(slots, &where, input.value), WHOLE_GROUP);
    }
    TALLY_ROLLED
    for (; mine.first < mine.end; mine = after_group(mine)) {
      const group where = first_group(slots, mine);
      state = add_selected(form_of(&input), state, read_group(slots, &where, input.value),
                           selected_in_group(slots, mine, input.mask));
    }
    set_scalar(partial, s, state);
  }
}

#endif
