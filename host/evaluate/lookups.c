/* Binds lookups to tasks. Consecutive gathers of one order become one task, in which they share the
 * shape factors of their coordinates. The task's operands are those coordinates. */
#include "host/evaluate/evaluator.h"

#include <string.h>

_Static_assert(TALLY_TASK_OPERANDS - TALLY_GATHER_COORDINATES >= 0, "a task lists them");

typedef struct coordinates {
  int32_t slots[TALLY_GATHER_COORDINATES + TALLY_MAX_ARRAY_DIMS];
  int count;
} coordinates;

static coordinates with_those_of(coordinates list, const tally_instruction *lookup) {
  for (int d = 0; d < TALLY_MAX_ARRAY_DIMS; d++) {
    int c = 0;
    while (c < list.count && list.slots[c] != lookup->arg[d]) c++;
    if (c == list.count) list.slots[list.count++] = lookup->arg[d];
  }
  return list;
}

/* Whether `next` is a gather like those from `first` on, and needs none of their values. */
static bool may_join(const tally_instruction *first, const tally_instruction *next) {
  const int kind = tally_lookup_kind(first->source);
  if (next->op != TALLY_OP_LOOKUP || tally_lookup_kind(next->source) != kind ||
      !tally_lookup_is_gather(kind) || next - first == TALLY_GATHER_COMPONENTS)
    return false;
  for (const tally_instruction *earlier = first; earlier < next; earlier++)
    for (int d = 0; d < TALLY_MAX_ARRAY_DIMS; d++)
      if (next->arg[d] == earlier->out) return false;
  return true;
}

int tally_bind_lookups(tally_evaluator *evaluator, tally_task_list *list,
                       const tally_instruction *first) {
  const tally_program *program = evaluator->plan->program;
  const tally_instruction *end = first + 1;
  coordinates read = with_those_of((coordinates){0}, first);
  int32_t cost = tally_instruction_cost(first);
  for (; end < program->instructions + program->ninstructions && may_join(first, end); end++) {
    const coordinates more = with_those_of(read, end);
    if (more.count > TALLY_GATHER_COORDINATES) break;
    read = more;
    cost += tally_instruction_cost(end);
  }
  tally_task *task = tally_add_task(evaluator, list, cost);
  task->run = *evaluator->kernels->lookup;
  task->lookups = first;
  task->nlookups = (int32_t)(end - first);
  memcpy(task->operand, read.slots, read.count * sizeof *read.slots);
  if (tally_lookup_is_gather(tally_lookup_kind(first->source)))
    task->lookahead = &evaluator->lookahead;
  return task->nlookups;
}
