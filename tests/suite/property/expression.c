#include "expression.h"

#include "tools/layout.h"
#include "tools/scalar.h"

/* Only operations that round the same way on every target, so that values match bit for bit. */
enum operation {
  CONSTANT,
  COLUMN,
  BIT_FIELD,
  CALL_PARAM,
  BLOCK_PARAM,
  INDEX,
  LO,
  HI,
  ADD,
  SUBTRACT,
  MULTIPLY,
  MODULO,
  NEGATE,
  ABS,
  MIN,
  MAX,
  IF,
  DIVIDE,
  SQRT,
  SQUARE,
  FLOOR,
  CEIL,
  LESS,
  AT_LEAST,
  EQUAL,
  UNEQUAL,
  BETWEEN,
  AND,
  OR,
  NOT,
  IS_FINITE,
  INT,
  BIT_AND,
  BIT_OR,
  SHIFT_LEFT,
  SHIFT_RIGHT,
  OPERATIONS
};

/* Each @ is an operand. */
static const char *const patterns[OPERATIONS] = {[ADD] = "(@ + @)",
                                                 [SUBTRACT] = "(@ - @)",
                                                 [MULTIPLY] = "(@ * @)",
                                                 [MODULO] = "(@ % @)",
                                                 [NEGATE] = "(-@)",
                                                 [ABS] = "abs(@)",
                                                 [MIN] = "min(@, @)",
                                                 [MAX] = "max(@, @)",
                                                 [IF] = "if(@, @, @)",
                                                 [DIVIDE] = "(@ / @)",
                                                 [SQRT] = "sqrt(abs(1.0 * @))",
                                                 [SQUARE] = "(@^2)",
                                                 [FLOOR] = "floor(@)",
                                                 [CEIL] = "ceil(@)",
                                                 [LESS] = "(@ < @)",
                                                 [AT_LEAST] = "(@ >= @)",
                                                 [EQUAL] = "(@ == @)",
                                                 [UNEQUAL] = "(@ != @)",
                                                 [BETWEEN] = "(@ <= @ < @)",
                                                 [AND] = "(@ and @)",
                                                 [OR] = "(@ or @)",
                                                 [NOT] = "(not @)",
                                                 [IS_FINITE] = "isfinite(@)",
                                                 [BIT_AND] = "(@ & @)",
                                                 [BIT_OR] = "(@ | @)",
                                                 [SHIFT_LEFT] = "(@ << @)",
                                                 [SHIFT_RIGHT] = "(@ >> @)"};

static int pick(expression_source *source, int first, int last) {
  return (int)test_random_between(source->random, first, last);
}

static void make_constant(expression_source *source, expression *node) {
  const int n = pick(source, -4, 9);
  node->is_real = pick(source, 0, 1);
  node->constant = node->is_real ? (tally_value){.real = n * 0.3} : (tally_value){.integer = n};
  node->text = node->is_real ? test_format("(%.17e)", n * 0.3) : test_format("(%d)", n);
}

static void make_column(expression_source *source, expression *node) {
  node->number = pick(source, 0, source->schema->ncolumns - 1);
  const tally_column *column = &source->schema->columns[node->number];
  node->operation = COLUMN;
  node->is_real = is_real_type(column->type);
  node->text = column->name;
  node->bits = 8 * (int)test_type_size(column->type);
  if (column->type != TALLY_U64) return;
  node->operation = BIT_FIELD;
  node->constant.integer = pick(source, 1, 63);
  node->text = test_format("((%s >> %" PRId64 ") + 0)", column->name, node->constant.integer);
}

static const expression *random_leaf(expression_source *source) {
  if (source->nnamed && pick(source, 0, 3) == 0)
    return source->named[pick(source, 0, source->nnamed - 1)];
  expression *node = test_array(1, sizeof *node);
  const int kind = node->operation = pick(source, 0, 1) ? COLUMN : pick(source, CONSTANT, HI);
  node->bits = 18;
  if (kind == CONSTANT) {
    make_constant(source, node);
  } else if (kind <= BIT_FIELD) {
    make_column(source, node);
  } else if (kind <= BLOCK_PARAM) {
    node->number = pick(source, 0, 1);
    const tally_param *params =
        kind == CALL_PARAM ? source->schema->params : source->schema->block_params;
    node->text = params[node->number].name;
    node->is_real = params[node->number].type == TALLY_F64;
  } else {
    node->number = pick(source, 0, source->schema->ndims - 1);
    node->text =
        test_format("%s(%d)", (const char *[]){"index", "lo", "hi"}[kind - INDEX], node->number);
  }
  return node;
}

/* It must not fail the call, so it leaves out what no integer holds. */
static const expression *as_integer(const expression *operand) {
  if (!operand->is_real) return operand;
  expression *node = test_array(1, sizeof *node);
  *node = (expression){test_format("if(abs(%s) < 9e18, int(%s), 0)", operand->text, operand->text),
                       false,
                       INT,
                       .operands = {operand},
                       .takes_real = {true},
                       .bits = 64};
  return node;
}

/* The low bits of an integer, if it has more. */
static const expression *within(const expression *operand, int bits) {
  if (operand->is_real || operand->bits <= bits) return operand;
  expression *nodes = test_array(2, sizeof *nodes);
  nodes[1] = (expression){.operation = CONSTANT, .constant.integer = (INT64_C(1) << bits) - 1};
  nodes[0] =
      (expression){test_format("(%s & %" PRId64 ")", operand->text, nodes[1].constant.integer),
                   false, BIT_AND, .operands = {operand, &nodes[1]}, .bits = bits};
  return nodes;
}

/* The most bits that the next operand may have, for no integer to overflow. */
static int room_in(const expression *node, int count) {
  switch (node->operation) {
  case ADD:
  case SUBTRACT:
  case NEGATE:
  case ABS: return 61;
  case MULTIPLY: return count ? 62 - node->bits : 40;
  case SHIFT_LEFT: return count ? 4 : 46;
  default: return 64;
  }
}

static int bits_with(const expression *node, const expression *operand, int count) {
  if (operand->is_real) return node->bits;
  if (node->operation == MULTIPLY) return node->bits + operand->bits;
  if (node->operation == SHIFT_LEFT && count) return node->bits + 16;
  const int bits = operand->bits + (node->operation != SHIFT_LEFT);
  return bits < node->bits ? node->bits : bits < 64 ? bits : 64;
}

static const expression *random_operation(expression_source *source, int operation, int depth) {
  if (operation == INT) return as_integer(random_expression(source, depth - 1));
  expression *node = test_array(1, sizeof *node);
  node->operation = operation;
  test_text text = {0};
  int count = 0;
  for (const char *c = patterns[operation]; *c; c++) {
    if (*c != '@') {
      test_append(&text, "%c", *c);
      continue;
    }
    const expression *operand = random_expression(source, depth - 1);
    if (operation > INT) operand = as_integer(operand);
    operand = within(operand, room_in(node, count));
    node->bits = bits_with(node, operand, count);
    if (operation != IF || count > 0) node->is_real |= operand->is_real;
    node->takes_real[count] = operand->is_real;
    node->operands[count++] = operand;
    test_append(&text, "%s", operand->text);
  }
  if (operation >= DIVIDE) node->is_real = operation < LESS;
  if (operation >= LESS && operation < INT) node->bits = 1;
  node->text = text.string;
  if (source->nnamed < COUNT_OF(source->named) && pick(source, 0, 3) == 0) {
    node->text = test_format("v%d", source->nnamed);
    test_append(source->definitions, "%s = %s\n", node->text, text.string);
    source->named[source->nnamed++] = node;
  }
  return node;
}

const expression *random_expression(expression_source *source, int depth) {
  if (depth == 0 || pick(source, 0, 3) == 0) return random_leaf(source);
  const int last = pick(source, 0, 2) ? (pick(source, 0, 1) ? MULTIPLY : CEIL) : OPERATIONS - 1;
  return random_operation(source, pick(source, ADD, last), depth);
}

const expression *random_condition(expression_source *source) {
  if (pick(source, 0, 5) == 0) return random_expression(source, 1);
  return random_operation(
      source, pick(source, 0, 1) ? pick(source, LESS, AT_LEAST) : pick(source, UNEQUAL, IS_FINITE),
      2);
}

static tally_value leaf_value(const expression *node, const mesh_element *element) {
  const int n = node->number;
  switch (node->operation) {
  case CONSTANT: return node->constant;
  case COLUMN: return element->columns[n];
  case BIT_FIELD:
    return (tally_value){
        .integer = shift_right_logical(element->columns[n].integer, node->constant.integer)};
  case CALL_PARAM: return element->params[n];
  case BLOCK_PARAM: return element->block->params[n];
  case INDEX: return (tally_value){.integer = element->position.index[n]};
  case LO: return (tally_value){.integer = element->block->origin[n]};
  default:
    return (tally_value){.integer = element->block->origin[n] + element->block->extent[n] - 1};
  }
}

static double real_value(int operation, double a, double b, double c) {
  switch (operation) {
  case ADD: return a + b;
  case SUBTRACT: return a - b;
  case MULTIPLY: return a * b;
  case MODULO: return real_modulo(a, b);
  case NEGATE: return -a;
  case ABS: return fabs(a);
  case MIN: return real_min(a, b);
  case MAX: return real_max(a, b);
  case IF: return a != 0 ? b : c;
  case DIVIDE: return a / b;
  case SQRT: return sqrt(fabs(a));
  case SQUARE: return a * a;
  case FLOOR: return floor(a);
  default: return ceil(a);
  }
}

/* -1, 0 or 1 as operand `first` is below, equal to or above the next; NaN if they are unordered. */
static double order(const expression *node, const tally_value *values, int first) {
  const tally_value a = values[first], b = values[first + 1];
  if (!node->takes_real[first] && !node->takes_real[first + 1])
    return (a.integer > b.integer) - (a.integer < b.integer);
  if (isunordered(a.real, b.real)) return NAN;
  return (a.real > b.real) - (a.real < b.real);
}

static int64_t integer_value(const expression *node, const tally_value *values) {
  const int64_t a = values[0].integer, b = values[1].integer;
  const bool first = values[0].real != 0, second = values[1].real != 0;
  switch (node->operation) {
  case ADD: return a + b;
  case SUBTRACT: return a - b;
  case MULTIPLY: return a * b;
  case MODULO: return integer_modulo(a, b);
  case NEGATE: return -a;
  case ABS: return a < 0 ? -a : a;
  case MIN: return a < b ? a : b;
  case MAX: return a > b ? a : b;
  case IF: return first ? b : values[2].integer;
  case LESS: return order(node, values, 0) < 0;
  case AT_LEAST: return order(node, values, 0) >= 0;
  case EQUAL: return order(node, values, 0) == 0;
  case UNEQUAL: return order(node, values, 0) != 0;
  case BETWEEN: return order(node, values, 0) <= 0 && order(node, values, 1) < 0;
  case AND: return first && second;
  case OR: return first || second;
  case NOT: return !first;
  case IS_FINITE: return isfinite(values[0].real) != 0;
  case INT: return fabs(values[0].real) < 9e18 ? (int64_t)values[0].real : 0;
  case BIT_AND: return a & b;
  case BIT_OR: return a | b;
  case SHIFT_LEFT: return shift_left(a, b);
  default: return shift_right(a, b);
  }
}

tally_value evaluate(const expression *node, const mesh_element *element) {
  tally_value operands[3] = {{0}}, value = {0};
  for (int k = 0; k < 3 && node->operands[k]; k++)
    operands[k] = evaluate(node->operands[k], element);
  if (node->operation <= HI)
    value = leaf_value(node, element);
  else if (node->is_real)
    value.real = real_value(node->operation, operands[0].real, operands[1].real, operands[2].real);
  else
    value.integer = integer_value(node, operands);
  if (!node->is_real) value.real = (double)value.integer;
  return value;
}
