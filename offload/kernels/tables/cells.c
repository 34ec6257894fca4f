/* The kernel that clears, joins and finishes states. These phases are short, so they share it. */
#include "offload/kernels/tables/finish.h"
#include "offload/kernels/tables/join.h"

TALLY_INLINE void clear_cells(const tally_cells_args *args) {
  for (int64_t i = launch_thread(); i < args->count; i += launch_threads()) {
    clear_state(&args->plan, args->states + i * args->item_pitch);
    if (args->handles) args->handles[i] = unused_handle(i);
  }
}

TALLY_INLINE void work_on_cells(const tally_cells_args *args, join_team *team) {
  switch (args->phase) {
  case TALLY_CELLS_CLEAR: clear_cells(args); break;
  case TALLY_CELLS_JOIN: join_tasks(args, team); break;
  case TALLY_CELLS_FINISH: finish_cells(args); break;
  case TALLY_CELLS_STORE: store_staged(args); break;
  }
}

#define KERNEL_FUNCTION tally_kernel_cells
#define KERNEL_ARGS tally_cells_args
#define KERNEL_TEAM join_team
#define KERNEL_BODY work_on_cells
#include "offload/kernels/region.h"
