/* Runs a step: chooses its tiles, lays out its threads, and shares its blocks among them. */
#include "base/error.h"
#include "host/calls/calls.h"
#include "host/calls/steps/call.h"
#include "host/machine/pages.h"

/* Storing a value costs about as much as this many operations. */
enum { WRITE_COST = 3 };

/* Data within this many times L2 may well be in some cache. */
enum { CACHED_L2S = 16 };

/* Beyond that, tiles are short. A map of three columns of doubles took 1.65 times the floor (a
 * plain copy of the same bytes) with tiles of 128 elements, 2.2 with 256, and 1.3 with 128 and only
 * the hardware's prefetching. A scan prefetches as it goes, and did best with twice as many.
 * Narrower elements take twice as many again. */
enum { WORD_TILE = 128 };

/* A search of one column took 1.4 times the floor in two streams, and 1.55 in four. */
enum { SEARCH_STREAMS = 2 };

static int64_t lay_out(const tally_steps_call *call, void *base, tally_steps_thread *thread) {
  const tally_step_job *job = call->job;
  const tally_plan *plan = job->plan->evaluation;
  const int64_t tile = call->tile;
  const int64_t scanned = job->kind == TALLY_SCAN ? tile : 0;
  tally_suballocator memory = {base, 0};
  tally_suballocate(&memory, 1, sizeof *thread);
  thread->readers = tally_suballocate(&memory, plan->nloads, sizeof(tally_reader));
  thread->inputs = tally_suballocate(&memory, call->nviews, sizeof(tally_tile_view));
  thread->targets = base ? thread->inputs + plan->ninputs : NULL;
  thread->marks = tally_suballocate(&memory, TALLY_MARKED_RUN / TALLY_MARK_BITS, sizeof(uint64_t));
  tally_evaluator_open(&thread->evaluator, &memory,
                       &(tally_evaluation){call->team.host, plan, tile});
  thread->narrowed = tally_suballocate(&memory, tile, sizeof(tally_word));
  thread->held = tally_suballocate(&memory, call->held_words, sizeof(tally_word));
  thread->terms = tally_suballocate(&memory, scanned, sizeof(tally_word));
  thread->totals = tally_suballocate(&memory, 2 * scanned, sizeof(tally_word));
  thread->carries = tally_suballocate(&memory, scanned * job->nwrites, sizeof(tally_running));
  thread->held_totals =
      tally_suballocate(&memory, scanned ? TALLY_HELD_TOTALS : 0, sizeof(tally_running));
  return memory.used;
}

tally_steps_thread *tally_steps_thread_at(const tally_steps_call *call, int32_t part) {
  return tally_team_memory(&call->team, part);
}

tally_steps_thread *tally_steps_thread_start(const tally_steps_call *call, int32_t part) {
  const tally_step_job *job = call->job;
  tally_steps_thread *thread = tally_steps_thread_at(call, part);
  *thread = (tally_steps_thread){.call = call, .block.number = TALLY_NONE, .found = TALLY_NONE};
  lay_out(call, thread, thread);
  tally_bind_program(&thread->evaluator, &thread->evaluator.program, NULL);
  tally_evaluator_begin(&thread->evaluator, job->values);
  tally_steps_list_readers(thread);
  return thread;
}

bool tally_steps_failed(const tally_steps_call *call) {
  return tally_team_status(&call->team, NULL) != TALLY_OK;
}

int64_t tally_items_before(int64_t items, int64_t offset, int64_t elements) {
  if (offset <= 0) return 0;
  if (offset >= elements) return items;
  return llround((double)offset / (double)elements * (double)items);
}

void tally_steps_share(tally_steps_thread *thread, int32_t part,
                       int64_t (*count_items)(const tally_steps_thread *),
                       void (*work)(tally_steps_thread *, int64_t first, int64_t end)) {
  const tally_steps_call *call = thread->call;
  const tally_blocks *blocks = call->job->from;
  const tally_boundary start = tally_part_start(&call->units, part, call->team.size);
  const int64_t end = tally_part_start(&call->units, part + 1, call->team.size).element;
  for (int64_t r = start.block; r < blocks->count && tally_blocks_info(blocks, r).start < end;
       r++) {
    tally_steps_enter(thread, r);
    const tally_block_info *block = &thread->block.from;
    const int64_t items = count_items(thread);
    work(thread, tally_items_before(items, start.element - block->start, block->count),
         tally_items_before(items, end - block->start, block->count));
    if (tally_evaluator_failed(&thread->evaluator)) return;
  }
}

/* A small call gets a short tile, because preparing a thread clears its slots. Data from memory
 * gets short ones along its rows, for the reasons in host/tile/tiling.c. */
static void choose_tiling(tally_steps_call *call) {
  const tally_host *host = call->team.host;
  const tally_step_job *job = call->job;
  const int64_t all = tally_whole_groups(job->from->elements);
  call->row_tile = call->tile =
      tally_min(all, tally_host_tiling(host, job->plan->evaluation, 0).tile);

  int64_t bytes = job->plan->element_bytes;
  for (int32_t w = 0; w < call->nviews - job->plan->ninputs; w++)
    bytes += tally_type_size(job->writes[w].type);
  if ((double)all * (double)bytes <= CACHED_L2S * (double)host->cpu.l2_bytes) return;
  const bool scans = job->kind == TALLY_SCAN;
  call->streams = !scans && call->nviews == 1 ? SEARCH_STREAMS : 1;
  call->prefetches = job->kind != TALLY_MAP || call->nviews < TALLY_STREAMS;
  const int64_t words = scans ? 2 * WORD_TILE : WORD_TILE;
  const int64_t row_tile = bytes > 4L * call->nviews ? words : 2 * words;
  call->row_tile = tally_min(row_tile, call->tile);
}

/* Makes room for as many threads as the work and the workspace limit allow. */
static tally_status reserve(tally_host *host, tally_steps_call *call, tally_error *error) {
  const tally_step_job *job = call->job;
  const bool marks = job->kind == TALLY_FIND_ALL || job->kind == TALLY_COMPACT;
  const int64_t marks_bytes =
      marks ? (job->from->elements / TALLY_MARK_BITS + 2) * (int64_t)sizeof *call->marks : 0;
  if (job->kind == TALLY_MAP && call->protects_inputs) call->held_words = call->tile * job->nwrites;
  tally_steps_thread sizing;
  tally_team *team = &call->team;
  *team = tally_team_fit(host, tally_min(tally_host_threads(host), call->units.nunits),
                         lay_out(call, NULL, &sizing), marks_bytes);
  if (job->kind == TALLY_SCAN && team->size > 1) {
    const int64_t spare = (tally_team_spare_bytes(team) / team->size) & -TALLY_PAGE_BYTES;
    call->held_words = tally_min(tally_scan_held_words(call), spare / (int64_t)sizeof(tally_word));
    *team = tally_team_fit(host, team->size, lay_out(call, NULL, &sizing), marks_bytes);
  }
  TALLY_TRY(tally_team_reserve(team, error));
  call->marks = tally_team_shared(team);
  return TALLY_OK;
}

tally_status tally_host_step(tally_backend *self, const tally_step_job *job, tally_error *error) {
  static void (*const runs[])(tally_steps_call *) = {[TALLY_MAP] = tally_host_map,
                                                     [TALLY_SCAN] = tally_host_scan,
                                                     [TALLY_FIND_FIRST] = tally_host_find_first,
                                                     [TALLY_FIND_ALL] = tally_host_find_all,
                                                     [TALLY_COMPACT] = tally_host_compact};
  tally_host *host = (tally_host *)self;
  tally_steps_call call = {
      .team = {host},
      .job = job,
      .kernels = host->kernels->steps,
      .units = tally_units_of(job->from, job->plan->cost + (int64_t)WRITE_COST * job->nwrites),

      .nviews = job->plan->ninputs + (job->kind == TALLY_COMPACT ? 0 : job->nwrites),
      .streams = 1,
      .indexed = tally_inputs_indexed(job->plan),
      .protects_inputs = job->in_place && job->nwrites > 1 && job->kind != TALLY_COMPACT};
  choose_tiling(&call);
  TALLY_TRY(reserve(host, &call, error));
  runs[job->kind](&call);

  TALLY_TRY(tally_team_status(&call.team, error));
  tally_team_count_pass(&call.team, call.tile);
  return TALLY_OK;
}
