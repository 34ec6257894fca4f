/* Divides a call into stages, and each stage into items that threads take as they become free. No
 * answer depends on which thread takes which. */
#include "base/error.h"
#include "host/calls/calls.h"
#include "host/calls/hausdorff/call.h"

#include <stdatomic.h>

/* The top levels of the trees are split one at a time, until each thread has this many subtrees. */
enum { SUBTREES_PER_THREAD = 4 };

typedef struct call call;
typedef void (*item_work)(const call *c, int64_t item, tally_pair_scratch *scratch);

struct call {
  const tally_host *host;
  const tally_hausdorff_job *job;
  tally_pair_layout layout;
  tally_direction direction;

  /* The stage in hand. */
  item_work work;
  int64_t nitems;
  double done, share;                     /* fractions of the call: before it, and its own */
  int32_t level, last_level;              /* of trees */
  int64_t source, first_target, ntargets; /* of a shared source */
  _Alignas(64) atomic_int_fast64_t next;
};

static void take_items(void *data, int32_t thread) {
  call *c = data;
  for (int64_t item; (item = atomic_fetch_add(&c->next, 1)) < c->nitems;) {
    const double done = c->done + c->share * (double)item / (double)c->nitems;
    if (thread == 0 && !tally_report(c->job->reporter, done))
      atomic_store(&c->next, c->nitems);
    else
      c->work(c, item, tally_team_memory(&c->layout.team, thread));
  }
}

static tally_status run_stage(call *c, item_work work, int64_t nitems, double share,
                              tally_error *error) {
  c->work = work;
  c->nitems = nitems;
  c->share = share;
  atomic_store(&c->next, 0);
  const tally_team team = tally_team_first(&c->layout.team, nitems > 1 ? INT32_MAX : 1);
  tally_team_run_placed(&team, take_items, c);
  c->done += share;
  return tally_reporter_status(c->job->reporter, error);
}

static void split_node(const call *c, int64_t item, tally_pair_scratch *scratch) {
  (void)scratch;
  const tally_set *set = c->layout.large[item >> c->level];
  if (c->level == 0) tally_tree_fill(set->tree, set, c->job->collections[0].ndims);
  tally_tree_split(set->tree, c->level, item % ((int64_t)1 << c->level), c->last_level);
}

static tally_status build_trees(call *c, tally_error *error) {
  for (c->level = 0; c->layout.nlarge && c->last_level != INT32_MAX; c->level++) {
    const int64_t nodes = c->layout.nlarge << c->level;
    c->last_level = nodes / SUBTREES_PER_THREAD >= c->layout.team.size ? INT32_MAX : c->level;
    TALLY_TRY(run_stage(c, split_node, nodes, 0, error));
  }
  return TALLY_OK;
}

static void measure_tile(const call *c, int64_t item, tally_pair_scratch *scratch) {
  const int64_t across = c->direction.targets->nsections;
  tally_measure_tile(&c->direction, item / across, item % across, scratch);
}

static void measure_chunk(const call *c, int64_t item, tally_pair_scratch *scratch) {
  const tally_direction *direction = &c->direction;
  const tally_set *target = &direction->targets->sets[c->first_target + item % c->ntargets];
  tally_match *farthest = &scratch->farthest[item % c->ntargets];
  if (!target->count) return;
  *farthest = direction->kernels->farthest(&direction->sources->sets[c->source],
                                           item / c->ntargets * TALLY_CHUNK_POINTS, target,
                                           *farthest, &scratch->chunk);
}

static tally_match *farthest_of(const call *c, int32_t thread) {
  tally_pair_scratch *scratch = tally_team_memory(&c->layout.team, thread);
  return scratch->farthest;
}

/* Measures one large source against the targets in hand. */
static tally_status share_source(call *c, double share, tally_error *error) {
  const int64_t nchunks =
      (c->direction.sources->sets[c->source].count - 1) / TALLY_CHUNK_POINTS + 1;
  for (int32_t thread = 0; thread < c->layout.team.size; thread++)
    for (int64_t t = 0; t < c->ntargets; t++) farthest_of(c, thread)[t] = tally_no_farthest();
  TALLY_TRY(run_stage(c, measure_chunk, nchunks * c->ntargets, share, error));
  for (int64_t t = 0; t < c->ntargets; t++) {
    tally_match farthest = tally_no_farthest();
    for (int32_t thread = 0; thread < c->layout.team.size; thread++)
      farthest = tally_farther(farthest_of(c, thread)[t], farthest);
    tally_finish_pair(&c->direction, c->source, c->first_target + t, farthest);
  }
  return TALLY_OK;
}

static tally_status run_direction(call *c, bool reverse, double share, tally_error *error) {
  const tally_collection *collection = &c->job->collections[reverse];
  const tally_packed_collection *sources = &c->layout.collections[reverse];
  const tally_packed_collection *targets = &c->layout.collections[!reverse];
  c->direction = (tally_direction){&c->host->kernels->hausdorff[collection->ndims - 1],
                                   collection->ndims, sources, targets, c->job->matrix};
  c->direction.matrix.reverse = reverse;
  const double end = c->done + share;
  for (c->source = 0; c->source < sources->nsets; c->source++) {
    const int64_t count = sources->sets[c->source].count;
    if (count <= TALLY_SHARED_SOURCE_POINTS) continue;
    const double each =
        share * (double)count / (double)collection->npoints / (double)targets->nsets;
    for (c->first_target = 0; c->first_target < targets->nsets; c->first_target += c->ntargets) {
      c->ntargets = tally_min(targets->nsets - c->first_target, TALLY_SHARED_TARGETS);
      TALLY_TRY(share_source(c, each * (double)c->ntargets, error));
    }
  }
  return run_stage(c, measure_tile, sources->nsections * targets->nsections, end - c->done, error);
}

/* Within one collection, the reverse answers are already there, across the diagonal. */
static void mirror_section(const call *c, int64_t item, tally_pair_scratch *scratch) {
  (void)scratch;
  const int64_t *rows = &c->layout.collections[0].sections[item];
  tally_distance_matrix matrix = c->job->matrix;
  matrix.reverse = true;
  for (int64_t column = rows[0] + 1; column < matrix.columns; column++) {
    for (int64_t row = rows[0]; row < rows[1] && row < column; row++) {
      const tally_answer upper = tally_distances_load(&matrix, row * matrix.columns + column);
      const tally_answer lower = tally_distances_load(&matrix, column * matrix.columns + row);
      tally_distances_store(&matrix, row, column, upper);
      tally_distances_store(&matrix, column, row, lower);
    }
  }
}

tally_status tally_host_hausdorff(tally_backend *self, const tally_hausdorff_job *job,
                                  tally_error *error) {
  tally_host *host = (tally_host *)self;
  call c = {host, job};
  const bool twice = job->symmetric && job->ncollections == 2;
  TALLY_TRY(tally_lay_out_pairs(host, job, &c.layout, error));
  TALLY_TRY(build_trees(&c, error));
  TALLY_TRY(run_direction(&c, false, twice ? 0.5 : 1, error));
  if (twice)
    TALLY_TRY(run_direction(&c, true, 0.5, error));
  else if (job->symmetric)
    TALLY_TRY(run_stage(&c, mirror_section, c.layout.collections[0].nsections, 0, error));

  for (int pass = 0; pass <= twice; pass++)
    tally_team_count_pass(&c.layout.team, TALLY_CHUNK_POINTS);
  return TALLY_OK;
}
