/* Turns states into outputs, one thread for each. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_FINISH_H
#define TALLY_OFFLOAD_KERNELS_TABLES_FINISH_H

#include "offload/kernels/tables/output.h"

TALLY_INLINE int64_t first_item(void) {
  return (int64_t)omp_get_team_num() * omp_get_num_threads() + omp_get_thread_num();
}

TALLY_INLINE int64_t item_step(void) {
  return (int64_t)omp_get_num_teams() * omp_get_num_threads();
}

TALLY_INLINE int64_t cell_of_item(const tally_cells_launch *launch, int64_t item) {
  if (!launch->by_line) return launch->first + item;
  const tally_source *source = &launch->source;
  const tally_record *record = source->table;
  return tally_cell_of_line(record,
                            record->words + tally_view_offset(source->layout, launch->cell_view),
                            tally_division_at(source, 0)->reduced, launch->first + item);
}

TALLY_INLINE void tighten_sums(const tally_cell_program *program, tally_word *state) {
  TALLY_ROLLED
  for (int32_t f = 0; f < program->nfeeds; f++) {
    const tally_cell_feed *feed = &program->feeds[f];
    tally_sum *sum = (tally_sum *)(state + feed->offset);
    if (feed->form.primitive == TALLY_ADD && feed->form.real)
      *sum = tally_sum_of(sum->high, sum->low);
  }
}

/* `own` has this item's value of each step, `width` words apart. */
TALLY_INLINE tally_word node_value(const tally_cells_launch *launch, const tally_word *own,
                                   int32_t node) {
  const int64_t step = node - launch->program.first_node;
  return step < 0 ? launch->call_values[node] : own[step * launch->width];
}

TALLY_INLINE void evaluate_steps(const tally_cells_launch *launch, const tally_word *state,
                                 tally_word *own) {
  const tally_cell_program *program = &launch->program;
  TALLY_ROLLED
  for (int64_t s = 0; s < program->nsteps; s++) {
    const tally_cell_step *step = &program->steps[s];
    tally_word *value = own + s * launch->width;
    if (step->op == TALLY_OP_READING)
      *value = read_state(program, &launch->outlets, step, state);
    else
      *value = tally_op_apply(step->op, node_value(launch, own, step->arg[0]),
                              node_value(launch, own, step->arg[1]),
                              node_value(launch, own, step->arg[2]));
  }
}

TALLY_INLINE void finish_item(const tally_cells_launch *launch, int64_t item, tally_word *own) {
  const tally_cell_program *program = &launch->program;
  tally_word *state = launch->states + item * launch->item_pitch;
  if (launch->loose) tighten_sums(program, state);
  if (launch->carry && item == launch->count - 1) {
    copy_state(program, launch->carry, state);
    return;
  }
  const int64_t cell = cell_of_item(launch, item);
  if (launch->staged_cells) launch->staged_cells[item] = cell;
  if (launch->staged_states) {
    copy_state(program, launch->staged_states + item * program->words, state);
    return;
  }
  evaluate_steps(launch, state, own);
  TALLY_ROLLED
  for (int32_t o = 0; o < launch->outlets.count; o++) {
    const tally_outlet *outlet = outlet_at(&launch->outlets, o);
    const tally_word value = node_value(launch, own, outlet->node);
    if (outlet->staged)
      launch->staged_values[o * launch->count + item] = value;
    else
      write_output(&launch->outlets, outlet, cell, value);
  }
}

TALLY_INLINE void finish_cells(const tally_cells_launch *launch) {
  const int64_t width = launch->width;
  tally_word *values = launch->step_values + omp_get_team_num() * width * launch->program.nsteps;
  for (int64_t first = omp_get_team_num() * width; first < launch->count;
       first += omp_get_num_teams() * width) {
    const int32_t items = (int32_t)tally_min(launch->count - first, width);
    fold_copies(&launch->program,
                (stack){launch->states + first * launch->item_pitch, launch->item_pitch,
                        launch->copy_pitch, items, launch->copies});
    for (int32_t i = omp_get_thread_num(); i < items; i += omp_get_num_threads())
      finish_item(AFRESH(launch), first + i, values + i);
  }
}

TALLY_INLINE void store_staged(const tally_cells_launch *launch) {
  const int64_t complete = launch->count - (launch->carry != NULL);
  for (int64_t i = first_item(); i < complete; i += item_step()) {
    const int64_t cell = launch->staged_cells[i];
    TALLY_ROLLED
    for (int32_t o = 0; o < launch->outlets.count; o++) {
      const tally_outlet *outlet = outlet_at(&launch->outlets, o);
      if (!outlet->staged)
        write_output(&launch->outlets, outlet, cell,
                     tally_word_at(launch->staged_values + o * launch->count + i));
    }
  }
}

#endif
