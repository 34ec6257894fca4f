/* Copies the sets of a Hausdorff call to the workspace, which is linear in the points and sets. */
#include "base/error.h"
#include "base/suballocator.h"
#include "host/calls/hausdorff/call.h"

enum {
  /* Below this, sweeping a target is faster than searching its tree. */
  TREE_POINTS = 2048,
  /* A section's points fill L1, unless that would not give each thread several sections. */
  SECTION_POINTS = 2048,
  SECTIONS_PER_THREAD = 2,
  /* A set costs about this many points besides its own. */
  SET_OVERHEAD = 2
};

/* Fewer pairs of points take less time than waking a thread. */
static const double THREADED_PAIRS = 1e5;

static int64_t weight_of(int64_t points, int64_t sets) { return points + SET_OVERHEAD * sets; }

/* Sections of about equal weight, so that uneven sets still make even tiles. Small sets come in
 * whole bundles. */
static void cut_sections(const tally_collection *collection, int32_t nthreads,
                         tally_packed_collection *packed) {
  const int64_t share =
      weight_of(collection->npoints, collection->nsets) / SECTIONS_PER_THREAD / nthreads;
  const int64_t full = tally_min(share, SECTION_POINTS);
  packed->nsections = 0;
  for (int64_t first = 0, end = 1; first < collection->nsets; end++) {
    const int64_t weight =
        weight_of(collection->offsets[end] - collection->offsets[first], end - first);
    const bool bundling = (end - first) % TALLY_BUNDLE_SETS &&
                          weight < 2 * (int64_t)SECTION_POINTS &&
                          tally_collection_count(collection, end - 1) <= TALLY_BUNDLE_POINTS;
    if (end < collection->nsets && (weight < full || bundling)) continue;
    packed->sections[packed->nsections++] = first;
    first = end;
  }
  packed->sections[packed->nsections] = collection->nsets;
}

static tally_status copy_set(const tally_collection *collection, int64_t number, double *x,
                             int64_t pitch, tally_error *error) {
  const int64_t count = tally_collection_count(collection, number);
  TALLY_TRY(tally_collection_read(collection, collection->offsets[number], count, x, pitch, error));
  for (int d = 0; d < collection->ndims; d++, x += pitch)
    for (int64_t i = count; i < pitch; i++) x[i] = x[count - 1];
  return TALLY_OK;
}

static tally_status place_collection(const tally_hausdorff_job *job, int s, int32_t lanes,
                                     tally_suballocator *memory, tally_pair_layout *layout,
                                     tally_error *error) {
  const tally_collection *collection = &job->collections[s];
  const bool wants_trees = tally_collection_wants_trees(job, s);
  tally_packed_collection *packed = &layout->collections[s];
  packed->nsets = collection->nsets;
  packed->sets = tally_suballocate(memory, collection->nsets, sizeof *packed->sets);
  packed->sections = tally_suballocate(memory, collection->nsets + 1, sizeof *packed->sections);
  for (int64_t number = 0; number < collection->nsets; number++) {
    const int64_t count = tally_collection_count(collection, number);
    const int64_t pitch = (count + lanes - 1) & -(int64_t)lanes;
    double *x = tally_suballocate(memory, pitch * collection->ndims, sizeof *x);
    const bool large = wants_trees && count >= TREE_POINTS;
    tally_tree *tree = large ? tally_suballocate(memory, 1, sizeof *tree) : NULL;
    void *nodes = large ? tally_suballocate(memory, tally_tree_bytes(count), 1) : NULL;
    if (!memory->base) continue;

    TALLY_TRY(copy_set(collection, number, x, pitch, error));
    packed->sets[number] = (tally_set){x, pitch, count, tree};
    if (!large) continue;
    *tree = tally_tree_at(nodes, count);
    layout->large[layout->nlarge++] = &packed->sets[number];
  }
  if (memory->base) cut_sections(collection, layout->team.size, packed);
  return TALLY_OK;
}

static tally_status place_collections(const tally_host *host, const tally_hausdorff_job *job,
                                      tally_suballocator *memory, tally_pair_layout *layout,
                                      tally_error *error) {
  const int64_t most_trees =
      (job->collections[0].npoints + job->collections[1].npoints) / TREE_POINTS;
  layout->large = (const tally_set **)tally_suballocate(memory, most_trees, sizeof(tally_set *));
  for (int s = 0; s < job->ncollections; s++)
    TALLY_TRY(place_collection(job, s, host->kernels->lanes, memory, layout, error));
  if (job->ncollections == 1) layout->collections[1] = layout->collections[0];
  return TALLY_OK;
}

tally_status tally_lay_out_pairs(tally_host *host, const tally_hausdorff_job *job,
                                 tally_pair_layout *layout, tally_error *error) {
  tally_suballocator memory = {0};
  *layout = (tally_pair_layout){0};
  TALLY_TRY(place_collections(host, job, &memory, layout, error));
  double pairs = 1;
  for (int s = 0; s < 2; s++)
    pairs *= (double)weight_of(job->collections[s].npoints, job->collections[s].nsets);
  const tally_team team =
      tally_team_fit(host, pairs < THREADED_PAIRS ? 1 : tally_host_threads(host),
                     sizeof(tally_pair_scratch), memory.used);
  TALLY_TRY(tally_team_reserve(&team, error));
  memory = (tally_suballocator){tally_team_shared(&team)};
  layout->team = team;
  return place_collections(host, job, &memory, layout, error);
}
