/* Finds what kind of device this is and how large a launch fills it, which OpenMP does not tell. */
#include "offload/kernels/kernels.h"

#include <omp.h>
#include <stdlib.h>

#ifdef TALLY_MODULE_GPU

/* On a GPU, omp_get_num_procs() counts resident warps. An NVIDIA multiprocessor holds 64 and has
 * room for two teams; an AMD compute unit holds 32, and its 64 KiB of team memory serve one. */
enum { WARPS_PER_TEAM = 32 };

/* No target region may hold an #if. The host's pass and the device's each derive the kernel's
 * parameters from the variables that they see in it, and nothing checks that they agree. */
static inline tally_vendor own_vendor(void) {
#if defined(__NVPTX__)
  return TALLY_VENDOR_NVIDIA;
#elif defined(__AMDGPU__)
  return TALLY_VENDOR_AMD;
#else
  return TALLY_VENDOR_HOST;
#endif
}

tally_probe tally_kernel_probe(int device, int threads) {
  (void)threads;
  tally_vendor vendor = TALLY_VENDOR_HOST;
  int warps = 0;
#pragma omp target teams distribute parallel for device(device) map(tofrom : vendor, warps)
  for (int once = 0; once < 1; once++) {
    vendor = own_vendor();
    warps = omp_get_num_procs();
  }
  return (tally_probe){vendor, warps > WARPS_PER_TEAM ? warps / WARPS_PER_TEAM : 1,
                       TALLY_TEAM_THREADS};
}

#else

/* Enough to exercise the merge of teams, with one more than a power of two in the tree. */
enum { EMU_TEAMS = 3 };

/* Beyond this many threads in all, LLVM's runtime prints a warning and gives fewer. */
static long thread_budget(void) {
  const char *text = getenv("KMP_TEAMS_THREAD_LIMIT");
  const long limit = text ? strtol(text, NULL, 10) : 0;
  return limit > 0 ? limit : omp_get_num_procs();
}

static long least(long a, long b) { return a < b ? a : b; }

tally_probe tally_kernel_probe(int device, int threads) {
  (void)device;
  const long budget = thread_budget();
  const long wanted = threads > 0 ? threads : omp_get_max_threads();
  const long size = least(least(wanted, TALLY_TEAM_THREADS), budget);
  return (tally_probe){TALLY_VENDOR_HOST, (int32_t)least(budget / size, EMU_TEAMS), (int32_t)size};
}

#endif
