/* Shuffles and votes, as PTX defines them. */
#include "device/team.h"

static int own_lane(void) { return gpusim_running.thread % GPUSIM_WARP; }

typedef enum shuffle_mode { INDEX, UP, DOWN, BUTTERFLY } shuffle_mode;

/* `bounds` has the clamp in its bits 0 to 4, and in 8 to 12 the bits of a lane that name its
 * segment. A lane whose source is out of range keeps its own value. */
static uint32_t shuffle(shuffle_mode mode, uint32_t mask, uint32_t value, int operand, int bounds,
                        int line) {
  const int lane = own_lane(), step = operand & 31, segment = bounds >> 8 & 31;
  const int limit = (lane & segment) | (bounds & 31 & ~segment);
  const int sources[] = {[INDEX] = (lane & segment) | (step & ~segment),
                         [UP] = lane - step,
                         [DOWN] = lane + step,
                         [BUTTERFLY] = lane ^ step};
  const bool in_range = mode == UP ? sources[mode] >= limit : sources[mode] <= limit;
  const int source = in_range ? sources[mode] : lane;
  const gpusim_exchanged *all = gpusim_exchange(GPUSIM_SHUFFLE, mask, value, line);
  /* The value from a lane that takes no part is undefined, which is harmless until it is used. */
  return all->lanes >> source & 1 ? all->values[source] : 0xA5A5A5A5;
}

#define SHUFFLE(name, mode)                                                                        \
  GPUSIM_EXPORT uint32_t gpusim_shuffle_##name(uint32_t mask, uint32_t value, int operand,         \
                                               int bounds, int line) {                             \
    return shuffle(mode, mask, value, operand, bounds, line);                                      \
  }
SHUFFLE(idx, INDEX)
SHUFFLE(up, UP)
SHUFFLE(down, DOWN)
SHUFFLE(bfly, BUTTERFLY)

/* Of the lanes that take part, those that gave `wanted`. */
static uint32_t lanes_with(uint32_t wanted, uint32_t mask, uint32_t value, int line) {
  const gpusim_exchanged *all = gpusim_exchange(GPUSIM_VOTE, mask, value, line);
  uint32_t lanes = 0;
  for (int lane = 0; lane < GPUSIM_WARP; lane++)
    lanes |= (uint32_t)(all->values[lane] == wanted) << lane;
  return lanes & all->lanes;
}

GPUSIM_EXPORT uint32_t gpusim_vote_ballot(uint32_t mask, bool vote, int line) {
  return lanes_with(true, mask, vote, line);
}

GPUSIM_EXPORT bool gpusim_vote_any(uint32_t mask, bool vote, int line) {
  return lanes_with(true, mask, vote, line) != 0;
}

GPUSIM_EXPORT bool gpusim_vote_all(uint32_t mask, bool vote, int line) {
  return lanes_with(false, mask, vote, line) == 0;
}

GPUSIM_EXPORT bool gpusim_vote_uni(uint32_t mask, bool vote, int line) {
  return lanes_with(!vote, mask, vote, line) == 0;
}

GPUSIM_EXPORT uint32_t gpusim_match_any(uint32_t mask, uint32_t value, int line) {
  return lanes_with(value, mask, value, line);
}

GPUSIM_EXPORT void gpusim_sync_warp(uint32_t mask, int line) {
  gpusim_exchange(GPUSIM_SYNC_WARP, mask, 0, line);
}

GPUSIM_EXPORT uint32_t gpusim_active_mask(int line) {
  return gpusim_exchange(GPUSIM_CONVERGE, UINT32_MAX, 0, line)->lanes;
}
