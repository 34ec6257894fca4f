/* Compiles and caches the library's own plans. */
#include "api/internal_plans.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

static tally_status compile(tally_internal_plan *made, tally_error *error) {
  const tally_internal_text *text = made->text;
  const tally_internal_variant *variant = &made->variant;
  tally_column columns[TALLY_INTERNAL_COLUMNS];
  for (int32_t c = 0; c < text->ncolumns; c++)
    columns[c] = (tally_column){text->columns[c], variant->types[c]};
  const tally_schema schema = {columns, text->ncolumns, text->ndims};
  const tally_plan_options options = {.exact = variant->exact, .drop_keys = variant->drop_keys};
  TALLY_TRY(tally_plan_create(&schema, text->text, &options, &made->plan, error));
  return tally_blocks_create(&schema, variant->memory, &made->blocks, error);
}

tally_status tally_internal_plan_for(tally_internal_plan **list, const tally_internal_text *text,
                                     const tally_internal_variant *variant,
                                     const tally_internal_plan **found, tally_error *error) {
  for (*found = *list; *found; *found = (*found)->next) {
    if ((*found)->text != text || memcmp(&(*found)->variant, variant, sizeof *variant) != 0)
      continue;
    tally_blocks_clear((*found)->blocks);
    return TALLY_OK;
  }
  tally_internal_plan *made = calloc(1, sizeof *made);
  if (!made) return TALLY_OUT_OF_MEMORY(error, "a plan of Tally's own");
  *made = (tally_internal_plan){text, *variant};
  const tally_status status = compile(made, error);
  if (status) {
    tally_internal_plans_destroy(made);
    return status;
  }
  made->next = *list;
  *found = *list = made;
  return TALLY_OK;
}

void tally_internal_plans_destroy(tally_internal_plan *list) {
  while (list) {
    tally_internal_plan *next = list->next;
    tally_plan_destroy(list->plan);
    tally_blocks_destroy(list->blocks);
    free(list);
    list = next;
  }
}
