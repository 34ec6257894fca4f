/* The library's one parallel region on the CPU, and the workspace of its threads. */
#include "host/team/team.h"

#include "base/error.h"
#include "base/fpstate.h"
#include "host/machine/fork.h"
#include "host/machine/pages.h"
#include "host/machine/thread_limit.h"
#include "host/team/units.h"

#include <inttypes.h>
#include <math.h>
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

/* Work for `nparts` threads. If the runtime provides fewer, each of them takes several parts. Those
 * before `first` have been done. */
typedef struct region {
  const tally_host *host;
  int32_t nparts;
  tally_thread_work work;
  void *data;
  int32_t first;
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
  for (int32_t part = thread; part < r->nparts; part += nthreads)
    if (part >= r->first) r->work(r->data, part);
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

/* Returns the seconds that the threads spent on their parts, in all. */
static double run_on_pool(const region *r, int32_t size) {
  double worked = 0;
#pragma omp parallel num_threads(size) reduction(+ : worked)
  if (omp_get_thread_num() < r->nparts) {
    const tally_fpstate threads_own = tally_fpstate_enter();
    const double start = omp_get_wtime();
    (r->host->cpus ? run_parts_bound : run_parts)(r, omp_get_thread_num(), omp_get_num_threads());
    worked = omp_get_wtime() - start;
    tally_fpstate_leave(&threads_own);
  }
  return worked;
}

static double run_region(const region *r, int32_t size) {
  /* The whole pool, even for fewer parts: libgomp ends the threads that a region leaves out, and
   * the next one would have to start them again. */
  if (!tally_team_is_lost()) return run_on_pool(r, size);
  /* libgomp does not use its pool for a nested region, but starts threads for that one alone. */
  double worked = 0;
#pragma omp parallel num_threads(1)
  worked = run_on_pool(r, r->nparts < size ? r->nparts : size);
  return worked;
}

static void do_nothing(void *data, int32_t part) { (void)data, (void)part; }

static void grow_pool(const tally_host *host) {
  pthread_mutex_lock(&growing);
  asked = host->backend.threads;
  granted += tally_spare_threads(asked - granted);
  if (!tally_team_is_lost()) run_on_pool(&(region){host, 1, do_nothing}, granted);
  pthread_mutex_unlock(&growing);
}

static void run_alone(const region *r) {
  (r->host->cpus && omp_get_level() == 0 ? run_parts_bound : run_parts)(r, 0, 1);
}

void tally_team_run_placed(const tally_team *team, tally_thread_work work, void *data) {
  const region r = {team->host, team->size, work, data};
  assert(team->size >= 1 && team->size <= team->host->backend.threads);
  if (team->size == 1) {
    run_alone(&r);
    return;
  }
  if (team->host->backend.threads > asked) grow_pool(team->host);
  run_region(&r, pool_size(team->host));
}

/* ---- Busy cores ----
 *
 * A parallel region ends only when every thread has arrived. If another process holds a core, that
 * takes a time slice of milliseconds, however short the work. So the context keeps a debt, in
 * seconds: a stall adds what it cost beyond one thread's time, and a region that beat one thread
 * takes off what it saved. While the debt is above its allowance the caller does the parts itself,
 * which gives the same bits, and a share of that time counts as repayment. Then it tries the team
 * again. */

/* A shorter loss is not a stall, but what it costs to wake a thread. */
static const double shortest_stall = 0.5e-3;

/* The allowance covers a stray interruption on a quiet machine. The limit keeps a process that was
 * suspended from working alone for long. */
static const double allowed_debt = 4e-3, most_debt = 20e-3;

/* So trying the team again adds about this share to one thread's time, while the cores are busy. */
static const double repaid_share = 1.0 / 16;

void tally_team_run(const tally_team *team, tally_thread_work work, void *data) {
  tally_host *host = team->host;
  /* A forced strategy keeps its threads, so that tests reach the parallel code on any machine. */
  if (team->size == 1 || host->backend.common->forced) {
    tally_team_run_placed(team, work, data);
    return;
  }
  assert(team->size <= host->backend.threads);
  if (host->backend.threads > asked) grow_pool(host);
  region r = {host, team->size, work, data};
  double start = omp_get_wtime();
  for (; r.first < r.nparts && host->stall_debt > allowed_debt; r.first++) {
    run_alone(&(region){host, r.first + 1, work, data, r.first});
    const double end = omp_get_wtime();
    host->stall_debt -= repaid_share * (end - start);
    start = end;
  }
  if (r.first == r.nparts) return;
  const double worked = run_region(&r, pool_size(host));
  const double lost = omp_get_wtime() - start - worked;
  if (lost < 0 || lost > shortest_stall)
    host->stall_debt = fmin(fmax(host->stall_debt + lost, 0), most_debt);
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
