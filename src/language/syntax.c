/* Questions about a syntax tree. */
#include "language/syntax.h"

#include <string.h>

bool tally_is_comparison(const tally_expression *expression) {
  const char *symbol = expression->token.symbol;
  return symbol && strchr("<>=!", symbol[0]) && (!symbol[1] || symbol[1] == '=');
}

bool tally_is_bare_bitwise(const tally_expression *expression) {
  const char *symbol = expression->token.symbol;
  return !expression->enclosed && symbol && (*symbol == '&' || *symbol == '|');
}

void tally_reject_bare_bitwise(tally_compiler *compiler, const tally_expression *bits) {
  const char *symbol = bits->token.symbol;
  TALLY_REJECT(compiler, bits->token.place,
               "'%s' binds more tightly than the comparison beside it; to join conditions write "
               "`%s`, and to compare bits put parentheses round a %s b",
               symbol, *symbol == '&' ? "and" : "or", symbol);
}

bool tally_is_pairwise_extreme(const tally_expression *expression) {
  const tally_text name = expression->token.text;
  return expression->call && expression->nargs > 1 &&
         (tally_text_is(name, "min") || tally_text_is(name, "max"));
}

static bool same_token(const tally_token *a, const tally_token *b) {
  if (a->symbol && b->symbol) return strcmp(a->symbol, b->symbol) == 0;
  if (a->kind != b->kind) return false;
  if (a->kind != TALLY_TOKEN_NAME) return a->number.integer == b->number.integer;
  return tally_same_text(a->text, b->text);
}

/* `b` stands `shift` places after `a`. */
static bool same_node(const tally_expression *a, const tally_expression *b, int32_t shift) {
  if (a->call != b->call || a->subscript != b->subscript || a->nargs != b->nargs ||
      (a->filter < 0) != (b->filter < 0))
    return false;
  for (int i = 0; i < a->nargs && i < TALLY_MAX_ARGUMENTS; i++)
    if (a->arg[i] + shift != b->arg[i]) return false;
  return same_token(&a->token, &b->token);
}

bool tally_same_expression(const tally_syntax *syntax, const tally_statement *a,
                           const tally_statement *b) {
  const int32_t shift = b->first - a->first;
  if (a->last + shift != b->last) return false;
  for (int32_t e = a->first; e <= a->last; e++)
    if (!same_node(&syntax->expressions[e], &syntax->expressions[e + shift], shift)) return false;
  return true;
}
