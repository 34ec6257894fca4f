/* Decides which definitions are outputs, and lists them. */
#include "language/binder.h"
#include "language/misreadings.h"

/* The table of the scope's outer keys that has all that a term needs, or TALLY_NONE. */
static int32_t table_with_keys(tally_graph *graph, const tally_term *cell, int32_t scope) {
  if (!(cell->keys & ~tally_keys_of_table(graph, cell->table))) return cell->table;
  const tally_table keys = graph->staging->tables[scope];
  for (int32_t k = 0, table = 0; k < keys.nkeys; k++) {
    table = tally_staging_table(graph, table, keys.keys[k], cell->place);
    if (!(cell->keys & ~tally_keys_of_table(graph, table)) &&
        tally_is_outer_table(graph, cell->table, table))
      return table;
  }
  return TALLY_NONE;
}

/* A value that is computed from keys is a table, if it stands in their group. Without braces it
 * must also use a reduction or a bin's edges, since `j = 2 * k` beside `by k` is no output. */
void tally_conclude_definition(const binder *b, int32_t statement) {
  const tally_statement *definition = &b->syntax->statements[statement];
  tally_term *term = &b->terms[definition->last];
  bool output = b->graph->elementwise || tally_is_finished(term);
  if (!output && term->as_cell) {
    tally_term *cell = TALLY_SCRATCH(b->compiler, tally_term, 1);
    *cell = *term->as_cell;
    const bool meant =
        definition->group || cell->table || cell->uses & (TALLY_USES_REDUCTION | TALLY_USES_EDGES);
    cell->table = table_with_keys(b->graph, cell, tally_scope_of(b, definition->group)->table);
    output = meant && cell->table != TALLY_NONE;
    if (output) term->as_cell = cell;
  }
  b->states[statement].output = output && *definition->head.text.start != '_';
}

void tally_add_output(binder *b, int32_t statement) {
  const tally_statement *definition = &b->syntax->statements[statement];
  const tally_token *name = &definition->head;
  const tally_term *term = &b->terms[definition->last];
  tally_graph *graph = b->graph;
  if (graph->elementwise && definition->group && !tally_is_finished(term))
    TALLY_REJECT(
        b->compiler, name->place,
        "a group applies only to reductions, and '%.*s' has a value for each element; move "
        "it out, and to write some elements alone, use a `where` without braces, or if()",
        TALLY_SHOW(name->text));
  tally_named_output output =
      tally_output_of(graph, graph->elementwise ? tally_carry(graph, *term) : *tally_as_cell(term));
  if (b->outputs.count == TALLY_MAX_OUTPUTS)
    tally_compiler_fail(b->compiler, TALLY_ERROR_LIMIT, name->place,
                        "there are more outputs than the limit of %d", TALLY_MAX_OUTPUTS);
  output.name = tally_compiler_check(
      b->compiler, tally_arena_text(&b->compiler->arena, name->text.start, name->text.length));
  TALLY_GROW(b->compiler, b->outputs.list, b->outputs.count);
  b->outputs.list[b->outputs.count++] = output;
}

static void check_unused(const binder *b, const tally_statement *definition) {
  const tally_token *name = &definition->head;
  const tally_term *term = &b->terms[definition->last];
  tally_check_table(b->graph, term, tally_scope_of(b, definition->group)->table);
  if (term->stage && term->uses & TALLY_USES_BLOCK)
    TALLY_REJECT(b->compiler, name->place,
                 "'%.*s' uses a block parameter or bound outside a reduction, where it has no one "
                 "value; move it inside, as in sum(rho * dV)",
                 TALLY_SHOW(name->text));
  if (term->stage)
    TALLY_REJECT(
        b->compiler, name->place,
        "'%.*s' mixes a reduction with a per-element value, so it is no output, and nothing "
        "uses it; move that value inside, as in sum(w * mass[k]), or make the plan elementwise",
        TALLY_SHOW(name->text));
  tally_check_unused(b->graph, b->syntax, b->terms, definition);
}

void tally_check_outputs(const binder *b) {
  for (int32_t s = 0; !b->graph->elementwise && s < b->syntax->nstatements; s++) {
    const tally_statement *statement = &b->syntax->statements[s];
    const statement_state *state = &b->states[s];
    if (statement->kind == TALLY_DEFINITION && state->progress == BOUND && !state->used &&
        !state->output && *statement->head.text.start != '_')
      check_unused(b, statement);
  }
  if (!b->outputs.count && b->graph->elementwise && !b->scopes[0].filtered)
    TALLY_REJECT(b->compiler, ((tally_place){1, 1}),
                 "the plan has no outputs and no `where` line; an output is a name that does not "
                 "start with _, as in y = 2 * x");
  if (!b->outputs.count && !b->graph->elementwise)
    TALLY_REJECT(b->compiler, ((tally_place){1, 1}),
                 "the plan has no outputs; an output is a name that depends on a reduction and "
                 "does not start with _, as in total = sum(x)");
}
