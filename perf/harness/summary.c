#include "harness/summary.h"

#include <math.h>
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
  return yardstick && !trial->spec->crowds_cores &&
         bench_time_of(trial, yardstick).median > crowded_seconds;
}

static bench_verdict verdict_on(const bench_goal *goal, bench_estimate value) {
  const bool at_least = goal->measure == BENCH_SPEED_AT_LEAST;
  const bool met = at_least ? value.low >= goal->bound : value.high <= goal->bound;
  const bool missed = at_least ? value.high < goal->bound : value.low > goal->bound;
  return met ? BENCH_MET : missed ? BENCH_MISSED : BENCH_UNCLEAR;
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
  return (bench_judgement){goal, value, verdict_on(&goal, value)};
}

void bench_add_to_mean(bench_mean *mean, bench_trial *trial) {
  const bench_case *spec = trial->spec;
  if (!spec->goals[0].mean_of || trial->problem || !trial->rounds || trial->shrunk) return;
  bench_mean first = {0};
  snprintf(first.family, sizeof first.family, "%.*s", (int)(strrchr(spec->name, '/') - spec->name),
           spec->name);
  if (strcmp(first.family, mean->family) != 0) *mean = first;
  const bench_judgement own = judge(trial, spec->goals[0]);
  if (own.verdict == BENCH_UNMEASURED) return;
  mean->count++;
  mean->logarithms.median += log(own.value.median);
  mean->logarithms.low += log(own.value.low);
  mean->logarithms.high += log(own.value.high);
  trial->mean = *mean;
}

/* The interval is the mean of the cases' intervals, which is wider than it need be. */
static bench_judgement judge_mean(const bench_trial *trial, bench_goal goal) {
  const bench_mean *mean = &trial->mean;
  const bench_estimate value = {exp(mean->logarithms.median / mean->count),
                                exp(mean->logarithms.low / mean->count),
                                exp(mean->logarithms.high / mean->count)};
  return (bench_judgement){judge(trial, goal).goal, value, verdict_on(&goal, value), mean->family};
}

int bench_judge(const bench_trial *trial, bench_judgement *judgements) {
  tally_context_info info;
  if (!trial->settings.judged || trial->shrunk ||
      tally_context_describe(trial->context, &info, NULL))
    return 0;
  int count = 0;
  for (const bench_goal *goal = trial->spec->goals; goal < trial->spec->goals + BENCH_MAX_GOALS;
       goal++) {
    if (!bench_goal_applies(goal, trial->spec, trial->data.threads, info.isa)) continue;
    if (!goal->mean_of)
      judgements[count++] = judge(trial, *goal);
    else if (goal->mean_of == trial->mean.count)
      judgements[count++] = judge_mean(trial, *goal);
  }
  return count;
}
