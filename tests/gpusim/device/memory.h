/* The memory that the driver allocates. It is one range of addresses, the arena, in three parts:
 *
 *   - Device addresses. They have no access rights, so host code that follows one crashes.
 *   - The bytes of all allocations. Pinned and managed memory are addressed here.
 *   - One flag for each of those bytes, which says whether it has been written.
 *
 * An allocation is at the same offset in each part, and is followed by an unused page. */
#ifndef GPUSIM_DEVICE_MEMORY_H
#define GPUSIM_DEVICE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GPUSIM_PART_BYTES ((size_t)1 << 35)
enum { GPUSIM_PAGE = 4096 };

/* The host writes pinned and managed memory unseen, so they start with this and count as written.
 */
enum { GPUSIM_POISON = 0xA5 };

typedef enum gpusim_memory_kind { GPUSIM_DEVICE, GPUSIM_PINNED, GPUSIM_MANAGED } gpusim_memory_kind;

typedef struct gpusim_allocation {
  uintptr_t begin, end;
  gpusim_memory_kind kind;
  int gpu;
} gpusim_allocation;

typedef struct gpusim_page {
  gpusim_allocation *allocation;
  int64_t saved_in; /* the last launch for whose replay it was saved */
} gpusim_page;

extern struct gpusim_arena {
  uintptr_t begin;
  size_t size; /* of the first two parts; 0 until something is allocated */
  uint8_t *bytes, *written;
  gpusim_page *pages;
} gpusim_arena;

/* Returns 0 if there is no room. */
uintptr_t gpusim_allocate(size_t bytes, gpusim_memory_kind kind, int gpu);
void gpusim_release(uintptr_t begin);

/* Either address may be the host's. Bytes that were never written stay so, or become poison. */
void gpusim_copy(uintptr_t to, uintptr_t from, size_t bytes);

static inline bool gpusim_in_arena(uintptr_t address) {
  return address - gpusim_arena.begin < gpusim_arena.size;
}

static inline size_t gpusim_offset(uintptr_t address) {
  return (address - gpusim_arena.begin) % GPUSIM_PART_BYTES;
}

/* NULL if none holds the address. */
static inline const gpusim_allocation *gpusim_allocation_at(uintptr_t address) {
  if (!gpusim_in_arena(address)) return NULL;
  const gpusim_allocation *found =
      gpusim_arena.pages[gpusim_offset(address) / GPUSIM_PAGE].allocation;
  return found && address >= found->begin && address < found->end ? found : NULL;
}

#endif
