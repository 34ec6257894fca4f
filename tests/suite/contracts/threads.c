/* Repeatability, and calls from several threads. */
#include "tools/sweep.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>

TEST_SUITE(threads);

static const char text[] =
    "a = sum(x * y); b = var(x); c = cov(x, y, y^2 where x > -1); d = prod(1 + x / 1000)\n"
    "p = argmax(floor(x)); e = at(p, y); f = min(y); n = count(x > y)";

typedef struct workload {
  test_table *table;
  const tally_plan *plan;
  const tally_blocks *blocks;
  tally_result *expected;
} workload;

/* The data stays on the host, so that any context can read it. */
static workload make_workload(const tally_context_options *options, int64_t count,
                              int64_t nblocks) {
  test_random random = {test_seed(4)};
  test_table *table = test_table_create(test_context(options), "x y", count);
  table->on_host = true;
  fill_normal(table, "x", &random);
  fill_normal(table, "y", &random);
  const tally_plan *plan = test_plan(table->schema, text);
  const tally_blocks *blocks =
      test_table_cut(table, test_random_edges(&random, count, nblocks), nblocks);
  return (workload){table, plan, blocks, test_reduced(table->context, plan, blocks, NULL)};
}

Test(threads, the_same_call_gives_the_same_bits) {
  const workload work = make_workload(NULL, many_elements(), 1);
  work.table->on_host = false;
  const tally_blocks *blocks = test_table_blocks(work.table);
  tally_result *first = test_reduced(work.table->context, work.plan, blocks, NULL);
  for (int turn = 0; turn < 4; turn++) {
    EXPECT_SAME(work.plan, test_reduced(work.table->context, work.plan, work.blocks, NULL),
                work.expected);
    EXPECT_SAME(work.plan, test_reduced(work.table->context, work.plan, blocks, NULL), first);
  }
}

Test(threads, any_thread_count_gives_the_same_bits) {
  if (!test_on_cpu()) cr_skip_test("a promise of the CPU");
  const int64_t cases[][2] = {{3000, 1},   {20000, 3},  {70001, 1},
                              {400009, 1}, {400009, 7}, {200003, 2000}};
  const int counts[] = {2, 3, 4, 7, 16};
  for (int c = 0; c < test_scale(COUNT_OF(cases), 3); c++) {
    const size_t mark = test_mark();
    const workload work =
        make_workload(&(tally_context_options){.threads = 1}, cases[c][0], cases[c][1]);
    for (int t = 0; t < COUNT_OF(counts); t++) {
      tally_context *context = test_context(&(tally_context_options){.threads = counts[t]});
      test_note("%" PRId64 " elements in %" PRId64 " blocks, %d threads", cases[c][0], cases[c][1],
                counts[t]);
      EXPECT_SAME(work.plan, test_reduced(context, work.plan, work.blocks, NULL), work.expected);
      const int64_t used = test_statistics(context).threads;
      cr_expect(used <= counts[t] && (used > 1 || cases[c][0] < 200000), "%s: %" PRId64 " ran",
                test_current_note(), used);
    }
    test_release(mark);
  }
}

typedef struct caller {
  const workload *work;
  tally_context *context;
  tally_result *result;
  tally_status status;
} caller;

enum { CALLERS = 3 };

static void *call_repeatedly(void *argument) {
  caller *self = argument;
  for (int turn = 0; turn < 3 && self->status == TALLY_OK; turn++) {
    tally_result_reset(self->result);
    self->status = tally_reduce(self->context, self->work->blocks, NULL, self->result, NULL);
  }
  return NULL;
}

static caller *make_callers(const workload *work, const tally_context_options *options) {
  caller *callers = test_array(CALLERS, sizeof *callers);
  for (int c = 0; c < CALLERS; c++)
    callers[c] = (caller){work, test_context(options), test_result(work->plan)};
  return callers;
}

Test(threads, contexts_share_a_plan_and_blocks_at_the_same_time) {
  const tally_context_options options = {.threads = 2};
  const workload work = make_workload(&options, many_elements(), 5);
  caller *callers = make_callers(&work, &options);
  pthread_t threads[CALLERS];
  for (int c = 0; c < CALLERS; c++)
    cr_assert_eq(pthread_create(&threads[c], NULL, call_repeatedly, &callers[c]), 0);
  for (int c = 0; c < CALLERS; c++) pthread_join(threads[c], NULL);
  for (int c = 0; c < CALLERS; c++) {
    cr_assert_eq(callers[c].status, TALLY_OK);
    cr_expect_eq(test_statistics(callers[c].context).device_calls, test_on_cpu() ? 0 : 3);
    EXPECT_SAME(work.plan, callers[c].result, work.expected);
  }
}

Test(threads, a_small_call_uses_one_thread) {
  if (!test_on_cpu()) cr_skip_test("a promise of the CPU");
  const workload work = make_workload(&(tally_context_options){.threads = 5}, 100, 1);
  cr_expect_eq(test_info(work.table->context).threads, 5);
  cr_expect_eq(test_statistics(work.table->context).threads, 1);
}

Test(threads, the_callers_affinity_and_thread_count_are_left_alone) {
  const int threads = omp_get_max_threads();
  cpu_set_t before, after;
  cr_assert_eq(sched_getaffinity(0, sizeof before, &before), 0);
  make_workload(&(tally_context_options){.threads = threads + 1}, many_elements(), 1);
  cr_assert_eq(sched_getaffinity(0, sizeof after, &after), 0);
  cr_expect(CPU_EQUAL(&before, &after));
  cr_expect_eq(omp_get_max_threads(), threads);
}
