/* Shows a text's syntax tree to a binding. */
#include "tally/outline.h"

#include "api/text.h"
#include "language/syntax.h"
#include "language/term.h"

#include <fenv.h>

static tally_outline_kind kind_of(const tally_expression *expression) {
  if (expression->call)
    return tally_calls_reduction(expression) || tally_text_is(expression->token.text, "at")
               ? TALLY_OUTLINE_REDUCTION
               : TALLY_OUTLINE_FUNCTION;
  if (expression->subscript) return TALLY_OUTLINE_SUBSCRIPT;
  if (tally_is_list(expression)) return TALLY_OUTLINE_LIST;
  if (expression->token.symbol) return TALLY_OUTLINE_OPERATOR;
  return expression->token.kind == TALLY_TOKEN_NAME ? TALLY_OUTLINE_NAME : TALLY_OUTLINE_NUMBER;
}

static tally_outline_item item_of(tally_outline_kind kind, const tally_token *token) {
  const tally_text text = token->symbol ? tally_text_of(token->symbol) : token->text;
  return (tally_outline_item){
      kind, text.start, text.length, token->place.line, token->place.column, .filter = TALLY_NONE};
}

/* Returns what the visitor does, if that is nonzero. */
static int visit_all(const tally_syntax *syntax, tally_outline_visitor visit, void *user) {
  static const tally_outline_kind kinds[] = {[TALLY_DEFINITION] = TALLY_OUTLINE_DEFINITION,
                                             [TALLY_FILTER] = TALLY_OUTLINE_WHERE,
                                             [TALLY_KEY] = TALLY_OUTLINE_KEY};
  int stopped = 0;
  for (int32_t e = 0; !stopped && e < syntax->nexpressions; e++) {
    const tally_expression *own = &syntax->expressions[e];
    tally_outline_item item = item_of(kind_of(own), &own->token);
    item.enclosed = own->enclosed;
    item.noperands = own->nargs < TALLY_MAX_ARGUMENTS ? own->nargs : TALLY_MAX_ARGUMENTS;
    item.operands = own->arg;
    item.filter = own->filter;
    stopped = visit(user, &item);
  }
  for (int32_t s = 0; !stopped && s < syntax->nstatements; s++) {
    const tally_statement *own = &syntax->statements[s];
    const int32_t operands[] = {own->kind == TALLY_KEY ? own->key : own->last, own->last};
    tally_outline_item item = item_of(kinds[own->kind], &own->head);
    item.noperands = operands[0] == operands[1] ? 1 : 2;
    item.operands = operands;
    item.group = own->group;
    item.opens = own->opens;
    stopped = visit(user, &item);
  }
  return stopped;
}

/* On failure, the reason is in the compiler. */
static __attribute__((noinline)) bool parse(tally_compiler *compiler, const char *text,
                                            tally_syntax *syntax) {
  if (setjmp(compiler->exit)) return false;
  *syntax = tally_parse(compiler, text);
  return true;
}

tally_status tally_outline(const char *text, tally_outline_visitor visit, void *user,
                           tally_error *error) {
  TALLY_REQUIRE(text, error);
  TALLY_REQUIRE(visit, error);
  TALLY_TRY(tally_check_text_length(text, error));
  fenv_t callers; /* reading a number may overflow, which must not trap */
  fegetenv(&callers);
  fesetenv(FE_DFL_ENV);
  tally_compiler compiler = {0};
  tally_syntax syntax;
  const bool parsed = parse(&compiler, text, &syntax);
  fesetenv(&callers);

  const int stopped = parsed ? visit_all(&syntax, visit, user) : 0;
  tally_arena_free(&compiler.arena);
  if (!parsed) return tally_pass_on(compiler.failure.status, &compiler.failure, error);
  return stopped ? TALLY_FAIL(error, TALLY_ERROR_CALLBACK, "the visitor returned %d", stopped)
                 : TALLY_OK;
}
