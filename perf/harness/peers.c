/* Peers are modules, so that the program starts without their runtimes and still times them in
 * the same process, on the same arrays. They stay loaded: their runtimes cannot be unloaded. */
#include "harness/trial.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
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

bench_problem bench_peers_load_named(bench_peers *peers, const char *name) {
  char folder[PATH_MAX] = "", path[2 * PATH_MAX];
  char *slash =
      readlink("/proc/self/exe", folder, sizeof folder - 1) > 0 ? strrchr(folder, '/') : NULL;
  if (!slash) return "cannot tell where this program is";
  *slash = '\0';
  snprintf(path, sizeof path, "%s/../lib/tally-bench-%s.so", folder, name);
  return access(path, F_OK) == 0 ? bench_peers_load(peers, path) : "not built";
}
