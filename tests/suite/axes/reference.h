/* Plans over a field, and their answers from plain loops that share nothing with the library. */
#ifndef TEST_AXES_REFERENCE_H
#define TEST_AXES_REFERENCE_H

#include "axes/field.h"

typedef enum plan_kind {
  PLAIN_SUMS, /* of two columns as they are, which a back end may read in place */
  ONE_SUM,
  NORMS, /* the range of one column, its three sums, and a count */
  SHIFTED_SUM,
  SUMS, /* of expressions, some filtered */
  ONE_POSITION,
  EXTREMES,   /* ranges and positions of both kinds */
  COLUMNS,    /* those and moments, still of columns as they are */
  EVERYTHING, /* with filters, `at`, indices, bounds, a block parameter and finishing arithmetic */
  PLAN_KINDS
} plan_kind;

tally_plan *reference_plan(const field *f, plan_kind kind);

/* With outputs chosen by their names in reference.c. */
tally_plan *reference_plan_with(const field *f, const tally_plan_options *options);

/* Describes the first cell that is wrong, or returns NULL. */
const char *reference_fault(const field *f, const tally_axes *axes, const table *got);

#endif
