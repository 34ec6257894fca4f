/* The team runner: the threads of one call, their workspace, and the first error among them.
 *
 *   const tally_team team = tally_team_fit(host, threads_wanted, thread_bytes, shared_bytes);
 *   TALLY_TRY(tally_team_reserve(&team, error));
 *   tally_team_run(&team, work, &call);      as often as the call needs
 *   TALLY_TRY(tally_team_status(&team, error));
 *   tally_team_count_pass(&team, tile);
 *
 * The workspace holds each thread's memory in turn, and then what they share. A thread's memory
 * starts on a page of its own, which that thread touches first and so has on its NUMA node. */
#ifndef TALLY_HOST_TEAM_TEAM_H
#define TALLY_HOST_TEAM_TEAM_H

#include "host/team/host.h"

typedef struct tally_team {
  tally_host *host;
  int32_t size;
  int64_t thread_bytes, shared_bytes;
  int64_t offset; /* of this call's part of each thread's memory, if several calls share a pass */
} tally_team;

/* The most threads that a call made from here and now may use: one inside a parallel region, and
 * fewer than the context's once the process has proved unable to start so many. */
int32_t tally_host_threads(const tally_host *host);

/* As many of those as are worth waking for some elements, at this cost each in a plan's unit. */
int32_t tally_threads_worth(const tally_host *host, int64_t elements, int64_t cost);

/* A team of `wanted` threads, or as many as the workspace limit allows, but at least one. */
tally_team tally_team_fit(tally_host *host, int64_t wanted, int64_t thread_bytes,
                          int64_t shared_bytes);

/* What the workspace limit leaves beside the team's memory. It is negative if that does not fit. */
int64_t tally_team_spare_bytes(const tally_team *team);

/* Grows the workspace until it holds the team's memory, whose contents are then undefined. */
tally_status tally_team_reserve(const tally_team *team, tally_error *error);

void tally_host_drop_workspace(tally_backend *self);

static inline void *tally_team_memory(const tally_team *team, int32_t thread) {
  return team->host->workspace + thread * team->thread_bytes + team->offset;
}

static inline void *tally_team_shared(const tally_team *team) {
  return tally_team_memory(team, team->size);
}

/* The first `size` threads of a team, for work that is too small for all of them. They have the
 * same memory each, but tally_team_shared must be asked of the whole team. */
static inline tally_team tally_team_first(const tally_team *team, int64_t size) {
  return (tally_team){team->host, (int32_t)tally_min(size, team->size), team->thread_bytes, 0,
                      team->offset};
}

typedef void (*tally_thread_work)(void *data, int32_t thread);

/* Calls `work` once for each thread of the team, in the default floating-point state, and waits for
 * them all. The same number goes to the same OpenMP thread each time, unless other processes are
 * keeping the threads from their cores. The caller then does the work of each in turn. */
void tally_team_run(const tally_team *team, tally_thread_work work, void *data);

/* The same, on the team's own threads however busy the cores are. It is for work that places
 * memory, or that threads claim as they go, of which the caller would otherwise claim all. */
void tally_team_run_placed(const tally_team *team, tally_thread_work work, void *data);

/* A computed column's callback that failed. In a call that evaluates a plan, each thread's memory
 * starts with one of these. */
typedef struct tally_thread_error {
  const tally_column *column; /* NULL if none has failed */
  int code;                   /* what it returned */
  int64_t block_id;
} tally_thread_error;

/* Reports the error of the first thread that has one. `error` may be NULL. */
tally_status tally_team_status(const tally_team *team, tally_error *error);

/* Records in the context's statistics that the team went once through the data. */
static inline void tally_team_count_pass(const tally_team *team, int64_t tile) {
  tally_statistics *statistics = &team->host->backend.common->statistics;
  statistics->passes++;
  statistics->teams = 1;
  statistics->threads = team->size;
  statistics->tile = tile;
}

#endif
