/* A trial is one case on one thread count: its data, its contenders and their times. */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "harness/case.h"

enum {
  BENCH_MAX_ENTRIES = 24,
  BENCH_MAX_PEERS = 8,
  BENCH_MIN_ROUNDS = 6, /* the fewest whose range covers the median with 95% confidence */
  BENCH_MAX_ROUNDS = 1000
};

typedef struct bench_entry {
  const char *name, *variant;
  bench_problem (*run)(void *state, double *answers);
  void (*release)(void *state);
  bench_problem (*digest)(void *state, double *answers);
  void *state;
  bool no_answers;                  /* it computes something else, and checks that itself */
  bool no_data;                     /* so it has no rate */
  int64_t calls;                    /* per sample */
  double seconds[BENCH_MAX_ROUNDS]; /* per call, in each round */
} bench_entry;

typedef struct bench_trial {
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
} bench_trial;

typedef struct bench_peers {
  const bench_peer *list[BENCH_MAX_PEERS];
  int count;
} bench_peers;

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
bench_problem bench_data_create(bench_trial *trial, int threads);
void bench_data_destroy(bench_trial *trial);
int64_t bench_type_bytes(tally_type type);

/* library.c and baselines/: each enters its contenders. */
bench_problem bench_enter_tally(bench_trial *trial, const char *name, int threads);
bench_problem bench_enter_floor(bench_trial *trial);
bench_problem bench_enter_copy(bench_trial *trial, const bench_peer *peer);
bench_problem bench_enter_empty_region(bench_trial *trial);

/* measure.c */
bench_problem bench_check(bench_trial *trial);
bench_problem bench_measure_all(bench_trial *trial, double seconds);

/* peers.c. A peer that ships with the program is found by name. */
bench_problem bench_peers_load(bench_peers *peers, const char *path);
bench_problem bench_peers_load_named(bench_peers *peers, const char *name);

#endif
