/* Checks a trial's contenders, and times them in turns. */
#include "harness/random.h"
#include "harness/trial.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>

/* A plain running sum of 2^28 terms is good to about 1e-12, and leaving one term out changes it by
 * about 4e-9. The workloads keep their answers away from zero, so a relative test suits them all.
 */
static const double TOLERANCE = 1e-10;

/* Long enough to hide the clock, and short enough that few samples meet an interrupt. */
static const double SAMPLE_SECONDS = 1e-3;

static void clear(double *answers) {
  for (int i = 0; i < BENCH_MAX_ANSWERS; i++) answers[i] = NAN;
}

static bench_problem check_entry(bench_trial *trial, const bench_entry *entry,
                                 const double *expected) {
  double answers[BENCH_MAX_ANSWERS];
  clear(answers);
  BENCH_TRY(bench_poison_outputs(trial, entry));
  BENCH_TRY(entry->run(entry->state, answers));
  if (entry->digest) BENCH_TRY(entry->digest(entry->state, answers));
  if (entry->no_answers) return NULL;
  if (trial->data.narrays) return bench_check_outputs(trial, entry);
  for (int i = 0; i < BENCH_MAX_ANSWERS; i++) {
    const bool unused = i >= trial->spec->workload->noutputs && isnan(expected[i]);
    if (unused || fabs(answers[i] - expected[i]) <= TOLERANCE * fabs(expected[i])) continue;
    snprintf(trial->error.message, sizeof trial->error.message, "answer %d is %.17g, not %.17g", i,
             answers[i], expected[i]);
    return trial->error.message;
  }
  return NULL;
}

bench_problem bench_check(bench_trial *trial) {
  double expected[BENCH_MAX_ANSWERS];
  clear(expected);
  if (trial->spec->workload) trial->spec->workload->reference(&trial->data, expected);
  /* Timed calls are repeats, so check a repeat too: it shows state left over from the first. */
  for (int repeat = 0; repeat < 2; repeat++) {
    BENCH_TRY(check_entry(trial, &trial->entries[0], expected));
    for (int i = trial->nentries - 1; i > 0; i--) {
      const bench_problem problem = check_entry(trial, &trial->entries[i], expected);
      if (problem) bench_trial_disqualify(trial, &trial->entries[i], problem);
    }
  }
  return NULL;
}

static bench_problem time_calls(const bench_entry *entry, int64_t calls, double *seconds_per_call) {
  if (entry->time) return entry->time(entry->state, calls, seconds_per_call);
  double answers[BENCH_MAX_ANSWERS];
  const double start = omp_get_wtime();
  for (int64_t call = 0; call < calls; call++) BENCH_TRY(entry->run(entry->state, answers));
  *seconds_per_call = (omp_get_wtime() - start) / (double)calls;
  return NULL;
}

static bench_problem sample(const bench_entry *entry, double *seconds_per_call) {
  /* A short call would otherwise pay for its predecessor: sleeping threads, and data left in
   * another core's cache. */
  if (entry->calls > 1) BENCH_TRY(time_calls(entry, 1, seconds_per_call));
  return time_calls(entry, entry->calls, seconds_per_call);
}

static bench_problem choose_calls(bench_entry *entry, double sample_seconds) {
  double seconds;
  /* The first call after a pause may be slow for reasons of its own. */
  BENCH_TRY(time_calls(entry, 1, &seconds));
  for (entry->calls = 1;; entry->calls *= 2) {
    BENCH_TRY(sample(entry, &seconds));
    if (seconds * (double)entry->calls >= sample_seconds) return NULL;
  }
}

/* A new order in each round, so that no contender always follows the same one. */
static void shuffle(int *order, int count, int round) {
  for (int i = 0; i < count; i++) {
    const int other = (int)(bench_random_bits(round, i) % (uint64_t)(i + 1));
    order[i] = i;
    order[i] = order[other];
    order[other] = i;
  }
}

bench_problem bench_measure_all(bench_trial *trial, double seconds) {
  const int count = trial->nentries;
  for (int i = 0; i < count; i++)
    BENCH_TRY(choose_calls(&trial->entries[i], fmin(seconds, SAMPLE_SECONDS)));

  const double end = omp_get_wtime() + seconds;
  while (trial->rounds < BENCH_MIN_ROUNDS ||
         (trial->rounds < BENCH_MAX_ROUNDS && omp_get_wtime() < end)) {
    int order[BENCH_MAX_ENTRIES];
    shuffle(order, count, trial->rounds);
    for (int i = 0; i < count; i++) {
      bench_entry *entry = &trial->entries[order[i]];
      BENCH_TRY(sample(entry, &entry->seconds[trial->rounds]));
    }
    trial->rounds++;
  }
  return NULL;
}
