/* The library's one parallel region on the CPU, and the workspace of its threads. */
#include "host/team/team.h"

#include "base/error.h"
#include "base/fpstate.h"
#include "host/machine/fork.h"
#include "host/machine/pages.h"
#include "host/machine/thread_limit.h"
#include "host/team/units.h"

#include <inttypes.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

/* ---- Workspace ---- */

/* The most workspace that the context's limit allows a call. */
static int64_t workspace_room(const tally_host *host) {
  return tally_workspace_left(host->backend.common) + host->workspace_bytes;
}

tally_team tally_team_fit(tally_host *host, int64_t wanted, int64_t thread_bytes,
                          int64_t shared_bytes) {
  thread_bytes = (thread_bytes + TALLY_PAGE_BYTES - 1) & -TALLY_PAGE_BYTES;
  const int64_t allowed = (workspace_room(host) - shared_bytes) / thread_bytes;
  return (tally_team){host, (int32_t)tally_max(tally_min(wanted, allowed), 1), thread_bytes,
                      shared_bytes};
}

int64_t tally_team_spare_bytes(const tally_team *team) {
  return workspace_room(team->host) - team->shared_bytes - team->size * team->thread_bytes;
}

tally_status tally_team_reserve(const tally_team *team, tally_error *error) {
  tally_host *host = team->host;
  const int64_t bytes = team->size * team->thread_bytes + team->shared_bytes;
  host->kept.plan = NULL;
  if (bytes <= host->workspace_bytes) return TALLY_OK;

  TALLY_TRY(tally_account_workspace(host->backend.common, host->workspace_bytes, bytes, error));
  /* A large table of keys is reached at random, and on small pages would miss the TLB each time. */
  const bool huge = bytes >= 2 * (int64_t)TALLY_HUGE_PAGE_BYTES;
  char *larger = tally_allocate_pages(bytes, huge ? TALLY_HUGE_PAGE_BYTES : TALLY_PAGE_BYTES);
  if (!larger) {
    tally_account_workspace(host->backend.common, bytes, host->workspace_bytes, NULL);
    return TALLY_FAIL(error, TALLY_ERROR_MEMORY, "out of memory for %" PRId64 " bytes of workspace",
                      bytes);
  }
  free(host->workspace);
  host->workspace = larger;
  host->workspace_bytes = bytes;
  return TALLY_OK;
}

void tally_host_drop_workspace(tally_backend *self) {
  tally_host *host = (tally_host *)self;
  tally_account_workspace(self->common, host->workspace_bytes, 0, NULL);
  free(host->workspace);
  host->workspace = NULL;
  host->workspace_bytes = 0;
  host->kept.plan = NULL;
}

/* ---- Threads ---- */

/* Work for `nparts` threads. If the runtime provides fewer, each of them takes several parts. */
typedef struct region {
  const tally_host *host;
  int32_t nparts;
  tally_thread_work work;
  void *data;
} region;

/* The runtime keeps a pool of threads for each thread that calls it. `asked` is the largest pool
 * that this thread has needed, and `granted` the size that the process had room for. */
static _Thread_local int32_t asked = 1, granted = 1;

/* Held from counting the spare threads until they start, so that no other caller takes them. */
static pthread_mutex_t growing = PTHREAD_MUTEX_INITIALIZER;

static void forget_pools(void) {
  asked = granted = 1;
  pthread_mutex_init(&growing, NULL);
}

__attribute__((constructor)) static void forget_pools_in_children(void) {
  pthread_atfork(NULL, NULL, forget_pools);
}

static int32_t pool_size(const tally_host *host) {
  const int32_t wanted = host->backend.threads;
  return wanted > asked || wanted <= granted ? wanted : granted;
}

int32_t tally_host_threads(const tally_host *host) {
  return host->backend.threads == 1 || omp_get_level() > 0 ? 1 : pool_size(host);
}

int32_t tally_threads_worth(const tally_host *host, int64_t elements, int64_t cost) {
  const int64_t worthwhile = elements / (1 + TALLY_THREAD_WORK / cost);
  return (int32_t)tally_max(tally_min(worthwhile, tally_host_threads(host)), 1);
}

static void run_parts(const region *r, int32_t thread, int32_t nthreads) {
  for (int32_t part = thread; part < r->nparts; part += nthreads) r->work(r->data, part);
}

/* Pins the thread while it works, and then restores its affinity, since the application uses the
 * same threads. hwloc is not used because it would allocate. A refusal costs only speed. */
static void run_parts_bound(const region *r, int32_t thread, int32_t nthreads) {
  enum { SETS = 8 };
  cpu_set_t wanted[SETS] = {0};
  cpu_set_t own[SETS];
  const int32_t cpu = r->host->cpus[thread];
  if (cpu >= 0) CPU_SET_S(cpu, sizeof wanted, wanted);
  const bool moved = !sched_getaffinity(0, sizeof own, own) &&
                     !CPU_EQUAL_S(sizeof own, wanted, own) &&
                     !sched_setaffinity(0, sizeof wanted, wanted);
  run_parts(r, thread, nthreads);
  if (moved) sched_setaffinity(0, sizeof own, own);
}

static void run_on_pool(const region *r, int32_t size) {
#pragma omp parallel num_threads(size)
  if (omp_get_thread_num() < r->nparts) {
    const tally_fpstate threads_own = tally_fpstate_enter();
    (r->host->cpus ? run_parts_bound : run_parts)(r, omp_get_thread_num(), omp_get_num_threads());
    tally_fpstate_leave(&threads_own);
  }
}

static void run_region(const region *r, int32_t size) {
  if (tally_team_is_lost()) {
    /* libgomp does not use its pool for a nested region, but starts threads for that one alone. */
#pragma omp parallel num_threads(1)
    run_on_pool(r, r->nparts < size ? r->nparts : size);
  } else {
    /* The whole pool, even for fewer parts: libgomp ends the threads that a region leaves out, and
     * the next one would have to start them again. */
    run_on_pool(r, size);
  }
}

static void do_nothing(void *data, int32_t part) { (void)data, (void)part; }

static void grow_pool(const tally_host *host) {
  pthread_mutex_lock(&growing);
  asked = host->backend.threads;
  granted += tally_spare_threads(asked - granted);
  if (!tally_team_is_lost()) run_on_pool(&(region){host, 1, do_nothing}, granted);
  pthread_mutex_unlock(&growing);
}

void tally_team_run(const tally_team *team, tally_thread_work work, void *data) {
  const tally_host *host = team->host;
  const region r = {host, team->size, work, data};
  assert(team->size >= 1 && team->size <= host->backend.threads);
  if (team->size > 1) {
    if (host->backend.threads > asked) grow_pool(host);
    run_region(&r, pool_size(host));
  } else if (host->cpus && omp_get_level() == 0) {
    run_parts_bound(&r, 0, 1);
  } else {
    work(data, 0);
  }
}

/* ---- The end of a call ---- */

tally_status tally_team_status(const tally_team *team, tally_error *error) {
  for (int32_t thread = 0; thread < team->size; thread++) {
    const tally_thread_error *failure = tally_team_memory(team, thread);
    if (failure->column)
      return TALLY_FAIL(error, TALLY_ERROR_CALLBACK,
                        "the callback of computed column '%s' returned %d in the block with id "
                        "%" PRId64,
                        failure->column->name, failure->code, failure->block_id);
  }
  return TALLY_OK;
}
