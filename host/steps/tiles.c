#include "host/steps/tiles.h"

#include "host/kernels/kernels.h"

enum {
  /* A tile takes this much of a crossing loop: a line of 4-byte elements, or two of 8-byte ones. */
  CROSSING_SIDE = 16,
  /* A scan vectorises across lines that lie side by side, if there are this many. */
  FEWEST_ACROSS = 8,
  /* Lines shorter than this are gathered side by side, unless they lie end to end. */
  SHORTEST_ALONG = 16,
  /* Such a tile has at least this many rows, over which it spreads the cost of its carries. */
  FEWEST_ROWS = 8
};

/* Gives loops `first` to `last` - 1 all that fits the room, and returns what is left of it. */
static int64_t fill(tally_wall *wall, int first, int last, int64_t room) {
  for (int l = first; l < last; l++) {
    wall->side[l] = tally_min(wall->loop.extent[l], room);
    room /= wall->side[l];
  }
  return room;
}

static void shape_rows(tally_wall *wall, const tally_step_job *job, int64_t tile,
                       int64_t row_tile) {
  tally_nest *loop = &wall->loop;
  const int crossing = tally_steps_crossing(job, wall->record, loop);
  if (!crossing && loop->extent[0] > tile) tile = row_tile;
  int64_t row = tile;
  if (crossing) {
    tally_nest_move(loop, crossing, 1);
    row = tile / tally_min(loop->extent[1], CROSSING_SIDE);
  }
  fill(wall, 0, 1, row);
  fill(wall, 1, loop->depth, tile / wall->side[0]);
}

static void shape_scan(tally_wall *wall, const tally_step_job *job, int64_t tile,
                       int64_t row_tile) {
  tally_nest *loop = &wall->loop;
  int scanned = tally_nest_find(loop, job->dimension);
  const int64_t length = loop->extent[scanned];
  wall->short_lines =
      scanned == 0 && length < SHORTEST_ALONG && tally_steps_gapless(job, wall->record, loop);
  if (wall->short_lines) {
    const int64_t whole_groups = tile / length & -TALLY_GROUP; /* which can be read in place */
    fill(wall, 0, loop->depth, whole_groups ? whole_groups * length : tile);
    return;
  }
  int64_t width = 1;
  for (int l = 0; l < scanned; l++) width *= loop->extent[l];
  if (width < FEWEST_ACROSS && width < length && length >= SHORTEST_ALONG) {
    tally_nest_move(loop, scanned, 0);
    shape_rows(wall, job, tile, row_tile);
    return;
  }
  if (width < FEWEST_ACROSS && scanned + 1 < loop->depth) {
    tally_nest_move(loop, scanned + 1, 0);
    scanned++;
  }
  fill(wall, 0, scanned, tile / tally_min(length, FEWEST_ROWS));
  for (int l = 0; l < scanned; l++) tile /= wall->side[l];
  fill(wall, scanned, loop->depth, tile);
  wall->leading = scanned;
}

void tally_wall_open(tally_wall *wall, const tally_step_job *job, int64_t record, bool indexed,
                     int64_t tile, int64_t row_tile) {
  wall->record = record;
  wall->from = tally_blocks_box(job->from, record);
  if (job->to) wall->to = tally_steps_target(job, record);
  wall->loop = tally_steps_nest(job, record, indexed);
  wall->leading = 0;
  if (job->kind == TALLY_MAP)
    shape_rows(wall, job, tile, row_tile);
  else if (job->kind == TALLY_SCAN)
    shape_scan(wall, job, tile, row_tile);
  else
    return;
  wall->ntiles = 1;
  for (int l = 0; l < wall->loop.depth; l++) {
    wall->tiles[l] = (wall->loop.extent[l] - 1) / wall->side[l] + 1;
    wall->ntiles *= wall->tiles[l];
  }
}

static void begin(tally_brick *brick, const tally_nest *loop) {
  brick->loop = loop;
  brick->count = brick->planes = brick->extent[0] = brick->extent[1] = 1;
}

static void span(tally_brick *brick, int l, int64_t at, int64_t most) {
  const int64_t extent = tally_min(most, brick->loop->extent[l] - at);
  brick->at[l] = at;
  brick->extent[l] = extent;
  brick->count *= extent;
  if (l >= 2) brick->planes *= extent;
}

void tally_grid_brick(tally_brick *brick, const tally_wall *wall, int64_t number) {
  const int64_t along = tally_take_digit(&number, wall->tiles[wall->leading]);
  begin(brick, &wall->loop);
  for (int l = 0; l < wall->loop.depth; l++) {
    const int64_t place = l == wall->leading ? along : tally_take_digit(&number, wall->tiles[l]);
    span(brick, l, place * wall->side[l], wall->side[l]);
  }
}

void tally_run_brick(tally_brick *brick, const tally_nest *loop, int64_t element, int64_t most) {
  begin(brick, loop);
  for (int l = 0; l < loop->depth; l++) {
    span(brick, l, tally_take_digit(&element, loop->extent[l]), most);
    most = brick->extent[l] == loop->extent[l] ? most / loop->extent[l] : 1;
  }
}

int64_t tally_brick_offset(const tally_brick *brick, const int64_t *strides) {
  int64_t offset = 0;
  for (int l = 0; l < brick->loop->depth; l++)
    offset += brick->at[l] * strides[brick->loop->dimension[l]];
  return offset;
}
