/* Peers are modules, so that the program starts without their runtimes and still times them in
 * the same process, on the same arrays. They stay loaded: their runtimes cannot be unloaded. */
#include "harness/trial.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bench_problem bench_peers_load(bench_peers *peers, const char *path) {
  if (peers->count == BENCH_MAX_PEERS) return "too many peers";
  void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  const bench_peer *peer = module ? dlsym(module, "bench_module") : NULL;
  if (!peer) return dlerror();
  peers->list[peers->count++] = peer;
  return NULL;
}

const char *bench_program_folder(void) {
  static char folder[PATH_MAX];
  if (*folder) return folder;
  char *slash =
      readlink("/proc/self/exe", folder, sizeof folder - 1) > 0 ? strrchr(folder, '/') : NULL;
  if (!slash) return ".";
  *slash = '\0';
  return folder;
}

bench_problem bench_peers_load_named(bench_peers *peers, const char *pattern) {
  char wanted[128], path[2 * PATH_MAX];
  snprintf(wanted, sizeof wanted, "tally-bench-%s.so", pattern);
  snprintf(path, sizeof path, "%s/../lib", bench_program_folder());
  const size_t folder_length = strlen(path);
  struct dirent **files;
  const int count = scandir(path, &files, NULL, alphasort), before = peers->count;
  bench_problem problem = NULL;
  for (int i = 0; i < count; i++) {
    snprintf(path + folder_length, sizeof path - folder_length, "/%s", files[i]->d_name);
    if (!problem && fnmatch(wanted, files[i]->d_name, 0) == 0)
      problem = bench_peers_load(peers, path);
    free(files[i]);
  }
  if (count >= 0) free((void *)files);
  return problem || peers->count > before ? problem : "not built";
}
