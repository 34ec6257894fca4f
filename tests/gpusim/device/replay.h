/* Lets a launch run twice from the same memory, and checks that it leaves the same bytes. */
#ifndef GPUSIM_DEVICE_REPLAY_H
#define GPUSIM_DEVICE_REPLAY_H

#include "device/memory.h"

/* Call these before the first run, between the two, and after the second. */
void gpusim_replay_prepare(void);
void gpusim_replay_rewind(void);
void gpusim_replay_compare(void);

extern int64_t gpusim_replayed_launch; /* its number, or 0 if none is running */
void gpusim_replay_save(size_t page);

static inline void gpusim_replay_before_write(size_t offset) {
  const size_t page = offset / GPUSIM_PAGE;
  if (gpusim_replayed_launch && gpusim_arena.pages[page].saved_in != gpusim_replayed_launch)
    gpusim_replay_save(page);
}

#endif
