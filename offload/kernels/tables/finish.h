/* Turns complete states into outputs, with one thread for each state. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_FINISH_H
#define TALLY_OFFLOAD_KERNELS_TABLES_FINISH_H

#include "offload/kernels/tables/handles.h"
#include "offload/kernels/tables/output.h"

TALLY_INLINE int64_t cell_of_item(const tally_cells_args *args, int64_t item) {
  if (!args->by_line) return args->first + item;
  const tally_pass_args *pass = &args->pass;
  const tally_record *record = pass->records;
  return tally_cell_of_line(record, tally_record_view(record, pass->layout, args->cell_view),
                            tally_division_at(pass, 0)->reduced, args->first + item);
}

/* Atomic additions leave a sum's high word only near its total. This makes it the nearest. */
TALLY_INLINE void normalise_sums(const tally_cell_plan *plan, tally_word *state) {
  TALLY_ROLLED
  for (int32_t f = 0; f < plan->naccumulators; f++) {
    const tally_cell_accumulator *accumulator = &plan->accumulators[f];
    tally_sum *sum = (tally_sum *)(state + accumulator->offset);
    if (accumulator->form.primitive == TALLY_ADD && accumulator->form.real)
      *sum = tally_sum_of(sum->high, sum->low);
  }
}

/* `own` has this item's value of each per-result node, `width` words apart. */
TALLY_INLINE tally_word node_value(const tally_cells_args *args, const tally_word *own,
                                   int32_t node) {
  const int64_t instruction = node - args->plan.first_node;
  return instruction < 0 ? args->call_values[node] : own[instruction * args->width];
}

TALLY_INLINE void evaluate_results(const tally_cells_args *args, const tally_word *state,
                                   tally_word *own) {
  const tally_cell_plan *plan = &args->plan;
  TALLY_ROLLED
  for (int64_t s = 0; s < plan->ninstructions; s++) {
    const tally_result_instruction *instruction = &plan->instructions[s];
    tally_word *value = own + s * args->width;
    if (instruction->op == TALLY_OP_READING)
      *value = read_state(plan, &args->arrays, instruction, state);
    else
      *value = tally_op_apply(instruction->op, node_value(args, own, instruction->arg[0]),
                              node_value(args, own, instruction->arg[1]),
                              node_value(args, own, instruction->arg[2]));
  }
}

TALLY_INLINE void finish_item(const tally_cells_args *args, int64_t item, tally_word *own) {
  const tally_cell_plan *plan = &args->plan;
  /* `states` has moved on to the first item, and the pool starts that many states before it. */
  const int64_t place =
      args->handles ? number_in_pool(args->handles[args->first + item]) - args->first : item;
  tally_word *state = args->states + place * args->item_pitch;
  if (args->unnormalised) normalise_sums(plan, state);
  if (args->carry && item == args->count - 1) {
    copy_state(plan, args->carry, state);
    return;
  }
  const int64_t cell = cell_of_item(args, item);
  if (args->staged_cells) args->staged_cells[item] = cell;
  if (args->staged_states) {
    copy_state(plan, args->staged_states + item * plan->words, state);
    return;
  }
  evaluate_results(args, state, own);
  TALLY_ROLLED
  for (int32_t o = 0; o < args->arrays.count; o++) {
    const tally_output_array *array = array_at(&args->arrays, o);
    const tally_word value = node_value(args, own, array->node);
    if (array->staged)
      args->staged_values[o * args->count + item] = value;
    else
      write_output(&args->arrays, array, cell, value);
  }
}

TALLY_INLINE void finish_cells(const tally_cells_args *args) {
  const int64_t width = args->width;
  tally_word *values = args->node_values + omp_get_team_num() * width * args->plan.ninstructions;
  for (int64_t first = omp_get_team_num() * width; first < args->count;
       first += omp_get_num_teams() * width) {
    const int32_t items = (int32_t)tally_min(args->count - first, width);
    fold_copies(&args->plan,
                (state_copies){args->states + first * args->item_pitch, args->item_pitch,
                               args->copy_pitch, items, args->copies});
    for (int32_t i = omp_get_thread_num(); i < items; i += omp_get_num_threads())
      finish_item(OPAQUE(args), first + i, values + i);
  }
}

TALLY_INLINE void store_staged(const tally_cells_args *args) {
  const int64_t complete = args->count - (args->carry != NULL);
  for (int64_t i = launch_thread(); i < complete; i += launch_threads()) {
    const int64_t cell = args->staged_cells[i];
    TALLY_ROLLED
    for (int32_t o = 0; o < args->arrays.count; o++) {
      const tally_output_array *array = array_at(&args->arrays, o);
      if (!array->staged)
        write_output(&args->arrays, array, cell,
                     tally_word_at(args->staged_values + o * args->count + i));
    }
  }
}

#endif
