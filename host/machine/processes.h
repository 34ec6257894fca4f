/* Divides the cores of a node among the processes on it, such as MPI ranks. */
#ifndef TALLY_HOST_MACHINE_PROCESSES_H
#define TALLY_HOST_MACHINE_PROCESSES_H

#include "tally/exchange.h"

#include <hwloc.h>

/* Narrows the process's CPU set to its share of the node's cores, which is never empty. */
tally_status tally_share_cores(hwloc_topology_t topology, const tally_processes *processes,
                               hwloc_cpuset_t set, tally_error *error);

#endif
