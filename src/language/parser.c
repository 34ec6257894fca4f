/* Parses an expression by operator precedence. Operators that wait for an operand are kept on a
 * stack in the arena, so deep nesting cannot overflow the thread's stack. */
#include "language/parser.h"

#include <string.h>

/* The precedences, which are Python's, from the loosest. */
typedef enum precedence {
  NO_OPERATOR,
  OR,
  AND,
  NOT,
  COMPARISON,
  BIT_OR,
  BIT_AND,
  SHIFT,
  SUM,
  PRODUCT,
  SIGN,
  POWER
} precedence;

enum { NO_EXPRESSION = -1 };

typedef enum waiter_kind {
  PREFIX,
  INFIX,
  CHAIN,
  PARENTHESES,
  ARGUMENT,
  FILTER,
  SUBSCRIPT,
  ITEM
} waiter_kind;

/* An operator, a parenthesis or a call whose next operand is being parsed. */
typedef struct tally_waiter {
  waiter_kind kind;
  precedence loosest;    /* an operator that is looser still ends the operand */
  tally_expression made; /* so far */
  int32_t chain;         /* of comparisons: the links before this one, or NO_EXPRESSION */
  tally_place opened;    /* its parenthesis */
} waiter;

static precedence binary_precedence(const parser *p) {
  static const struct {
    const char *symbol;
    precedence binds;
  } operators[] = {{"+", SUM},         {"-", SUM},         {"*", PRODUCT},     {"/", PRODUCT},
                   {"%", PRODUCT},     {"**", POWER},      {"<", COMPARISON},  {">", COMPARISON},
                   {"<=", COMPARISON}, {">=", COMPARISON}, {"==", COMPARISON}, {"!=", COMPARISON},
                   {"and", AND},       {"or", OR},         {"&", BIT_AND},     {"|", BIT_OR},
                   {"<<", SHIFT},      {">>", SHIFT}};
  for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
    if (at_symbol(p, operators[i].symbol)) return operators[i].binds;
  return NO_OPERATOR;
}

static int32_t emit(parser *p, tally_expression expression) {
  tally_syntax *syntax = &p->syntax;
  TALLY_GROW(p->compiler, syntax->expressions, syntax->nexpressions);
  syntax->expressions[syntax->nexpressions] = expression;
  return syntax->nexpressions++;
}

static int32_t emit_operator(parser *p, tally_token token, int32_t nargs, int32_t a, int32_t b) {
  return emit(p, (tally_expression){
                     .token = token, .nargs = nargs, .arg = {a, b}, .filter = NO_EXPRESSION});
}

static void nest(const parser *p, int32_t *depth, tally_place place) {
  if (++*depth > TALLY_MAX_NESTING)
    tally_compiler_fail(p->compiler, TALLY_ERROR_LIMIT, place,
                        "nesting is deeper than the limit of %d; name some of the inner values",
                        TALLY_MAX_NESTING);
}

static tally_place open_parenthesis(parser *p) {
  nest(p, &p->parentheses, p->token.place);
  return take(p).place;
}

void tally_reject_assignment(const parser *p) {
  if (!at_symbol(p, "=")) return;
  const char *remedy = "to compare, write '=='";
  if (p->depth && p->waiters[p->depth - 1].kind == ARGUMENT)
    remedy = "functions take no named arguments, and '==' compares";
  if (p->token.place.line == p->lexer.joined)
    remedy = "the line before ends in an operator, so this one goes on from it";
  TALLY_REJECT(p->compiler, p->token.place, "unexpected '='; %s", remedy);
}

/* `pair` is "()" or "[]". */
static void close_parenthesis(parser *p, tally_place opened, const char *pair) {
  const bool same_line = p->token.place.line == opened.line;
  if (same_line) tally_reject_assignment(p);
  if (!at_symbol(p, pair + 1)) {
    if (same_line && p->token.kind != TALLY_TOKEN_END)
      expected(p, *pair == '(' ? "an operator or ')'" : "an operator, ',' or ']'");
    if (p->token.kind == TALLY_TOKEN_END)
      TALLY_REJECT(p->compiler, opened, "this '%c' has no matching '%c'", pair[0], pair[1]);
    TALLY_REJECT(
        p->compiler, p->token.place,
        "expected an operator, or '%c' for the '%c' at line %d, column %d, but found '%.*s'",
        pair[1], pair[0], opened.line, opened.column, TALLY_SHOW(p->token.text));
  }
  p->parentheses--;
  take(p);
}

/* Whether `where`, at the start of the arguments, begins a filter and does not name a column. */
static bool at_bare_filter(const parser *p) {
  if (!is_word(&p->token, "where")) return false;
  parser ahead = *p;
  take(&ahead);
  return !ahead.token.symbol || at_symbol(&ahead, "(") || at_symbol(&ahead, "not") ||
         at_symbol(&ahead, "-") || at_symbol(&ahead, "+");
}

static waiter *push(parser *p, waiter_kind kind, precedence loosest, tally_token token) {
  if (p->depth == p->room) {
    TALLY_GROW(p->compiler, p->waiters, p->room);
    p->room++;
  }
  p->waiters[p->depth] =
      (waiter){kind, loosest, {.token = token, .filter = NO_EXPRESSION}, NO_EXPRESSION};
  return &p->waiters[p->depth++];
}

static void add_operand(tally_expression *expression, int32_t operand) {
  if (expression->nargs < TALLY_MAX_ARGUMENTS) expression->arg[expression->nargs] = operand;
  expression->nargs++;
}

static int32_t pop(parser *p) { return emit(p, p->waiters[--p->depth].made); }

static precedence loosest_allowed(const parser *p) {
  return p->depth ? p->waiters[p->depth - 1].loosest : OR;
}

/* The functions that return an expression return NO_EXPRESSION if an operand must follow. */

static int32_t close_call(parser *p, waiter *call) {
  if (call->kind == ARGUMENT && is_word(&p->token, "where")) {
    take(p);
    call->kind = FILTER;
    return NO_EXPRESSION;
  }
  close_parenthesis(p, call->opened, "()");
  return pop(p);
}

static int32_t open_call(parser *p, tally_token name) {
  waiter *call = push(p, ARGUMENT, OR, name);
  call->made.call = true;
  call->opened = open_parenthesis(p);
  return at_symbol(p, ")") || at_bare_filter(p) ? close_call(p, call) : NO_EXPRESSION;
}

/* max(a, b, c) is max(max(a, b), c). */
static int32_t end_argument(parser *p, waiter *call, int32_t argument) {
  add_operand(&call->made, argument);
  if (!at_symbol(p, ",")) return close_call(p, call);
  take(p);
  if (tally_is_pairwise_extreme(&call->made)) {
    call->made.arg[0] = emit(p, call->made);
    call->made.nargs = 1;
  }
  return NO_EXPRESSION;
}

static int32_t end_filter(parser *p, waiter *call, int32_t condition) {
  call->made.filter = condition;
  if (at_symbol(p, ","))
    TALLY_REJECT(p->compiler, p->token.place, "`where` comes after all the arguments");
  return close_call(p, call);
}

static int32_t end_subscript(parser *p, waiter *subscripted, int32_t subscript) {
  add_operand(&subscripted->made, subscript);
  if (at_symbol(p, ",")) {
    take(p);
    return NO_EXPRESSION;
  }
  close_parenthesis(p, subscripted->opened, "[]");
  return pop(p);
}

static int32_t end_item(parser *p, waiter *list, int32_t item) {
  add_operand(&list->made, item);
  if (!at_symbol(p, ",")) {
    close_parenthesis(p, list->opened, "[]");
    return pop(p);
  }
  take(p);
  list->made.arg[0] = emit(p, list->made);
  list->made.nargs = 1;
  return NO_EXPRESSION;
}

/* Whoever writes k > 1 & k < 3 does not mean k > (1 & k) < 3. Only a literal mask at the end, as in
 * 3 == flags & 3, leaves no doubt. */
static void refuse_bits_after_comparison(const parser *p, int32_t right, bool chained) {
  const tally_expression *bits = &p->syntax.expressions[right];
  if (!tally_is_bare_bitwise(bits)) return;
  const tally_token_kind last = p->syntax.expressions[bits->arg[1]].token.kind;
  const bool mask =
      *bits->token.symbol == '&' && (last == TALLY_TOKEN_INTEGER || last == TALLY_TOKEN_HUGE);
  if (chained || !mask) tally_reject_bare_bitwise(p->compiler, bits);
}

/* a < b < c is a < b and b < c, with one b. */
static int32_t end_link(parser *p, waiter *link, int32_t right) {
  const bool chained = binary_precedence(p) == COMPARISON;
  refuse_bits_after_comparison(p, right, chained);
  add_operand(&link->made, right);
  const int32_t made = emit(p, link->made);
  tally_token both = link->made.token;
  both.symbol = "and";
  link->chain = link->chain == NO_EXPRESSION ? made : emit_operator(p, both, 2, link->chain, made);
  if (!chained) return p->waiters[--p->depth].chain;
  link->made = (tally_expression){.token = take(p), .filter = NO_EXPRESSION};
  add_operand(&link->made, right);
  return NO_EXPRESSION;
}

static int32_t end_operand(parser *p, int32_t operand) {
  waiter *top = &p->waiters[p->depth - 1];
  switch (top->kind) {
  case ARGUMENT: return end_argument(p, top, operand);
  case FILTER: return end_filter(p, top, operand);
  case SUBSCRIPT: return end_subscript(p, top, operand);
  case ITEM: return end_item(p, top, operand);
  case CHAIN: return end_link(p, top, operand);
  case PARENTHESES:
    close_parenthesis(p, top->opened, "()");
    p->depth--;
    p->syntax.expressions[operand].enclosed = true;
    return operand;
  case PREFIX: p->prefixes--; break;
  case INFIX: break;
  }
  add_operand(&top->made, operand);
  return pop(p);
}

static waiter *open_prefix(parser *p, precedence loosest) {
  nest(p, &p->prefixes, p->token.place);
  return push(p, PREFIX, loosest, take(p));
}

static bool is_bang(const tally_token *token) {
  return token->text.length == 1 && *token->text.start == '!';
}

static int32_t start_operand(parser *p) {
  if (at_symbol(p, "not")) {
    if (loosest_allowed(p) > NOT && !is_bang(&p->token))
      TALLY_REJECT(p->compiler, p->token.place,
                   "'%.*s' binds more loosely than the operator before it; put it in parentheses",
                   TALLY_SHOW(p->token.text));
    open_prefix(p, NOT);
  } else if (at_symbol(p, "-") || at_symbol(p, "+")) {
    open_prefix(p, SIGN);
  } else if (at_symbol(p, "(")) {
    waiter *inside = push(p, PARENTHESES, OR, p->token);
    inside->opened = open_parenthesis(p);
  } else if (at_symbol(p, "[")) {
    waiter *list = push(p, ITEM, OR, p->token);
    list->opened = open_parenthesis(p);
  } else {
    if (p->token.symbol || p->token.kind == TALLY_TOKEN_END || p->token.kind == TALLY_TOKEN_BREAK)
      expected(p, "a value");
    const tally_token token = take(p);
    if (token.kind == TALLY_TOKEN_NAME && at_symbol(p, "(")) return open_call(p, token);
    if (token.kind != TALLY_TOKEN_NAME || !at_symbol(p, "["))
      return emit_operator(p, token, 0, 0, 0);
    waiter *subscripted = push(p, SUBSCRIPT, OR, token);
    subscripted->made.subscript = true;
    subscripted->opened = open_parenthesis(p);
  }
  return NO_EXPRESSION;
}

/* C's `!` binds tightly and Python's `not` loosely, so `!` is taken only where they agree. */
static void refuse_operator_after_bang(const parser *p) {
  const tally_token *before = p->depth ? &p->waiters[p->depth - 1].made.token : NULL;
  if (before && is_bang(before))
    TALLY_REJECT(p->compiler, before->place,
                 "'!' before '%.*s' needs parentheses: write (!a) %.*s b as C reads it, or "
                 "!(a %.*s b)",
                 TALLY_SHOW(p->token.text), TALLY_SHOW(p->token.text), TALLY_SHOW(p->token.text));
}

static void open_infix(parser *p, precedence binds, int32_t left) {
  refuse_operator_after_bang(p);
  waiter *infix = binds == POWER ? open_prefix(p, SIGN)
                                 : push(p, binds == COMPARISON ? CHAIN : INFIX, binds + 1, take(p));
  add_operand(&infix->made, left);
}

int32_t tally_parse_expression(parser *p) {
  for (int32_t value = NO_EXPRESSION;;) {
    const precedence binds = value == NO_EXPRESSION ? NO_OPERATOR : binary_precedence(p);
    if (value == NO_EXPRESSION) {
      value = start_operand(p);
    } else if (binds >= loosest_allowed(p)) {
      open_infix(p, binds, value);
      value = NO_EXPRESSION;
    } else if (p->depth) {
      value = end_operand(p, value);
    } else {
      return value;
    }
  }
}
