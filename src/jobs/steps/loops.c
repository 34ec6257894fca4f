/* The order in which a step visits the elements of one block. Unlike a reduction's, it must suit
 * the views that are written as well. */
#include "jobs/steps/job.h"

/* The views of one block that a step goes through together: the plan's inputs, and then those that
 * it writes, or for a compaction those that it copies from. */
typedef struct views {
  const tally_step_job *job;
  tally_box from, to;
  int32_t ninputs, count;
} views;

static views views_of(const tally_step_job *job, int64_t record) {
  const bool has_twin = job->kind == TALLY_MAP || job->kind == TALLY_SCAN;
  return (views){job, tally_blocks_box(job->from, record),
                 has_twin ? tally_blocks_box(job->to, record) : (tally_box){0}, job->plan->ninputs,
                 job->plan->ninputs + job->nwrites};
}

static const int64_t *strides_of(const views *all, int32_t view) {
  const tally_step_job *job = all->job;
  const int ndims = job->plan->ndims;
  if (view < all->ninputs)
    return tally_box_strides(&all->from, ndims, job->plan->inputs[view].column);
  view -= all->ninputs;
  return all->to.count ? tally_box_strides(&all->to, ndims, view)
                       : tally_box_strides(&all->from, ndims, job->writes[view].source);
}

static uint64_t distance(int64_t stride) {
  return stride < 0 ? -(uint64_t)stride : (uint64_t)stride;
}

static bool is_scanned(const tally_step_job *job, int dimension) {
  return job->kind == TALLY_SCAN && dimension == job->dimension;
}

static tally_loop order(const views *all) {
  const tally_step_job *job = all->job;
  const int64_t *leading = all->to.count ? strides_of(all, all->ninputs) : NULL;
  tally_loop loop = {0};
  for (int d = job->plan->ndims - 1; d >= 0; d--) {
    if (all->from.extent[d] == 1 && !is_scanned(job, d)) continue;
    int at = loop.depth++;
    for (; leading && at > 0 && distance(leading[loop.dimension[at - 1]]) > distance(leading[d]);
         at--)
      loop.dimension[at] = loop.dimension[at - 1];
    loop.dimension[at] = d;
  }
  if (loop.depth == 0) loop.dimension[loop.depth++] = job->plan->ndims - 1;
  for (int l = 0; l < loop.depth; l++) loop.extent[l] = all->from.extent[loop.dimension[l]];
  return loop;
}

static bool continues(const views *all, int inner, int64_t extent, int outer) {
  for (int32_t v = 0; v < all->count; v++) {
    const int64_t *strides = strides_of(all, v);
    int64_t end = 0;
    if (__builtin_mul_overflow(strides[inner], extent, &end) || end != strides[outer]) return false;
  }
  return true;
}

bool tally_steps_indexed(const tally_plan *plan) {
  for (int32_t n = plan->first[TALLY_PER_ELEMENT]; n < plan->first[TALLY_PER_RESULT]; n++)
    if (plan->nodes[n].op == TALLY_OP_INDEX) return true;
  for (int32_t i = 0; i < plan->ninputs; i++)
    if (plan->inputs[i].declared.fill) return true;
  return false;
}

tally_loop tally_steps_loops(const tally_step_job *job, int64_t record, bool indexed) {
  const views all = views_of(job, record);
  tally_loop loop = order(&all);
  if (indexed) return loop;
  int last = 0;
  for (int l = 1; l < loop.depth; l++) {
    const int inner = loop.dimension[last], outer = loop.dimension[l];
    if (!is_scanned(job, inner) && !is_scanned(job, outer) &&
        continues(&all, inner, loop.extent[last], outer)) {
      loop.extent[last] *= loop.extent[l];
    } else {
      loop.dimension[++last] = loop.dimension[l];
      loop.extent[last] = loop.extent[l];
    }
  }
  loop.depth = last + 1;
  return loop;
}

bool tally_steps_gapless(const tally_step_job *job, int64_t record, const tally_loop *loop) {
  const views all = views_of(job, record);
  return loop->depth > 1 &&
         continues(&all, loop->dimension[0], loop->extent[0], loop->dimension[1]);
}

int tally_steps_crossing(const tally_step_job *job, int64_t record, const tally_loop *loop) {
  const views all = views_of(job, record);
  int densest = 0;
  for (int32_t v = 0; v < all.count && densest == 0; v++) {
    const int64_t *strides = strides_of(&all, v);
    for (int l = 1; l < loop->depth; l++) {
      const uint64_t step = distance(strides[loop->dimension[l]]);
      if (step && step < distance(strides[loop->dimension[densest]])) densest = l;
    }
  }
  return densest;
}

int tally_loop_find(const tally_loop *loop, int dimension) {
  int l = 0;
  while (loop->dimension[l] != dimension) l++;
  return l;
}

void tally_loop_move(tally_loop *loop, int from, int to) {
  const int32_t dimension = loop->dimension[from];
  const int64_t extent = loop->extent[from];
  for (const int way = to > from ? 1 : -1; from != to; from += way) {
    loop->dimension[from] = loop->dimension[from + way];
    loop->extent[from] = loop->extent[from + way];
  }
  loop->dimension[to] = dimension;
  loop->extent[to] = extent;
}
