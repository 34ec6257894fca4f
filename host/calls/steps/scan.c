/* tally_scan on the CPU.
 *
 * The tiles that follow the same lines make a chain. Each tile is totalled from nothing, and the
 * carries pass from tile to tile in order. A thread usually takes whole chains. Where there are too
 * few, each thread scans some tiles from nothing and holds the values, until the carries are known
 * and can be joined to them. That gives the same bits. */
#include "host/calls/steps/call.h"
#include "ops/narrow.h"

/* The values that a thread holds in a round, which its share of L3 has room for. Shorter rounds
 * were slower, and each costs a time slice on a crowded machine. */
enum { ROUND_WORDS = 1 << 16 };

/* A chain is shared only if its carries are this many times fewer than a tile's elements, since one
 * thread passes them all on. */
enum { SHARED_RUN = 16 };

static int64_t chain_tiles(const tally_tiled_block *block) { return block->tiles[block->leading]; }
static int64_t count_chains(const tally_tiled_block *block) {
  return block->ntiles / chain_tiles(block);
}

static int64_t tile_words(const tally_tiled_block *block) {
  int64_t words = 1;
  for (int l = 0; l < block->nest.depth; l++) words *= block->side[l];
  return words;
}

/* The carries of one write: one for each line of a tile, unless the lines are short and whole. */
static int64_t tile_carries(const tally_tiled_block *block) {
  int64_t lines = 1;
  for (int l = 0; l < block->nest.depth; l++) lines *= l == block->leading ? 1 : block->side[l];
  return block->short_lines ? 1 : lines;
}

static void start_carries(const tally_steps_thread *thread, tally_running *carries, bool initial) {
  const tally_step_job *job = thread->call->job;
  const int64_t lines = tile_carries(&thread->block);
  for (const tally_write *write = job->writes; write < job->writes + job->nwrites; write++) {
    const tally_running start = initial ? write->initial : tally_running_empty(write->running);
    for (int64_t line = 0; line < lines; line++) *carries++ = start;
  }
}

TALLY_INLINE tally_scan_tile tile_of(tally_steps_thread *thread) {
  const tally_step_tile *tile = &thread->tile;
  const int scanned = thread->block.leading;
  tally_scan_tile scan = {.width = 1, .length = tile->extent[scanned], .planes = 1};
  for (int l = 0; l < scanned; l++) scan.width *= tile->extent[l];
  for (int l = scanned + 1; l < tile->nest->depth; l++) scan.planes *= tile->extent[l];
  scan.in_pitch = scan.out_pitch = scan.width;
  scan.short_lines = thread->block.short_lines;
  scan.ahead = &thread->ahead;
  scan.wrapped = &thread->wrapped;
  return scan;
}

/* An exclusive scan is the inclusive one moved on by a row, with the carries as its first row. */
static void scan_exclusively(const tally_steps_thread *thread, tally_running_kind kind,
                             tally_scan_kernel kernel, tally_scan_tile tile) {
  tally_word *firsts = thread->narrowed;
  for (int64_t line = 0; line < tile.planes * tile.width; line++)
    firsts[line] = tally_running_value(kind, tile.carries[tile.short_lines ? 0 : line]);
  tally_word *out = tile.out;
  tile.out += tile.width;
  kernel(&tile);
  for (int64_t s = 0; s < tile.planes; s++, out += tile.length * tile.width)
    for (int64_t w = 0; w < tile.width; w++) out[w] = *firsts++;
}

/* The pitch with which a scan's kernel can go through a view where it lies, or 0. */
static int64_t pitch_in(const tally_steps_thread *thread, const tally_tile_view *view,
                        tally_type type, int64_t width) {
  if (view->packed) return width;
  const int64_t size = tally_type_size(type);
  const bool rows = thread->block.leading == 1 && thread->tile.planes == 1 && width > 1 &&
                    view->start && view->stride == size &&
                    (((uintptr_t)view->start | view->row_stride) & (size - 1)) == 0;
  return rows ? view->row_stride >> tally_size_class(type) : 0;
}

/* Runs the kernel that gives a tile's totals, straight into a column of `to` if it can. */
TALLY_INLINE void write_totals(tally_steps_thread *thread, int32_t number, bool joins,
                               tally_scan_tile *tile) {
  const tally_step_job *job = thread->call->job;
  const tally_steps_kernels *kernels = thread->call->kernels;
  const tally_write *write = &job->writes[number];
  const tally_tile_view *target = &thread->targets[number];
  const tally_scan_kernel kernel = (joins ? kernels->join : kernels->scan)[write->running];
  const bool floats = write->type == TALLY_F32 && write->running == TALLY_RUNNING_REAL_SUM;
  const int64_t pitch = pitch_in(thread, target, write->type, tile->width);
  const bool direct = (joins ? target->packed : pitch != 0) && !job->exclusive && !write->checked &&
                      (floats || tally_type_holds(write->type, write->real));
  tile->to_floats = direct && floats;
  tile->out = direct ? (tally_word *)target->start : thread->totals;
  tile->out_pitch = direct ? pitch : tile->width;
  *tile->wrapped = false;
  if (job->exclusive)
    scan_exclusively(thread, write->running, kernel, *tile);
  else
    kernel(tile);
  if (*tile->wrapped) tally_note_misfit(thread, number);
  if (!direct) tally_store_values(thread, number, thread->totals, NULL);
}

/* Points the tile at a column where it lies, if all that the plan does is to scan that. */
static bool read_in_place(const tally_steps_thread *thread, tally_scan_tile *tile) {
  const tally_step_job *job = thread->call->job;
  const tally_plan *plan = thread->evaluator.plan;
  if (job->nwrites != 1 || plan->nloads != 1 || !thread->readers->view ||
      thread->evaluator.program.count || plan->filter != TALLY_NONE)
    return false;
  const tally_type type = plan->inputs->declared.type;
  const bool floats = type == TALLY_F32 && job->writes->running == TALLY_RUNNING_REAL_SUM;
  const int64_t pitch = pitch_in(thread, thread->inputs, type, tile->width);
  if (!pitch || !(floats || thread->readers->direct)) return false;
  tile->in = (const tally_word *)thread->inputs->start;
  tile->in_pitch = pitch;
  tile->from_floats = floats;
  return true;
}

/* Takes a tile into the carries. Its totals go to the outputs, or else to `held`, a whole tile
 * for each write. */
static bool scan_tile(tally_steps_thread *thread, int64_t number, tally_running *carries,
                      tally_word *held) {
  const tally_steps_call *call = thread->call;
  tally_steps_take_tile(thread, number);
  tally_scan_tile tile = tile_of(thread);
  const bool in_place = read_in_place(thread, &tile);
  if (!in_place && !tally_steps_evaluate(thread)) return false;
  const tally_word *mask = tally_steps_mask(thread);
  thread->ahead = (tally_lookahead){
      thread->pieces, thread->pieces + (held ? thread->ninput_pieces : thread->npieces)};

  for (int32_t w = 0; w < call->job->nwrites; w++) {
    const tally_running_kind kind = call->job->writes[w].running;
    if (!in_place) tile.in = tally_steps_output(thread, w);
    tile.carries = carries + w * tile_carries(&thread->block);
    if (mask) {
      call->kernels->exclude(thread->terms, tile.in, mask, tally_running_identity(kind),
                             thread->tile.count);
      tile.in = thread->terms;
    }
    if (held) {
      tile.out = held + w * tile_words(&thread->block);
      call->kernels->scan[kind](&tile);
    } else {
      write_totals(thread, w, false, &tile);
    }
  }
  tally_prefetch_rest(&thread->ahead);
  return true;
}

/* Writes the outputs of a tile that was held. */
static void join_tile(tally_steps_thread *thread, int64_t number, tally_running *carries,
                      const tally_word *held) {
  tally_steps_take_tile(thread, number);
  thread->ahead =
      (tally_lookahead){thread->pieces + thread->ninput_pieces, thread->pieces + thread->npieces};
  tally_scan_tile tile = tile_of(thread);
  for (int32_t w = 0; w < thread->call->job->nwrites; w++) {
    tile.in = held + w * tile_words(&thread->block);
    tile.carries = carries + w * tile_carries(&thread->block);
    write_totals(thread, w, true, &tile);
  }
  tally_prefetch_rest(&thread->ahead);
}

/* ---- Whole chains ---- */

/* Whether a block with this many elements is more than one thread's share of the call. */
static bool holds_a_share(const tally_step_job *job, int64_t elements, int32_t nparts) {
  return elements > job->from->elements / nparts;
}

static bool has_too_few_chains(const tally_steps_call *call, const tally_tiled_block *block) {
  return holds_a_share(call->job, block->from.count, call->team.size) &&
         count_chains(block) < call->team.size && block->side[block->leading] >= SHARED_RUN &&
         chain_tiles(block) > 1;
}

/* A product cannot be held, since its value may have lost its exponent or its high bits. */
int64_t tally_scan_held_words(const tally_steps_call *call) {
  const tally_step_job *job = call->job;
  for (int32_t w = 0; w < job->nwrites; w++)
    if (tally_running_op(job->writes[w].running) == TALLY_SCAN_PROD) return 0;
  int64_t most = 0;
  for (int64_t r = 0; r < job->from->count; r++) {
    const int64_t count = tally_blocks_info(job->from, r).count;
    if (count <= most || !holds_a_share(job, count, call->team.size)) continue;
    tally_tiled_block block;
    tally_tiled_block_open(&block, job, r, call->indexed, call->tile, call->row_tile);
    if (has_too_few_chains(call, &block)) most = count;
  }
  return tally_min(tally_min(most, ROUND_WORDS) * job->nwrites, ROUND_WORDS);
}

/* The tiles that a thread holds at a time, or 0 if the block's chains are not shared. */
static int64_t round_tiles(const tally_steps_thread *thread) {
  const tally_steps_call *call = thread->call;
  const tally_tiled_block *block = &thread->block;
  if (!has_too_few_chains(call, block)) return 0;
  return tally_min(TALLY_HELD_TOTALS / tile_carries(block), call->held_words / tile_words(block)) /
         call->job->nwrites;
}

static int64_t count_own_chains(const tally_steps_thread *thread) {
  return round_tiles(thread) ? 0 : count_chains(&thread->block);
}

static void scan_chains(tally_steps_thread *thread, int64_t first, int64_t end) {
  const int64_t tiles = chain_tiles(&thread->block);
  for (int64_t chain = first; chain < end; chain++) {
    start_carries(thread, thread->carries, true);
    for (int64_t t = chain * tiles; t < (chain + 1) * tiles; t++)
      if (!scan_tile(thread, t, thread->carries, NULL)) return;
  }
}

static void scan_part(void *call, int32_t part) {
  tally_steps_share(tally_steps_thread_start(call, part), part, count_own_chains, scan_chains);
}

/* ---- Shared chains ---- */

/* One round of a chain that the team shares. Each thread writes the tiles that it has held since
 * the last round, and totals new ones in their place, so that reads and writes overlap. */
typedef struct round {
  const tally_steps_call *call;
  int64_t block;
  int64_t pitch;                 /* carries for each tile */
  tally_share written, totalled; /* consecutive tiles */
} round_of_tiles;

static tally_share share_of(const round_of_tiles *round, tally_share all, int32_t part) {
  const tally_share mine = tally_share_of(all.end - all.first, part, round->call->team.size);
  return (tally_share){all.first + mine.first, all.first + mine.end};
}

static int64_t count_of(tally_share tiles) { return tiles.end - tiles.first; }

static void run_round(void *data, int32_t part) {
  const round_of_tiles *round = data;
  const tally_share written = share_of(round, round->written, part);
  const tally_share totalled = share_of(round, round->totalled, part);
  tally_steps_thread *thread = tally_steps_thread_at(round->call, part);
  tally_steps_enter(thread, round->block);
  const int64_t words = tile_words(&thread->block) * round->call->job->nwrites;
  for (int64_t t = 0; t < count_of(written) || t < count_of(totalled); t++) {
    tally_running *carries = thread->held_totals + t * round->pitch;
    tally_word *held = thread->held + t * words;
    if (t < count_of(written)) join_tile(thread, written.first + t, carries, held);
    if (t >= count_of(totalled)) continue;
    start_carries(thread, carries, false);
    if (!scan_tile(thread, totalled.first + t, carries, held)) return;
  }
}

/* Replaces each tile's totals with the carries that reach it. */
static void pass_carries(const round_of_tiles *round, tally_running *carries) {
  const tally_step_job *job = round->call->job;
  const int64_t lines = round->pitch / job->nwrites;
  for (int32_t part = 0; part < round->call->team.size; part++) {
    tally_running *held = tally_steps_thread_at(round->call, part)->held_totals;
    for (int64_t t = count_of(share_of(round, round->totalled, part)); t > 0; t--)
      for (int32_t w = 0; w < job->nwrites; w++)
        for (int64_t c = w * lines; c < (w + 1) * lines; c++, held++) {
          const tally_running total = *held;
          *held = carries[c];
          carries[c] = tally_running_join(job->writes[w].running, carries[c], total);
        }
  }
}

static void share_chain(const tally_steps_thread *leader, int64_t chain) {
  const tally_steps_call *call = leader->call;
  const tally_tiled_block *block = &leader->block;
  const int64_t start = chain * chain_tiles(block), end = start + chain_tiles(block);
  const int64_t most = round_tiles(leader) * call->team.size;
  round_of_tiles round = {call, block->number, tile_carries(block) * call->job->nwrites,
                          .totalled = {start, start}};
  start_carries(leader, leader->carries, true);
  do {
    const int64_t first = round.totalled.end;
    round.written = round.totalled;
    round.totalled = (tally_share){first, tally_min(first + most, end)};
    tally_team_run(&call->team, run_round, &round);
    if (tally_steps_failed(call)) return;
    pass_carries(&round, leader->carries);
  } while (count_of(round.totalled));
}

void tally_host_scan(tally_steps_call *call) {
  const tally_blocks *blocks = call->job->from;
  tally_team_run(&call->team, scan_part, call);
  tally_steps_thread *leader = tally_steps_thread_at(call, 0);
  for (int64_t r = 0; call->held_words && r < blocks->count; r++) {
    if (!holds_a_share(call->job, tally_blocks_info(blocks, r).count, call->team.size)) continue;
    tally_steps_enter(leader, r);
    for (int64_t chain = 0; round_tiles(leader) && chain < count_chains(&leader->block); chain++)
      share_chain(leader, chain);
  }
}
