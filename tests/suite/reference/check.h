/* Compares every cell of every output of a reduction with the reference, whether it is whole, along
 * axes or by key:
 *
 *   check_reduction(&(query){&data, "by k into 3; s = sum(x)"}, INTO_ARRAYS | INTO_RESULT); */
#ifndef TEST_REFERENCE_CHECK_H
#define TEST_REFERENCE_CHECK_H

#include "reference/dataset.h"

typedef struct query {
  const dataset *data;
  const char *text; /* within what reference/parser.h reads */
  tally_plan_options options;
  tally_axes axes;
  bool as_reals; /* integers and positions are read as doubles too */
} query;

/* Keeps the dimensions whose digits are given, in that order, over the box that bounds the data:
 * "20" is dimension 2, then 0. */
tally_axes kept_axes(const dataset *data, const char *kept);

enum { INTO_ARRAYS = 1, INTO_RESULT = 2 };

/* Reduces the data on its context: by tally_reduce_into, by tally_reduce, or both. */
void check_reduction(const query *asked, int destinations);

/* For a result that the test has filled itself, with the query's plan and elements. */
void check_result(const query *asked, const tally_plan *plan, tally_result *result);

#endif
