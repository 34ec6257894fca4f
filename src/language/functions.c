/* Finds the function that a call names, and lowers those that are built from several operations. */
#include "language/arrays.h"
#include "language/edges.h"
#include "language/spread.h"

static tally_term apply_if(const tally_application *call) {
  tally_graph *graph = call->graph;
  const tally_term condition = tally_as_condition(graph, call->arg[0]);
  if (tally_is_unsigned(call->arg[1]) && tally_is_unsigned(call->arg[2]))
    return tally_select_integers(graph, condition.node, call->arg[1], call->arg[2]);
  const tally_term a = tally_as_operand(graph, call->arg[1]);
  const tally_term b = tally_as_operand(graph, call->arg[2]);
  if (a.type == TALLY_TERM_REAL || b.type == TALLY_TERM_REAL) {
    const int32_t first = tally_as_real(graph, a);
    return tally_term_of(graph,
                         tally_graph_select(graph, condition.node, first, tally_as_real(graph, b)));
  }
  return tally_select_integers(graph, condition.node, a, b);
}

static tally_term coordinate(const tally_application *call, tally_op op, unsigned uses) {
  tally_graph *graph = call->graph;
  const tally_term argument = tally_as_number(graph, call->arg[0]);
  const int64_t dimension = graph->nodes[argument.node].source;
  if (argument.type == TALLY_TERM_REAL || !tally_graph_is_constant(graph, argument.node) ||
      dimension < 0 || dimension >= graph->schema->ndims)
    TALLY_REJECT(graph->compiler, argument.place,
                 "the dimension in %.*s() must be a constant integer from 0 to %d",
                 TALLY_SHOW(call->token->text), graph->schema->ndims - 1);
  tally_term term = tally_term_of(graph, tally_graph_leaf(graph, op, false, dimension));
  term.uses = uses;
  return term;
}

static tally_term apply_index(const tally_application *call) {
  return coordinate(call, TALLY_OP_INDEX, TALLY_USES_ELEMENT);
}

static tally_term apply_lo(const tally_application *call) {
  return coordinate(call, TALLY_OP_LO, TALLY_USES_BLOCK);
}

static tally_term apply_hi(const tally_application *call) {
  return coordinate(call, TALLY_OP_HI, TALLY_USES_BLOCK);
}

static tally_term apply_share(const tally_application *call) {
  tally_term term =
      tally_term_of(call->graph, tally_graph_leaf(call->graph, TALLY_OP_SHARE, true, 0));
  term.uses = TALLY_USES_BLOCK;
  return term;
}

static tally_term apply_fabs(const tally_application *call) {
  tally_graph *graph = call->graph;
  return tally_term_of(graph,
                       tally_graph_unary(graph, TALLY_OP_ABS, tally_as_real(graph, call->arg[0])));
}

static tally_term apply_row(const tally_application *call) {
  return tally_apply_table(call, call->token->text);
}

// clang-format off
static const tally_function composites[] = {
    {"if", 3, 3, apply_if},
    {"pow", 2, 2, tally_apply_power},
    {"bin", 2, 4, tally_apply_bin, .unmixed = true},
    {"logbin", 4, 4, tally_apply_logbin, .unmixed = true},
    {"spread", 2, 2, tally_apply_spread, .unmixed = true},
    {"centre", 1, 1, tally_apply_centre, .unmixed = true},
    {"center", 1, 1, tally_apply_centre, .unmixed = true},
    {"width", 1, 1, tally_apply_width, .unmixed = true},
    {"cumsum", 1, 1, tally_apply_cumsum, .unmixed = true},
    {"index", 1, 1, apply_index},
    {"lo", 1, 1, apply_lo},
    {"hi", 1, 1, apply_hi},
    {"share", 0, 0, apply_share},
    {"at", 2, 2, tally_apply_at, .unmixed = true},
    {"fabs", 1, 1, apply_fabs},
    {"interp", 3, 5, tally_apply_interp, .unmixed = true},
    {"lookup", 3, 3, tally_apply_lookup, .unmixed = true},
    {NULL}};
// clang-format on

/* The search for a function. It notes the numbers of arguments that functions of this name take,
 * for the message if none fits. */
typedef struct search {
  const tally_application *call;
  int32_t fewest, most;
} search;

static bool fits(search *s, const char *name, int32_t fewest, int32_t most) {
  if (!tally_text_is(s->call->token->text, name)) return false;
  if (fewest < s->fewest) s->fewest = fewest;
  if (most > s->most) s->most = most;
  return s->call->nargs >= fewest && s->call->nargs <= most;
}

static const tally_function *find_in(search *s, const tally_function *list) {
  for (; list->name; list++)
    if (fits(s, list->name, list->fewest, list->most)) return list;
  return NULL;
}

static bool find_in_table(search *s) {
  for (const tally_op_info *row = tally_op_table; row < tally_op_table + TALLY_NOPS; row++)
    if (fits(s, row->spelling, row->arity, row->arity)) return true;
  return false;
}

bool tally_calls_reduction(const tally_expression *expression) {
  if (!expression->call) return false;
  const tally_application call = {.token = &expression->token, .nargs = expression->nargs};
  return find_in(&(search){&call}, tally_reductions) || tally_text_is(call.token->text, "cumsum");
}

bool tally_is_function(tally_text name) {
  const tally_application call = {.token = &(tally_token){.text = name}, .nargs = TALLY_NONE};
  search s = {&call, INT32_MAX, 0};
  (void)(find_in(&s, tally_reductions) || find_in(&s, composites) || find_in_table(&s));
  return s.fewest <= s.most;
}

static tally_advice nearest_function(tally_text wanted) {
  tally_nearest nearest = {.wanted = wanted};
  for (const tally_function *f = tally_reductions; f->name; f++)
    tally_nearest_offer(&nearest, tally_text_of(f->name));
  for (const tally_function *f = composites; f->name; f++)
    tally_nearest_offer(&nearest, tally_text_of(f->name));
  for (int op = 0; op < TALLY_NOPS; op++) {
    const tally_text spelling = tally_text_of(tally_op_table[op].spelling);
    if (tally_is_name(spelling)) tally_nearest_offer(&nearest, spelling);
  }
  return tally_nearest_advice(&nearest, "the manual's page on the plan language lists them all");
}

static _Noreturn void reject_call(const search *s) {
  tally_compiler *compiler = s->call->graph->compiler;
  const tally_token *name = s->call->token;
  if (s->fewest > s->most) {
    const char *synonym = tally_synonym(name->text);
    if (synonym)
      TALLY_REJECT(compiler, name->place, "unknown function '%.*s'; did you mean '%s'?",
                   TALLY_SHOW(name->text), synonym);
    TALLY_REJECT(compiler, name->place, "unknown function '%.*s'; %s", TALLY_SHOW(name->text),
                 nearest_function(name->text).text);
  }
  if (s->fewest == s->most)
    TALLY_REJECT(compiler, name->place, "%.*s() takes %d argument%s, not %d",
                 TALLY_SHOW(name->text), s->most, s->most == 1 ? "" : "s", s->call->nargs);
  TALLY_REJECT(compiler, name->place, "%.*s() takes %d %s %d arguments, not %d",
               TALLY_SHOW(name->text), s->fewest, s->most > s->fewest + 1 ? "to" : "or", s->most,
               s->call->nargs);
}

tally_term tally_apply_function(const tally_application *call) {
  search s = {call, INT32_MAX, 0};
  const tally_function *reduction = find_in(&s, tally_reductions);
  if (reduction) return tally_apply_reduction(call, reduction);
  const tally_function *composite = find_in(&s, composites);
  if (!composite && !find_in_table(&s)) reject_call(&s);
  if (call->filter)
    TALLY_REJECT(call->graph->compiler, call->filter->place,
                 "only a reduction takes `where`, and this %.*s() is not one",
                 TALLY_SHOW(call->token->text));
  if (composite && composite->unmixed) return composite->apply(call);
  return tally_apply_mixed(call, composite ? composite->apply : apply_row);
}
