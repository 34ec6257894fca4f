/* Prints trials as a table, and keeps the score of their goals. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "harness/trial.h"

typedef enum bench_verdict {
  BENCH_MET,
  BENCH_UNCLEAR, /* the bound lies inside the interval */
  BENCH_MISSED,
  BENCH_UNMEASURED, /* the rival is absent */
  BENCH_VERDICTS
} bench_verdict;

typedef struct bench_report {
  bool judge; /* false when the figures say nothing about the goals */
  int verdicts[BENCH_VERDICTS];
} bench_report;

void bench_report_heading(void);
void bench_report_trial(bench_report *report, const bench_trial *trial);
void bench_report_score(const bench_report *report);

#endif
