/* The target region of a kernel whose launch comes in an launch_buffer. The including file has
 * defined:
 *
 *   KERNEL_FUNCTION  the name of the function to make, a tally_kernel_function
 *   KERNEL_LAUNCH    the type of the launch
 *   KERNEL_TEAM      the type of the team's memory, of at most 46 KiB with the launch
 *   KERNEL_BODY      what every thread runs: void (const KERNEL_LAUNCH *, KERNEL_TEAM *) */
#include "offload/kernels/hardware.h"
#include "offload/kernels/kernels.h"

_Static_assert(sizeof(KERNEL_LAUNCH) <= sizeof(int64_t) * TALLY_ARGUMENT_WORDS &&
                   sizeof(KERNEL_LAUNCH) % sizeof(int64_t) == 0,
               "a launch must be whole words that fit an launch_buffer");

/* Each team reads the host's memory once, in one coalesced access. */
TALLY_INLINE void fetch_arguments(tally_launch_buffer *launch_buffer, KERNEL_LAUNCH *args) {
  enum { WORDS = sizeof *args / sizeof(int64_t) };
  for (int w = omp_get_thread_num(); w < WORDS; w += omp_get_num_threads())
    copy_aligned((int64_t *)args + w, &launch_buffer->args[w], sizeof(int64_t));
  if (omp_get_team_num() == 0 && omp_get_thread_num() == 0)
    launch_buffer->report =
        (tally_launch_report){is_on_device(), omp_get_num_teams(), omp_get_num_threads()};
#pragma omp barrier
}

void KERNEL_FUNCTION(int device, tally_launch_buffer *launch_buffer, int teams, int threads) {
  happens_before(launch_buffer);
#pragma omp target teams device(device) num_teams(teams) thread_limit(threads)                     \
    is_device_ptr(launch_buffer) TALLY_LAUNCH_BOUNDS(TALLY_TEAM_THREADS, TALLY_RESIDENT_TEAMS)
  {
    KERNEL_LAUNCH args;
    TALLY_TEAM_MEMORY(args)
    KERNEL_TEAM team;
    TALLY_TEAM_MEMORY(team)
    happens_after(launch_buffer);
#pragma omp parallel firstprivate(launch_buffer)
    {
      const tally_fpstate saved = tally_fpstate_enter();
      fetch_arguments(launch_buffer, &args);
      if (RUNS_KERNELS) KERNEL_BODY(&args, &team);
      tally_fpstate_leave(&saved);
    }
    happens_before(&launch_buffer->report);
  }
  happens_after(&launch_buffer->report);
}
