/* Writes the brick at hand to an output, plane by plane. */
#include "host/steps/stepper.h"
#include "jobs/steps/narrow.h"

/* One side of a copy: a window, or else packed elements. */
typedef struct side {
  const tally_window *window;
  const void *elements;
} side;

TALLY_INLINE void copy(const tally_stepper *stepper, int32_t write, side to, side from,
                       const tally_word *mask) {
  const tally_steps_call *call = stepper->call;
  const tally_brick *brick = &stepper->brick;
  const int size_class = tally_size_class(call->job->writes[write].type);
  const int64_t size = INT64_C(1) << size_class;
  const int64_t row = brick->extent[0] * size;
  for (int64_t p = 0; p < brick->planes; p++) {
    const int64_t done = p * tally_plane_count(brick);
    const tally_transfer transfer = {.to = to.window ? tally_window_plane(brick, to.window, p)
                                                     : (char *)to.elements + done * size,
                                     .from = from.window
                                                 ? tally_window_plane(brick, from.window, p)
                                                 : (const char *)from.elements + done * size,
                                     .length = brick->extent[0],
                                     .rows = brick->extent[1],
                                     .to_stride = to.window ? to.window->stride : size,
                                     .to_row_stride = to.window ? to.window->row_stride : row,
                                     .from_stride = from.window ? from.window->stride : size,
                                     .from_row_stride = from.window ? from.window->row_stride : row,
                                     .mask = mask ? mask + done : NULL};
    call->kernels->copy[size_class](&transfer);
  }
}

/* An output that is copied is a load. */
static side source_of(const tally_stepper *stepper, int32_t write) {
  const tally_plan *plan = stepper->evaluator.plan;
  return (side){&stepper->inputs[plan->nodes[plan->outputs[write].node].source]};
}

void tally_store_packed(const tally_stepper *stepper, int32_t write, const void *elements,
                        const tally_word *mask) {
  copy(stepper, write, (side){&stepper->targets[write]}, (side){NULL, elements}, mask);
}

void tally_store_copy(const tally_stepper *stepper, int32_t write, const tally_word *mask) {
  copy(stepper, write, (side){&stepper->targets[write]}, source_of(stepper, write), mask);
}

void tally_hold_copy(const tally_stepper *stepper, int32_t write, void *elements) {
  copy(stepper, write, (side){NULL, elements}, source_of(stepper, write), NULL);
}

void tally_store_values(const tally_stepper *stepper, int32_t write, const tally_word *values,
                        const tally_word *mask) {
  const tally_write *form = &stepper->call->job->writes[write];
  const tally_window *target = &stepper->targets[write];
  const bool direct = target->packed && !mask;
  if (!direct && tally_type_holds(form->type, form->real)) {
    tally_store_packed(stepper, write, values, mask);
    return;
  }
  void *out = direct ? (void *)target->start : stepper->narrowed;
  stepper->call->kernels->narrow[form->type][form->real](out, values, stepper->brick.count);
  if (!direct) tally_store_packed(stepper, write, out, mask);
}
