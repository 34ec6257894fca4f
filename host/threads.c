/* The library's one parallel region on the CPU. */
#include "base/fpstate.h"
#include "host/fork.h"
#include "host/host.h"
#include "host/thread_limit.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>

typedef struct region {
  const tally_host *host;
  int32_t nparts;
  void (*work)(void *, int32_t part);
  void *data;
} region;

/* The runtime keeps a team for each calling thread. These are the largest that this thread has
 * needed, and the size that the process had room for. */
static _Thread_local int32_t asked = 1, granted = 1;

/* Held from counting the spare threads until they are started, so that no other caller takes them.
 */
static pthread_mutex_t growing = PTHREAD_MUTEX_INITIALIZER;

static void forget_teams(void) {
  asked = granted = 1;
  pthread_mutex_init(&growing, NULL);
}

__attribute__((constructor)) static void forget_teams_in_children(void) {
  pthread_atfork(NULL, NULL, forget_teams);
}

static int32_t team_size(const tally_host *host) {
  const int32_t wanted = host->backend.threads;
  return wanted > asked || wanted <= granted ? wanted : granted;
}

int32_t tally_host_threads(const tally_host *host) {
  return host->backend.threads == 1 || omp_get_level() > 0 ? 1 : team_size(host);
}

static void run_parts(const region *r, int32_t thread, int32_t nthreads) {
  for (int32_t part = thread; part < r->nparts; part += nthreads) r->work(r->data, part);
}

/* The threads are the application's too, so each gets its own affinity back. The system calls are
 * direct because hwloc's allocate. A refusal costs only speed. */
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

static void run_team(const region *r, int32_t size) {
#pragma omp parallel num_threads(size)
  if (omp_get_thread_num() < r->nparts) {
    const tally_fpstate threads_own = tally_fpstate_enter();
    (r->host->cpus ? run_parts_bound : run_parts)(r, omp_get_thread_num(), omp_get_num_threads());
    tally_fpstate_leave(&threads_own);
  }
}

static void run_region(const region *r, int32_t size) {
  if (tally_team_is_lost()) {
    /* libgomp does not use its team for a nested region, but starts threads for that one alone. */
#pragma omp parallel num_threads(1)
    run_team(r, r->nparts < size ? r->nparts : size);
  } else {
    /* The whole team, even for fewer parts: libgomp ends the threads that a region leaves out, and
     * the next one would have to start them again. */
    run_team(r, size);
  }
}

static void do_nothing(void *data, int32_t part) { (void)data, (void)part; }

static void grow_team(const tally_host *host) {
  pthread_mutex_lock(&growing);
  asked = host->backend.threads;
  granted += tally_spare_threads(asked - granted);
  if (!tally_team_is_lost()) run_team(&(region){host, 1, do_nothing}, granted);
  pthread_mutex_unlock(&growing);
}

void tally_host_spread(const tally_host *host, int32_t nparts, void (*work)(void *, int32_t part),
                       void *data) {
  const region r = {host, nparts, work, data};
  if (nparts > 1) {
    if (host->backend.threads > asked) grow_team(host);
    run_region(&r, team_size(host));
  } else if (host->cpus && omp_get_level() == 0) {
    run_parts_bound(&r, 0, 1);
  } else {
    work(data, 0);
  }
}
