/* Chooses the parts and slabs of a reduction along axes, and cuts blocks into their portions. */
#include "host/calls/axes/split.h"

#include "host/deliver/deliver.h"
#include "jobs/inputs.h"

/* Each cell of a part's table is emptied, filled and merged in scalar code. A part needs this many
 * elements for each cell to outweigh that. */
enum { ELEMENTS_PER_CELL = 2048 };

/* The most for all parts' tables together. They also keep to a quarter of any limit. */
enum { TABLE_BYTES = 8 << 20 };

/* The parts of the strategy `split`. */
enum { FORCED_PARTS = 4 };

/* A dimension this long can be cut finely enough, so none further in is considered. */
enum { LONG_DIMENSION = 64 };

/* This many parts times slabs keep any machine busy. More parts would only shorten the streams. */
enum { ENOUGH_ITEMS = 512 };

/* With this many parts each, the threads' shares are near enough to equal. */
enum { PARTS_PER_THREAD = 8 };

static int axis_of(const tally_grid *grid, int32_t dimension) {
  int a = 0;
  while (grid->dimension[a] != dimension) a++;
  return a;
}

/* The outermost long dimension among `candidates`, or else the longest, or TALLY_NONE. */
static int32_t dimension_to_cut(const tally_plan *plan, const tally_block_info *block,
                                const int64_t *extent, uint32_t candidates) {
  int32_t best = TALLY_NONE;
  tally_nest nest;
  tally_inputs_nest(plan, block, &nest);
  for (int l = nest.depth - 1; l >= 0; l--)
    if (candidates >> nest.dimension[l] & 1 && extent[nest.dimension[l]] >= LONG_DIMENSION)
      return nest.dimension[l];
  for (int d = 0; d < plan->ndims; d++)
    if (candidates >> d & 1 && (best == TALLY_NONE || extent[d] > extent[best])) best = d;
  return best;
}

/* The slabs that would share the work evenly and read memory apart, to judge by the first block. */
static int64_t good_slabs(const tally_table_job *job, const tally_block_info *first,
                          int32_t dimension) {
  tally_nest nest;
  tally_inputs_nest(job->plan, first, &nest);
  const bool spans = first->extent[dimension] == job->grid->extent[axis_of(job->grid, dimension)];
  return spans && nest.dimension[nest.depth - 1] == dimension ? first->extent[dimension] : 1;
}

/* The parts grow as the square root of the units, so a large call hardly pays for them. */
static int32_t count_parts(const tally_host *host, const tally_table_job *job, int64_t nunits,
                           int64_t nslabs) {
  const int64_t limit = host->backend.common->workspace_limit / 4;
  const int64_t per_cell = job->blocks->elements / job->grid->cells;
  int64_t most = tally_min(limit, TABLE_BYTES) / tally_max(tally_table_bytes(job), 1);
  if (tally_forced(&host->backend, TALLY_STRATEGY_SPLIT))
    return most >= FORCED_PARTS ? FORCED_PARTS : 1;
  most = tally_min(most, tally_min(per_cell / ELEMENTS_PER_CELL, ENOUGH_ITEMS / nslabs));
  int64_t nparts = 1;
  while (2 * nparts <= most && 2 * nparts <= nunits && nparts * nparts <= nunits) nparts *= 2;
  return (int32_t)nparts;
}

tally_split tally_split_parts(const tally_host *host, const tally_table_job *job) {
  const tally_grid *grid = job->grid;
  const tally_block_info first = tally_blocks_info(job->blocks, 0);
  tally_split split = {tally_units_of(job->blocks, job->plan->cost ? job->plan->cost : 1)};
  int64_t extent[TALLY_MAX_DIMS] = {0};
  for (int a = 0; a < grid->naxes; a++) {
    const int32_t d = grid->dimension[a];
    split.kept |= 1U << d;
    extent[d] = job->blocks->count == 1 ? first.extent[d] : grid->extent[a];
  }
  split.dimension = dimension_to_cut(job->plan, &first, extent, split.kept);
  split.nparts =
      count_parts(host, job, split.units.nunits, good_slabs(job, &first, split.dimension));
  split.most_threads =
      tally_forced(&host->backend, TALLY_STRATEGY_SPLIT) ? INT32_MAX : split.units.nunits;
  return split;
}

static void bound_blocks(tally_split *split, const tally_table_job *job) {
  const int64_t origin = job->grid->origin[axis_of(job->grid, split->dimension)];
  int64_t low = INT64_MAX, high = 0;
  for (int64_t b = 0; b < job->blocks->count; b++) {
    const tally_block_info block = tally_blocks_info(job->blocks, b);
    low = tally_min(low, block.origin[split->dimension] - origin);
    high =
        tally_max(high, block.origin[split->dimension] - origin + block.extent[split->dimension]);
  }
  split->origin = low;
  split->extent = high - low;
}

/* If the parts do not share out evenly by themselves, there are as few slabs as make parts times
 * slabs a multiple of the threads. The parts are a power of two. */
int32_t tally_split_slabs(tally_split *split, const tally_table_job *job, int32_t nthreads) {
  if (nthreads > split->most_threads) nthreads = split->most_threads;
  split->nslabs = split->nparts >= PARTS_PER_THREAD * nthreads ? 1 : nthreads;
  for (int32_t n = split->nparts; n > 1 && split->nslabs % 2 == 0; n /= 2) split->nslabs /= 2;
  if (split->nslabs == 1) return nthreads;
  bound_blocks(split, job);
  split->nslabs = (int32_t)tally_min(split->nslabs, split->extent);
  return (int32_t)tally_min(nthreads, (int64_t)split->nparts * split->nslabs);
}

/* Long ranges are cut at whole groups. */
static int64_t aligned(int64_t cut, int64_t extent, int64_t nranges) {
  return cut < extent && extent >= 4 * nranges * TALLY_GROUP ? cut & -TALLY_GROUP : cut;
}

/* Where a slab starts, as an offset from a block's origin. It may lie outside the block. */
static int64_t slab_start(const tally_split *split, int32_t slab, int64_t block_origin) {
  const int64_t cut = tally_share_start(split->extent, slab, split->nslabs);
  return split->origin + aligned(cut, split->extent, split->nslabs) - block_origin;
}

bool tally_portion_of(const tally_split *split, const tally_table_job *job,
                      const tally_block_info *block, int64_t start, int64_t end, int32_t slab,
                      tally_portion *portion) {
  for (int d = 0; d < job->plan->ndims; d++) {
    portion->first[d] = 0;
    portion->end[d] = block->extent[d];
  }
  if (split->nslabs > 1) {
    const int32_t d = split->dimension;
    const int64_t origin = block->origin[d] - job->grid->origin[axis_of(job->grid, d)];
    portion->first[d] = tally_max(slab_start(split, slab, origin), 0);
    portion->end[d] = tally_min(slab_start(split, slab + 1, origin), block->extent[d]);
    if (portion->first[d] >= portion->end[d]) return false;
  }
  start = tally_max(start - block->start, 0);
  end = tally_min(end - block->start, block->count);
  if (start >= end || end - start == block->count) return start < end;

  const int32_t d = dimension_to_cut(job->plan, block, block->extent, ~split->kept);
  if (d == TALLY_NONE) return end == block->count;
  const int64_t layer = block->count / block->extent[d];
  portion->first[d] = aligned(start / layer, block->extent[d], split->nparts);
  portion->end[d] = aligned(end / layer, block->extent[d], split->nparts);
  return portion->first[d] < portion->end[d];
}
