#include "host/axes/sweeper.h"

/* A cell with this many elements in a row in memory repays starting a whole reduction. */
enum { LONG_RUN = 512 };

/* With fewer cells than this, most lanes are idle, so shorter runs repay it too. */
enum { FEW_LANES = 8, SHORT_RUN = 64 };

/* Plain sums take rows at least this long in place, whatever surrounds them. */
enum { LONG_ROW = 256 };

/* Rows shorter than this are folded, if that gives each lane this many elements: merging a lane
 * into its cell takes about as long. */
enum { FOLDED_ROW = 48, FOLDED_ELEMENTS = 32 };

/* A tile has at least this many rows, which are as many streams from memory. Moments take the most
 * that they can, because each tile ends with a merge. */
enum { FEWEST_ROWS = 8 };

/* A reduced loop this long makes worthwhile tiles. */
enum { ENOUGH_ROWS = 4 };

/* A tile that needs no slots has this many times the elements. */
enum { IN_PLACE_TILES = 4 };

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t most(int64_t a, int64_t b) { return a > b ? a : b; }
static int64_t whole_groups(int64_t lanes) { return (lanes + TALLY_GROUP - 1) & -TALLY_GROUP; }

static bool forced(const tally_sweeper *sweeper, tally_strategy strategy) {
  return tally_forced(&sweeper->call->host->backend, strategy);
}

static const int64_t *strides_of(const tally_sweeper *sweeper, int32_t input) {
  return tally_box_strides(&sweeper->box, sweeper->plan->ndims,
                           sweeper->plan->inputs[input].column);
}

static bool follows(const int64_t *strides, const tally_range *inner, int32_t outer) {
  int64_t end = 0;
  return !__builtin_mul_overflow(strides[inner->dimension], inner->extent, &end) &&
         end == strides[outer];
}

static bool follows_in_inputs(const tally_sweeper *sweeper, const tally_range *inner,
                              int32_t outer) {
  for (int32_t i = 0; i < sweeper->plan->ninputs; i++)
    if (!follows(strides_of(sweeper, i), inner, outer)) return false;
  return true;
}

/* Whether a loop can take in the next one. Merged loops lose their indices. */
static bool can_merge(const tally_sweeper *sweeper, const tally_range *inner, int32_t outer) {
  const tally_axes_call *call = sweeper->call;
  if (call->indexed || !follows_in_inputs(sweeper, inner, outer)) return false;
  if (!(call->split.kept >> outer & 1))
    return !call->positions || (!call->whole_states && follows(sweeper->rank_pitch, inner, outer));
  for (int32_t o = 0; !sweeper->table && o < sweeper->plan->noutputs; o++)
    if (!follows(sweeper->writers[o].strides, inner, outer)) return false;
  return !call->positions && follows(call->cell_pitch, inner, outer);
}

/* How the kept and the reduced loops interleave in memory. */
typedef struct order {
  int64_t inner_run;           /* elements of the reduced loops inside every kept one */
  int32_t kept_inside_reduced; /* kept loops inside the outermost reduced one */
} order;

static order make_loops(const tally_sweeper *sweeper, const tally_portion *portion,
                        tally_nest *nest) {
  const tally_split *split = &sweeper->call->split;
  order o = {1, 0};
  tally_loop loop;
  tally_loop_order(sweeper->plan, &sweeper->box, &loop);
  const tally_ranges *open = NULL; /* those whose last loop may take in the next dimension */
  for (int l = 0; l < loop.depth && loop.extent[l] > 1; l++) {
    const int32_t d = loop.dimension[l];
    const bool kept = split->kept >> d & 1;
    const int64_t first = portion->first[d], end = portion->end[d];
    const int64_t extent = kept ? loop.extent[l] : end - first;
    tally_ranges *ranges = kept ? &nest->kept : &nest->reduced;
    tally_range *range = &ranges->of[ranges->depth];
    if (open == ranges && can_merge(sweeper, range - 1, d)) {
      const int64_t inner = (--range)->extent;
      *range = (tally_range){range->dimension, first * inner, end * inner, 1, extent * inner};
    } else {
      ranges->of[ranges->depth++] = (tally_range){d, first, end, 1, extent};
    }
    open = d == split->dimension || extent < loop.extent[l] ? NULL : ranges;
    if (kept) continue;
    nest->count *= extent;
    if (!nest->kept.depth) o.inner_run = nest->count;
    o.kept_inside_reduced = nest->kept.depth;
  }
  if (!nest->kept.depth) nest->kept = (tally_ranges){1, {{split->dimension, 0, 1, 1, 1}}};
  if (!nest->reduced.depth) nest->reduced = (tally_ranges){1, {{TALLY_NO_DIMENSION, 0, 1, 1, 1}}};
  return o;
}

/* The first loop with this many steps, or else the one with the most. */
static int32_t first_long_loop(const tally_ranges *ranges, int64_t enough) {
  int32_t best = 0;
  for (int32_t l = 0; l < ranges->depth && ranges->of[best].extent < enough; l++)
    if (ranges->of[l].extent > ranges->of[best].extent) best = l;
  return best;
}

/* The fewest rows, of a power of two, that leave at most an eighth of the lanes idle. */
static int64_t choose_fold(const tally_sweeper *sweeper, const tally_nest *nest, order o) {
  const tally_axes_call *call = sweeper->call;
  const tally_range *cells = &nest->kept.of[0], *rows = &nest->reduced.of[0];
  if (call->indexed || call->whole_states || forced(sweeper, TALLY_STRATEGY_LANES) ||
      o.inner_run > 1 || rows->extent == 1 || cells->extent >= least(FOLDED_ROW, call->batch) ||
      !follows_in_inputs(sweeper, cells, rows->dimension))
    return 1;
  int64_t fold = 1;
  while (8 * fold * cells->extent < 7 * whole_groups(fold * cells->extent)) fold *= 2;
  if (forced(sweeper, TALLY_STRATEGY_FOLDED))
    fold = most(fold, 2);
  else if (nest->count < FOLDED_ELEMENTS * least(fold, rows->extent))
    return 1;
  return least(least(fold, rows->extent), call->room / cells->extent);
}

static bool consecutive(const tally_sweeper *sweeper, int32_t dimension) {
  for (int32_t i = 0; i < sweeper->plan->ninputs; i++)
    if (tally_stride_along(strides_of(sweeper, i), dimension) !=
        tally_type_size(sweeper->plan->inputs[i].declared.type))
      return false;
  return true;
}

/* Brings the loop that rows will go along to the front. */
static void choose_rows(tally_nest *nest) {
  tally_range *loops = nest->reduced.of;
  loops[0].extent /= nest->fold;
  loops[0].step = nest->fold;
  const int32_t chosen = first_long_loop(&nest->reduced, ENOUGH_ROWS);
  const tally_range rows = loops[chosen];
  for (int32_t l = chosen; l > 0; l--) loops[l] = loops[l - 1];
  loops[0] = rows;
  nest->fold_loop = chosen > 0;
}

static bool prefers_runs(const tally_sweeper *sweeper, const tally_nest *nest, order o) {
  const int64_t lanes = nest->kept.of[nest->lane_loop].extent;
  if (forced(sweeper, TALLY_STRATEGY_RUNS)) return true;
  if (nest->fold > 1 || forced(sweeper, TALLY_STRATEGY_LANES) ||
      forced(sweeper, TALLY_STRATEGY_FOLDED) || forced(sweeper, TALLY_STRATEGY_CELLS))
    return false;
  if (nest->along && lanes >= TALLY_LANES_TOGETHER && nest->reduced.of[0].extent >= LONG_ROW)
    return false;
  const bool short_will_do = lanes < FEW_LANES || sweeper->call->whole_states;
  return o.inner_run >= (short_will_do ? SHORT_RUN : LONG_RUN);
}

static void shape_tiles(const tally_sweeper *sweeper, tally_nest *nest, order o) {
  const tally_axes_call *call = sweeper->call;
  tally_range *strips = &nest->kept.of[nest->lane_loop];
  const int64_t lanes = whole_groups(strips->extent * nest->fold);
  const int64_t rows = nest->reduced.of[0].extent;
  const int64_t elements = call->tile * (nest->in_place ? IN_PLACE_TILES : 1);
  const bool transposes = o.inner_run > 1;
  if (nest->along) {
    nest->tile_rows = least(rows, elements / TALLY_LANES_TOGETHER);
    nest->tile_lanes = elements / nest->tile_rows & -TALLY_LANES_TOGETHER;
  } else {
    const bool deep = transposes || call->moments;
    const int64_t wanted = deep ? TALLY_MOST_ROWS : most(call->tile / lanes, FEWEST_ROWS);
    nest->tile_rows = least(least(wanted, rows), least(TALLY_MOST_ROWS, call->tile / TALLY_GROUP));
    nest->tile_lanes = elements / nest->tile_rows & -TALLY_GROUP;
  }
  nest->tile_lanes = least(nest->tile_lanes, call->room);
  /* Only a strip that is visited again, further on in memory, gains from being wider than a tile.
   */
  const bool revisited = nest->lane_loop < o.kept_inside_reduced && nest->count > nest->tile_rows;
  strips->step = revisited || nest->fold > 1 ? call->room : nest->tile_lanes;
}

void tally_nest_make(const tally_sweeper *sweeper, const tally_portion *portion, tally_nest *nest) {
  const tally_axes_call *call = sweeper->call;
  nest->kept.depth = nest->reduced.depth = 0;
  nest->count = 1;
  const order o = make_loops(sweeper, portion, nest);
  nest->fold = forced(sweeper, TALLY_STRATEGY_RUNS) ? 1 : choose_fold(sweeper, nest, o);
  nest->lane_loop = nest->fold > 1 ? 0 : first_long_loop(&nest->kept, FEW_LANES);
  choose_rows(nest);
  const tally_range *rows = &nest->reduced.of[0];
  nest->along = call->plain_sums && nest->fold == 1 && consecutive(sweeper, rows->dimension) &&
                rows->extent >= call->host->kernels->lanes;
  nest->in_place =
      nest->along || (call->plain_sums && consecutive(sweeper, tally_lane_dimension(nest)));
  if (prefers_runs(sweeper, nest, o)) {
    nest->strategy = TALLY_BY_RUNS;
    return;
  }
  nest->strategy = call->whole_states ? TALLY_BY_CELLS : TALLY_BY_LANES;
  shape_tiles(sweeper, nest, o);
}
