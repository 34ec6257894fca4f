/* Chooses the shape of the tiles of a map or a scan, and finds where each tile lies. */
#include "host/calls/steps/tiles.h"

#include "host/kernels/kernels.h"

enum {
  /* Where another view is contiguous along another loop (tally_steps_crossing), a tile takes this
   * much of that loop: a cache line of 4-byte elements, or two of 8-byte ones. */
  CROSSING_SIDE = 16,
  /* A scan vectorises across lines that lie side by side, if there are this many. */
  FEWEST_ACROSS = 8,
  /* Lines shorter than this are gathered side by side, unless they lie end to end. */
  SHORTEST_ALONG = 16,
  /* A tile of lines side by side has at least this many rows, over which it spreads the cost of its
     carries. */
  FEWEST_ROWS = 8
};

/* Makes the tile as long in loops `first` to `last` - 1 as `room` elements allow. */
static void fill(tally_tiled_block *block, int first, int last, int64_t room) {
  for (int l = first; l < last; l++) {
    block->side[l] = tally_min(block->nest.extent[l], room);
    room /= block->side[l];
  }
}

static void shape_rows(tally_tiled_block *block, const tally_step_job *job, int64_t tile,
                       int64_t row_tile) {
  tally_nest *nest = &block->nest;
  const int crossing = tally_steps_crossing(job, block->number, nest);
  if (!crossing && nest->extent[0] > tile) tile = row_tile;
  int64_t row = tile;
  if (crossing) {
    tally_nest_move(nest, crossing, 1);
    row = tile / tally_min(nest->extent[1], CROSSING_SIDE);
  }
  fill(block, 0, 1, row);
  fill(block, 1, nest->depth, tile / block->side[0]);
}

/* The room for a tile of short rows. They fill whole groups if they can, to be read in place. */
static int64_t whole_groups_of(int64_t row, int64_t tile) {
  const int64_t rows = tile / row & -TALLY_GROUP;
  return rows ? rows * row : tile;
}

static bool only_sums_reals(const tally_step_job *job) {
  for (int32_t w = 0; w < job->nwrites; w++)
    if (job->writes[w].running != TALLY_RUNNING_REAL_SUM) return false;
  return true;
}

/* A scan goes along one line at a time, or across many that lie side by side. */
static void shape_scan(tally_tiled_block *block, const tally_step_job *job, int64_t tile,
                       int64_t row_tile) {
  tally_nest *nest = &block->nest;
  int scanned = tally_nest_find(nest, job->dimension);
  const int64_t length = nest->extent[scanned];
  block->short_lines =
      scanned == 0 && length < SHORTEST_ALONG && tally_steps_gapless(job, block->number, nest);
  if (block->short_lines) {
    fill(block, 0, nest->depth, whole_groups_of(length, tile));
    return;
  }
  int64_t width = 1;
  for (int l = 0; l < scanned; l++) width *= nest->extent[l];
  if (width < FEWEST_ACROSS && width < length && length >= SHORTEST_ALONG) {
    /* Sums of reals have a kernel for a few lines, which reads their rows in one pass. */
    if (scanned == 1 && only_sums_reals(job) && tally_steps_gapless(job, block->number, nest)) {
      fill(block, 0, nest->depth, whole_groups_of(width, tile));
      block->leading = scanned;
      return;
    }
    tally_nest_move(nest, scanned, 0);
    shape_rows(block, job, tile, row_tile);
    return;
  }
  if (width < FEWEST_ACROSS && scanned + 1 < nest->depth) {
    tally_nest_move(nest, scanned + 1, 0);
    scanned++;
  }
  fill(block, 0, scanned, tile / tally_min(length, FEWEST_ROWS));
  for (int l = 0; l < scanned; l++) tile /= block->side[l];
  fill(block, scanned, nest->depth, tile);
  block->leading = scanned;
}

void tally_tiled_block_open(tally_tiled_block *block, const tally_step_job *job, int64_t number,
                            bool indexed, int64_t tile, int64_t row_tile) {
  block->number = number;
  block->from = tally_blocks_info(job->from, number);
  if (job->to) block->to = tally_steps_destination(job, number);
  block->nest = tally_steps_nest(job, number, indexed);
  block->leading = 0;
  if (job->kind == TALLY_MAP)
    shape_rows(block, job, tile, row_tile);
  else if (job->kind == TALLY_SCAN)
    shape_scan(block, job, tile, row_tile);
  else
    return;
  block->ntiles = 1;
  for (int l = 0; l < block->nest.depth; l++) {
    block->tiles[l] = (block->nest.extent[l] - 1) / block->side[l] + 1;
    block->ntiles *= block->tiles[l];
  }
}

static void begin(tally_step_tile *tile, const tally_nest *nest) {
  tile->nest = nest;
  tile->count = tile->planes = tile->extent[0] = tile->extent[1] = 1;
}

static void set_loop(tally_step_tile *tile, int l, int64_t at, int64_t most) {
  const int64_t extent = tally_min(most, tile->nest->extent[l] - at);
  tile->at[l] = at;
  tile->extent[l] = extent;
  tile->count *= extent;
  if (l >= 2) tile->planes *= extent;
}

void tally_numbered_tile(tally_step_tile *tile, const tally_tiled_block *block, int64_t number) {
  const int64_t along = tally_take_digit(&number, block->tiles[block->leading]);
  begin(tile, &block->nest);
  for (int l = 0; l < block->nest.depth; l++) {
    const int64_t place = l == block->leading ? along : tally_take_digit(&number, block->tiles[l]);
    set_loop(tile, l, place * block->side[l], block->side[l]);
  }
}

void tally_consecutive_tile(tally_step_tile *tile, const tally_nest *nest, int64_t element,
                            int64_t most) {
  begin(tile, nest);
  for (int l = 0; l < nest->depth; l++) {
    set_loop(tile, l, tally_take_digit(&element, nest->extent[l]), most);
    most = tile->extent[l] == nest->extent[l] ? most / nest->extent[l] : 1;
  }
}
