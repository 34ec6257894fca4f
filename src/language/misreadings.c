/* Refuses two likely mistakes: `&` or `|` beside a comparison without parentheses, and an argument
 * of NumPy's in the place of a weight. It also refuses an unused min(a, b) or max(a, b), which was
 * probably meant as a reduction. */
#include "language/misreadings.h"

static bool is_mask(const tally_term *term) {
  return !(term->uses & (TALLY_USES_ELEMENT | TALLY_USES_REDUCTION));
}

/* Refuses a comparison whose left operand is a bare `&` or `|`, unless it clearly tests bits.
 * `flags & 3 != 3` and `a & b == 0` do, while `valid & k > 1` and `valid & k == 2` were meant to
 * join conditions. The parser checks the right operand. */
static void check_comparison(const tally_graph *graph, const tally_syntax *syntax,
                             const tally_term *terms, const tally_expression *comparison) {
  const tally_expression *bits = &syntax->expressions[comparison->arg[0]];
  if (!tally_is_bare_bitwise(bits)) return;
  const tally_term *a = &terms[bits->arg[0]];
  const tally_term *b = &terms[bits->arg[1]];
  const tally_term *other = &terms[comparison->arg[1]];
  const bool orders = *comparison->token.symbol == '<' || *comparison->token.symbol == '>';
  const bool zero =
      tally_graph_is_constant(graph, other->node) && !graph->nodes[other->node].source;
  const bool tests_bits = is_mask(a) || is_mask(b) || (!orders && (zero || !is_mask(other)));
  if (!tests_bits || a->type == TALLY_TERM_TRUTH || b->type == TALLY_TERM_TRUTH)
    tally_reject_bare_bitwise(graph->compiler, bits);
}

/* The place of the weight among the arguments of a reduction, or 0. */
static int32_t weight_argument(tally_text name) {
  for (const tally_function *f = tally_reductions; f->name; f++)
    if (f->weighted && tally_text_is(name, f->name)) return f->most - 1;
  return 0;
}

static void check_weight(const tally_graph *graph, const tally_syntax *syntax,
                         const tally_expression *call) {
  const int32_t place = weight_argument(call->token.text);
  if (!place || call->nargs != place + 1) return;
  const tally_expression *weight = &syntax->expressions[call->arg[place]];
  if (weight->passed) return;
  if (weight->token.symbol && weight->nargs == 1) weight = &syntax->expressions[weight->arg[0]];
  const tally_token *token = &weight->token;
  const bool literal = !token->symbol && token->kind != TALLY_TOKEN_NAME;
  if (literal || tally_text_is(token->text, "ddof") || tally_text_is(token->text, "axis"))
    TALLY_REJECT(
        graph->compiler, token->place,
        "this argument of %.*s() is a weight, not NumPy's ddof, ord or axis; leave it out, and "
        "for ddof=1 multiply a variance by count() / (count() - 1)",
        TALLY_SHOW(call->token.text));
}

void tally_check_application(const tally_graph *graph, const tally_syntax *syntax,
                             const tally_term *terms, const tally_expression *application) {
  if (application->call)
    check_weight(graph, syntax, application);
  else if (tally_is_comparison(application))
    check_comparison(graph, syntax, terms, application);
}

void tally_check_unused(const tally_graph *graph, const tally_syntax *syntax,
                        const tally_term *terms, const tally_statement *definition) {
  for (int32_t e = definition->last; e >= definition->first; e--) {
    const tally_token *call = &syntax->expressions[e].token;
    if (tally_is_pairwise_extreme(&syntax->expressions[e]) && terms[e].uses & TALLY_USES_ELEMENT)
      TALLY_REJECT(graph->compiler, call->place,
                   "'%.*s' is no output, and nothing uses it: %.*s() of two arguments is per "
                   "element; reduce it, as in %.*s(%.*s(a, b)), or start the name with _",
                   TALLY_SHOW(definition->head.text), TALLY_SHOW(call->text),
                   TALLY_SHOW(call->text), TALLY_SHOW(call->text));
  }
}
