/* Finds the cores and caches that the process may use, and chooses its threads. The functions take
 * a topology and a CPU set as arguments, so that tests can describe any machine. */
#ifndef TALLY_HOST_MACHINE_TOPOLOGY_H
#define TALLY_HOST_MACHINE_TOPOLOGY_H

#include "plan/plan.h"

#include <hwloc.h>

/* The part of a machine that the process may use. */
typedef struct tally_cpu_info {
  int32_t ncores;
  int64_t l1_bytes, l2_bytes; /* the least that any of its cores has */
} tally_cpu_info;

/* Returns NULL on failure. */
hwloc_topology_t tally_topology_load(void);

/* The union of the OpenMP places if there are any, and otherwise the process's CPU set. */
void tally_usable_cpus(hwloc_topology_t topology, hwloc_cpuset_t set);

tally_cpu_info tally_cpu_info_of(hwloc_topology_t topology, hwloc_const_cpuset_t set);

/* The whole CPUs' worth of time that the process's control groups allow, or INT32_MAX. `root` is
 * put before /proc and /sys. */
int32_t tally_cpu_quota(const char *root);

/* `asked` is the context's count and `openmp` the runtime's, or 0 where the user gave none. Without
 * either there is one thread per core: a second on a core only competes for its L1. */
int32_t tally_choose_threads(const tally_cpu_info *machine, int32_t quota, int32_t asked,
                             int32_t openmp);

/* The CPU for a thread, as the operating system numbers it. Threads are spread evenly over the
 * cores in topological order, so neighbouring parts of an array stay in one NUMA node, and they
 * share a core only when all cores are taken. */
int32_t tally_cpu_of_thread(hwloc_topology_t topology, hwloc_const_cpuset_t set, int32_t thread,
                            int32_t nthreads);

#endif
