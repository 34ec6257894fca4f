/* Expressions as trees, and their values for one element. The operations are those that round the
 * same way on every target, so that the values match Tally's bit for bit. */
#ifndef TEST_REFERENCE_EXPRESSION_H
#define TEST_REFERENCE_EXPRESSION_H

#include "reference/dataset.h"

// clang-format off
typedef enum operation {
  /* Without operands */
  CONSTANT, COLUMN, CALL_PARAM, BLOCK_PARAM, INDEX, LO, HI,
  /* Real if an operand is, the condition of IF aside */
  ADD, SUBTRACT, MULTIPLY, MODULO, NEGATE, ABS, MINIMUM, MAXIMUM, IF,
  /* Always real */
  DIVIDE, FABS, SQRT, SQUARE, FLOOR, CEIL,
  /* Always integer */
  LESS, AT_MOST, GREATER, AT_LEAST, EQUAL, UNEQUAL, AND, OR, NOT, IS_FINITE,
  INT, BIT_AND, BIT_OR, SHIFT_LEFT, SHIFT_RIGHT, SHIFT_RIGHT_LOGICAL
} operation;
// clang-format on

typedef struct expression {
  operation operation;
  bool is_real;
  int number; /* of the column, parameter or dimension */
  tally_value constant;
  const struct expression *operands[3];
} expression;

/* A new node of the right kind. Operands that the operation does not take are NULL. */
const expression *apply(operation op, const expression *a, const expression *b,
                        const expression *c);

/* Sets `real` always, and `integer` too if the expression is one. */
tally_value value_of(const expression *node, const dataset_element *element);

/* `filter` may be NULL, which every element passes. */
static inline bool passes(const expression *filter, const dataset_element *element) {
  return !filter || value_of(filter, element).real != 0;
}

#endif
