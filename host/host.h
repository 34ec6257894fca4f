/* The CPU back end. */
#ifndef TALLY_HOST_HOST_H
#define TALLY_HOST_HOST_H

#include "host/task.h"
#include "host/topology.h"
#include "jobs/backend.h"

typedef struct tally_host {
  tally_backend backend;
  const tally_kernels *kernels;
  tally_machine machine;
  int64_t asked_tile;
  int32_t *cpus; /* per thread, if they are to be bound; otherwise NULL */
  int64_t allocations;

  /* The workers lie one after another in the workspace. */
  char *workspace;
  int64_t workspace_bytes;
  /* They are laid out for this plan, and the first `nprepared` are ready to run it. */
  const tally_plan *plan;
  tally_hash plan_addresses;
  int64_t tile, worker_bytes;
  int32_t nworkers, nprepared;
} tally_host;

/* The threads that a call made from here and now may use. */
int32_t tally_host_threads(const tally_host *host);

/* Calls `work` for each part from 0 to `nparts` - 1, in the default floating-point state. Part p
 * always goes to thread p, if the runtime provides it. `nparts` is at most tally_host_threads,
 * which falls if this call finds that the process cannot start so many. */
void tally_host_spread(const tally_host *host, int32_t nparts, void (*work)(void *, int32_t part),
                       void *data);

/* Makes the workspace at least this large, for a use that overwrites the workers. */
tally_status tally_host_take_workspace(tally_host *host, int64_t bytes, tally_error *error);

void tally_host_drop_workspace(tally_backend *self);
tally_status tally_host_hausdorff(tally_backend *self, const tally_hausdorff_job *job,
                                  tally_error *error);
tally_status tally_host_reduce(tally_backend *self, const tally_job *job, tally_error *error);
tally_status tally_host_axes(tally_backend *self, const tally_table_job *job, tally_error *error);
tally_status tally_host_keys(tally_backend *self, const tally_table_job *job, tally_error *error);
tally_status tally_host_step(tally_backend *self, const tally_step_job *job, tally_error *error);
tally_status tally_host_allocate(tally_backend *self, int64_t bytes, void **memory,
                                 tally_error *error);
void tally_host_release(tally_backend *self, void *memory);

#endif
