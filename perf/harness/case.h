/* What a benchmark is made of: a workload (a file in cases/) at a size (a row of cases/table.c). */
#ifndef BENCH_CASE_H
#define BENCH_CASE_H

#include "contender.h"
#include "tally.h"

#include <stdbool.h>

enum { BENCH_MAX_GOALS = 3, BENCH_MAX_BLOCK_PARAMS = 4 };

struct bench_trial;

typedef struct bench_workload {
  const char *name; /* peers offer their contenders under it */
  tally_schema schema;
  int64_t ghosts;
  int64_t levels;  /* 0 means 1 */
  bool point_sets; /* the case's `size` of them, each of `box` points */

  /* The plan is the preset, if any, followed by the text, if any. */
  const char *preset;
  const char *text;
  const char *const *outputs; /* a position gives one answer per dimension */
  int noutputs;
  uint32_t reads; /* a bit for each column that the outputs need; 0 means all */
  const tally_value *params;
  void (*block_params)(const bench_data *data, int64_t box, tally_value *values);

  /* Sets `count` elements from `first` on in every host column. In a mesh they are one row, and
   * among point sets one set. */
  void (*fill)(const bench_data *data, int64_t first, int64_t count);
  /* The right answers, from the host columns, by the simplest loop. */
  void (*reference)(const bench_data *data, double *answers);
  /* Optional: a SIMD loop written for this workload alone. Its state is the bench_data. */
  bench_problem (*fused)(void *state, double *answers);
  /* For a workload that is not a plan: enters Tally, and then the workload's own rivals. */
  bench_problem (*enter)(struct bench_trial *trial);
} bench_workload;

typedef enum bench_measure {
  BENCH_TIME_AT_MOST = 1, /* times the rival's */
  BENCH_SPEED_AT_LEAST,   /* times the rival's */
  BENCH_MICROSECONDS_AT_MOST
} bench_measure;

typedef enum bench_when { BENCH_ALWAYS, BENCH_ON_ONE_THREAD, BENCH_ON_MANY_THREADS } bench_when;

/* A speed that Tally aims for. Missing it is reported, and is not an error. */
typedef struct bench_goal {
  const char *rival; /* a contender's name: "tally" for an absolute time */
  bench_measure measure;
  double bound;
  bench_when when;
} bench_goal;

typedef enum bench_placement {
  BENCH_MALLOC,
  BENCH_ALLOCATE, /* tally_allocate, on the CPU */
  BENCH_DEVICE    /* such a case runs on gpu and emu, and the others on cpu */
} bench_placement;

typedef enum bench_rivals {
  BENCH_FLOOR_AND_PEERS,      /* also the fused loop; on a device, a copy stands for the floor */
  BENCH_OWN_RIVALS,           /* those that the workload enters */
  BENCH_OWN_RIVALS_AND_PEERS, /* the peers join on one thread */
  BENCH_EMPTY_REGION,
  BENCH_ONE_THREAD /* Tally itself; the case runs on two threads */
} bench_rivals;

typedef struct bench_case {
  const char *name;
  const bench_workload *workload;
  int64_t size;      /* particles, or cells along the edge of a level */
  int64_t last_size; /* makes a sweep, which doubles the size up to this */
  int64_t box;       /* cells along the edge of a box */
  bench_placement placement;
  bench_rivals rivals;
  bench_goal goals[BENCH_MAX_GOALS];
} bench_case;

extern const bench_case bench_cases[];
extern const int bench_ncases;

static inline bool bench_reads(const bench_workload *workload, int column) {
  return !workload->reads || (workload->reads >> column & 1);
}

#endif
