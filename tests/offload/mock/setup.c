#include "setup.h"

#include <dlfcn.h>
#include <stdlib.h>

void *mock_load(const char *file) {
  void *library = dlopen(test_format("%s/%s", MOCK_FOLDER, file), RTLD_NOW);
  cr_assert_not_null(library, "%s", dlerror());
  return library;
}

void mock_modules(const char *folder) {
  setenv("TALLY_MODULE_DIR", test_format("%s/%s", MOCK_FOLDER, folder), 1);
}

mock_node *mock_install(int gpus) {
  mock_node *node = dlsym(mock_load("libcuda.so.1"), "mock");
  mock_load("link/libcuda.so");
  mock_modules(".");
  node->gpus = gpus;
  return node;
}

tally_context *mock_context(const char *target) {
  return test_context_on(target, &(tally_context_options){.threads = 8, .stream_bytes = 9000});
}
