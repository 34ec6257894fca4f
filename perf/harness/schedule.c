#include "harness/schedule.h"

#include "harness/budgets.h"
#include "harness/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* At this size a trial takes about 70 ms on Zen 3, with its setup and its checks. */
enum { QUICK_BYTES = 5 << 20 };

bool bench_is_chosen(const bench_options *options, const bench_case *spec) {
  bool has_goals = false;
  for (int i = 0; i < BENCH_MAX_GOALS; i++) has_goals |= spec->goals[i].rival != NULL;
  return spec->name && (has_goals || !options->goals) &&
         (!options->common || bench_budget_of(spec->name)) &&
         bench_matches(spec->name, options->patterns, options->npatterns);
}

typedef struct counts {
  int list[BENCH_MAX_THREAD_COUNTS];
  int length;
} counts;

static void include(counts *self, int threads) {
  for (int i = 0; i < self->length; i++)
    if (self->list[i] == threads) return;
  if (self->length < BENCH_MAX_THREAD_COUNTS) self->list[self->length++] = threads;
}

static counts thread_counts(const bench_options *options, const bench_case *spec, int all) {
  if (spec->placement == BENCH_DEVICE || spec->threads == BENCH_DEFAULT_THREADS)
    return (counts){{all}, 1};
  if (spec->threads) return (counts){{spec->threads}, 1};
  counts self = {0};
  for (int i = 0; i < options->nthreads; i++)
    include(&self, options->threads[i] == BENCH_ALL_THREADS ? all : options->threads[i]);
  if (self.length) return self;
  for (int threads = 1; threads < (spec->thread_sweep ? all : 2); threads *= 2)
    include(&self, threads);
  include(&self, all);
  return self;
}

/* Lists the contenders that the goals in force name. Returns false if none is in force. */
static bool name_contenders(bench_job *job, const char *isa) {
  const size_t start = (size_t)snprintf(job->only, sizeof job->only, "yardstick,");
  size_t length = start;
  for (int i = 0; i < BENCH_MAX_GOALS && length < sizeof job->only; i++) {
    const bench_goal *goal = &job->spec.goals[i];
    if (bench_goal_applies(goal, &job->spec, job->settings.threads, isa))
      length += (size_t)snprintf(job->only + length, sizeof job->only - length, "%s,%s,",
                                 goal->rival, goal->subject ? goal->subject : "tally");
  }
  return length > start;
}

static void size_job(bench_job *job, const bench_options *options) {
  if (options->count && !options->memory) job->settings.memory_limit = QUICK_BYTES;
  if (options->tiny) {
    bench_make_tiny(&job->spec);
  } else if (options->quick && job->spec.quick[0]) {
    job->settings.judged = false;
    if (job->spec.workload)
      job->spec.size = job->spec.quick[0];
    else
      memcpy(job->spec.shape, job->spec.quick, sizeof job->spec.shape);
  } else if (options->quick && !options->count && job->settings.memory_limit > QUICK_BYTES) {
    job->settings.memory_limit = QUICK_BYTES;
  }
}

/* A quick run may be cut short, so it takes every case once before it takes any again. */
static void add_jobs(bench_schedule *schedule, const bench_options *options,
                     const tally_context_info *info, bench_settings settings, int first, int end) {
  int ncases;
  const bench_case *cases = bench_cases(&ncases);
  for (int c = 0; c < ncases; c++) {
    const bench_case spec = bench_case_on(cases[c], strcmp(info->target, "cpu") != 0);
    if (!bench_is_chosen(options, &spec)) continue;
    const counts threads = thread_counts(options, &spec, info->threads);
    for (int i = first; i < end && i < threads.length; i++) {
      bench_job *job = &schedule->jobs[schedule->count];
      *job = (bench_job){spec, settings};
      job->settings.threads = threads.list[i];
      job->settings.judged &= spec.threads <= info->threads;
      if (options->goals && !name_contenders(job, info->isa)) continue;
      if (options->goals && !settings.only) job->settings.only = job->only;
      if (options->common && options->count)
        job->settings.only = bench_budget_of(spec.name)->contender;
      size_job(job, options);
      schedule->count++;
    }
  }
}

bench_schedule bench_schedule_make(const bench_options *options, const tally_context_info *info,
                                   const bench_peers *peers) {
  int ncases;
  bench_cases(&ncases);
  const bench_settings settings = {.target = info->target,
                                   .only = options->serve ? "tally" : options->only,
                                   .without = options->without,
                                   .peers = peers,
                                   /* The other half is for rivals' copies and temporaries. */
                                   .memory_limit = options->memory ? options->memory
                                                                   : bench_available_memory() / 2,
                                   .checks_once = options->count,
                                   .judged = !options->tiny && strcmp(info->target, "emu") != 0};
  bench_schedule schedule = {
      calloc((size_t)ncases * BENCH_MAX_THREAD_COUNTS + 1, sizeof(bench_job))};
  if (!schedule.jobs) return schedule;
  const int first_pass = options->quick ? 1 : BENCH_MAX_THREAD_COUNTS;
  add_jobs(&schedule, options, info, settings, 0, first_pass);
  add_jobs(&schedule, options, info, settings, first_pass, BENCH_MAX_THREAD_COUNTS);
  return schedule;
}
