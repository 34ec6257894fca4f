/* Compiles and caches the plans that sum a matrix by key. */
#include "api/keyed_sums/plans.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

/* The count of keys comes from each call's grid. */
static const char *const texts[] = {"by keys into 1; sums = sum(values)",
                                    "by keys into 1; sums = sum(weights * values)"};

static tally_status compile(tally_keyed_plan *made, tally_error *error) {
  const tally_keyed_variant *variant = &made->variant;
  const tally_column columns[] = {{"values", variant->types[TALLY_KEYED_VALUES]},
                                  {"keys", variant->types[TALLY_KEYED_KEYS]},
                                  {"weights", variant->types[TALLY_KEYED_WEIGHTS]}};
  const tally_schema schema = {columns, TALLY_KEYED_COLUMNS, 2};
  const tally_plan_options options = {.exact = variant->exact, .drop_keys = variant->drop_keys};
  TALLY_TRY(tally_plan_create(&schema, texts[variant->weighted], &options, &made->plan, error));
  return tally_blocks_create(&schema, variant->memory, &made->blocks, error);
}

tally_status tally_keyed_plan_for(tally_keyed_plan **list, const tally_keyed_variant *variant,
                                  const tally_keyed_plan **found, tally_error *error) {
  for (*found = *list; *found; *found = (*found)->next)
    if (memcmp(&(*found)->variant, variant, sizeof *variant) == 0) return TALLY_OK;
  tally_keyed_plan *made = calloc(1, sizeof *made);
  if (!made) return TALLY_OUT_OF_MEMORY(error, "the plan of a keyed sum");
  made->variant = *variant;
  const tally_status status = compile(made, error);
  if (status) {
    tally_keyed_plans_destroy(made);
    return status;
  }
  made->next = *list;
  *found = *list = made;
  return TALLY_OK;
}

void tally_keyed_plans_destroy(tally_keyed_plan *list) {
  while (list) {
    tally_keyed_plan *next = list->next;
    tally_plan_destroy(list->plan);
    tally_blocks_destroy(list->blocks);
    free(list);
    list = next;
  }
}
