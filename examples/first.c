/* A first program: three answers from one pass over two arrays. */
#include <stdio.h>
#include <tally.h>

int main(void) {
  const double x[] = {1, 2, 4, 8}, w[] = {4, 2, 1, 1};
  const tally_schema schema = {.columns = (tally_column[]){{"x"}, {"w"}}, .ncolumns = 2};
  const tally_block block = {.extent = {4}, .views = (tally_view[]){{x}, {w}}};
  const char *text = "centre = mean(x, w); width = std(x, w); far = count(x > 3)";

  tally_plan *plan = NULL;
  tally_blocks *blocks = NULL;
  tally_context *context = NULL;
  tally_result *result = NULL;
  tally_error error;
  double centre, width, far;
  const int failed = tally_plan_create(&schema, text, NULL, &plan, &error) ||
                     tally_blocks_create(&schema, TALLY_HOST, &blocks, &error) ||
                     tally_blocks_add(blocks, &block, 1, &error) ||
                     tally_context_create("auto", NULL, &context, &error) ||
                     tally_result_create(plan, &result, &error) ||
                     tally_reduce(context, blocks, NULL, result, &error) ||
                     tally_result_real(result, "centre", &centre, &error) ||
                     tally_result_real(result, "width", &width, &error) ||
                     tally_result_real(result, "far", &far, &error);
  if (failed)
    fprintf(stderr, "%s\n", error.message);
  else
    printf("centre %g, width %g, far %g\n", centre, width, far);

  tally_result_destroy(result);
  tally_context_destroy(context);
  tally_blocks_destroy(blocks);
  tally_plan_destroy(plan);
  return failed;
}
