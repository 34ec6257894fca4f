/* Brings an area's inputs to the kernels: in place, copied into slots, or from a callback. */
#include "host/axes/sweeper.h"

/* With the direction in which the kernels read first: along a row, or along a lane. `next` is the
 * corner of the area after this one. */
TALLY_INLINE tally_sheet sheet_of(const tally_sweeper *sweeper, int32_t load,
                                  const tally_area *area, const tally_spot *next) {
  const tally_axes_nest *nest = &sweeper->nest;
  const int ndims = sweeper->plan->ndims;
  const int32_t column = tally_input_of(sweeper->plan, load)->column;
  const int64_t *strides = tally_box_strides(&sweeper->box, ndims, column);
  const int64_t offset = tally_spot_offset(&area->corner, strides, ndims);
  const char *start = tally_box_data(&sweeper->box, ndims, column) + offset;
  const int64_t across = strides[tally_lane_dimension(nest)];
  const int64_t down =
      tally_wrap_mul(tally_stride_along(strides, tally_row_dimension(nest)), area->row_step);
  tally_sheet sheet = nest->along ? (tally_sheet){start, area->rows, down, area->lanes, across}
                                  : (tally_sheet){start, area->lanes, across, area->rows, down};
  if (nest->lead)
    sheet.ahead = sheet.lane_stride < 0 ? -nest->lead : nest->lead;
  else
    sheet.ahead = tally_wrap_sub(tally_spot_offset(next, strides, ndims), offset);
  return sheet;
}

/* All loads have the same strides. */
void tally_point_at_area(tally_sweeper *sweeper, const tally_area *area, const tally_spot *next,
                         tally_strip_tile *tile) {
  for (int32_t k = 0; k < sweeper->plan->nloads; k++) {
    const tally_sheet sheet = sheet_of(sweeper, k, area, next);
    sweeper->worker->at[k] = (const void *)sheet.start;
    tile->pitch = sweeper->nest.floats ? sheet.row_stride / 4 : sheet.row_stride / 8;
    tile->ahead = sheet.ahead;
  }
}

/* Loops are neither merged nor folded if the plan needs indices. */
static tally_tile row_of(const tally_sweeper *sweeper, const tally_area *area, int64_t row) {
  tally_tile run = {sweeper->box.id, .count = area->lanes,
                    .dimension = tally_lane_dimension(&sweeper->nest)};
  const int32_t down = tally_row_dimension(&sweeper->nest);
  for (int d = 0; d < sweeper->plan->ndims; d++)
    run.index[d] =
        sweeper->box.origin[d] + (area->corner.at[d] + (d == down ? row * area->row_step : 0));
  return run;
}

static void compute_column(tally_sweeper *sweeper, int32_t load, const tally_area *area,
                           int64_t pitch) {
  const tally_plan *plan = sweeper->plan;
  const char *data = tally_box_data(&sweeper->box, plan->ndims, tally_input_of(plan, load)->column);
  for (int64_t r = 0; r < area->rows; r++) {
    const tally_tile run = row_of(sweeper, area, r);
    tally_compute_run(sweeper->worker, load, data, &run,
                      tally_worker_slot(sweeper->worker, load) + r * pitch);
  }
}

/* For the types that have no kernel of their own. */
static void gather_rows(tally_gather gather, tally_word *slot, int64_t pitch, tally_sheet sheet) {
  const int64_t together = sheet.lanes == pitch ? sheet.rows : 1;
  for (int64_t r = 0; r < sheet.rows; r += together)
    gather(slot + r * pitch, &(tally_patch){sheet.start + r * sheet.row_stride, sheet.lanes,
                                            sheet.lane_stride, together, sheet.row_stride});
}

void tally_load_area(tally_sweeper *sweeper, const tally_area *area, const tally_spot *next,
                     tally_strip_tile *tile) {
  const int64_t pitch = sweeper->nest.along ? area->rows : tally_whole_groups(area->lanes);
  tile->pitch = pitch;
  tile->ahead = 0;
  const tally_plan *plan = sweeper->plan;
  for (int32_t k = 0; k < plan->nloads; k++) {
    const tally_column *column = &tally_input_of(plan, k)->declared;
    tally_word *slot = tally_worker_slot(sweeper->worker, k);
    sweeper->worker->at[k] = slot;
    if (column->fill) {
      compute_column(sweeper, k, area, pitch);
      continue;
    }
    const bool converts = plan->program->steps[k].op == TALLY_OP_LOAD_REAL;
    const tally_sheet sheet = sheet_of(sweeper, k, area, next);
    if (!converts && sweeper->kernels->copy[column->type])
      sweeper->kernels->copy[column->type](slot, pitch, &sheet);
    else
      gather_rows(sweeper->worker->kernels->gather[column->type][converts], slot, pitch, sheet);
  }
}

void tally_index_area(const tally_sweeper *sweeper, const tally_task *task, const tally_area *area,
                      int64_t pitch) {
  const int32_t d = task->dimension;
  const int64_t first = sweeper->box.origin[d] + area->corner.at[d];
  const int64_t across = d == tally_lane_dimension(&sweeper->nest) ? -1 : 0;
  const int64_t down = d == tally_row_dimension(&sweeper->nest) ? area->row_step : 0;
  for (int64_t r = 0; r < area->rows; r++) {
    int64_t *out = &task->out[r * pitch].integer;
    for (int64_t l = 0; l < pitch; l++) out[l] = tally_wrap_add(first + r * down, l & across);
  }
}
