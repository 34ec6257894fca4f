/* Moves gathers forward in a program. One whose coordinates depend on another gather's value stays
 * where it is. */
#include "plan/gathers.h"

#include <string.h>

/* The new order is by rank, and within a rank as it was. A gather that moves has the rank of its
 * spline's order. */
enum { NEEDED_FIRST = 0, STAYS = TALLY_MAX_SPLINE_ORDER + 1 };

typedef struct note {
  bool from_gather; /* the node's value depends on one */
  bool needed;      /* by a gather that moves */
  int32_t gathers;  /* that have the node as a coordinate */
  int rank;
} note;

static bool is_gather(const tally_node *node) {
  return node->op == TALLY_OP_LOOKUP && tally_lookup_is_gather(tally_lookup_kind(node->source));
}

static void count_gathers(const tally_plan *plan, int32_t n, note *notes) {
  const tally_node *node = &plan->nodes[n];
  for (int i = 0; i < 3 && node->arg[i] != TALLY_NONE; i++)
    notes[n].from_gather |=
        notes[node->arg[i]].from_gather || is_gather(&plan->nodes[node->arg[i]]);
  if (!is_gather(node) || notes[n].from_gather) return;
  for (int i = 0; i < 3 && node->arg[i] != TALLY_NONE; i++) notes[node->arg[i]].gathers++;
}

/* The nodes that use this one have been ranked. */
static void rank(const tally_plan *plan, int32_t n, note *notes) {
  const tally_node *node = &plan->nodes[n];
  notes[n].rank = notes[n].needed ? NEEDED_FIRST : STAYS;
  for (int i = 0; i < 3 && node->arg[i] != TALLY_NONE; i++)
    if (is_gather(node) && !notes[n].from_gather && notes[node->arg[i]].gathers > 1)
      notes[n].rank = tally_lookup_kind(node->source);
  for (int i = 0; i < 3 && node->arg[i] != TALLY_NONE; i++)
    notes[node->arg[i]].needed |= notes[n].rank != STAYS;
}

static void reorder(const tally_plan *plan, int32_t *order, const int32_t *before, int32_t count,
                    note *notes) {
  for (int32_t i = 0; i < count; i++)
    if (before[i] >= 0) count_gathers(plan, before[i], notes);
  for (int32_t i = count - 1; i >= 0; i--)
    if (before[i] >= 0) rank(plan, before[i], notes);
  for (int r = NEEDED_FIRST; r <= STAYS; r++)
    for (int32_t i = 0; i < count; i++)
      if ((before[i] < 0 ? STAYS : notes[before[i]].rank) == r) *order++ = before[i];
}

bool tally_bring_gathers_together(const tally_plan *plan, int32_t *order, int32_t count) {
  for (; count && (*order < 0 || tally_is_load(&plan->nodes[*order])); count--) order++;
  tally_arena scratch = {0};
  note *notes = TALLY_NEW(&scratch, note, plan->first[TALLY_PER_RESULT]);
  int32_t *before = TALLY_NEW(&scratch, int32_t, count);
  const bool enough = !scratch.failed;
  if (enough) reorder(plan, order, memcpy(before, order, count * sizeof *order), count, notes);
  tally_arena_free(&scratch);
  return enough;
}
