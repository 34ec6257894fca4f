/* Detects other OpenMP runtimes in the process, and keeps them from capturing the module's calls.
 */
#include "offload/runtime/runtimes.h"

#include "jobs/backend.h"
#include "offload/build.h"
#include "offload/runtime/libraries.h"
#include "offload/runtime/registration.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <omp.h>
#include <pthread.h>
#include <unistd.h>

#define ANY_RUNTIME "omp_get_max_threads"
#define LLVM_INTERFACE "__kmpc_fork_call" /* which Intel's and NVIDIA's runtimes have too */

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

/* The path of a runtime that would capture the module's calls, or NULL. */
static const char *find_interposer(void) {
  const void *global = global_symbol(LLVM_INTERFACE);
  if (global && global != symbol_of(TALLY_OPENMP_RUNTIME, LLVM_INTERFACE)) return holder_of(global);
  /* So would one without symbol versions, which may be linked into the program itself. */
  const void *own = symbol_of(TALLY_OPENMP_RUNTIME, ANY_RUNTIME);
  global = global_symbol(ANY_RUNTIME);
  if (global && global != own && !has_gccs_version(holder_of(global), global))
    return holder_of(global);
  const char *path = NULL;
  for (int n = 0; (path = tally_library_path(n)); n++) {
    const void *symbol = symbol_of(path, ANY_RUNTIME);
    if (holder_of(symbol) == path && !symbol_of(path, LLVM_INTERFACE) &&
        !has_gccs_version(path, symbol))
      return path;
  }
  return NULL;
}

static tally_status refuse(const char *runtime, const char *cause, tally_error *error) {
  return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                    "this process holds another OpenMP runtime (%s), and %s", runtime, cause);
}

tally_status tally_runtimes_before_load(bool emu, int *flags, tally_error *error) {
  const char *interposer = find_interposer();
  if (!interposer) return TALLY_OK;

  /* It would capture the module's calls, unless the module looks in its own libraries first. But
   * LLVM loads emu's kernels itself, and the C library would also come before another allocator. */
  if (emu) return refuse(interposer, "emu's kernels would call it", error);
  if (global_symbol("malloc_usable_size") != symbol_of(LIBC_SO, "malloc_usable_size"))
    return refuse(interposer, "LLVM's cannot be kept apart from it while malloc is replaced",
                  error);
  *flags |= RTLD_DEEPBIND;
  return TALLY_OK;
}

static void start_modules_runtime(void) {
  /* A program that names `environ` has a copy of it, and leaves the C library's own NULL. Under
   * RTLD_DEEPBIND that is the one which libomp reads as it starts. */
  char ***original = symbol_of(LIBC_SO, "environ");
  if (original && original != &environ) *original = environ;
  int (*start)(void) = symbol_of(TALLY_OPENMP_RUNTIME, "omp_get_default_device");
  if (start) tally_start_unregistered(start);
}

void tally_start_modules_runtime(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_modules_runtime);
}

static void start_cores_runtime(void) {
#ifdef KMP_VERSION_MAJOR /* Clang or Intel's compiler built the core */
  tally_start_unregistered(omp_get_default_device);
#endif
}

void tally_start_cores_runtime(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_cores_runtime);
}
