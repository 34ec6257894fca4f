/* The kernel that clears, joins and finishes states. Its steps are short, so they share one. */
#include "offload/kernels/tables/finish.h"
#include "offload/kernels/tables/join.h"

TALLY_INLINE void clear_cells(const tally_cells_launch *launch) {
  for (int64_t i = first_item(); i < launch->count; i += item_step()) {
    clear_state(&launch->program, launch->states + i * launch->item_pitch);
    if (launch->locks) launch->locks[i] = 0;
  }
}

TALLY_INLINE void work_on_cells(const tally_cells_launch *launch, join_team *team) {
  switch (launch->step) {
  case TALLY_CELLS_CLEAR: clear_cells(launch); break;
  case TALLY_CELLS_JOIN: join_tasks(launch, team); break;
  case TALLY_CELLS_FINISH: finish_cells(launch); break;
  case TALLY_CELLS_STORE: store_staged(launch); break;
  }
}

#define KERNEL_FUNCTION tally_kernel_cells
#define KERNEL_LAUNCH tally_cells_launch
#define KERNEL_TEAM join_team
#define KERNEL_BODY work_on_cells
#include "offload/kernels/region.h"
