/* Translates a plan for the kernels of tables. The schedule's sinks hold, in this order: a
 * tally_cell_slots, an entry for each accumulator, an instruction for each per-result node, and the
 * accumulators' lists of extras and pairs. */
#include "offload/calls/tables/call.h"

#include <string.h>

typedef struct layout {
  tally_cell_slots *slots;
  tally_cell_accumulator *accumulators;
  tally_result_instruction *instructions;
  int32_t *lists;
} layout;

static int32_t count_instructions(const tally_plan *plan) {
  return plan->first[TALLY_NLEVELS] - plan->first[TALLY_PER_RESULT];
}

static layout lay_out(const tally_plan *plan, void *sinks) {
  layout parts = {sinks};
  parts.accumulators = (tally_cell_accumulator *)(parts.slots + 1);
  parts.instructions = (tally_result_instruction *)(parts.accumulators + plan->naccumulators);
  parts.lists = (int32_t *)(parts.instructions + count_instructions(plan));
  return parts;
}

static void write_instructions(const tally_plan *plan, tally_result_instruction *instructions) {
  for (int32_t s = 0; s < count_instructions(plan); s++) {
    const tally_node *node = &plan->nodes[plan->first[TALLY_PER_RESULT] + s];
    instructions[s] = (tally_result_instruction){node->op, node->real};
    for (int i = 0; i < 3; i++)
      instructions[s].arg[i] = node->arg[node->arg[i] == TALLY_NONE ? 0 : i];
    if (node->op == TALLY_OP_READING) instructions[s].reading = plan->readings[node->source];
  }
}

/* Places that hold an operand, for tally_builder_pass to turn into slots. */
typedef struct wanted {
  int32_t **operands;
  int32_t count;
} wanted;

static void want(wanted *list, int32_t *place, int32_t operand) {
  *place = operand;
  list->operands[list->count++] = place;
}

/* Returns whether any accumulator needs the elements' indices. */
static bool write_accumulators(const tally_plan *plan, layout parts, wanted *list) {
  bool positions = false;
  int32_t listed = 0;
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_accumulator *accumulator = &plan->accumulators[a];
    const tally_form form = accumulator->form;
    tally_cell_accumulator *entry = &parts.accumulators[a];
    *entry = (tally_cell_accumulator){form, accumulator->offset, .extras = listed,
                                      .pairs = listed + form.nextras};
    want(list, &entry->mask, accumulator->operands[TALLY_MASK]);
    want(list, &entry->value, accumulator->operands[TALLY_VALUE]);
    for (int32_t e = 0; e < form.nextras; e++)
      want(list, &parts.lists[listed++], accumulator->operands[TALLY_EXTRAS + e]);
    if (form.npairs)
      memcpy(parts.lists + listed, accumulator->pairs, form.npairs * sizeof(tally_pair));
    listed += 2 * form.npairs;
    positions |= tally_form_needs_position(&form);
  }
  return positions;
}

static bool write_pass(tally_schedule_builder *builder, const tally_plan *plan, bool keyed) {
  int64_t listed = 0;
  for (int32_t a = 0; a < plan->naccumulators; a++)
    listed += plan->accumulators[a].form.nextras + INT64_C(2) * plan->accumulators[a].form.npairs;
  const size_t bytes =
      sizeof(tally_cell_slots) + plan->naccumulators * sizeof(tally_cell_accumulator) +
      count_instructions(plan) * sizeof(tally_result_instruction) + listed * sizeof(int32_t);
  tally_arena *arena = tally_builder_arena(builder);
  int32_t *sinks = TALLY_NEW(arena, int32_t, bytes / sizeof(int32_t));
  wanted list = {TALLY_NEW(arena, int32_t *, bytes / sizeof(int32_t))};
  if (!sinks || !list.operands) return false;
  tally_builder_sinks(builder, sinks, (int64_t)bytes);

  const layout parts = lay_out(plan, sinks);
  write_instructions(plan, parts.instructions);
  if (write_accumulators(plan, parts, &list))
    for (int32_t d = 0; d < plan->ndims; d++)
      want(&list, &parts.slots->index[d], tally_index_operand(d));
  if (keyed) {
    for (int32_t k = 0; k < plan->nkeys; k++)
      want(&list, &parts.slots->keys[k], plan->keys[k].node);
    want(&list, &parts.slots->filter, plan->filter);
    want(&list, &parts.slots->cell, tally_view_operand(TALLY_CELL_VIEW));
  }
  return tally_builder_pass(builder, list.operands, list.count);
}

static bool write_for_axes(tally_schedule_builder *builder, const tally_plan *plan,
                           const void *self) {
  (void)self;
  return write_pass(builder, plan, false);
}

static bool write_for_keys(tally_schedule_builder *builder, const tally_plan *plan,
                           const void *self) {
  (void)self;
  return write_pass(builder, plan, true);
}

tally_schedule_spec tally_cell_spec(const tally_plan *plan, bool keyed) {
  if (!keyed) return (tally_schedule_spec){.name = "axes", .nviews = 1, .write = write_for_axes};
  return (tally_schedule_spec){
      .name = "keys", .nviews = plan->drop_keys ? 1 : 2, .write = write_for_keys};
}

tally_cell_plan tally_cell_plan_of(const tally_table_call *call) {
  const tally_plan *plan = call->job->plan;
  const tally_schedule *schedule = call->traversal.schedule;
  const layout parts = lay_out(plan, schedule->sinks);
  return (tally_cell_plan){
      .accumulators = tally_schedule_on_device(schedule, parts.accumulators),
      .instructions = tally_schedule_on_device(schedule, parts.instructions),
      .lists = tally_schedule_on_device(schedule, parts.lists),
      .naccumulators = plan->naccumulators,
      .ninstructions = count_instructions(plan),
      .first_node = plan->first[TALLY_PER_RESULT],
      .words = plan->state_words,
      .index = parts.slots->index[0],
  };
}

int64_t tally_cell_view(const tally_table_job *job, int64_t block, int64_t *strides) {
  const tally_grid *grid = job->grid;
  const tally_block_info box = tally_blocks_info(job->blocks, block);
  for (int a = 0; a < grid->naxes; a++) strides[grid->dimension[a]] = grid->pitch[a];
  return tally_grid_corner(grid, &box);
}
