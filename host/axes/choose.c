/* Chooses a strategy for a nest of loops, and the shape of its tiles. The choices decide the
 * rounding, so they never depend on the threads or on a slab. */
#include "host/axes/sweeper.h"

/* A cell with this many elements in a row in memory repays starting a whole reduction, which takes
 * about 200 ns. With few cells most lanes are idle, so shorter runs repay it too. */
enum { LONG_RUN = 512, SHORT_RUN = 64, FEW_LANES = 8 };

/* Short rows are transposed, which saves folding a vector for each, and for positions a search.
 * Long ones are gone along even if they are parts of a long run. */
enum { SEARCHED_ROW = 32, LONG_ROW = 128 };

/* Such a tile holds four lanes of a group and a half. */
enum { SHORTEST_ALONG_TILE = 96 };

/* Narrow rows are folded to fill their groups, if each lane still gets enough elements to outweigh
 * its scalar merge into a cell. With plenty, they are folded until they are wide. */
enum { WIDE_ROW = 128, SOME_ELEMENTS = 32, PLENTY_OF_ELEMENTS = 256 };

/* Rows that are at least this wide make streams of their own. Eight, far apart, took 1.2 times the
 * floor where adjacent rows took 1.6 to 1.9. */
enum { STREAM_LANES = 64, STREAMS = TALLY_STREAM_ROWS };

/* Narrower rows do so if ghost cells keep them from folding, and need more for a worthwhile tile.
 */
enum { NARROW_STREAMS = 16 };

/* A reduced loop this long makes worthwhile tiles. */
enum { ENOUGH_ROWS = 4 };

/* Only the first step over a tile waits for memory, so with several, short tiles keep it busier:
 * norms took 1.6 times the floor with 512 elements, and 2.1 with 1,024. A lone step in place may
 * as well go on. */
enum { STREAMING_TILE = 512, LONE_STEP_TILE = 4096 };

/* A lone step prefetches this many bytes ahead, over all its streams. */
enum { LEAD_BYTES = 4096 };

static bool forced(const tally_sweeper *sweeper, tally_strategy strategy) {
  return tally_forced(&sweeper->call->host->backend, strategy);
}

static bool forced_across(const tally_sweeper *sweeper) {
  return forced(sweeper, TALLY_STRATEGY_ACROSS) || forced(sweeper, TALLY_STRATEGY_FOLDED) ||
         forced(sweeper, TALLY_STRATEGY_CELLS);
}

/* The first loop with this many steps, or else the one with the most. */
static int32_t first_long_loop(const tally_ranges *ranges, int64_t enough) {
  int32_t best = 0;
  for (int32_t l = 0; l < ranges->depth && ranges->of[best].extent < enough; l++)
    if (ranges->of[l].extent > ranges->of[best].extent) best = l;
  return best;
}

static bool goes_along(const tally_sweeper *sweeper, tally_weave weave, int64_t lanes) {
  const tally_axes_call *call = sweeper->call;
  const int64_t row = sweeper->nest.reduced.of[0].extent;
  const int64_t shortest = sweeper->only_sums ? 2 : call->host->kernels->lanes;
  if (!sweeper->goes_along || row < shortest || call->tile < SHORTEST_ALONG_TILE) return false;
  if (forced(sweeper, TALLY_STRATEGY_ALONG)) return true;
  if (forced_across(sweeper) || weave.inner_run == 1) return false;
  if (weave.inner_run >= LONG_RUN)
    return row >= LONG_ROW && lanes >= (sweeper->nreaders == 1 ? 2 : TALLY_LANES_TOGETHER);
  if (row < TALLY_PAIRED_ROWS) return sweeper->only_sums && sweeper->only_feeds;
  return !call->positions || row >= SEARCHED_ROW;
}

static bool takes_runs(const tally_sweeper *sweeper, tally_weave weave, int64_t lanes) {
  if (forced(sweeper, TALLY_STRATEGY_RUNS)) return true;
  const bool short_will_do = lanes < FEW_LANES || sweeper->call->whole_states;
  return !sweeper->nest.along && !forced_across(sweeper) &&
         weave.inner_run >= (short_will_do ? SHORT_RUN : LONG_RUN);
}

/* A power of two, unless the rows or the room run out. */
static int64_t choose_fold(const tally_sweeper *sweeper, tally_weave weave) {
  const tally_axes_call *call = sweeper->call;
  const tally_axes_nest *nest = &sweeper->nest;
  const int64_t cells = nest->kept.of[0].extent, rows = nest->reduced.of[0].extent;
  if (call->indexed || call->whole_states || nest->along || weave.inner_run > 1 || rows == 1 ||
      cells > tally_min(call->batch, call->room) || forced(sweeper, TALLY_STRATEGY_ACROSS) ||
      !tally_inputs_continue(sweeper, &nest->kept.of[0], nest->reduced.of[0].dimension))
    return 1;
  int64_t fold = 1;
  while (8 * fold * cells < 7 * tally_whole_groups(fold * cells)) fold *= 2;
  if (forced(sweeper, TALLY_STRATEGY_FOLDED))
    fold = tally_max(fold, 2);
  else if (nest->count < SOME_ELEMENTS * tally_min(fold, rows))
    return 1;
  while ((fold * cells % TALLY_GROUP || (fold * cells < WIDE_ROW && !call->moments)) &&
         2 * fold <= tally_min(rows, call->room / cells) &&
         nest->count >= PLENTY_OF_ELEMENTS * 2 * fold)
    fold *= 2;
  return tally_min(fold, tally_min(rows, call->room / cells));
}

static bool is_aligned(const tally_sweeper *sweeper, int32_t input, int size) {
  const tally_plan *plan = sweeper->plan;
  uint64_t bits = (uintptr_t)tally_box_data(&sweeper->box, plan->ndims, plan->inputs[input].column);
  for (int d = 0; d < plan->ndims; d++) bits |= (uint64_t)tally_input_strides(sweeper, input)[d];
  return (bits & (size - 1)) == 0;
}

/* All inputs must be words, or all floats, consecutive in the direction that kernels read, and with
 * the same strides. */
static void choose_place(tally_sweeper *sweeper) {
  const tally_plan *plan = sweeper->plan;
  tally_axes_nest *nest = &sweeper->nest;
  const int32_t across = tally_lane_dimension(nest), down = tally_row_dimension(nest);
  const int32_t inner = nest->along ? down : across, outer = nest->along ? across : down;
  nest->in_place = sweeper->only_feeds && !sweeper->call->computed && plan->nloads > 0;
  nest->floats =
      nest->in_place && sweeper->takes_floats && plan->inputs[0].declared.type == TALLY_F32;
  const int size = nest->floats ? sizeof(float) : sizeof(tally_word);
  for (int32_t k = 0; nest->in_place && k < plan->nloads; k++) {
    const tally_step *load = &plan->program->steps[k];
    const tally_type type = plan->inputs[load->source].declared.type;
    const int64_t *strides = tally_input_strides(sweeper, load->source);
    nest->in_place = load->op == TALLY_OP_LOAD &&
                     (nest->floats ? type == TALLY_F32 : tally_type_size(type) == size) &&
                     strides[inner] == size && is_aligned(sweeper, load->source, size) &&
                     tally_stride_along(strides, outer) ==
                         tally_stride_along(tally_input_strides(sweeper, 0), outer);
  }
}

static bool is_lone_step(const tally_sweeper *sweeper) {
  return sweeper->nest.in_place && sweeper->nreaders == 1 && !sweeper->call->moments &&
         !sweeper->call->host->asked_tile;
}

static int64_t tile_elements(const tally_sweeper *sweeper) {
  const tally_axes_call *call = sweeper->call;
  if (is_lone_step(sweeper)) return LONE_STEP_TILE;
  const bool streams = call->tiling.prefetch && !call->host->asked_tile;
  return streams ? tally_min(call->tile, STREAMING_TILE) : call->tile;
}

/* A long row is cut into parts of half the longest that fits, since the last may be longer. */
static void shape_along(tally_sweeper *sweeper) {
  tally_axes_nest *nest = &sweeper->nest;
  const int64_t rows = nest->reduced.of[0].extent, elements = tile_elements(sweeper);
  const int64_t longest = tally_max(elements, sweeper->call->tile) / TALLY_LANES_TOGETHER;
  nest->tile_rows = rows <= longest ? rows : tally_max(longest / 2, TALLY_GROUP);
  nest->tile_lanes = rows <= longest ? elements / rows & -TALLY_LANES_TOGETHER : 0;
  nest->tile_lanes =
      tally_min(tally_max(nest->tile_lanes, TALLY_LANES_TOGETHER), sweeper->call->room);
  if (!is_lone_step(sweeper) || nest->kept.of[nest->lane_loop].extent * rows < elements) return;
  nest->lead = LEAD_BYTES / TALLY_LANES_TOGETHER;
  if (rows <= longest) nest->tile_lanes = sweeper->call->room;
}

/* Moments take all the rows they can, because each of their tiles ends with a merge. */
static void shape_across(tally_sweeper *sweeper, tally_weave weave) {
  const tally_axes_call *call = sweeper->call;
  tally_axes_nest *nest = &sweeper->nest;
  const int64_t lanes = tally_whole_groups(nest->kept.of[nest->lane_loop].extent * nest->fold);
  const int64_t elements = tile_elements(sweeper);
  const int64_t wanted = nest->apart ? (lanes >= STREAM_LANES ? STREAMS : NARROW_STREAMS)
                         : call->moments || weave.inner_run > 1
                             ? TALLY_MOST_ROWS
                             : tally_max(elements / lanes, STREAMS);
  nest->tile_rows =
      tally_min(tally_min(wanted, nest->reduced.of[nest->row_loop].extent),
                tally_min(TALLY_MOST_ROWS, tally_min(elements, call->tile) / TALLY_GROUP));
  nest->tile_lanes = tally_min(elements / nest->tile_rows & -TALLY_GROUP, call->room);
  /* Rather one tile a little too long than a second that is very short. */
  if (2 * lanes <= 3 * nest->tile_lanes && lanes * nest->tile_rows <= call->tile)
    nest->tile_lanes = tally_min(lanes, call->room);
  if (!nest->apart || !is_lone_step(sweeper)) return;
  nest->lead = LEAD_BYTES / tally_max(nest->tile_rows, STREAMS);
  if (nest->count > nest->tile_rows) nest->tile_lanes = call->room;
}

/* Rows that are apart come from the outermost loop, so that each walks through memory in order. */
static void choose_rows(tally_sweeper *sweeper, tally_weave weave) {
  tally_axes_nest *nest = &sweeper->nest;
  const tally_axes_call *call = sweeper->call;
  tally_range *loops = nest->reduced.of;
  loops[0].extent /= nest->fold;
  loops[0].step = nest->fold;
  const int32_t last = nest->reduced.depth - 1;
  const bool wide = nest->kept.of[0].extent * nest->fold >= STREAM_LANES;
  nest->apart = !nest->along && (weave.inner_run == 1 || nest->fold > 1) && nest->lane_loop == 0 &&
                !call->moments && loops[last].extent >= (wide ? ENOUGH_ROWS : STREAMS) &&
                (wide || last > 0);
  nest->row_loop = nest->along   ? 0
                   : nest->apart ? last
                                 : first_long_loop(&nest->reduced, ENOUGH_ROWS);
}

/* A run of short rows, as in a box with ghost cells, would have to be gathered. A lone step takes
 * it in place, as a strip of one cell whose lanes are a row. */
static bool fold_run(tally_sweeper *sweeper) {
  const tally_axes_call *call = sweeper->call;
  tally_axes_nest *nest = &sweeper->nest;
  const tally_range row = nest->reduced.of[0];
  const int64_t fewest = forced(sweeper, TALLY_STRATEGY_FOLDED) ? 2 : PLENTY_OF_ELEMENTS / 2;
  if (forced(sweeper, TALLY_STRATEGY_RUNS) || call->positions || row.first ||
      row.extent % TALLY_GROUP || row.extent > tally_min(LONG_ROW, call->room) ||
      nest->count < fewest * row.extent)
    return false;
  const tally_axes_nest before = *nest;
  for (int32_t l = nest->kept.depth++; l > 0; l--) nest->kept.of[l] = nest->kept.of[l - 1];
  nest->kept.of[0] = (tally_range){row.dimension, 0, 1, 1, 1};
  nest->lane_loop = 0;
  nest->row_loop = 1;
  choose_place(sweeper);
  if (is_lone_step(sweeper)) return true;
  *nest = before;
  return false;
}

void tally_axes_choose(tally_sweeper *sweeper, tally_weave weave) {
  const tally_axes_call *call = sweeper->call;
  tally_axes_nest *nest = &sweeper->nest;
  nest->lane_loop = first_long_loop(&nest->kept, FEW_LANES);
  const int64_t lanes = nest->kept.of[nest->lane_loop].extent;
  nest->along = goes_along(sweeper, weave, lanes);
  const bool runs = takes_runs(sweeper, weave, lanes);
  const bool tries_fold = runs || forced(sweeper, TALLY_STRATEGY_FOLDED);
  const bool one_cell = tries_fold && weave.inner_run > 1 && !nest->along && fold_run(sweeper);
  if (runs && !one_cell) {
    nest->strategy = TALLY_BY_RUNS;
    return;
  }
  nest->strategy = call->whole_states ? TALLY_BY_CELLS : TALLY_BY_LANES;
  nest->fold = one_cell ? nest->reduced.of[0].extent : choose_fold(sweeper, weave);
  if (nest->fold > 1) nest->lane_loop = 0;
  choose_rows(sweeper, weave);
  choose_place(sweeper);
  nest->lead = 0;
  if (nest->along)
    shape_along(sweeper);
  else
    shape_across(sweeper, weave);
  /* Only a strip that is visited again, further on in memory, gains from being wider than a tile.
   */
  const bool revisited =
      nest->lane_loop < weave.kept_inside_reduced && nest->count > nest->tile_rows;
  nest->kept.of[nest->lane_loop].step = revisited || nest->fold > 1 ? call->room : nest->tile_lanes;
}
