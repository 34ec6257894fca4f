/* Times a trial's contenders in turns. */
#include "harness/machine.h"
#include "harness/random.h"
#include "harness/trial.h"

#include <math.h>
#include <omp.h>
#include <string.h>

/* Long enough to hide the clock, and short enough that few samples meet an interrupt. */
static const double SAMPLE_SECONDS = 1e-3;
/* A trial that is given little time takes shorter samples, down to this share of it. */
static const double SAMPLE_SHARE = 0.02;
/* Where threads wait for a core, a sample must span many of the scheduler's time slices. */
static const double CROWDED_FACTOR = 40;

/* A coarse clock may not move during a sample, and no ratio can be taken to 0. */
static const double LEAST_SECONDS = 1e-9;

/* Of a rival's variants with calls this long, only the fastest few enter the rounds. By then each
 * has run three times. */
static const double LONG_SECONDS = 2e-3;
enum { VARIANTS_KEPT = 2 };

static double agreed(const bench_trial *trial, double value) {
  return trial->settings.agree ? trial->settings.agree(value) : value;
}

static bench_problem time_calls(const bench_entry *entry, int64_t calls, double *seconds_per_call) {
  if (entry->time) return entry->time(entry->state, calls, seconds_per_call);
  double answers[BENCH_MAX_ANSWERS];
  const double start = omp_get_wtime();
  for (int64_t call = 0; call < calls; call++) BENCH_TRY(entry->run(entry->state, answers));
  *seconds_per_call = fmax(omp_get_wtime() - start, LEAST_SECONDS) / (double)calls;
  return NULL;
}

static bench_problem sample(const bench_trial *trial, bench_entry *entry,
                            double *seconds_per_call) {
  /* A short call would otherwise pay for its predecessor: sleeping threads, and data left in
   * another core's cache. */
  if (entry->calls > 1) BENCH_TRY(time_calls(entry, 1, seconds_per_call));
  const tally_statistics before = bench_statistics(trial);
  agreed(trial, 0);
  BENCH_TRY(time_calls(entry, entry->calls, seconds_per_call));
  const tally_statistics after = bench_statistics(trial);
  entry->allocations += after.allocations - before.allocations;
  if (after.workspace_bytes > entry->workspace_bytes)
    entry->workspace_bytes = after.workspace_bytes;
  return NULL;
}

static bench_problem choose_calls(const bench_trial *trial, bench_entry *entry, double wanted) {
  double seconds;
  for (entry->calls = 1;;) {
    BENCH_TRY(time_calls(entry, entry->calls, &seconds));
    entry->best = agreed(trial, fmin(entry->best, seconds));
    /* The first call after a pause may be slow for reasons of its own. */
    seconds = entry->calls == 1 ? entry->best : agreed(trial, seconds);
    if (seconds * (double)entry->calls >= wanted) return NULL;
    entry->calls = (int64_t)fmin(1 + 1.1 * wanted / seconds, 100 * (double)entry->calls);
  }
}

static void withdraw_slow_variants(bench_trial *trial) {
  for (bench_entry *entry = &trial->entries[trial->nentries - 1]; entry > trial->entries; entry--) {
    int faster = 0;
    for (const bench_entry *other = trial->entries; other < trial->entries + trial->nentries;
         other++)
      faster += strcmp(other->name, entry->name) == 0 && other->best < entry->best;
    if (faster >= VARIANTS_KEPT && entry->best > LONG_SECONDS) bench_trial_withdraw(trial, entry);
  }
}

bench_problem bench_calibrate(bench_trial *trial, double seconds) {
  const double wanted = fmin(seconds * SAMPLE_SHARE, SAMPLE_SECONDS) *
                        (trial->spec->crowds_cores ? CROWDED_FACTOR : 1);
  for (int i = 0; i < trial->nentries; i++)
    BENCH_TRY(choose_calls(trial, &trial->entries[i], wanted));
  return NULL;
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

bench_problem bench_run_round(bench_trial *trial) {
  const int count = trial->nentries;
  int order[BENCH_MAX_ENTRIES];
  shuffle(order, count, trial->rounds);
  for (int i = 0; i < count; i++) {
    bench_entry *entry = &trial->entries[order[i]];
    BENCH_TRY(sample(trial, entry, &entry->seconds[trial->rounds]));
  }
  trial->rounds++;
  return NULL;
}

bench_problem bench_measure_all(bench_trial *trial, double seconds) {
  BENCH_TRY(bench_calibrate(trial, seconds));
  withdraw_slow_variants(trial);
  const double start = omp_get_wtime();
  while (trial->rounds < BENCH_MIN_ROUNDS ||
         (trial->rounds < BENCH_MAX_ROUNDS && agreed(trial, omp_get_wtime() - start) < seconds))
    BENCH_TRY(bench_run_round(trial));
  trial->peak_bytes = bench_peak_memory();
  return NULL;
}
