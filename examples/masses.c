/* An array as a parameter: the mass of each species, numbered from 1. */
#include <stdio.h>
#include <tally.h>

int main(void) {
  const int species[] = {1, 2, 2};
  const double mass[] = {1, 1836};
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): the constants combine
  const tally_param param = {"mass", TALLY_F64 | TALLY_ARRAY_1D};
  const tally_schema schema = {.columns = &(tally_column){"species", TALLY_I32},
                               .ncolumns = 1,
                               .params = &param,
                               .nparams = 1};
  const tally_block block = {.extent = {3}, .views = &(tally_view){species}};
  const tally_array_param table = {mass, .extent = {2}, .origin = {1}};
  const tally_value value = tally_value_of_array(&table);

  tally_plan *plan = NULL;
  tally_blocks *blocks = NULL;
  tally_context *context = NULL;
  tally_error error;
  double total = 0;
  const int failed =
      tally_plan_create(&schema, "total = sum(mass[species])", NULL, &plan, &error) ||
      tally_blocks_create(&schema, TALLY_HOST, &blocks, &error) ||
      tally_blocks_add(blocks, &block, 1, &error) ||
      tally_context_create("auto", NULL, &context, &error) ||
      tally_reduce_into(context, plan, blocks, &value, NULL, &(tally_array){&total}, &error);
  if (failed)
    puts(error.message);
  else
    printf("%g\n", total);
  tally_context_destroy(context);
  tally_blocks_destroy(blocks);
  tally_plan_destroy(plan);
  return failed;
}
