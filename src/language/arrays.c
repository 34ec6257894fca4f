/* Lowers subscripts of array parameters, interp() and lookup() to lookups. */
#include "language/arrays.h"

#include "language/mixing.h"
#include "planner/arrays.h"

tally_term tally_array_term(tally_graph *graph, tally_op op, int32_t param) {
  return (tally_term){.node = tally_graph_array(graph, op, param), .type = TALLY_TERM_ARRAY};
}

static int ndims_of(const tally_graph *graph, int32_t array) {
  return tally_array_ndims(tally_graph_array_param(graph, array)->type);
}

static tally_type entry_type_of(const tally_graph *graph, int32_t array) {
  return tally_entry_type(tally_graph_array_param(graph, array)->type);
}

int32_t tally_array_argument(const tally_application *call, int argument, int ndims) {
  const tally_graph *graph = call->graph;
  const tally_term term = call->arg[argument];
  if (term.type != TALLY_TERM_ARRAY)
    TALLY_REJECT(graph->compiler, term.place, "argument %d of %.*s() must be an array parameter",
                 argument + 1, TALLY_SHOW(call->token->text));
  const int own = ndims_of(graph, term.node);
  if (own != ndims)
    TALLY_REJECT(graph->compiler, term.place,
                 "'%s' has %d dimension%s, and this %.*s() needs an array with %d",
                 tally_graph_array_param(graph, term.node)->name, own, own == 1 ? "" : "s",
                 TALLY_SHOW(call->token->text), ndims);
  return term.node;
}

/* The term for a lookup that gives one of the array's entries, or a weighted sum of them. */
static tally_term entry_term(tally_graph *graph, int32_t array, int kind, const int32_t *at) {
  const int32_t node = tally_graph_lookup(graph, array, kind, at);
  tally_term term = tally_term_of(graph, node);
  if (entry_type_of(graph, array) == TALLY_U64) term.type = TALLY_TERM_UNSIGNED;
  term.uses = TALLY_USES_ELEMENT;
  return term;
}

int32_t tally_nearest_real(tally_graph *graph, int32_t array, int32_t number) {
  return tally_as_real(graph, entry_term(graph, array, TALLY_LOOKUP_NEAREST, &number));
}

int32_t tally_count_at_most(tally_graph *graph, int32_t array, int32_t x) {
  return tally_graph_lookup(graph, array, TALLY_LOOKUP_COUNT, &x);
}

/* Only an element can read an array, since the host may be unable to. So a finished operand is
 * carried. `all` receives what it depends on. */
static int32_t operand_of(const tally_application *call, int argument, tally_term *all) {
  const tally_term operand = tally_carry(call->graph, call->arg[argument]);
  tally_depend(call->graph, all, &operand);
  return tally_as_real(call->graph, operand);
}

tally_term tally_apply_subscripts(const tally_application *call, tally_term array) {
  tally_graph *graph = call->graph;
  const int ndims = ndims_of(graph, array.node);
  if (call->nargs != ndims)
    TALLY_REJECT(graph->compiler, call->token->place, "'%.*s' takes %d subscript%s, not %d",
                 TALLY_SHOW(call->token->text), ndims, ndims == 1 ? "" : "s", call->nargs);
  int32_t at[TALLY_MAX_ARRAY_DIMS];
  tally_term all = {0};
  for (int d = 0; d < ndims; d++) {
    if (call->arg[d].type == TALLY_TERM_REAL)
      TALLY_REJECT(graph->compiler, call->arg[d].place,
                   "a subscript of '%.*s' is real, and must be an integer; use int(floor(x)), or "
                   "interp()",
                   TALLY_SHOW(call->token->text));
    at[d] = operand_of(call, d, &all);
  }
  tally_term term = entry_term(graph, array.node, TALLY_LOOKUP_SPLINE, at);
  tally_depend(graph, &term, &all);
  return term;
}

tally_term tally_apply_interp(const tally_application *call) {
  tally_graph *graph = call->graph;
  const int ndims = call->nargs - 2;
  const int32_t array = tally_array_argument(call, 0, ndims);
  const tally_term given = tally_as_number(graph, call->arg[1]);
  const int64_t order = graph->nodes[given.node].source;
  if (given.type == TALLY_TERM_REAL || !tally_graph_is_constant(graph, given.node) || order < 0 ||
      order > TALLY_MAX_SPLINE_ORDER)
    TALLY_REJECT(graph->compiler, given.place,
                 "the order in interp(array, order, ...) must be the constant 0, 1, 2 or 3");
  if (order && !tally_type_is_real(entry_type_of(graph, array)))
    TALLY_REJECT(graph->compiler, call->arg[0].place,
                 "'%s' holds integers, and interp() of an order above 0 needs an array of reals",
                 tally_graph_array_param(graph, array)->name);
  int32_t at[TALLY_MAX_ARRAY_DIMS];
  tally_term all = {0};
  for (int d = 0; d < ndims; d++) at[d] = operand_of(call, 2 + d, &all);
  tally_term term = entry_term(graph, array, TALLY_LOOKUP_SPLINE + (int)order, at);
  tally_depend(graph, &term, &all);
  return term;
}

/* Returns `one`, and requires that both arrays have the same extent, which is not 0. */
static int32_t requiring_a_table(const tally_application *call, int32_t one, int32_t xs,
                                 int32_t ys) {
  tally_graph *graph = call->graph;
  const int32_t extent = xs + TALLY_ARRAY_EXTENT;
  const int32_t same = tally_graph_binary(graph, TALLY_OP_IEQ, extent, ys + TALLY_ARRAY_EXTENT);
  const int32_t filled =
      tally_graph_binary(graph, TALLY_OP_ILT, tally_graph_integer(graph, 0), extent);
  return tally_graph_require(graph, one, tally_graph_binary(graph, TALLY_OP_AND, same, filled),
                             TALLY_TABLE_COMPLETE, call->token->place);
}

static int32_t on_line(tally_graph *graph, int32_t x, int32_t slope, int32_t x0, int32_t y0) {
  const int32_t run = tally_graph_binary(graph, TALLY_OP_SUB, x, x0);
  return tally_graph_binary(graph, TALLY_OP_ADD,
                            tally_graph_binary(graph, TALLY_OP_MUL, slope, run), y0);
}

static int32_t if_nan(tally_graph *graph, int32_t tested, int32_t then, int32_t otherwise) {
  return tally_graph_select(graph, tally_graph_unary(graph, TALLY_OP_ISNAN, tested), then,
                            otherwise);
}

/* The arithmetic is that of numpy.interp. Beyond either end, both neighbours are the same entry. */
tally_term tally_apply_lookup(const tally_application *call) {
  tally_graph *graph = call->graph;
  tally_term all = {0};
  const int32_t x = operand_of(call, 0, &all);
  const int32_t xs = tally_array_argument(call, 1, 1);
  const int32_t ys = tally_array_argument(call, 2, 1);
  const int32_t above = tally_count_at_most(graph, xs, x);
  const int32_t one = requiring_a_table(call, tally_graph_real(graph, 1), xs, ys);
  const int32_t below = tally_graph_binary(graph, TALLY_OP_SUB, above, one);
  const int32_t x0 = tally_nearest_real(graph, xs, below);
  const int32_t x1 = tally_nearest_real(graph, xs, above);
  const int32_t y0 = tally_nearest_real(graph, ys, below);
  const int32_t y1 = tally_nearest_real(graph, ys, above);
  const int32_t rise = tally_graph_binary(graph, TALLY_OP_SUB, y1, y0);
  const int32_t slope = tally_graph_binary(graph, TALLY_OP_DIV, rise,
                                           tally_graph_binary(graph, TALLY_OP_SUB, x1, x0));
  /* An infinite entry can make the line NaN from one side, or from both. */
  const int32_t from_below = on_line(graph, x, slope, x0, y0);
  const int32_t from_above = on_line(graph, x, slope, x1, y1);
  const int32_t level = tally_graph_binary(graph, TALLY_OP_EQ, y0, y1);
  const int32_t line =
      if_nan(graph, from_below, tally_graph_select(graph, level, y0, from_above), from_below);
  const int32_t past_x0 = tally_graph_binary(graph, TALLY_OP_LT, x0, x);
  const int32_t between = tally_graph_binary(graph, TALLY_OP_AND, past_x0,
                                             tally_graph_binary(graph, TALLY_OP_LT, x, x1));
  tally_term term =
      tally_term_of(graph, tally_graph_select(graph, between, line, if_nan(graph, x, x, y0)));
  term.uses = TALLY_USES_ELEMENT;
  tally_depend(graph, &term, &all);
  return term;
}
