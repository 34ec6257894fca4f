/* Finds the place of a new extreme within a tile, and settles ties by the lowest index. */
#include "host/accumulate/lanes.h"

#include <string.h>

static bool seeks_maximum(const tally_form *form) { return form->primitive == TALLY_ARGMAX; }

/* The lanes hold the best value so far, which the kernel compares each tile with. */
void tally_position_start(tally_lane_sink *sink) {
  const tally_form *form = &sink->accumulator->form;
  const tally_word *state = sink->state;
  const int64_t key = state[TALLY_POSITION_FOUND].integer ? state[TALLY_POSITION_CODE].integer
                                                          : tally_order_empty(form->real);
  tally_lanes_fill(sink, 0, tally_order_decode(key, form->real, seeks_maximum(form)));
  sink->losers_first = sink->losers_end = 0;
}

/* Whether all the block's elements that come after this one in memory have higher indices. They do
 * unless it is some way into a loop whose dimension comes before that of a loop outside. */
static bool leads_the_rest(const tally_nest *nest, const tally_cursor *element) {
  for (int l = 0; l < nest->depth; l++)
    for (int outer = l + 1; element->at[l] && outer < nest->depth; outer++)
      if (nest->dimension[l] < nest->dimension[outer]) return false;
  return true;
}

/* A search of the tile at hand along one of its loops, whose steps are `stride` elements long. */
typedef struct search {
  tally_lane_sink *sink;
  const tally_tile_place *tile;
  const tally_word *const *at;
  const tally_word *mask, *x;
  int64_t key;
  int loop;
  int64_t stride;
} search;

/* Chooses the loop that cuts the tile into the fewest lines. */
static void choose_loop(search *s) {
  const tally_nest *nest = &s->tile->in->nest;
  int64_t fewest = INT64_MAX, stride = 1;
  for (int l = 0; l < nest->depth && stride < fewest; stride *= nest->extent[l++]) {
    const int64_t lines = stride + s->tile->count / nest->extent[l];
    if (lines < fewest) fewest = lines, s->loop = l, s->stride = stride;
  }
}

/* Searches the line from element `first` of the tile, which is at `cursor`, up to `end`. Along a
 * line the index only grows, so only its first element with the key can win. */
static void search_line(const search *s, const tally_cursor *cursor, int64_t first, int64_t end) {
  tally_lane_sink *sink = s->sink;
  const tally_indexed_block *in = s->tile->in;
  const tally_form form = sink->accumulator->form;
  tally_word place[TALLY_POSITION_INDEX + TALLY_MAX_DIMS + 1] = {{1}, {s->key}};
  tally_word *index = place + TALLY_POSITION_INDEX;
  for (int d = 0; d < form.ndims; d++) index[d].integer = in->info.origin[d];
  for (int l = 0; l < in->nest.depth; l++) index[in->nest.dimension[l]].integer += cursor->at[l];
  place[tally_position_block_id(form.ndims)].integer = in->info.id;
  if (!tally_position_beats(place, sink->state, form.ndims)) return;

  int64_t i = first, steps = 0;
  while (i < end && (tally_order_code(s->x[i], form.real, seeks_maximum(&form)) != s->key ||
                     !s->mask[i].integer))
    i += s->stride, steps++;
  if (i >= end) return;
  index[in->nest.dimension[s->loop]].integer += steps;
  if (!tally_position_beats(place, sink->state, form.ndims)) return;

  const int payload = tally_position_payload(form.ndims);
  memcpy(sink->state, place, payload * sizeof *place);
  for (int32_t e = 0; e < form.nextras; e++)
    sink->state[payload + e] = s->at[sink->slots.extras[e]][i];
  tally_position_start(sink);
  tally_cursor found = *cursor;
  found.at[s->loop] += steps;
  if (!leads_the_rest(&in->nest, &found)) return;
  sink->losers_first = in->info.start + s->tile->first + i;
  sink->losers_end = in->info.start + in->info.count;
}

/* Each pass through the chosen loop has a line for each element of the loops inside it. */
static void search_tile(search s) {
  const tally_nest *nest = &s.tile->in->nest;
  choose_loop(&s);
  const int64_t pass = s.stride * nest->extent[s.loop];
  tally_cursor cursor = tally_cursor_seek(nest, s.tile->first);
  for (int64_t first = 0, end = pass - s.tile->first % pass; first < s.tile->count;
       first = end, end += pass) {
    const int64_t stop = tally_min(end, s.tile->count);
    for (int64_t i = first; i < tally_min(first + s.stride, stop); i++) {
      if (i > first) tally_cursor_step(&cursor, nest, 0, 1);
      search_line(&s, &cursor, i, stop);
    }
    for (int l = 0; l <= s.loop; l++) cursor.at[l] = 0;
    tally_cursor_step(&cursor, nest, s.loop, nest->extent[s.loop]);
  }
}

void tally_position_offer(const tally_task *task, const tally_word *const *at, int64_t key) {
  tally_lane_sink *sink = task->sink;
  const tally_tile_place *tile = &task->evaluator->place;
  const int64_t first = tile->in->info.start + tile->first;
  if (!tally_position_may_lose_to(sink->state, key) ||
      (key == sink->state[TALLY_POSITION_CODE].integer && first >= sink->losers_first &&
       first < sink->losers_end))
    return;
  search_tile((search){sink, tile, at, at[task->operand[TALLY_MASK]],
                       at[task->operand[TALLY_VALUE]], key, .stride = 1});
}
