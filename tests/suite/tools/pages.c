#include "pages.h"

#include "support/harness.h"

#include <sys/mman.h>
#include <unistd.h>

int64_t page_size(void) { return sysconf(_SC_PAGESIZE); }

static void unmap(void *end, void *first) { munmap(first, (size_t)((char *)end - (char *)first)); }

char *forbidden_pages(int64_t count) {
  const size_t bytes = (size_t)(count * page_size());
  char *first = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  cr_assert_neq(first, MAP_FAILED);
  test_defer(unmap, first + bytes, first);
  return first;
}

void permit_pages(char *first, int64_t count) {
  cr_assert_eq(mprotect(first, (size_t)(count * page_size()), PROT_READ | PROT_WRITE), 0);
}
