/* The thresholds that choose a tiling. */
#include "host/tile/tiling.h"

#include "host/kernels/kernels.h"
#include "plan/program.h"

/* Below the shortest, starting each task costs more than it saves. Tiles are powers of two, like
 * the sides of blocks. The longest bounds the rounding of the plain sums within a tile. */
enum { SHORTEST_TILE = 128, LONGEST_TILE = 1024 };

/* Data within this many times L2 may well be in some cache, and the hardware then keeps up. */
enum { CACHED_L2S = 8 };

/* For data from memory, one tile of every walker together may fill L1 divided by this, and the
 * prefetched tiles as much again. A sum then took 1.13 times the floor (a plain read of the same
 * bytes), and 1.28 with tiles four times as long. Tiles that are gathered cost more to start, and
 * did best with twice the length. */
enum { STREAMING_SHARE = 6 };

static int64_t longest_tile(int64_t bytes_each, int64_t room, int64_t longest) {
  int64_t tile = SHORTEST_TILE;
  while (2 * tile <= longest && 2 * tile * bytes_each <= room) tile *= 2;
  return tile;
}

/* A plan's cost is in cycles for four elements, and memory delivers four in about half as many
 * cycles as one has bytes. A plan that costs over three times that is bound by its arithmetic, and
 * gains more from long tiles than from streaming well. */
static bool waits_for_memory(const tally_plan *plan) {
  return 2 * plan->cost <= 3 * plan->element_bytes;
}

/* Loads that are read in place leave their slots unused, so a stencil's many loads need not shorten
 * its tiles. The benchmark enstrophy did best with this length, of those from 128 to 1,024. */
enum { LONGEST_CHAINED_TILE = 512 };

static int64_t chained_tile(const tally_cpu_info *cpu, const tally_plan *plan) {
  const int64_t bytes = (plan->program->nslots - plan->nloads) * (int64_t)sizeof(tally_word);
  for (int32_t i = 0; i < plan->ninputs; i++)
    if (plan->inputs[i].shifted)
      return longest_tile(bytes, cpu->l1_bytes * 3 / 4, LONGEST_CHAINED_TILE);
  return 0;
}

tally_tiling tally_choose_tiling(const tally_cpu_info *cpu, const tally_plan *plan,
                                 int64_t elements, int64_t asked) {
  const int64_t slot_bytes = plan->program->nslots * (int64_t)sizeof(tally_word);
  const int64_t tile = longest_tile(slot_bytes, cpu->l1_bytes * 3 / 4, LONGEST_TILE);
  tally_tiling tiling = {tile, tile, 1};
  int64_t bytes = 0;
  tiling.prefetch = __builtin_mul_overflow(elements, plan->element_bytes, &bytes) ||
                    bytes > CACHED_L2S * cpu->l2_bytes;
  if (tiling.prefetch && waits_for_memory(plan) && !plan->computes_on_all) {
    tiling.walkers = (TALLY_STREAMS + plan->ninputs - 1) / plan->ninputs;
    const int64_t round_bytes = tiling.walkers * plan->element_bytes;
    tiling.row_tile = longest_tile(round_bytes, cpu->l1_bytes / STREAMING_SHARE, tile);
    tiling.tile = longest_tile(round_bytes, 2 * cpu->l1_bytes / STREAMING_SHARE, tile);
  }
  if (asked > LONGEST_TILE) asked = LONGEST_TILE;
  if (asked) tiling.row_tile = tiling.tile = tally_whole_groups(asked);
  tiling.chained_tile = tally_max(tiling.tile, asked ? 0 : chained_tile(cpu, plan));
  return tiling;
}
