/* Allocates aligned memory, on huge pages if asked. */
#ifndef TALLY_HOST_MACHINE_PAGES_H
#define TALLY_HOST_MACHINE_PAGES_H

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { TALLY_PAGE_BYTES = 4096, TALLY_HUGE_PAGE_BYTES = 2 << 20 };

/* Returns memory for free(), or NULL. An `alignment` of a huge page also asks for huge pages. */
static inline void *tally_allocate_pages(size_t bytes, size_t alignment) {
  if (bytes > PTRDIFF_MAX / 2) return NULL;
  const size_t size = (bytes + alignment - 1) & -alignment;
  void *pages = aligned_alloc(alignment, size);
#ifdef MADV_HUGEPAGE
  if (pages && alignment == TALLY_HUGE_PAGE_BYTES) madvise(pages, size, MADV_HUGEPAGE);
#endif
  return pages;
}

#endif
