/* Every access that a kernel makes to memory comes here first. */
#include "device/costs.h"
#include "device/replay.h"
#include "device/team_memory.h"
#include "driver/node.h"

#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

ALWAYS_INLINE void access_team_memory(size_t offset, int bytes, int kind) {
  if (gpusim_state.settings.counts) gpusim_costs_access(GPUSIM_IN_TEAM, offset, bytes, kind);
  for (size_t at = offset, end = offset + (size_t)bytes; at < end;) {
    const size_t word_end = at - at % GPUSIM_WORD + GPUSIM_WORD;
    gpusim_team_memory_access(at, (int)((word_end < end ? word_end : end) - at), kind);
    at = word_end;
  }
}

ALWAYS_INLINE void *access_allocation(uintptr_t address, int bytes, int kind) {
  static const uint8_t all_written[] = {[0 ... GPUSIM_WORD - 1] = true};
  const gpusim_allocation *allocation = gpusim_allocation_at(address);
  if (!allocation || (size_t)bytes > allocation->end - address)
    gpusim_fault("an access to %d bytes at %#lx is out of bounds", bytes, address);
  if (gpusim_state.settings.counts) gpusim_costs_access(GPUSIM_IN_DEVICE, address, bytes, kind);
  const size_t offset = gpusim_offset(address);
  if (kind & GPUSIM_WRITE) {
    gpusim_replay_before_write(offset);
    if (bytes > 1) gpusim_replay_before_write(offset + (size_t)bytes - 1);
  }
  if (allocation->kind != GPUSIM_DEVICE) return gpusim_arena.bytes + offset;

  if (allocation->gpu != gpusim_running.launch->gpu)
    gpusim_fault("an access to memory of GPU %d from another", allocation->gpu);
  uint8_t *written = gpusim_arena.written + offset;
  if (kind & GPUSIM_READ && (bytes <= GPUSIM_WORD ? memcmp(written, all_written, (size_t)bytes) != 0
                                                  : memchr(written, false, (size_t)bytes) != NULL))
    gpusim_fault("a read of device memory that was never written: byte %zu of %zu",
                 address - allocation->begin, allocation->end - allocation->begin);
  if (kind & GPUSIM_WRITE) memset(written, true, (size_t)bytes);
  return gpusim_arena.bytes + offset;
}

/* Returns where the bytes really are. */
ALWAYS_INLINE void *access_memory(void *pointer, int bytes, int alignment, int kind, int line) {
  const uintptr_t address = (uintptr_t)pointer;
  gpusim_running.line = line;
  if (address & (uintptr_t)(alignment - 1))
    gpusim_fault("an access at %#lx is misaligned for %d bytes", address, alignment);
  if (address - gpusim_team_memory.begin < gpusim_team_memory.size)
    access_team_memory(address - gpusim_team_memory.begin, bytes, kind);
  else if (gpusim_in_arena(address))
    return access_allocation(address, bytes, kind);
  else if (address - gpusim_running.stack >= GPUSIM_STACK_BYTES &&
           !gpusim_in_variable(gpusim_running.launch->image->device_variables, address,
                               (size_t)bytes) &&
           !gpusim_state.settings.reads_pageable)
    gpusim_fault("an access to %#lx, which is not the GPU's memory, is out of bounds", address);
  return pointer;
}

GPUSIM_EXPORT void *gpusim_access(void *pointer, int bytes, int alignment, int kind, int line) {
  /* Other threads come between this one's atomic operations, unless that would split the accesses
   * of a warp that are counted together. */
  gpusim_running.line = line;
  if (kind & GPUSIM_ATOMIC && !gpusim_state.settings.counts) gpusim_yield();
  return access_memory(pointer, bytes, alignment, kind, line);
}

/* The same for the most common ones: plain, and aligned to their size. */
// NOLINTBEGIN(bugprone-macro-parentheses): it defines a function
#define PLAIN_ACCESS(name, bytes, kind)                                                            \
  GPUSIM_EXPORT void *gpusim_##name##_##bytes(void *pointer, int line) {                           \
    return access_memory(pointer, bytes, bytes, kind, line);                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)
PLAIN_ACCESS(load, 4, GPUSIM_READ)
PLAIN_ACCESS(load, 8, GPUSIM_READ)
PLAIN_ACCESS(store, 4, GPUSIM_WRITE)
PLAIN_ACCESS(store, 8, GPUSIM_WRITE)

/* It goes from `last` back to 0. LLVM's `reduction` clause counts the finished teams with it. */
GPUSIM_EXPORT uint32_t gpusim_atomic_increment(void *address, uint32_t last, int line) {
  uint32_t *counter = gpusim_access(address, sizeof *counter, sizeof *counter,
                                    GPUSIM_READ | GPUSIM_WRITE | GPUSIM_ATOMIC, line);
  const uint32_t before = *counter;
  *counter = before >= last ? 0 : before + 1;
  return before;
}

/* ---- cp.async -------------------------------------------------------------------------------- */

/* Its target counts as never written until the thread has waited for it. */
typedef struct pending_copy {
  size_t offset; /* in team memory */
  int bytes;
  char value[16];
} pending_copy;

static struct {
  pending_copy *list;
  size_t count, capacity;
} pending[GPUSIM_MAX_THREADS];

/* `to` is the low half of the address, which is all that team memory needs on a GPU. */
GPUSIM_EXPORT void gpusim_start_copy(uint32_t to, void *from, int bytes, int line) {
  __auto_type own = &pending[gpusim_running.thread];
  if (own->count == own->capacity) {
    own->capacity = 2 * own->count + 16;
    own->list =
        gpusim_resize(own->list, own->count * sizeof *own->list, own->capacity * sizeof *own->list);
  }
  pending_copy *copy = &own->list[own->count++];
  *copy = (pending_copy){to - (uint32_t)gpusim_team_memory.begin, bytes};
  memcpy(copy->value, access_memory(from, bytes, bytes, GPUSIM_READ, line), (size_t)bytes);
  if (copy->offset >= gpusim_team_memory.size || to % (uint32_t)bytes)
    gpusim_fault("a copy into team memory is out of bounds or misaligned");
  access_team_memory(copy->offset, bytes, GPUSIM_WRITE);
  gpusim_team_memory_forget(copy->offset, bytes);
}

GPUSIM_EXPORT void gpusim_finish_copies(int line) {
  __auto_type own = &pending[gpusim_running.thread];
  gpusim_running.line = line;
  for (const pending_copy *copy = own->list; own->count; copy++, own->count--) {
    for (int done = 0; done < copy->bytes; done += GPUSIM_WORD)
      gpusim_team_memory_access(copy->offset + (size_t)done, copy->bytes == 4 ? 4 : GPUSIM_WORD,
                                GPUSIM_WRITE);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the image's table has addresses as integers
    memcpy((void *)(gpusim_team_memory.begin + copy->offset), copy->value, (size_t)copy->bytes);
  }
}
