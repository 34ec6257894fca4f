/* Checks accesses to team memory: for bounds, for bytes never written, and for races.
 *
 * Time is counted in epochs, and a new one starts at each barrier and each synchronisation of a
 * warp. Every byte has the tags of its last write and of its last two readers. A tag holds an
 * epoch, whether the access was atomic, and the thread. Two accesses race if they are by different
 * threads, one of them writes, they are not both atomic, and nothing synchronised the threads in
 * between. */
#ifndef GPUSIM_DEVICE_TEAM_MEMORY_H
#define GPUSIM_DEVICE_TEAM_MEMORY_H

#include "device/access.h"
#include "device/team.h"

#include <immintrin.h>

enum { GPUSIM_TAG_THREAD = GPUSIM_MAX_THREADS - 1, GPUSIM_TAG_ATOMIC = GPUSIM_MAX_THREADS };
enum { GPUSIM_WORD = 8 };

typedef int32_t gpusim_tags __attribute__((vector_size(GPUSIM_WORD * sizeof(int32_t))));

/* The tags of eight aligned bytes. A byte that belongs to no variable has `written` 0. */
typedef struct gpusim_word_tags {
  gpusim_tags written, read, read_before;
} gpusim_word_tags;

extern struct gpusim_team_memory {
  uintptr_t begin; /* of the image's team variables and the gaps after them */
  size_t size;
  gpusim_word_tags *tags;
  int32_t team_start, last_barrier; /* the lowest tags of those epochs */
  int32_t own;                      /* the running thread's tag */
} gpusim_team_memory;

/* The scheduler calls these. */
void gpusim_team_memory_start(const gpusim_image *image);
void gpusim_team_memory_switch(int thread);
void gpusim_team_memory_barrier(void);
void gpusim_team_memory_sync_warp(int warp, uint32_t lanes);

/* Makes bytes count as never written. */
void gpusim_team_memory_forget(size_t offset, int bytes);

/* Faults if these bytes of one word must not be accessed. */
void gpusim_team_memory_examine(size_t offset, int bytes, int kind);

static inline gpusim_tags gpusim_by_others_since_barrier(gpusim_tags tags) {
  return (tags >= gpusim_team_memory.last_barrier) &
         (((tags ^ gpusim_team_memory.own) & GPUSIM_TAG_THREAD) != 0);
}

static inline gpusim_tags gpusim_choose(gpusim_tags mask, gpusim_tags yes, gpusim_tags no) {
  return (mask & yes) | (~mask & no);
}

/* Checks and records an access within one word. Most of the simulator's time is spent here, so it
 * looks at all eight bytes at once, and leaves those that may be at fault to the function above. */
static inline void gpusim_team_memory_access(size_t offset, int bytes, int kind) {
  gpusim_word_tags *word = &gpusim_team_memory.tags[offset / GPUSIM_WORD];
  const int32_t first = bytes == GPUSIM_WORD ? 0 : (int32_t)(offset % GPUSIM_WORD);
  const gpusim_tags byte = {0, 1, 2, 3, 4, 5, 6, 7};
  const gpusim_tags touched = (byte >= first) & (byte < first + bytes);
  const gpusim_tags read_by_others = gpusim_by_others_since_barrier(word->read);

  gpusim_tags suspect = gpusim_by_others_since_barrier(word->written);
  if (kind & GPUSIM_READ) suspect |= word->written < gpusim_team_memory.team_start;
  if (kind & GPUSIM_WRITE)
    suspect |=
        (word->written == 0) | read_by_others | gpusim_by_others_since_barrier(word->read_before);
  if (!_mm256_testz_si256((__m256i)suspect, (__m256i)touched))
    gpusim_team_memory_examine(offset, bytes, kind);

  const gpusim_tags own =
      (gpusim_tags){0} + (gpusim_team_memory.own | (kind & GPUSIM_ATOMIC ? GPUSIM_TAG_ATOMIC : 0));
  if (kind & GPUSIM_WRITE) {
    word->written = gpusim_choose(touched, own, word->written);
  } else {
    word->read_before = gpusim_choose(touched & read_by_others, word->read, word->read_before);
    word->read = gpusim_choose(touched, own, word->read);
  }
}

#endif
