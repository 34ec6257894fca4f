/* Copies the sets of a Hausdorff call to the workspace, which is linear in the points and sets. */
#include "base/carver.h"
#include "base/error.h"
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
static void cut_sections(const tally_side *side, int32_t nthreads, tally_packed_side *packed) {
  const int64_t share = weight_of(side->npoints, side->nsets) / SECTIONS_PER_THREAD / nthreads;
  const int64_t full = tally_min(share, SECTION_POINTS);
  packed->nsections = 0;
  for (int64_t first = 0, end = 1; first < side->nsets; end++) {
    const int64_t weight = weight_of(side->offsets[end] - side->offsets[first], end - first);
    const bool bundling = (end - first) % TALLY_BUNDLE_SETS &&
                          weight < 2 * (int64_t)SECTION_POINTS &&
                          tally_side_count(side, end - 1) <= TALLY_BUNDLE_POINTS;
    if (end < side->nsets && (weight < full || bundling)) continue;
    packed->sections[packed->nsections++] = first;
    first = end;
  }
  packed->sections[packed->nsections] = side->nsets;
}

static tally_status copy_set(const tally_side *side, int64_t number, double *x, int64_t pitch,
                             tally_error *error) {
  const int64_t count = tally_side_count(side, number);
  TALLY_TRY(tally_side_read(side, side->offsets[number], count, x, pitch, error));
  for (int d = 0; d < side->ndims; d++, x += pitch)
    for (int64_t i = count; i < pitch; i++) x[i] = x[count - 1];
  return TALLY_OK;
}

static tally_status place_side(const tally_hausdorff_job *job, int s, int32_t lanes,
                               tally_carver *memory, tally_pair_layout *layout,
                               tally_error *error) {
  const tally_side *side = &job->sides[s];
  const bool wants_trees = tally_side_wants_trees(job, s);
  tally_packed_side *packed = &layout->sides[s];
  packed->nsets = side->nsets;
  packed->sets = tally_carve(memory, side->nsets, sizeof *packed->sets);
  packed->sections = tally_carve(memory, side->nsets + 1, sizeof *packed->sections);
  for (int64_t number = 0; number < side->nsets; number++) {
    const int64_t count = tally_side_count(side, number);
    const int64_t pitch = (count + lanes - 1) & -(int64_t)lanes;
    double *x = tally_carve(memory, pitch * side->ndims, sizeof *x);
    const bool large = wants_trees && count >= TREE_POINTS;
    tally_tree *tree = large ? tally_carve(memory, 1, sizeof *tree) : NULL;
    void *nodes = large ? tally_carve(memory, tally_tree_bytes(count), 1) : NULL;
    if (!memory->base) continue;

    TALLY_TRY(copy_set(side, number, x, pitch, error));
    packed->sets[number] = (tally_set){x, pitch, count, tree};
    if (!large) continue;
    *tree = tally_tree_at(nodes, count);
    layout->large[layout->nlarge++] = &packed->sets[number];
  }
  if (memory->base) cut_sections(side, layout->team.size, packed);
  return TALLY_OK;
}

static tally_status place_sides(const tally_host *host, const tally_hausdorff_job *job,
                                tally_carver *memory, tally_pair_layout *layout,
                                tally_error *error) {
  const int64_t most_trees = (job->sides[0].npoints + job->sides[1].npoints) / TREE_POINTS;
  layout->large = (const tally_set **)tally_carve(memory, most_trees, sizeof(tally_set *));
  for (int s = 0; s < job->nsides; s++)
    TALLY_TRY(place_side(job, s, host->kernels->lanes, memory, layout, error));
  if (job->nsides == 1) layout->sides[1] = layout->sides[0];
  return TALLY_OK;
}

tally_status tally_lay_out_pairs(tally_host *host, const tally_hausdorff_job *job,
                                 tally_pair_layout *layout, tally_error *error) {
  tally_carver memory = {0};
  *layout = (tally_pair_layout){0};
  TALLY_TRY(place_sides(host, job, &memory, layout, error));
  double pairs = 1;
  for (int s = 0; s < 2; s++)
    pairs *= (double)weight_of(job->sides[s].npoints, job->sides[s].nsets);
  const tally_team team =
      tally_team_fit(host, pairs < THREADED_PAIRS ? 1 : tally_host_threads(host),
                     sizeof(tally_pair_scratch), memory.used);
  TALLY_TRY(tally_team_reserve(&team, error));
  memory = (tally_carver){tally_team_shared(&team)};
  layout->team = team;
  return place_sides(host, job, &memory, layout, error);
}
