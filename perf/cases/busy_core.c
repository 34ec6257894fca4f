/* Tally's default threads against one thread, while another process keeps a core busy. */
#include "cases/workloads.h"
#include "harness/setup.h"
#include "harness/trial.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void stop(void *object) {
  const pid_t *child = object;
  kill(*child, SIGKILL);
  waitpid(*child, NULL, 0);
}

/* The child also ends by itself if this process dies. */
static void occupy_a_core(bench_trial *trial) {
  pid_t *child = bench_scratch(trial, sizeof *child);
  const pid_t parent = getpid();
  *child = fork();
  if (*child < 0) bench_fail(trial, "cannot start a process");
  if (*child == 0) {
    while (getppid() == parent) {
    }
    _exit(0);
  }
  bench_own(trial, child, stop);
}

static void setup(bench_trial *trial, const bench_case *spec) {
  (void)spec;
  bench_enter_tally(trial, (bench_tally_use){"tally", .threads = 0});
  bench_enter_tally(trial, (bench_tally_use){"one-thread", .threads = 1});
  occupy_a_core(trial);
}

BENCH_REGISTER {
  const bench_workload *const workloads[] = {&bench_sum, &bench_beam46};
  for (int w = 0; w < BENCH_COUNT(workloads); w++)
    bench_add((bench_case){.workload = workloads[w],
                           .size = 200000,
                           .rivals = BENCH_NOBODY,
                           .setup = setup,
                           .threads = BENCH_DEFAULT_THREADS,
                           .crowds_cores = true,
                           .goals = {{"one-thread", BENCH_TIME_AT_MOST, 1.5}}},
              "cliffs/busy-core/%s", workloads[w]->name);
}
