/* Expands the functions that a plan defines. Each call becomes a copy of the function's
 * expressions, in which the name of an argument stands for the caller's expression. */
#include "language/syntax.h"
#include "language/term.h"

/* A statement or a function that is being copied. */
typedef struct frame {
  const tally_defined_function *function; /* NULL for a statement */
  int32_t next, last;
  int32_t arguments[TALLY_MAX_ARGUMENTS]; /* in the copy */
} frame;

typedef struct expander {
  tally_compiler *compiler;
  const tally_syntax *from;
  tally_syntax to;
  tally_names names; /* of the functions */
  /* Per expression: its latest copy. No function recurs, so none needs two at once. */
  int32_t *copies;
  bool *active;  /* per function: whether it has a frame */
  frame *frames; /* a stack */
  int32_t depth;
  int32_t expanded; /* expressions of functions, so far */
} expander;

static void declare_functions(expander *x) {
  if (!tally_names_init(&x->names, x->from->nfunctions, &x->compiler->arena))
    tally_compiler_check(x->compiler, NULL);
  for (int32_t f = 0; f < x->from->nfunctions; f++) {
    const tally_token *name = &x->from->functions[f].name;
    if (tally_is_function(name->text))
      TALLY_REJECT(x->compiler, name->place,
                   "%.*s() is a function of the language; choose another name",
                   TALLY_SHOW(name->text));
    const int32_t held = tally_names_add(&x->names, name->text, f);
    if (held != f)
      TALLY_REJECT(x->compiler, name->place, "%.*s() is defined twice, first on line %d",
                   TALLY_SHOW(name->text), x->from->functions[held].name.place.line);
  }
}

static int32_t emit(expander *x, tally_expression expression) {
  TALLY_GROW(x->compiler, x->to.expressions, x->to.nexpressions);
  x->to.expressions[x->to.nexpressions] = expression;
  return x->to.nexpressions++;
}

static void enter_function(expander *x, const tally_expression *call, int32_t number) {
  const tally_defined_function *function = &x->from->functions[number];
  const tally_token *name = &call->token;
  if (x->active[number])
    TALLY_REJECT(x->compiler, name->place, "%.*s() calls itself, which a function may not",
                 TALLY_SHOW(name->text));
  if (call->nargs != function->nargs)
    TALLY_REJECT(x->compiler, name->place, "%.*s() takes %d argument%s, not %d",
                 TALLY_SHOW(name->text), function->nargs, function->nargs == 1 ? "" : "s",
                 call->nargs);
  if (call->filter != TALLY_NONE)
    TALLY_REJECT(x->compiler, name->place,
                 "%.*s() is defined by the plan, and takes no `where`; call it inside a group: "
                 "where condition { ... }",
                 TALLY_SHOW(name->text));
  x->expanded += function->last - function->first + 1;
  if (x->expanded > TALLY_MAX_EXPANSION)
    tally_compiler_fail(x->compiler, TALLY_ERROR_LIMIT, name->place,
                        "the plan's functions expand to more values and operations than the limit "
                        "of %d; name a value that is used twice, in place of a second call",
                        TALLY_MAX_EXPANSION);
  frame *entered = &x->frames[x->depth++];
  *entered = (frame){function, function->first, function->last};
  for (int32_t a = 0; a < call->nargs; a++) {
    tally_expression *argument = &x->to.expressions[entered->arguments[a] = call->arg[a]];
    argument->enclosed = argument->passed = true;
  }
  x->active[number] = true;
}

static void leave_function(expander *x) {
  const frame *left = &x->frames[--x->depth];
  x->active[left->function - x->from->functions] = false;
  x->to.expressions[x->copies[left->last]].enclosed = true;
  x->copies[x->frames[x->depth - 1].next++] = x->copies[left->last];
}

/* The caller's expression, if the token is the name of an argument. Otherwise TALLY_NONE. */
static int32_t argument_named(const frame *f, const tally_token *token) {
  for (int32_t a = 0; f->function && token->kind == TALLY_TOKEN_NAME && a < f->function->nargs; a++)
    if (tally_same_text(f->function->arguments[a], token->text)) return f->arguments[a];
  return TALLY_NONE;
}

/* Copies the frame's next expression, or enters the function that it calls. */
static void copy_next(expander *x, frame *f) {
  tally_expression copy = x->from->expressions[f->next];
  for (int i = 0; i < copy.nargs && i < TALLY_MAX_ARGUMENTS; i++)
    copy.arg[i] = x->copies[copy.arg[i]];
  if (copy.filter != TALLY_NONE) copy.filter = x->copies[copy.filter];
  const int32_t function = copy.call ? tally_names_find(&x->names, copy.token.text) : TALLY_NONE;
  if (function != TALLY_NONE) {
    enter_function(x, &copy, function);
    return;
  }
  const int32_t argument = copy.call ? TALLY_NONE : argument_named(f, &copy.token);
  if (argument != TALLY_NONE && copy.subscript) {
    const tally_expression *passed = &x->to.expressions[argument];
    if (!tally_is_bare_name(passed))
      TALLY_REJECT(x->compiler, passed->token.place,
                   "%.*s() puts [] after this argument, so it must be a name; define one for it",
                   TALLY_SHOW(f->function->name.text));
    copy.token = passed->token;
  }
  x->copies[f->next++] = argument == TALLY_NONE || copy.subscript ? emit(x, copy) : argument;
}

static tally_statement copy_statement(expander *x, tally_statement statement) {
  const int32_t first = x->to.nexpressions;
  x->frames[0] = (frame){NULL, statement.first, statement.last};
  for (x->depth = 1; x->frames[0].next <= statement.last;) {
    frame *top = &x->frames[x->depth - 1];
    if (top->next <= top->last)
      copy_next(x, top);
    else
      leave_function(x);
  }
  /* A statement's whole expression must be its last. That of f(a, b) = a is not. */
  int32_t last = x->copies[statement.last];
  if (last != x->to.nexpressions - 1) last = emit(x, x->to.expressions[last]);
  if (statement.kind == TALLY_KEY)
    statement.key = statement.key == statement.last ? last : x->copies[statement.key];
  statement.first = first;
  statement.last = last;
  return statement;
}

tally_syntax tally_expand(tally_compiler *compiler, const tally_syntax *syntax) {
  expander x = {.compiler = compiler, .from = syntax, .to = *syntax};
  x.to.nexpressions = x.to.nfunctions = 0;
  x.to.statements = TALLY_SCRATCH(compiler, tally_statement, syntax->nstatements);
  x.copies = TALLY_SCRATCH(compiler, int32_t, syntax->nexpressions);
  x.active = TALLY_SCRATCH(compiler, bool, syntax->nfunctions);
  x.frames = TALLY_SCRATCH(compiler, frame, syntax->nfunctions + 1);
  declare_functions(&x);
  for (int32_t s = 0; s < syntax->nstatements; s++)
    x.to.statements[s] = copy_statement(&x, syntax->statements[s]);
  return x.to;
}
