/* Looks for a module's file, checks that the process can take it, and loads it. */
#include "offload/runtime/loader.h"

#include "base/error.h"
#include "offload/build.h"
#include "offload/runtime/libraries.h"
#include "offload/runtime/runtimes.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *module_name(bool emu) { return emu ? "libtally_emu.so" : "libtally_gpu.so"; }

static bool is_in(const char *folder, const char *below, tally_module_file *file) {
  enum { SIZE = sizeof file->path };
  return snprintf(file->folder, SIZE, "%s/%s", folder, below) < SIZE &&
         snprintf(file->path, SIZE, "%s/%s%s", folder, below, module_name(file->emu)) < SIZE &&
         access(file->path, F_OK) == 0;
}

/* The library or program that holds this code. */
static struct link_map *own_object(void) {
  Dl_info info;
  void *object = NULL;
  return dladdr1((void *)tally_module_find, &info, &object, RTLD_DL_LINKMAP) ? object : NULL;
}

/* Looks where the dynamic linker would. Linking the static core puts its folder on that path. */
static bool is_on_search_path(tally_module_file *file) {
  struct link_map *object = own_object();
  Dl_serinfo size;
  if (!object || dlinfo(object, RTLD_DI_SERINFOSIZE, &size) != 0) return false;
  Dl_serinfo *path = calloc(1, sizeof size + size.dls_size);
  if (!path) return false;
  *path = size;
  bool found = false;
  if (dlinfo(object, RTLD_DI_SERINFO, path) == 0)
    for (unsigned i = 0; i < path->dls_cnt && !found; i++)
      found = is_in(path->dls_serpath[i].dls_name, "", file);
  free(path);
  return found;
}

/* The folder of own_object(), or "". */
static void find_own_folder(char folder[PATH_MAX]) {
  const struct link_map *object = own_object();
  const bool in_library = object && *object->l_name;
  char *slash = realpath(in_library ? object->l_name : "/proc/self/exe", folder)
                    ? strrchr(folder, '/')
                    : NULL;
  *(slash ? slash : folder) = '\0';
}

tally_status tally_module_find(bool emu, tally_module_file *file, tally_error *error) {
  file->emu = emu;
  const char *chosen = secure_getenv("TALLY_MODULE_DIR");
  if (chosen && *chosen) {
    if (is_in(chosen, "", file)) return TALLY_OK;
    return TALLY_FAIL(error, TALLY_ERROR_TARGET, "the module %s is not in TALLY_MODULE_DIR (%s)",
                      module_name(emu), chosen);
  }
  const bool built[] = {TALLY_HAVE_GPU, TALLY_HAVE_EMU};
  if (!built[emu])
    return TALLY_FAIL(error, TALLY_ERROR_TARGET, "Tally was built without offload%s: %s",
                      built[true] ? " to GPUs" : "", TALLY_OFFLOAD_OFF_REASON);
  char own[PATH_MAX];
  find_own_folder(own);
  if (is_in(own, "", file) || is_in(own, "../lib/", file) || is_on_search_path(file) ||
      is_in(TALLY_INSTALL_LIBDIR, "", file))
    return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                    "the module %s is not in %s or ../lib; set TALLY_MODULE_DIR to its folder",
                    module_name(emu), own);
}

/* What would go wrong once the module is loaded or started. Adds to the `flags` for dlopen. */
static tally_status check_process(const tally_module_file *file, int *flags, tally_error *error) {
  if (tally_library_if_loaded(file->path)) return TALLY_OK;
  if (tally_library_named(module_name(!file->emu)))
    return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                      "this process has already used %s; emu and gpu cannot share a process, "
                      "because LLVM's runtime would number their devices together",
                      file->emu ? "gpu" : "emu");
  const char *runtime = tally_library_named("libomptarget.so");
  if (runtime && *TALLY_OFFLOAD_RUNTIME && !tally_library_if_loaded(TALLY_OFFLOAD_RUNTIME))
    return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                      "this process holds another version of LLVM's offload runtime (%s) than "
                      "Tally's (%s); build both with the same Clang",
                      runtime, TALLY_OFFLOAD_RUNTIME);
  return tally_runtimes_before_load(file->emu, flags, error);
}

tally_status tally_module_load(const tally_module_file *file, const tally_module **module,
                               tally_error *error) {
  int flags = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE;
  TALLY_TRY(check_process(file, &flags, error));
  void *library = dlopen(file->path, flags);
  if (!library) {
    const char *cause = dlerror();
    if (strstr(cause, "libomp") || strstr(cause, "libLLVM"))
      return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                        "LLVM's offload runtime is missing (%s); install it, or put its folder on "
                        "LD_LIBRARY_PATH",
                        cause);
    return TALLY_FAIL(error, TALLY_ERROR_TARGET, "the module does not load: %s", cause);
  }
  const tally_module *table = dlsym(library, TALLY_MODULE_SYMBOL);
  if (!table || table->version != TALLY_MODULE_VERSION)
    return TALLY_FAIL(error, TALLY_ERROR_TARGET, "%s belongs to another version of Tally",
                      file->path);
  *module = table;
  return TALLY_OK;
}
