/* tally-info: what Tally finds on this machine, and why a target is not usable. */
#include "tally.h"

#include <hwloc.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char usage[] =
    "usage: tally-info [TARGET...]\n"
    "Shows the topology, the instruction sets, and whether each target is usable. With targets\n"
    "named (cpu, gpu, gpu:N, emu, auto or a list), it fails unless all of them are.\n";

static void print_label(const char *label) { printf("  %-17s ", label); }

static void print_count(hwloc_topology_t topology, hwloc_const_cpuset_t usable, const char *label,
                        hwloc_obj_type_t type) {
  int total = 0, used = 0;
  for (hwloc_obj_t object = NULL; (object = hwloc_get_next_obj_by_type(topology, type, object));) {
    total++;
    used += hwloc_bitmap_intersects(object->cpuset, usable);
  }
  print_label(label);
  printf(used == total ? "%d\n" : "%d, of which this process may use %d\n", total, used);
}

static void print_caches(hwloc_topology_t topology) {
  const char *separator = "";
  print_label("data caches");
  for (hwloc_obj_t at = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0); at; at = at->parent) {
    if (!hwloc_obj_type_is_dcache(at->type)) continue;
    printf("%sL%u %llu KiB", separator, at->attr->cache.depth,
           (unsigned long long)at->attr->cache.size / 1024);
    separator = ", ";
  }
  puts(*separator ? "" : "unknown");
}

static void print_loaded_topology(hwloc_topology_t topology, hwloc_cpuset_t usable) {
  if (hwloc_get_cpubind(topology, usable, HWLOC_CPUBIND_PROCESS) != 0) hwloc_bitmap_fill(usable);
  hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
  const char *model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
  print_label("processor");
  puts(model ? model : "unknown");
  print_count(topology, usable, "packages", HWLOC_OBJ_PACKAGE);
  print_count(topology, usable, "NUMA nodes", HWLOC_OBJ_NUMANODE);
  print_count(topology, usable, "cores", HWLOC_OBJ_CORE);
  print_count(topology, usable, "hardware threads", HWLOC_OBJ_PU);
  print_caches(topology);
}

static void print_topology(void) {
  puts("\nTopology");
  hwloc_topology_t topology = NULL;
  hwloc_cpuset_t usable = hwloc_bitmap_alloc();
  const bool made = usable && hwloc_topology_init(&topology) == 0;
  if (made && hwloc_topology_load(topology) == 0)
    print_loaded_topology(topology, usable);
  else
    puts("  hwloc could not read it");
  if (made) hwloc_topology_destroy(topology);
  hwloc_bitmap_free(usable);
}

static void print_instruction_sets(void) {
  static const char *const names[] = {"baseline", "avx2", "avx512"};
  puts("\nInstruction sets");
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    const tally_context_options options = {.isa = names[i]};
    tally_context *context = NULL;
    tally_error error;
    const bool usable = tally_context_create("cpu", &options, &context, &error) == TALLY_OK;
    print_label(names[i]);
    printf("%s%s\n", usable ? "usable" : "not usable: ", usable ? "" : error.message);
    tally_context_destroy(context);
  }
}

static void print_environment(void) {
  static const char *const prefixes[] = {"TALLY_", "OMP_",          "LIBOMPTARGET_",
                                         "HWLOC_", "CUDA_VISIBLE_", "ROCR_VISIBLE_"};
  const char *heading = "\nEnvironment\n";
  for (char **entry = environ; *entry; entry++) {
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
      if (strncmp(*entry, prefixes[i], strlen(prefixes[i])) != 0) continue;
      printf("%s  %s\n", heading, *entry);
      heading = "";
    }
  }
}

static void print_context(const char *target, const tally_context_info *info) {
  if (strcmp(target, info->target) != 0) printf("chooses %s: ", info->target);
  if (*info->device)
    printf("%s\n", info->device);
  else
    printf("%s, %d thread%s\n", info->isa, info->threads, info->threads == 1 ? "" : "s");
  if (*info->fallback) {
    print_label("");
    printf("passed over %s\n", info->fallback);
  }
}

/* Returns whether the target is usable. */
static bool print_target(const char *target) {
  tally_context *context = NULL;
  tally_context_info info;
  tally_error error;
  const bool usable = tally_context_create(target, NULL, &context, &error) == TALLY_OK &&
                      tally_context_describe(context, &info, &error) == TALLY_OK;
  print_label(target);
  if (usable)
    print_context(target, &info);
  else
    printf("not usable: %s\n", error.message);
  tally_context_destroy(context);
  return usable;
}

/* The GPU that Tally chooses, and then each by number. */
static bool print_gpus(const char *target) {
  if (!print_target(target)) return false;
  for (int number = 0;; number++) {
    char name[32];
    snprintf(name, sizeof name, "gpu:%d", number);
    tally_context *context = NULL;
    if (tally_context_create(name, NULL, &context, NULL) != TALLY_OK) return true;
    tally_context_destroy(context);
    print_target(name);
  }
}

/* Each target is opened in a process of its own, so that what one loads cannot change the answer
 * for another, and a driver that crashes does not end the report. */
static bool print_in_child(const char *target) {
  fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    const bool usable = strcmp(target, "gpu") == 0 ? print_gpus(target) : print_target(target);
    exit(usable ? EXIT_SUCCESS : EXIT_FAILURE);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) {
    perror("tally-info");
    return false;
  }
  if (WIFSIGNALED(status)) {
    print_label(target);
    printf("not usable: the attempt ended with a signal (%s)\n", strsignal(WTERMSIG(status)));
  }
  return status == 0;
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    if (argv[i][0] != '-') continue;
    const bool help = strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0;
    fputs(usage, help ? stdout : stderr);
    return help ? EXIT_SUCCESS : 2;
  }
  printf("Tally %s\n", tally_version());
  print_environment();
  print_topology();

  puts("\nTargets");
  bool all_usable = true;
  static const char *const targets[] = {"cpu", "gpu", "emu", "auto"};
  for (size_t i = 0; argc == 1 && i < sizeof targets / sizeof *targets; i++)
    print_in_child(targets[i]);
  for (int i = 1; i < argc; i++) all_usable &= print_in_child(argv[i]);

  print_instruction_sets(); /* last, since OpenMP's threads do not survive a fork */
  return all_usable ? EXIT_SUCCESS : EXIT_FAILURE;
}
