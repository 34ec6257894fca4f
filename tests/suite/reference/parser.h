/* Reads a plan's text for the reference, so that a test states each plan once. It knows the part of
 * the language that the tests use, and fails the test on anything else. A name must be defined
 * before its use, and a reduction must be the whole of its definition. */
#ifndef TEST_REFERENCE_PARSER_H
#define TEST_REFERENCE_PARSER_H

#include "reference/expression.h"

// clang-format off
typedef enum reduction {
  SUM, PROD, COUNT_IF, ANY, ALL, MIN, MAX, ARGMIN, ARGMAX, MEAN, VAR, STD, COV,
  CORR, MOMENT, SKEW, KURTOSIS, AT, NO_REDUCTION
} reduction;
// clang-format on

extern const char *const reduction_names[NO_REDUCTION];

typedef struct definition {
  const char *name;
  reduction kind;
  /* What the name stands for. Of a reduction it is `outcome`, which is set for each cell. */
  const expression *value;
  expression outcome;
  bool in_formula; /* a later definition uses it */

  const expression *x, *y;           /* `y` is x again, unless the reduction has two columns */
  int order;                         /* of `moment` */
  const expression *weight, *filter; /* each may be NULL */
  const struct definition *position; /* of `at` */
} definition;

typedef struct plan_key {
  const expression *value;
  int64_t count;
  bool is_bin;
  double low, high;
} plan_key;

typedef struct parsed_plan {
  const expression *filter; /* all `where` lines, or NULL */
  plan_key keys[TALLY_MAX_DIMS];
  int nkeys;
  definition *definitions;
  int count;
} parsed_plan;

parsed_plan parse_plan(const tally_schema *schema, const char *text);

/* The definition of that name, which must exist. */
const definition *definition_of(const parsed_plan *plan, const char *name);

#endif
