#include "harness.h"

test_table *test_table_create(tally_context *context, const char *columns, int64_t count) {
  test_table *table = test_array(1, sizeof *table);
  const tally_schema *schema = test_schema(1, columns, NULL, NULL);
  *table = (test_table){context, schema, count, test_array(schema->ncolumns, sizeof(void *))};
  for (int c = 0; c < schema->ncolumns; c++)
    table->columns[c] = test_array(count, test_type_size(schema->columns[c].type));
  return table;
}

void *test_column(const test_table *table, const char *name) {
  int c = 0;
  while (c < table->schema->ncolumns && strcmp(table->schema->columns[c].name, name) != 0) c++;
  cr_assert_lt(c, table->schema->ncolumns, "the table has no column %s", name);
  return table->columns[c];
}

tally_blocks *test_table_cut(const test_table *table, const int64_t *edges, int64_t nblocks) {
  const int ncolumns = table->schema->ncolumns;
  tally_view *views = test_array(nblocks * ncolumns, sizeof *views);
  for (int c = 0; c < ncolumns; c++) {
    const int64_t size = (int64_t)test_type_size(table->schema->columns[c].type);
    const char *data = table->columns[c];
    if (!table->on_host) data = test_upload(table->context, data, table->count * size);
    for (int64_t b = 0; b < nblocks; b++) views[b * ncolumns + c].data = data + edges[b] * size;
  }
  tally_blocks *blocks =
      test_blocks(table->schema, table->on_host ? TALLY_HOST : test_info(table->context).memory);
  for (int64_t b = 0; b < nblocks; b++)
    test_add_block(blocks, &(tally_block){.extent = {edges[b + 1] - edges[b]},
                                          .origin = {edges[b]},
                                          .id = b,
                                          .views = views + b * ncolumns});
  return blocks;
}

tally_blocks *test_table_blocks(const test_table *table) {
  return test_table_cut(table, (const int64_t[]){0, table->count}, 1);
}

tally_result *test_run(const test_table *table, const char *text) {
  const tally_plan *plan = test_plan(table->schema, text);
  return test_reduced(table->context, plan, test_table_blocks(table), NULL);
}
