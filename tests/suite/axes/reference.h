/* Plans over a field, and their answers from plain loops that share nothing with the library. */
#ifndef TEST_AXES_REFERENCE_H
#define TEST_AXES_REFERENCE_H

#include "axes/field.h"

typedef enum plan_kind {
  PLAIN_SUMS, /* of columns as they are, which a back end may read in place */
  SUMS,       /* of expressions, some filtered */
  COLUMNS,    /* every other primitive, of columns as they are */
  EVERYTHING, /* with filters, `at`, indices, bounds, a block parameter and finishing arithmetic */
  PLAN_KINDS
} plan_kind;

tally_plan *reference_plan(const field *f, plan_kind kind);

/* Describes the first cell that is wrong, or returns NULL. */
const char *reference_fault(const field *f, const tally_axes *axes, const table *got);

#endif
