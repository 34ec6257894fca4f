/* Gives a syntax tree its meaning: resolves names, and binds each definition before its uses. */
#include "language/bind.h"

#include "language/arrays.h"
#include "language/binder.h"
#include "language/misreadings.h"
#include "language/neighbours.h"
#include "layout/schema.h"
#include "ops/columns.h"

#include <string.h>

static const tally_bin_role *role_of(const binder *b, const tally_expression *expression) {
  return &b->bin_roles[expression - b->syntax->expressions];
}

static void declare_schema(binder *b) {
  const tally_schema *schema = b->schema;
  b->first_param = schema->ncolumns;
  b->first_block_param = b->first_param + schema->nparams;
  b->first_statement = b->first_block_param + schema->nblock_params;
  const size_t count = (size_t)b->first_statement + b->syntax->nstatements;
  if (!tally_names_init(&b->names, count, &b->compiler->arena))
    tally_compiler_check(b->compiler, NULL);
  for (int32_t n = 0; n < b->first_statement; n++)
    tally_names_add(&b->names, tally_text_of(tally_schema_name(schema, n)), n);
}

static void declare_statement(binder *b, int32_t statement) {
  const tally_token *name = &b->syntax->statements[statement].head;
  const int32_t held = tally_names_add(&b->names, name->text, b->first_statement + statement);
  if (held < b->first_statement)
    TALLY_REJECT(b->compiler, name->place, "'%.*s' would hide the %s of that name; choose another",
                 TALLY_SHOW(name->text), held < b->first_param ? "column" : "parameter");
  if (held == b->first_statement + statement) return;
  const tally_statement *earlier = &b->syntax->statements[held - b->first_statement];
  if (!tally_same_expression(b->syntax, earlier, &b->syntax->statements[statement]))
    TALLY_REJECT(
        b->compiler, name->place,
        "'%.*s' is defined twice, and differently on line %d; give each value its own name",
        TALLY_SHOW(name->text), earlier->head.place.line);
  b->states[statement].progress = REPEATED;
}

/* The same reduction means something else in another group. */
static void check_repeated(const binder *b, int32_t statement) {
  const tally_statement *repeat = &b->syntax->statements[statement];
  const tally_token *name = &repeat->head;
  const tally_statement *first =
      &b->syntax->statements[tally_names_find(&b->names, name->text) - b->first_statement];
  if (first->group != repeat->group && tally_statement_reduces(b, statement))
    TALLY_REJECT(b->compiler, name->place,
                 "'%.*s' is defined twice, in another group on line %d; names are global, so give "
                 "each value its own",
                 TALLY_SHOW(name->text), first->head.place.line);
}

static tally_term leaf(const binder *b, tally_op op, tally_type type, int32_t source,
                       unsigned uses) {
  if (tally_array_ndims(type)) return tally_array_term(b->graph, op, source);
  tally_term term =
      tally_term_of(b->graph, tally_graph_leaf(b->graph, op, tally_type_is_real(type), source));
  if (type == TALLY_U64) term.type = TALLY_TERM_UNSIGNED;
  term.uses = uses;
  return term;
}

static tally_term bind_name(const binder *b, const tally_token *name) {
  const tally_schema *schema = b->schema;
  int32_t n = tally_names_find(&b->names, name->text);
  if (n >= b->first_statement) {
    n -= b->first_statement;
    b->states[n].used = true;
    return b->terms[b->syntax->statements[n].last];
  }
  if (n >= b->first_block_param) {
    n -= b->first_block_param;
    return leaf(b, TALLY_OP_BLOCK_PARAM, schema->block_params[n].type, n, TALLY_USES_BLOCK);
  }
  if (n >= b->first_param) {
    n -= b->first_param;
    return leaf(b, TALLY_OP_PARAM, schema->params[n].type, n, 0);
  }
  if (n >= 0) return leaf(b, TALLY_OP_LOAD, schema->columns[n].type, n, TALLY_USES_ELEMENT);
  const bool pi = tally_text_is(name->text, "pi");
  if (pi && (!memcmp(name->text.start, "pi", 2) || !memcmp(name->text.start, "PI", 2)))
    return tally_term_of(b->graph, tally_graph_real(b->graph, M_PI));

  /* A name that is being defined cannot be what was meant. */
  tally_nearest nearest = {.wanted = name->text};
  for (n = 0; n < b->first_statement; n++)
    tally_nearest_offer(&nearest, tally_text_of(tally_schema_name(schema, n)));
  for (n = 0; n < b->syntax->nstatements; n++)
    if (b->syntax->statements[n].kind == TALLY_DEFINITION && b->states[n].progress != WAITING &&
        b->states[n].progress != REPEATED)
      tally_nearest_offer(&nearest, b->syntax->statements[n].head.text);
  const tally_advice advice =
      tally_nearest_advice(&nearest, "define it, or supply it as a column or a parameter");
  TALLY_REJECT(b->compiler, name->place, "unknown name '%.*s'%s; %s", TALLY_SHOW(name->text),
               pi ? " (3.14159 is spelt pi or PI)" : "", advice.text);
}

/* A name, a number, or the word that ends a bin. */
static tally_term bind_token(const binder *b, const tally_expression *expression) {
  const tally_token *token = &expression->token;
  if (role_of(b, expression)->word)
    return (tally_term){tally_graph_integer(b->graph, 0), TALLY_TERM_WORD};
  if (token->kind == TALLY_TOKEN_NAME) return bind_name(b, token);
  const bool real = token->kind == TALLY_TOKEN_REAL;
  tally_term term = tally_term_of(
      b->graph, tally_graph_leaf(b->graph, TALLY_OP_CONSTANT, real, token->number.integer));
  if (token->kind == TALLY_TOKEN_HUGE) term.type = TALLY_TERM_HUGE;
  return term;
}

static tally_term bind_application(const binder *b, const tally_expression *expression,
                                   const tally_scope *scope) {
  tally_application call = {.graph = b->graph,
                            .token = &expression->token,
                            .nargs = expression->nargs,
                            .filter = expression->filter < 0 ? NULL : &b->terms[expression->filter],
                            .plan_filter = scope->filtered ? &scope->filter : NULL,
                            .scope = scope};
  for (int i = 0; i < call.nargs && i < TALLY_MAX_ARGUMENTS; i++) {
    call.arg[i] = b->terms[expression->arg[i]];
    call.arg[i].combiner = TALLY_OVERWRITE;
    call.arg[i].bins = call.arg[i].order = 0;
  }
  tally_take_bin_arguments(b, expression, &call);
  const tally_expression *count = role_of(b, expression)->count;
  tally_term cells;
  if (count) {
    cells = bind_token(b, count);
    cells.place = count->token.place;
    call.cells = &cells;
  }
  b->graph->place = expression->token.place;
  if (expression->subscript) return tally_apply_subscripts(&call, bind_name(b, call.token));
  tally_check_application(b->graph, b->syntax, b->terms, expression);
  return expression->call ? tally_apply_function(&call)
                          : tally_apply_mixed(&call, tally_apply_operator);
}

static tally_term bind_expression(const binder *b, const tally_expression *expression,
                                  const tally_scope *scope) {
  const tally_token *token = &expression->token;
  if (expression->subscript && bind_name(b, token).type == TALLY_TERM_ARRAY)
    return bind_application(b, expression, scope);
  if (expression->subscript)
    return tally_bind_neighbour(b->graph, bind_name(b, token), expression, b->terms);
  if (tally_is_list(expression))
    return (tally_term){tally_graph_integer(b->graph, 0), TALLY_TERM_LIST,
                        .list = (int32_t)(expression - b->syntax->expressions)};
  if (expression->call || expression->nargs) return bind_application(b, expression, scope);
  return bind_token(b, expression);
}

/* The place in the text that errors about an expression point to. For an operator, that is the
 * first operand which contains a reduction, if there is one. */
static tally_place place_of(const binder *b, const tally_expression *expression) {
  for (int i = 0; expression->token.symbol && i < expression->nargs; i++)
    if (b->terms[expression->arg[i]].stage) return b->terms[expression->arg[i]].place;
  return expression->token.place;
}

int32_t tally_definition_named(const binder *b, const tally_expression *expression) {
  if (expression->call || expression->token.kind != TALLY_TOKEN_NAME ||
      role_of(b, expression)->word)
    return TALLY_NONE;
  const int32_t statement =
      tally_names_find(&b->names, expression->token.text) - b->first_statement;
  return statement < 0 ? TALLY_NONE : statement;
}

/* The statement that must be bound before this expression of a group, or TALLY_NONE. */
static int32_t prerequisite(const binder *b, const tally_expression *expression, int32_t group) {
  if (role_of(b, expression)->count) expression = role_of(b, expression)->count;
  const tally_token *name = &expression->token;
  const bool reduces = group && tally_calls_reduction(expression);
  const int32_t statement =
      reduces ? tally_unbound_heading(b, group) : tally_definition_named(b, expression);
  if (statement == TALLY_NONE || b->states[statement].progress == BOUND) return TALLY_NONE;
  if (b->states[statement].progress != WAITING) return statement;
  if (reduces)
    TALLY_REJECT(b->compiler, name->place,
                 "the `where` or `by` on line %d uses this %.*s(), and also applies to it, in a "
                 "cycle; move the reduction out of that group",
                 b->syntax->statements[statement].head.place.line, TALLY_SHOW(name->text));
  TALLY_REJECT(b->compiler, name->place, "'%.*s' is defined in terms of itself, in a cycle",
               TALLY_SHOW(name->text));
}

/* The stack is explicit because a chain of definitions may be as long as the text. */
void tally_bind_statement(binder *b, int32_t wanted) {
  if (b->states[wanted].progress == BOUND) return;
  int32_t depth = 0;
  b->waiting[depth++] = wanted;
  while (depth) {
    const int32_t current = b->waiting[depth - 1];
    const tally_statement *statement = &b->syntax->statements[current];
    statement_state *state = &b->states[current];
    if (state->progress == UNSEEN) {
      state->progress = WAITING;
      state->resume = statement->first;
    }
    const tally_expression *expression = &b->syntax->expressions[state->resume];
    const int32_t needed = prerequisite(b, expression, statement->group);
    if (needed != TALLY_NONE) {
      b->waiting[depth++] = needed;
      continue;
    }
    const tally_scope *scope = tally_scope_of(b, statement->group);
    tally_term *term = &b->terms[state->resume];
    *term = bind_expression(b, expression, scope);
    term->place = place_of(b, expression);
    tally_recognise_key(b->graph, term, scope->table);
    if (state->resume++ < statement->last) continue;
    if (statement->kind == TALLY_DEFINITION)
      tally_conclude_definition(b, current);
    else
      tally_conclude_heading(b, current);
    state->progress = BOUND;
    depth--;
  }
}

tally_outputs tally_bind(tally_graph *graph, const tally_syntax *syntax) {
  tally_compiler *compiler = graph->compiler;
  const tally_schema schema = *graph->schema;
  binder b = {compiler, graph, &schema, syntax, .outputs.filter = TALLY_NONE};
  b.terms = TALLY_SCRATCH(compiler, tally_term, syntax->nexpressions);
  b.states = TALLY_SCRATCH(compiler, statement_state, syntax->nstatements);
  b.waiting = TALLY_SCRATCH(compiler, int32_t, syntax->nstatements);
  b.scopes = TALLY_SCRATCH(compiler, tally_scope, syntax->ngroups);
  b.scoped = TALLY_SCRATCH(compiler, bool, syntax->ngroups);
  graph->ncopied = 0;
  declare_schema(&b);
  for (int32_t s = 0; s < syntax->nstatements; s++)
    if (syntax->statements[s].kind == TALLY_DEFINITION) declare_statement(&b, s);
  tally_find_bin_roles(&b);
  for (int32_t s = 0; s < syntax->nstatements; s++)
    if (b.states[s].progress == REPEATED) check_repeated(&b, s);

  tally_bind_headings(&b);
  for (int32_t s = 0; s < syntax->nstatements; s++) {
    if (b.states[s].progress == REPEATED) continue;
    tally_bind_statement(&b, s);
    if (b.states[s].output) tally_add_output(&b, s);
  }
  tally_check_outputs(&b);
  if (b.scopes[0].filtered && (b.outputs.nkeys || graph->elementwise))
    b.outputs.filter = tally_graph_per_element(graph, b.scopes[0].filter.node);
  return b.outputs;
}
