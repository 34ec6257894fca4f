/* The table through which the core reaches a back end. The core has checked every argument.
 * host/backend.c and offload/backend.c each fill it in. */
#ifndef TALLY_JOBS_BACKEND_H
#define TALLY_JOBS_BACKEND_H

#include "jobs/hausdorff/job.h"
#include "jobs/strategy.h"
#include "jobs/tables/job.h"
#include "jobs/watch.h"
#include "layout/blocks.h"
#include "plan/plan.h"

/* The caller's GPU work that a call waits for. */
typedef struct tally_pending {
  tally_wait wait;
  void *stream;
} tally_pending;

typedef struct tally_fallback tally_fallback; /* api/fallback.h */

/* The part of a context that the core and its back ends have in common. The back ends keep the
 * statistics up to date, except for the counts of calls and elements. */
typedef struct tally_context_common {
  tally_statistics statistics;
  int64_t workspace_limit; /* INT64_MAX if there is none */
  uint64_t forced;         /* a bit for each tally_strategy */
  tally_pending pending;
  tally_fallback *fallback; /* NULL unless the GPU of `auto` has failed to start */
  tally_watch watch;
} tally_context_common;

static inline int64_t tally_workspace_left(const tally_context_common *common) {
  return common->workspace_limit - common->statistics.workspace_bytes;
}

/* Records that a workspace buffer of `old_bytes` is about to be replaced by one of `new_bytes`, or
 * refuses if that exceeds the limit. Shrinking always succeeds. */
tally_status tally_account_workspace(tally_context_common *common, int64_t old_bytes,
                                     int64_t new_bytes, tally_error *error);

/* One reduction over at least one element. The calling thread is in the default floating-point
 * state. */
typedef struct tally_job {
  const tally_plan *plan;
  const tally_blocks *blocks;
  tally_word *values; /* one per node: the per-call ones are set, and the rest is scratch */
  tally_word *state;  /* empty at first; receives these blocks' state; ignored after a failure */
} tally_job;

/* The GPU that some memory belongs to. */
typedef struct tally_owner {
  int32_t gpu;    /* the N of "gpu:N", or TALLY_NONE */
  bool exclusive; /* no other GPU can read the memory */
} tally_owner;

/* What a call may need on a device besides its columns. Each kind has a buffer of its own. */
typedef enum tally_upload_kind { TALLY_UPLOAD_INTERMEDIATES, TALLY_NUPLOADS } tally_upload_kind;

typedef struct tally_backend tally_backend;
typedef struct tally_step_job tally_step_job;   /* steps/job.h */
typedef struct tally_joint_job tally_joint_job; /* joint.h */

typedef struct tally_backend_table {
  tally_status (*reduce)(tally_backend *self, const tally_job *job, tally_error *error);
  /* Memory on the target. The core passes only positive sizes. */
  tally_status (*allocate)(tally_backend *self, int64_t bytes, void **memory, tally_error *error);
  void (*release)(tally_backend *self, void *memory);
  tally_status (*copy_in)(tally_backend *self, void *target, const void *host, int64_t bytes,
                          tally_error *error);
  tally_status (*copy_out)(tally_backend *self, void *host, const void *target, int64_t bytes,
                           tally_error *error);
  void (*destroy)(tally_backend *self);
  void (*drop_workspace)(tally_backend *self); /* between calls */
  tally_status (*hausdorff)(tally_backend *self, const tally_hausdorff_job *job,
                            tally_error *error);
  tally_status (*reduce_table)(tally_backend *self, const tally_table_job *job, tally_error *error);
  tally_status (*reduce_joint)(tally_backend *self, const tally_joint_job *job, tally_error *error);
  tally_status (*step)(tally_backend *self, const tally_step_job *job, tally_error *error);
  /* Runs a `deposit` plan (plan/compound.h) into states, and sets `done` unless it declines to. */
  tally_status (*deposit)(tally_backend *self, const tally_table_job *job, bool *done,
                          tally_error *error);

  /* The functions from here on are NULL for the CPU. */
  /* Does nothing if the device has started. */
  tally_status (*start)(tally_backend *self, tally_error *error);
  tally_owner (*locate)(tally_backend *self, const void *memory);
  /* Makes the device ready for a call; see api/locations.h. `owner` is the GPU that holds the
   * call's arrays, or TALLY_NONE. If `waits` is set, it waits for the caller's work on the GPU
   * where the call will run. */
  tally_status (*prepare)(tally_backend *self, int32_t owner, bool waits, tally_error *error);
  /* See api/uploads.h. `bytes` is a positive multiple of 8. */
  tally_status (*upload)(tally_backend *self, tally_upload_kind kind, const void *host,
                         int64_t bytes, const void **address, tally_error *error);
} tally_backend_table;

/* The first member of each back end's own struct. */
struct tally_backend {
  const tally_backend_table *table;
  tally_context_common *common;
  char target[16];   /* "cpu", "emu" or "gpu:N" */
  char name[128];    /* the instruction set, or the device */
  int32_t threads;   /* on the CPU */
  bool several_gpus; /* so that it matters which one owns an array */
};

static inline bool tally_forced(const tally_backend *backend, tally_strategy strategy) {
  return backend->common->forced >> strategy & 1;
}

tally_status tally_host_open(const tally_context_options *options, tally_context_common *common,
                             tally_backend **backend, tally_error *error);

typedef struct tally_device_request {
  bool emu;
  int32_t number; /* among real GPUs; TALLY_NONE lets the back end choose */
  bool lazy;      /* the device starts when it is first used, which may be never */
} tally_device_request;

/* Fails with TALLY_ERROR_TARGET, and the reason, if no such device is usable. */
tally_status tally_offload_open(tally_device_request request, const tally_context_options *options,
                                tally_context_common *common, tally_backend **backend,
                                tally_error *error);

/* Fails in a process that was forked after its parent had opened a device. */
tally_status tally_devices_check(tally_error *error);

/* Starts the OpenMP runtime that the core is linked with. It must come before the core's first use
 * of OpenMP, so that no other runtime in the process aborts. */
void tally_start_cores_runtime(void);

/* Waits for the caller's work on every GPU that it has started. It loads and starts nothing. */
tally_status tally_wait_for_gpus(tally_pending pending, tally_error *error);

#endif
