/* From a cell's state to the caller's arrays. */
#ifndef TALLY_OFFLOAD_TABLES_KERNELS_OUTPUT_H
#define TALLY_OFFLOAD_TABLES_KERNELS_OUTPUT_H

#include "offload/tables/kernels/state.h"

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

/* tally_store goes byte by byte on a GPU, which only a misaligned element needs. */
TALLY_INLINE void write_output(const tally_outlets *outlets, const tally_outlet *outlet,
                               int64_t cell, tally_word value) {
  const tally_store_form form = outlet->form;
  const int size = tally_type_size(form.type);
  char *address = tally_outlet_address(outlets, outlet, cell);
  if ((uintptr_t)address & (size - 1)) {
    tally_store(form, address, value);
    return;
  }
  tally_stored element = {0};
  if (form.combiner && size == 8) copy_aligned(&element, address, 8);
  if (form.combiner && size != 8) copy_aligned(&element, address, 4);
  element = tally_store_value(form, element, value);
  if (size == 8)
    copy_aligned(address, &element, 8);
  else
    copy_aligned(address, &element, 4);
}

#endif
