/* From a cell's state to the caller's arrays. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_OUTPUT_H
#define TALLY_OFFLOAD_KERNELS_TABLES_OUTPUT_H

#include "offload/kernels/tables/state.h"

TALLY_INLINE const tally_outlet *outlet_at(const tally_outlets *outlets, int32_t number) {
  return (outlets->many ? outlets->many : outlets->few) + number;
}

/* A position is read as its number, which is all that an array can take of it. */
TALLY_INLINE tally_word read_state(const tally_cell_program *program, const tally_outlets *outlets,
                                   const tally_cell_step *step, const tally_word *state) {
  const tally_cell_feed *feed = &program->feeds[step->reading.accumulator];
  state += feed->offset;
  if (step->reading.kind == TALLY_READ_POSITION)
    return tally_word_integer(tally_place_number(&outlets->numbering, state, feed->form.ndims));
  return tally_form_read(&feed->form, pairs_of(program, feed), &step->reading, step->real, state);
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

TALLY_INLINE void write_output(const tally_outlets *outlets, const tally_outlet *outlet,
                               int64_t cell, tally_word value) {
  const tally_store_form form = outlet->form;
  char *address = tally_outlet_address(outlets, outlet, cell);
  bool fitted = true;
  switch (form.type) {
  case TALLY_F64: fitted = write_element(form, TALLY_F64, address, value); break;
  case TALLY_F32: fitted = write_element(form, TALLY_F32, address, value); break;
  case TALLY_I32: fitted = write_element(form, TALLY_I32, address, value); break;
  default: fitted = write_element(form, TALLY_I64, address, value);
  }
  if (!fitted) __atomic_store_n(&outlets->misfits[outlet->output], 1, __ATOMIC_RELAXED);
}

#endif
