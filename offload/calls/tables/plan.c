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

/* Places that hold an operand, for tally_builder_add to turn into slots. */
typedef struct wanted {
  int32_t **operands;
  int32_t count;
} wanted;

static void want(wanted *list, int32_t *place, int32_t operand) {
  *place = operand;
  list->operands[list->count++] = place;
}

static void write_accumulators(const tally_plan *plan, layout parts, wanted *list) {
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
  }
}

/* How the kernel comes by a key: the node that it needs in a slot, and those of any bins. */
typedef struct key_nodes {
  tally_key_source source;
  int32_t in_slot;
  int32_t last_edge, hi, lo, per_unit, step;
} key_nodes;

/* The other operand of a node that applies `op` to `known`, or else TALLY_NONE. */
static int32_t other_operand(const tally_node *node, tally_op op, int32_t known) {
  if (node->op != op) return TALLY_NONE;
  return node->arg[0] == known ? node->arg[1] : node->arg[1] == known ? node->arg[0] : TALLY_NONE;
}

/* Recognises the nodes that language/bins.c makes. Any other key is evaluated into its slot. */
static key_nodes nodes_of_key(const tally_plan *plan, int32_t key) {
  if (tally_is_deposit_key(&plan->keys[key]))
    return (key_nodes){TALLY_KEY_SPREAD, plan->keys[key].bin.value};
  const key_nodes plain = {TALLY_KEY_IN_SLOT, plan->keys[key].node};
  const tally_node *bin = &plan->nodes[plain.in_slot];
  if (bin->op != TALLY_OP_BIN) return plain;
  const tally_node *cap = &plan->nodes[bin->arg[0]];
  const tally_node *nearest = &plan->nodes[bin->arg[2]];
  if (cap->op != TALLY_OP_CAP && cap->op != TALLY_OP_CAP_F32) return plain;
  if (nearest->op != TALLY_OP_NEAR_EDGE || nearest->arg[0] != bin->arg[0]) return plain;
  const int32_t offset = other_operand(&plan->nodes[bin->arg[1]], TALLY_OP_ADD, nearest->arg[1]);
  if (offset == TALLY_NONE) return plain;
  const int32_t step = other_operand(&plan->nodes[offset], TALLY_OP_MUL, bin->arg[2]);
  const int32_t bounds[] = {cap->arg[1], cap->arg[2], nearest->arg[1], nearest->arg[2], step};
  for (size_t b = 0; b < sizeof bounds / sizeof *bounds; b++)
    if (bounds[b] == TALLY_NONE || bounds[b] >= plan->first[TALLY_PER_BLOCK]) return plain;
  return (key_nodes){cap->op == TALLY_OP_CAP ? TALLY_KEY_BINS : TALLY_KEY_BINS_F32,
                     cap->arg[0],
                     bounds[0],
                     bounds[1],
                     bounds[2],
                     bounds[3],
                     step};
}

/* Whether a key has a slot that nothing else reads, in which the kernel can leave the cells. */
static bool key_is_alone(const tally_plan *plan, int32_t node) {
  if (node < plan->first[TALLY_PER_ELEMENT] || plan->nodes[node].op == TALLY_OP_INDEX) return false;
  for (const tally_plan_key *key = plan->keys; key < plan->keys + plan->nkeys; key++)
    if (tally_is_deposit_key(key) && key->bin.value == node) return false;
  for (int32_t a = 0; a < plan->naccumulators; a++)
    for (int32_t o = 0; o < TALLY_EXTRAS + plan->accumulators[a].form.nextras; o++)
      if (plan->accumulators[a].operands[o] == node) return false;
  return true;
}

typedef enum pass_kind { FOR_AXES, FOR_KEYS, FOR_KEYS_AND_CELLS } pass_kind;

static pass_kind kind_of(const tally_table_job *job, bool keyed) {
  const tally_plan *plan = job->plan;
  if (!keyed) return FOR_AXES;
  return plan->nkeys && !job->grid->naxes && key_is_alone(plan, nodes_of_key(plan, 0).in_slot)
             ? FOR_KEYS
             : FOR_KEYS_AND_CELLS;
}

static bool write_pass(tally_schedule_builder *builder, const tally_plan *plan, const void *self) {
  const pass_kind kind = *(const pass_kind *)self;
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
  write_accumulators(plan, parts, &list);
  if (kind != FOR_AXES) {
    for (int32_t k = 0; k < plan->nkeys; k++)
      want(&list, &parts.slots->keys[k], nodes_of_key(plan, k).in_slot);
    want(&list, &parts.slots->filter, plan->filter);
    const int32_t corner = kind == FOR_KEYS ? TALLY_NONE : tally_view_operand(TALLY_CELL_VIEW);
    want(&list, &parts.slots->corner, corner);
    want(&list, &parts.slots->cell, kind == FOR_KEYS ? parts.slots->keys[0] : corner);
  }
  const tally_pass_request request = {list.operands, list.count,
                                      .indexed = tally_needs_positions(plan)};
  return tally_builder_add(builder, &request);
}

tally_schedule_spec tally_cell_spec(const tally_table_job *job, bool keyed) {
  static const pass_kind kinds[] = {FOR_AXES, FOR_KEYS, FOR_KEYS_AND_CELLS};
  const pass_kind kind = kind_of(job, keyed);
  return (tally_schedule_spec){.name = "tables",
                               .variant = kind,
                               .nviews = keyed && !job->plan->drop_keys ? 2 : 1,
                               .write = write_pass,
                               .self = &kinds[kind]};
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
      .index_view = call->traversal.writer.nviews - plan->ndims,
      .indices = call->indices,
  };
}

tally_cell_key tally_cell_key_of(const tally_table_call *call, int32_t key) {
  const tally_table_job *job = call->job;
  const tally_cell_slots *slots = call->traversal.schedule->sinks;
  const key_nodes nodes = nodes_of_key(job->plan, key);
  tally_cell_key made = {job->grid->extent[job->grid->naxes + key], slots->keys[key],
                         (int16_t)nodes.source, job->plan->keys[key].binned};
  const tally_word *values = job->values;
  if (nodes.source == TALLY_KEY_BINS || nodes.source == TALLY_KEY_BINS_F32)
    made.bins = (tally_even_bins){values[nodes.last_edge].real, values[nodes.hi].real,
                                  values[nodes.lo].real, values[nodes.per_unit].real,
                                  values[nodes.step].real};
  return made;
}

int64_t tally_cell_view(const tally_table_job *job, int64_t block, int64_t *strides) {
  const tally_grid *grid = job->grid;
  const tally_block_info info = tally_blocks_info(job->blocks, block);
  for (int a = 0; a < grid->naxes; a++) strides[grid->dimension[a]] = grid->pitch[a];
  return tally_grid_corner(grid, &info);
}
