#include "harness/summary.h"

#include <string.h>

const char *const bench_verdict_names[] = {"met", "unclear", "missed", "not measured"};

bench_estimate bench_time_of(const bench_trial *trial, const bench_entry *entry) {
  double samples[BENCH_MAX_ROUNDS];
  memcpy(samples, entry->seconds, (size_t)trial->rounds * sizeof *samples);
  return bench_median(samples, trial->rounds);
}

bench_estimate bench_ratio(const bench_trial *trial, const bench_entry *over,
                           const bench_entry *under) {
  double samples[BENCH_MAX_ROUNDS];
  for (int round = 0; round < trial->rounds; round++)
    samples[round] = over->seconds[round] / under->seconds[round];
  return bench_median(samples, trial->rounds);
}

const bench_entry *bench_fastest(const bench_trial *trial, const char *name) {
  const bench_entry *best = NULL;
  for (int i = 0; i < trial->nentries; i++) {
    const bench_entry *entry = &trial->entries[i];
    if (strcmp(entry->name, name) != 0) continue;
    if (!best || bench_time_of(trial, entry).median < bench_time_of(trial, best).median)
      best = entry;
  }
  return best;
}

double bench_share_of_floor(const bench_trial *trial, const bench_entry *entry) {
  const bench_entry *floor =
      bench_fastest(trial, trial->spec->placement == BENCH_DEVICE ? "copy" : "floor");
  return floor && !entry->no_data ? bench_ratio(trial, floor, entry).median : 0;
}

bool bench_was_crowded(const bench_trial *trial) {
  /* The yardstick takes 10 us, and 8 ms if two of its threads share a core. */
  const double crowded_seconds = 1e-3;
  const bench_entry *yardstick = bench_fastest(trial, "yardstick");
  return yardstick && bench_time_of(trial, yardstick).median > crowded_seconds;
}

static bench_judgement judge(const bench_trial *trial, bench_goal goal) {
  if (!goal.subject) goal.subject = trial->entries[0].name;
  const bench_entry *subject = bench_fastest(trial, goal.subject);
  const bench_entry *rival = bench_fastest(trial, goal.rival);
  if (!subject || !rival) return (bench_judgement){goal, .verdict = BENCH_UNMEASURED};

  const bool at_least = goal.measure == BENCH_SPEED_AT_LEAST;
  bench_estimate value =
      at_least ? bench_ratio(trial, rival, subject) : bench_ratio(trial, subject, rival);
  if (goal.measure == BENCH_MICROSECONDS_AT_MOST) {
    const bench_estimate time = bench_time_of(trial, rival);
    value = (bench_estimate){time.median * 1e6, time.low * 1e6, time.high * 1e6};
  }
  const bool met = at_least ? value.low >= goal.bound : value.high <= goal.bound;
  const bool missed = at_least ? value.high < goal.bound : value.low > goal.bound;
  return (bench_judgement){goal, value, met ? BENCH_MET : missed ? BENCH_MISSED : BENCH_UNCLEAR};
}

int bench_judge(const bench_trial *trial, bench_judgement *judgements) {
  tally_context_info info;
  if (!trial->settings.judged || trial->shrunk ||
      tally_context_describe(trial->context, &info, NULL))
    return 0;
  int count = 0;
  for (const bench_goal *goal = trial->spec->goals; goal < trial->spec->goals + BENCH_MAX_GOALS;
       goal++)
    if (bench_goal_applies(goal, trial->spec, trial->data.threads, info.isa))
      judgements[count++] = judge(trial, *goal);
  return count;
}
