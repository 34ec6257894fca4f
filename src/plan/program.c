/* Builds a program in two sweeps. The first puts the nodes in order and counts their uses. The
 * second gives each node a slot, which is free again after its last use. */
#include "plan/program.h"

#include "plan/gathers.h"

#include <assert.h>

/* The state of both sweeps. */
typedef struct scheduler {
  const tally_plan *plan;
  tally_program *program;
  int32_t *order; /* the nodes in program order, with ~k for sink k */
  int32_t *stack;
  int32_t *uses;  /* per node; nonzero once it has been met */
  int32_t *where; /* per node: its slot or its entry of `uniforms` */
  int32_t *free_slots;
  int32_t nfree;
  int32_t *words_after; /* per node that starts an array: 1 + its entry of `uniforms`, or 0 */
} scheduler;

/* Counts a use, and returns whether the node still has to be computed. */
static bool meet(scheduler *s, int32_t node) {
  if (node == TALLY_NONE || s->uses[node]++) return false;
  if (tally_is_per_element(s->plan, node)) return true;
  s->where[node] = s->program->nuniforms;
  s->program->uniforms[s->program->nuniforms++] = node;
  return false;
}

/* Appends a node to the order, after its operands. During this sweep, `where` counts the operands
 * that have been visited. */
static void order_node(scheduler *s, int32_t root) {
  int32_t depth = 0;
  if (meet(s, root)) s->stack[depth++] = root;
  while (depth) {
    const int32_t node = s->stack[depth - 1];
    if (s->where[node] == 3) {
      s->order[s->program->ninstructions++] = node;
      depth--;
      continue;
    }
    const int32_t operand = s->plan->nodes[node].arg[s->where[node]++];
    if (meet(s, operand)) s->stack[depth++] = operand;
  }
}

/* Moves the loads among the steps from `first` on to their front, and keeps the order otherwise. */
static void hoist_loads(scheduler *s, int32_t first) {
  int32_t nothers = 0;
  for (int32_t i = first; i < s->program->ninstructions; i++) {
    const tally_op op = s->plan->nodes[s->order[i]].op;
    if (op == TALLY_OP_LOAD || op == TALLY_OP_LOAD_REAL)
      s->order[first++] = s->order[i];
    else
      s->stack[nothers++] = s->order[i];
  }
  for (int32_t i = 0; i < nothers; i++) s->order[first + i] = s->stack[i];
}

/* Returns the node's slot, or ~entry for a uniform until the slots have been counted. */
static int32_t consume(scheduler *s, int32_t node) {
  if (!tally_is_per_element(s->plan, node)) return ~s->where[node];
  assert(s->uses[node] > 0);
  if (--s->uses[node] == 0) s->free_slots[s->nfree++] = s->where[node];
  return s->where[node];
}

/* The entry of `uniforms` at which all the words of an array follow each other. */
static int32_t list_array(scheduler *s, int32_t array) {
  tally_program *program = s->program;
  if (s->words_after[array]) return s->words_after[array] - 1;
  s->words_after[array] = program->nuniforms + 1;
  for (int w = 0; w < TALLY_ARRAY_WORDS; w++) program->uniforms[program->nuniforms++] = array + w;
  return s->words_after[array] - 1;
}

static tally_instruction compute_instruction(scheduler *s, int32_t n) {
  const tally_node *node = &s->plan->nodes[n];
  tally_instruction instruction = {
      .op = node->op, .source = (int32_t)node->source, .uses = s->uses[n]};
  for (int i = 0; i < 3; i++)
    instruction.arg[i] = node->arg[i] == TALLY_NONE ? instruction.arg[0] : consume(s, node->arg[i]);
  instruction.out = s->where[n] = s->nfree ? s->free_slots[--s->nfree] : s->program->nslots++;
  return instruction;
}

static void assign_slots(scheduler *s, const tally_sink_operands *sinks) {
  tally_program *program = s->program;
  int32_t listed = 0;
  for (int32_t i = 0; i < program->ninstructions; i++) {
    if (s->order[i] >= 0) {
      program->instructions[i] = compute_instruction(s, s->order[i]);
      continue;
    }
    const tally_sink_operands *sink = &sinks[~s->order[i]];
    program->instructions[i] =
        (tally_instruction){.op = TALLY_OP_SINK, .out = listed, .source = ~s->order[i]};
    for (int32_t k = 0; k < sink->count; k++)
      program->sink_slots[listed++] =
          sink->nodes[k] == TALLY_NONE ? TALLY_NONE : consume(s, sink->nodes[k]);
  }
  assert(s->nfree == program->nslots); /* every value has been consumed */
  for (tally_instruction *instruction = program->instructions;
       instruction < program->instructions + program->ninstructions; instruction++) {
    for (int i = 0; i < 3; i++)
      if (instruction->arg[i] < 0) instruction->arg[i] = program->nslots + ~instruction->arg[i];
    if (instruction->op != TALLY_OP_LOOKUP) continue;
    const int32_t array = program->nslots + list_array(s, tally_lookup_array(instruction->source));
    instruction->source = tally_lookup_source(array, tally_lookup_kind(instruction->source));
  }
}

static bool build(scheduler *s, const tally_sink_operands *sinks, int32_t nsinks,
                  tally_program_order order, tally_arena *arena) {
  tally_program *program = s->program;
  size_t noperands = 0;
  for (int32_t d = 0; d < nsinks; d++) {
    const int32_t first = program->ninstructions;
    for (int32_t k = 0; k < sinks[d].count; k++) order_node(s, sinks[d].nodes[k]);
    if (order == TALLY_LOADS_FIRST) hoist_loads(s, first);
    s->order[program->ninstructions++] = ~d;
    noperands += sinks[d].count;
  }
  if (order == TALLY_GATHERS_TOGETHER && s->plan->narrays &&
      !tally_bring_gathers_together(s->plan, s->order, program->ninstructions))
    return false;
  program->instructions = TALLY_NEW(arena, tally_instruction, program->ninstructions);
  program->sink_slots = TALLY_NEW(arena, int32_t, noperands);
  if (!program->instructions || !program->sink_slots) return false;
  assign_slots(s, sinks);
  const int32_t *uniforms = program->uniforms;
  program->uniforms = TALLY_NEW(arena, int32_t, program->nuniforms);
  if (!program->uniforms) return false;
  for (int32_t u = 0; u < program->nuniforms; u++) program->uniforms[u] = uniforms[u];
  return true;
}

tally_program *tally_program_build(const tally_plan *plan, const tally_sink_operands *sinks,
                                   int32_t nsinks, tally_program_order order, tally_arena *arena) {
  tally_program *program = TALLY_NEW(arena, tally_program, 1);
  if (!program) return NULL;
  const size_t nnodes = plan->first[TALLY_PER_RESULT];
  tally_arena scratch = {0};
  scheduler s = {.plan = plan, .program = program};
  s.order = TALLY_NEW(&scratch, int32_t, nnodes + nsinks);
  s.stack = TALLY_NEW(&scratch, int32_t, nnodes);
  s.uses = TALLY_NEW(&scratch, int32_t, nnodes);
  s.where = TALLY_NEW(&scratch, int32_t, nnodes);
  s.free_slots = TALLY_NEW(&scratch, int32_t, nnodes);
  s.words_after = TALLY_NEW(&scratch, int32_t, plan->first[TALLY_PER_ELEMENT]);
  program->uniforms = TALLY_NEW(&scratch, int32_t, 2 * (size_t)plan->first[TALLY_PER_ELEMENT]);
  const bool built = !scratch.failed && build(&s, sinks, nsinks, order, arena);
  tally_arena_free(&scratch);
  return built ? program : NULL;
}
