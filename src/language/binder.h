/* The state that bind.c, scopes.c and outputs.c share while they bind one text. */
#ifndef TALLY_LANGUAGE_BINDER_H
#define TALLY_LANGUAGE_BINDER_H

#include "language/mixing.h"

/* A REPEATED definition is the same as an earlier one, and is passed over. */
typedef enum progress { UNSEEN, WAITING, BOUND, REPEATED } progress;

typedef struct statement_state {
  progress progress;
  int32_t resume; /* its next expression to bind */
  bool used;      /* another statement refers to it */
  bool output;
  int32_t key; /* of a key in a compound plan: its number in the tally_staging */
  /* For tally_statement_reduces: how many of its expressions have been looked at, and the answer.
   */
  int32_t searched;
  bool reduces;
} statement_state;

/* What an expression is to a bin; see bin_arguments.c. */
typedef struct tally_bin_role {
  tally_ends word;               /* of a last argument that is no name, or else 0 */
  const tally_expression *count; /* of a bin with an array: what follows its key's `into` */
} tally_bin_role;

/* Names are numbered in the order columns, call parameters, block parameters, statements. */
typedef struct binder {
  tally_compiler *compiler;
  tally_graph *graph;
  const tally_schema *schema; /* the caller's, without hidden names */
  const tally_syntax *syntax;
  tally_names names;
  int32_t first_param, first_block_param, first_statement;
  tally_term *terms;         /* per expression */
  statement_state *states;   /* per statement */
  int32_t *waiting;          /* a stack of statements */
  tally_scope *scopes;       /* per group */
  bool *scoped;              /* per group: whether its scope is up to date */
  tally_bin_role *bin_roles; /* per expression */
  tally_outputs outputs;
} binder;

/* ---- bind.c ---- */

/* Binds a statement and, first, whatever it needs. */
void tally_bind_statement(binder *b, int32_t wanted);

/* The definition that an expression names, or TALLY_NONE. */
int32_t tally_definition_named(const binder *b, const tally_expression *expression);

/* ---- bin_arguments.c ---- */

/* Sets `bin_roles`, once all names are declared. */
void tally_find_bin_roles(binder *b);

/* If the expression calls a bin, fills in the application's `ends` and `items`. */
void tally_take_bin_arguments(const binder *b, const tally_expression *expression,
                              tally_application *call);

/* ---- scopes.c ---- */

/* Whether a statement has a reduction, in itself or in a definition that it uses. */
bool tally_statement_reduces(const binder *b, int32_t statement);

/* Binds the `where` and `by` statements that must come before any definition. */
void tally_bind_headings(binder *b);

/* Records a filter or a key whose expressions have been bound. */
void tally_conclude_heading(binder *b, int32_t statement);

/* A filter or a key, of this group or of one around it, that is not bound yet; or TALLY_NONE. */
int32_t tally_unbound_heading(const binder *b, int32_t group);

/* The scope of a group. While it has an unbound heading, that of the group around that heading. */
const tally_scope *tally_scope_of(const binder *b, int32_t group);

/* ---- outputs.c ---- */

/* Decides whether a definition whose expressions have been bound is an output. */
void tally_conclude_definition(const binder *b, int32_t statement);

void tally_add_output(binder *b, int32_t statement);

/* Refuses definitions that were probably meant as outputs, and a plan that has none. */
void tally_check_outputs(const binder *b);

#endif
