/* tally_scan on the CPU.
 *
 * The tiles that follow the same lines make a chain. Each tile is totalled from nothing, and the
 * carries pass from tile to tile in order. A thread usually takes whole chains. Where there are too
 * few, each thread scans some tiles from nothing and holds the values, until the carries are known
 * and can be joined to them. That gives the same bits. */
#include "host/steps/stepper.h"
#include "jobs/steps/narrow.h"

/* The values that a thread holds in a round, which its share of L3 has room for. Shorter rounds
 * were slower, and each costs a time slice on a crowded machine. */
enum { ROUND_WORDS = 1 << 16 };

/* A chain is shared only if its carries are this many times fewer than a tile's elements, since one
 * thread passes them all on. */
enum { SHARED_RUN = 16 };

static int64_t chain_tiles(const tally_wall *wall) { return wall->tiles[wall->leading]; }
static int64_t count_chains(const tally_wall *wall) { return wall->ntiles / chain_tiles(wall); }

static int64_t tile_words(const tally_wall *wall) {
  int64_t words = 1;
  for (int l = 0; l < wall->loop.depth; l++) words *= wall->side[l];
  return words;
}

/* For each write: one for each line of a tile, unless they share it. */
static int64_t tile_carries(const tally_wall *wall) {
  int64_t lines = 1;
  for (int l = 0; l < wall->loop.depth; l++) lines *= l == wall->leading ? 1 : wall->side[l];
  return wall->short_lines ? 1 : lines;
}

static void start_carries(const tally_stepper *stepper, tally_running *carries, bool initial) {
  const tally_step_job *job = stepper->call->job;
  const int64_t lines = tile_carries(&stepper->wall);
  for (const tally_write *write = job->writes; write < job->writes + job->nwrites; write++) {
    const tally_running start = initial ? write->initial : tally_running_empty(write->running);
    for (int64_t line = 0; line < lines; line++) *carries++ = start;
  }
}

TALLY_INLINE tally_scan_tile tile_of(tally_stepper *stepper) {
  const tally_brick *brick = &stepper->brick;
  const int scanned = stepper->wall.leading;
  tally_scan_tile tile = {.width = 1, .length = brick->extent[scanned], .sheets = 1};
  for (int l = 0; l < scanned; l++) tile.width *= brick->extent[l];
  for (int l = scanned + 1; l < brick->loop->depth; l++) tile.sheets *= brick->extent[l];
  tile.in_pitch = tile.out_pitch = tile.width;
  tile.short_lines = stepper->wall.short_lines;
  tile.ahead = &stepper->ahead;
  tile.wrapped = &stepper->wrapped;
  return tile;
}

/* An exclusive scan is the inclusive one a row later, behind the values of the carries. */
static void scan_exclusively(const tally_stepper *stepper, tally_running_kind kind,
                             tally_scan_kernel kernel, tally_scan_tile tile) {
  tally_word *firsts = stepper->narrowed;
  for (int64_t line = 0; line < tile.sheets * tile.width; line++)
    firsts[line] = tally_running_value(kind, tile.carries[tile.short_lines ? 0 : line]);
  tally_word *out = tile.out;
  tile.out += tile.width;
  kernel(&tile);
  for (int64_t s = 0; s < tile.sheets; s++, out += tile.length * tile.width)
    for (int64_t w = 0; w < tile.width; w++) out[w] = *firsts++;
}

/* The pitch with which a scan's kernel can go through a window where it lies, or 0. */
static int64_t pitch_in(const tally_stepper *stepper, const tally_window *window, tally_type type,
                        int64_t width) {
  if (window->packed) return width;
  const int64_t size = tally_type_size(type);
  const bool rows = stepper->wall.leading == 1 && stepper->brick.planes == 1 && width > 1 &&
                    window->start && window->stride == size &&
                    (((uintptr_t)window->start | window->row_stride) & (size - 1)) == 0;
  return rows ? window->row_stride >> tally_size_class(type) : 0;
}

/* Runs the kernel that gives a tile's totals, straight into a column of `to` if it can. */
TALLY_INLINE void write_totals(tally_stepper *stepper, int32_t number, bool joins,
                               tally_scan_tile *tile) {
  const tally_step_job *job = stepper->call->job;
  const tally_steps_kernels *kernels = stepper->call->kernels;
  const tally_write *write = &job->writes[number];
  const tally_window *target = &stepper->targets[number];
  const tally_scan_kernel kernel = (joins ? kernels->join : kernels->scan)[write->running];
  const bool floats = write->type == TALLY_F32 && write->running == TALLY_RUNNING_REAL_SUM &&
                      (!joins || tile->width == 1);
  const int64_t pitch = pitch_in(stepper, target, write->type, tile->width);
  const bool direct = (joins ? target->packed : pitch != 0) && !job->exclusive && !write->checked &&
                      (floats || tally_type_holds(write->type, write->real));
  tile->to_floats = direct && floats;
  tile->out = direct ? (tally_word *)target->start : stepper->totals;
  tile->out_pitch = direct ? pitch : tile->width;
  *tile->wrapped = false;
  if (job->exclusive)
    scan_exclusively(stepper, write->running, kernel, *tile);
  else
    kernel(tile);
  if (*tile->wrapped) tally_note_misfit(stepper, number);
  if (!direct) tally_store_values(stepper, number, stepper->totals, NULL);
}

/* Points the tile at a column where it lies, if all that the plan does is to scan that. */
static bool read_in_place(const tally_stepper *stepper, tally_scan_tile *tile) {
  const tally_step_job *job = stepper->call->job;
  const tally_plan *plan = stepper->evaluator.plan;
  if (job->nwrites != 1 || plan->nloads != 1 || !stepper->readers->window ||
      stepper->evaluator.program.count || plan->filter != TALLY_NONE)
    return false;
  const tally_type type = plan->inputs->declared.type;
  const bool floats = type == TALLY_F32 && job->writes->running == TALLY_RUNNING_REAL_SUM;
  const int64_t pitch = pitch_in(stepper, stepper->inputs, type, tile->width);
  if (!pitch || !(floats || stepper->readers->direct)) return false;
  tile->in = (const tally_word *)stepper->inputs->start;
  tile->in_pitch = pitch;
  tile->from_floats = floats;
  return true;
}

/* Takes a tile into the carries. Its totals go to the outputs, or else to `held`, a tile of the
 * wall for each write. */
static bool scan_tile(tally_stepper *stepper, int64_t number, tally_running *carries,
                      tally_word *held) {
  const tally_steps_call *call = stepper->call;
  tally_stepper_take_tile(stepper, number);
  tally_scan_tile tile = tile_of(stepper);
  const bool in_place = read_in_place(stepper, &tile);
  if (!in_place && !tally_stepper_evaluate(stepper)) return false;
  const tally_word *mask = tally_stepper_mask(stepper);
  stepper->ahead = (tally_lookahead){
      stepper->pieces, stepper->pieces + (held ? stepper->ninput_pieces : stepper->npieces)};

  for (int32_t w = 0; w < call->job->nwrites; w++) {
    const tally_running_kind kind = call->job->writes[w].running;
    if (!in_place) tile.in = tally_stepper_output(stepper, w);
    tile.carries = carries + w * tile_carries(&stepper->wall);
    if (mask) {
      call->kernels->exclude(stepper->terms, tile.in, mask, tally_running_identity(kind),
                             stepper->brick.count);
      tile.in = stepper->terms;
    }
    if (held) {
      tile.out = held + w * tile_words(&stepper->wall);
      call->kernels->scan[kind](&tile);
    } else {
      write_totals(stepper, w, false, &tile);
    }
  }
  tally_prefetch_rest(&stepper->ahead);
  return true;
}

/* Writes the outputs of a tile that was held. */
static void join_tile(tally_stepper *stepper, int64_t number, tally_running *carries,
                      const tally_word *held) {
  tally_stepper_take_tile(stepper, number);
  stepper->ahead = (tally_lookahead){stepper->pieces + stepper->ninput_pieces,
                                     stepper->pieces + stepper->npieces};
  tally_scan_tile tile = tile_of(stepper);
  for (int32_t w = 0; w < stepper->call->job->nwrites; w++) {
    tile.in = held + w * tile_words(&stepper->wall);
    tile.carries = carries + w * tile_carries(&stepper->wall);
    write_totals(stepper, w, true, &tile);
  }
  tally_prefetch_rest(&stepper->ahead);
}

/* ---- Whole chains ---- */

static bool holds_a_share(const tally_step_job *job, int64_t elements, int32_t nparts) {
  return elements > job->from->elements / nparts;
}

static bool has_too_few_chains(const tally_steps_call *call, const tally_wall *wall) {
  return holds_a_share(call->job, wall->from.count, call->team.size) &&
         count_chains(wall) < call->team.size && wall->side[wall->leading] >= SHARED_RUN &&
         chain_tiles(wall) > 1;
}

/* A product cannot be held, since its value may have lost its exponent or its high bits. */
int64_t tally_scan_held_words(const tally_steps_call *call) {
  const tally_step_job *job = call->job;
  for (int32_t w = 0; w < job->nwrites; w++)
    if (tally_running_op(job->writes[w].running) == TALLY_SCAN_PROD) return 0;
  int64_t most = 0;
  for (int64_t r = 0; r < job->from->count; r++) {
    const int64_t count = tally_blocks_box(job->from, r).count;
    if (count <= most || !holds_a_share(job, count, call->team.size)) continue;
    tally_wall wall;
    tally_wall_open(&wall, job, r, call->indexed, call->tile, call->row_tile);
    if (has_too_few_chains(call, &wall)) most = count;
  }
  return tally_min(tally_min(most, ROUND_WORDS) * job->nwrites, ROUND_WORDS);
}

/* The tiles that a thread holds at a time, or 0 if the block's chains are not shared. */
static int64_t round_tiles(const tally_stepper *stepper) {
  const tally_steps_call *call = stepper->call;
  const tally_wall *wall = &stepper->wall;
  if (!has_too_few_chains(call, wall)) return 0;
  return tally_min(TALLY_HELD_TOTALS / tile_carries(wall), call->held_words / tile_words(wall)) /
         call->job->nwrites;
}

static int64_t count_own_chains(const tally_stepper *stepper) {
  return round_tiles(stepper) ? 0 : count_chains(&stepper->wall);
}

static void scan_chains(tally_stepper *stepper, int64_t first, int64_t end) {
  const int64_t tiles = chain_tiles(&stepper->wall);
  for (int64_t chain = first; chain < end; chain++) {
    start_carries(stepper, stepper->carries, true);
    for (int64_t t = chain * tiles; t < (chain + 1) * tiles; t++)
      if (!scan_tile(stepper, t, stepper->carries, NULL)) return;
  }
}

static void scan_part(void *call, int32_t part) {
  tally_stepper_share(tally_stepper_start(call, part), part, count_own_chains, scan_chains);
}

/* ---- Shared chains ---- */

/* Consecutive tiles of one chain, which the parts share. */
typedef struct span {
  int64_t first, count;
} span;

/* One span is written while the next is totalled and takes its place, so that reads and writes
 * overlap. */
typedef struct round {
  const tally_steps_call *call;
  int64_t record;
  int64_t pitch; /* carries for each tile */
  span written, totalled;
} round_of_tiles;

static span share_of(const round_of_tiles *round, span all, int32_t part) {
  const int64_t before = tally_share_start(all.count, part, round->call->team.size);
  return (span){all.first + before,
                tally_share_start(all.count, part + 1, round->call->team.size) - before};
}

static void run_round(void *data, int32_t part) {
  const round_of_tiles *round = data;
  const span written = share_of(round, round->written, part);
  const span totalled = share_of(round, round->totalled, part);
  tally_stepper *stepper = tally_stepper_of(round->call, part);
  tally_stepper_enter(stepper, round->record);
  const int64_t words = tile_words(&stepper->wall) * round->call->job->nwrites;
  for (int64_t t = 0; t < written.count || t < totalled.count; t++) {
    tally_running *carries = stepper->spans + t * round->pitch;
    tally_word *held = stepper->held + t * words;
    if (t < written.count) join_tile(stepper, written.first + t, carries, held);
    if (t >= totalled.count) continue;
    start_carries(stepper, carries, false);
    if (!scan_tile(stepper, totalled.first + t, carries, held)) return;
  }
}

/* Replaces each tile's totals with the carries that reach it. */
static void pass_carries(const round_of_tiles *round, tally_running *carries) {
  const tally_step_job *job = round->call->job;
  const int64_t lines = round->pitch / job->nwrites;
  for (int32_t part = 0; part < round->call->team.size; part++) {
    tally_running *held = tally_stepper_of(round->call, part)->spans;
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
  const int64_t most = round_tiles(leader) * call->team.size;
  round_of_tiles round = {call, wall->record, tile_carries(wall) * call->job->nwrites,
                          .totalled.first = chain * chain_tiles(wall)};
  start_carries(leader, leader->carries, true);
  do {
    const int64_t first = round.totalled.first + round.totalled.count;
    round.written = round.totalled;
    round.totalled = (span){first, tally_min(end - first, most)};
    tally_team_run(&call->team, run_round, &round);
    if (tally_steps_failed(call)) return;
    pass_carries(&round, leader->carries);
  } while (round.totalled.count);
}

void tally_host_scan(tally_steps_call *call) {
  const tally_blocks *blocks = call->job->from;
  tally_team_run(&call->team, scan_part, call);
  tally_stepper *leader = tally_stepper_of(call, 0);
  for (int64_t r = 0; call->held_words && r < blocks->count; r++) {
    if (!holds_a_share(call->job, tally_blocks_box(blocks, r).count, call->team.size)) continue;
    tally_stepper_enter(leader, r);
    for (int64_t chain = 0; round_tiles(leader) && chain < count_chains(&leader->wall); chain++)
      share_chain(leader, chain);
  }
}
