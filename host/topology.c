#include "host/topology.h"

#include "host/task.h"
#include "program.h"

#include <omp.h>
#include <sched.h>

/* For machines that do not report their caches. */
enum { USUAL_L1 = 32 * 1024, USUAL_L2 = 512 * 1024 };

/* A tile's inputs take this part of L1. Small tiles keep all streams of a wide plan moving at once:
 * out of cache, beam46 took 1.15 times the floor with 64 elements, 1.3 with 128 and 1.55 with 256.
 */
enum { INPUT_SHARE = 6 };
/* Its slots take at most this part, which leaves room for the tile being prefetched. */
enum { SLOT_SHARE = 2 };
/* Below this, starting each task costs more than the cache misses that it saves. */
enum { SHORTEST_TILE = 64, LONGEST_TILE = 1024, LONGEST_ASKED_TILE = 16384 };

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

/* With places, the runtime has already bound this thread to the first of them. */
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

tally_machine tally_machine_of(hwloc_topology_t topology, hwloc_const_cpuset_t set) {
  return (tally_machine){count_cores(topology, set),
                         smallest_cache(topology, set, HWLOC_OBJ_L1CACHE, USUAL_L1),
                         smallest_cache(topology, set, HWLOC_OBJ_L2CACHE, USUAL_L2)};
}

static int64_t clamp(int64_t x, int64_t low, int64_t high) {
  if (x > high) x = high;
  return x < low ? low : x;
}

int32_t tally_choose_threads(const tally_machine *machine, int32_t quota, int32_t asked,
                             int32_t openmp) {
  if (asked || openmp) return asked ? asked : openmp;
  return (int32_t)clamp(machine->ncores, 1, quota);
}

int32_t tally_place_thread(hwloc_topology_t topology, hwloc_const_cpuset_t set, int32_t thread,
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

int64_t tally_choose_tile(const tally_machine *machine, const tally_plan *plan, int64_t asked) {
  if (asked) return (clamp(asked, 1, LONGEST_ASKED_TILE) + TALLY_GROUP - 1) & -TALLY_GROUP;
  const int64_t slot_bytes = plan->program->nslots * (int64_t)sizeof(tally_word);
  const int64_t per_element =
      clamp(INPUT_SHARE * plan->element_bytes, SLOT_SHARE * slot_bytes, INT64_MAX);
  int64_t tile = SHORTEST_TILE;
  while (tile < LONGEST_TILE && 2 * tile * per_element <= machine->l1_bytes) tile *= 2;
  return tile;
}
