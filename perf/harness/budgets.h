/* The common GPU cases, and what each may cost on the simulated GPU. */
#ifndef BENCH_BUDGETS_H
#define BENCH_BUDGETS_H

typedef struct bench_budget {
  const char *pattern;   /* of the cases' names, as fnmatch reads it */
  double share;          /* of the issue slots that an H100 has while it moves the case's bytes */
  double team_bytes;     /* for each of those bytes */
  const char *contender; /* that is counted */
} bench_budget;

/* NULL if the case has no goal for its counts. */
const bench_budget *bench_budget_of(const char *case_name);

#endif
