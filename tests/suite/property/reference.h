/* Random reductions, and their answers by the plainest possible loops. */
#ifndef TEST_REFERENCE_H
#define TEST_REFERENCE_H

#include "expression.h"

typedef struct reduction {
  const char *name;
  int kind;
  const expression *x;
  const expression *y;      /* of a covariance, or the value of `at` */
  const expression *weight; /* its absolute value is used; may be NULL */
  const expression *filter; /* may be NULL */
} reduction;

/* Appends its statement to the source's definitions. */
reduction random_reduction(expression_source *source, const char *name);

/* Checks its output, given the elements that the plan's `where` lines keep. */
void expect_reduction(tally_result *result, const reduction *wanted, const mesh_element *elements,
                      int64_t count);

#endif
