/* Chooses a GPU from the node's topology and the process's local rank. */
#include "offload/runtime/nearest.h"

#include <limits.h>
#include <stdlib.h>

static bool is_near(hwloc_topology_t topology, hwloc_const_cpuset_t process,
                    const tally_bus_id *gpu) {
  if (!topology) return false;
  hwloc_obj_t card = hwloc_get_pcidev_by_busidstring(topology, gpu->text);
  return card &&
         hwloc_bitmap_intersects(hwloc_get_non_io_ancestor_obj(topology, card)->cpuset, process);
}

/* Which of a socket's GPUs a rank takes. A launcher either fills one socket after another, so that
 * the ranks on a socket are consecutive, or deals ranks round the sockets, so that they are
 * `sockets` apart. Shifting by one whenever both patterns repeat spreads the ranks evenly in either
 * case. */
static int turn_of(int rank, int candidates, int sockets) {
  int period = candidates;
  while (period % sockets) period += candidates;
  return (rank % candidates + rank / period % candidates) % candidates;
}

int tally_choose_gpu(hwloc_topology_t topology, hwloc_const_cpuset_t process,
                     const tally_bus_id *gpus, int count, int local_rank) {
  int candidates = 0;
  for (int g = 0; g < count; g++) candidates += is_near(topology, process, &gpus[g]);
  if (candidates == 0 || candidates == count) return local_rank % count;
  int turn = turn_of(local_rank, candidates, count / candidates);
  int chosen = 0;
  while (!is_near(topology, process, &gpus[chosen]) || turn-- > 0) chosen++;
  return chosen;
}

static int local_rank(void) {
  /* Slurm's comes last: under mpirun in a job, every rank inherits the same value of it. */
  static const char *const names[] = {
      "OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
      "PALS_LOCAL_RANKID",          "FLUX_TASK_LOCAL_ID",        "SLURM_LOCALID"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    const char *text = getenv(names[i]);
    char *end = NULL;
    const long rank = text ? strtol(text, &end, 10) : -1;
    if (rank >= 0 && rank <= INT_MAX && end != text) return (int)rank;
  }
  return 0;
}

static bool load_with_cards(hwloc_topology_t topology) {
#if HWLOC_API_VERSION >= 0x00020500
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
#endif
  return hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE,
                                        HWLOC_TYPE_FILTER_KEEP_IMPORTANT) == 0 &&
         hwloc_topology_load(topology) == 0;
}

int tally_nearest_gpu(const tally_bus_id *gpus, int count) {
  hwloc_topology_t topology = NULL;
  hwloc_cpuset_t process = hwloc_bitmap_alloc();
  const bool created = process && hwloc_topology_init(&topology) == 0;
  const bool known = created && load_with_cards(topology) &&
                     hwloc_get_cpubind(topology, process, HWLOC_CPUBIND_PROCESS) == 0;
  const int chosen = tally_choose_gpu(known ? topology : NULL, process, gpus, count, local_rank());
  if (created) hwloc_topology_destroy(topology);
  hwloc_bitmap_free(process);
  return chosen;
}
