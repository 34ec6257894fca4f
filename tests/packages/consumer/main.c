/* A user's program, in C, C++ or CUDA. It sums on the target that TALLY_TARGET names, and says
 * which OpenMP and LLVM libraries the process then holds. */
#include <stdio.h>
#include <string.h>
#include <tally.h>

enum { COUNT = 200000 }; /* enough to start Tally's threads */
static double x[COUNT];

static const char *holds(const char *library) {
  char line[4096];
  int found = 0;
  FILE *maps = fopen("/proc/self/maps", "r");
  if (!maps) return "unknown";
  while (!found && fgets(line, sizeof line, maps)) found = strstr(line, library) != NULL;
  fclose(maps);
  return found ? "yes" : "no";
}

int main(void) {
#ifdef _OPENMP
#pragma omp parallel for
#endif
  for (int i = 0; i < COUNT; i++) x[i] = i % 3;
  const tally_column column = {"x"};
  const tally_view view = {x};
  const tally_schema schema = {&column, 1};
  const tally_block block = {{COUNT}, {0}, 0, &view};

  tally_plan *plan = NULL;
  tally_blocks *blocks = NULL;
  tally_context *context = NULL;
  tally_result *result = NULL;
  tally_error error;
  tally_context_info info;
  tally_statistics statistics;
  double total;
  const int failed = tally_plan_create(&schema, "total = sum(x)", NULL, &plan, &error) ||
                     tally_blocks_create(&schema, TALLY_HOST, &blocks, &error) ||
                     tally_blocks_add(blocks, &block, 1, &error) ||
                     tally_context_create("auto", NULL, &context, &error) ||
                     tally_result_create(plan, &result, &error) ||
                     tally_reduce(context, blocks, NULL, result, &error) ||
                     tally_result_real(result, "total", &total, &error) ||
                     tally_context_describe(context, &info, &error) ||
                     tally_context_statistics(context, &statistics, &error);
  if (failed)
    puts(error.message);
  else
    printf("%g on %s, device calls %d; libomp %s, libLLVM %s\n", total, info.target,
           (int)statistics.device_calls, holds("/libomp"), holds("/libLLVM"));

  tally_result_destroy(result);
  tally_context_destroy(context);
  tally_blocks_destroy(blocks);
  tally_plan_destroy(plan);
  return failed;
}
