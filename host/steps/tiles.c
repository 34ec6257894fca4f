#include "host/steps/tiles.h"

enum {
  /* A tile takes this much of a crossing loop: a line of 4-byte elements, or two of 8-byte ones. */
  CROSSING_SIDE = 16,
  /* A scan vectorises across lines that lie side by side, if there are this many. */
  FEWEST_ACROSS = 8,
  /* Lines shorter than this are gathered side by side, however they lie. */
  SHORTEST_ALONG = 16,
  /* Such a tile has at least this many rows, over which it spreads the cost of its carries. */
  FEWEST_ROWS = 8
};

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

/* Gives loops `first` to `last` - 1 all that fits the room, and returns what is left of it. */
static int64_t fill(tally_wall *wall, int first, int last, int64_t room) {
  for (int l = first; l < last; l++) {
    wall->side[l] = least(wall->loop.extent[l], room);
    room /= wall->side[l];
  }
  return room;
}

static void shape_rows(tally_wall *wall, const tally_step_job *job, int64_t tile) {
  tally_loop *loop = &wall->loop;
  const int crossing = tally_steps_crossing(job, wall->record, loop);
  int64_t row = tile;
  if (crossing) {
    tally_loop_move(loop, crossing, 1);
    row = tile / least(loop->extent[1], CROSSING_SIDE);
  }
  fill(wall, 0, 1, row);
  fill(wall, 1, loop->depth, tile / wall->side[0]);
}

static void shape_scan(tally_wall *wall, const tally_step_job *job, int64_t tile) {
  tally_loop *loop = &wall->loop;
  int scanned = tally_loop_find(loop, job->dimension);
  const int64_t length = loop->extent[scanned];
  int64_t width = 1;
  for (int l = 0; l < scanned; l++) width *= loop->extent[l];
  if (width < FEWEST_ACROSS && width < length && length >= SHORTEST_ALONG) {
    tally_loop_move(loop, scanned, 0);
    shape_rows(wall, job, tile);
    return;
  }
  if (width < FEWEST_ACROSS && scanned + 1 < loop->depth) {
    tally_loop_move(loop, scanned + 1, 0);
    scanned++;
  }
  fill(wall, 0, scanned, tile / least(length, FEWEST_ROWS));
  for (int l = 0; l < scanned; l++) tile /= wall->side[l];
  fill(wall, scanned, loop->depth, tile);
  wall->leading = scanned;
}

void tally_wall_open(tally_wall *wall, const tally_step_job *job, int64_t record, bool indexed,
                     int64_t tile) {
  wall->record = record;
  wall->from = tally_blocks_box(job->from, record);
  if (job->to) wall->to = tally_steps_target(job, record);
  wall->loop = tally_steps_loops(job, record, indexed);
  wall->leading = 0;
  if (job->kind == TALLY_MAP)
    shape_rows(wall, job, tile);
  else if (job->kind == TALLY_SCAN)
    shape_scan(wall, job, tile);
  else
    return;
  wall->ntiles = 1;
  for (int l = 0; l < wall->loop.depth; l++) {
    wall->tiles[l] = (wall->loop.extent[l] - 1) / wall->side[l] + 1;
    wall->ntiles *= wall->tiles[l];
  }
}

static void measure(tally_brick *brick) {
  if (brick->loop->depth == 1) brick->extent[1] = 1;
  brick->planes = 1;
  for (int l = 2; l < brick->loop->depth; l++) brick->planes *= brick->extent[l];
  brick->count = tally_plane_count(brick) * brick->planes;
}

/* Removes a number's lowest digit and returns it. Most numbers have only one. */
static int64_t take_digit(int64_t *number, int64_t base) {
  const int64_t whole = *number;
  *number = whole < base ? 0 : whole / base;
  return whole - *number * base;
}

tally_brick tally_grid_brick(const tally_wall *wall, int64_t number) {
  tally_brick brick = {&wall->loop};
  const int64_t along = take_digit(&number, wall->tiles[wall->leading]);
  for (int l = 0; l < wall->loop.depth; l++) {
    brick.at[l] =
        wall->side[l] * (l == wall->leading ? along : take_digit(&number, wall->tiles[l]));
    brick.extent[l] = least(wall->side[l], wall->loop.extent[l] - brick.at[l]);
  }
  measure(&brick);
  return brick;
}

tally_brick tally_run_brick(const tally_loop *loop, int64_t element, int64_t most) {
  tally_brick brick = {loop};
  for (int l = 0; l < loop->depth; l++) {
    brick.at[l] = take_digit(&element, loop->extent[l]);
    brick.extent[l] = least(loop->extent[l] - brick.at[l], most);
    most = brick.extent[l] == loop->extent[l] ? most / loop->extent[l] : 1;
  }
  measure(&brick);
  return brick;
}
