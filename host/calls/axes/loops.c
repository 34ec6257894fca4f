/* Makes the nest of a block, and parts it into the kept and the reduced loops of one portion. */
#include "host/calls/axes/call.h"

/* The loops that must not merge with the one inside them, as for tally_nest_merge. */
static uint32_t find_gaps(const tally_axes_thread *thread, const tally_nest *nest,
                          const tally_portion *portion) {
  const tally_axes_call *call = thread->call;
  if (call->indexed || (call->positions && call->whole_states)) return UINT32_MAX;
  uint32_t gaps = tally_inputs_gaps(thread->plan, &thread->block, nest);
  gaps |= tally_nest_gaps(nest, call->cell_pitch);
  if (call->positions) gaps |= tally_nest_gaps(nest, thread->rank_pitch);
  for (int32_t o = 0; !thread->table && o < thread->plan->noutputs; o++)
    gaps |= tally_nest_gaps(nest, thread->writers[o].strides);
  for (int l = 0; l < nest->depth; l++) {
    const int32_t d = nest->dimension[l];
    /* Only the outermost dimension of a loop can be cut. Whether threads cut the cells must not
     * change the loops. */
    if (d == call->split.dimension || portion->end[d] - portion->first[d] < nest->extent[l])
      gaps |= 2U << l;
    if (call->positions && tally_nest_keeps(nest, l)) gaps |= 1U << l;
  }
  return gaps;
}

void tally_axes_make_loops(tally_axes_thread *thread, const tally_portion *portion) {
  const tally_split *split = &thread->call->split;
  tally_nest ordered;
  tally_inputs_nest(thread->plan, &thread->block, &ordered);
  ordered.kept = split->kept;
  tally_nest merged = ordered;
  if (merged.depth > 1) tally_nest_merge(&merged, find_gaps(thread, &ordered, portion));

  tally_axes_loops *loops = &thread->loops;
  loops->kept.depth = loops->reduced.depth = loops->kept_inside_reduced = 0;
  loops->count = loops->inner_run = 1;
  for (int m = 0, l = 0; m < merged.depth && thread->block.count > 1; m++, l++) {
    /* The portion's range in the loop is its range in the loop's outermost dimension. */
    int64_t inner = 1;
    while (inner * ordered.extent[l] < merged.extent[m]) inner *= ordered.extent[l++];
    const int32_t d = ordered.dimension[l];
    tally_axes_loop loop = {merged.dimension[m], portion->first[d] * inner, portion->end[d] * inner,
                            1, merged.extent[m]};
    if (tally_nest_keeps(&merged, m)) {
      loops->kept.of[loops->kept.depth++] = loop;
      continue;
    }
    loop.extent = loop.end - loop.first;
    loops->reduced.of[loops->reduced.depth++] = loop;
    loops->count *= loop.extent;
    if (!loops->kept.depth) loops->inner_run = loops->count;
    loops->kept_inside_reduced = loops->kept.depth;
  }
  if (!loops->kept.depth) loops->kept = (tally_loop_list){1, {{split->dimension, 0, 1, 1, 1}}};
  if (!loops->reduced.depth)
    loops->reduced = (tally_loop_list){1, {{TALLY_NO_DIMENSION, 0, 1, 1, 1}}};
}
