/* Takes short lines from slots to the caller's arrays through registers, if every output is a
 * reading of a scalar primitive. A line of three elements has no instructions to spare for a state
 * in memory, so all that the lines have in common is decided once for each output. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_SHORT_LINES_H
#define TALLY_OFFLOAD_KERNELS_TABLES_SHORT_LINES_H

#include "offload/kernels/scalars.h"
#include "offload/kernels/tables/output.h"

/* Line n has the tile's elements from n * length on, and goes to the cell first_cell + n * pitch.
 */
typedef struct short_lines {
  int32_t count, length;
  bool floats; /* the plan only sums a column of f32, which is left as it was loaded */
  int64_t first_cell, pitch;
} short_lines;

/* So few terms need no compensation. `floats` is a constant. */
TALLY_INLINE double short_sum(const tally_word *values, int32_t count, bool floats) {
  double sum = 0;
  const tally_word *end = values + count;
  TALLY_ROLLED
  do {
    tally_stored term;
    copy_aligned(&term, values, floats ? 4 : 8);
    sum += floats ? term.f32 : term.f64;
  } while (++values != end);
  return sum;
}

/* The form is a constant. Neighbouring threads take neighbouring lines. */
TALLY_INLINE void write_readings(tally_form form, const tally_output_arrays *arrays,
                                 const tally_output_array *array, const tally_reading *reading,
                                 optional_slot mask, const tally_word *values, short_lines lines) {
  const bool maximum = form.primitive == TALLY_RANGE && reading->kind == TALLY_READ_MAX;
  const tally_store_form store = {form.real, array->form.type, TALLY_OVERWRITE, array->form.exact,
                                  array->form.flags};
  const int32_t threads = omp_get_num_threads();
  const int64_t stride = array->strides[0];
  const int64_t step = threads * lines.pitch * stride;
  int64_t offset = (lines.first_cell + omp_get_thread_num() * lines.pitch) * stride;
  char *data = array->data;
  TALLY_ROLLED
  for (int32_t first = omp_get_thread_num() * lines.length; first < lines.count * lines.length;
       first += threads * lines.length, offset += step) {
    const element_list line = {{first, first + lines.length, 1}};
    scalar_state state = empty_scalar(form);
    if (form.primitive == TALLY_ADD && form.real && !mask.present)
      state.word->real = lines.floats ? short_sum(values + first, lines.length, true)
                                      : short_sum(values + first, lines.length, false);
    else
      add_form(form, mask, values, line, state.word);
    /* With a reading that is known only at run time, the state would have to be in memory. */
    const tally_word value =
        maximum
            ? tally_form_read(&form, NULL, &(tally_reading){TALLY_READ_MAX}, form.real, state.word)
            : tally_form_read(&form, NULL, &(tally_reading){TALLY_READ_MIN}, form.real, state.word);
    write_output_at(arrays, array, store, data + offset, value);
  }
}

TALLY_INLINE void write_short_lines(const tally_cell_plan *plan, const tally_output_arrays *arrays,
                                    tile slots, short_lines lines) {
  TALLY_ROLLED
  for (int32_t o = 0; o < arrays->count; o++) {
    const tally_output_array *array = array_at(arrays, o);
    const tally_reading *reading = &plan->instructions[array->node - plan->first_node].reading;
    const tally_cell_accumulator *accumulator = &plan->accumulators[reading->accumulator];
    const optional_slot mask = tile_optional(slots, accumulator->mask);
    const tally_word *values = tile_slot(slots, lines.floats ? 0 : accumulator->value);
    const tally_form form = {accumulator->form.primitive, accumulator->form.real};
#define WRITE_ROW(name, sink, atomic)                                                              \
  if ((sink) == TALLY_SINK_SCALARS && form.primitive == (name)) {                                  \
    if (form.real)                                                                                 \
      write_readings((tally_form){name, true}, arrays, array, reading, mask, values, lines);       \
    else                                                                                           \
      write_readings((tally_form){name, false}, arrays, array, reading, mask, values, lines);      \
    continue;                                                                                      \
  }
    TALLY_TUNED_PRIMITIVES(WRITE_ROW)
#undef WRITE_ROW
  }
}

#endif
