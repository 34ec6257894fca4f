/* Measures every source against one chunk of targets at a time. Chunks bound the workspace, and
 * the caller hears of progress between them. */
#include "base/error.h"
#include "offload/calls/calls.h"
#include "offload/calls/hausdorff/call.h"

enum {
  /* For partial answers, and for host data: a million pairs of sets, which keeps a large GPU busy
   * for far longer than a launch takes. */
  CHUNK_BYTES = 16 << 20,
  /* A long call has at least this many chunks, so that it can be cancelled. */
  FEWEST_CHUNKS = 16,
  WORD = sizeof(double)
};

/* Pairs of points that make a call long: about 10 ms of a large GPU. */
static const double LONG_CALL_PAIRS = 1e10;

typedef struct chunks {
  int64_t targets[2]; /* in each, forward and in reverse */
  tally_match *partials;
} chunks;

static int64_t cell_words(const tally_hausdorff_job *job) { return job->matrix.witnesses ? 3 : 1; }

/* Sizes the chunks, and lays out device memory from `base` on. Returns the bytes that it takes. A
 * first call with NULL only measures. */
static int64_t place(tally_device_hausdorff *c, chunks *plan, void *base, int64_t *scratch_bytes) {
  const tally_hausdorff_job *job = c->job;
  tally_suballocator memory = {base};
  c->first_bad = tally_suballocate(&memory, 1, sizeof *c->first_bad);
  for (int s = 0; s < job->ncollections; s++)
    tally_collection_lay_out(c, s, &memory, scratch_bytes);
  if (job->ncollections == 1) c->collections[1] = c->collections[0];

  const bool on_host = job->memory == TALLY_HOST;
  const bool is_long =
      (double)job->collections[0].npoints * (double)job->collections[1].npoints > LONG_CALL_PAIRS;
  const int64_t partials =
      tally_device_allowance(c->context->device, CHUNK_BYTES, 8) / (int64_t)sizeof(tally_match);
  const int64_t wanted = c->context->workspace->stream.wanted_bytes;
  const int64_t words =
      tally_device_allowance(c->context->device, wanted ? wanted : CHUNK_BYTES, 8) / WORD;
  const int64_t points = tally_max(job->collections[0].npoints, job->collections[1].npoints);
  int64_t npartials = 0;
  c->staging_words = on_host ? tally_max(tally_min(words, points * job->collections[0].ndims),
                                         TALLY_MAX_POINT_DIMS)
                             : 0;
  for (int s = 0; s <= job->symmetric; s++) {
    const int64_t column_words = job->collections[s].nsets * cell_words(job);
    int64_t count = tally_ceil_div(job->collections[1 - s].nsets, is_long ? FEWEST_CHUNKS : 1);
    count = tally_min(count, partials / tally_max(c->collections[s].nsubsets, 1));
    if (on_host) count = tally_min(count, words / column_words);
    plan->targets[s] = tally_max(count, 1);
    npartials = tally_max(npartials, plan->targets[s] * c->collections[s].nsubsets);
    if (on_host) c->staging_words = tally_max(c->staging_words, plan->targets[s] * column_words);
  }
  plan->partials = tally_suballocate(&memory, npartials, sizeof *plan->partials);
  return memory.used;
}

static tally_status reserve(tally_device_hausdorff *c, chunks *plan, tally_error *error) {
  int64_t scratch_bytes = 0;
  char *memory = NULL;
  const int64_t bytes = place(c, plan, NULL, &scratch_bytes);
  TALLY_TRY(TALLY_SCRATCH(c->context, DEVICE, memory, bytes, error));
  place(c, plan, memory, &scratch_bytes);
  TALLY_TRY(TALLY_SCRATCH(c->context, HOST, c->scratch, scratch_bytes, error));
  return TALLY_SCRATCH(c->context, PINNED, c->staging, c->staging_words, error);
}

/* For host data, the kernel writes its answers to pinned memory, and the host copies them on. */
static tally_status run_chunk(const tally_device_hausdorff *c, tally_hausdorff_args args,
                              tally_error *error) {
  const bool on_host = c->job->memory == TALLY_HOST;
  const tally_distance_matrix callers = args.matrix;
  const int64_t first = args.first_target;
  if (on_host) {
    int64_t *witnesses = (int64_t *)(c->staging + args.nsources * args.ntargets);
    args.matrix =
        (tally_distance_matrix){c->staging, callers.witnesses ? witnesses : NULL, args.ntargets};
    args.first_target = 0;
  }
  TALLY_TRY(tally_hausdorff_launch(c, TALLY_HAUSDORFF_SEARCH, args, error));
  TALLY_TRY(tally_hausdorff_launch(c, TALLY_HAUSDORFF_FINISH, args, error));
  for (int64_t s = 0; on_host && s < args.nsources; s++)
    for (int64_t t = 0; t < args.ntargets; t++)
      tally_distances_store(&callers, s, first + t,
                            tally_distances_load(&args.matrix, s * args.ntargets + t));
  return TALLY_OK;
}

static tally_status run_direction(const tally_device_hausdorff *c, const chunks *plan, bool reverse,
                                  tally_error *error) {
  const tally_hausdorff_job *job = c->job;
  const tally_device_collection *sources = &c->collections[reverse];
  const int64_t ntargets = job->collections[!reverse].nsets;
  tally_hausdorff_args args = {.ndims = job->collections[0].ndims,
                               .sources = sources->sets,
                               .nsources = job->collections[reverse].nsets,
                               .subsets = sources->subsets,
                               .first_subset = sources->first_subset,
                               .nsubsets = sources->nsubsets,
                               .subset_points = sources->subset_points,
                               .partials = plan->partials,
                               .matrix = job->matrix};
  args.matrix.reverse = reverse;
  for (int64_t first = 0; first < ntargets; first += plan->targets[reverse]) {
    const double done = (reverse + (double)first / (double)ntargets) / (1 + job->symmetric);
    if (!tally_report(job->reporter, done)) return tally_reporter_status(job->reporter, error);
    args.targets = c->collections[!reverse].sets + first;
    args.ntargets = tally_min(plan->targets[reverse], ntargets - first);
    args.first_target = first;
    TALLY_TRY(run_chunk(c, args, error));
  }
  return TALLY_OK;
}

/* Smaller teams are more numerous, so that they still fill a GPU. emu's number of teams is fixed.
 */
static tally_launch_shape shape_teams(tally_launch_shape shape, int32_t wanted) {
  const int32_t threads =
      (int32_t)tally_min(wanted ? wanted : TALLY_HAUSDORFF_TEAM_THREADS, shape.threads);
  const int32_t factor = shape.vendor == TALLY_VENDOR_HOST ? 1 : shape.threads / threads;
  return (tally_launch_shape){shape.vendor, shape.teams * factor, threads};
}

tally_status tally_offload_hausdorff(const tally_device_context *context,
                                     const tally_hausdorff_job *job, tally_error *error) {
  tally_device device = *context->device;
  device.shape = shape_teams(device.shape, job->team_threads);
  const tally_device_context shaped = {&device, context->checker, context->workspace};
  tally_device_hausdorff c = {&shaped, job};
  chunks plan = {0};
  if (job->memory != TALLY_HOST) TALLY_TRY(tally_check_device_points(context->checker, job, error));
  TALLY_TRY(reserve(&c, &plan, error));
  for (int s = 0; s < job->ncollections; s++) TALLY_TRY(tally_collection_send(&c, s, error));
  TALLY_TRY(run_direction(&c, &plan, false, error));
  if (job->symmetric) TALLY_TRY(run_direction(&c, &plan, true, error));

  tally_statistics *statistics = &device.common->statistics;
  statistics->passes += 1 + job->symmetric;
  statistics->device_calls++;
  statistics->tile = TALLY_STAGED_POINTS;
  return TALLY_OK;
}
