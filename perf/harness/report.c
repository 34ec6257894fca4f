#include "harness/report.h"

#include "harness/statistics.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *const verdict_names[BENCH_VERDICTS] = {"met", "unclear", "missed",
                                                          "not measured"};

static bench_estimate time_of(const bench_trial *trial, const bench_entry *entry) {
  double samples[BENCH_MAX_ROUNDS];
  memcpy(samples, entry->seconds, sizeof samples);
  return bench_median(samples, trial->rounds);
}

/* The subject's time over the rival's, paired by round so that the machine's drift cancels. */
static bench_estimate ratio_to(const bench_trial *trial, const bench_entry *subject,
                               const bench_entry *rival) {
  double samples[BENCH_MAX_ROUNDS];
  for (int round = 0; round < trial->rounds; round++)
    samples[round] = subject->seconds[round] / rival->seconds[round];
  return bench_median(samples, trial->rounds);
}

static const bench_entry *fastest_named(const bench_trial *trial, const char *name) {
  const bench_entry *best = NULL;
  for (int i = 0; i < trial->nentries; i++) {
    const bench_entry *entry = &trial->entries[i];
    if (strcmp(entry->name, name) != 0) continue;
    if (!best || time_of(trial, entry).median < time_of(trial, best).median) best = entry;
  }
  return best;
}

static const bench_goal *goal_in_force(const bench_trial *trial, int number) {
  const bench_goal *goal = &trial->spec->goals[number];
  tally_context_info info = {.isa = ""};
  tally_context_describe(trial->context, &info, NULL);
  return bench_goal_applies(goal, trial->spec, trial->data.threads, info.isa) ? goal : NULL;
}

static bench_verdict at_most(bench_estimate estimate, double bound) {
  if (estimate.high <= bound) return BENCH_MET;
  return estimate.low > bound ? BENCH_MISSED : BENCH_UNCLEAR;
}

static void print_goal(bench_report *report, const bench_trial *trial, const bench_goal *goal,
                       const bench_entry *rival) {
  bench_verdict verdict = BENCH_UNMEASURED;
  const bench_entry *subject = goal->subject ? fastest_named(trial, goal->subject) : trial->entries;
  if (!subject) rival = NULL;
  if (rival && goal->subject)
    printf("  %s takes %.2f,", goal->subject, ratio_to(trial, subject, rival).median);
  switch (goal->measure) {
  case BENCH_TIME_AT_MOST:
    printf("  time <= %.2f", goal->bound);
    if (rival) verdict = at_most(ratio_to(trial, subject, rival), goal->bound);
    break;
  case BENCH_SPEED_AT_LEAST:
    printf("  speed >= %.2f", goal->bound);
    if (rival) verdict = at_most(ratio_to(trial, subject, rival), 1 / goal->bound);
    break;
  case BENCH_MICROSECONDS_AT_MOST:
    printf("  <= %g us", goal->bound);
    if (rival) verdict = at_most(time_of(trial, rival), goal->bound * 1e-6);
    break;
  }
  printf(": %s", verdict_names[verdict]);
  report->verdicts[verdict]++;
}

static void print_time(bench_estimate time) {
  static const char *const units[] = {"s", "ms", "us", "ns"};
  double scale = 1;
  int unit = 0;
  for (; time.median * scale < 1 && unit < BENCH_COUNT(units) - 1; unit++) scale *= 1000;
  printf(" %6.2f %-2s %6.2f-%-7.2f", time.median * scale, units[unit], time.low * scale,
         time.high * scale);
}

static void print_entry(bench_report *report, const bench_trial *trial, const bench_entry *entry) {
  const bench_estimate time = time_of(trial, entry);
  char label[64];
  snprintf(label, sizeof label, "%s %s", entry->name, entry->variant ? entry->variant : "");
  printf("  %-24s", label);
  print_time(time);
  if (entry->no_data)
    printf(" %9s %7s", "-", "-");
  else
    printf(" %9.4f %7.1f", time.median * 1e9 / (double)trial->data.elements,
           (double)trial->bytes * 1e-9 / time.median);
  if (entry != &trial->entries[0]) {
    const bench_estimate ratio = ratio_to(trial, &trial->entries[0], entry);
    printf(" %6.2f %5.2f-%-5.2f %6.2f", ratio.median, ratio.low, ratio.high, 1 / ratio.median);
  }
  for (int i = 0; report->judge && i < BENCH_MAX_GOALS; i++) {
    const bench_goal *goal = goal_in_force(trial, i);
    if (goal && strcmp(goal->rival, entry->name) == 0) print_goal(report, trial, goal, entry);
  }
  putchar('\n');
}

void bench_report_heading(void) {
  printf("\n%-70s%s\n", "", "Tally relative to it");
  printf("  %-24s %9s %14s %9s %7s %6s %11s %6s  %s\n", "contender", "median", "95% interval ",
         "ns/elem", "GB/s", "time", "95%    ", "speed", "goal");
}

void bench_report_trial(bench_report *report, const bench_trial *trial) {
  printf("\n%s: %" PRId64 " elements, ", trial->spec->name, trial->data.elements);
  if (trial->spec->placement == BENCH_DEVICE)
    printf("on %s", trial->target);
  else
    printf("%d thread%s", trial->data.threads, trial->data.threads == 1 ? "" : "s");
  printf(", %d rounds%s\n", trial->rounds,
         trial->spec->workload && trial->spec->workload->point_sets ? " (for GB/s read G pairs/s)"
                                                                    : "");

  for (int i = 0; i < trial->nentries; i++) {
    const bench_entry *entry = &trial->entries[i];
    if (entry == fastest_named(trial, entry->name)) print_entry(report, trial, entry);
  }
  for (int i = 0; report->judge && i < BENCH_MAX_GOALS; i++) {
    const bench_goal *goal = goal_in_force(trial, i);
    if (!goal || fastest_named(trial, goal->rival)) continue;
    printf("  %-93s", goal->rival);
    print_goal(report, trial, goal, NULL);
    putchar('\n');
  }
}

void bench_report_score(const bench_report *report) {
  if (!report->judge) return;
  printf("\nGoals:");
  for (int verdict = 0; verdict < BENCH_VERDICTS; verdict++)
    printf("%s %d %s", verdict ? "," : "", report->verdicts[verdict], verdict_names[verdict]);
  putchar('\n');
}
