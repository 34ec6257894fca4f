/* The memory that callers take with tally_allocate. */
#ifndef TALLY_OFFLOAD_RUNTIME_ALLOCATIONS_H
#define TALLY_OFFLOAD_RUNTIME_ALLOCATIONS_H

#include "offload/runtime/device.h"

typedef struct tally_allocation {
  uintptr_t begin, end; /* the caller's part */
  void *base;           /* as the module gave it */
  int device;
} tally_allocation;

/* Sorted by address. All zero is an empty list. */
typedef struct tally_allocations {
  tally_allocation *list;
  size_t count, capacity;
} tally_allocations;

tally_status tally_allocations_add(tally_allocations *all, const tally_device *device,
                                   int64_t bytes, void **memory, tally_error *error);

/* Ignores an address that does not start an allocation. */
void tally_allocations_remove(tally_allocations *all, const tally_module *module, void *memory);
void tally_allocations_clear(tally_allocations *all, const tally_module *module);

/* The allocation that holds this byte, or NULL. */
const tally_allocation *tally_allocations_find(const tally_allocations *all, uintptr_t address);

#endif
