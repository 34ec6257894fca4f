/* Gives a syntax tree its meaning: resolves names, binds each definition before its uses, and lists
 * the outputs and keys. */
#include "language/bind.h"

#include "language/arrays.h"
#include "language/misreadings.h"
#include "layout/schema.h"
#include "ops/columns.h"

#include <string.h>

/* A REPEATED definition is the same as an earlier one, and is passed over. */
typedef enum progress { UNSEEN, WAITING, BOUND, REPEATED } progress;

/* Names are numbered in the order columns, call parameters, block parameters, statements. */
typedef struct binder {
  tally_compiler *compiler;
  tally_graph *graph;
  const tally_syntax *syntax;
  tally_names names;
  int32_t first_param, first_block_param, first_statement;
  tally_term *terms;  /* per expression */
  progress *progress; /* per statement */
  bool *used;         /* per statement: whether another one refers to it */
  int32_t *resume;    /* per statement: its next expression to bind */
  int32_t *waiting;   /* a stack of statements */
  tally_term filter;
  bool filtered;
} binder;

static void declare_schema(binder *b) {
  const tally_schema *schema = b->graph->schema;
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
  b->progress[statement] = REPEATED;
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
  const tally_schema *schema = b->graph->schema;
  int32_t n = tally_names_find(&b->names, name->text);
  if (n >= b->first_statement) {
    n -= b->first_statement;
    b->used[n] = true;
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
    if (b->syntax->statements[n].kind == TALLY_DEFINITION && b->progress[n] != WAITING &&
        b->progress[n] != REPEATED)
      tally_nearest_offer(&nearest, b->syntax->statements[n].head.text);
  const tally_advice advice =
      tally_nearest_advice(&nearest, "define it, or supply it as a column or a parameter");
  TALLY_REJECT(b->compiler, name->place, "unknown name '%.*s'%s; %s", TALLY_SHOW(name->text),
               pi ? " (3.14159 is spelt pi or PI)" : "", advice.text);
}

static tally_term bind_application(const binder *b, const tally_expression *expression) {
  tally_application call = {.graph = b->graph,
                            .token = &expression->token,
                            .nargs = expression->nargs,
                            .filter = expression->filter < 0 ? NULL : &b->terms[expression->filter],
                            .plan_filter = b->filtered ? &b->filter : NULL};
  for (int i = 0; i < call.nargs && i < TALLY_MAX_ARGUMENTS; i++) {
    call.arg[i] = b->terms[expression->arg[i]];
    call.arg[i].combiner = TALLY_OVERWRITE;
    call.arg[i].bins = 0;
  }
  b->graph->place = expression->token.place;
  if (expression->subscript) return tally_apply_subscripts(&call, bind_name(b, call.token));
  tally_check_application(b->graph, b->syntax, b->terms, expression);
  if (expression->call) return tally_apply_function(&call);
  tally_term term = tally_apply_operator(&call);
  term.uses = tally_application_uses(&call);
  return term;
}

static tally_term bind_expression(const binder *b, const tally_expression *expression) {
  const tally_token *token = &expression->token;
  if (expression->subscript && bind_name(b, token).type == TALLY_TERM_ARRAY)
    return bind_application(b, expression);
  if (expression->subscript || tally_is_list(expression))
    TALLY_REJECT(b->compiler, token->place, "unexpected '['; group with parentheses");
  if (expression->call || expression->nargs) return bind_application(b, expression);
  if (token->kind == TALLY_TOKEN_NAME) return bind_name(b, token);
  const bool real = token->kind == TALLY_TOKEN_REAL;
  tally_term term = tally_term_of(
      b->graph, tally_graph_leaf(b->graph, TALLY_OP_CONSTANT, real, token->number.integer));
  if (token->kind == TALLY_TOKEN_HUGE) term.type = TALLY_TERM_HUGE;
  return term;
}

/* The place in the text that errors about an expression point to. For an operator, that is the
 * first operand which contains a reduction, if there is one. */
static tally_place place_of(const binder *b, const tally_expression *expression) {
  for (int i = 0; !expression->call && i < expression->nargs; i++)
    if (b->terms[expression->arg[i]].uses & TALLY_USES_REDUCTION)
      return b->terms[expression->arg[i]].place;
  return expression->token.place;
}

/* The statement that must be bound before this expression, or TALLY_NONE. */
static int32_t prerequisite(const binder *b, const tally_expression *expression) {
  const tally_token *name = &expression->token;
  if (expression->call || name->kind != TALLY_TOKEN_NAME) return TALLY_NONE;
  const int32_t statement = tally_names_find(&b->names, name->text) - b->first_statement;
  if (statement < 0 || b->progress[statement] == BOUND) return TALLY_NONE;
  if (b->progress[statement] == WAITING)
    TALLY_REJECT(b->compiler, name->place, "'%.*s' is defined in terms of itself, in a cycle",
                 TALLY_SHOW(name->text));
  return statement;
}

static void conclude(binder *b, const tally_statement *statement) {
  const tally_term *term = &b->terms[statement->last];
  const tally_token *name = &statement->head;
  if (statement->kind == TALLY_KEY) return;
  if (statement->kind == TALLY_FILTER) {
    tally_refuse_reduction(b->graph, term, "a `where` line");
    b->filter = tally_conjunction(b->graph, b->filtered ? &b->filter : NULL, term);
    b->filtered = true;
  }
  if (!(term->uses & TALLY_USES_REDUCTION)) return;
  if (term->uses & TALLY_USES_ELEMENT)
    TALLY_REJECT(b->compiler, name->place,
                 "'%.*s' mixes a reduction with a per-element value, which would need a second "
                 "pass; " TALLY_SECOND_PASS_REMEDY,
                 TALLY_SHOW(name->text));
  if (term->uses & TALLY_USES_BLOCK)
    TALLY_REJECT(b->compiler, name->place,
                 "'%.*s' uses a block parameter or bound outside a reduction, where it has no one "
                 "value; move it inside, as in sum(rho * dV)",
                 TALLY_SHOW(name->text));
}

/* Binds a statement and, first, the definitions that it uses. The stack is explicit because a chain
 * of definitions may be as long as the text. */
static void bind_statement(binder *b, int32_t wanted) {
  if (b->progress[wanted] == BOUND) return;
  int32_t depth = 0;
  b->waiting[depth++] = wanted;
  while (depth) {
    const int32_t current = b->waiting[depth - 1];
    const tally_statement *statement = &b->syntax->statements[current];
    if (b->progress[current] == UNSEEN) {
      b->progress[current] = WAITING;
      b->resume[current] = statement->first;
    }
    const int32_t e = b->resume[current];
    const tally_expression *expression = &b->syntax->expressions[e];
    const int32_t needed = prerequisite(b, expression);
    if (needed != TALLY_NONE) {
      b->waiting[depth++] = needed;
      continue;
    }
    b->terms[e] = bind_expression(b, expression);
    b->terms[e].place = place_of(b, expression);
    if (b->resume[current]++ < statement->last) continue;
    conclude(b, statement);
    b->progress[current] = BOUND;
    depth--;
  }
}

static void add_key(const binder *b, const tally_statement *statement, tally_outputs *outputs) {
  const tally_term *count = statement->key == statement->last ? NULL : &b->terms[statement->last];
  if (outputs->nkeys == TALLY_MAX_DIMS)
    tally_compiler_fail(b->compiler, TALLY_ERROR_LIMIT, statement->head.place,
                        "there are more keys than the limit of %d", TALLY_MAX_DIMS);
  outputs->keys[outputs->nkeys++] =
      tally_bind_key(b->graph, statement, b->terms[statement->key], count);
}

static void add_output(const binder *b, const tally_statement *statement, tally_outputs *outputs) {
  tally_term term = b->terms[statement->last];
  const tally_text name = statement->head.text;
  if (*name.start == '_' || !(b->graph->elementwise || term.uses & TALLY_USES_REDUCTION)) return;
  const bool converts = !b->graph->elementwise && (term.may_wrap || tally_is_unsigned(term));
  const int32_t real = converts ? tally_as_real(b->graph, term) : TALLY_NONE;
  const bool keeps_bits = b->graph->elementwise && term.type == TALLY_TERM_HUGE;
  if (term.type != TALLY_TERM_POSITION && !keeps_bits) term = tally_as_number(b->graph, term);
  if (b->graph->elementwise) term.node = tally_graph_per_element(b->graph, term.node);
  if (outputs->count == TALLY_MAX_OUTPUTS)
    tally_compiler_fail(b->compiler, TALLY_ERROR_LIMIT, statement->head.place,
                        "there are more outputs than the limit of %d", TALLY_MAX_OUTPUTS);
  tally_named_output output = {.kind = TALLY_INTEGER, .node = term.node, .combiner = term.combiner};
  output.is_unsigned = tally_is_unsigned(term);
  output.real_node = converts ? real : term.node;
  if (term.type == TALLY_TERM_REAL) output.kind = TALLY_REAL;
  if (term.type == TALLY_TERM_POSITION) output.kind = TALLY_POSITION;
  output.name = tally_compiler_check(
      b->compiler, tally_arena_text(&b->compiler->arena, name.start, name.length));
  TALLY_GROW(b->compiler, outputs->list, outputs->count);
  outputs->list[outputs->count++] = output;
}

static void check_unused(const binder *b) {
  for (int32_t s = 0; s < b->syntax->nstatements; s++) {
    const tally_statement *statement = &b->syntax->statements[s];
    if (statement->kind == TALLY_DEFINITION && b->progress[s] == BOUND && !b->used[s] &&
        *statement->head.text.start != '_' &&
        !(b->terms[statement->last].uses & TALLY_USES_REDUCTION))
      tally_check_unused(b->graph, b->syntax, b->terms, statement);
  }
}

tally_outputs tally_bind(tally_graph *graph, const tally_syntax *syntax) {
  tally_compiler *compiler = graph->compiler;
  binder b = {.compiler = compiler, .graph = graph, .syntax = syntax};
  b.terms = TALLY_SCRATCH(compiler, tally_term, syntax->nexpressions);
  b.progress = TALLY_SCRATCH(compiler, progress, syntax->nstatements);
  b.used = TALLY_SCRATCH(compiler, bool, syntax->nstatements);
  b.resume = TALLY_SCRATCH(compiler, int32_t, syntax->nstatements);
  b.waiting = TALLY_SCRATCH(compiler, int32_t, syntax->nstatements);
  if (syntax->ngroups > 1)
    TALLY_REJECT(compiler, syntax->statements[syntax->groups[1].first].head.place,
                 "unexpected '{'");
  declare_schema(&b);
  for (int32_t s = 0; s < syntax->nstatements; s++)
    if (syntax->statements[s].kind == TALLY_DEFINITION) declare_statement(&b, s);

  /* Every reduction takes the filter of all `where` lines, wherever they stand. */
  for (int32_t s = 0; s < syntax->nstatements; s++)
    if (syntax->statements[s].kind == TALLY_FILTER) bind_statement(&b, s);
  tally_outputs outputs = {.filter = TALLY_NONE};
  for (int32_t s = 0; s < syntax->nstatements; s++) {
    if (b.progress[s] == REPEATED) continue;
    bind_statement(&b, s);
    const tally_statement *statement = &syntax->statements[s];
    if (statement->kind == TALLY_DEFINITION) add_output(&b, statement, &outputs);
    if (statement->kind == TALLY_KEY) add_key(&b, statement, &outputs);
  }
  if (!graph->elementwise) check_unused(&b);
  if (b.filtered && (outputs.nkeys || graph->elementwise))
    outputs.filter = tally_graph_per_element(graph, b.filter.node);
  if (!outputs.count && graph->elementwise && !b.filtered)
    TALLY_REJECT(compiler, ((tally_place){1, 1}),
                 "the plan has no outputs and no `where` line; an output is a name that does not "
                 "start with _, as in y = 2 * x");
  if (!outputs.count && !graph->elementwise)
    TALLY_REJECT(compiler, ((tally_place){1, 1}),
                 "the plan has no outputs; an output is a name that depends on a reduction and "
                 "does not start with _, as in total = sum(x)");
  return outputs;
}
