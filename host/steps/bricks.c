/* Takes a stepper from brick to brick, and keeps its windows and its list of prefetches. */
#include "host/steps/stepper.h"

void tally_stepper_enter(tally_stepper *stepper, int64_t record) {
  const tally_steps_call *call = stepper->call;
  if (stepper->wall.record == record) return;
  tally_wall_open(&stepper->wall, call->job, record, call->indexed, call->tile, call->row_tile);
  tally_evaluator_enter(&stepper->evaluator, &stepper->wall.from);
  stepper->number = TALLY_NONE;
}

/* Lists what follows a window's first plane in memory, if its elements lie close together. */
static void look_ahead(tally_stepper *stepper, const tally_window *window) {
  enum { DENSE_BYTES = 16 }; /* for each element */
  const tally_brick *brick = &stepper->brick;
  if (window->stride <= 0 || window->row_stride < 0) return;
  const int64_t bytes =
      (brick->extent[0] - 1) * window->stride + (brick->extent[1] - 1) * window->row_stride;
  if (bytes > DENSE_BYTES * tally_plane_count(brick)) return;
  const int64_t distance = bytes > TALLY_AHEAD_BYTES ? bytes : TALLY_AHEAD_BYTES;
  for (int64_t at = 0; at < bytes && stepper->npieces < TALLY_MOST_PIECES; at += TALLY_PIECE_BYTES)
    stepper->pieces[stepper->npieces++] =
        (tally_prefetch_piece){(const tally_address *)&window->start, distance + at};
}

/* `size` is 0 for a computed column. */
static void open_window(tally_stepper *stepper, tally_window *window, const tally_box *box,
                        int32_t column, int64_t size) {
  const int ndims = stepper->evaluator.plan->ndims;
  const tally_brick *brick = &stepper->brick;
  const tally_nest *loop = brick->loop;
  const int64_t *strides = tally_box_strides(box, ndims, column);
  *window = (tally_window){NULL, strides, strides[loop->dimension[0]],
                           loop->depth > 1 ? strides[loop->dimension[1]] : 0};
  if (size == 0) return;
  window->start = tally_box_data(box, ndims, column) + tally_brick_offset(brick, strides);
  window->packed = brick->planes == 1 && window->stride == size &&
                   (brick->extent[1] == 1 || window->row_stride == brick->extent[0] * size) &&
                   (((uintptr_t)window->start | strides[loop->dimension[stepper->wall.leading]]) &
                    (size - 1)) == 0;
  if (stepper->call->prefetches) look_ahead(stepper, window);
}

static void open_windows(tally_stepper *stepper) {
  const tally_step_job *job = stepper->call->job;
  const int32_t ninputs = job->plan->ninputs;
  stepper->npieces = 0;
  for (int32_t i = 0; i < ninputs; i++) {
    const tally_input *input = &job->plan->inputs[i];
    open_window(stepper, &stepper->inputs[i], &stepper->wall.from, input->column,
                input->declared.fill ? 0 : tally_type_size(input->declared.type));
  }
  stepper->ninput_pieces = stepper->npieces;
  for (int32_t w = 0; w < stepper->call->nwindows - ninputs; w++)
    open_window(stepper, &stepper->targets[w], &stepper->wall.to, w,
                tally_type_size(job->writes[w].type));
}

void tally_stepper_take_tile(tally_stepper *stepper, int64_t number) {
  const tally_wall *wall = &stepper->wall;
  const int l = wall->leading;
  const int64_t steps = (number - stepper->number) * wall->side[l];
  const int64_t at = stepper->brick.at[l] + steps;
  if (stepper->number != TALLY_NONE && stepper->brick.extent[l] == wall->side[l] && at >= 0 &&
      at + wall->side[l] <= wall->loop.extent[l]) {
    tally_stepper_slide(stepper, l, steps);
  } else {
    tally_grid_brick(&stepper->brick, wall, number);
    open_windows(stepper);
  }
  stepper->number = number;
}

void tally_stepper_take_run(tally_stepper *stepper, int64_t element, int64_t most) {
  tally_run_brick(&stepper->brick, &stepper->wall.loop, element, most);
  open_windows(stepper);
}
