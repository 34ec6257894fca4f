/* Forks, and limits on threads. Each case needs a process that has run no thread yet, which
 * Criterion's are not. The argument names the case. */
#include "tally.h"
#include "tally/exchange.h"

#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_SKIPPED = 77, ELEMENTS = 1 << 24, MANY = 200, PATIENCE_SECONDS = 60 };

#define CHECK(condition) ((condition) ? (void)0 : stop(EXIT_FAILURE, "Failed: " #condition))

static _Noreturn void stop(int status, const char *reason) {
  (void)fprintf(stderr, "%s\n", reason);
  _exit(status);
}

/* Any forced strategy makes calls keep their team, however busy the machine is. */
static tally_context *context_with(int32_t threads) {
  tally_context *context = NULL;
  CHECK(!setenv("TALLY_STRATEGY", "split", 1)); // NOLINT(concurrency-mt-unsafe)
  CHECK(!tally_context_create("cpu", &(tally_context_options){.threads = threads}, &context, NULL));
  return context;
}

/* Of the team that ran a call: its size, and how deeply it was nested. */
typedef struct team {
  int size, level;
} team;

static int fill_ones(void *seen, const void *block_data, const tally_tile *tile, void *values) {
  (void)block_data;
  if (omp_get_thread_num() == 0) *(team *)seen = (team){omp_get_num_threads(), omp_get_level()};
  for (int64_t i = 0; i < tile->count; i++) ((double *)values)[i] = 1;
  return 0;
}

static team sum_ones(tally_context *context) {
  team seen = {0};
  const tally_column column = {"x", TALLY_F64, fill_ones, &seen};
  const tally_schema schema = {.columns = &column, .ncolumns = 1};
  const tally_block block = {.extent = {ELEMENTS}, .views = &(tally_view){0}};
  tally_plan *plan = NULL;
  tally_blocks *blocks = NULL;
  double sum = 0;
  CHECK(!tally_plan_create(&schema, "s = sum(x)", NULL, &plan, NULL));
  CHECK(!tally_blocks_create(&schema, TALLY_HOST, &blocks, NULL));
  CHECK(!tally_blocks_add(blocks, &block, 1, NULL));
  CHECK(!tally_reduce_into(context, plan, blocks, NULL, NULL, &(tally_array){&sum}, NULL));
  CHECK(sum == ELEMENTS);
  tally_blocks_destroy(blocks);
  tally_plan_destroy(plan);
  return seen;
}

/* ---- Forks ---- */

/* A team at level 1 is kept between calls, and one at level 2 is started for each. */
static void check_descendants(tally_context *context, int generations, int level) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(PATIENCE_SECONDS);
    for (int call = 0; call < 2; call++) {
      const team seen = sum_ones(call ? context_with(3) : context);
      CHECK(seen.size == 3 && seen.level == level);
    }
    if (generations > 1) check_descendants(context, generations - 1, 2);
    _exit(EXIT_SUCCESS);
  }
  int status = 0;
  CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void fork_after_call(void) {
  tally_context *context = context_with(3);
  sum_ones(context);
  check_descendants(context, 2, 2);
  CHECK(sum_ones(context).level == 1);
}

static void fork_after_own_region(void) {
  static _Thread_local int own;
#pragma omp parallel num_threads(3)
  own = 1;
  check_descendants(context_with(3), 1, 2);
#pragma omp parallel num_threads(3)
  CHECK(own == 1);
}

static void fork_without_threads(void) { check_descendants(context_with(3), 2, 1); }

static void prepared_fork(void) {
  tally_context *context = context_with(3);
  sum_ones(context);
  tally_prepare_fork();
  check_descendants(context, 1, 1);
  sum_ones(context);
  check_descendants(context, 1, 2);
}

/* ---- Limits ---- */

static void *use_fewer(void *context) {
  CHECK(sum_ones(context).size < MANY);
  const team seen = sum_ones(context);
  tally_statistics statistics;
  CHECK(!tally_context_statistics(context, &statistics, NULL) && statistics.threads == seen.size);
  return NULL;
}

static void set_limit(int resource, rlim_t limit) {
  if (setrlimit(resource, &(struct rlimit){limit, limit})) stop(EXIT_SKIPPED, "Skipped: no limit");
}

static void leave_address_space(rlim_t bytes) {
  char line[64] = "";
  FILE *sizes = fopen("/proc/self/statm", "re");
  CHECK(sizes && fgets(line, sizeof line, sizes) && !fclose(sizes));
  set_limit(RLIMIT_AS, strtoul(line, NULL, 10) * getpagesize() + bytes);
  void *volatile beyond = malloc(2 * bytes);
  if (beyond) stop(EXIT_SKIPPED, "Skipped: the limit on address space is not enforced");
}

static void few_addresses(void) {
  tally_context *context = context_with(MANY);
  leave_address_space(256 << 20);
  use_fewer(context);
  CHECK(sum_ones(context).size > 1);
}

/* There is room for all the threads at the default size, and not at OMP_STACKSIZE. */
static void large_stacks(void) {
  tally_context *context = context_with(MANY);
  leave_address_space((rlim_t)4 << 30);
  use_fewer(context);
}

static void *nothing(void *argument) { return argument; }

/* The limit on tasks does not apply to root. */
static void few_tasks(void) {
  enum { NOBODY = 65534 };
  tally_context *context = context_with(MANY);
  if (getuid() == 0 && setuid(NOBODY)) stop(EXIT_SKIPPED, "Skipped: cannot stop being root");
  set_limit(RLIMIT_NPROC, 1);
  pthread_t thread;
  if (!pthread_create(&thread, NULL, nothing, NULL))
    stop(EXIT_SKIPPED, "Skipped: the limit on tasks is not enforced");
  use_fewer(context);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } cases[] = {{"fork", fork_after_call},
               {"fork_after_own_region", fork_after_own_region},
               {"fork_without_threads", fork_without_threads},
               {"prepared_fork", prepared_fork},
               {"few_tasks", few_tasks},
               {"few_addresses", few_addresses},
               {"large_stacks", large_stacks}};
  if (TEST_SANITIZED) stop(EXIT_SKIPPED, "Skipped: sanitizers need threads and address space");
  for (size_t c = 0; argc == 2 && c < sizeof cases / sizeof *cases; c++)
    if (strcmp(argv[1], cases[c].name) == 0) {
      cases[c].run();
      _exit(EXIT_SUCCESS);
    }
  stop(EXIT_FAILURE, "Name one case");
}
