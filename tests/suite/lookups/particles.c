#include "lookups/particles.h"

test_table *particles(tally_context *context, const char *columns, const char *params,
                      int64_t count) {
  test_table *table = test_table_create(context, columns, count);
  table->schema = test_schema(1, columns, params, NULL);
  return table;
}

static tally_value kept(tally_array_param array) {
  return tally_value_of_array(memcpy(test_array(1, sizeof array), &array, sizeof array));
}

tally_value host_array(const void *data, int64_t extent, int64_t origin) {
  return kept((tally_array_param){data, {extent}, {origin}});
}

tally_value target_array(tally_context *context, const void *data, int64_t bytes, int64_t extent,
                         int64_t origin) {
  return kept((tally_array_param){
      test_upload(context, data, bytes), {extent}, {origin}, .memory = test_info(context).memory});
}

tally_blocks *column_v(const test_table *table, const double *v) {
  tally_blocks *to = test_blocks(test_schema(1, "v", NULL, NULL), test_info(table->context).memory);
  test_add_block(to, &(tally_block){{table->count}, .views = &(tally_view){v}});
  return to;
}

const double *mapped(const test_table *table, const char *text, const tally_value *params) {
  const int64_t bytes = table->count * (int64_t)sizeof(double);
  const double *v = test_upload(table->context, test_array(bytes, 1), bytes);
  const tally_plan *plan =
      test_plan_with(table->schema, text, &(tally_plan_options){.elementwise = 1});
  ASSERT_OK(tally_map(table->context, plan, test_table_blocks(table), params, column_v(table, v),
                      &error));
  return test_download(table->context, v, bytes);
}
