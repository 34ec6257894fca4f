/* What a measured trial's samples say. */
#ifndef BENCH_SUMMARY_H
#define BENCH_SUMMARY_H

#include "harness/statistics.h"
#include "harness/trial.h"

typedef enum bench_verdict {
  BENCH_MET,
  BENCH_UNCLEAR, /* the bound lies inside the interval */
  BENCH_MISSED,
  BENCH_UNMEASURED, /* the rival is absent */
  BENCH_VERDICTS
} bench_verdict;

extern const char *const bench_verdict_names[BENCH_VERDICTS];

typedef struct bench_judgement {
  bench_goal goal;      /* with its subject named */
  bench_estimate value; /* in the settings of its bound */
  bench_verdict verdict;
  const char *family; /* whose geometric mean `value` is, or NULL */
} bench_judgement;

bench_estimate bench_time_of(const bench_trial *trial, const bench_entry *entry);
/* One's time over the other's, paired by round so that the machine's drift cancels. */
bench_estimate bench_ratio(const bench_trial *trial, const bench_entry *over,
                           const bench_entry *under);
/* The fastest variant of that name, or NULL. */
const bench_entry *bench_fastest(const bench_trial *trial, const char *name);
/* The floor's time over the entry's, or 0 if there is no such thing. */
double bench_share_of_floor(const bench_trial *trial, const bench_entry *entry);
/* Whether its threads had to wait for a core, which makes its times mean nothing. */
bool bench_was_crowded(const bench_trial *trial);
/* Adds the trial to its family's mean, if it has a goal for one. `mean` starts as zeros. */
void bench_add_to_mean(bench_mean *mean, bench_trial *trial);
/* Judges the goals that are in force, at most BENCH_MAX_GOALS, and returns their number. A family's
 * goal is judged with its last case, if all of its cases were measured at full size. */
int bench_judge(const bench_trial *trial, bench_judgement *judgements);

#endif
