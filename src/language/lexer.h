/* Text to tokens. */
#ifndef TALLY_LANGUAGE_LEXER_H
#define TALLY_LANGUAGE_LEXER_H

#include "base/names.h"
#include "ops/word.h"
#include "planner/compiler.h"

typedef enum tally_token_kind {
  TALLY_TOKEN_END,
  TALLY_TOKEN_BREAK, /* a `;`, or line breaks that end a statement */
  TALLY_TOKEN_NAME,  /* also `where`, `by` and `into`, which are keywords only in their places */
  TALLY_TOKEN_INTEGER,
  TALLY_TOKEN_HUGE, /* an integer that needs all 64 bits */
  TALLY_TOKEN_REAL,
  TALLY_TOKEN_SYMBOL
} tally_token_kind;

typedef struct tally_token {
  tally_token_kind kind;
  tally_place place;
  tally_text text;
  const char *symbol; /* its one canonical spelling: "**" for `^`, "and" for `&&`, and so on */
  tally_word number;
} tally_token;

typedef struct tally_lexer {
  tally_compiler *compiler;
  const char *next;
  tally_place place;      /* of `next` */
  int32_t open;           /* parentheses and brackets */
  bool unfinished;        /* the last token was an operator, so its line goes on */
  int32_t joined;         /* the last line that went on from such a one, or 0 */
  tally_place only_place; /* if set, that of every token: where the text was asked for */
} tally_lexer;

tally_lexer tally_lexer_start(tally_compiler *compiler, const char *text);
void tally_lexer_next(tally_lexer *lexer, tally_token *token);

/* Whether the text would be read as one name. */
bool tally_is_name(tally_text text);

#endif
