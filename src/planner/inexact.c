/* The errors for operations that exact mode cannot make reproducible. */
#include "planner/inexact.h"

void tally_refuse_inexact(const tally_graph *graph, int32_t node) {
  const tally_node *n = &graph->nodes[node];
  const tally_place place = graph->places[node];
  if (n->op == TALLY_OP_ACCUMULATOR && n->source == TALLY_PRODUCT)
    TALLY_REJECT(graph->compiler, place,
                 "prod() is not available in exact mode, since its rounding depends on the order");
  if (n->op == TALLY_OP_POW)
    TALLY_REJECT(graph->compiler, place,
                 "pow() or ^ with a real exponent differs by platform, so exact mode takes it only "
                 "on finished results; use sqrt() or an integer exponent, or pass the values in");
  if (tally_op_varies(n->op) && n->source != TALLY_ESTIMATE)
    TALLY_REJECT(graph->compiler, place,
                 "%s() differs by platform, so exact mode takes it only on finished results; pass "
                 "its values as a column or a parameter",
                 tally_op_table[n->op].spelling);
}
