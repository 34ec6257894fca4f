/* A trial is one case on one thread count: its data, its contenders and their times. */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "harness/case.h"

#include <setjmp.h>

enum {
  BENCH_MAX_ENTRIES = 24,
  BENCH_MAX_PEERS = 16,
  BENCH_MIN_ROUNDS = 6, /* the fewest whose range covers the median with 95% confidence */
  BENCH_MAX_ROUNDS = 1000
};

typedef struct bench_entry {
  const char *name, *variant;
  bench_problem (*run)(void *state, double *answers);
  void (*release)(void *state);
  bench_problem (*digest)(void *state, double *answers);
  /* For a contender that reads its own clock. */
  bench_problem (*time)(void *state, int64_t calls, double *seconds);
  void *state;
  bench_array *const *outputs;      /* that it writes, ending with NULL; NULL means all */
  double tolerance;                 /* if that is more than theirs */
  bool writes_shared;               /* it leaves them in `shared`, and not in `data` */
  bool no_answers;                  /* it computes something else, and checks that itself */
  bool no_data;                     /* so it has no rate */
  int64_t calls;                    /* per sample */
  double seconds[BENCH_MAX_ROUNDS]; /* per call, in each round */
} bench_entry;

typedef struct bench_peers {
  const bench_peer *list[BENCH_MAX_PEERS];
  int count;
} bench_peers;

struct bench_trial {
  const bench_case *spec;
  const char *target;
  const char *only; /* the names of the contenders to enter, with commas between; NULL for all */
  tally_context *context;
  bench_data data;
  int64_t bytes;                          /* that the workload must read */
  bench_entry entries[BENCH_MAX_ENTRIES]; /* Tally's is the first */
  int nentries;
  int disqualified; /* rivals that failed, and were removed */
  int rounds;
  tally_error error; /* holds the text of the last problem */

  const bench_peers *peers;
  bench_array arrays[BENCH_MAX_ARRAYS]; /* `data` counts them */
  int64_t shared_bytes;
  struct bench_possession *possessions; /* newest first */
  jmp_buf failure;                      /* where a setup that fails goes */
};

#define BENCH_TRY(call)                                                                            \
  do {                                                                                             \
    const bench_problem bench_tried = (call);                                                      \
    if (bench_tried) return bench_tried;                                                           \
  } while (0)

/* trial.c. `start` takes a zeroed trial with its first three fields set, and `end` must follow it
 * even if it fails. A problem's text lasts until then. */
bench_problem bench_trial_start(bench_trial *trial, int threads, const bench_peers *peers);
void bench_trial_end(bench_trial *trial);
bool bench_trial_wants(const bench_trial *trial, const char *name);
/* Returns a blank entry of that name, or NULL if there is no room. */
bench_entry *bench_trial_enter(bench_trial *trial, const char *name, const char *variant);
bench_problem bench_enter_contender(bench_trial *trial, const bench_contender *contender);
/* Reports a rival's problem and removes its entry, so that the others are still measured. */
void bench_trial_disqualify(bench_trial *trial, bench_entry *rival, bench_problem problem);

/* data.c */
bench_problem bench_data_create(bench_trial *trial);
void bench_data_destroy(bench_trial *trial);
int64_t bench_type_bytes(tally_type type);

/* setup.c */
bench_problem bench_run_setup(bench_trial *trial);
void bench_release_possessions(bench_trial *trial);
/* Returns a blank entry, or NULL if the rival is not wanted. */
bench_entry *bench_setup_entry(bench_trial *trial, const char *name, const char *variant,
                               bench_array *const *outputs);

/* arrays.c */
int bench_shared_file(void);
bench_problem bench_upload_inputs(bench_trial *trial);
void bench_arrays_destroy(bench_trial *trial);

static inline int64_t bench_used_bytes(const bench_array *array) {
  return array->used * bench_type_bytes(array->type);
}

/* Of a BENCH_LIST, or of NULL. */
static inline int bench_length(bench_array *const *list) {
  int length = 0;
  while (list && list[length]) length++;
  return length;
}

/* outputs.c */
bool bench_writes(const bench_entry *entry, const bench_array *array);
bench_problem bench_poison_outputs(bench_trial *trial, const bench_entry *entry);
bench_problem bench_check_outputs(bench_trial *trial, const bench_entry *entry);

/* library.c and baselines/: each enters its contenders. */
bench_problem bench_enter_tally(bench_trial *trial, const char *name, int threads,
                                tally_plan_options options);
bench_problem bench_enter_floor(bench_trial *trial);
bench_problem bench_enter_copies(bench_trial *trial);
bench_problem bench_enter_empty_region(bench_trial *trial);

/* measure.c */
bench_problem bench_check(bench_trial *trial);
bench_problem bench_measure_all(bench_trial *trial, double seconds);

/* peers.c. A peer that ships with the program is found by a pattern for its name. */
const char *bench_program_folder(void);
bench_problem bench_peers_load(bench_peers *peers, const char *path);
bench_problem bench_peers_load_named(bench_peers *peers, const char *pattern);

#endif
