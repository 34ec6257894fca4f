#include "jobs/loop.h"

/* The bytes that one step along a dimension moves through, over all inputs. It saturates. */
static uint64_t span_of(const tally_plan *plan, const tally_box *box, int dimension) {
  uint64_t span = 0;
  for (int32_t i = 0; i < plan->ninputs; i++) {
    const int64_t stride = tally_box_strides(box, plan->ndims, plan->inputs[i].column)[dimension];
    if (__builtin_add_overflow(span, stride < 0 ? -(uint64_t)stride : (uint64_t)stride, &span))
      return UINT64_MAX;
  }
  return span;
}

void tally_loop_order(const tally_plan *plan, const tally_box *box, tally_loop *loop) {
  uint64_t spans[TALLY_MAX_DIMS];
  loop->depth = 0;
  for (int d = plan->ndims - 1; d >= 0; d--) {
    if (box->extent[d] == 1) continue;
    const uint64_t span = plan->ndims == 1 ? 0 : span_of(plan, box, d);
    int at = loop->depth++;
    for (; at > 0 && spans[at - 1] > span; at--) {
      spans[at] = spans[at - 1];
      loop->dimension[at] = loop->dimension[at - 1];
    }
    spans[at] = span;
    loop->dimension[at] = d;
  }
  if (loop->depth == 0) loop->dimension[loop->depth++] = plan->ndims - 1;
  for (int l = 0; l < loop->depth; l++) loop->extent[l] = box->extent[loop->dimension[l]];
}

static bool continues(const tally_plan *plan, const tally_box *box, int inner, int64_t extent,
                      int outer) {
  for (int32_t i = 0; i < plan->ninputs; i++) {
    const int64_t *strides = tally_box_strides(box, plan->ndims, plan->inputs[i].column);
    int64_t end = 0;
    if (__builtin_mul_overflow(strides[inner], extent, &end) || end != strides[outer]) return false;
  }
  return true;
}

void tally_loop_merge(const tally_plan *plan, const tally_box *box, const tally_loop *ordered,
                      tally_loop *merged) {
  int last = 0;
  merged->dimension[0] = ordered->dimension[0];
  merged->extent[0] = ordered->extent[0];
  for (int l = 1; l < ordered->depth; l++) {
    if (continues(plan, box, merged->dimension[last], merged->extent[last],
                  ordered->dimension[l])) {
      merged->extent[last] *= ordered->extent[l];
    } else {
      merged->dimension[++last] = ordered->dimension[l];
      merged->extent[last] = ordered->extent[l];
    }
  }
  merged->depth = last + 1;
}
