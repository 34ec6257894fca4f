/* The target region of a kernel whose launch comes in an envelope. The including file has defined:
 *
 *   KERNEL_FUNCTION  the name of the function to make, a tally_kernel_function
 *   KERNEL_LAUNCH    the type of the launch
 *   KERNEL_TEAM      the type of the team's memory, of at most 46 KiB with the launch
 *   KERNEL_BODY      what every thread runs: void (const KERNEL_LAUNCH *, KERNEL_TEAM *) */
#include "offload/kernels/hardware.h"
#include "offload/kernels/kernels.h"

_Static_assert(sizeof(KERNEL_LAUNCH) <= sizeof(int64_t) * TALLY_LETTER_WORDS &&
                   sizeof(KERNEL_LAUNCH) % sizeof(int64_t) == 0,
               "a launch must be whole words that fit an envelope");

/* Each team reads the host's memory once, in one coalesced access. */
TALLY_INLINE void open_envelope(tally_envelope *envelope, KERNEL_LAUNCH *launch) {
  enum { WORDS = sizeof *launch / sizeof(int64_t) };
  for (int w = omp_get_thread_num(); w < WORDS; w += omp_get_num_threads())
    copy_aligned((int64_t *)launch + w, &envelope->letter[w], sizeof(int64_t));
  if (omp_get_team_num() == 0 && omp_get_thread_num() == 0)
    envelope->seen = (tally_sighting){is_on_device(), omp_get_num_teams(), omp_get_num_threads()};
#pragma omp barrier
}

void KERNEL_FUNCTION(int device, tally_envelope *envelope, int teams, int threads) {
  happens_before(envelope);
#pragma omp target teams device(device) num_teams(teams) thread_limit(threads)                     \
    is_device_ptr(envelope) TALLY_LAUNCH_BOUNDS(TALLY_TEAM_THREADS, TALLY_RESIDENT_TEAMS)
  {
    KERNEL_LAUNCH launch;
    TALLY_TEAM_MEMORY(launch)
    KERNEL_TEAM team;
    TALLY_TEAM_MEMORY(team)
    happens_after(envelope);
#pragma omp parallel firstprivate(envelope)
    {
      const tally_fpstate saved = tally_fpstate_enter();
      open_envelope(envelope, &launch);
      if (RUNS_KERNELS) KERNEL_BODY(&launch, &team);
      tally_fpstate_leave(&saved);
    }
    happens_before(&envelope->seen);
  }
  happens_after(&envelope->seen);
}
