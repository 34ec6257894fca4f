/* Lays out an evaluator's memory, and keeps its uniforms up to date. */
#include "host/evaluate/evaluator.h"

#include "plan/evaluate.h"

#include <string.h>

static tally_loader loader_of(const tally_evaluator *evaluator, const tally_instruction *load) {
  const tally_column *column = &evaluator->plan->inputs[load->source].declared;
  const bool converts = load->op == TALLY_OP_LOAD_REAL;
  assert(converts || load->op == TALLY_OP_LOAD);
  return (tally_loader){
      column, load->source,
      column->fill ? NULL : evaluator->kernels->gather[column->type][converts], converts,
      !column->fill && !converts && tally_type_size(column->type) == sizeof(tally_word)};
}

/* A slot holds whole strips. A chain works at one offset in all its slots, so each is a sixteenth
 * longer, which spreads them over the sets of L1. */
static int64_t slot_pitch(int64_t tile, int64_t lanes) {
  const int64_t strip = TALLY_STRIP_VECTORS * lanes, line = TALLY_LINE_BYTES / sizeof(tally_word);
  const int64_t words = (tile + strip - 1) & -strip;
  return words + (words / 16 & -line);
}

void tally_evaluator_open(tally_evaluator *evaluator, tally_suballocator *memory,
                          const tally_evaluation *what) {
  const tally_plan *plan = what->plan;
  const tally_program *program = plan->program;
  const int64_t tile = what->tile;
  const int64_t pitch = slot_pitch(tile, what->host->kernels->lanes);
  const int64_t slot_words = program->nslots * pitch + (int64_t)program->nuniforms * TALLY_GROUP;
  int32_t most_extras = 0;
  for (int32_t a = 0; a < plan->naccumulators; a++)
    most_extras = (int32_t)tally_max(most_extras, plan->accumulators[a].form.nextras);

  evaluator->plan = plan;
  evaluator->kernels = what->host->kernels;
  evaluator->watch = &what->host->backend.common->watch;
  evaluator->tile = tile;
  evaluator->ones = program->nslots + program->nuniforms;
  evaluator->loaders = tally_suballocate(memory, plan->nloads, sizeof(tally_loader));
  evaluator->program = tally_suballocate_tasks(memory, plan, what->nlast_tasks);
  evaluator->last_tasks = what->last_tasks;
  evaluator->nlast_tasks = what->nlast_tasks;
  evaluator->at = tally_suballocate(memory, evaluator->ones + 1, sizeof(tally_word *));
  evaluator->extras = tally_suballocate(memory, most_extras, sizeof(tally_word *));
  evaluator->values = tally_suballocate(memory, plan->first[TALLY_NLEVELS], sizeof(tally_word));
  tally_chain_memory *chains = &evaluator->chains;
  *chains = (tally_chain_memory){.slot_pitch = pitch, .lookahead = &evaluator->lookahead};
  chains->loads = tally_suballocate(memory, plan->nloads, sizeof(tally_strip_load));
  chains->gaps = tally_suballocate(memory, plan->nloads, sizeof(int64_t));
  chains->slots = tally_suballocate(memory, slot_words, sizeof(tally_word));
  evaluator->lookahead = (tally_lookahead){0};
  evaluator->padding = tally_suballocate(memory, tile + TALLY_GROUP, sizeof(tally_word));
  evaluator->positions =
      what->positions ? tally_suballocate(memory, (plan->ndims + 1) * tile, sizeof(tally_word))
                      : NULL;
  if (!memory->base) return;

  /* Kernels compute on the padding of a slot too. Zeros keep that clear of slow subnormals. */
  memset(chains->slots, 0, slot_words * sizeof(tally_word));
  tally_word *padding = evaluator->padding;
  for (int64_t i = 0; i < tile; i++) padding[i].integer = 1;
  memset(padding + tile, 0, TALLY_GROUP * sizeof *padding);
  for (int32_t s = 0; s < program->nslots; s++) evaluator->at[s] = tally_slot(evaluator, s);
  for (int64_t u = 0; u < program->nuniforms; u++)
    evaluator->at[program->nslots + u] = tally_slot(evaluator, program->nslots) + u * TALLY_GROUP;
  evaluator->at[evaluator->ones] = padding;
  for (int32_t k = 0; k < plan->nloads; k++)
    evaluator->loaders[k] = loader_of(evaluator, &program->instructions[k]);
}

void tally_evaluator_set_uniforms(const tally_evaluator *evaluator, const tally_word *values,
                                  tally_level level) {
  const tally_plan *plan = evaluator->plan;
  const tally_program *program = plan->program;
  tally_word *group = tally_slot(evaluator, program->nslots);
  for (int32_t u = 0; u < program->nuniforms; u++, group += TALLY_GROUP) {
    const int32_t node = program->uniforms[u];
    if (node < plan->first[level] || node >= plan->first[level + 1]) continue;
    const tally_word value = values[node];
    for (int i = 0; i < TALLY_GROUP; i++) group[i] = value;
  }
}

void tally_evaluator_begin(tally_evaluator *evaluator, const tally_word *values) {
  memcpy(evaluator->values, values, evaluator->plan->first[TALLY_PER_BLOCK] * sizeof *values);
  tally_evaluator_set_uniforms(evaluator, values, TALLY_PER_CALL);
  evaluator->error.column = NULL;
}

void tally_evaluator_enter(tally_evaluator *evaluator, const tally_block_info *block) {
  tally_evaluate_block(evaluator->plan, block, evaluator->values);
  tally_evaluator_set_uniforms(evaluator, evaluator->values, TALLY_PER_BLOCK);
}
