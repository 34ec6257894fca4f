/* Works out which filters and keys apply to the reductions of each group.
 *
 * A heading is a `where` condition or a key. A reduction in a heading is outside what that heading
 * applies to, so `by bin(x, min(x), max(x), 64)` is no cycle. */
#include "language/binder.h"
#include "language/spread.h"

bool tally_statement_reduces(const binder *b, int32_t statement) {
  int32_t depth = 0;
  b->waiting[depth++] = statement;
  while (depth) {
    statement_state *state = &b->states[b->waiting[depth - 1]];
    const tally_statement *own = &b->syntax->statements[b->waiting[depth - 1]];
    if (state->reduces || own->first + state->searched > own->last) {
      if (--depth) b->states[b->waiting[depth - 1]].reduces |= state->reduces;
      continue;
    }
    const tally_expression *expression = &b->syntax->expressions[own->first + state->searched++];
    const int32_t used = tally_definition_named(b, expression);
    state->reduces =
        tally_calls_reduction(expression) || (used != TALLY_NONE && b->states[used].reduces);
    if (used != TALLY_NONE && !b->states[used].searched) b->waiting[depth++] = used;
  }
  return b->states[statement].reduces;
}

/* A heading's value for each element, or a key's. */
static tally_term *term_of_heading(const binder *b, const tally_statement *heading) {
  return &b->terms[heading->kind == TALLY_KEY ? heading->key : heading->last];
}

static void extend_scope(const binder *b, tally_scope *scope, int32_t statement) {
  const tally_statement *heading = &b->syntax->statements[statement];
  const tally_term *term = term_of_heading(b, heading);
  tally_term checked = *term;
  if (heading->kind == TALLY_KEY && term->order) checked.uses &= ~TALLY_USES_SPREAD;
  tally_check_table(b->graph, &checked, scope->table);
  if (term->stage > scope->stage) scope->stage = term->stage;
  if (heading->kind == TALLY_KEY) {
    scope->table =
        tally_staging_table(b->graph, scope->table, b->states[statement].key, heading->head.place);
    return;
  }
  scope->filter = tally_conjunction(b->graph, scope->filtered ? &scope->filter : NULL, term);
  scope->filtered = true;
  if (!heading->opens) return;
  scope->narrowed = true;
  if (term->as_cell) scope->tested_keys |= term->as_cell->keys;
}

static void add_key(binder *b, int32_t statement) {
  const tally_statement *heading = &b->syntax->statements[statement];
  const tally_term *term = term_of_heading(b, heading);
  const tally_term *count = heading->key == heading->last ? NULL : &b->terms[heading->last];
  if (b->graph->staging) {
    const tally_staged_key key =
        term->order ? tally_bind_spread_key(b->graph, b->syntax, heading, *term, count)
                    : (tally_staged_key){tally_bind_key(b->graph, b->syntax, heading, *term, count),
                                         term->node};
    b->states[statement].key = tally_staging_key(b->graph, key, heading->head.place);
    return;
  }
  if (b->outputs.nkeys == TALLY_MAX_DIMS)
    tally_compiler_fail(b->compiler, TALLY_ERROR_LIMIT, heading->head.place,
                        "there are more keys than the limit of %d", TALLY_MAX_DIMS);
  b->outputs.keys[b->outputs.nkeys++] = tally_bind_key(b->graph, b->syntax, heading, *term, count);
}

void tally_conclude_heading(binder *b, int32_t statement) {
  const tally_statement *heading = &b->syntax->statements[statement];
  tally_term *term = term_of_heading(b, heading);
  *term = tally_carry(b->graph, *term);
  if (heading->kind == TALLY_KEY) add_key(b, statement);
}

static bool is_braceless(const tally_statement *statement, tally_statement_kind kind) {
  return statement->kind == kind && !statement->opens;
}

static void apply_to_whole_plan(const binder *b, int32_t statement) {
  extend_scope(b, &b->scopes[0], statement);
  for (int32_t g = 1; g < b->syntax->ngroups; g++) b->scoped[g] = false;
}

static void bind_plain_filters(binder *b) {
  for (int32_t s = 0; s < b->syntax->nstatements; s++) {
    if (!is_braceless(&b->syntax->statements[s], TALLY_FILTER) || tally_statement_reduces(b, s))
      continue;
    tally_bind_statement(b, s);
    apply_to_whole_plan(b, s);
  }
}

/* Binds the keys without braces, or the filters without braces that have reductions. All are bound
 * before any applies, so that their order does not change what those reductions run over. */
static void bind_together(binder *b, tally_statement_kind kind) {
  for (int applying = 0; applying < 2; applying++)
    for (int32_t s = 0; s < b->syntax->nstatements; s++) {
      if (!is_braceless(&b->syntax->statements[s], kind) ||
          (kind == TALLY_FILTER && !tally_statement_reduces(b, s)))
        continue;
      if (applying)
        apply_to_whole_plan(b, s);
      else
        tally_bind_statement(b, s);
    }
}

/* Headings without braces apply wherever they stand, so those that have no reductions come first,
 * and apply to the reductions in the others. Keys precede filters, so that a definition which a
 * filter uses can recognise them. An ordinary plan binds its keys in the order of the text, since
 * the layout of its stored states depends on that. */
void tally_bind_headings(binder *b) {
  const tally_syntax *syntax = b->syntax;
  bool keys_reduce = false;
  for (int32_t s = 0; s < syntax->nstatements; s++) {
    const tally_statement *statement = &syntax->statements[s];
    if (statement->kind != TALLY_KEY) continue;
    if (b->graph->elementwise)
      TALLY_REJECT(b->compiler, statement->head.place,
                   "an elementwise plan cannot have a `by` line");
    if (statement->opens) tally_require_compound(b->graph);
    if (!statement->opens) keys_reduce |= tally_statement_reduces(b, s);
  }
  const bool compound = b->graph->staging;
  if (compound && !keys_reduce) bind_together(b, TALLY_KEY);
  for (int32_t s = 0; compound && s < syntax->nstatements; s++)
    if (syntax->statements[s].kind == TALLY_KEY && !tally_statement_reduces(b, s))
      tally_bind_statement(b, s);
  bind_plain_filters(b);
  bind_together(b, TALLY_FILTER);
  if (compound && keys_reduce) bind_together(b, TALLY_KEY);
  for (int32_t s = 0; s < syntax->nstatements; s++)
    if (syntax->statements[s].opens) tally_bind_statement(b, s);
}

static int32_t unbound_in(const binder *b, const tally_group *group) {
  for (int32_t s = group->first; s < group->first + group->count; s++)
    if (b->states[s].progress != BOUND) return s;
  return TALLY_NONE;
}

int32_t tally_unbound_heading(const binder *b, int32_t group) {
  int32_t outermost = TALLY_NONE;
  for (; group && !b->scoped[group]; group = b->syntax->groups[group].parent) {
    const int32_t unbound = unbound_in(b, &b->syntax->groups[group]);
    if (unbound != TALLY_NONE) outermost = unbound;
  }
  return outermost;
}

const tally_scope *tally_scope_of(const binder *b, int32_t group) {
  const int32_t unbound = tally_unbound_heading(b, group);
  if (unbound != TALLY_NONE) group = b->syntax->statements[unbound].group;
  int16_t inward[TALLY_MAX_GROUPS];
  int32_t count = 0;
  for (int32_t g = group; g && !b->scoped[g]; g = b->syntax->groups[g].parent)
    inward[count++] = (int16_t)g;
  while (count--) {
    const int32_t g = inward[count];
    const tally_group *own = &b->syntax->groups[g];
    b->scopes[g] = b->scopes[own->parent];
    for (int32_t s = own->first; s < own->first + own->count; s++)
      extend_scope(b, &b->scopes[g], s);
    b->scoped[g] = true;
  }
  return &b->scopes[group];
}
