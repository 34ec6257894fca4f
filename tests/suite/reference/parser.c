#include "reference/parser.h"

#include <ctype.h>
#include <stdlib.h>

const char *const reduction_names[NO_REDUCTION] = {
    "sum",  "prod", "count", "any", "all",  "min",    "max",  "argmin",   "argmax",
    "mean", "var",  "std",   "cov", "corr", "moment", "skew", "kurtosis", "at"};

enum { LOOSEST = 0, OF_NOT = 3, OF_COMPARISONS = 4, OF_NEGATION = 10 }; /* precedences */

/* A token comes before any that is the start of it. */
// clang-format off
static const struct infix {
  const char *token;
  operation operation;
  int precedence;
} infixes[] = {
    {"or", OR, 1}, {"and", AND, 2},
    {"<<", SHIFT_LEFT, 7}, {">>", SHIFT_RIGHT, 7},
    {"<=", AT_MOST, 4}, {">=", AT_LEAST, 4}, {"<", LESS, 4}, {">", GREATER, 4},
    {"==", EQUAL, 4}, {"!=", UNEQUAL, 4},
    {"|", BIT_OR, 5}, {"&", BIT_AND, 6},
    {"+", ADD, 8}, {"-", SUBTRACT, 8}, {"*", MULTIPLY, 9}, {"/", DIVIDE, 9}, {"%", MODULO, 9}};

static const char *const functions[] = {
    [INDEX] = "index", [LO] = "lo", [HI] = "hi", [ABS] = "abs", [MINIMUM] = "min", [MAXIMUM] = "max",
    [IF] = "if", [FABS] = "fabs", [SQRT] = "sqrt", [FLOOR] = "floor", [CEIL] = "ceil",
    [IS_FINITE] = "isfinite", [INT] = "int"};
// clang-format on

typedef struct parser {
  const tally_schema *schema;
  const char *at;
  parsed_plan plan;
} parser;

static bool is_in_name(char c) { return isalnum((unsigned char)c) || c == '_'; }

static bool sees(parser *p, const char *token) {
  while (*p->at == ' ') p->at++;
  const size_t length = strlen(token);
  return strncmp(p->at, token, length) == 0 && !(is_in_name(*token) && is_in_name(p->at[length]));
}

static bool takes(parser *p, const char *token) {
  if (!sees(p, token)) return false;
  p->at += strlen(token);
  return true;
}

static void require(const parser *p, bool understood) {
  if (!understood)
    cr_assert_fail("the reference cannot read: %.60s\n%s", p->at, test_current_note());
}

static const expression *leaf(expression node) {
  return memcpy(test_array(1, sizeof node), &node, sizeof node);
}

static const expression *parse_number(parser *p) {
  char *end_of_real, *end_of_integer;
  const tally_value value = {strtod(p->at, &end_of_real), strtoll(p->at, &end_of_integer, 10)};
  require(p, end_of_real > p->at);
  p->at = end_of_real;
  return leaf((expression){CONSTANT, end_of_real > end_of_integer, .constant = value});
}

static definition *parse_defined_name(parser *p) {
  for (definition *d = p->plan.definitions; d < p->plan.definitions + p->plan.count; d++)
    if (takes(p, d->name)) return d;
  return NULL;
}

static const expression *parse_name(parser *p) {
  const tally_schema *s = p->schema;
  for (int n = 0; n < s->ncolumns; n++)
    if (takes(p, s->columns[n].name))
      return leaf((expression){COLUMN, is_real_type(s->columns[n].type), n});
  for (int n = 0; n < s->nparams; n++)
    if (takes(p, s->params[n].name))
      return leaf((expression){CALL_PARAM, is_real_type(s->params[n].type), n});
  for (int n = 0; n < s->nblock_params; n++)
    if (takes(p, s->block_params[n].name))
      return leaf((expression){BLOCK_PARAM, is_real_type(s->block_params[n].type), n});
  definition *named = parse_defined_name(p);
  if (!named) return NULL;
  named->in_formula = true;
  return named->value;
}

static const expression *parse_expression(parser *p, int least_precedence);

/* Reads from after the opening parenthesis, up to what follows the last argument. */
static int parse_arguments(parser *p, const expression *arguments[static 4]) {
  int count = 0;
  if (sees(p, ")") || sees(p, "where")) return 0;
  do arguments[count++] = parse_expression(p, LOOSEST);
  while (count < 4 && takes(p, ","));
  return count;
}

static const expression *parse_primary(parser *p) {
  const expression *arguments[4] = {NULL};
  int function = 0;
  while (function < COUNT_OF(functions) && !(functions[function] && takes(p, functions[function])))
    function++;
  if (!takes(p, "(")) {
    const expression *named = parse_name(p);
    return named ? named : parse_number(p);
  }
  require(p, parse_arguments(p, arguments) > 0 && takes(p, ")"));
  if (function == COUNT_OF(functions)) return arguments[0];
  if (function <= HI)
    return leaf(
        (expression){(operation)function, false, (int)value_of(arguments[0], NULL).integer});
  return apply((operation)function, arguments[0], arguments[1], arguments[2]);
}

static const expression *parse_operand(parser *p) {
  if (takes(p, "not")) return apply(NOT, parse_expression(p, OF_NOT), NULL, NULL);
  if (takes(p, "-")) return apply(NEGATE, parse_expression(p, OF_NEGATION), NULL, NULL);
  const expression *primary = parse_primary(p);
  return takes(p, "^2") ? apply(SQUARE, primary, NULL, NULL) : primary;
}

static const expression *parse_expression(parser *p, int least_precedence) {
  const expression *left = parse_operand(p), *compared = NULL; /* b, in a <= b < c */
  for (;;) {
    const struct infix *next = infixes, *end = infixes + COUNT_OF(infixes);
    while (next < end && !sees(p, next->token)) next++;
    if (next == end || next->precedence < least_precedence) return left;
    takes(p, next->token);
    const expression *right = parse_expression(p, next->precedence + 1);
    const bool compares = next->precedence == OF_COMPARISONS;
    const bool of_bits =
        left->operation == COLUMN && p->schema->columns[left->number].type == TALLY_U64;
    const operation op =
        next->operation == SHIFT_RIGHT && of_bits ? SHIFT_RIGHT_LOGICAL : next->operation;
    left = compares && compared ? apply(AND, left, apply(op, compared, right, NULL), NULL)
                                : apply(op, left, right, NULL);
    compared = compares ? right : NULL;
  }
}

/* Returns false, and reads nothing, if no reduction stands here. */
static bool parse_reduction(parser *p, definition *d) {
  const char *start = p->at;
  const expression *arguments[4] = {NULL};
  reduction kind = SUM;
  while (kind < NO_REDUCTION && !takes(p, reduction_names[kind])) kind++;
  if (kind == NO_REDUCTION) return false;
  require(p, takes(p, "("));
  if (kind == AT) require(p, (d->position = parse_defined_name(p)) && takes(p, ","));
  if (parse_arguments(p, arguments) == 2 && (kind == MIN || kind == MAX)) {
    p->at = start;
    return false;
  }
  if (takes(p, "where")) d->filter = parse_expression(p, LOOSEST);
  require(p, takes(p, ")"));
  d->kind = kind;
  d->x = arguments[0] ? arguments[0] : leaf((expression){CONSTANT, .constant.integer = 1});
  d->y = kind == COV || kind == CORR ? arguments[1] : d->x;
  if (kind == MOMENT) d->order = (int)value_of(arguments[1], NULL).integer;
  d->weight = arguments[kind == COV || kind == CORR || kind == MOMENT ? 2 : 1];
  const bool like_x = kind == SUM || kind == PROD || kind == MIN || kind == MAX || kind == AT;
  d->outcome = (expression){CONSTANT, like_x ? d->x->is_real : kind >= MEAN};
  return true;
}

static void parse_definition(parser *p) {
  definition *d = &p->plan.definitions[p->plan.count];
  const int length = (int)strcspn(p->at, " =");
  *d = (definition){test_format("%.*s", length, p->at), NO_REDUCTION};
  p->at += length;
  require(p, takes(p, "="));
  d->value = parse_reduction(p, d) ? &d->outcome : parse_expression(p, LOOSEST);
  p->plan.count++;
}

static plan_key parse_key(parser *p) {
  const expression *arguments[4] = {NULL};
  if (takes(p, "bin")) {
    require(p, takes(p, "(") && parse_arguments(p, arguments) == 4 && takes(p, ")"));
    return (plan_key){arguments[0], value_of(arguments[3], NULL).integer, true,
                      value_of(arguments[1], NULL).real, value_of(arguments[2], NULL).real};
  }
  const expression *value = parse_expression(p, LOOSEST);
  require(p, takes(p, "into"));
  return (plan_key){value, value_of(parse_primary(p), NULL).integer};
}

parsed_plan parse_plan(const tally_schema *schema, const char *text) {
  parser p = {schema, text};
  parsed_plan *plan = &p.plan;
  int64_t most = 0;
  for (const char *c = text; *c; c++) most += *c == '=';
  plan->definitions = test_array(most, sizeof *plan->definitions);
  for (;;) {
    if (takes(&p, ";") || takes(&p, "\n")) continue;
    if (!*p.at) return *plan;
    if (takes(&p, "where")) {
      const expression *condition = parse_expression(&p, LOOSEST);
      plan->filter = plan->filter ? apply(AND, plan->filter, condition, NULL) : condition;
    } else if (takes(&p, "by")) {
      do plan->keys[plan->nkeys++] = parse_key(&p);
      while (takes(&p, ","));
    } else {
      parse_definition(&p);
    }
  }
}

const definition *definition_of(const parsed_plan *plan, const char *name) {
  int n = 0;
  while (n < plan->count && strcmp(plan->definitions[n].name, name) != 0) n++;
  cr_assert_lt(n, plan->count, "the plan does not define %s", name);
  return &plan->definitions[n];
}
