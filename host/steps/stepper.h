/* A step on the CPU. Each thread has a stepper: a worker that evaluates the plan on a tile, and the
 * buffers through which the values reach the outputs. */
#ifndef TALLY_HOST_STEPS_STEPPER_H
#define TALLY_HOST_STEPS_STEPPER_H

#include "host/host.h"
#include "host/steps/kernels.h"
#include "host/steps/tiles.h"
#include "host/worker.h"

/* The totals of tiles that a thread can hold, while several threads scan one line. */
enum { TALLY_HELD_TOTALS = 1024 };

typedef struct tally_steps_call {
  const tally_host *host;
  const tally_step_job *job;
  const tally_steps_kernels *kernels;
  tally_division division;
  int64_t tile;
  bool indexed;
  /* Writing one output in place may destroy what another is made from. */
  bool guards_inputs;
  int32_t nparts;
  int64_t part_bytes;
  uint64_t *marks; /* of tally_find_all and tally_compact */
} tally_steps_call;

typedef struct tally_stepper {
  const tally_steps_call *call;
  tally_worker *worker;
  bool *needed; /* per load: something other than a plain copy reads it */
  tally_wall wall;
  int64_t origin[TALLY_MAX_DIMS]; /* the global index at which the brick starts */
  int64_t found;                  /* by its part of a search */

  /* Each has room for a tile, unless it says otherwise. */
  tally_word *narrowed;
  tally_word *held;       /* a tile for each write of a map that guards its inputs */
  tally_word *terms;      /* of a scan */
  tally_word *totals;     /* two tiles */
  int64_t *lines;         /* five tiles, for the kernel */
  tally_running *carries; /* a tile for each write */
  tally_running *spans;   /* TALLY_HELD_TOTALS */
} tally_stepper;

/* ---- run.c ---- */

/* A part's stepper. The first spread of a call must start each part's, and the others take it. */
tally_stepper *tally_stepper_start(const tally_steps_call *call, int32_t part);
tally_stepper *tally_stepper_of(const tally_steps_call *call, int32_t part);

/* Whether a callback has failed in any part. */
bool tally_steps_failed(const tally_steps_call *call);

/* Calls `work` for each record that a part has a share of, having entered it. The block's things
 * are cut in proportion to the elements, and `count_things` says how many it has. */
void tally_stepper_share(tally_stepper *stepper, int32_t part,
                         int64_t (*count_things)(const tally_stepper *),
                         void (*work)(tally_stepper *, int64_t first, int64_t end));

/* ---- evaluate.c ---- */

void tally_stepper_list_needs(tally_stepper *stepper);
void tally_stepper_enter(tally_stepper *stepper, int64_t record);

/* Makes tally_worker_values those of a brick. Returns false if a callback has failed. */
bool tally_stepper_evaluate(tally_stepper *stepper, const tally_brick *brick);

/* The values of the condition, or NULL if there is none. */
static inline const tally_word *tally_stepper_mask(const tally_stepper *stepper) {
  const int32_t filter = stepper->worker->plan->filter;
  return filter == TALLY_NONE ? NULL : tally_worker_values(stepper->worker, filter);
}

static inline const tally_word *tally_stepper_output(const tally_stepper *stepper, int32_t number) {
  return tally_worker_values(stepper->worker, stepper->worker->plan->outputs[number].node);
}

/* ---- store.c ---- */

/* These write a brick of one column of `to`: from values, from packed elements of its own type, or
 * from the column of `from` that it copies. `mask` may be NULL. */
void tally_store_values(const tally_stepper *stepper, const tally_brick *brick, int32_t write,
                        const tally_word *values, const tally_word *mask);
void tally_store_packed(const tally_stepper *stepper, const tally_brick *brick, int32_t write,
                        const void *elements, const tally_word *mask);
void tally_store_copy(const tally_stepper *stepper, const tally_brick *brick, int32_t write,
                      const tally_word *mask);

/* Packs a brick of the column that a write copies. */
void tally_hold_copy(const tally_stepper *stepper, const tally_brick *brick, int32_t write,
                     void *elements);

/* ---- map.c, scan.c and select.c ---- */

void tally_host_map(tally_steps_call *call);
void tally_host_scan(tally_steps_call *call);
void tally_host_find_first(tally_steps_call *call);
void tally_host_select(tally_steps_call *call);

#endif
