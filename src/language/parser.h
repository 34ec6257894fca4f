/* What the parsers of statements (statements.c, use.c) and of expressions (parser.c) share. */
#ifndef TALLY_LANGUAGE_PARSER_H
#define TALLY_LANGUAGE_PARSER_H

#include "language/syntax.h"

#include <string.h>

typedef struct parser {
  tally_compiler *compiler;
  tally_lexer lexer;
  tally_token token;     /* the next one */
  const char *taken_end; /* of the token before the next */
  tally_syntax syntax;

  int32_t group;                    /* the innermost one that is open */
  bool keyed;                       /* there has been a `by` line without braces */
  int32_t uses, preset_expressions; /* the `use` statements so far, and what they have added */

  int32_t parentheses;          /* open ones, and brackets */
  int32_t prefixes;             /* signs, negations and powers that wait for their operand */
  struct tally_waiter *waiters; /* a stack */
  int32_t depth, room;
} parser;

static inline tally_token take(parser *p) {
  const tally_token taken = p->token;
  if (taken.text.start) p->taken_end = taken.text.start + taken.text.length;
  tally_lexer_next(&p->lexer, &p->token);
  return taken;
}

static inline bool at_symbol(const parser *p, const char *symbol) {
  const char *next = p->token.symbol;
  return next && *next == *symbol && strcmp(next, symbol) == 0;
}

static inline bool is_word(const tally_token *token, const char *word) {
  return token->kind == TALLY_TOKEN_NAME && tally_text_is(token->text, word);
}

static inline _Noreturn void expected(const parser *p, const char *what) {
  const tally_token *found = &p->token;
  if (found->kind == TALLY_TOKEN_END)
    TALLY_REJECT(p->compiler, found->place, "expected %s, but the text ends", what);
  if (found->kind == TALLY_TOKEN_BREAK && *found->text.start != ';')
    TALLY_REJECT(p->compiler, found->place, "expected %s, but the line ends", what);
  TALLY_REJECT(p->compiler, found->place, "expected %s, but found '%.*s'", what,
               TALLY_SHOW(found->text));
}

/* Appends an expression, after its operands, and returns its number. */
int32_t tally_parse_expression(parser *p);

/* Refuses the next token if it is `=`. */
void tally_reject_assignment(const parser *p);

void tally_add_statement(parser *p, tally_statement statement);

/* Parses all of the lexer's text. */
void tally_parse_statements(parser *p);

/* Parses what follows the word `use`. */
void tally_parse_use(parser *p);

#endif
