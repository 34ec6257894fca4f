/* What a test can set and observe on the simulated node. For everything else it uses NVIDIA's
 * driver API (cuda.h), as an application does. README.md describes the simulator. */
#ifndef GPUSIM_H
#define GPUSIM_H

#include <stdbool.h>
#include <stdint.h>

#define GPUSIM_EXPORT __attribute__((visibility("default")))

enum { GPUSIM_MAX_GPUS = 8 };

typedef struct gpusim_settings {
  /* The node. Set these before the process first calls the driver. */
  int gpus;            /* GPUSIM_GPUS, or 1. GPU k is on the PCI bus 0000:(k + 1)0:00.0. */
  int multiprocessors; /* of each GPU: GPUSIM_SMS, or 2 */
  int without_image;   /* how many of the first GPUs are sm_60, for which Tally has no image */
  int unavailable;     /* how many of the first GPUs refuse a context, as another process's do */
  bool reads_pageable; /* whether kernels can read ordinary host memory */
  int start_error;     /* what cuInit returns */

  /* Failures. Allocations and copies fail once their counters have reached a limit other than 0. */
  int64_t allocation_limit, copy_limit;
  bool drops_launches; /* a launch reports success and does nothing */
  int sticky_error;    /* what waiting and freeing return, as they do after a fault in a kernel */

  void (*during_copy)(int64_t bytes); /* if set, each copy calls it before it moves its bytes */

  /* How kernels run. */
  uint64_t seed; /* of the order of teams and threads: GPUSIM_SEED, or 1 */
  bool replays;  /* whether each launch runs again in the opposite order: GPUSIM_REPLAY, or true */
  bool counts;   /* whether launches add to gpusim_counters.cost */
} gpusim_settings;

/* What the launches would cost an NVIDIA GPU. These are counts, and say nothing of time. */
typedef struct gpusim_cost {
  int64_t instructions;   /* run by threads */
  int64_t issue_slots;    /* 32 for each instruction that a warp issues, however few lanes run it */
  int64_t team_bytes;     /* read from and written to team memory */
  int64_t bank_conflicts; /* passes that warps' accesses to team memory need beyond the fewest */
  int64_t sectors;        /* of 32 bytes, summed over warps' accesses to memory outside the team */
  int64_t atomics;        /* read-modify-write operations by threads */
} gpusim_cost;

typedef struct gpusim_counters {
  int64_t allocations, copies, launches; /* that were asked for, and did not fail */
  int64_t live_allocations;
  int64_t device_waits, stream_waits; /* calls of cuCtxSynchronize and cuStreamSynchronize */
  int contexts;                       /* GPUs whose primary context is active */
  int last_gpu;                       /* of a launch, or -1 */
  gpusim_cost cost;
} gpusim_counters;

typedef struct gpusim_node {
  gpusim_settings settings;
  gpusim_counters counters;
} gpusim_node;

/* The process's one node. */
GPUSIM_EXPORT gpusim_node *gpusim(void);

#endif
