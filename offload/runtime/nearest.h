/* Which of several GPUs a process should use. */
#ifndef TALLY_OFFLOAD_RUNTIME_NEAREST_H
#define TALLY_OFFLOAD_RUNTIME_NEAREST_H

#include "offload/runtime/drivers/driver.h"

#include <hwloc.h>

/* One of the GPUs attached to the CPUs in `process`, or of them all if none is. Ranks with the same
 * candidates get different ones. `topology` may be NULL, and a bus id empty. */
int tally_choose_gpu(hwloc_topology_t topology, hwloc_const_cpuset_t process,
                     const tally_bus_id *gpus, int count, int local_rank);

/* The same, for this machine, this process and the rank that its launcher gave it. */
int tally_nearest_gpu(const tally_bus_id *gpus, int count);

#endif
