/* Tokens to a syntax tree.
 *
 * The tree is an array in which operands come before what uses them. Later stages walk it with a
 * loop, so that a sum of 100,000 terms needs no more stack than a sum of two. */
#ifndef TALLY_LANGUAGE_SYNTAX_H
#define TALLY_LANGUAGE_SYNTAX_H

#include "language/lexer.h"

enum { TALLY_MAX_ARGUMENTS = TALLY_MAX_DIMS };

/* A number, a name, an operator with its operands, a call, or a subscript. A list is a chain of the
 * operator "[": its last operand is its last item, and any operand before is the list so far. */
typedef struct tally_expression {
  tally_token token;
  bool call;
  bool subscript; /* name[a, b]: the token is the name */
  bool enclosed;  /* in parentheses of its own */
  bool passed;    /* it is an argument of a function that the plan defines */
  int32_t nargs;  /* as written; only the first TALLY_MAX_ARGUMENTS are kept */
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
  int32_t group;       /* the innermost one that it stands in */
  int32_t opens;       /* the group whose braces follow a filter or a key, or 0 */
} tally_statement;

/* A `where` or a `by` with braces. Group 0 is the whole text. */
typedef struct tally_group {
  int32_t parent;
  int32_t first, count; /* the statements before its brace: one filter, or its keys */
} tally_group;

/* name(a, b) = expression */
typedef struct tally_defined_function {
  tally_token name;
  tally_text arguments[TALLY_MAX_ARGUMENTS];
  int32_t nargs;
  int32_t first, last; /* its expressions */
} tally_defined_function;

typedef struct tally_syntax {
  tally_expression *expressions;
  int32_t nexpressions;
  tally_statement *statements;
  int32_t nstatements;
  tally_group *groups;
  int32_t ngroups;
  tally_defined_function *functions;
  int32_t nfunctions;
} tally_syntax;

tally_syntax tally_parse(tally_compiler *compiler, const char *text);

/* ---- expand.c ---- */

/* Replaces each call of a function that the text defines with that function's expression. */
tally_syntax tally_expand(tally_compiler *compiler, const tally_syntax *syntax);

/* ---- syntax.c ---- */

static inline bool tally_is_list(const tally_expression *expression) {
  return expression->token.symbol && *expression->token.symbol == '[';
}

/* Whether it is a name alone, with no arguments or subscripts. */
static inline bool tally_is_bare_name(const tally_expression *expression) {
  return expression->token.kind == TALLY_TOKEN_NAME && !expression->call && !expression->subscript;
}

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
