#include "device/memory.h"

#include "device/fault.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGES = GPUSIM_PART_BYTES / GPUSIM_PAGE };

/* The most that one allocation can have, as if that were all the GPU's memory. */
static const size_t LARGEST = GPUSIM_PART_BYTES / 4;

struct gpusim_arena gpusim_arena;

static void make_arena(void) {
  uint8_t *all = gpusim_map(3 * GPUSIM_PART_BYTES);
  mprotect(all, GPUSIM_PART_BYTES, PROT_NONE);
  gpusim_arena =
      (struct gpusim_arena){(uintptr_t)all, 2 * GPUSIM_PART_BYTES, all + GPUSIM_PART_BYTES,
                            all + 2 * GPUSIM_PART_BYTES, gpusim_map(PAGES * sizeof(gpusim_page))};
}

static size_t pages_for(size_t bytes) { return (bytes + GPUSIM_PAGE - 1) / GPUSIM_PAGE + 1; }

/* The first of `count` free pages, or 0. The search goes on from where the last one ended, so that
 * freed addresses stay invalid for as long as possible. */
static size_t find_pages(size_t count) {
  static size_t next = 1;
  for (size_t tried = 0, run = 0; tried < PAGES + count; tried++) {
    if (next == PAGES) next = 1, run = 0;
    run = gpusim_arena.pages[next++].allocation ? 0 : run + 1;
    if (run == count) return next - count;
  }
  return 0;
}

uintptr_t gpusim_allocate(size_t bytes, gpusim_memory_kind kind, int gpu) {
  if (!gpusim_arena.size) make_arena();
  const size_t first = bytes <= LARGEST ? find_pages(pages_for(bytes)) : 0;
  if (!first) return 0;
  const size_t offset = first * GPUSIM_PAGE;
  const uintptr_t begin =
      offset + (kind == GPUSIM_DEVICE ? gpusim_arena.begin : (uintptr_t)gpusim_arena.bytes);
  gpusim_allocation *made = gpusim_resize(NULL, 0, sizeof *made);
  *made = (gpusim_allocation){begin, begin + bytes, kind, gpu};
  for (size_t page = 0; page < pages_for(bytes); page++)
    gpusim_arena.pages[first + page].allocation = made;
  if (kind != GPUSIM_DEVICE) memset(gpusim_arena.bytes + offset, GPUSIM_POISON, bytes);
  return begin;
}

void gpusim_release(uintptr_t begin) {
  const size_t offset = gpusim_offset(begin);
  gpusim_page *pages = gpusim_arena.pages + offset / GPUSIM_PAGE;
  const size_t count = pages_for(pages->allocation->end - begin);
  free(pages->allocation);
  memset(pages, 0, count * sizeof *pages);
  madvise(gpusim_arena.bytes + offset, count * GPUSIM_PAGE, MADV_DONTNEED);
  madvise(gpusim_arena.written + offset, count * GPUSIM_PAGE, MADV_DONTNEED);
}

typedef struct contents {
  uint8_t *bytes;
  uint8_t *written; /* NULL unless it is device memory */
} contents;

static contents contents_at(uintptr_t address, size_t bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's interface has addresses as integers
  if (!gpusim_in_arena(address)) return (contents){(uint8_t *)address};
  const gpusim_allocation *allocation = gpusim_allocation_at(address);
  if (!allocation || bytes > allocation->end - address)
    gpusim_fault("a copy of %zu bytes at %#lx is out of bounds", bytes, address);
  const size_t offset = gpusim_offset(address);
  return (contents){gpusim_arena.bytes + offset,
                    allocation->kind == GPUSIM_DEVICE ? gpusim_arena.written + offset : NULL};
}

void gpusim_copy(uintptr_t to, uintptr_t from, size_t bytes) {
  const contents target = contents_at(to, bytes), source = contents_at(from, bytes);
  memmove(target.bytes, source.bytes, bytes);
  if (target.written && source.written) memmove(target.written, source.written, bytes);
  if (target.written && !source.written) memset(target.written, true, bytes);
  if (!target.written && source.written)
    for (size_t b = 0; b < bytes; b++)
      target.bytes[b] = source.written[b] ? target.bytes[b] : GPUSIM_POISON;
}
