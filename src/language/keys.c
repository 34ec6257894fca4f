/* The keys of a `by` line. */
#include "language/mixing.h"

/* Messages quote no more of a key than this. */
enum { QUOTED_BYTES = 64 };

static int64_t count_of(tally_graph *graph, const tally_token *head, tally_term key,
                        const tally_term *count) {
  if (!count) {
    if (key.bins > 0) return key.bins;
    if (key.type == TALLY_TERM_TRUTH) return 2;
    TALLY_REJECT(graph->compiler, head->place,
                 "the key '%.*s' needs a constant count, as in by species into 3",
                 TALLY_SHOW(head->text));
  }
  const tally_term n = tally_as_number(graph, *count);
  if (n.type == TALLY_TERM_REAL || !tally_graph_is_constant(graph, n.node) ||
      graph->nodes[n.node].source < 1)
    TALLY_REJECT(graph->compiler, count->place,
                 "the count after `into` must be a constant, positive integer");
  return graph->nodes[n.node].source;
}

/* Makes a key that is computed from bins, such as 10 * bin(x, ...) + bin(y, ...), drop the elements
 * outside any of them. It becomes -1 where `outside` is negative. A key that is negative for
 * another reason must stay an error, so its sign bit is cleared, which makes it too large.
 * tally_key_as_written undoes that for the message. */
static int32_t dropping(tally_graph *graph, int32_t key, int32_t outside) {
  if (outside == TALLY_NONE || outside == key) return key;
  const int32_t sign =
      tally_graph_binary(graph, TALLY_OP_ILT, outside, tally_graph_integer(graph, 0));
  /* Without its sign bit, a key near INT64_MIN would be small enough to be in range. The IMAX also
   * makes overflow in the key a fault, which the AND alone would hide. */
  if (graph->bounds[key].lo < INT64_MIN / 2 || graph->bounds[key].wraps)
    key = tally_graph_binary(graph, TALLY_OP_IMAX, key, tally_graph_integer(graph, INT64_MIN / 2));
  const int32_t kept =
      tally_graph_binary(graph, TALLY_OP_AND, key, tally_graph_integer(graph, INT64_MAX));
  return tally_graph_select(graph, sign, tally_graph_integer(graph, -1), kept);
}

static const char *quoted(tally_compiler *compiler, tally_text text) {
  const int32_t length = text.length < QUOTED_BYTES ? text.length : QUOTED_BYTES;
  return tally_compiler_check(compiler, tally_arena_text(&compiler->arena, text.start, length));
}

/* A bin that is written in place goes by the name of what it bins. */
static const char *name_of(tally_compiler *compiler, const tally_syntax *syntax,
                           const tally_statement *statement, bool is_bin) {
  const tally_expression *named = &syntax->expressions[statement->key];
  if (is_bin && named->call && tally_text_is(named->token.text, "spread"))
    named = &syntax->expressions[named->arg[0]];
  if (is_bin && named->call) named = &syntax->expressions[named->arg[0]];
  const tally_text text = tally_is_bare_name(named) ? named->token.text : statement->head.text;
  return tally_compiler_check(compiler,
                              tally_arena_text(&compiler->arena, text.start, text.length));
}

tally_plan_key tally_bind_key(tally_graph *graph, const tally_syntax *syntax,
                              const tally_statement *statement, tally_term key,
                              const tally_term *count) {
  tally_compiler *compiler = graph->compiler;
  const tally_token *head = &statement->head;
  key = tally_as_number(graph, key);
  if (key.type == TALLY_TERM_REAL)
    TALLY_REJECT(compiler, head->place,
                 "the key '%.*s' is real, and must be an integer; use bin(x, lo, hi, n) or int(x)",
                 TALLY_SHOW(head->text));
  const int32_t outside = tally_outside_bins(graph, key.node);
  const int32_t binning = tally_graph_find_binning(graph, key.node);
  tally_plan_key made = {dropping(graph, key.node, outside),
                         key.bins != 0 || outside != TALLY_NONE,
                         count_of(graph, head, key, count),
                         quoted(compiler, head->text),
                         key.type == TALLY_TERM_UNSIGNED,
                         .name = name_of(compiler, syntax, statement, key.bins != 0)};
  if (binning == TALLY_NONE) return made;
  made.edges = graph->binnings[binning].edges;
  made.ends = graph->binnings[binning].ends;
  return made;
}
