/* Random data, and the text of random plans for it. */
#ifndef TEST_PROPERTY_RANDOM_H
#define TEST_PROPERTY_RANDOM_H

#include "reference/dataset.h"

/* Up to `most_elements` in boxes of any shape, with columns of any type and layout, two call
 * parameters and two block parameters. */
dataset random_mesh(test_random *random, tally_context *context, int64_t most_elements);

typedef struct term {
  const char *text;
  bool is_real;
  int bits; /* an integer is at most 2^bits in size */
} term;

typedef struct plan_writer {
  test_random *random;
  const tally_schema *schema;
  test_text text; /* receives a line for each expression that is given a name */
  term named[16];
  int nnamed;
} plan_writer;

/* No integer in them overflows. */
term random_expression(plan_writer *writer, int depth);
term random_condition(plan_writer *writer);

/* Appends the definition of an output, and for a position that of a value there too. */
void append_random_reduction(plan_writer *writer, const char *name);

#endif
