/* Keeps the caller's allocations in a sorted list, so that an address can be looked up. */
#include "offload/runtime/allocations.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64 }; /* as tally.h promises */

static size_t first_ending_after(const tally_allocations *all, uintptr_t address) {
  size_t low = 0;
  size_t high = all->count;
  while (low < high) {
    const size_t middle = low + (high - low) / 2;
    if (all->list[middle].end > address)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

const tally_allocation *tally_allocations_find(const tally_allocations *all, uintptr_t address) {
  const size_t at = first_ending_after(all, address);
  return at < all->count && all->list[at].begin <= address ? &all->list[at] : NULL;
}

static bool make_room(tally_allocations *all) {
  if (all->count < all->capacity) return true;
  const size_t capacity = 2 * all->capacity + 16;
  tally_allocation *list = realloc(all->list, capacity * sizeof *list);
  if (!list) return false;
  *all = (tally_allocations){list, all->count, capacity};
  return true;
}

/* Asks for spare bytes only if the first try is misaligned, which it never is on a GPU. An exact
 * size lets memory checkers see every overrun. */
static char *allocate_with_slack(const tally_device *device, size_t bytes) {
  char *base = device->module->allocate(device->number, TALLY_SPACE_DEVICE, bytes);
  if ((uintptr_t)base % ALIGNMENT == 0) return base;
  device->module->release(device->number, TALLY_SPACE_DEVICE, base);
  return device->module->allocate(device->number, TALLY_SPACE_DEVICE, bytes + ALIGNMENT - 1);
}

tally_status tally_allocations_add(tally_allocations *all, const tally_device *device,
                                   int64_t bytes, void **memory, tally_error *error) {
  if (!make_room(all)) return TALLY_OUT_OF_MEMORY(error, "the list of device allocations");
  char *base = bytes <= INT64_MAX - ALIGNMENT ? allocate_with_slack(device, bytes) : NULL;
  if (!base)
    return TALLY_FAIL(error, TALLY_ERROR_MEMORY, "out of memory on %s for %" PRId64 " bytes",
                      device->target, bytes);
  char *begin = base + -(uintptr_t)base % ALIGNMENT;
  const size_t at = first_ending_after(all, (uintptr_t)begin);
  memmove(&all->list[at + 1], &all->list[at], (all->count++ - at) * sizeof *all->list);
  all->list[at] =
      (tally_allocation){(uintptr_t)begin, (uintptr_t)begin + bytes, base, device->number};
  *memory = begin;
  return TALLY_OK;
}

void tally_allocations_remove(tally_allocations *all, const tally_module *module, void *memory) {
  const size_t at = first_ending_after(all, (uintptr_t)memory);
  if (at == all->count || all->list[at].begin != (uintptr_t)memory) return;
  module->release(all->list[at].device, TALLY_SPACE_DEVICE, all->list[at].base);
  memmove(&all->list[at], &all->list[at + 1], (--all->count - at) * sizeof *all->list);
}

void tally_allocations_clear(tally_allocations *all, const tally_module *module) {
  for (size_t i = 0; i < all->count; i++)
    module->release(all->list[i].device, TALLY_SPACE_DEVICE, all->list[i].base);
  free(all->list);
  *all = (tally_allocations){0};
}
