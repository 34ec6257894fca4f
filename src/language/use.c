/* The statement `use preset(name = expression, ...) as prefix`. It parses the preset's text in the
 * statement's place, and then renames what was parsed. */
#include "language/parser.h"

#include <stdio.h>

/* What a name in the preset becomes. */
typedef struct renaming {
  tally_text from, to;
  tally_place place;
  bool given; /* by the statement, and not by the prefix */
  bool met;   /* the preset has the name */
} renaming;

typedef struct use {
  parser *p;
  tally_token preset;
  tally_text prefix;
  int32_t number;      /* of the statement, which makes its hidden names its own */
  tally_syntax before; /* the counts from before the preset's text */
  renaming *renamings;
  int32_t nrenamings;
} use;

static renaming *find(const use *u, tally_text name) {
  for (renaming *r = u->renamings; r && r < u->renamings + u->nrenamings; r++)
    if (tally_same_text(r->from, name)) return r;
  return NULL;
}

static void add_renaming(use *u, renaming r) {
  TALLY_GROW(u->p->compiler, u->renamings, u->nrenamings);
  u->renamings[u->nrenamings++] = r;
}

static char *room_for(const use *u, tally_text name, size_t *size) {
  *size = (size_t)name.length + u->prefix.length + sizeof "_2147483647:";
  return TALLY_SCRATCH(u->p->compiler, char, *size);
}

/* A name that is no output, and that no text can spell. */
static tally_text hidden(const use *u, tally_text name) {
  size_t size = 0;
  char *text = room_for(u, name, &size);
  (void)snprintf(text, size, "_%d:%.*s", u->number, name.length, name.start);
  return tally_text_of(text);
}

static tally_text prefixed(const use *u, tally_text name) {
  if (*name.start == '_') return hidden(u, name);
  if (!u->prefix.length) return name;
  size_t size = 0;
  char *text = room_for(u, name, &size);
  (void)snprintf(text, size, "%.*s_%.*s", u->prefix.length, u->prefix.start, name.length,
                 name.start);
  return tally_text_of(text);
}

/* A name stands for itself, so that it can be an array or take offsets. Any other expression gets a
 * hidden definition. */
static void parse_argument(use *u) {
  parser *p = u->p;
  if (p->token.kind != TALLY_TOKEN_NAME) expected(p, "'name = expression'");
  const tally_token name = take(p);
  if (find(u, name.text))
    TALLY_REJECT(p->compiler, name.place, "'%.*s' is given twice", TALLY_SHOW(name.text));
  if (u->nrenamings == TALLY_MAX_COLUMNS) expected(p, "fewer names");
  if (!at_symbol(p, "=")) expected(p, "'=', as in use beam(w = weight)");
  take(p);
  tally_statement definition = {TALLY_DEFINITION, name, p->syntax.nexpressions};
  definition.last = tally_parse_expression(p);
  const tally_expression *value = &p->syntax.expressions[definition.last];
  definition.head.text = tally_is_bare_name(value) ? value->token.text : hidden(u, name.text);
  if (!tally_is_bare_name(value)) tally_add_statement(p, definition);
  add_renaming(u, (renaming){name.text, definition.head.text, name.place, .given = true});
}

static void parse_head(use *u) {
  parser *p = u->p;
  for (bool more = at_symbol(p, "("); more;) {
    take(p);
    if (u->nrenamings || !at_symbol(p, ")")) parse_argument(u);
    more = at_symbol(p, ",");
    if (!more && !at_symbol(p, ")")) expected(p, "',' or ')'");
    if (!more) take(p);
  }
  if (!is_word(&p->token, "as")) return;
  take(p);
  if (p->token.kind != TALLY_TOKEN_NAME) expected(p, "a prefix for the preset's names");
  u->prefix = take(p).text;
}

static void parse_preset(use *u) {
  parser *p = u->p;
  const char *name =
      tally_compiler_check(p->compiler, tally_arena_text(&p->compiler->arena, u->preset.text.start,
                                                         u->preset.text.length));
  const char *text = NULL;
  tally_error error;
  if (tally_preset(name, &text, &error))
    TALLY_REJECT(p->compiler, u->preset.place, "%s", error.message);
  u->before = p->syntax;
  const parser outer = *p;
  p->lexer = tally_lexer_start(p->compiler, text);
  p->lexer.only_place = u->preset.place;
  tally_parse_statements(p);
  p->lexer = outer.lexer;
  p->token = outer.token;
  p->preset_expressions += p->syntax.nexpressions - u->before.nexpressions;
  if (p->preset_expressions > TALLY_MAX_EXPANSION)
    tally_compiler_fail(
        p->compiler, TALLY_ERROR_LIMIT, u->preset.place,
        "the plan's presets expand to more values and operations than the limit of %d",
        TALLY_MAX_EXPANSION);
}

/* A definition whose name is given is only a default. It is hidden, and nothing uses it. */
static void rename_definitions(use *u) {
  const tally_syntax *syntax = &u->p->syntax;
  for (int32_t s = u->before.nstatements; s < syntax->nstatements; s++) {
    tally_text *name = &syntax->statements[s].head.text;
    if (syntax->statements[s].kind != TALLY_DEFINITION) continue;
    if (!find(u, *name)) add_renaming(u, (renaming){*name, prefixed(u, *name)});
    renaming *r = find(u, *name);
    r->met = true;
    *name = r->given ? hidden(u, hidden(u, *name)) : r->to;
  }
}

static void rename_value(const use *u, tally_text *name) {
  renaming *r = find(u, *name);
  if (!r) return;
  *name = r->to;
  r->met = true;
}

/* Arguments are hidden before anything else is renamed, so that no new name is taken for one. */
static void hide_function(const use *u, tally_defined_function *function) {
  const tally_syntax *syntax = &u->p->syntax;
  for (int32_t a = 0; a < function->nargs; a++) {
    const tally_text renamed = hidden(u, function->arguments[a]);
    for (int32_t e = function->first; e <= function->last; e++)
      if (!syntax->expressions[e].call &&
          tally_same_text(syntax->expressions[e].token.text, function->arguments[a]))
        syntax->expressions[e].token.text = renamed;
    function->arguments[a] = renamed;
  }
  const tally_text renamed = hidden(u, function->name.text);
  for (int32_t e = u->before.nexpressions; e < syntax->nexpressions; e++)
    if (syntax->expressions[e].call &&
        tally_same_text(syntax->expressions[e].token.text, function->name.text))
      syntax->expressions[e].token.text = renamed;
  function->name.text = renamed;
}

void tally_parse_use(parser *p) {
  use u = {p, take(p), .number = ++p->uses};
  parse_head(&u);
  parse_preset(&u);
  const tally_syntax *syntax = &p->syntax;
  for (int32_t f = u.before.nfunctions; f < syntax->nfunctions; f++)
    hide_function(&u, &syntax->functions[f]);
  rename_definitions(&u);
  for (int32_t e = u.before.nexpressions; e < syntax->nexpressions; e++) {
    tally_expression *expression = &syntax->expressions[e];
    if (expression->token.kind == TALLY_TOKEN_NAME && !expression->call)
      rename_value(&u, &expression->token.text);
  }
  for (int32_t r = 0; r < u.nrenamings; r++)
    if (!u.renamings[r].met)
      TALLY_REJECT(p->compiler, u.renamings[r].place,
                   "the preset %.*s has no name '%.*s'; the preset's name comes before the =, and "
                   "yours after it",
                   TALLY_SHOW(u.preset.text), TALLY_SHOW(u.renamings[r].from));
}
