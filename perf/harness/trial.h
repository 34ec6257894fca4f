/* A trial is one case on one thread count: its data, its contenders and their times. */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "harness/case.h"
#include "harness/statistics.h"

#include <setjmp.h>
#include <stdio.h>

enum {
  BENCH_MAX_ENTRIES = 24,
  BENCH_MAX_PEERS = 16,
  BENCH_LABEL_BYTES = 128,
  BENCH_MIN_ROUNDS = 6, /* the fewest whose range covers the median with 95% confidence */
  BENCH_MAX_ROUNDS = 1000
};

typedef struct bench_entry {
  const char *name, *variant;
  bench_problem (*run)(void *state, double *answers);
  void *state;
  void (*release)(void *state);
  bench_problem (*digest)(void *state, double *answers);
  /* For a contender that reads its own clock. */
  bench_problem (*time)(void *state, int64_t calls, double *seconds);
  bench_array *const *outputs; /* that it writes, ending with NULL; NULL means all */
  double tolerance;            /* if that is more than theirs */
  bool writes_shared;          /* it leaves them in `shared`, and not in `data` */
  bool no_answers;             /* it computes something else, and checks that itself */
  bool no_data;                /* so it has no rate */

  double best;                      /* the shortest call before the rounds */
  int64_t calls;                    /* per sample */
  double seconds[BENCH_MAX_ROUNDS]; /* per call, in each round */
  int64_t allocations;              /* by Tally, in all timed calls */
  int64_t workspace_bytes;          /* the most that Tally's contexts held after one */
} bench_entry;

typedef struct bench_peers {
  const bench_peer *list[BENCH_MAX_PEERS];
  int count;
} bench_peers;

/* The figures of a family's cases so far, for a goal of their geometric mean. */
typedef struct bench_mean {
  char family[BENCH_LABEL_BYTES];
  int count;
  bench_estimate logarithms; /* summed */
} bench_mean;

/* What a trial is given. */
typedef struct bench_settings {
  const char *target;
  int threads;
  const char *only;    /* the names of the rivals to enter, with commas between; NULL for all */
  const char *without; /* and of those to leave out */
  const bench_peers *peers;
  int64_t memory_limit; /* bytes of data */
  bool checks_once;     /* and not a repeated call too */
  bool judged;          /* false when its figures say nothing about its goals */
  /* Under MPI: waits for all ranks, and returns the largest of their values. */
  double (*agree)(double value);
} bench_settings;

struct bench_trial {
  bench_case sized;
  const bench_case *spec; /* that one */
  bench_settings settings;
  bool shrunk; /* to fit the memory limit */

  tally_context *context;
  bench_data data;
  bench_array arrays[BENCH_MAX_ARRAYS]; /* `data` counts them */
  int64_t shared_bytes, data_bytes;
  int64_t bytes;             /* that the case must read and write; 0 if it has no such rate */
  struct bench_owned *owned; /* newest first */

  bench_entry entries[BENCH_MAX_ENTRIES]; /* Tally's is the first */
  int nentries;
  struct {
    const char *name;
    char problem[200];
  } disqualified[BENCH_MAX_ENTRIES];
  int ndisqualified;
  int rounds;
  bench_mean mean;    /* up to and including this trial */
  int64_t peak_bytes; /* of the process's resident memory */

  bench_problem problem; /* why it has no times; NULL if all is well so far */
  bool skipped;          /* the problem is not a fault */
  bool too_large;
  tally_error error; /* holds the text of the last problem */
  jmp_buf failure;   /* where a setup that fails goes */
};

#define BENCH_TRY(call)                                                                            \
  do {                                                                                             \
    const bench_problem bench_tried = (call);                                                      \
    if (bench_tried) return bench_tried;                                                           \
  } while (0)

/* trial.c. A new trial is set up and checked, or else has a `problem`. */
bench_trial *bench_trial_create(const bench_case *spec, bench_settings settings);
void bench_trial_destroy(bench_trial *trial);
bool bench_trial_wants(const bench_trial *trial, const char *name);
/* Whether a name is the family's, alone or followed by a dash. */
bool bench_is_named(const char *name, const char *family);
/* Adds a copy of `entry`, and returns it. Returns NULL for a rival that the options leave out. */
bench_entry *bench_trial_enter(bench_trial *trial, const bench_entry *entry);
void bench_trial_withdraw(bench_trial *trial, bench_entry *rival);
/* Notes a rival's problem and removes its entry, so that the others are still measured. */
void bench_trial_disqualify(bench_trial *trial, bench_entry *rival, bench_problem problem);

/* data.c */
void bench_data_create(bench_trial *trial);
void bench_data_destroy(bench_trial *trial);
int64_t bench_type_bytes(tally_type type);

/* setup.c. `guarded` runs code that may call bench_fail. */
bench_problem bench_guarded(bench_trial *trial, void (*code)(bench_trial *trial));
void bench_release_owned(bench_trial *trial);
/* The allocations and the workspace of all the trial's contexts together. */
tally_statistics bench_statistics(const bench_trial *trial);

/* arrays.c */
int bench_shared_file(void);
void bench_upload_inputs(bench_trial *trial);
void bench_arrays_destroy(bench_trial *trial);

static inline bool bench_is_real(const bench_array *array) {
  return array->type == TALLY_F64 || array->type == TALLY_F32;
}

static inline int64_t bench_used_bytes(const bench_array *array) {
  return array->used * bench_type_bytes(array->type);
}

/* Of a BENCH_LIST, or of NULL. */
static inline int bench_length(bench_array *const *list) {
  int length = 0;
  while (list && list[length]) length++;
  return length;
}

/* The entry's name, followed by its variant if it has one. */
static inline const char *bench_label(const bench_entry *entry,
                                      char label[static BENCH_LABEL_BYTES]) {
  snprintf(label, BENCH_LABEL_BYTES, "%s%s%s", entry->name, entry->variant ? " " : "",
           entry->variant ? entry->variant : "");
  return label;
}

/* check.c */
bool bench_writes(const bench_entry *entry, const bench_array *array);
bench_problem bench_check(bench_trial *trial);

/* library.c and baselines/: each enters its contenders. Like a setup, they fail by bench_fail. */
typedef struct bench_tally_use {
  const char *name;
  int threads;
  tally_plan_options options;
  tally_status (*merge)(tally_result *result, tally_error *error); /* optional: across ranks */
  const char *strategy; /* optional: the TALLY_STRATEGY of its context */
  /* Optional: a workload on the same data, to run in place of the case's. Its answers are not
   * checked here, so it should have a case of its own. */
  const bench_workload *part;
} bench_tally_use;
void bench_enter_tally(bench_trial *trial, bench_tally_use use);
void bench_enter_floor(bench_trial *trial);
void bench_enter_copies(bench_trial *trial);
void bench_enter_empty_region(bench_trial *trial);
void bench_enter_yardsticks(bench_trial *trial);

/* measure.c. `measure` calibrates, and then runs rounds for about that long. */
bench_problem bench_calibrate(bench_trial *trial, double sample_seconds);
bench_problem bench_run_round(bench_trial *trial);
bench_problem bench_measure_all(bench_trial *trial, double seconds);

#endif
