#include "device/team_memory.h"

#include <string.h>
#include <sys/mman.h>

/* An epoch is kept as its lowest tag. */
enum { NEVER_WRITTEN = 1, EPOCH = 2 * GPUSIM_TAG_ATOMIC, LATE = INT32_MAX / 2 };

/* ../retarget leaves this much after each variable: more than all of a team's memory. */
enum { GAP = 1 << 16 };

struct gpusim_team_memory gpusim_team_memory;
static const gpusim_image *tagged_image;
static int32_t now = EPOCH;

/* A thread has seen what lane l of its warp did before the epoch seen[l]. */
static int32_t seen[GPUSIM_MAX_THREADS][GPUSIM_WARP];

static size_t tag_bytes(void) {
  return gpusim_team_memory.size / GPUSIM_WORD * sizeof(gpusim_word_tags);
}

void gpusim_team_memory_forget(size_t offset, int bytes) {
  for (size_t at = offset; at < offset + (size_t)bytes; at++)
    gpusim_team_memory.tags[at / GPUSIM_WORD].written[at % GPUSIM_WORD] = NEVER_WRITTEN;
}

static void tag_variables(const gpusim_image *image) {
  struct gpusim_team_memory *memory = &gpusim_team_memory;
  if (memory->tags) munmap(memory->tags, tag_bytes());
  uintptr_t begin = UINTPTR_MAX, end = 0;
  for (const gpusim_variable *variable = image->team_variables; variable->name; variable++) {
    if (variable->address < begin) begin = variable->address;
    if (variable->address + variable->bytes > end) end = variable->address + variable->bytes;
  }
  memory->begin = begin / GPUSIM_WORD * GPUSIM_WORD;
  memory->size = end ? (end + GAP - memory->begin) / GPUSIM_WORD * GPUSIM_WORD : 0;
  memory->tags = end ? gpusim_map(tag_bytes()) : NULL;
  for (const gpusim_variable *variable = image->team_variables; variable->name; variable++)
    gpusim_team_memory_forget(variable->address - memory->begin, (int)variable->bytes);
  tagged_image = image;
}

/* Before epochs overflow, they start again: with one for all that the team has written so far. */
static void restart_epochs(void) {
  struct gpusim_team_memory *memory = &gpusim_team_memory;
  for (size_t w = 0; w < memory->size / GPUSIM_WORD; w++) {
    const gpusim_tags written = memory->tags[w].written;
    memory->tags[w] = (gpusim_word_tags){((written != 0) & NEVER_WRITTEN) |
                                         ((written >= memory->team_start) & EPOCH)};
  }
  memset(seen, 0, sizeof seen);
  memory->team_start = now = EPOCH;
}

static void next_epoch(void) {
  if (now > INT32_MAX - 2 * EPOCH) gpusim_fault("too many warp synchronisations between barriers");
  now += EPOCH;
}

void gpusim_team_memory_barrier(void) {
  if (now > LATE) restart_epochs();
  next_epoch();
  gpusim_team_memory.last_barrier = now;
}

void gpusim_team_memory_start(const gpusim_image *image) {
  if (image != tagged_image) tag_variables(image);
  gpusim_team_memory_barrier();
  gpusim_team_memory.team_start = now;
}

void gpusim_team_memory_switch(int thread) { gpusim_team_memory.own = now | thread; }

void gpusim_team_memory_sync_warp(int warp, uint32_t lanes) {
  int32_t(*own)[GPUSIM_WARP] = &seen[(size_t)warp * GPUSIM_WARP];
  int32_t joint[GPUSIM_WARP] = {0};
  next_epoch();
  for (int lane = 0; lane < GPUSIM_WARP; lane++) {
    if (!(lanes >> lane & 1)) continue;
    own[lane][lane] = now;
    for (int l = 0; l < GPUSIM_WARP; l++)
      if (own[lane][l] > joint[l]) joint[l] = own[lane][l];
  }
  for (int lane = 0; lane < GPUSIM_WARP; lane++)
    if (lanes >> lane & 1) memcpy(own[lane], joint, sizeof joint);
}

static void check_order(size_t offset, int kind, int32_t earlier, const char *verb) {
  const int me = gpusim_running.thread, other = earlier & GPUSIM_TAG_THREAD;
  if (earlier < gpusim_team_memory.last_barrier || other == me) return;
  if (kind & GPUSIM_ATOMIC && earlier & GPUSIM_TAG_ATOMIC) return;
  if (other / GPUSIM_WARP == me / GPUSIM_WARP && earlier < seen[me][other % GPUSIM_WARP]) return;
  gpusim_fault("race on team memory: %s byte %zu, which thread %d %s since the last barrier",
               kind & GPUSIM_WRITE ? "writing" : "reading", offset, other, verb);
}

void gpusim_team_memory_examine(size_t offset, int bytes, int kind) {
  const gpusim_word_tags *word = &gpusim_team_memory.tags[offset / GPUSIM_WORD];
  for (size_t at = offset; at < offset + (size_t)bytes; at++) {
    const size_t b = at % GPUSIM_WORD;
    if (word->written[b] == 0) gpusim_fault("an access to team memory is out of bounds");
    /* Kernels move a narrow element as the whole word that it starts, and ignore the rest. */
    if (kind & GPUSIM_READ && at == offset && word->written[b] < gpusim_team_memory.team_start)
      gpusim_fault("a read of team memory that was never written");
    check_order(at, kind, word->written[b], "wrote");
    if (!(kind & GPUSIM_WRITE)) continue;
    check_order(at, kind, word->read[b], "read");
    check_order(at, kind, word->read_before[b], "read");
  }
}
