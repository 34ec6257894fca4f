/* Describes the inputs of a band's tile as patches, and has them read in place or loaded. */
#include "host/calls/axes/call.h"

/* A patch's rows run in the direction that the kernels read: across the lanes, or along one. */
TALLY_INLINE tally_patch patch_of(const tally_axes_thread *thread, int32_t input,
                                  const tally_area *area, const tally_offsets *next) {
  const tally_axes_loops *loops = &thread->loops;
  const int ndims = thread->plan->ndims;
  const tally_view view = tally_input_view(thread->plan, &thread->block, input);
  const int64_t offset = tally_strided_offset(area->corner.at, view.strides, ndims);
  const char *start = (const char *)view.data + offset;
  const int64_t across = view.strides[tally_lane_dimension(loops)];
  const int64_t down =
      tally_wrap_mul(tally_stride_along(view.strides, tally_row_dimension(loops)), area->row_step);
  tally_patch patch = loops->along ? (tally_patch){start, area->rows, down, area->lanes, across}
                                   : (tally_patch){start, area->lanes, across, area->rows, down};
  if (loops->ahead)
    patch.ahead = patch.stride < 0 ? -loops->ahead : loops->ahead;
  else
    patch.ahead = tally_wrap_sub(tally_strided_offset(next->at, view.strides, ndims), offset);
  return patch;
}

/* Loops are neither merged nor folded, and tiles go across, whenever indices are needed. */
static void place_area(tally_axes_thread *thread, const tally_area *area, int64_t pitch) {
  const tally_axes_loops *loops = &thread->loops;
  const tally_nest nest = {tally_row_dimension(loops) == TALLY_NO_DIMENSION ? 1 : 2,
                           .dimension = {tally_lane_dimension(loops), tally_row_dimension(loops)},
                           .extent = {area->lanes, area->rows}};
  assert(!loops->along && loops->fold == 1);
  tally_evaluator_place(tally_axes_evaluator(thread), &thread->block, area->corner.at, &nest,
                        area->row_step, pitch - area->lanes);
}

/* For the types that have no copy kernel. A gather packs its rows, so padded ones go singly. */
static void gather_rows(tally_evaluator *evaluator, int32_t load, int64_t pitch,
                        tally_patch patch) {
  const int64_t rows = patch.rows;
  if (patch.length != pitch) patch.rows = 1;
  for (int64_t r = 0; r < rows; r += patch.rows) {
    if (r) patch.start += patch.row_stride;
    tally_load_column(evaluator, load, r * pitch, &patch);
  }
}

static void load_slots(tally_axes_thread *thread, const tally_area *area, const tally_offsets *next,
                       int64_t pitch) {
  const tally_axes_call *call = thread->call;
  tally_evaluator *evaluator = tally_axes_evaluator(thread);
  if (call->indexed || (call->positions && call->whole_states)) place_area(thread, area, pitch);
  for (int32_t k = 0; k < thread->plan->nloads; k++) {
    const tally_loader *loader = &evaluator->loaders[k];
    if (!loader->gather) {
      tally_load_column(evaluator, k, 0, NULL);
      continue;
    }
    const tally_patch patch = patch_of(thread, loader->input, area, next);
    if (loader->converts || !thread->kernels->copy[loader->column->type]) {
      gather_rows(evaluator, k, pitch, patch);
      continue;
    }
    evaluator->at[k] = tally_slot(evaluator, k);
    thread->kernels->copy[loader->column->type](tally_slot(evaluator, k), pitch, &patch);
  }
}

void tally_load_area(tally_axes_thread *thread, const tally_area *area, const tally_offsets *next,
                     bool in_place, tally_band_tile *tile) {
  tally_evaluator *evaluator = tally_axes_evaluator(thread);
  if (!in_place) {
    tile->pitch = thread->loops.along ? area->rows : tally_whole_groups(area->lanes);
    tile->ahead = 0;
    load_slots(thread, area, next, tile->pitch);
    return;
  }
  for (int32_t k = 0; k < thread->plan->nloads; k++) { /* they all have the same strides */
    const tally_patch patch = patch_of(thread, evaluator->loaders[k].input, area, next);
    evaluator->at[k] = (const void *)patch.start;
    tile->pitch = thread->loops.floats ? patch.row_stride / 4 : patch.row_stride / 8;
    tile->ahead = patch.ahead;
  }
}
