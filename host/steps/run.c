/* Lays out the steppers of a call, and shares its blocks among them. */
#include "base/carver.h"
#include "base/error.h"
#include "host/steps/stepper.h"

/* Steppers start on pages of their own, which each thread touches first. */
enum { PAGE_BYTES = 4096 };

/* Storing a value costs about as much as this many operations. */
enum { WRITE_COST = 3 };

/* Data within this many times L2 may well be in some cache. */
enum { CACHED_L2S = 16 };

/* Beyond that, a map of three columns of doubles took 1.65 times the floor with tiles of 128
 * elements, 2.2 with 256, and 1.3 with 128 and only the hardware's prefetching. A scan prefetches
 * as it goes, and did best with twice as many. Narrower elements take twice as many again. */
enum { WORD_TILE = 128 };

/* A search of one column took 1.4 times the floor in two ways, and 1.55 in four. */
enum { SEARCH_WAYS = 2 };

static int64_t lay_out(const tally_steps_call *call, void *base, tally_stepper *stepper) {
  const tally_step_job *job = call->job;
  const tally_plan *plan = job->plan->evaluation;
  const int64_t tile = call->tile;
  const int64_t scanned = job->kind == TALLY_SCAN ? tile : 0;
  tally_carver memory = {base, 0};
  tally_carve(&memory, 1, sizeof *stepper);
  stepper->readers = tally_carve(&memory, plan->nloads, sizeof(tally_reader));
  stepper->inputs = tally_carve(&memory, call->nwindows, sizeof(tally_window));
  stepper->targets = base ? stepper->inputs + plan->ninputs : NULL;
  stepper->marks = tally_carve(&memory, TALLY_MARKED_RUN / TALLY_MARK_BITS, sizeof(uint64_t));
  stepper->worker = tally_carve(&memory, tally_worker_bytes(plan, call->host->kernels, tile), 1);
  stepper->narrowed = tally_carve(&memory, tile, sizeof(tally_word));
  stepper->held = tally_carve(&memory, call->held_words, sizeof(tally_word));
  stepper->terms = tally_carve(&memory, scanned, sizeof(tally_word));
  stepper->totals = tally_carve(&memory, 2 * scanned, sizeof(tally_word));
  stepper->carries = tally_carve(&memory, scanned * job->nwrites, sizeof(tally_running));
  stepper->spans = tally_carve(&memory, scanned ? TALLY_HELD_TOTALS : 0, sizeof(tally_running));
  return (memory.used + PAGE_BYTES - 1) & -PAGE_BYTES;
}

tally_stepper *tally_stepper_of(const tally_steps_call *call, int32_t part) {
  return (tally_stepper *)(call->host->workspace + part * call->part_bytes);
}

tally_stepper *tally_stepper_start(const tally_steps_call *call, int32_t part) {
  const tally_step_job *job = call->job;
  tally_stepper *stepper = tally_stepper_of(call, part);
  *stepper = (tally_stepper){call, .wall.record = TALLY_NONE, .found = TALLY_NONE};

  lay_out(call, stepper, stepper);
  tally_worker_prepare(stepper->worker, job->plan->evaluation, call->host->kernels, call->tile);
  tally_worker_begin(stepper->worker, job->from, job->values,
                     (tally_tiling){call->tile, call->tile, 1});
  tally_stepper_list_readers(stepper);
  return stepper;
}

static const tally_worker *failed_worker(const tally_steps_call *call) {
  for (int32_t part = 0; part < call->nparts; part++)
    if (tally_stepper_of(call, part)->worker->failed) return tally_stepper_of(call, part)->worker;
  return NULL;
}

bool tally_steps_failed(const tally_steps_call *call) { return failed_worker(call) != NULL; }

int64_t tally_things_before(int64_t things, int64_t offset, int64_t elements) {
  if (offset <= 0) return 0;
  if (offset >= elements) return things;
  return llround((double)offset / (double)elements * (double)things);
}

void tally_stepper_share(tally_stepper *stepper, int32_t part,
                         int64_t (*count_things)(const tally_stepper *),
                         void (*work)(tally_stepper *, int64_t first, int64_t end)) {
  const tally_steps_call *call = stepper->call;
  const tally_blocks *blocks = call->job->from;
  const tally_mark start = tally_part_start(&call->division, part, call->nparts);
  const int64_t end = tally_part_start(&call->division, part + 1, call->nparts).element;
  for (int64_t r = start.block; r < blocks->count && tally_blocks_box(blocks, r).start < end; r++) {
    tally_stepper_enter(stepper, r);
    const tally_box *box = &stepper->wall.from;
    const int64_t things = count_things(stepper);
    work(stepper, tally_things_before(things, start.element - box->start, box->count),
         tally_things_before(things, end - box->start, box->count));
    if (stepper->worker->failed) return;
  }
}

/* A small call gets a short tile, because preparing a worker clears it. Data from memory gets short
 * ones along its rows, for the reasons in host/tiling.c. */
static void choose_tiling(tally_steps_call *call) {
  const tally_host *host = call->host;
  const tally_step_job *job = call->job;
  const int64_t all = (job->from->elements + TALLY_GROUP - 1) & -TALLY_GROUP;
  call->tile = tally_choose_tiling(&host->machine, job->plan->evaluation, 0, host->asked_tile).tile;
  call->row_tile = call->tile = all < call->tile ? all : call->tile;

  int64_t bytes = job->plan->element_bytes;
  for (int32_t w = 0; w < call->nwindows - job->plan->ninputs; w++)
    bytes += tally_type_size(job->writes[w].type);
  if ((double)all * (double)bytes <= CACHED_L2S * (double)host->machine.l2_bytes) return;
  const bool scans = job->kind == TALLY_SCAN;
  call->ways = !scans && call->nwindows == 1 ? SEARCH_WAYS : 1;
  call->prefetches = job->kind != TALLY_MAP || call->nwindows < TALLY_STREAMS;
  const int64_t words = scans ? 2 * WORD_TILE : WORD_TILE;
  const int64_t visit = bytes > 4L * call->nwindows ? words : 2 * words;
  if (visit < call->tile) call->row_tile = visit;
}

/* Makes room for a stepper per thread, or for as many as the work and the workspace limit allow. */
static tally_status reserve(tally_host *host, tally_steps_call *call, tally_error *error) {
  const tally_step_job *job = call->job;
  const bool marks = job->kind == TALLY_FIND_ALL || job->kind == TALLY_COMPACT;
  const int64_t marks_bytes =
      marks ? (job->from->elements / TALLY_MARK_BITS + 2) * (int64_t)sizeof *call->marks : 0;
  if (job->kind == TALLY_MAP && call->guards_inputs) call->held_words = call->tile * job->nwrites;
  call->part_bytes = lay_out(call, NULL, &(tally_stepper){0});
  const int64_t room =
      tally_ledger_room(host->backend.ledger) + host->workspace_bytes - marks_bytes;
  int64_t nparts = room / call->part_bytes;
  if (nparts > tally_host_threads(host)) nparts = tally_host_threads(host);
  if (nparts > call->division.nunits) nparts = call->division.nunits;
  call->nparts = nparts < 1 ? 1 : (int32_t)nparts;
  if (job->kind == TALLY_SCAN && call->nparts > 1) {
    const int64_t spare = (room / call->nparts - call->part_bytes) & -PAGE_BYTES;
    call->held_words = tally_min(tally_scan_held_words(call), spare / (int64_t)sizeof(tally_word));
    call->part_bytes = lay_out(call, NULL, &(tally_stepper){0});
  }
  TALLY_TRY(tally_host_take_workspace(host, call->nparts * call->part_bytes + marks_bytes, error));
  call->marks = (uint64_t *)tally_stepper_of(call, call->nparts);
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
      .host = host,
      .job = job,
      .kernels = host->kernels->steps,
      .division = tally_divide(job->from, job->plan->cost + (int64_t)WRITE_COST * job->nwrites),

      .nwindows = job->plan->ninputs + (job->kind == TALLY_COMPACT ? 0 : job->nwrites),
      .ways = 1,
      .indexed = tally_inputs_indexed(job->plan),
      .guards_inputs = job->in_place && job->nwrites > 1 && job->kind != TALLY_COMPACT};
  choose_tiling(&call);
  TALLY_TRY(reserve(host, &call, error));
  runs[job->kind](&call);

  const tally_worker *worker = failed_worker(&call);
  if (worker) return tally_worker_status(worker, error);
  tally_statistics *statistics = &self->ledger->statistics;
  statistics->passes++;
  statistics->teams = 1;
  statistics->threads = call.nparts;
  statistics->tile = call.tile;
  return TALLY_OK;
}
