/* tally_scan on the CPU.
 *
 * The tiles that follow the same lines make a chain. Each tile is totalled from nothing, and the
 * carries pass from tile to tile in order. A thread usually takes whole chains. Where there are too
 * few, the threads first total some tiles each, and then scan them from the carries, which gives
 * the same bits. */
#include "host/steps/stepper.h"
#include "steps/narrow.h"

/* Tiles that a thread totals in a round: 2 MiB of doubles, which its share of L3 may still hold
 * when it scans them. Shorter rounds gain little, and each costs a time slice on a crowded machine.
 */
enum { ROUND_TILES = 512 };

/* A chain is shared only if its carries are this many times fewer than a tile's elements, since one
 * thread passes them all on. */
enum { SHARED_RUN = 16 };

/* Sharing a chain doubles the work: two threads took 1.4 times as long as one over 2^24 floats. */
enum { FEWEST_SHARERS = 3 };

static int64_t chain_tiles(const tally_wall *wall) { return wall->tiles[wall->leading]; }
static int64_t count_chains(const tally_wall *wall) { return wall->ntiles / chain_tiles(wall); }

/* The most lines in one tile. Each write has this many carries. */
static int64_t tile_lines(const tally_wall *wall) {
  int64_t lines = 1;
  for (int l = 0; l < wall->loop.depth; l++) lines *= l == wall->leading ? 1 : wall->side[l];
  return lines;
}

static void start_carries(const tally_stepper *stepper, tally_running *carries, bool initial) {
  const tally_step_job *job = stepper->call->job;
  const int64_t lines = tile_lines(&stepper->wall);
  for (const tally_write *write = job->writes; write < job->writes + job->nwrites; write++) {
    const tally_running start = initial ? write->initial : tally_running_empty(write->running);
    for (int64_t line = 0; line < lines; line++) *carries++ = start;
  }
}

static tally_scan_tile tile_of(tally_stepper *stepper) {
  const tally_brick *brick = &stepper->brick;
  const int scanned = stepper->wall.leading;
  tally_scan_tile tile = {.width = 1, .length = brick->extent[scanned], .sheets = 1};
  for (int l = 0; l < scanned; l++) tile.width *= brick->extent[l];
  for (int l = scanned + 1; l < brick->loop->depth; l++) tile.sheets *= brick->extent[l];
  tile.scratch = stepper->lines;
  tile.ahead = &stepper->ahead;
  return tile;
}

/* An exclusive scan is the inclusive one a row later, behind the values of the carries. */
static void scan_exclusively(const tally_stepper *stepper, tally_running_kind kind,
                             tally_scan_tile tile) {
  tally_word *firsts = stepper->narrowed;
  for (int64_t line = 0; line < tile.sheets * tile.width; line++)
    firsts[line] = tally_running_value(kind, tile.carries[line]);
  tally_word *out = tile.out;
  tile.out += tile.width;
  stepper->call->kernels->scan[kind](&tile);
  for (int64_t s = 0; s < tile.sheets; s++, out += tile.length * tile.width)
    for (int64_t w = 0; w < tile.width; w++) out[w] = *firsts++;
}

/* Where a kernel can write its totals straight into a column of `to`, or NULL. */
static tally_word *direct_target(const tally_stepper *stepper, int32_t write) {
  const tally_write *form = &stepper->call->job->writes[write];
  const tally_window *target = &stepper->targets[write];
  return target->packed && tally_type_holds(form->type, form->real) ? (tally_word *)target->start
                                                                    : NULL;
}

/* A tile of a shared chain is visited twice, and its inputs are then in cache. */
typedef enum visit { ONLY_VISIT, TO_TOTAL, TO_WRITE } visit;

/* Takes a tile into the carries, and writes its outputs unless it is only to be totalled. */
static bool scan_tile(tally_stepper *stepper, int64_t number, tally_running *carries,
                      visit purpose) {
  const bool writes = purpose != TO_TOTAL;
  const tally_steps_call *call = stepper->call;
  tally_stepper_take_tile(stepper, number);
  if (!tally_stepper_evaluate(stepper)) return false;
  if (purpose == TO_TOTAL) stepper->ahead.end = stepper->pieces + stepper->ninput_pieces;
  if (purpose == TO_WRITE) stepper->ahead.next = stepper->pieces + stepper->ninput_pieces;
  const tally_word *mask = tally_stepper_mask(stepper);
  tally_scan_tile tile = tile_of(stepper);

  for (int32_t w = 0; w < call->job->nwrites; w++) {
    const tally_running_kind kind = call->job->writes[w].running;
    tile.in = tally_stepper_output(stepper, w);
    tile.carries = carries + w * tile_lines(&stepper->wall);
    tally_word *direct = writes && !call->job->exclusive ? direct_target(stepper, w) : NULL;
    tile.out = direct || !writes ? direct : stepper->totals;
    if (mask) {
      call->kernels->exclude(stepper->terms, tile.in, mask, tally_running_identity(kind),
                             stepper->brick.count);
      tile.in = stepper->terms;
    }
    if (writes && call->job->exclusive)
      scan_exclusively(stepper, kind, tile);
    else
      call->kernels->scan[kind](&tile);
    if (writes && !direct) tally_store_values(stepper, w, stepper->totals, NULL);
  }
  tally_prefetch_rest(&stepper->ahead);
  return true;
}

/* ---- Whole chains ---- */

static bool holds_a_share(const tally_steps_call *call, int64_t elements) {
  return call->nparts >= FEWEST_SHARERS && elements > call->job->from->elements / call->nparts;
}

/* The tiles whose totals a thread takes at a time, or 0 if the block's chains are not shared. */
static int64_t round_tiles(const tally_stepper *stepper) {
  const tally_steps_call *call = stepper->call;
  const tally_wall *wall = &stepper->wall;
  if (!holds_a_share(call, wall->from.count) || count_chains(wall) >= call->nparts ||
      wall->side[wall->leading] < SHARED_RUN || chain_tiles(wall) == 1)
    return 0;
  const int64_t most = TALLY_HELD_TOTALS / (tile_lines(wall) * call->job->nwrites);
  return most < ROUND_TILES ? most : ROUND_TILES;
}

static int64_t count_own_chains(const tally_stepper *stepper) {
  return round_tiles(stepper) ? 0 : count_chains(&stepper->wall);
}

static void scan_chains(tally_stepper *stepper, int64_t first, int64_t end) {
  const int64_t tiles = chain_tiles(&stepper->wall);
  for (int64_t chain = first; chain < end; chain++) {
    start_carries(stepper, stepper->carries, true);
    for (int64_t t = chain * tiles; t < (chain + 1) * tiles; t++)
      if (!scan_tile(stepper, t, stepper->carries, ONLY_VISIT)) return;
  }
}

static void scan_part(void *call, int32_t part) {
  tally_stepper_share(tally_stepper_start(call, part), part, count_own_chains, scan_chains);
}

/* ---- Shared chains ---- */

/* Consecutive tiles of one chain, which the parts share. */
typedef struct span {
  int64_t first, count;
  int64_t side; /* where each stepper holds their totals, among its `spans` */
} span;

/* One span is written while the next is totalled, so that reads and writes overlap. */
typedef struct round {
  const tally_steps_call *call;
  int64_t record;
  int64_t pitch; /* carries for each tile */
  span written, totalled;
} round_of_tiles;

static span share_of(const round_of_tiles *round, span all, int32_t part) {
  const int64_t before = tally_share(all.count, part, round->call->nparts);
  return (span){all.first + before, tally_share(all.count, part + 1, round->call->nparts) - before,
                all.side};
}

static void run_round(void *data, int32_t part) {
  const round_of_tiles *round = data;
  const span written = share_of(round, round->written, part);
  const span totalled = share_of(round, round->totalled, part);
  tally_stepper *stepper = tally_stepper_of(round->call, part);
  tally_stepper_enter(stepper, round->record);
  for (int64_t t = 0; t < written.count || t < totalled.count; t++) {
    tally_running *held = stepper->spans + t * round->pitch;
    if (t < written.count && !scan_tile(stepper, written.first + t, held + written.side, TO_WRITE))
      return;
    if (t >= totalled.count) continue;
    start_carries(stepper, held + totalled.side, false);
    if (!scan_tile(stepper, totalled.first + t, held + totalled.side, TO_TOTAL)) return;
  }
}

/* Replaces each tile's totals with the carries that reach it. */
static void pass_carries(const round_of_tiles *round, tally_running *carries) {
  const tally_step_job *job = round->call->job;
  const int64_t lines = round->pitch / job->nwrites;
  for (int32_t part = 0; part < round->call->nparts; part++) {
    tally_running *held = tally_stepper_of(round->call, part)->spans + round->totalled.side;
    for (int64_t t = share_of(round, round->totalled, part).count; t > 0; t--)
      for (int32_t w = 0; w < job->nwrites; w++)
        for (int64_t c = w * lines; c < (w + 1) * lines; c++, held++) {
          const tally_running total = *held;
          *held = carries[c];
          carries[c] = tally_running_join(job->writes[w].running, carries[c], total);
        }
  }
}

static void share_chain(const tally_stepper *leader, int64_t chain) {
  const tally_steps_call *call = leader->call;
  const tally_wall *wall = &leader->wall;
  const int64_t end = (chain + 1) * chain_tiles(wall);
  const int64_t most = round_tiles(leader) * call->nparts;
  round_of_tiles round = {call, wall->record, tile_lines(wall) * call->job->nwrites,
                          .totalled.first = chain * chain_tiles(wall)};
  start_carries(leader, leader->carries, true);
  do {
    const int64_t first = round.totalled.first + round.totalled.count;
    round.written = round.totalled;
    round.totalled =
        (span){first, tally_op_IMIN(end - first, most, 0), TALLY_HELD_TOTALS - round.written.side};
    tally_host_spread(call->host, call->nparts, run_round, &round);
    if (tally_steps_failed(call)) return;
    pass_carries(&round, leader->carries);
  } while (round.totalled.count);
}

void tally_host_scan(tally_steps_call *call) {
  const tally_blocks *blocks = call->job->from;
  tally_host_spread(call->host, call->nparts, scan_part, call);
  tally_stepper *leader = tally_stepper_of(call, 0);
  for (int64_t r = 0; call->nparts >= FEWEST_SHARERS && r < blocks->count; r++) {
    if (!holds_a_share(call, tally_blocks_box(blocks, r).count)) continue;
    tally_stepper_enter(leader, r);
    for (int64_t chain = 0; round_tiles(leader) && chain < count_chains(&leader->wall); chain++)
      share_chain(leader, chain);
  }
}
