/* Chooses the strategy for a portion of a block, and the shape of its tiles. docs/cpu.md describes
 * the strategies. The choices decide the rounding, so they never depend on the threads or the slab.
 *
 * A run is the elements of one cell that follow each other in the nest. The floor, in the
 * measurements below, is the time of a plain read of the same bytes. */
#include "host/calls/axes/call.h"

/* A run of LONG_RUN elements repays starting a whole reduction, which takes about 200 ns. With
 * fewer than FEW_LANES cells most lanes of a band would be idle, so SHORT_RUN repays it too. */
enum { LONG_RUN = 512, SHORT_RUN = 64, FEW_LANES = 8 };

/* Going along a row ends with folding a vector, and for a position with a search. So positions in
 * rows shorter than SEARCHED_ROW are transposed instead. A long run goes along if its rows have
 * LONG_ROW elements. */
enum { SEARCHED_ROW = 32, LONG_ROW = 128 };

/* A tile that goes along must hold four lanes of a group and a half. */
enum { SHORTEST_ALONG_TILE = 96 };

/* Narrow rows are folded until they fill their groups, if each lane still gets SOME_ELEMENTS to
 * outweigh its scalar merge into a cell. With PLENTY_OF_ELEMENTS, they are folded to WIDE_ROW. */
enum { WIDE_ROW = 128, SOME_ELEMENTS = 32, PLENTY_OF_ELEMENTS = 256 };

/* Rows of at least STREAM_LANES are taken from distant places, as streams of their own. Eight such
 * rows took 1.2 times the floor, where adjacent ones took 1.6 to 1.9. */
enum { STREAM_LANES = 64, STREAMS = TALLY_STREAM_ROWS };

/* Narrower rows become streams too if ghost cells keep them from folding. A tile then needs this
 * many of them to be worth starting. */
enum { NARROW_STREAMS = 16 };

/* A reduced loop this long makes worthwhile tiles. */
enum { ENOUGH_ROWS = 4 };

/* Only the first task over a tile waits for memory, so with several tasks short tiles keep memory
 * busier: norms took 1.6 times the floor with 512 elements, and 2.1 with 1,024. A lone task that
 * reads in place has no such reason to stop. */
enum { STREAMING_TILE = 512, LONE_TASK_TILE = 4096 };

/* A lone task prefetches this many bytes ahead, over all its streams together. */
enum { AHEAD_BYTES = 4096 };

static bool forced(const tally_axes_thread *thread, tally_strategy strategy) {
  return tally_forced(&thread->call->host->backend, strategy);
}

static bool forced_across(const tally_axes_thread *thread) {
  return forced(thread, TALLY_STRATEGY_ACROSS) || forced(thread, TALLY_STRATEGY_FOLDED) ||
         forced(thread, TALLY_STRATEGY_CELLS);
}

/* The first loop with this many steps, or else the one with the most. */
static int32_t first_long_loop(const tally_loop_list *list, int64_t enough) {
  int32_t best = 0;
  for (int32_t l = 0; l < list->depth && list->of[best].extent < enough; l++)
    if (list->of[l].extent > list->of[best].extent) best = l;
  return best;
}

static bool goes_along(const tally_axes_thread *thread, int64_t lanes) {
  const tally_axes_call *call = thread->call;
  const int64_t row = thread->loops.reduced.of[0].extent;
  const int64_t shortest = thread->only_sums ? 2 : call->host->kernels->lanes;
  if (!thread->goes_along || row < shortest || call->tile < SHORTEST_ALONG_TILE) return false;
  if (forced(thread, TALLY_STRATEGY_ALONG)) return true;
  if (forced_across(thread) || thread->loops.inner_run == 1) return false;
  if (thread->loops.inner_run >= LONG_RUN)
    return row >= LONG_ROW && lanes >= (thread->nreaders == 1 ? 2 : TALLY_LANES_TOGETHER);
  if (row < TALLY_PAIRED_ROWS) return thread->only_sums && thread->only_sinks;
  return !call->positions || row >= SEARCHED_ROW;
}

static bool takes_runs(const tally_axes_thread *thread, int64_t lanes) {
  if (forced(thread, TALLY_STRATEGY_RUNS)) return true;
  const bool short_will_do = lanes < FEW_LANES || thread->call->whole_states;
  return !thread->loops.along && !forced_across(thread) &&
         thread->loops.inner_run >= (short_will_do ? SHORT_RUN : LONG_RUN);
}

/* Whether, in every input, each row of the first reduced loop starts where the last one ends. */
static bool rows_are_adjacent(const tally_axes_thread *thread) {
  const tally_axes_loop *row = &thread->loops.kept.of[0];
  for (int32_t i = 0; i < thread->plan->ninputs; i++)
    if (!tally_strides_continue(tally_input_view(thread->plan, &thread->block, i).strides,
                                row->dimension, row->extent, thread->loops.reduced.of[0].dimension))
      return false;
  return true;
}

/* The fold is a power of two, unless the rows or the band's lanes run out. */
static int64_t choose_fold(const tally_axes_thread *thread) {
  const tally_axes_call *call = thread->call;
  const tally_axes_loops *loops = &thread->loops;
  const int64_t cells = loops->kept.of[0].extent, rows = loops->reduced.of[0].extent;
  if (call->indexed || call->whole_states || call->exact_sums || loops->along ||
      loops->inner_run > 1 || rows == 1 || cells > tally_min(call->nstates, call->band_lanes) ||
      forced(thread, TALLY_STRATEGY_ACROSS) || !rows_are_adjacent(thread))
    return 1;
  int64_t fold = 1;
  while (8 * fold * cells < 7 * tally_whole_groups(fold * cells)) fold *= 2;
  if (forced(thread, TALLY_STRATEGY_FOLDED))
    fold = tally_max(fold, 2);
  else if (loops->count < SOME_ELEMENTS * tally_min(fold, rows))
    return 1;
  while ((fold * cells % TALLY_GROUP || (fold * cells < WIDE_ROW && !call->moments)) &&
         2 * fold <= tally_min(rows, call->band_lanes / cells) &&
         loops->count >= PLENTY_OF_ELEMENTS * 2 * fold)
    fold *= 2;
  return tally_min(fold, tally_min(rows, call->band_lanes / cells));
}

static bool is_aligned(tally_view view, int ndims, int size) {
  uint64_t bits = (uintptr_t)view.data;
  for (int d = 0; d < ndims; d++) bits |= (uint64_t)view.strides[d];
  return (bits & (size - 1)) == 0;
}

/* Decides whether kernels read the tile in place. The inputs must all be words, or all floats,
 * consecutive in the direction that the kernels read, and with the same strides. */
static void choose_place(tally_axes_thread *thread) {
  const tally_plan *plan = thread->plan;
  const tally_loader *loaders = tally_axes_evaluator(thread)->loaders;
  tally_axes_loops *loops = &thread->loops;
  const int32_t across = tally_lane_dimension(loops), down = tally_row_dimension(loops);
  const int32_t inner = loops->along ? down : across, outer = loops->along ? across : down;
  loops->in_place = thread->only_sinks && !thread->call->computed && plan->nloads > 0;
  loops->floats =
      loops->in_place && thread->takes_floats && plan->inputs[0].declared.type == TALLY_F32;
  const int size = loops->floats ? sizeof(float) : sizeof(tally_word);
  for (int32_t k = 0; loops->in_place && k < plan->nloads; k++) {
    const tally_view view = tally_input_view(plan, &thread->block, loaders[k].input);
    const int64_t *first_strides = tally_input_view(plan, &thread->block, 0).strides;
    loops->in_place =
        (loops->floats ? loaders[k].column->type == TALLY_F32 : loaders[k].is_word) &&
        view.strides[inner] == size && is_aligned(view, plan->ndims, size) &&
        tally_stride_along(view.strides, outer) == tally_stride_along(first_strides, outer);
  }
}

static bool is_lone_task(const tally_axes_thread *thread) {
  return thread->loops.in_place && thread->nreaders == 1 && !thread->call->moments &&
         !thread->call->host->asked_tile;
}

static int64_t tile_elements(const tally_axes_thread *thread) {
  const tally_axes_call *call = thread->call;
  if (is_lone_task(thread)) return LONE_TASK_TILE;
  const bool streams = call->tiling.prefetch && !call->host->asked_tile;
  return streams ? tally_min(call->tile, STREAMING_TILE) : call->tile;
}

/* A long row is cut into parts of half the longest that fits, since the last may be longer. */
static void shape_along(tally_axes_thread *thread) {
  tally_axes_loops *loops = &thread->loops;
  const int64_t rows = loops->reduced.of[0].extent, elements = tile_elements(thread);
  const int64_t longest = tally_max(elements, thread->call->tile) / TALLY_LANES_TOGETHER;
  loops->tile_rows = rows <= longest ? rows : tally_max(longest / 2, TALLY_GROUP);
  loops->tile_lanes = rows <= longest ? elements / rows & -TALLY_LANES_TOGETHER : 0;
  loops->tile_lanes =
      tally_min(tally_max(loops->tile_lanes, TALLY_LANES_TOGETHER), thread->call->band_lanes);
  if (!is_lone_task(thread) || loops->kept.of[loops->lane_loop].extent * rows < elements) return;
  loops->ahead = AHEAD_BYTES / TALLY_LANES_TOGETHER;
  if (rows <= longest) loops->tile_lanes = thread->call->band_lanes;
}

/* Moments take all the rows they can, because each of their tiles ends with a merge. */
static void shape_across(tally_axes_thread *thread) {
  const tally_axes_call *call = thread->call;
  tally_axes_loops *loops = &thread->loops;
  const int64_t lanes = tally_whole_groups(loops->kept.of[loops->lane_loop].extent * loops->fold);
  const int64_t elements = tile_elements(thread);
  const int64_t wanted = loops->rows_apart ? (lanes >= STREAM_LANES ? STREAMS : NARROW_STREAMS)
                         : call->moments || loops->inner_run > 1
                             ? TALLY_MOST_ROWS
                             : tally_max(elements / lanes, STREAMS);
  loops->tile_rows =
      tally_min(tally_min(wanted, loops->reduced.of[loops->row_loop].extent),
                tally_min(TALLY_MOST_ROWS, tally_min(elements, call->tile) / TALLY_GROUP));
  loops->tile_lanes = tally_min(elements / loops->tile_rows & -TALLY_GROUP, call->band_lanes);
  /* Rather one tile a little too long than a second that is very short. */
  if (2 * lanes <= 3 * loops->tile_lanes && lanes * loops->tile_rows <= call->tile)
    loops->tile_lanes = tally_min(lanes, call->band_lanes);
  if (!loops->rows_apart || !is_lone_task(thread)) return;
  loops->ahead = AHEAD_BYTES / tally_max(loops->tile_rows, STREAMS);
  if (loops->count > loops->tile_rows) loops->tile_lanes = call->band_lanes;
}

/* Chooses the row loop. Rows that are apart come from the outermost loop, so that each walks
 * through memory in order. */
static void choose_rows(tally_axes_thread *thread) {
  tally_axes_loops *loops = &thread->loops;
  const tally_axes_call *call = thread->call;
  tally_axes_loop *reduced = loops->reduced.of;
  reduced[0].extent /= loops->fold;
  reduced[0].step = loops->fold;
  const int32_t last = loops->reduced.depth - 1;
  const bool wide = loops->kept.of[0].extent * loops->fold >= STREAM_LANES;
  loops->rows_apart = !loops->along && (loops->inner_run == 1 || loops->fold > 1) &&
                      loops->lane_loop == 0 && !call->moments &&
                      reduced[last].extent >= (wide ? ENOUGH_ROWS : STREAMS) && (wide || last > 0);
  loops->row_loop = loops->along        ? 0
                    : loops->rows_apart ? last
                                        : first_long_loop(&loops->reduced, ENOUGH_ROWS);
}

/* A run of short rows, as in a block with ghost cells, would have to be gathered. A lone task can
 * take it in place instead, as a band of one cell whose lanes are a row. Returns true if so. */
static bool fold_run(tally_axes_thread *thread) {
  const tally_axes_call *call = thread->call;
  tally_axes_loops *loops = &thread->loops;
  const tally_axes_loop row = loops->reduced.of[0];
  const int64_t fewest = forced(thread, TALLY_STRATEGY_FOLDED) ? 2 : PLENTY_OF_ELEMENTS / 2;
  if (forced(thread, TALLY_STRATEGY_RUNS) || call->positions || call->exact_sums || row.first ||
      row.extent % TALLY_GROUP || row.extent > tally_min(LONG_ROW, call->band_lanes) ||
      loops->count < fewest * row.extent)
    return false;
  const tally_axes_loops before = *loops;
  for (int32_t l = loops->kept.depth++; l > 0; l--) loops->kept.of[l] = loops->kept.of[l - 1];
  loops->kept.of[0] = (tally_axes_loop){row.dimension, 0, 1, 1, 1};
  loops->lane_loop = 0;
  loops->row_loop = 1;
  choose_place(thread);
  if (is_lone_task(thread)) return true;
  *loops = before;
  return false;
}

void tally_axes_choose(tally_axes_thread *thread) {
  const tally_axes_call *call = thread->call;
  tally_axes_loops *loops = &thread->loops;
  loops->lane_loop = first_long_loop(&loops->kept, FEW_LANES);
  const int64_t lanes = loops->kept.of[loops->lane_loop].extent;
  loops->along = goes_along(thread, lanes);
  const bool runs = takes_runs(thread, lanes);
  const bool tries_fold = runs || forced(thread, TALLY_STRATEGY_FOLDED);
  const bool one_cell = tries_fold && loops->inner_run > 1 && !loops->along && fold_run(thread);
  loops->by_runs = runs && !one_cell;
  if (loops->by_runs) return;
  loops->fold = one_cell ? loops->reduced.of[0].extent : choose_fold(thread);
  if (loops->fold > 1) loops->lane_loop = 0;
  choose_rows(thread);
  choose_place(thread);
  loops->ahead = 0;
  if (loops->along)
    shape_along(thread);
  else
    shape_across(thread);
  /* Only a band that is visited again later in memory gains from being wider than a tile. */
  const bool revisited =
      loops->lane_loop < loops->kept_inside_reduced && loops->count > loops->tile_rows;
  loops->kept.of[loops->lane_loop].step =
      revisited || loops->fold > 1 ? call->band_lanes : loops->tile_lanes;
}
