/* Measures the pairs of one tile: small sets by brute force in bundles, the rest by pruning. */
#include "host/calls/hausdorff/call.h"

enum {
  /* Pruning is faster for a longer source, or for a bundle with fewer lanes in use. */
  BUNDLED_SOURCE_POINTS = 2 * TALLY_BUNDLE_POINTS,
  FEWEST_BUNDLED = 4
};

/* The numbers of the sets in a bundle. */
typedef struct members {
  int64_t target[TALLY_BUNDLE_SETS];
  int count;
} members;

void tally_finish_pair(const tally_direction *direction, int64_t source, int64_t target,
                       tally_match farthest) {
  const tally_set *from = &direction->sources->sets[source];
  const tally_set *to = &direction->targets->sets[target];
  tally_answer answer = {sqrt(farthest.squared), farthest.index, -1};
  if (!from->count || !to->count)
    answer = tally_empty_answer(from->count);
  else if (direction->matrix.witnesses)
    answer.target = direction->kernels->nearest(from, farthest.index, to);
  tally_distances_store(&direction->matrix, source, target, answer);
}

static void measure_pair(const tally_direction *direction, int64_t source, int64_t target,
                         tally_pair_scratch *scratch) {
  const tally_set *from = &direction->sources->sets[source];
  const tally_set *to = &direction->targets->sets[target];
  if (from->count > TALLY_SHARED_SOURCE_POINTS) return;
  tally_match farthest = tally_no_farthest();
  for (int64_t first = 0; first < from->count && to->count; first += TALLY_CHUNK_POINTS)
    farthest = direction->kernels->farthest(from, first, to, farthest, &scratch->chunk);
  tally_finish_pair(direction, source, target, farthest);
}

static void fill_bundle(const tally_direction *direction, const members *group,
                        tally_set_bundle *bundle) {
  const tally_set *sets = direction->targets->sets;
  bundle->count = group->count;
  bundle->length = 0;
  for (int m = 0; m < group->count; m++)
    if (sets[group->target[m]].count > bundle->length)
      bundle->length = sets[group->target[m]].count;
  for (int lane = 0; lane < TALLY_BUNDLE_SETS; lane++) {
    const tally_set *set = &sets[group->target[lane < group->count ? lane : 0]];
    for (int64_t i = 0; i < bundle->length; i++)
      for (int d = 0; d < direction->ndims; d++)
        bundle->x[i][d][lane] = set->x[d * set->pitch + (i < set->count ? i : set->count - 1)];
  }
}

static void measure_group(const tally_direction *direction, const int64_t *source_section,
                          const members *group, tally_pair_scratch *scratch) {
  const tally_distance_matrix matrix = {direction->matrix.distances, NULL,
                                        direction->matrix.columns, direction->matrix.reverse};
  const bool bundled = group->count >= FEWEST_BUNDLED;
  /* The kernel can write a full run of neighbouring cells by itself. */
  const bool in_place = group->count == TALLY_BUNDLE_SETS && !matrix.reverse &&
                        group->target[TALLY_BUNDLE_SETS - 1] - group->target[0] < TALLY_BUNDLE_SETS;
  if (bundled) fill_bundle(direction, group, &scratch->bundle);
  for (int64_t source = source_section[0]; source < source_section[1]; source++) {
    const tally_set *from = &direction->sources->sets[source];
    if (in_place && from->count <= BUNDLED_SOURCE_POINTS) {
      direction->kernels->bundle(from, &scratch->bundle,
                                 matrix.distances + source * matrix.columns + group->target[0]);
    } else if (bundled && from->count <= BUNDLED_SOURCE_POINTS) {
      double distances[TALLY_BUNDLE_SETS];
      direction->kernels->bundle(from, &scratch->bundle, distances);
      for (int m = 0; m < group->count; m++)
        tally_distances_store(&matrix, source, group->target[m],
                              (tally_answer){distances[m], -1, -1});
    } else {
      for (int m = 0; m < group->count; m++)
        measure_pair(direction, source, group->target[m], scratch);
    }
  }
}

/* Bundles keep no indices. */
static bool joins_bundles(const tally_direction *direction, int64_t target) {
  const int64_t count = direction->targets->sets[target].count;
  return count > 0 && count <= TALLY_BUNDLE_POINTS && !direction->matrix.witnesses;
}

void tally_measure_tile(const tally_direction *direction, int64_t source_section,
                        int64_t target_section, tally_pair_scratch *scratch) {
  const int64_t *sources = &direction->sources->sections[source_section];
  const int64_t *targets = &direction->targets->sections[target_section];
  members group = {.count = 0};
  for (int64_t target = targets[0]; target < targets[1]; target++) {
    if (!joins_bundles(direction, target)) {
      for (int64_t source = sources[0]; source < sources[1]; source++)
        measure_pair(direction, source, target, scratch);
      continue;
    }
    group.target[group.count++] = target;
    if (group.count < TALLY_BUNDLE_SETS) continue;
    measure_group(direction, sources, &group, scratch);
    group.count = 0;
  }
  if (group.count) measure_group(direction, sources, &group, scratch);
}
