#include "harness/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void print_time(bench_estimate time) {
  static const char *const units[] = {"s", "ms", "us", "ns"};
  double scale = 1;
  int unit = 0;
  for (; time.median * scale < 1 && unit < BENCH_COUNT(units) - 1; unit++) scale *= 1000;
  printf(" %6.2f %-2s %6.2f-%-7.2f", time.median * scale, units[unit], time.low * scale,
         time.high * scale);
}

/* A dash stands for 0. */
static void print_figure(int width, int digits, double value) {
  if (value > 0)
    printf(" %*.*f", width, digits, value);
  else
    printf(" %*s", width, "-");
}

static void print_entry(const bench_trial *trial, const bench_entry *entry) {
  const bench_estimate time = bench_time_of(trial, entry);
  char label[BENCH_LABEL_BYTES];
  printf("  %-24s", bench_label(entry, label));
  print_time(time);
  print_figure(10, 4, entry->no_data ? 0 : time.median * 1e9 / (double)trial->data.elements);
  print_figure(7, 1, entry->no_data ? 0 : (double)trial->bytes * 1e-9 / time.median);
  print_figure(6, 2, bench_share_of_floor(trial, entry));
  if (entry != &trial->entries[0]) {
    const bench_estimate ratio = bench_ratio(trial, &trial->entries[0], entry);
    printf(" %6.2f %5.2f-%-5.2f %6.2f", ratio.median, ratio.low, ratio.high, 1 / ratio.median);
  }
  putchar('\n');
}

static void print_memory(const bench_trial *trial) {
  const bench_entry *tally = &trial->entries[0];
  printf(
      "  memory: %g allocations per call, %.0f KiB of workspace, %.0f MiB at the process's peak\n",
      (double)tally->allocations / (double)(tally->calls * trial->rounds),
      (double)tally->workspace_bytes / 1024, (double)trial->peak_bytes / 1048576);
}

static void print_goal(const bench_judgement *judgement) {
  const bench_goal *goal = &judgement->goal;
  printf("  goal: ");
  if (judgement->family) printf("in the geometric mean of %s, ", judgement->family);
  if (goal->measure == BENCH_MICROSECONDS_AT_MOST)
    printf("%s takes at most %g us:", goal->rival, goal->bound);
  else if (goal->measure == BENCH_TIME_AT_MOST)
    printf("%s takes at most %g times %s:", goal->subject, goal->bound, goal->rival);
  else
    printf("%s is at least %g times as fast as %s:", goal->subject, goal->bound, goal->rival);
  if (judgement->verdict != BENCH_UNMEASURED)
    printf(" %.2f (%.2f-%.2f),", judgement->value.median, judgement->value.low,
           judgement->value.high);
  printf(" %s\n", bench_verdict_names[judgement->verdict]);
}

static void print_measurements(bench_report *report, const bench_trial *trial) {
  for (int i = 0; i < trial->nentries; i++) {
    const bench_entry *entry = &trial->entries[i];
    if (entry == bench_fastest(trial, entry->name) && !bench_is_named(entry->name, "yardstick"))
      print_entry(trial, entry);
  }
  print_memory(trial);
  if (bench_was_crowded(trial))
    puts("  warning: threads waited for a core; is something else running?");
  bench_judgement judgements[BENCH_MAX_GOALS];
  for (int i = 0, count = bench_judge(trial, judgements); i < count; i++) {
    print_goal(&judgements[i]);
    report->verdicts[judgements[i].verdict]++;
  }
}

static void print_checked(const bench_trial *trial) {
  printf(", checked");
  for (int i = 0; i < trial->nentries; i++) {
    const char *name = trial->entries[i].name;
    const bool repeated = i && strcmp(name, trial->entries[i - 1].name) == 0;
    if (!repeated && !bench_is_named(name, "yardstick")) printf(" %s", name);
  }
}

static void print_title(const bench_report *report, const bench_trial *trial) {
  printf("%s%s: ", trial->rounds || trial->problem ? "\n" : "", trial->spec->name);
  if (trial->problem)
    printf("%s, ", trial->skipped ? "skipped" : "FAILED");
  else
    printf("%" PRId64 " elements%s, ", trial->data.elements, trial->shrunk ? " (cut to fit)" : "");
  if (trial->spec->placement == BENCH_DEVICE)
    printf("on %s", trial->settings.target);
  else
    printf("%d thread%s", trial->settings.threads, trial->settings.threads == 1 ? "" : "s");
  if (trial->problem)
    printf(": %s", trial->problem);
  else if (trial->rounds)
    printf(", %d rounds", trial->rounds);
  else
    print_checked(trial);
  printf(" [%d/%d]\n", report->done, report->planned);
}

void bench_report_heading(void) {
  printf("\n%-72s%-7s%s\n", "", "share", "Tally relative to it");
  printf("  %-24s %9s %14s %10s %5s %8s %6s %11s %6s\n", "contender", "median", "95% interval ",
         "ns/elem", "GB/s", "of floor", "time", "95%    ", "speed");
}

void bench_report_trial(bench_report *report, const bench_trial *trial) {
  report->done++;
  report->skipped += trial->skipped;
  report->failed += (trial->problem && !trial->skipped) || trial->ndisqualified;
  if (trial->problem || !report->only_problems) print_title(report, trial);
  if (!trial->problem && trial->rounds) print_measurements(report, trial);
  for (int i = 0; i < trial->ndisqualified; i++)
    printf("%s: %s FAILED: %s\n", trial->spec->name, trial->disqualified[i].name,
           trial->disqualified[i].problem);
  fflush(stdout);
}

void bench_report_score(const bench_report *report) {
  int goals = 0;
  for (int verdict = 0; verdict < BENCH_VERDICTS; verdict++) goals += report->verdicts[verdict];
  printf("\nTrials: %d, of which %d failed and %d were skipped\n", report->done, report->failed,
         report->skipped);
  for (int verdict = 0; goals && verdict < BENCH_VERDICTS; verdict++)
    printf("%s %d %s%s", verdict ? "," : "Goals:", report->verdicts[verdict],
           bench_verdict_names[verdict], verdict == BENCH_VERDICTS - 1 ? "\n" : "");
}
