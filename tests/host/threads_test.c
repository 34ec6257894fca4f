/* Affinity and first touch, on the machine at hand. */
#include "tally.h"

#include <criterion/criterion.h>
#include <dirent.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

static cpu_set_t affinity(void) {
  cpu_set_t set;
  cr_assert_eq(sched_getaffinity(0, sizeof set, &set), 0);
  return set;
}

static cpu_set_t seen[2];

static int note_affinity(void *user, const void *block_data, const tally_tile *tile, void *values) {
  (void)user, (void)block_data;
  for (int64_t i = 0; i < tile->count; i++) ((double *)values)[i] = 1;
  return sched_getaffinity(0, sizeof *seen, &seen[omp_get_thread_num()]);
}

/* The sum of a computed column, on two threads. */
typedef struct two_threads {
  tally_context *context;
  tally_plan *plan;
  tally_blocks *blocks;
} two_threads;

static two_threads open_two_threads(tally_column column, int32_t bind) {
  const tally_schema schema = {.columns = &column, .ncolumns = 1};
  const tally_block block = {.extent = {1 << 19}, .views = &(tally_view){0}};
  const tally_context_options options = {.threads = 2, .bind_threads = bind};
  two_threads t = {0};
  tally_error error;
  cr_assert(!tally_context_create("cpu", &options, &t.context, &error) &&
                !tally_plan_create(&schema, "s = sum(x)", NULL, &t.plan, &error) &&
                !tally_blocks_create(&schema, TALLY_HOST, &t.blocks, &error) &&
                !tally_blocks_add(t.blocks, &block, 1, &error),
            "%s", error.message);
  return t;
}

static double sum_on(two_threads t) {
  double sum = 0;
  cr_assert_eq(
      tally_reduce_into(t.context, t.plan, t.blocks, NULL, NULL, &(tally_array){&sum}, NULL),
      TALLY_OK);
  return sum;
}

static void close_two_threads(two_threads t) {
  tally_blocks_destroy(t.blocks);
  tally_plan_destroy(t.plan);
  tally_context_destroy(t.context);
}

static void run_on_two_threads(int32_t bind) {
  const two_threads t = open_two_threads((tally_column){"x", TALLY_F64, note_affinity}, bind);
  cr_expect_eq(sum_on(t), 1 << 19);
  close_two_threads(t);
}

static cpu_set_t unbound_affinity(void) {
  const cpu_set_t set = affinity();
  if (CPU_COUNT(&set) < 2 || omp_get_num_places()) cr_skip_test("needs two CPUs, and no places");
  return set;
}

Test(threads, none_is_rebound_unless_asked) {
  const cpu_set_t before = unbound_affinity();
  run_on_two_threads(0);
  cr_expect(CPU_EQUAL(&seen[0], &before) && CPU_EQUAL(&seen[1], &before));
}

Test(threads, binding_gives_each_its_own_cpu_inside_the_set) {
  const cpu_set_t before = unbound_affinity();
  run_on_two_threads(1);
  cpu_set_t both;
  CPU_OR(&both, &seen[0], &seen[1]);
  CPU_AND(&both, &both, &before);
  cr_expect(CPU_COUNT(&seen[0]) == 1 && CPU_COUNT(&seen[1]) == 1 && CPU_COUNT(&both) == 2);
}

Test(threads, binding_ends_with_the_call) {
  const cpu_set_t before = unbound_affinity();
  run_on_two_threads(1);
  const cpu_set_t callers = affinity();
  cr_expect(CPU_EQUAL(&callers, &before));
#pragma omp parallel num_threads(2)
  sched_getaffinity(0, sizeof *seen, &seen[omp_get_thread_num()]);
  cr_expect(CPU_EQUAL(&seen[1], &before));
}

static atomic_bool helped, held_up;

static int note_help(void *user, const void *block_data, const tally_tile *tile, void *values) {
  (void)user, (void)block_data;
  for (int64_t i = 0; i < tile->count; i++) ((double *)values)[i] = 1 / (double)(i + 3);
  if (omp_get_thread_num()) helped = true;
  return 0;
}

static void hold_up(int signal) {
  (void)signal;
  held_up = true;
  nanosleep(&(struct timespec){.tv_nsec = 300000000}, NULL);
}

/* A signal's handler keeps the second thread from a call, as a process on its core would. */
Test(threads, the_caller_works_alone_for_a_while_after_waiting_for_a_thread) {
  const two_threads t = open_two_threads((tally_column){"x", TALLY_F64, note_help}, 0);
  const double sum = sum_on(t);
  cr_assert(helped);
  cr_assert_eq(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = hold_up}, NULL), 0);
  pthread_t second = pthread_self();
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1) second = pthread_self();
  cr_assert_eq(pthread_kill(second, SIGUSR1), 0);
  while (!held_up) sched_yield();
  cr_expect_eq(sum_on(t), sum);
  helped = false;
  cr_expect_eq(sum_on(t), sum);
  cr_expect(!helped);
  for (const double end = omp_get_wtime() + 20; !helped && omp_get_wtime() < end;)
    cr_assert_eq(sum_on(t), sum);
  cr_expect(helped);
  close_two_threads(t);
}

static int32_t default_threads(void) {
  tally_context *context = NULL;
  tally_context_info info;
  cr_assert_eq(tally_context_create("cpu", NULL, &context, NULL), TALLY_OK);
  cr_assert_eq(tally_context_describe(context, &info, NULL), TALLY_OK);
  tally_context_destroy(context);
  return info.threads;
}

Test(threads, the_default_is_no_more_than_the_runtime_was_told) {
  omp_set_num_threads(1);
  cr_expect_eq(default_threads(), 1);
}

// NOLINTBEGIN(concurrency-mt-unsafe)
Test(threads, the_default_follows_a_cpu_set_that_was_narrowed_after_the_start) {
  (void)unbound_affinity();
  cr_assert_eq(unsetenv("OMP_NUM_THREADS"), 0);
  cr_assert_gt(omp_get_max_threads(), 0);
  cpu_set_t one = {0};
  CPU_SET(sched_getcpu(), &one);
  DIR *tasks = opendir("/proc/self/task"); /* the test runner has threads of its own */
  cr_assert_not_null(tasks);
  for (const struct dirent *task; (task = readdir(tasks));)
    sched_setaffinity((pid_t)strtol(task->d_name, NULL, 10), sizeof one, &one);
  closedir(tasks);
  cr_expect_eq(default_threads(), 1);
}
// NOLINTEND(concurrency-mt-unsafe)

static long faults_of_second_thread(void) {
  struct rusage usage = {0};
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1) getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_minflt;
}

Test(threads, an_array_is_first_touched_by_the_threads_that_reduce_it) {
  enum { BYTES = 64 << 20, HUGE_PAGE = 2 << 20 };
  tally_context *context = NULL;
  cr_assert_eq(tally_context_create("cpu", &(tally_context_options){.threads = 2}, &context, NULL),
               TALLY_OK);
  void *arrays[2];
  const long before = faults_of_second_thread();
  cr_assert_eq(tally_allocate(context, BYTES, &arrays[0], NULL), TALLY_OK);
  cr_expect_geq(faults_of_second_thread() - before, BYTES / 2 / HUGE_PAGE - 1);

  cr_assert_eq(tally_allocate(context, BYTES, &arrays[1], NULL), TALLY_OK);
  cr_expect_neq((uintptr_t)arrays[0] % 4096, (uintptr_t)arrays[1] % 4096, "they share L1 sets");
  tally_free(context, arrays[0]);
  tally_free(context, arrays[1]);
  tally_context_destroy(context);
}
