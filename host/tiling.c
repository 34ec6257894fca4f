#include "host/tiling.h"

#include "host/task.h"
#include "program.h"

/* Below the shortest, starting each task costs more than it saves: out of cache, beam46 took about
 * 5% longer with 64 elements and with 128. The others are powers of two, like the sides of boxes.
 * The longest bounds the rounding of the plain sums within a tile. */
enum { SHORTEST_TILE = 96, LONGEST_TILE = 1024 };

/* Data within this many times L2 may well be in some cache, and the hardware then keeps up. */
enum { CACHED_L2S = 8 };

/* From memory, one tile of each way takes this part of L1. Hardware prefetchers run only some lines
 * ahead in each stream, so a longer visit to one outruns them while the others stand still. */
enum { STREAMING_SHARE = 6 };

static int64_t longest_tile(int64_t bytes_each, int64_t room, int64_t longest) {
  int64_t tile = SHORTEST_TILE;
  for (int64_t next = 128; next <= longest && next * bytes_each <= room; next *= 2) tile = next;
  return tile;
}

/* Memory gives a core the bytes of four elements in about half as many cycles as one has bytes. A
 * plan that costs three times that gains more from long tiles than from streaming well. */
static bool waits_for_memory(const tally_plan *plan) {
  return 2 * plan->cost <= 3 * plan->element_bytes;
}

tally_tiling tally_choose_tiling(const tally_machine *machine, const tally_plan *plan,
                                 int64_t elements, int64_t asked) {
  const int64_t slot_bytes = plan->program->nslots * (int64_t)sizeof(tally_word);
  tally_tiling tiling = {longest_tile(slot_bytes, machine->l1_bytes * 3 / 4, LONGEST_TILE), 1};
  int64_t bytes = 0;
  tiling.prefetch = __builtin_mul_overflow(elements, plan->element_bytes, &bytes) ||
                    bytes > CACHED_L2S * machine->l2_bytes;
  if (tiling.prefetch && waits_for_memory(plan)) {
    tiling.ways = (TALLY_STREAMS + plan->ninputs - 1) / plan->ninputs;
    tiling.tile = longest_tile(tiling.ways * plan->element_bytes,
                               machine->l1_bytes / STREAMING_SHARE, tiling.tile);
  }
  if (asked > LONGEST_TILE) asked = LONGEST_TILE;
  if (asked) tiling.tile = (asked + TALLY_GROUP - 1) & -TALLY_GROUP;
  return tiling;
}
