/* Tokens to a syntax tree.
 *
 * The tree is an array in which operands come before what uses them. Later stages walk it with a
 * loop, so that a sum of 100,000 terms needs no more stack than a sum of two. */
#ifndef TALLY_LANGUAGE_SYNTAX_H
#define TALLY_LANGUAGE_SYNTAX_H

#include "language/lexer.h"

enum { TALLY_MAX_ARGUMENTS = 4 };

/* A number, a name, an operator with its operands, or a call. */
typedef struct tally_expression {
  tally_token token;
  bool call;
  bool enclosed; /* in parentheses of its own */
  int32_t nargs; /* as written; only the first TALLY_MAX_ARGUMENTS are kept */
  int32_t arg[TALLY_MAX_ARGUMENTS];
  int32_t filter; /* the condition after `where` in a call, or -1 */
} tally_expression;

typedef enum tally_statement_kind {
  TALLY_DEFINITION, /* name = expression */
  TALLY_FILTER,     /* where expression */
  TALLY_KEY         /* one key of a `by` line: expression, or expression into expression */
} tally_statement_kind;

typedef struct tally_statement {
  tally_statement_kind kind;
  tally_token head;    /* the name; the word `where`; or a key, with all its text */
  int32_t first, last; /* its expressions; the last is the whole, or what follows `into` */
  int32_t key;         /* the whole of a key's expression */
} tally_statement;

typedef struct tally_syntax {
  tally_expression *expressions;
  int32_t nexpressions;
  tally_statement *statements;
  int32_t nstatements;
} tally_syntax;

tally_syntax tally_parse(tally_compiler *compiler, const char *text);

/* ---- syntax.c ---- */

bool tally_is_comparison(const tally_expression *expression);

/* Whether it is `&` or `|`, without parentheses. */
bool tally_is_bare_bitwise(const tally_expression *expression);

/* Refuses such an operand of a comparison. */
_Noreturn void tally_reject_bare_bitwise(tally_compiler *compiler, const tally_expression *bits);

/* Whether it calls min() or max() with several arguments. */
bool tally_is_pairwise_extreme(const tally_expression *expression);

/* Whether two statements have the same expression, however it is spaced or spelt. */
bool tally_same_expression(const tally_syntax *syntax, const tally_statement *a,
                           const tally_statement *b);

#endif
