/* Reads a value from a cell's state, and stores it in the caller's array. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_OUTPUT_H
#define TALLY_OFFLOAD_KERNELS_TABLES_OUTPUT_H

#include "offload/kernels/tables/state.h"

TALLY_INLINE const tally_output_array *array_at(const tally_output_arrays *arrays, int32_t number) {
  return (arrays->many ? arrays->many : arrays->few) + number;
}

/* A position is read as its number, which is all that an array can take of it. */
TALLY_INLINE tally_word read_state(const tally_cell_plan *plan, const tally_output_arrays *arrays,
                                   const tally_result_instruction *instruction,
                                   const tally_word *state) {
  const tally_cell_accumulator *accumulator = &plan->accumulators[instruction->reading.accumulator];
  state += accumulator->offset;
  if (instruction->reading.kind == TALLY_READ_POSITION)
    return tally_word_integer(
        tally_position_number(&arrays->numbering, state, accumulator->form.ndims));
  return tally_form_read(&accumulator->form, pairs_of(plan, accumulator), &instruction->reading,
                         instruction->real, state);
}

/* `type` is a constant. tally_store goes byte by byte on a GPU, unless it knows the alignment. */
TALLY_INLINE bool write_element(tally_store_form form, tally_type type, char *address,
                                tally_word value) {
  const int size = tally_type_size(type);
  form.type = type;
  if ((uintptr_t)address & (size - 1)) return tally_store(form, address, value);
  tally_stored held = {0};
  if (form.combiner) copy_aligned(&held, address, size);
  const tally_stored element = tally_store_value(form, held, value);
  copy_aligned(address, &element, size);
  return tally_store_fits(form, held, value);
}

TALLY_INLINE void write_output_at(const tally_output_arrays *arrays,
                                  const tally_output_array *array, tally_store_form form,
                                  char *address, tally_word value) {
  bool fitted = true;
  switch (form.type) {
  case TALLY_F64: fitted = write_element(form, TALLY_F64, address, value); break;
  case TALLY_F32: fitted = write_element(form, TALLY_F32, address, value); break;
  case TALLY_I32: fitted = write_element(form, TALLY_I32, address, value); break;
  case TALLY_I64: fitted = write_element(form, TALLY_I64, address, value); break;
  default: TALLY_UNREACHABLE(); /* the core allows no other type */
  }
  if (!fitted) __atomic_store_n(&arrays->misfits[array->output], 1, __ATOMIC_RELAXED);
}

TALLY_INLINE void write_output(const tally_output_arrays *arrays, const tally_output_array *array,
                               int64_t cell, tally_word value) {
  const tally_store_form form = array->form;
  write_output_at(arrays, array, form, tally_output_address(arrays, array, cell), value);
}

#endif
