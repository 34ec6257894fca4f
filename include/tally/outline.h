/* The syntax of a plan's text, for bindings that must know which names it uses before they have a
 * schema. Applications need none of it, and tally.h does not include it. */
#ifndef TALLY_OUTLINE_H
#define TALLY_OUTLINE_H

#include "tally/core.h"

TALLY_BEGIN_DECLARATIONS

typedef enum tally_outline_kind {
  /* Expressions */
  TALLY_OUTLINE_NUMBER = 0,
  TALLY_OUTLINE_NAME = 1,
  TALLY_OUTLINE_SUBSCRIPT = 2, /* name[a, b] */
  TALLY_OUTLINE_OPERATOR = 3,
  TALLY_OUTLINE_LIST = 4, /* its last operand is its last item; any before is the list so far */
  TALLY_OUTLINE_FUNCTION = 5,
  TALLY_OUTLINE_REDUCTION = 6, /* also at() and cumsum() */
  /* Statements */
  TALLY_OUTLINE_DEFINITION = 7,
  TALLY_OUTLINE_WHERE = 8,
  TALLY_OUTLINE_KEY = 9 /* one key of a `by`; a second operand is what follows `into` */
} tally_outline_kind;

/* An expression or a statement. Items are numbered from 0 in the order in which they are given. */
typedef struct tally_outline_item {
  tally_outline_kind kind;
  /* A name, a number, or an operator in its one spelling, with no null character after it. A name
   * that is private to a preset has a colon in it. */
  const char *text;
  int32_t length;
  int32_t line, column;
  int32_t enclosed; /* nonzero if it has parentheses of its own, or is a function's argument */
  int32_t noperands;
  const int32_t *operands; /* earlier items */
  int32_t filter;          /* the item after `where` in a call, or -1 */
  /* Of a statement: the group that it stands in, and the one whose braces follow it. Groups are
   * numbered from 1, and 0 is none. */
  int32_t group, opens;
  int64_t reserved[2];
} tally_outline_item;

/* The item is valid until this returns. Returning nonzero fails the call. */
typedef int (*tally_outline_visitor)(void *user, const tally_outline_item *item);

/* Parses `text`, and expands its functions and presets. It then visits all the expressions, and
 * last the statements in the order of the text. Only mistakes of syntax are found. */
tally_status tally_outline(const char *text, tally_outline_visitor visit, void *user,
                           tally_error *error);

TALLY_END_DECLARATIONS

#endif
