/* How large a launch emu can run, which OpenMP does not tell. */
#include "offload/kernels/kernels.h"

#include <omp.h>
#include <stdlib.h>

/* Enough to exercise the merge of teams, with one more than a power of two in the tree. */
enum { EMU_TEAMS = 3 };

/* Beyond this many threads in all, LLVM's runtime prints a warning and gives fewer. */
static long thread_budget(void) {
  const char *text = getenv("KMP_TEAMS_THREAD_LIMIT");
  const long limit = text ? strtol(text, NULL, 10) : 0;
  return limit > 0 ? limit : omp_get_num_procs();
}

tally_launch_shape tally_kernel_probe(int threads) {
  const long budget = thread_budget();
  const long wanted = threads > 0 ? threads : omp_get_max_threads();
  const long size = tally_min(tally_min(wanted, TALLY_TEAM_THREADS), budget);
  return (tally_launch_shape){TALLY_VENDOR_HOST, (int32_t)tally_min(budget / size, EMU_TEAMS),
                              (int32_t)size};
}
