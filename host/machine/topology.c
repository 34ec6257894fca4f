/* Asks hwloc about cores and caches, and places threads on them. */
#include "host/machine/topology.h"

#include <omp.h>
#include <sched.h>

/* For machines that do not report their caches. */
enum { USUAL_L1 = 32 * 1024, USUAL_L2 = 512 * 1024 };

hwloc_topology_t tally_topology_load(void) {
  hwloc_topology_t topology = NULL;
  if (hwloc_topology_init(&topology)) return NULL;
#if HWLOC_API_VERSION >= 0x00020500
  /* Otherwise discovery visits every core, by binding the caller to each in turn. */
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
#endif
  if (!hwloc_topology_load(topology)) return topology;
  hwloc_topology_destroy(topology);
  return NULL;
}

/* Adds the CPUs of the OpenMP places. If there are any, the runtime has bound this thread to the
 * first, so its own binding no longer shows what the process may use. */
static void add_places(hwloc_cpuset_t set) {
  for (int place = 0; place < omp_get_num_places(); place++) {
    int cpus[CPU_SETSIZE];
    const int count = omp_get_place_num_procs(place);
    if (count > CPU_SETSIZE) continue;
    omp_get_place_proc_ids(place, cpus);
    for (int i = 0; i < count; i++) hwloc_bitmap_set(set, cpus[i]);
  }
}

void tally_usable_cpus(hwloc_topology_t topology, hwloc_cpuset_t set) {
  hwloc_const_cpuset_t allowed = hwloc_topology_get_allowed_cpuset(topology);
  hwloc_bitmap_zero(set);
  add_places(set);
  if (hwloc_bitmap_iszero(set)) hwloc_get_cpubind(topology, set, HWLOC_CPUBIND_PROCESS);
  hwloc_bitmap_and(set, set, allowed);
  if (hwloc_bitmap_iszero(set)) hwloc_bitmap_copy(set, allowed);
}

static hwloc_obj_t next_core(hwloc_topology_t topology, hwloc_const_cpuset_t set,
                             hwloc_obj_t previous) {
  const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
  return hwloc_get_next_obj_covering_cpuset_by_depth(topology, set, depth, previous);
}

static int32_t count_cores(hwloc_topology_t topology, hwloc_const_cpuset_t set) {
  int32_t count = 0;
  for (hwloc_obj_t core = NULL; (core = next_core(topology, set, core));) count++;
  return count;
}

static int64_t smallest_cache(hwloc_topology_t topology, hwloc_const_cpuset_t set,
                              hwloc_obj_type_t type, int64_t usual) {
  int64_t smallest = 0;
  for (hwloc_obj_t cache = NULL;
       (cache = hwloc_get_next_obj_covering_cpuset_by_type(topology, set, type, cache));) {
    const int64_t size = (int64_t)cache->attr->cache.size;
    if (size && (!smallest || size < smallest)) smallest = size;
  }
  return smallest ? smallest : usual;
}

tally_cpu_info tally_cpu_info_of(hwloc_topology_t topology, hwloc_const_cpuset_t set) {
  return (tally_cpu_info){count_cores(topology, set),
                          smallest_cache(topology, set, HWLOC_OBJ_L1CACHE, USUAL_L1),
                          smallest_cache(topology, set, HWLOC_OBJ_L2CACHE, USUAL_L2)};
}

int32_t tally_choose_threads(const tally_cpu_info *machine, int32_t quota, int32_t asked,
                             int32_t openmp) {
  if (asked || openmp) return asked ? asked : openmp;
  return machine->ncores < quota ? machine->ncores : quota;
}

int32_t tally_cpu_of_thread(hwloc_topology_t topology, hwloc_const_cpuset_t set, int32_t thread,
                            int32_t nthreads) {
  const int64_t ncores = count_cores(topology, set);
  if (ncores == 0) return TALLY_NONE;
  const int64_t wanted = thread * ncores / nthreads;
  hwloc_obj_t core = next_core(topology, set, NULL);
  for (int64_t c = 0; c < wanted; c++) core = next_core(topology, set, core);

  /* The threads on one core take its usable CPUs in turn. */
  int64_t turn = thread - (wanted * nthreads + ncores - 1) / ncores;
  for (int cpu = -1;;) {
    cpu = hwloc_bitmap_next(core->cpuset, cpu);
    if (cpu >= 0 && hwloc_bitmap_isset(set, cpu) && turn-- == 0) return cpu;
  }
}
