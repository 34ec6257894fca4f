/* Parses a plan's statements: definitions, functions, `where` and `by` lines, and groups. */
#include "language/parser.h"

void tally_add_statement(parser *p, tally_statement statement) {
  tally_syntax *syntax = &p->syntax;
  statement.group = p->group;
  TALLY_GROW(p->compiler, syntax->statements, syntax->nstatements);
  syntax->statements[syntax->nstatements++] = statement;
}

static void add_group(parser *p, tally_group group) {
  tally_syntax *syntax = &p->syntax;
  TALLY_GROW(p->compiler, syntax->groups, syntax->ngroups);
  syntax->groups[p->group = syntax->ngroups++] = group;
}

/* Opens a group, if a brace follows the statements from `first` on. */
static bool open_group(parser *p, const tally_token *keyword, int32_t first) {
  tally_syntax *syntax = &p->syntax;
  if (!at_symbol(p, "{")) return false;
  if (syntax->ngroups > TALLY_MAX_GROUPS)
    tally_compiler_fail(p->compiler, TALLY_ERROR_LIMIT, keyword->place,
                        "there are more groups than the limit of %d", TALLY_MAX_GROUPS);
  take(p);
  add_group(p, (tally_group){p->group, first, syntax->nstatements - first});
  for (int32_t s = first; s < syntax->nstatements; s++) syntax->statements[s].opens = p->group;
  return true;
}

static void close_group(parser *p) {
  if (!p->group) TALLY_REJECT(p->compiler, p->token.place, "this '}' has no matching '{'");
  p->group = p->syntax.groups[p->group].parent;
  take(p);
}

static void parse_keys(parser *p) {
  for (bool more = true; more;) {
    tally_statement statement = {TALLY_KEY, p->token, p->syntax.nexpressions};
    statement.last = statement.key = tally_parse_expression(p);
    statement.head.text.length = (int32_t)(p->taken_end - statement.head.text.start);
    if (is_word(&p->token, "into")) {
      take(p);
      statement.last = tally_parse_expression(p);
    }
    tally_add_statement(p, statement);
    more = at_symbol(p, ",");
    if (more) take(p);
  }
}

static void parse_rest(parser *p, tally_statement_kind kind, tally_token head) {
  tally_statement statement = {kind, head, p->syntax.nexpressions};
  statement.last = tally_parse_expression(p);
  tally_add_statement(p, statement);
}

/* Whether the name that was just taken is followed by `(a, b) =`. */
static bool at_function(const parser *p) {
  if (!at_symbol(p, "(")) return false;
  parser ahead = *p;
  do take(&ahead);
  while (ahead.token.kind == TALLY_TOKEN_NAME || at_symbol(&ahead, ","));
  if (!at_symbol(&ahead, ")")) return false;
  take(&ahead);
  return at_symbol(&ahead, "=");
}

static void parse_function(parser *p, tally_token name) {
  tally_defined_function function = {name};
  for (take(p); !at_symbol(p, ")"); function.nargs++) {
    if (function.nargs && !at_symbol(p, ",")) expected(p, "',' or ')'");
    if (function.nargs) take(p);
    if (p->token.kind != TALLY_TOKEN_NAME) expected(p, "the name of an argument");
    if (function.nargs == TALLY_MAX_ARGUMENTS)
      tally_compiler_fail(p->compiler, TALLY_ERROR_LIMIT, p->token.place,
                          "'%.*s' has more arguments than the limit of %d", TALLY_SHOW(name.text),
                          TALLY_MAX_ARGUMENTS);
    for (int32_t a = 0; a < function.nargs; a++)
      if (tally_same_text(function.arguments[a], p->token.text))
        TALLY_REJECT(p->compiler, p->token.place, "two arguments are called '%.*s'",
                     TALLY_SHOW(p->token.text));
    function.arguments[function.nargs] = take(p).text;
  }
  take(p);
  take(p);
  function.first = p->syntax.nexpressions;
  function.last = tally_parse_expression(p);
  TALLY_GROW(p->compiler, p->syntax.functions, p->syntax.nfunctions);
  p->syntax.functions[p->syntax.nfunctions++] = function;
}

static void end_statement(const parser *p) {
  tally_reject_assignment(p);
  if (is_word(&p->token, "where"))
    TALLY_REJECT(p->compiler, p->token.place,
                 "`where` goes on a line of its own, or inside a reduction: sum(w where x > 0)");
  if (is_word(&p->token, "by"))
    TALLY_REJECT(p->compiler, p->token.place,
                 "`by` goes on a line of its own, or before braces: by k into 3 { s = sum(x) }");
  if (p->token.kind != TALLY_TOKEN_BREAK && p->token.kind != TALLY_TOKEN_END && !at_symbol(p, "}"))
    expected(p, "an operator or the end of the line");
}

/* Parses what follows the word `where` or `by`. */
static void parse_heading(parser *p, tally_token keyword) {
  const int32_t first = p->syntax.nstatements;
  const bool by = is_word(&keyword, "by");
  if (by)
    parse_keys(p);
  else
    parse_rest(p, TALLY_FILTER, keyword);
  if (open_group(p, &keyword, first)) return;
  end_statement(p);
  if (p->group)
    TALLY_REJECT(p->compiler, keyword.place,
                 "a `%s` without braces applies to the whole plan; move it out of this group, or "
                 "put braces round what it is for",
                 by ? "by" : "where");
  if (by && p->keyed)
    TALLY_REJECT(p->compiler, keyword.place,
                 "a plan has one `by` line without braces; list all the keys there, as in by level "
                 "into 3, species into 2, or give each table a group: by level into 3 { ... }");
  p->keyed |= by;
}

static void parse_statement(parser *p) {
  if (p->token.kind != TALLY_TOKEN_NAME) expected(p, "'name = expression' or 'where condition'");
  const tally_token head = take(p);
  if (at_symbol(p, "=")) {
    take(p);
    parse_rest(p, TALLY_DEFINITION, head);
  } else if (is_word(&head, "by") || is_word(&head, "where")) {
    parse_heading(p, head);
    return;
  } else if (is_word(&head, "use") && p->token.kind == TALLY_TOKEN_NAME) {
    tally_parse_use(p);
  } else if (at_function(p)) {
    parse_function(p, head);
  } else {
    expected(p, "'=', as in 'name = expression'");
  }
  end_statement(p);
}

void tally_parse_statements(parser *p) {
  take(p);
  while (p->token.kind != TALLY_TOKEN_END)
    if (p->token.kind == TALLY_TOKEN_BREAK)
      take(p);
    else if (at_symbol(p, "}"))
      close_group(p);
    else
      parse_statement(p);
}

tally_syntax tally_parse(tally_compiler *compiler, const char *text) {
  parser p = {.compiler = compiler, .lexer = tally_lexer_start(compiler, text)};
  add_group(&p, (tally_group){0});
  tally_parse_statements(&p);
  if (p.group)
    TALLY_REJECT(compiler, p.syntax.statements[p.syntax.groups[p.group].first].head.place,
                 "this group's '{' has no matching '}'");
  return p.syntax.nfunctions ? tally_expand(compiler, &p.syntax) : p.syntax;
}
