/* Random expressions: their text, and their value by a scalar reference. */
#ifndef TEST_EXPRESSION_H
#define TEST_EXPRESSION_H

#include "mesh.h"

typedef struct expression {
  const char *text;
  bool is_real;
  int operation;
  int number; /* of the column, parameter or dimension */
  tally_value constant;
  const struct expression *operands[3];
  bool takes_real[3]; /* the type of each operand */
  int bits;           /* an integer is at most 2^bits in size */
} expression;

typedef struct expression_source {
  test_random *random;
  const tally_schema *schema;
  test_text *definitions; /* receives a line for each expression that is given a name */
  const expression *named[16];
  int nnamed;
} expression_source;

const expression *random_expression(expression_source *source, int depth);
const expression *random_condition(expression_source *source);

/* Sets `real` always, and `integer` too if the expression is one. */
tally_value evaluate(const expression *node, const mesh_element *element);

#endif
