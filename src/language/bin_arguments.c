/* The arguments of bin() and logbin() that are no numbers: the word for the ends, a list of edges,
 * and the count that `into` gives to an array of edges. */
#include "language/binder.h"
#include "ops/arrays.h"

static const char *const words[TALLY_NENDS] = {
    [TALLY_ENDS_HALF_OPEN] = "half_open",
    [TALLY_ENDS_CLAMP] = "clamp",
    [TALLY_ENDS_OVERFLOW] = "overflow",
    [TALLY_ENDS_WRAP] = "wrap",
};

static tally_ends ends_named(const tally_expression *expression) {
  for (tally_ends ends = TALLY_ENDS_HALF_OPEN; ends < TALLY_NENDS; ends++)
    if (tally_is_bare_name(expression) && tally_text_is(expression->token.text, words[ends]))
      return ends;
  return TALLY_ENDS_DROP;
}

static bool calls_bin(const tally_expression *expression) {
  const tally_text name = expression->token.text;
  return expression->call && expression->nargs >= 2 && expression->nargs <= 5 &&
         (tally_text_is(name, "bin") || tally_text_is(name, "logbin"));
}

static bool names_array(const binder *b, const tally_expression *expression) {
  const int32_t param = tally_names_find(&b->names, expression->token.text) - b->first_param;
  return tally_is_bare_name(expression) && param >= 0 && param < b->schema->nparams &&
         tally_array_ndims(b->schema->params[param].type);
}

/* In bin(x, lo, hi, wrap), `wrap` is a name like any other. */
static void find_word(const binder *b, const tally_expression *call) {
  const tally_expression *expressions = b->syntax->expressions;
  const int32_t last = call->arg[call->nargs - 1];
  if (call->nargs == 2 || (call->nargs == 4 && !names_array(b, &expressions[call->arg[1]]))) return;
  b->bin_roles[last].word = ends_named(&expressions[last]);
  if (call->nargs > 3 && !b->bin_roles[last].word)
    TALLY_REJECT(b->compiler, expressions[last].token.place,
                 "the last argument of this %.*s() says how to treat the ends, and must be "
                 "half_open, clamp, overflow or wrap",
                 TALLY_SHOW(call->token.text));
}

/* Only a count that is a number or a name can be bound before its key is. */
static void find_count(const binder *b, const tally_statement *key) {
  const tally_expression *expressions = b->syntax->expressions;
  const int32_t definition = tally_definition_named(b, &expressions[key->key]);
  const int32_t bin = definition == TALLY_NONE ? key->key : b->syntax->statements[definition].last;
  const tally_expression *count = &expressions[key->last];
  if (calls_bin(&expressions[bin]) && names_array(b, &expressions[expressions[bin].arg[1]]) &&
      !count->call && !count->nargs)
    b->bin_roles[bin].count = count;
}

void tally_find_bin_roles(binder *b) {
  const tally_syntax *syntax = b->syntax;
  b->bin_roles = TALLY_SCRATCH(b->compiler, tally_bin_role, syntax->nexpressions);
  for (int32_t e = 0; e < syntax->nexpressions; e++)
    if (calls_bin(&syntax->expressions[e])) find_word(b, &syntax->expressions[e]);
  for (int32_t s = 0; s < syntax->nstatements; s++) {
    const tally_statement *statement = &syntax->statements[s];
    if (statement->kind == TALLY_KEY && statement->key != statement->last) find_count(b, statement);
  }
}

static void take_items(const binder *b, const tally_expression *list, tally_application *call) {
  const tally_expression *expressions = b->syntax->expressions;
  call->nitems = 1;
  for (const tally_expression *link = list; link->nargs > 1; link = &expressions[link->arg[0]])
    call->nitems++;
  tally_term *items = TALLY_SCRATCH(b->compiler, tally_term, call->nitems);
  for (int32_t k = call->nitems - 1; k >= 0; k--, list = &expressions[list->arg[0]])
    items[k] = b->terms[list->arg[list->nargs - 1]];
  call->items = items;
}

void tally_take_bin_arguments(const binder *b, const tally_expression *expression,
                              tally_application *call) {
  if (!calls_bin(expression)) return;
  const tally_term *last = &call->arg[call->nargs - 1];
  if (last->type == TALLY_TERM_WORD && call->nargs > 2) {
    call->ends = b->bin_roles[expression->arg[call->nargs - 1]].word;
    call->nargs--;
  }
  if (call->arg[1].type == TALLY_TERM_LIST)
    take_items(b, &b->syntax->expressions[call->arg[1].list], call);
}
