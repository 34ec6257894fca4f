#include "offload/runtime/runtimes.h"

#include "offload/build.h"
#include "offload/runtime/libraries.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#define ANY_RUNTIME "omp_get_max_threads"
#define LLVM_INTERFACE "__kmpc_fork_call" /* which Intel's and NVIDIA's runtimes have too */
#define DUPLICATES "KMP_DUPLICATE_LIB_OK"

/* The paths of runtimes that are neither the module's nor GCC's, or NULL. */
typedef struct strangers {
  const char *like_llvm, *unlike_llvm;
} strangers;

static void *symbol_of(const char *library, const char *name) {
  void *handle = tally_library_if_loaded(library);
  void *symbol = handle ? dlsym(handle, name) : NULL;
  if (handle) dlclose(handle);
  return symbol;
}

/* The definition that a library which is loaded now would get before any of its own. */
static void *global_symbol(const char *name) { return symbol_of(NULL, name); }

static const char *holder_of(const void *symbol) {
  Dl_info info;
  return symbol && dladdr(symbol, &info) ? info.dli_fname : NULL;
}

static bool has_gccs_version(const char *runtime, const void *symbol) {
  void *handle = tally_library_if_loaded(runtime);
  return handle && dlvsym(handle, ANY_RUNTIME, "OMP_1.0") == symbol;
}

static strangers find_strangers(void) {
  const void *own = symbol_of(TALLY_OPENMP_RUNTIME, ANY_RUNTIME);
  strangers found = {0};
  const char *path = NULL;
  for (int n = 0; (path = tally_library_path(n)); n++) {
    const void *symbol = symbol_of(path, ANY_RUNTIME);
    if (symbol == own || holder_of(symbol) != path) continue;
    if (symbol_of(path, LLVM_INTERFACE))
      found.like_llvm = path;
    else if (!has_gccs_version(path, symbol))
      found.unlike_llvm = path;
  }
  return found;
}

static tally_status refuse(const char *runtime, const char *cause, tally_error *error) {
  return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                    "this process holds another OpenMP runtime (%s), and %s", runtime, cause);
}

tally_status tally_runtimes_before_load(bool emu, int *flags, tally_error *error) {
  const void *global = global_symbol(LLVM_INTERFACE);
  const char *captor = find_strangers().unlike_llvm;
  if (!captor && global != symbol_of(TALLY_OPENMP_RUNTIME, LLVM_INTERFACE))
    captor = holder_of(global);
  if (!captor) return TALLY_OK;

  /* It would capture the module's calls, unless the module looks in its own libraries first. But
   * LLVM loads emu's kernels itself, and the C library would also come before another allocator. */
  if (emu) return refuse(captor, "emu's kernels would call it", error);
  if (global_symbol("malloc_usable_size") != symbol_of(LIBC_SO, "malloc_usable_size"))
    return refuse(captor, "LLVM's cannot be kept apart from it while malloc is replaced", error);
  *flags |= RTLD_DEEPBIND;
  return TALLY_OK;
}

static bool is_true(const char *value) {
  return !strcasecmp(value, "true") || !strcasecmp(value, "yes") || !strcasecmp(value, "on") ||
         !strcasecmp(value, "1");
}

tally_status tally_runtimes_before_start(tally_error *error) {
  /* Of two runtimes like LLVM's, whichever starts second aborts the process unless this is set. */
  const char *twin = find_strangers().like_llvm;
  if (twin) {
    const char *allowed = getenv(DUPLICATES);
    if (allowed ? !is_true(allowed) : setenv(DUPLICATES, "true", false) != 0)
      return refuse(twin, DUPLICATES " is not true", error);
  }
  /* A program that names `environ` has a copy of it, and leaves the C library's own NULL. Under
   * RTLD_DEEPBIND that is the one which libomp reads as it starts. */
  char ***original = symbol_of(LIBC_SO, "environ");
  if (original && original != &environ) *original = environ;
  return TALLY_OK;
}
