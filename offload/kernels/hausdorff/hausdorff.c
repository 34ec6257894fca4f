/* The Hausdorff kernel. Its three phases share it, since only the search needs many registers. */
#include "offload/kernels/hausdorff/search.h"

_Static_assert(TALLY_MAX_TEAM_THREADS - TALLY_TEAM_THREADS == 0, "region.h allows no larger team");

TALLY_INLINE void search(const tally_hausdorff_args *args, staged_points *staged) {
  if (args->ndims == 1) /* a constant number of dimensions keeps the points in registers */
    search_subsets(args, staged, 1);
  else if (args->ndims == 2)
    search_subsets(args, staged, 2);
  else
    search_subsets(args, staged, 3);
}

TALLY_INLINE void run_phase(const tally_hausdorff_args *args, staged_points *staged) {
  switch (args->phase) {
  case TALLY_HAUSDORFF_READ: read_points(args); break;
  case TALLY_HAUSDORFF_SEARCH: search(args, staged); break;
  case TALLY_HAUSDORFF_FINISH: finish_pairs(args); break;
  }
}

#define KERNEL_FUNCTION tally_kernel_hausdorff
#define KERNEL_ARGS tally_hausdorff_args
#define KERNEL_PARAMETERS
#define KERNEL_TEAM staged_points
#define KERNEL_BODY run_phase
#include "offload/kernels/region.h"
