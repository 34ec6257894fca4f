/* Writes the tile at hand to an output, plane by plane. */
#include "host/calls/steps/call.h"
#include "ops/narrow.h"

/* One side of a copy: a view, or else packed elements. */
typedef struct side {
  const tally_tile_view *view;
  const void *elements;
} side;

TALLY_INLINE void copy(const tally_steps_thread *thread, int32_t write, side to, side from,
                       const tally_word *mask) {
  const tally_steps_call *call = thread->call;
  const tally_step_tile *tile = &thread->tile;
  const int size_class = tally_size_class(call->job->writes[write].type);
  const int64_t size = INT64_C(1) << size_class;
  const int64_t row = tile->extent[0] * size;
  for (int64_t p = 0; p < tile->planes; p++) {
    const int64_t done = p * tally_plane_count(tile);
    const tally_transfer transfer = {.to = to.view ? tally_view_plane(tile, to.view, p)
                                                   : (char *)to.elements + done * size,
                                     .from = from.view ? tally_view_plane(tile, from.view, p)
                                                       : (const char *)from.elements + done * size,
                                     .length = tile->extent[0],
                                     .rows = tile->extent[1],
                                     .to_stride = to.view ? to.view->stride : size,
                                     .to_row_stride = to.view ? to.view->row_stride : row,
                                     .from_stride = from.view ? from.view->stride : size,
                                     .from_row_stride = from.view ? from.view->row_stride : row,
                                     .mask = mask ? mask + done : NULL};
    call->kernels->copy[size_class](&transfer);
  }
}

/* The input that an output copies. */
static side source_of(const tally_steps_thread *thread, int32_t write) {
  const tally_plan *plan = thread->evaluator.plan;
  return (side){&thread->inputs[plan->nodes[plan->outputs[write].node].source]};
}

void tally_store_packed(const tally_steps_thread *thread, int32_t write, const void *elements,
                        const tally_word *mask) {
  copy(thread, write, (side){&thread->targets[write]}, (side){NULL, elements}, mask);
}

void tally_store_copy(const tally_steps_thread *thread, int32_t write, const tally_word *mask) {
  copy(thread, write, (side){&thread->targets[write]}, source_of(thread, write), mask);
}

void tally_hold_copy(const tally_steps_thread *thread, int32_t write, void *elements) {
  copy(thread, write, (side){NULL, elements}, source_of(thread, write), NULL);
}

/* Whether all the values are well within the column's limits, which nearly always settles it. */
static bool plainly_fit(const tally_write *form, const tally_word *values, int64_t count) {
  enum { WHOLE_F32 = 1 << 24 };
  const int64_t most = form->type == TALLY_F32 ? WHOLE_F32 - 1 : INT64_MAX;
  const int64_t highest = tally_min(form->limits.highest, most);
  const int64_t lowest = tally_max(form->limits.lowest, ~most);
  uint64_t bits = 0;
  if (form->real) {
    const double below = (double)lowest - 1, above = (double)highest + 1;
    double outside = 0;
#pragma omp simd reduction(+ : outside)
    for (int64_t i = 0; i < count; i++)
      outside += ((values[i].real > below) & (values[i].real < above)) ? 0.0 : 1.0;
    return outside == 0;
  }
  /* The limits are a power of two apart. */
#pragma omp simd reduction(| : bits)
  for (int64_t i = 0; i < count; i++) bits |= (uint64_t)tally_wrap_sub(values[i].integer, lowest);
  return bits <= (uint64_t)highest - (uint64_t)lowest;
}

static bool all_fit(const tally_write *form, const tally_word *values, const tally_word *mask,
                    int64_t count) {
  if (plainly_fit(form, values, count)) return true;
  for (int64_t i = 0; i < count; i++)
    if (!tally_value_fits(form->type, form->real, form->limits, values[i]) &&
        (!mask || mask[i].integer))
      return false;
  return true;
}

void tally_store_values(const tally_steps_thread *thread, int32_t write, const tally_word *values,
                        const tally_word *mask) {
  const tally_write *form = &thread->call->job->writes[write];
  const tally_tile_view *target = &thread->targets[write];
  const bool direct = target->packed && !mask;
  if (form->checked && !all_fit(form, values, mask, thread->tile.count))
    tally_note_misfit(thread, write);
  if (!direct && tally_type_holds(form->type, form->real)) {
    tally_store_packed(thread, write, values, mask);
    return;
  }
  void *out = direct ? (void *)target->start : thread->narrowed;
  thread->call->kernels->narrow[form->type][form->real](out, values, thread->tile.count);
  if (!direct) tally_store_packed(thread, write, out, mask);
}
