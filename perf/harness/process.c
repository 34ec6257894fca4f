#include "harness/process.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <omp.h>
#include <sched.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

bool bench_find_file(char path[static PATH_MAX], const char *format, ...) {
  memset(path, 0, PATH_MAX);
  char *slash = readlink("/proc/self/exe", path, PATH_MAX - 1) > 0 ? strrchr(path, '/') : NULL;
  char *name = slash ? slash + 1 : path;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(name, (size_t)(path + PATH_MAX - name), format, arguments);
  va_end(arguments);
  return access(path, F_OK) == 0;
}

bench_problem bench_peers_load(bench_peers *peers, const char *path) {
  if (peers->count == BENCH_MAX_PEERS) return "too many peers";
  void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  const bench_peer *peer = module ? dlsym(module, "bench_module") : NULL;
  if (!peer) return dlerror();
  peers->list[peers->count++] = peer;
  return NULL;
}

bench_problem bench_peers_load_named(bench_peers *peers, const char *pattern) {
  char wanted[128], path[PATH_MAX];
  snprintf(wanted, sizeof wanted, "tally-bench-%s.so", pattern);
  const char *folder = BENCH_LIBRARY_FOLDER;
  if (!bench_find_file(path, "%s", folder)) bench_find_file(path, "%s", folder = "../lib");
  struct dirent **files;
  const int count = scandir(path, &files, NULL, alphasort), before = peers->count;
  bench_problem problem = NULL;
  for (int i = 0; i < count; i++) {
    if (!problem && fnmatch(wanted, files[i]->d_name, 0) == 0 &&
        bench_find_file(path, "%s/%s", folder, files[i]->d_name))
      problem = bench_peers_load(peers, path);
    free(files[i]);
  }
  if (count >= 0) free((void *)files);
  return problem || peers->count > before ? problem : "not built";
}

/* OMP_PROC_BIND holds this thread to one core, and a child would inherit that. */
static void widen_to_all_places(cpu_set_t *cores) {
  for (int place = 0; place < omp_get_num_places(); place++) {
    int ids[CPU_SETSIZE];
    const int count = omp_get_place_num_procs(place);
    if (count > CPU_SETSIZE) continue;
    omp_get_place_proc_ids(place, ids);
    for (int i = 0; i < count; i++) CPU_SET((size_t)ids[i], cores);
  }
  sched_setaffinity(0, sizeof *cores, cores);
}

int bench_spawn(char *const *arguments, pid_t *id) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return -1;
  cpu_set_t own, all;
  const bool known = sched_getaffinity(0, sizeof own, &own) == 0;
  if (known) widen_to_all_places(memcpy(&all, &own, sizeof all));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  const int failed = posix_spawnp(id, arguments[0], &actions, NULL, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (known) sched_setaffinity(0, sizeof own, &own);
  close(ends[1]);
  if (failed) close(ends[0]);
  return failed ? -1 : ends[0];
}
