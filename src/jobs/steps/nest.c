/* The nest of a step. Unlike a reduction's, it must also suit the views that are written. */
#include "jobs/steps/job.h"

/* The views of one block that a step goes through together: the plan's inputs, and then those that
 * it writes, or for a compaction those that it copies from. */
typedef struct views {
  const tally_step_job *job;
  tally_block_info from, to;
  int32_t ninputs, count;
} views;

static views views_of(const tally_step_job *job, int64_t record) {
  const bool has_twin = job->kind == TALLY_MAP || job->kind == TALLY_SCAN;
  return (views){job, tally_blocks_info(job->from, record),
                 has_twin ? tally_blocks_info(job->to, record) : (tally_block_info){0},
                 job->plan->ninputs, job->plan->ninputs + job->nwrites};
}

static const int64_t *strides_of(const views *all, int32_t view) {
  const tally_step_job *job = all->job;
  const int ndims = job->plan->ndims;
  if (view < all->ninputs) return tally_input_view(job->plan, &all->from, view).strides;
  view -= all->ninputs;
  return all->to.count ? tally_block_strides(&all->to, ndims, view)
                       : tally_block_strides(&all->from, ndims, job->writes[view].source);
}

static uint32_t gaps_of(const views *all, const tally_nest *nest) {
  uint32_t gaps = 0;
  for (int32_t v = 0; nest->depth > 1 && v < all->count; v++)
    gaps |= tally_nest_gaps(nest, strides_of(all, v));
  return gaps;
}

tally_nest tally_steps_nest(const tally_step_job *job, int64_t record, bool indexed) {
  const views all = views_of(job, record);
  const uint32_t scanned = job->kind == TALLY_SCAN ? 1U << job->dimension : 0;
  uint64_t distances[TALLY_MAX_DIMS] = {0};
  for (int d = 0; all.to.count && d < job->plan->ndims; d++)
    distances[d] = tally_stride_distance(strides_of(&all, all.ninputs)[d]);
  tally_nest nest = {0};
  tally_nest_order(&nest, job->plan->ndims, all.from.extent, distances, scanned);
  nest.kept = scanned;
  if (!indexed) tally_nest_merge(&nest, gaps_of(&all, &nest));
  return nest;
}

bool tally_steps_gapless(const tally_step_job *job, int64_t record, const tally_nest *nest) {
  const views all = views_of(job, record);
  return nest->depth > 1 && !(gaps_of(&all, nest) >> 1 & 1);
}

int tally_steps_crossing(const tally_step_job *job, int64_t record, const tally_nest *nest) {
  const views all = views_of(job, record);
  int densest = 0;
  for (int32_t v = 0; v < all.count && densest == 0; v++) {
    const int64_t *strides = strides_of(&all, v);
    for (int l = 1; l < nest->depth; l++) {
      const uint64_t step = tally_stride_distance(strides[nest->dimension[l]]);
      if (step && step < tally_stride_distance(strides[nest->dimension[densest]])) densest = l;
    }
  }
  return densest;
}
