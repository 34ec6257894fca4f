/* Orders and merges the loops over a portion of a block. */
#include "host/axes/sweeper.h"

static bool continues(const int64_t *strides, const tally_range *inner, int32_t outer) {
  int64_t end = 0;
  return !__builtin_mul_overflow(strides[inner->dimension], inner->extent, &end) &&
         end == strides[outer];
}

bool tally_inputs_continue(const tally_sweeper *sweeper, const tally_range *inner, int32_t outer) {
  for (int32_t i = 0; i < sweeper->plan->ninputs; i++)
    if (!continues(tally_input_strides(sweeper, i), inner, outer)) return false;
  return true;
}

/* Whether a loop can take in the next one. Merged loops lose their indices. */
static bool can_merge(const tally_sweeper *sweeper, const tally_range *inner, int32_t outer) {
  const tally_axes_call *call = sweeper->call;
  if (call->indexed || !tally_inputs_continue(sweeper, inner, outer)) return false;
  if (!(call->split.kept >> outer & 1))
    return !call->positions ||
           (!call->whole_states && continues(sweeper->rank_pitch, inner, outer));
  for (int32_t o = 0; !sweeper->table && o < sweeper->plan->noutputs; o++)
    if (!continues(sweeper->writers[o].strides, inner, outer)) return false;
  return !call->positions && continues(call->cell_pitch, inner, outer);
}

tally_weave tally_axes_loops(tally_sweeper *sweeper, const tally_portion *portion) {
  tally_axes_nest *nest = &sweeper->nest;
  nest->kept.depth = nest->reduced.depth = 0;
  nest->count = 1;
  const tally_split *split = &sweeper->call->split;
  tally_weave weave = {1, 0};
  tally_nest loop;
  tally_inputs_nest(sweeper->plan, &sweeper->box, &loop);
  const tally_ranges *open = NULL; /* those whose last loop may take in the next dimension */
  for (int l = 0; l < loop.depth && loop.extent[l] > 1; l++) {
    const int32_t d = loop.dimension[l];
    const bool kept = split->kept >> d & 1;
    const int64_t first = portion->first[d], end = portion->end[d];
    const int64_t extent = kept ? loop.extent[l] : end - first;
    tally_ranges *ranges = kept ? &nest->kept : &nest->reduced;
    tally_range *range = &ranges->of[ranges->depth];
    if (open == ranges && can_merge(sweeper, range - 1, d)) {
      const int64_t inner = (--range)->extent;
      *range = (tally_range){range->dimension, first * inner, end * inner, 1, extent * inner};
    } else {
      ranges->of[ranges->depth++] = (tally_range){d, first, end, 1, extent};
    }
    open = d == split->dimension || extent < loop.extent[l] ? NULL : ranges;
    if (kept) continue;
    nest->count *= extent;
    if (!nest->kept.depth) weave.inner_run = nest->count;
    weave.kept_inside_reduced = nest->kept.depth;
  }
  if (!nest->kept.depth) nest->kept = (tally_ranges){1, {{split->dimension, 0, 1, 1, 1}}};
  if (!nest->reduced.depth) nest->reduced = (tally_ranges){1, {{TALLY_NO_DIMENSION, 0, 1, 1, 1}}};
  return weave;
}
