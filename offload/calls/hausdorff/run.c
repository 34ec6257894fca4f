/* Measures every source against one batch of targets at a time. Batches bound the workspace, and
 * the caller hears of progress between them. */
#include "base/error.h"
#include "offload/calls/hausdorff/call.h"

enum {
  /* For partial answers, and for host data: a million pairs of sets, which keeps a large GPU busy
   * for far longer than a launch takes. */
  BATCH_BYTES = 16 << 20,
  /* A long call has at least this many batches, so that it can be cancelled. */
  FEWEST_BATCHES = 16,
  WORD = sizeof(double)
};

/* Pairs of points that make a call long: about 10 ms of a large GPU. */
static const double LONG_CALL_PAIRS = 1e10;

typedef struct batches {
  int64_t targets[2]; /* in each, forward and in reverse */
  tally_match *partials;
} batches;

static int64_t cell_words(const tally_hausdorff_job *job) { return job->matrix.witnesses ? 3 : 1; }

/* Returns the device's bytes, which start at `base` if that is known. */
static int64_t place(tally_device_hausdorff *c, batches *plan, void *base, int64_t stream_bytes,
                     int64_t *scratch_bytes) {
  const tally_hausdorff_job *job = c->job;
  tally_carver memory = {base};
  c->args = tally_carve(&memory, 1, sizeof *c->args);
  for (int s = 0; s < job->nsides; s++) tally_side_place(c, s, &memory, scratch_bytes);
  if (job->nsides == 1) c->sides[1] = c->sides[0];

  const bool on_host = job->memory == TALLY_HOST;
  const bool is_long =
      (double)job->sides[0].npoints * (double)job->sides[1].npoints > LONG_CALL_PAIRS;
  const int64_t partials =
      tally_device_allowance(c->device, BATCH_BYTES, 8) / (int64_t)sizeof(tally_match);
  const int64_t words = tally_device_allowance(c->device, stream_bytes, 8) / WORD;
  const int64_t points = tally_max(job->sides[0].npoints, job->sides[1].npoints);
  int64_t npartials = 0;
  c->stream_words =
      on_host ? tally_max(tally_min(words, points * job->sides[0].ndims), TALLY_MAX_POINT_DIMS) : 0;
  for (int s = 0; s <= job->symmetric; s++) {
    const int64_t column_words = job->sides[s].nsets * cell_words(job);
    int64_t count = tally_ceil_div(job->sides[1 - s].nsets, is_long ? FEWEST_BATCHES : 1);
    count = tally_min(count, partials / tally_max(c->sides[s].npieces, 1));
    if (on_host) count = tally_min(count, words / column_words);
    plan->targets[s] = tally_max(count, 1);
    npartials = tally_max(npartials, plan->targets[s] * c->sides[s].npieces);
    if (on_host) c->stream_words = tally_max(c->stream_words, plan->targets[s] * column_words);
  }
  plan->partials = tally_carve(&memory, npartials, sizeof *plan->partials);
  return memory.used;
}

/* Everything that can run out of memory. */
static tally_status reserve(tally_device_hausdorff *c, batches *plan, tally_pair_buffers *buffers,
                            tally_error *error) {
  const int64_t outcome_bytes = tally_ceil_div(sizeof *c->outcome, WORD) * WORD;
  const int64_t stream_bytes = buffers->stream_bytes ? buffers->stream_bytes : BATCH_BYTES;
  int64_t scratch_bytes = 0;
  const int64_t bytes = place(c, plan, NULL, stream_bytes, &scratch_bytes);
  TALLY_TRY(tally_buffer_reserve(c->device, &buffers->device, TALLY_SPACE_DEVICE, bytes, error));
  TALLY_TRY(
      tally_buffer_reserve(c->device, &buffers->host, TALLY_SPACE_HOST, scratch_bytes, error));
  TALLY_TRY(tally_buffer_reserve(c->device, &buffers->pinned, TALLY_SPACE_PINNED,
                                 outcome_bytes + c->stream_words * WORD, error));
  place(c, plan, buffers->device.data, stream_bytes, &scratch_bytes);
  c->outcome = buffers->pinned.data;
  c->stream = (double *)((char *)buffers->pinned.data + outcome_bytes);
  c->scratch = buffers->host.data;
  return TALLY_OK;
}

/* For host data, the kernel writes its batch to the pinned buffer, and the host takes it from
 * there.
 */
static tally_status run_batch(const tally_device_hausdorff *c, tally_hausdorff_args args,
                              tally_error *error) {
  const bool on_host = c->job->memory == TALLY_HOST;
  const tally_matrix callers = args.matrix;
  const int64_t first = args.first_target;
  if (on_host) {
    int64_t *witnesses = (int64_t *)(c->stream + args.nsources * args.ntargets);
    args.matrix = (tally_matrix){c->stream, callers.witnesses ? witnesses : NULL, args.ntargets};
    args.first_target = 0;
  }
  TALLY_TRY(tally_device_copy_in(c->device, c->args, &args, sizeof args, error));
  TALLY_TRY(tally_pairs_launch(c, TALLY_HAUSDORFF_SEARCH, error));
  TALLY_TRY(tally_pairs_launch(c, TALLY_HAUSDORFF_FINISH, error));
  for (int64_t s = 0; on_host && s < args.nsources; s++)
    for (int64_t t = 0; t < args.ntargets; t++)
      tally_matrix_store(&callers, s, first + t,
                         tally_matrix_load(&args.matrix, s * args.ntargets + t));
  return TALLY_OK;
}

static tally_status run_direction(const tally_device_hausdorff *c, const batches *plan,
                                  bool reverse, tally_error *error) {
  const tally_hausdorff_job *job = c->job;
  const tally_device_side *sources = &c->sides[reverse];
  const int64_t ntargets = job->sides[!reverse].nsets;
  tally_hausdorff_args args = {.ndims = job->sides[0].ndims,
                               .outcome = c->outcome,
                               .sources = sources->sets,
                               .nsources = job->sides[reverse].nsets,
                               .pieces = sources->pieces,
                               .first_piece = sources->first_piece,
                               .npieces = sources->npieces,
                               .piece_points = sources->piece_points,
                               .partials = plan->partials,
                               .matrix = job->matrix};
  args.matrix.reverse = reverse;
  for (int64_t first = 0; first < ntargets; first += plan->targets[reverse]) {
    const double done = (reverse + (double)first / (double)ntargets) / (1 + job->symmetric);
    if (!tally_report(job->reporter, done)) return tally_reporter_status(job->reporter, error);
    args.targets = c->sides[!reverse].sets + first;
    args.ntargets = tally_min(plan->targets[reverse], ntargets - first);
    args.first_target = first;
    TALLY_TRY(run_batch(c, args, error));
  }
  return TALLY_OK;
}

/* A GPU gets as many threads as fill it, in teams of the size asked for. emu has a budget. */
static void shape_teams(tally_device_hausdorff *c) {
  const tally_probe shape = c->device->shape;
  const int32_t wanted = c->job->team_threads ? c->job->team_threads : TALLY_HAUSDORFF_TEAM_THREADS;
  c->threads = (int32_t)tally_min(wanted, shape.threads);
  c->teams = shape.teams * (shape.vendor == TALLY_VENDOR_HOST ? 1 : shape.threads / c->threads);
}

tally_status tally_pairs_run(const tally_device *device, tally_pair_buffers *buffers,
                             const tally_guard *guard, const tally_hausdorff_job *job,
                             tally_error *error) {
  tally_device_hausdorff c = {device, job};
  batches plan = {0};
  if (job->memory != TALLY_HOST) TALLY_TRY(tally_guard_points(guard, job, error));
  shape_teams(&c);
  TALLY_TRY(reserve(&c, &plan, buffers, error));
  for (int s = 0; s < job->nsides; s++) TALLY_TRY(tally_side_send(&c, s, error));
  TALLY_TRY(run_direction(&c, &plan, false, error));
  if (job->symmetric) TALLY_TRY(run_direction(&c, &plan, true, error));

  tally_statistics *statistics = &device->ledger->statistics;
  statistics->passes += 1 + job->symmetric;
  statistics->device_calls++;
  statistics->teams = c.outcome->teams;
  statistics->threads = c.outcome->threads;
  statistics->tile = TALLY_STAGED_POINTS;
  return TALLY_OK;
}

void tally_pairs_release(const tally_device *device, tally_pair_buffers *buffers) {
  tally_buffer_free(device, &buffers->device);
  tally_buffer_free(device, &buffers->pinned);
  tally_buffer_free(device, &buffers->host);
}
