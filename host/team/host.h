/* The state that the CPU back end keeps for a context. docs/cpu.md describes the back end. */
#ifndef TALLY_HOST_TEAM_HOST_H
#define TALLY_HOST_TEAM_HOST_H

#include "host/kernels/kernels.h"
#include "host/machine/topology.h"
#include "jobs/backend.h"

typedef struct tally_host {
  tally_backend backend;
  const tally_kernels *kernels;
  tally_cpu_info cpu;
  int64_t asked_tile;  /* the context's option `tile`, or 0 */
  int32_t *cpus;       /* per thread, if they are to be bound; otherwise NULL */
  int64_t allocations; /* by tally_allocate */
  double stall_debt;   /* seconds that waiting for descheduled threads has cost; see team.c */

  char *workspace; /* see team.h */
  int64_t workspace_bytes;

  /* A whole reduction leaves its threads' memory in the workspace, ready for the same plan again.
   * Any other use of the workspace sets `plan` to NULL. */
  struct {
    const tally_plan *plan;
    tally_hash addresses; /* the plan's */
    int64_t tile, thread_bytes;
    int32_t nthreads, nprepared; /* that have room, and that have been bound to the plan */
  } kept;
} tally_host;

/* Whether the tuned kernels of primitives may be used. Otherwise all take the plain path. */
static inline bool tally_host_is_tuned(const tally_host *host) {
  return !tally_forced(&host->backend, TALLY_STRATEGY_PLAIN);
}

#endif
