/* Searches the process's shared libraries, and binds their functions at run time. */
#include "offload/runtime/libraries.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

typedef struct library_search {
  int skips;
  const char *prefix;
  const char *path;
} library_search;

static int match(struct dl_phdr_info *library, size_t size, void *data) {
  (void)size;
  library_search *wanted = data;
  const char *slash = strrchr(library->dlpi_name, '/');
  if (!slash || strncmp(slash + 1, wanted->prefix, strlen(wanted->prefix)) != 0 ||
      wanted->skips-- > 0)
    return 0;
  wanted->path = library->dlpi_name;
  return 1;
}

static const char *find(library_search wanted) {
  dl_iterate_phdr(match, &wanted);
  return wanted.path;
}

const char *tally_library_path(int number) { return find((library_search){number, ""}); }
const char *tally_library_named(const char *prefix) { return find((library_search){0, prefix}); }

void tally_remove_image_files(void) {
  static const char prefix[] = "/tmp/tmpfile_";
  const char *path = NULL;
  for (int n = 0; (path = tally_library_path(n)); n++)
    if (strncmp(path, prefix, sizeof prefix - 1) == 0) unlink(path);
}

void *tally_library_if_loaded(const char *name) { return dlopen(name, RTLD_LAZY | RTLD_NOLOAD); }
void *tally_library_load(const char *name) { return dlopen(name, RTLD_NOW | RTLD_NODELETE); }

static int read_loads(struct dl_phdr_info *library, size_t size, void *loads) {
  (void)size;
  *(unsigned long long *)loads = library->dlpi_adds;
  return 1;
}

static bool take_functions(const tally_imports *imports) {
  void *library = tally_library_if_loaded(imports->library);
  const char *path = library ? NULL : tally_library_named(imports->library);
  if (path) library = tally_library_if_loaded(path);
  if (!library) return false;
  for (const tally_import *import = imports->list; import->symbol; import++) {
    void *function = dlsym(library, import->symbol);
    if (!function) return false;
    memcpy(import->function, (const void *)&function, sizeof function);
  }
  return true;
}

bool tally_imports_bind(tally_imports *imports) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  if (imports->bound) return true;
  unsigned long long loads = 0;
  dl_iterate_phdr(read_loads, &loads);
  if (imports->searched_at == loads) return imports->bound;
  pthread_mutex_lock(&lock);
  if (!imports->bound) imports->bound = take_functions(imports);
  imports->searched_at = loads;
  pthread_mutex_unlock(&lock);
  return imports->bound;
}
