/* Runs a team. Each of its threads is a fibre, which runs until it must wait for others. */
#ifndef GPUSIM_DEVICE_TEAM_H
#define GPUSIM_DEVICE_TEAM_H

#include "device/fault.h"
#include "device/launch.h"

enum { GPUSIM_WARP = 32, GPUSIM_MAX_THREADS = 1024 };
enum { GPUSIM_MAX_WARPS = GPUSIM_MAX_THREADS / GPUSIM_WARP };

/* Just over 32 KiB, so that the stacks' tops do not share a set of the CPU's cache. */
enum { GPUSIM_STACK_BYTES = 32768 + 576 };

/* What is running. */
typedef struct gpusim_place {
  const gpusim_launch *launch; /* NULL between launches */
  int team, thread;
  int line;        /* of the thread's last access or wait; 0 between teams */
  uintptr_t stack; /* the lowest address of the thread's */
} gpusim_place;
extern gpusim_place gpusim_running;

typedef struct gpusim_order {
  int nwarps;
  int warps[GPUSIM_MAX_WARPS], lanes[GPUSIM_WARP];
} gpusim_order;

void gpusim_run_team(int team, const gpusim_order *order);

/* The rest is for the running thread to call. */

/* Lets the team's other threads run. */
void gpusim_yield(void);

typedef enum gpusim_collective {
  GPUSIM_SHUFFLE,
  GPUSIM_VOTE,
  GPUSIM_SYNC_WARP, /* the only one that orders the lanes' accesses to memory */
  GPUSIM_CONVERGE   /* joins whichever lanes reach the same line, whatever the mask */
} gpusim_collective;

typedef struct gpusim_exchanged {
  uint32_t lanes;               /* that took part */
  uint32_t values[GPUSIM_WARP]; /* theirs */
} gpusim_exchanged;

/* Waits until all the lanes in `mask` that are still running have called it with the same mask. */
const gpusim_exchanged *gpusim_exchange(gpusim_collective kind, uint32_t mask, uint32_t value,
                                        int line);

#endif
