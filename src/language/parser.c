/* A precedence-climbing parser. Its recursion is bounded by TALLY_MAX_NESTING. */
#include "language/syntax.h"

#include <string.h>

// NOLINTBEGIN(misc-no-recursion)

/* Python's, loosest first. */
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

typedef struct parser {
  tally_compiler *compiler;
  tally_lexer lexer;
  tally_token token; /* the next one */
  tally_syntax syntax;
  int32_t parentheses;   /* open ones */
  int32_t prefixes;      /* signs, negations and powers that wait for their operand */
  const char *taken_end; /* of the token before the next */
  bool grouped;
} parser;

static int32_t parse_expression(parser *p, precedence loosest);

static tally_token take(parser *p) {
  const tally_token taken = p->token;
  if (taken.text.start) p->taken_end = taken.text.start + taken.text.length;
  p->token = tally_lexer_next(&p->lexer);
  return taken;
}

static bool at_symbol(const parser *p, const char *symbol) {
  return p->token.symbol && strcmp(p->token.symbol, symbol) == 0;
}

static bool is_word(const tally_token *token, const char *word) {
  return token->kind == TALLY_TOKEN_NAME && tally_text_is(token->text, word);
}

static _Noreturn void expected(const parser *p, const char *what) {
  const tally_token *found = &p->token;
  if (found->kind == TALLY_TOKEN_END)
    TALLY_REJECT(p->compiler, found->place, "expected %s, but the text ends", what);
  if (found->kind == TALLY_TOKEN_BREAK && *found->text.start != ';')
    TALLY_REJECT(p->compiler, found->place,
                 "expected %s, but the line ends; lines continue only inside parentheses", what);
  TALLY_REJECT(p->compiler, found->place, "expected %s, but found '%.*s'", what,
               TALLY_SHOW(found->text));
}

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
  return emit(p, (tally_expression){.token = token, .nargs = nargs, .arg = {a, b}, .filter = -1});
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

static void reject_assignment(const parser *p) {
  if (at_symbol(p, "="))
    TALLY_REJECT(p->compiler, p->token.place, "unexpected '='; to compare, write '=='");
}

static void close_parenthesis(parser *p, tally_place opened) {
  const bool same_line = p->token.place.line == opened.line;
  if (same_line) reject_assignment(p);
  if (!at_symbol(p, ")")) {
    if (same_line && p->token.kind != TALLY_TOKEN_END) expected(p, "an operator or ')'");
    if (p->token.kind == TALLY_TOKEN_END)
      TALLY_REJECT(p->compiler, opened, "this '(' has no matching ')'");
    TALLY_REJECT(p->compiler, p->token.place,
                 "expected an operator, or ')' for the '(' at line %d, column %d, but found '%.*s'",
                 opened.line, opened.column, TALLY_SHOW(p->token.text));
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

static int32_t parse_call(parser *p, tally_token name) {
  tally_expression call = {.token = name, .call = true, .filter = -1};
  const tally_place opened = open_parenthesis(p);
  for (bool more = !at_symbol(p, ")") && !at_bare_filter(p); more;) {
    const int32_t argument = parse_expression(p, OR);
    if (call.nargs < TALLY_MAX_ARGUMENTS) call.arg[call.nargs] = argument;
    call.nargs++;
    more = at_symbol(p, ",");
    if (more) take(p);
  }
  if (is_word(&p->token, "where")) {
    take(p);
    call.filter = parse_expression(p, OR);
    if (at_symbol(p, ","))
      TALLY_REJECT(p->compiler, p->token.place, "`where` comes after all the arguments");
  }
  close_parenthesis(p, opened);
  return emit(p, call);
}

static int32_t parse_prefixed(parser *p, tally_place place, precedence loosest) {
  nest(p, &p->prefixes, place);
  const int32_t operand = parse_expression(p, loosest);
  p->prefixes--;
  return operand;
}

static int32_t parse_operand(parser *p, precedence loosest) {
  const bool negation = at_symbol(p, "not");
  if (negation && loosest > NOT)
    TALLY_REJECT(p->compiler, p->token.place,
                 "'%.*s' binds more loosely than the operator before it; put it in parentheses",
                 TALLY_SHOW(p->token.text));
  if (negation || at_symbol(p, "-") || at_symbol(p, "+")) {
    const tally_token prefix = take(p);
    return emit_operator(p, prefix, 1, parse_prefixed(p, prefix.place, negation ? NOT : SIGN), 0);
  }
  if (at_symbol(p, "(")) {
    const tally_place opened = open_parenthesis(p);
    const int32_t inner = parse_expression(p, OR);
    close_parenthesis(p, opened);
    return inner;
  }
  if (p->token.symbol || p->token.kind == TALLY_TOKEN_END || p->token.kind == TALLY_TOKEN_BREAK)
    expected(p, "a value");
  const tally_token token = take(p);
  if (token.kind == TALLY_TOKEN_NAME && at_symbol(p, "(")) return parse_call(p, token);
  return emit_operator(p, token, 0, 0, 0);
}

/* a < b < c is a < b and b < c, with one b. */
static int32_t parse_comparisons(parser *p, int32_t left) {
  int32_t chain = -1;
  while (binary_precedence(p) == COMPARISON) {
    tally_token comparison = take(p);
    const int32_t right = parse_expression(p, COMPARISON + 1);
    const int32_t link = emit_operator(p, comparison, 2, left, right);
    comparison.symbol = "and";
    chain = chain < 0 ? link : emit_operator(p, comparison, 2, chain, link);
    left = right;
  }
  return chain;
}

static int32_t parse_expression(parser *p, precedence loosest) {
  int32_t left = parse_operand(p, loosest);
  for (precedence binds = binary_precedence(p); binds >= loosest; binds = binary_precedence(p)) {
    if (binds == COMPARISON) {
      left = parse_comparisons(p, left);
      continue;
    }
    const tally_token infix = take(p);
    const int32_t right =
        binds == POWER ? parse_prefixed(p, infix.place, SIGN) : parse_expression(p, binds + 1);
    left = emit_operator(p, infix, 2, left, right);
  }
  return left;
}

static void add_statement(parser *p, tally_statement statement) {
  tally_syntax *syntax = &p->syntax;
  TALLY_GROW(p->compiler, syntax->statements, syntax->nstatements);
  syntax->statements[syntax->nstatements++] = statement;
}

static void parse_keys(parser *p, tally_place by) {
  if (p->grouped)
    TALLY_REJECT(
        p->compiler, by,
        "a plan has one `by` line; list all the keys there, as in by level into 3, species into 2");
  p->grouped = true;
  for (bool more = true; more;) {
    tally_statement statement = {TALLY_KEY, p->token, p->syntax.nexpressions};
    statement.last = statement.key = parse_expression(p, OR);
    statement.head.text.length = (int32_t)(p->taken_end - statement.head.text.start);
    if (is_word(&p->token, "into")) {
      take(p);
      statement.last = parse_expression(p, OR);
    }
    add_statement(p, statement);
    more = at_symbol(p, ",");
    if (more) take(p);
  }
}

static void parse_statement(parser *p) {
  if (p->token.kind != TALLY_TOKEN_NAME) expected(p, "'name = expression' or 'where condition'");
  tally_statement statement = {.head = take(p), .first = p->syntax.nexpressions};
  if (is_word(&statement.head, "by") && !at_symbol(p, "=")) {
    parse_keys(p, statement.head.place);
  } else {
    if (at_symbol(p, "="))
      take(p);
    else if (is_word(&statement.head, "where"))
      statement.kind = TALLY_FILTER;
    else
      expected(p, "'=', as in 'name = expression'");
    statement.last = parse_expression(p, OR);
    add_statement(p, statement);
  }

  reject_assignment(p);
  if (is_word(&p->token, "where"))
    TALLY_REJECT(p->compiler, p->token.place,
                 "`where` goes on a line of its own, or inside a reduction: sum(w where x > 0)");
  if (is_word(&p->token, "by"))
    TALLY_REJECT(p->compiler, p->token.place,
                 "`by` goes on a line of its own, and groups every output");
  if (p->token.kind != TALLY_TOKEN_BREAK && p->token.kind != TALLY_TOKEN_END)
    expected(p, "an operator or the end of the line");
}

tally_syntax tally_parse(tally_compiler *compiler, const char *text) {
  parser p = {.compiler = compiler, .lexer = tally_lexer_start(compiler, text)};
  take(&p);
  while (p.token.kind != TALLY_TOKEN_END)
    if (p.token.kind == TALLY_TOKEN_BREAK)
      take(&p);
    else
      parse_statement(&p);
  return p.syntax;
}

// NOLINTEND(misc-no-recursion)
