/* The Hausdorff distance's target region. Its steps share one kernel, whose registers are those of
 * the search. */
#include "offload/kernels/hausdorff/search.h"

#include "offload/kernels/kernels.h"

TALLY_INLINE void run_phase(tally_hausdorff_phase phase, tally_hausdorff_args *args,
                            staged_points *staged) {
  if (phase == TALLY_HAUSDORFF_READ)
    read_points(args);
  else if (phase == TALLY_HAUSDORFF_FINISH)
    finish_pairs(args);
  else if (args->ndims == 1) /* constant dimensions keep the points in registers */
    search_pieces(args, staged, 1);
  else if (args->ndims == 2)
    search_pieces(args, staged, 2);
  else
    search_pieces(args, staged, 3);
  if (thread_number() == 0)
    *args->outcome =
        (tally_hausdorff_outcome){is_on_device(), omp_get_num_teams(), omp_get_num_threads()};
}

void tally_kernel_hausdorff(int device, tally_hausdorff_phase phase, tally_hausdorff_args *args,
                            int teams, int threads) {
  happens_before(args);
#pragma omp target teams device(device) num_teams(teams) thread_limit(threads) is_device_ptr(args) \
    TALLY_LAUNCH_BOUNDS(TALLY_MAX_TEAM_THREADS, TALLY_RESIDENT_TEAMS)
  {
    staged_points staged;
    TALLY_TEAM_MEMORY(staged)
    happens_after(args);
#pragma omp parallel firstprivate(phase, args)
    {
      const tally_fpstate saved = tally_fpstate_enter();
      if (RUNS_KERNELS) run_phase(phase, args, &staged);
      tally_fpstate_leave(&saved);
    }
    happens_before(&args->outcome);
  }
  happens_after(&args->outcome);
}
