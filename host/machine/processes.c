/* Gives each process on a node its own cores, where several are allowed the same ones. Every
 * process computes the same division from all the processes' CPU masks. */
#include "host/machine/processes.h"

#include "base/error.h"
#include "base/fpstate.h"
#include "host/machine/topology.h"

enum { MASK_BITS = 64 * TALLY_CPU_MASK_WORDS };

static bool holds(const tally_cpu_mask *mask, int cpu) {
  return cpu < MASK_BITS && mask->word[cpu / 64] >> cpu % 64 & 1;
}

static bool may_use(const tally_cpu_mask *mask, hwloc_obj_t core) {
  for (int cpu = -1; (cpu = hwloc_bitmap_next(core->cpuset, cpu)) >= 0;)
    if (holds(mask, cpu)) return true;
  return false;
}

static int width(const tally_cpu_mask *mask) {
  int count = 0;
  for (int w = 0; w < TALLY_CPU_MASK_WORDS; w++) count += __builtin_popcountll(mask->word[w]);
  return count;
}

static bool same_users(const tally_processes *processes, hwloc_obj_t a, hwloc_obj_t b) {
  for (int32_t p = 0; p < processes->count; p++)
    if (may_use(&processes->masks[p], a) != may_use(&processes->masks[p], b)) return false;
  return true;
}

/* This process's place among the users of a core. Those with the least choice come first. */
typedef struct turn {
  int64_t place, users;
} turn;

static turn turn_at(const tally_processes *processes, hwloc_obj_t core) {
  const int own = width(&processes->masks[processes->self]);
  turn mine = {0};
  for (int32_t p = 0; p < processes->count; p++) {
    if (!may_use(&processes->masks[p], core)) continue;
    const int theirs = width(&processes->masks[p]);
    mine.users++;
    mine.place += theirs < own || (theirs == own && p < processes->self);
  }
  return mine;
}

/* Each run of neighbouring cores with the same users is cut into consecutive parts, which keeps a
 * process within one cache and NUMA node where it can. If there are more users than cores, those
 * left without one double up. */
static void add_parts(hwloc_topology_t topology, const tally_processes *processes,
                      hwloc_cpuset_t parts) {
  const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
  hwloc_obj_t spare = NULL;
  hwloc_obj_t end = hwloc_get_obj_by_depth(topology, depth, 0);
  while (end) {
    hwloc_obj_t core = end;
    int64_t length = 0;
    for (; end && same_users(processes, core, end); end = end->next_cousin) length++;
    if (!may_use(&processes->masks[processes->self], core)) continue;
    const turn mine = turn_at(processes, core);
    const int64_t served = mine.users < length ? mine.users : length;
    for (int64_t c = 0; core != end; c++, core = core->next_cousin) {
      if (c * served / length == mine.place) hwloc_bitmap_or(parts, parts, core->cpuset);
      if (!spare && c == mine.place * length / mine.users) spare = core;
    }
  }
  if (spare && hwloc_bitmap_iszero(parts)) hwloc_bitmap_copy(parts, spare->cpuset);
}

tally_status tally_share_cores(hwloc_topology_t topology, const tally_processes *processes,
                               hwloc_cpuset_t set, tally_error *error) {
  if (!processes->masks || processes->self < 0 || processes->self >= processes->count)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "`processes` needs `masks`, and a `self` from 0 to `count` - 1");
  hwloc_cpuset_t parts = hwloc_bitmap_alloc();
  if (!parts) return TALLY_OUT_OF_MEMORY(error, "the context");
  add_parts(topology, processes, parts);
  if (hwloc_bitmap_intersects(set, parts)) hwloc_bitmap_and(set, set, parts);
  hwloc_bitmap_free(parts);
  return TALLY_OK;
}

static void fill_mask(hwloc_topology_t topology, hwloc_cpuset_t set, tally_cpu_mask *mask) {
  tally_usable_cpus(topology, set);
  *mask = (tally_cpu_mask){0};
  for (int cpu = -1; (cpu = hwloc_bitmap_next(set, cpu)) >= 0 && cpu < MASK_BITS;)
    mask->word[cpu / 64] |= (uint64_t)1 << cpu % 64;
}

tally_status tally_process_cpus(tally_cpu_mask *mask, tally_error *error) {
  TALLY_REQUIRE(mask, error);
  const tally_fpstate callers = tally_fpstate_enter();
  hwloc_topology_t topology = tally_topology_load();
  hwloc_cpuset_t set = topology ? hwloc_bitmap_alloc() : NULL;
  const bool known = set != NULL;
  if (known) fill_mask(topology, set, mask);
  hwloc_bitmap_free(set);
  if (topology) hwloc_topology_destroy(topology);
  tally_fpstate_leave(&callers);
  return known ? TALLY_OK
               : TALLY_FAIL(error, TALLY_ERROR_TARGET, "hwloc cannot describe this machine");
}
