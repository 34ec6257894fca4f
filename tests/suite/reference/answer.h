/* What each output of a plan must be, by the plainest loops. They share no code with the library.
 */
#ifndef TEST_REFERENCE_ANSWER_H
#define TEST_REFERENCE_ANSWER_H

#include "reference/parser.h"

typedef struct answer {
  tally_value value; /* as from `value_of`; an `at` that selects nothing is NaN and INT64_MIN */
  double tolerance;  /* or ALL_BITS, or ANY_VALUE */
  const dataset_element *winner; /* of an extreme; NULL if it selects nothing */
  bool is_total; /* an integer sum or product: `integer` is its low bits, and `real` its size */
} answer;

#define ALL_BITS (-1.0)
#define ANY_VALUE (-2.0) /* nothing is promised */

/* The elements that a plan keeps, sorted by the cell of its table. */
typedef struct grouped_data {
  int64_t cells;
  const dataset_element **members;
  int64_t *first; /* cell c has the members from first[c] up to first[c + 1] */
} grouped_data;

/* It leaves out an element whose key is out of range. */
grouped_data group_by_cell(const dataset *data, const parsed_plan *plan, const tally_axes *axes);

/* One for each cell. A formula must give the same bits, so its reductions must be exact. */
answer *answers_of(const parsed_plan *plan, const definition *output, const grouped_data *groups);

#endif
