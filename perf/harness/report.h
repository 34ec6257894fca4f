/* Prints trials as a table, and keeps the score of their goals. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "harness/summary.h"

typedef struct bench_report {
  int verdicts[BENCH_VERDICTS];
  int failed, skipped, done, planned; /* trials */
  bool only_problems;                 /* a sound trial is not shown */
} bench_report;

void bench_report_heading(void);
void bench_report_trial(bench_report *report, const bench_trial *trial);
void bench_report_score(const bench_report *report);

#endif
