/* Lowers spread keys. spread.h has the method. */
#include "language/spread.h"

#include "language/edges.h"
#include "language/overflow/guard.h"
#include "ops/deposits.h"

#include <assert.h>

static const tally_binning *linear_binning(const tally_application *call) {
  const tally_graph *graph = call->graph;
  const tally_term *bin = &call->arg[0];
  const int32_t number = tally_graph_find_binning(graph, bin->node);
  if (number == TALLY_NONE || !tally_is_varying(bin) || bin->uses & TALLY_USES_SPREAD)
    TALLY_REJECT(graph->compiler, bin->place,
                 "spread() takes a bin of a per-element value, or the name of one, as in "
                 "spread(bin(x, 0, 1, 100), 1)");
  const tally_binning *binning = &graph->binnings[number];
  if (binning->edges.spacing > TALLY_LINEAR)
    TALLY_REJECT(graph->compiler, bin->place,
                 "spread() needs bins of equal width; transform the value instead, as in "
                 "spread(bin(log10(x), -3, 3, 60), 1)");
  if (!binning->operands.bins)
    TALLY_REJECT(graph->compiler, bin->place, "spread() needs a constant number of bins");
  return binning;
}

static int64_t cells_of(const tally_binning *binning) {
  return tally_min(binning->operands.bins, INT64_MAX - 2) +
         INT64_C(2) * tally_outer_cells(binning->ends);
}

tally_term tally_apply_spread(const tally_application *call) {
  tally_graph *graph = call->graph;
  if (graph->elementwise)
    TALLY_REJECT(graph->compiler, call->token->place,
                 "spread() makes a key, and an elementwise plan has none");
  const tally_term given = tally_as_number(graph, call->arg[1]);
  const int64_t order = graph->nodes[given.node].source;
  if (given.type == TALLY_TERM_REAL || !tally_graph_is_constant(graph, given.node) || order < 0 ||
      order > TALLY_MAX_SPLINE_ORDER)
    TALLY_REJECT(graph->compiler, given.place,
                 "the order in spread(bin, order) must be the constant 0, 1, 2 or 3");
  if (order) tally_require_compound(graph);
  const tally_binning *binning = linear_binning(call);
  tally_term term = call->arg[0];
  term.bins = cells_of(binning);
  if (!order) return term;
  term.order = (int32_t)order;
  term.uses |= TALLY_USES_SPREAD;
  term.as_cell = NULL;
  return term;
}

/* ---- The key and the share at one offset ---- */

static int32_t with(tally_graph *graph, tally_op op, int32_t node, double constant) {
  return tally_graph_binary(graph, op, node, tally_graph_real(graph, constant));
}

static int32_t clamped(tally_graph *graph, int32_t node, double least, double greatest) {
  return with(graph, TALLY_OP_MIN, with(graph, TALLY_OP_MAX, node, least), greatest);
}

static int32_t less_periods(tally_graph *graph, int32_t node, double period) {
  const int32_t periods =
      tally_graph_unary(graph, TALLY_OP_FLOOR, with(graph, TALLY_OP_DIV, node, period));
  return tally_graph_binary(graph, TALLY_OP_SUB, node, with(graph, TALLY_OP_MUL, periods, period));
}

/* tally_spline_start, where the centre of bin k lies at coordinate k. A start far beyond the ends
 * is moved to one that gives the same shares to the same cells. */
static int32_t start_of(tally_graph *graph, const tally_binning *binning, int order) {
  const double bins = (double)binning->operands.bins;
  int32_t x = tally_graph_per_element(graph, binning->x);
  if (binning->ends == TALLY_ENDS_WRAP)
    x = tally_graph_wrap(graph, x, binning->bounds[0], binning->bounds[1]);
  const int32_t steps = tally_graph_binary(
      graph, TALLY_OP_MUL, tally_graph_binary(graph, TALLY_OP_SUB, x, binning->operands.lo),
      binning->operands.bins_per_unit);
  const int32_t start = with(graph, TALLY_OP_ADD, steps, tally_deposit_shift(order));
  if (tally_ends_drop(binning->ends) || binning->ends == TALLY_ENDS_WRAP) return start;
  return clamped(graph, start, -order, bins);
}

/* The node of bin(x, lo, hi, count), which a device finds in registers. */
static int32_t bin_of(tally_graph *graph, int32_t x, double lo, double hi, int64_t count,
                      tally_ends ends) {
  const int32_t nodes[] = {x, tally_graph_real(graph, lo), tally_graph_real(graph, hi),
                           tally_graph_integer(graph, count)};
  tally_application call = {graph, &(tally_token){.place = graph->place}, .ends = ends};
  for (; call.nargs < 4; call.nargs++)
    call.arg[call.nargs] = tally_term_of(graph, nodes[call.nargs]);
  return tally_apply_bin(&call).node;
}

/* The cell that takes the share of a point, which may lie beyond the ends: tally_deposit_cell. */
static int32_t key_of_point(tally_graph *graph, const tally_binning *binning, int32_t point) {
  const double bins = (double)binning->operands.bins;
  int32_t cell = point;
  if (binning->ends == TALLY_ENDS_CLAMP) cell = clamped(graph, point, 0, bins - 1);
  if (binning->ends == TALLY_ENDS_WRAP) cell = less_periods(graph, point, bins);
  if (binning->ends == TALLY_ENDS_OVERFLOW)
    cell = clamped(graph, with(graph, TALLY_OP_ADD, point, 1), 0, bins + 1);
  const int64_t count = cells_of(binning);
  tally_binning noted = *binning; /* so that a result remembers the parameters of the bounds */
  noted.node = bin_of(graph, cell, -0.5, (double)count - 0.5, count, TALLY_ENDS_DROP);
  tally_graph_note_binning(graph, noted);
  return noted.node;
}

static int32_t either_real(tally_graph *graph, int32_t condition, double a, double b) {
  const int32_t first = tally_graph_real(graph, a);
  return tally_graph_select(graph, condition, first, tally_graph_real(graph, b));
}

/* tally_spline_weight, for a `k` that is known only per call. It is written as a polynomial in that
 * function's `near`, so that the call chooses the coefficients, and no element has to choose. */
static int32_t weight_of(tally_graph *graph, int order, int32_t k, int32_t t) {
  /* By order, from the constant term on: for the outer two points, and for those between. */
  static const double outer[][4] = {[2] = {0, 0, 0.5}, [3] = {0, 0, 0, 1.0 / 6}};
  static const double inner[][4] = {[2] = {0.5, 1, -1}, [3] = {1.0 / 6, 0.5, 0.5, -0.5}};
  const int32_t before = with(graph, TALLY_OP_LE, k, 0.5 * order);
  const int32_t slope = either_real(graph, before, -1, 1);
  const int32_t intercept = either_real(graph, before, 1, 0);
  const int32_t near = tally_graph_binary(graph, TALLY_OP_ADD, intercept,
                                          tally_graph_binary(graph, TALLY_OP_MUL, slope, t));
  if (order == 1) return near;
  const int32_t first = with(graph, TALLY_OP_EQ, k, 0);
  const int32_t is_outer =
      tally_graph_binary(graph, TALLY_OP_OR, first, with(graph, TALLY_OP_EQ, k, order));
  int32_t sum = either_real(graph, is_outer, outer[order][order], inner[order][order]);
  for (int p = order - 1; p >= 0; p--) {
    const int32_t coefficient = either_real(graph, is_outer, outer[order][p], inner[order][p]);
    sum = tally_graph_binary(graph, TALLY_OP_ADD, coefficient,
                             tally_graph_binary(graph, TALLY_OP_MUL, sum, near));
  }
  return sum;
}

tally_staged_key tally_bind_spread_key(tally_graph *graph, const tally_syntax *syntax,
                                       const tally_statement *statement, tally_term key,
                                       const tally_term *count) {
  const tally_staging *s = graph->staging;
  tally_staged_key made = {tally_bind_key(graph, syntax, statement, key, count), key.node};
  if (made.key.count != key.bins)
    TALLY_REJECT(graph->compiler, count->place,
                 "a spread key has as many cells as its bin; leave out `into`");
  for (const tally_staged_key *held = s->keys; held < s->keys + s->nkeys; held++)
    if (held->written == key.node && held->key.order == key.order) return *held;

  const tally_binning binning = graph->binnings[tally_graph_find_binning(graph, key.node)];
  const int32_t offset = tally_hidden_param(graph, true);
  const int32_t start = start_of(graph, &binning, key.order);
  const int32_t first = tally_graph_unary(graph, TALLY_OP_FLOOR, start);
  made.share =
      weight_of(graph, key.order, offset, tally_graph_binary(graph, TALLY_OP_SUB, start, first));
  made.key.order = key.order;
  made.key.offset_param = (int32_t)graph->nodes[offset].source;
  made.key.bin.value = TALLY_NONE;
  key.node = key_of_point(graph, &binning, tally_graph_binary(graph, TALLY_OP_ADD, first, offset));
  made.key.node = tally_bind_key(graph, syntax, statement, key, count).node;
  return made;
}

/* ---- Reductions ---- */

/* The product of an element's shares along a table's spread keys, or TALLY_NONE if it has none. */
static int32_t share_in_table(tally_graph *graph, int32_t table) {
  int32_t share = TALLY_NONE;
  for (int32_t k = 0; table && k < graph->staging->tables[table].nkeys; k++) {
    const tally_staged_key *key = &graph->staging->keys[graph->staging->tables[table].keys[k]];
    if (!key->key.order) continue;
    share = share == TALLY_NONE ? key->share
                                : tally_graph_binary(graph, TALLY_OP_MUL, share, key->share);
  }
  return share;
}

tally_term tally_times_share(const tally_application *call, tally_term term) {
  tally_graph *graph = call->graph;
  return tally_term_of(graph, tally_graph_binary(graph, TALLY_OP_MUL, tally_as_real(graph, term),
                                                 call->share->node));
}

void tally_apply_share(tally_application *call, const tally_function *reduction, tally_term *room) {
  tally_graph *graph = call->graph;
  const int32_t share = share_in_table(graph, call->scope->table);
  if (share == TALLY_NONE) return;
  *room = tally_term_of(graph, share);
  call->share = room;
  if (reduction->shares) return;
  if (!reduction->weighted)
    TALLY_REJECT(
        graph->compiler, call->token->place,
        "%.*s() cannot take a share of an element, as a spread key asks; put it in a group "
        "by the same bin without spread()",
        TALLY_SHOW(call->token->text));
  tally_term *weight = &call->arg[reduction->most - 1];
  *weight = call->nargs == reduction->most ? tally_times_share(call, *weight) : *room;
  call->nargs = reduction->most;
}

/* ---- All offsets at once ---- */

/* Replaces a spread key with one that has `bin` operands, and whose node only says whether the
 * element reaches any cell. Returns false if its bounds vary by element, or if it is computed from
 * another bin, which may drop the element. */
static bool take_operands(tally_graph *graph, const tally_staged_key *staged, tally_plan_key *key) {
  const tally_binning binning = graph->binnings[tally_graph_find_binning(graph, staged->written)];
  if (!tally_graph_is_uniform(graph, binning.step) || graph->nodes[key->node].op != TALLY_OP_BIN)
    return false;
  const double limit = (double)binning.operands.bins + !tally_ends_drop(binning.ends);
  key->node = bin_of(graph, start_of(graph, &binning, key->order), -key->order, limit, 1,
                     TALLY_ENDS_HALF_OPEN);
  key->bin = binning.operands;
  key->bin.hi = binning.bounds[1]; /* not rounded for an f32 */
  key->bin.value = tally_graph_per_element(graph, binning.x);
  return true;
}

/* What a sum adds before it is multiplied by the share, or TALLY_NONE for any other accumulator. */
static int32_t unshared(tally_graph *graph, tally_node accumulator, int32_t share) {
  if (accumulator.source != TALLY_ADD || !accumulator.real) return TALLY_NONE;
  if (accumulator.arg[TALLY_VALUE] == share) return tally_graph_real(graph, 1);
  const tally_node *product = &graph->nodes[accumulator.arg[TALLY_VALUE]];
  assert(product->op == TALLY_OP_MUL && (product->arg[0] == share || product->arg[1] == share));
  return product->arg[product->arg[0] == share];
}

void tally_add_deposit(tally_graph *graph, tally_outputs outputs, const int32_t *renumbered,
                       int32_t count, tally_part *part) {
  const int32_t share = part->domain.over ? TALLY_NONE : share_in_table(graph, part->domain.table);
  if (share == TALLY_NONE || part->search) return;
  tally_charge_traversal(graph, graph->place);
  const tally_table *table = &graph->staging->tables[part->domain.table];
  for (int32_t k = 0; k < outputs.nkeys; k++)
    if (outputs.keys[k].order &&
        !take_operands(graph, &graph->staging->keys[table->keys[k]], &outputs.keys[k]))
      return;
  outputs.list = NULL;
  outputs.count = 0;
  for (int32_t n = 0; n < count; n++) {
    tally_node sum = graph->nodes[n];
    if (renumbered[n] == TALLY_NONE || sum.op != TALLY_OP_ACCUMULATOR) continue;
    sum.arg[TALLY_VALUE] = tally_graph_per_element(graph, unshared(graph, sum, share));
    if (sum.arg[TALLY_VALUE] == TALLY_NONE) return;
    /* A new accumulator, so that the states are in the part's order. */
    tally_add_unnamed_output(graph, &outputs,
                             tally_graph_reading(graph, TALLY_READ_TOTAL,
                                                 tally_graph_append(graph, sum), TALLY_NONE,
                                                 TALLY_NONE));
  }
  part->deposit.drop_keys = part->plan.drop_keys;
  tally_guard_create(graph, &outputs, tally_assemble(graph, outputs, &part->deposit),
                     &part->deposit);
  assert(part->deposit.state_words == part->plan.state_words);
}
