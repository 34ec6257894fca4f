/* Plans that the library writes for its own use, such as the sum of a matrix by key. A context
 * compiles each once, and keeps it. */
#ifndef TALLY_API_INTERNAL_PLANS_H
#define TALLY_API_INTERNAL_PLANS_H

#include "tally.h"

enum { TALLY_INTERNAL_COLUMNS = 3 };

/* What does not change from call to call. It is static, and is known by its address. */
typedef struct tally_internal_text {
  const char *text;
  int32_t ndims, ncolumns;
  const char *columns[TALLY_INTERNAL_COLUMNS];
} tally_internal_text;

/* All else that a plan depends on. */
typedef struct tally_internal_variant {
  tally_type types[TALLY_INTERNAL_COLUMNS];
  tally_memory memory;
  int32_t drop_keys, exact; /* 0 or 1 */
} tally_internal_variant;

typedef struct tally_internal_plan {
  const tally_internal_text *text;
  tally_internal_variant variant;
  tally_plan *plan;
  tally_blocks *blocks; /* refilled by each call */
  struct tally_internal_plan *next;
} tally_internal_plan;

/* Finds the plan in a list, or adds it. Its blocks are empty. */
tally_status tally_internal_plan_for(tally_internal_plan **list, const tally_internal_text *text,
                                     const tally_internal_variant *variant,
                                     const tally_internal_plan **found, tally_error *error);

void tally_internal_plans_destroy(tally_internal_plan *list);

#endif
