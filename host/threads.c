/* The library's one parallel region on the CPU. */
#include "fpstate.h"
#include "host/host.h"

#include <omp.h>
#include <sched.h>

int32_t tally_host_threads(const tally_host *host) {
  return host->backend.threads == 1 || omp_get_level() > 0 ? 1 : host->backend.threads;
}

/* Checked at every call, since the runtime may have replaced a thread. The system call is direct
 * because hwloc's allocates. A refusal costs only speed. */
static void bind_thread(int32_t cpu) {
  enum { SETS = 8 };
  cpu_set_t wanted[SETS] = {0};
  cpu_set_t present[SETS];
  if (cpu < 0) return;
  CPU_SET_S(cpu, sizeof wanted, wanted);
  if (sched_getaffinity(0, sizeof present, present) || !CPU_EQUAL_S(sizeof wanted, wanted, present))
    sched_setaffinity(0, sizeof wanted, wanted);
}

void tally_host_spread(const tally_host *host, int32_t nparts, void (*work)(void *, int32_t part),
                       void *data) {
  if (nparts == 1) {
    if (host->cpus && omp_get_level() == 0) bind_thread(host->cpus[0]);
    work(data, 0);
    return;
  }
  /* Always the whole team, even for fewer parts: libgomp ends the threads that a region leaves out,
   * and the next one would have to start them again. */
#pragma omp parallel num_threads(host->backend.threads)
  {
    const int32_t thread = omp_get_thread_num();
    if (host->cpus) bind_thread(host->cpus[thread]);
    const tally_fpstate threads_own = tally_fpstate_enter();
    for (int32_t part = thread; part < nparts; part += omp_get_num_threads()) work(data, part);
    tally_fpstate_leave(&threads_own);
  }
}
