/* Numbers a schema's names, and computes the hash by which a plan and its blocks are matched. */
#include "layout/schema.h"

#include "ops/columns.h"

const char *tally_schema_name(const tally_schema *schema, int32_t number) {
  if (number < schema->ncolumns) return schema->columns[number].name;
  number -= schema->ncolumns;
  if (number < schema->nparams) return schema->params[number].name;
  return schema->block_params[number - schema->nparams].name;
}

tally_hash tally_schema_layout(const tally_schema *schema) {
  tally_hash hash = {0};
  tally_hash_add(&hash, schema->ndims);
  tally_hash_add(&hash, schema->ncolumns);
  for (int32_t c = 0; c < schema->ncolumns; c++) {
    const tally_column *column = &schema->columns[c];
    tally_hash_text(&hash, column->name);
    tally_hash_add(&hash, column->fill ? TALLY_NTYPES + column->type : column->type);
  }
  for (int32_t p = 0; p < schema->nblock_params; p++) {
    tally_hash_text(&hash, schema->block_params[p].name);
    tally_hash_add(&hash, schema->block_params[p].type);
  }
  return hash;
}
