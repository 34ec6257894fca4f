/* Writes a brick of an output, plane by plane. */
#include "host/steps/stepper.h"
#include "steps/narrow.h"

static tally_plane target_plane(const tally_stepper *stepper, const tally_brick *brick,
                                int32_t write, int64_t plane) {
  return tally_brick_plane(brick, &stepper->wall.to, stepper->worker->plan->ndims, write, plane);
}

static tally_plane source_plane(const tally_stepper *stepper, const tally_brick *brick,
                                int32_t write, int64_t plane) {
  return tally_brick_plane(brick, &stepper->wall.from, stepper->worker->plan->ndims,
                           stepper->call->job->writes[write].source, plane);
}

static tally_plane packed_plane(const tally_stepper *stepper, const tally_brick *brick,
                                int32_t write, const void *elements, int64_t plane) {
  const int64_t size = tally_type_size(stepper->call->job->writes[write].type);
  return (tally_plane){(char *)elements + plane * tally_plane_count(brick) * size, size,
                       brick->extent[0] * size};
}

static void copy_plane(const tally_stepper *stepper, const tally_brick *brick, int32_t write,
                       tally_plane to, tally_plane from, const tally_word *mask, int64_t plane) {
  const tally_steps_call *call = stepper->call;
  const tally_transfer transfer = {
      to.start,         from.start,      brick->extent[0],
      brick->extent[1], to.stride,       to.row_stride,
      from.stride,      from.row_stride, mask ? mask + plane * tally_plane_count(brick) : NULL};
  call->kernels->copy[tally_size_class(call->job->writes[write].type)](&transfer);
}

void tally_store_packed(const tally_stepper *stepper, const tally_brick *brick, int32_t write,
                        const void *elements, const tally_word *mask) {
  for (int64_t p = 0; p < brick->planes; p++)
    copy_plane(stepper, brick, write, target_plane(stepper, brick, write, p),
               packed_plane(stepper, brick, write, elements, p), mask, p);
}

void tally_store_copy(const tally_stepper *stepper, const tally_brick *brick, int32_t write,
                      const tally_word *mask) {
  for (int64_t p = 0; p < brick->planes; p++)
    copy_plane(stepper, brick, write, target_plane(stepper, brick, write, p),
               source_plane(stepper, brick, write, p), mask, p);
}

void tally_hold_copy(const tally_stepper *stepper, const tally_brick *brick, int32_t write,
                     void *elements) {
  for (int64_t p = 0; p < brick->planes; p++)
    copy_plane(stepper, brick, write, packed_plane(stepper, brick, write, elements, p),
               source_plane(stepper, brick, write, p), NULL, p);
}

void tally_store_values(const tally_stepper *stepper, const tally_brick *brick, int32_t write,
                        const tally_word *values, const tally_word *mask) {
  enum { LONG_ROW = 64 }; /* shorter rows are converted all together, and then copied */
  const tally_write *form = &stepper->call->job->writes[write];
  if (tally_type_holds(form->type, form->real)) {
    tally_store_packed(stepper, brick, write, values, mask);
    return;
  }
  void (*narrow)(void *, const tally_word *, int64_t) =
      stepper->call->kernels->narrow[form->type][form->real];
  const tally_plane first = target_plane(stepper, brick, write, 0);
  const int64_t length = brick->extent[0];
  if (mask || brick->planes > 1 || length < LONG_ROW ||
      first.stride != tally_type_size(form->type)) {
    narrow(stepper->narrowed, values, brick->count);
    tally_store_packed(stepper, brick, write, stepper->narrowed, mask);
    return;
  }
  for (int64_t r = 0; r < brick->extent[1]; r++)
    narrow(first.start + r * first.row_stride, values + r * length, length);
}
