/* Compiles the plans of a guard against integer overflow. guard.h describes them. */
#include "language/overflow/guard.h"

#include "language/overflow/faults.h"
#include "planner/arrays.h"
#include "planner/assemble.h"

#include <assert.h>

static bool may_overflow(const tally_graph *graph, const int32_t *renumbered) {
  for (int32_t n = 0; n < graph->count; n++)
    if (renumbered[n] != TALLY_NONE && graph->nodes[n].level == TALLY_PER_ELEMENT &&
        graph->bounds[n].wraps)
      return true;
  return false;
}

static void list_lookups(const tally_graph *graph, const int32_t *renumbered, tally_plan *plan,
                         tally_guard *guard) {
  if (!plan->narrays) return;
  guard->lookups = TALLY_KEEP(graph->compiler, plan, tally_guarded_lookup,
                              plan->first[TALLY_PER_RESULT] - plan->first[TALLY_PER_ELEMENT]);
  for (int32_t n = 0; n < graph->count; n++) {
    const tally_node *node = &graph->nodes[n];
    if (renumbered[n] == TALLY_NONE || !tally_is_checked_lookup(node)) continue;
    guard->lookups[guard->nlookups++] =
        (tally_guarded_lookup){graph->places[n], renumbered[tally_lookup_array(node->source)],
                               tally_lookup_kind(node->source)};
  }
}

/* Marks the nodes whose ranges a call measures: the operands that come from the data, of operations
 * that may overflow. */
static const bool *mark_measured(const tally_graph *graph, const tally_careful *careful) {
  bool *from_data = TALLY_SCRATCH(graph->compiler, bool, careful->count);
  bool *marked = TALLY_SCRATCH(graph->compiler, bool, careful->count);
  for (int32_t n = 0; n < careful->count; n++) {
    const tally_node *node = &graph->nodes[n];
    if (careful->renumbered[n] == TALLY_NONE || node->level != TALLY_PER_ELEMENT) continue;
    from_data[n] = node->real || node->op == TALLY_OP_LOAD;
    for (int i = node->op == TALLY_OP_SELECT; i < 3 && node->arg[i] != TALLY_NONE; i++) {
      const int32_t operand = node->arg[i];
      const tally_bounds bounds = graph->bounds[operand];
      from_data[n] = from_data[n] || from_data[operand];
      if (graph->bounds[n].wraps && from_data[operand] && !bounds.wraps &&
          (bounds.lo < -1 || bounds.hi > 1))
        marked[operand] = true;
    }
  }
  return marked;
}

static void assemble_reduction(const tally_graph *graph, tally_outputs outputs, tally_plan *plan) {
  tally_graph plain = *graph;
  plain.exact = plain.elementwise = false;
  outputs.filter = TALLY_NONE;
  tally_assemble(&plain, outputs, plan);
}

/* Returns the count of the elements whose lookups fail a test. */
static int32_t count_faults(tally_graph *graph, const tally_outputs *guarded,
                            const tally_careful *careful, bool drop_keys, tally_fault_test test) {
  const int32_t fault = tally_element_fault(graph, guarded, careful, drop_keys, test);
  if (fault == TALLY_NONE) return tally_graph_integer(graph, 0);
  const tally_node accumulator = {TALLY_OP_ACCUMULATOR,
                                  TALLY_PER_RESULT,
                                  false,
                                  {TALLY_NONE, tally_graph_per_element(graph, fault), TALLY_NONE},
                                  TALLY_ADD,
                                  .late = true};
  return tally_graph_reading(graph, TALLY_READ_TOTAL, tally_graph_append(graph, accumulator),
                             TALLY_NONE, TALLY_NONE);
}

static void plan_extremes(tally_graph *graph, const tally_outputs *guarded,
                          const tally_careful *careful, tally_plan *plan) {
  const bool *marked = mark_measured(graph, careful);
  tally_guard *guard = plan->guard;
  tally_outputs outputs = {.filter = TALLY_NONE};
  guard->measured = TALLY_KEEP(graph->compiler, plan, int32_t, plan->first[TALLY_PER_RESULT]);
  for (int32_t n = 0; n < careful->count; n++) {
    if (!marked[n]) continue;
    guard->measured[guard->nmeasured++] = careful->renumbered[n];
    /* A new accumulator, so that its state comes after all of the guarded plan's. */
    const tally_node accumulator = {TALLY_OP_ACCUMULATOR, TALLY_PER_RESULT,
                                    graph->nodes[n].real, {TALLY_NONE, n, TALLY_NONE},
                                    TALLY_RANGE,          .late = true};
    const int32_t range = tally_graph_append(graph, accumulator);
    for (tally_reading_kind end = TALLY_READ_MIN; end <= TALLY_READ_MAX; end++)
      tally_add_unnamed_output(graph, &outputs,
                               tally_graph_reading(graph, end, range, TALLY_NONE, TALLY_NONE));
  }
  if (!guard->nmeasured && !guard->nlookups) return;
  if (guard->nlookups)
    tally_add_unnamed_output(
        graph, &outputs, count_faults(graph, guarded, careful, plan->drop_keys, TALLY_ANY_OUTSIDE));
  assemble_reduction(graph, outputs, &guard->extremes);
  if (plan->elementwise || plan->nkeys) return;
  if (guard->nlookups) {
    outputs.count--;
    tally_add_unnamed_output(graph, &outputs,
                             count_faults(graph, guarded, careful, false, TALLY_ANY_MISSING));
  }
  for (int32_t o = 0; o < guarded->count; o++) {
    tally_add_unnamed_output(graph, &outputs, guarded->list[o].node);
    tally_add_unnamed_output(graph, &outputs, guarded->list[o].real_node);
  }
  tally_assemble(graph, outputs, &guard->fused);
}

static void plan_search(tally_graph *graph, int32_t fault, tally_guard *guard) {
  const int32_t position = tally_graph_accumulator(graph, TALLY_ARGMAX, fault, fault);
  tally_outputs outputs = {0};
  tally_add_unnamed_output(
      graph, &outputs, tally_graph_reading(graph, TALLY_READ_PAYLOAD, position, fault, TALLY_NONE));
  assemble_reduction(graph, outputs, &guard->search);
}

void tally_guard_create(tally_graph *graph, const tally_outputs *outputs, const int32_t *renumbered,
                        tally_plan *plan) {
  tally_guard found = {.may_overflow = may_overflow(graph, renumbered)};
  list_lookups(graph, renumbered, plan, &found);
  if (!found.may_overflow && !found.nlookups) return;
  const tally_careful careful = tally_careful_copy(graph, outputs, renumbered, graph->count);
  const int32_t fault =
      tally_element_fault(graph, outputs, &careful, plan->drop_keys, TALLY_WHICH_FAULT);
  if (fault == TALLY_NONE && !careful.differs) return;
  tally_guard *guard = plan->guard = TALLY_KEEP(graph->compiler, plan, tally_guard, 1);
  *guard = found;
  plan_extremes(graph, outputs, &careful, plan);
  if (fault != TALLY_NONE) plan_search(graph, fault, guard);
  guard->careful.drop_keys = plan->drop_keys;

  if (careful.differs) tally_assemble(graph, careful.outputs, &guard->careful);
  assert(!careful.differs || guard->careful.state_words == plan->state_words);
}

void tally_guard_free(tally_guard *guard) {
  if (!guard) return;
  tally_arena_free(&guard->extremes.arena);
  tally_arena_free(&guard->fused.arena);
  tally_arena_free(&guard->search.arena);
  tally_arena_free(&guard->careful.arena);
}
