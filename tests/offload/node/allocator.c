/* A program that replaces the C library's allocator. RTLD_DEEPBIND would make LLVM free with one
 * allocator what it took from the other. */
#include "node.h"

#include <dlfcn.h>
#include <malloc.h>

TEST_SUITE(allocator);

/* Tally knows another allocator by this. */
size_t malloc_usable_size(void *ptr) {
  (void)ptr;
  return 0;
}

Test(allocator, beside_a_runtime_that_would_capture_calls_it_gets_the_cpu) {
  node_with(1);
  load_stand_in("libxmp.so", RTLD_GLOBAL);
  expect_reason("while malloc is replaced");
}

Test(allocator, beside_one_that_would_not_it_gets_the_gpu) {
  node_with(1);
  load_stand_in("libxmp.so", RTLD_LOCAL);
  cr_expect_str_eq(test_info(context_on("gpu,cpu")).target, "gpu:0");
}
