/* The Hausdorff distance's target region. Its steps share one kernel, whose registers are those of
 * the search. */
#include "offload/kernels/hausdorff/search.h"

#include "offload/kernels/kernels.h"

TALLY_INLINE void take_step(tally_hausdorff_step step, tally_hausdorff_launch *launch,
                            staged_points *staged) {
  if (step == TALLY_HAUSDORFF_READ)
    read_points(launch);
  else if (step == TALLY_HAUSDORFF_FINISH)
    finish_pairs(launch);
  else if (launch->ndims == 1) /* constant dimensions keep the points in registers */
    search_pieces(launch, staged, 1);
  else if (launch->ndims == 2)
    search_pieces(launch, staged, 2);
  else
    search_pieces(launch, staged, 3);
  if (thread_number() == 0)
    *launch->outcome =
        (tally_hausdorff_outcome){is_on_device(), omp_get_num_teams(), omp_get_num_threads()};
}

void tally_kernel_hausdorff(int device, tally_hausdorff_step step, tally_hausdorff_launch *launch,
                            int teams, int threads) {
  happens_before(launch);
#pragma omp target teams device(device) num_teams(teams) thread_limit(threads)                     \
    is_device_ptr(launch) TALLY_LAUNCH_BOUNDS(TALLY_MAX_TEAM_THREADS, TALLY_RESIDENT_TEAMS)
  {
    staged_points staged;
    TALLY_TEAM_MEMORY(staged)
    happens_after(launch);
#pragma omp parallel firstprivate(step, launch)
    {
      const tally_fpstate saved = tally_fpstate_enter();
      if (RUNS_KERNELS) take_step(step, launch, &staged);
      tally_fpstate_leave(&saved);
    }
    happens_before(&launch->outcome);
  }
  happens_after(&launch->outcome);
}
