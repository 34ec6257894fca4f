#include "harness/machine.h"

#include "harness/json.h"

#include <hwloc.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { LINE_LENGTH = 1024 };

/* Finds what follows `label` on the first line that has it. Returns NULL if none does. */
static char *read_field(const char *path, const char *label, char line[static LINE_LENGTH]) {
  FILE *file = fopen(path, "re");
  char *found = NULL;
  while (file && !found && fgets(line, LINE_LENGTH, file)) found = strstr(line, label);
  if (file) fclose(file);
  if (!found) return NULL;
  found[strcspn(found, "\n")] = '\0';
  return found + strlen(label);
}

/* Or 0. */
static int64_t read_number(const char *path, const char *label) {
  char line[LINE_LENGTH];
  const char *field = read_field(path, label, line);
  return field ? strtoll(field + strspn(field, " \t:"), NULL, 10) : 0;
}

/* Any ancestor of the process's control group may hold the limit. */
static int64_t within_group(int64_t bytes, const char *label, const char *root, const char *name) {
  char line[LINE_LENGTH], path[2 * LINE_LENGTH];
  char *group = read_field("/proc/self/cgroup", label, line);
  while (group) {
    snprintf(path, sizeof path, "%s%s/%s", root, group, name);
    const int64_t limit = read_number(path, "");
    if (limit > 0 && limit < bytes) bytes = limit;
    char *slash = strrchr(group, '/');
    if (!slash) break;
    *slash = '\0';
  }
  return bytes;
}

int64_t bench_available_memory(void) {
  int64_t bytes = 1024 * read_number("/proc/meminfo", "MemAvailable");
  if (!bytes) bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  bytes = within_group(bytes, "0::", "/sys/fs/cgroup", "memory.max");
  return within_group(bytes, ":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes");
}

int64_t bench_peak_memory(void) { return 1024 * read_number("/proc/self/status", "VmHWM"); }

void bench_forget_peak_memory(void) {
  FILE *file = fopen("/proc/self/clear_refs", "we");
  if (!file) return;
  fputs("5", file);
  fclose(file);
}

static void describe_topology(FILE *file, hwloc_topology_t topology) {
  hwloc_obj_t first = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0);
  hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
  bench_json_member(file, "cpu", package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL);
  fprintf(file,
          ", \"packages\": %d, \"numa_nodes\": %d, \"cores\": %d, \"num_cpus\": %d, \"caches\": [",
          hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE),
          hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE),
          hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE),
          hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU));
  const char *comma = "";
  for (hwloc_obj_t object = first; object; object = object->parent) {
    if (!hwloc_obj_type_is_dcache(object->type)) continue;
    const struct hwloc_cache_attr_s *cache = &object->attr->cache;
    fprintf(file, "%s{\"type\": \"%s\", \"level\": %u, \"size\": %" PRIu64 ", \"num_sharing\": %d}",
            comma, cache->type == HWLOC_OBJ_CACHE_DATA ? "Data" : "Unified", cache->depth,
            (uint64_t)cache->size, hwloc_bitmap_weight(object->cpuset));
    comma = ", ";
  }
  fputc(']', file);
}

void bench_describe_machine(FILE *file) {
  char date[32] = "", host[256] = "";
  const time_t now = time(NULL);
  struct tm fields;
  if (gmtime_r(&now, &fields)) strftime(date, sizeof date, "%FT%T+00:00", &fields);
  gethostname(host, sizeof host - 1);
  bench_json_member(file, "date", date);
  bench_json_member(file, "host_name", host);
  bench_json_member(file, "executable", "tally-bench");
  bench_json_member(file, "omp_proc_bind", getenv("OMP_PROC_BIND"));
  double load[3] = {0};
  getloadavg(load, 3);
  fprintf(file, ", \"mhz_per_cpu\": %" PRId64 ", \"load_avg\": [%g, %g, %g]",
          read_number("/proc/cpuinfo", "cpu MHz"), load[0], load[1], load[2]);

  hwloc_topology_t topology;
  if (hwloc_topology_init(&topology)) return;
  if (hwloc_topology_load(topology) == 0) describe_topology(file, topology);
  hwloc_topology_destroy(topology);
}
