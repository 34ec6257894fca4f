/* One of the caller's arrays, with the output that it receives. */
#ifndef TALLY_JOBS_TABLES_DESTINATION_H
#define TALLY_JOBS_TABLES_DESTINATION_H

#include "jobs/tables/grid.h"

typedef struct tally_destination {
  char *data;
  int64_t strides[TALLY_MAX_DIMS]; /* per dimension of the grid */
  tally_memory memory;
  tally_store_form form;
  int32_t node;
  bool position; /* the node's value is the offset of a position in the cell's state */
  int32_t output;
  int32_t *misfit; /* receives `output` if a value does not fit */
} tally_destination;

/* Records that a value did not fit the array, unless `fitted`. Any thread may call this. */
static inline void tally_destination_note(const tally_destination *destination, bool fitted) {
  if (!fitted) __atomic_store_n(destination->misfit, destination->output, __ATOMIC_RELAXED);
}

static inline void tally_destination_store(const tally_destination *destination, char *address,
                                           tally_word value) {
  tally_destination_note(destination, tally_store(destination->form, address, value));
}

tally_status tally_refuse_misfit(const tally_named_output *output, tally_type type,
                                 tally_error *error);

/* Checks the one value of an output that is not a table, before it is stored over `held`. `values`
 * has that of each node. */
tally_status tally_single_check(const tally_named_output *output, tally_store_form form,
                                tally_stored held, tally_word value, const tally_word *values,
                                tally_error *error);

/* Refuses a type that the output cannot be stored in. */
tally_status tally_check_output_type(const tally_named_output *output, tally_type type,
                                     tally_error *error);

tally_status tally_destination_check(const tally_grid *grid, const tally_named_output *output,
                                     const tally_array *array, tally_error *error);

/* The node that is stored in an array of this type, and how it overwrites an element. */
static inline int32_t tally_node_for(const tally_named_output *output, tally_type type) {
  return tally_type_is_real(type) ? output->real_node : output->node;
}

static inline tally_store_form tally_form_for(const tally_named_output *output, tally_type type) {
  const bool real = output->kind == TALLY_REAL || tally_node_for(output, type) != output->node;
  const int flags = (output->may_overflow ? TALLY_MAY_OVERFLOW : 0) |
                    (output->is_unsigned ? TALLY_FROM_UNSIGNED : 0) |
                    (type == TALLY_U64 ? TALLY_TO_UNSIGNED : 0);
  const bool exact = output->exact && (type != TALLY_F64 || output->kind == TALLY_POSITION);
  return (tally_store_form){real, type == TALLY_U64 ? TALLY_I64 : type, TALLY_OVERWRITE, exact,
                            (int16_t)(real ? 0 : flags)};
}

/* The destination for an array that has passed tally_destination_check. It is inline and sets each
 * field, because zeroing the struct and returning it from a call took a sixth of a small
 * reduction. */
static inline tally_destination tally_destination_of(const tally_grid *grid,
                                                     const tally_named_output *output,
                                                     const tally_array *array) {
  tally_destination destination;
  destination.data = array->data;
  for (int t = 0; t < TALLY_MAX_DIMS; t++)
    destination.strides[t] = t >= grid->ndims ? 0
                             : array->strides ? array->strides[t]
                                              : grid->pitch[t] * tally_type_size(array->type);
  destination.memory = array->memory;
  destination.position = output->kind == TALLY_POSITION;
  destination.node = tally_node_for(output, array->type);
  destination.form = tally_form_for(output, array->type);
  destination.form.combiner = array->combine ? output->combiner : TALLY_OVERWRITE;
  destination.output = 0;
  destination.misfit = NULL;
  return destination;
}

/* A cell by its index in each dimension, to go through a grid without dividing. */
typedef struct tally_cell_cursor {
  int64_t at[TALLY_MAX_DIMS];
} tally_cell_cursor;

static inline tally_cell_cursor tally_cell_seek(const tally_grid *grid, int64_t cell) {
  tally_cell_cursor cursor = {0};
  for (int t = 0; cell && t < grid->ndims; t++) {
    cursor.at[t] = cell / grid->pitch[t];
    cell %= grid->pitch[t];
  }
  return cursor;
}

static inline void tally_cell_next(const tally_grid *grid, tally_cell_cursor *cursor) {
  for (int t = grid->ndims - 1; t >= 0 && ++cursor->at[t] == grid->extent[t]; t--)
    cursor->at[t] = 0;
}

static inline char *tally_destination_address(const tally_destination *destination,
                                              const tally_grid *grid,
                                              const tally_cell_cursor *cursor) {
  return destination->data + tally_strided_offset(cursor->at, destination->strides, grid->ndims);
}

#endif
