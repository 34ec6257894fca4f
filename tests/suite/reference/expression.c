#include "reference/expression.h"

#include "tools/scalar.h"

#include <stdlib.h>

const expression *apply(operation op, const expression *a, const expression *b,
                        const expression *c) {
  expression *node = test_array(1, sizeof *node);
  const bool takes_real = (op != IF && a->is_real) || (b && b->is_real) || (c && c->is_real);
  *node = (expression){op, op < DIVIDE ? takes_real : op < LESS, .operands = {a, b, c}};
  return node;
}

static tally_value leaf_value(const expression *node, const dataset_element *element) {
  const int n = node->number;
  switch (node->operation) {
  case CONSTANT: return node->constant;
  case COLUMN: return element->columns[n];
  case CALL_PARAM: return element->params[n];
  case BLOCK_PARAM: return element->block->params[n];
  case INDEX: return (tally_value){.integer = element->position.index[n]};
  case LO: return (tally_value){.integer = element->block->origin[n]};
  case HI:
    return (tally_value){.integer = element->block->origin[n] + element->block->extent[n] - 1};
  default: abort();
  }
}

static double real_value(operation op, double a, double b, double c) {
  switch (op) {
  case ADD: return a + b;
  case SUBTRACT: return a - b;
  case MULTIPLY: return a * b;
  case MODULO: return real_modulo(a, b);
  case NEGATE: return -a;
  case ABS:
  case FABS: return fabs(a);
  case MINIMUM: return real_min(a, b);
  case MAXIMUM: return real_max(a, b);
  case IF: return a != 0 ? b : c;
  case DIVIDE: return a / b;
  case SQRT: return sqrt(a);
  case SQUARE: return a * a;
  case FLOOR: return floor(a);
  case CEIL: return ceil(a);
  default: abort();
  }
}

/* The remainder of an integer by a whole real is exact. A long double holds any int64_t. */
static double integer_by_real_modulo(int64_t a, double b) {
  if (b != floor(b)) return real_modulo((double)a, b);
  const long double remainder = fmodl((long double)a, b);
  if (remainder == 0) return copysign(0, b);
  return (double)((remainder < 0) != (b < 0) ? remainder + b : remainder);
}

/* -1, 0 or 1 as the first operand is below, equal to or above the second; NaN if either is. */
static double order(const expression *node, tally_value a, tally_value b) {
  if (!node->operands[0]->is_real && !node->operands[1]->is_real)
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
  case MINIMUM: return a < b ? a : b;
  case MAXIMUM: return a > b ? a : b;
  case IF: return first ? b : values[2].integer;
  case LESS: return order(node, values[0], values[1]) < 0;
  case AT_MOST: return order(node, values[0], values[1]) <= 0;
  case GREATER: return order(node, values[0], values[1]) > 0;
  case AT_LEAST: return order(node, values[0], values[1]) >= 0;
  case EQUAL: return order(node, values[0], values[1]) == 0;
  case UNEQUAL: return order(node, values[0], values[1]) != 0;
  case AND: return first && second;
  case OR: return first || second;
  case NOT: return !first;
  case IS_FINITE: return isfinite(values[0].real) != 0;
  case INT:
    return !node->operands[0]->is_real     ? a
           : fabs(values[0].real) < 0x1p63 ? (int64_t)values[0].real
                                           : 0;
  case BIT_AND: return a & b;
  case BIT_OR: return a | b;
  case SHIFT_LEFT: return shift_left(a, b);
  case SHIFT_RIGHT: return shift_right(a, b);
  case SHIFT_RIGHT_LOGICAL: return shift_right_logical(a, b);
  default: abort();
  }
}

tally_value value_of(const expression *node, const dataset_element *element) {
  tally_value operands[3] = {{0}}, value = {0};
  for (int k = 0; k < 3 && node->operands[k]; k++)
    operands[k] = value_of(node->operands[k], element);
  if (!node->operands[0])
    value = leaf_value(node, element);
  else if (node->is_real && node->operation == MODULO && !node->operands[0]->is_real)
    value.real = integer_by_real_modulo(operands[0].integer, operands[1].real);
  else if (node->is_real)
    value.real = real_value(node->operation, operands[0].real, operands[1].real, operands[2].real);
  else
    value.integer = integer_value(node, operands);
  if (!node->is_real) value.real = (double)value.integer;
  return value;
}
