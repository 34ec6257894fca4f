/* A page is saved before either run first writes it. Rewinding swaps the saved pages with memory.
 * So after the second run, every saved page holds what the first run left there. */
#include "device/replay.h"

#include "device/fault.h"

#include <string.h>

typedef struct saved_page {
  size_t offset;
  uint8_t bytes[GPUSIM_PAGE], written[GPUSIM_PAGE];
} saved_page;

int64_t gpusim_replayed_launch;
static saved_page *saved;
static size_t count;

static void read_page(saved_page *copy, size_t offset) {
  copy->offset = offset;
  memcpy(copy->bytes, gpusim_arena.bytes + offset, GPUSIM_PAGE);
  memcpy(copy->written, gpusim_arena.written + offset, GPUSIM_PAGE);
}

void gpusim_replay_prepare(void) {
  static int64_t launches;
  if (!saved) saved = gpusim_map(GPUSIM_PART_BYTES / GPUSIM_PAGE * sizeof *saved);
  gpusim_replayed_launch = ++launches;
  count = 0;
}

void gpusim_replay_save(size_t page) {
  gpusim_arena.pages[page].saved_in = gpusim_replayed_launch;
  read_page(&saved[count++], page * GPUSIM_PAGE);
}

void gpusim_replay_rewind(void) {
  for (saved_page *page = saved; page < saved + count; page++) {
    const saved_page before = *page;
    read_page(page, before.offset);
    memcpy(gpusim_arena.bytes + before.offset, before.bytes, GPUSIM_PAGE);
    memcpy(gpusim_arena.written + before.offset, before.written, GPUSIM_PAGE);
  }
}

void gpusim_replay_compare(void) {
  gpusim_replayed_launch = 0;
  for (const saved_page *first = saved; first < saved + count; first++) {
    const uint8_t *second = gpusim_arena.bytes + first->offset;
    if (memcmp(first->bytes, second, GPUSIM_PAGE) == 0) continue;
    size_t b = 0;
    while (first->bytes[b] == second[b]) b++;
    const gpusim_allocation *in = gpusim_arena.pages[first->offset / GPUSIM_PAGE].allocation;
    gpusim_fault("byte %zu of an allocation of %zu depends on the order of threads or teams",
                 first->offset + b - gpusim_offset(in->begin), in->end - in->begin);
  }
}
