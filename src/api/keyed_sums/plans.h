/* The plans behind the sums of a matrix by key, which a context keeps. */
#ifndef TALLY_API_KEYED_SUMS_PLANS_H
#define TALLY_API_KEYED_SUMS_PLANS_H

#include "tally.h"

#include <stdbool.h>

/* The columns of their schema, which has the matrix's two dimensions. */
enum { TALLY_KEYED_VALUES, TALLY_KEYED_KEYS, TALLY_KEYED_WEIGHTS, TALLY_KEYED_COLUMNS };

/* All that a plan depends on. */
typedef struct tally_keyed_variant {
  tally_type types[TALLY_KEYED_COLUMNS];
  tally_memory memory;
  int32_t weighted, drop_keys, exact; /* 0 or 1 */
} tally_keyed_variant;

typedef struct tally_keyed_plan {
  tally_keyed_variant variant;
  tally_plan *plan;
  tally_blocks *blocks; /* refilled by each call */
  struct tally_keyed_plan *next;
} tally_keyed_plan;

/* Finds the variant's plan in a list, or adds it. */
tally_status tally_keyed_plan_for(tally_keyed_plan **list, const tally_keyed_variant *variant,
                                  const tally_keyed_plan **found, tally_error *error);

void tally_keyed_plans_destroy(tally_keyed_plan *list);

#endif
