/* The target region of every kernel. launch.c is the other half of this. A kernel's source file
 * defines these macros, and then includes this file:
 *
 *   KERNEL_FUNCTION    the name of the tally_kernel_function to make
 *   KERNEL_ARGS        the type of its arguments, from interface/
 *   KERNEL_TEAM        the type of its team memory, of at most 46 KiB with the arguments
 *   KERNEL_BODY        what every thread runs: void (const KERNEL_ARGS *, KERNEL_TEAM *)
 *
 * Each team copies the arguments from the launch buffer to team memory. If KERNEL_PARAMETERS is
 * defined, they travel as the kernel's parameters instead, which cost no loads. That suits only a
 * few words that are never indexed at run time. */
#include "offload/kernels/kernels.h"
#include "offload/kernels/team.h"

enum { ARGUMENT_WORDS = sizeof(KERNEL_ARGS) / sizeof(int64_t) };
_Static_assert(sizeof(KERNEL_ARGS) == ARGUMENT_WORDS * sizeof(int64_t) &&
                   sizeof(KERNEL_ARGS) <= offsetof(tally_launch_buffer, report),
               "the arguments must be whole words that fit a launch buffer");

/* OpenMP passes only scalars as parameters, so each word needs a variable. */
#define EACH_PARAMETER(X)                                                                          \
  X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7), X(8), X(9), X(10), X(11), X(12), X(13), X(14),   \
      X(15), X(16), X(17)
#define PARAMETER(n) word##n
#define SET_PARAMETER(n) word##n = buffer->args[n]

TALLY_INLINE void run_thread(tally_launch_buffer *buffer, const KERNEL_ARGS *args,
                             KERNEL_TEAM *team) {
  const tally_fpstate saved = tally_fpstate_enter();
  if (launch_thread() == 0)
    buffer->report =
        (tally_launch_report){is_on_device(), omp_get_num_teams(), omp_get_num_threads()};
  if (RUNS_KERNELS) KERNEL_BODY(args, team);
  tally_fpstate_leave(&saved);
}

void KERNEL_FUNCTION(int device, tally_launch_buffer *buffer, int teams, int threads) {
#ifdef KERNEL_PARAMETERS
  const int64_t EACH_PARAMETER(SET_PARAMETER);
#endif
  happens_before(buffer);
#pragma omp target teams device(device) num_teams(teams) thread_limit(threads)                     \
    is_device_ptr(buffer) TALLY_LAUNCH_BOUNDS(TALLY_TEAM_THREADS, TALLY_RESIDENT_TEAMS)
  {
    KERNEL_TEAM team;
    TALLY_TEAM_MEMORY(team)
    happens_after(buffer);
#ifdef KERNEL_PARAMETERS
#pragma omp parallel
    {
      const int64_t words[] = {EACH_PARAMETER(PARAMETER)};
      KERNEL_ARGS args;
      _Static_assert(sizeof args <= sizeof words, "there must be a parameter for each word");
      __builtin_memcpy(&args, words, sizeof args);
      run_thread(buffer, &args, &team);
    }
#else
    KERNEL_ARGS args;
    TALLY_TEAM_MEMORY(args)
#pragma omp parallel
    {
      for (int w = omp_get_thread_num(); w < ARGUMENT_WORDS; w += omp_get_num_threads())
        copy_aligned((int64_t *)&args + w, &buffer->args[w], sizeof(int64_t));
#pragma omp barrier
      run_thread(buffer, &args, &team);
    }
#endif
    happens_before(&buffer->report);
  }
  happens_after(&buffer->report);
}
