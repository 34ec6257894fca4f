/* Sinks of argmin and argmax. A team shares its best value so far, and most groups need only be
 * compared with that. Only a tie needs indices. */
#ifndef TALLY_OFFLOAD_KERNELS_WHOLE_POSITION_H
#define TALLY_OFFLOAD_KERNELS_WHOLE_POSITION_H

#include "offload/kernels/whole/partials.h"

/* The first words of a partial. */
typedef struct contender {
  int64_t found, code, record, element;
} contender;

/* One of an element's global indices, or after the last of them its block's id. */
TALLY_INLINE int64_t coordinate(const tally_pass_args *pass, const tally_whole_sink *sink,
                                contender of, int32_t d) {
  const tally_record *record = tally_pass_record(pass, (int32_t)of.record);
  if (d == sink->ndims) return record->id;
  return tally_view_value(record, tally_record_view(record, pass->layout, sink->index + d),
                          of.element);
}

TALLY_INLINE contender contender_of(const tally_partial *partial) {
  return (contender){
      partial->word[TALLY_POSITION_FOUND].integer, partial->word[TALLY_POSITION_CODE].integer,
      partial->word[TALLY_PARTIAL_RECORD].integer, partial->word[TALLY_PARTIAL_ELEMENT].integer};
}

/* As tally_position_beats, and then by record. */
TALLY_INLINE bool beats(const tally_pass_args *pass, const tally_whole_sink *sink, contender rival,
                        const tally_partial *partial) {
  const contender own = contender_of(partial);
  if (!rival.found || !own.found) return rival.found;
  if (rival.code != own.code) return rival.code < own.code;
  TALLY_ROLLED
  for (int32_t d = 0; d <= sink->ndims; d++) {
    const int64_t x = coordinate(pass, sink, rival, d);
    const int64_t y = coordinate(pass, sink, own, d);
    if (x != y) return x < y;
  }
  return rival.record < own.record;
}

/* If the rival wins, copies all of it but the payloads. */
TALLY_INLINE bool take_place(const tally_pass_args *pass, const tally_whole_sink *sink,
                             contender rival, tally_partial *partial) {
  if (!beats(pass, sink, rival, partial)) return false;
  partial->word[TALLY_POSITION_FOUND].integer = true;
  partial->word[TALLY_POSITION_CODE].integer = rival.code;
  partial->word[TALLY_PARTIAL_RECORD].integer = rival.record;
  partial->word[TALLY_PARTIAL_ELEMENT].integer = rival.element;
  return true;
}

TALLY_INLINE void challenge(const feed *from, int32_t i, int64_t code, tally_partial *partial) {
  const tally_whole_sink *sink = &from->args->sinks[opaque(from->sink)];
  const tally_pass_args *pass = &from->args->pass;
  const int32_t length = opaque(pass->strip);
  const thread_place me = this_loader(length);
  const share_cursor *work = cursor_of(from->team, from->work);
  const int32_t warp = from->of_tile ? divide(i, length) : me.warp;
  const int32_t record = from->of_tile ? from->team->record[warp] : work->record;
  const tally_strip_range span = tally_strip_elements(
      tally_pass_record(pass, record), first_strip(from->team, me, work->turn) + warp, length);
  const contender rival = {true, code, record, span.first + (i & (length - 1))};
  if (!take_place(pass, sink, rival, partial)) return;
  TALLY_UNROLL
  for (int p = 0; p < TALLY_PAYLOADS; p++)
    if (!KERNEL_UNSTAGED && p < sink->count)
      partial->word[TALLY_PARTIAL_PAYLOADS + p] = tile_slot(from->slots, sink->extra[p])[i];
}

/* Takes the values of the thread's first group. See column_group for `quads`. */
TALLY_INLINE void add_to_position(const feed *from, group_values values, uint32_t selected,
                                  bool quads, tally_partial *partial) {
  const tally_sink_input *input = sink_of(from)->input;
  const bool maximum = input->primitive == TALLY_ARGMAX;
  if (input->real)
    EACH_IN_GROUP(k) values.of[k].integer = tally_order_code(values.of[k], true, maximum);
  else
    EACH_IN_GROUP(k) values.of[k].integer = tally_order_code(values.of[k], false, maximum);
  values = replace_unselected(values, selected, INT64_MAX);
  int64_t code = INT64_MAX;
  EACH_IN_GROUP(k) code = tally_order_merge(code, values.of[k].integer);
  int64_t *best = &from->team->best[from->sink];
  const int64_t to_beat = __atomic_load_n(best, __ATOMIC_RELAXED);
  if (__builtin_expect(code > to_beat, true)) return;
  if (code < to_beat) __atomic_fetch_min(best, code, __ATOMIC_RELAXED);

  uint32_t tied = 0;
  EACH_IN_GROUP(k) tied |= (uint32_t)(values.of[k].integer == code) << k;
  tied &= selected;
  /* Along one dimension of one block, the first has the lowest index. */
  if (!from->of_tile && sink_of(from)->ndims == 1) tied &= -tied;
  const thread_elements mine = from->mine;
  TALLY_ROLLED
  for (; tied; tied &= tied - 1) {
    const int k = __builtin_ctz(tied);
    const int32_t i = quads ? 2 * (mine.first + k / 4 * mine.step) + k % 4 : group_element(mine, k);
    challenge(from, i, code, partial);
  }
}

TALLY_INLINE void merge_positions(const tally_pass_args *pass, const tally_whole_sink *sink,
                                  tally_partial *into, stored_partial from) {
  const contender rival = {stored_word(from, TALLY_POSITION_FOUND).integer,
                           stored_word(from, TALLY_POSITION_CODE).integer,
                           stored_word(from, TALLY_PARTIAL_RECORD).integer,
                           stored_word(from, TALLY_PARTIAL_ELEMENT).integer};
  if (!take_place(pass, sink, rival, into)) return;
  TALLY_UNROLL
  for (int p = 0, w = TALLY_PARTIAL_PAYLOADS; p < TALLY_PAYLOADS; p++, w++)
    if (!KERNEL_UNSTAGED && p < sink->count) into->word[w] = stored_word(from, w);
}

/* Writes where the pass's winner is, for the host, which may not have the records. */
TALLY_INLINE void report_position(const tally_pass_args *pass, const tally_whole_sink *sink,
                                  const tally_partial *winner, int64_t *place) {
  const contender own = contender_of(winner);
  TALLY_ROLLED
  for (int32_t d = 0; d <= sink->ndims; d++)
    place[d] = own.found ? coordinate(pass, sink, own, d) : 0;
}

#endif
