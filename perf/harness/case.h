/* What a benchmark is made of: a workload or a setup, at a size, with its goals. */
#ifndef BENCH_CASE_H
#define BENCH_CASE_H

#include "contender.h"
#include "tally.h"

enum { BENCH_MAX_GOALS = 4, BENCH_MAX_BLOCK_PARAMS = 4, BENCH_DEFAULT_THREADS = -1 };

typedef struct bench_trial bench_trial;

typedef struct bench_range {
  double low, high;
} bench_range;

/* Columns of particles or of a mesh, reduced to a few numbers. */
typedef struct bench_workload {
  const char *name; /* peers offer their contenders under it */
  tally_schema schema;
  int64_t ghosts;
  bool reads_ghosts; /* they then get values too, and not NaN */
  int64_t levels;    /* 0 means 1 */

  /* The plan is the preset, if any, followed by the text, if any. */
  const char *preset;
  const char *text;
  const char *const *outputs; /* a position gives one answer per dimension */
  int noutputs;
  uint32_t reads; /* a bit for each column that the outputs need; 0 means all */
  const tally_value *params;
  void (*block_params)(const bench_data *data, int64_t box, tally_value *values);

  /* For each column, the range that its values fill uniformly. */
  const bench_range *ranges;
  /* Or else this sets `count` elements from `first` on in every host column. In a mesh they are one
   * row. It takes precedence. */
  void (*fill)(const bench_data *data, int64_t first, int64_t count);
  /* The right answers, from the host columns, by the simplest loop. */
  void (*reference)(const bench_data *data, double *answers);
  /* Optional: a SIMD loop written for this workload alone. Its state is the bench_data. */
  bench_problem (*fused)(void *state, double *answers);
} bench_workload;

typedef enum bench_measure {
  BENCH_TIME_AT_MOST = 1, /* times the rival's */
  BENCH_SPEED_AT_LEAST,   /* times the rival's */
  BENCH_MICROSECONDS_AT_MOST
} bench_measure;

typedef enum bench_when {
  BENCH_ALWAYS, /* but for a case that runs anywhere, only on the CPU */
  BENCH_ON_ONE_THREAD,
  BENCH_ON_MANY_THREADS,
  BENCH_ON_DEVICE
} bench_when;

/* A speed that Tally aims for. Missing it is reported, and is not an error. */
typedef struct bench_goal {
  const char *rival; /* a contender's name: "tally" for an absolute time */
  bench_measure measure;
  double bound;
  bench_when when;
  const char *subject; /* the contender that is judged; NULL means the first */
  const char *isa;     /* NULL, or the only instruction set with which it applies */
  /* If not 0, the goal is for the geometric mean of a family of this many consecutive cases. Their
   * names are the family's, a slash and one more part. Only a case's first goal can be such. */
  int mean_of;
} bench_goal;

/* The goals that many cases share. */
#define BENCH_TWICE_THE_FLOOR {"floor", BENCH_TIME_AT_MOST, 2}
#define BENCH_AS_FAST_AS_NUMPY {"numpy", BENCH_SPEED_AT_LEAST, 1, BENCH_ON_ONE_THREAD}
#define BENCH_AS_FAST_AS_TORCH {"torch", BENCH_SPEED_AT_LEAST, 1, BENCH_ON_DEVICE}

typedef enum bench_placement {
  BENCH_MALLOC,   /* on the CPU */
  BENCH_ALLOCATE, /* on the CPU, from tally_allocate; for workloads only */
  BENCH_DEVICE,   /* on gpu and emu */
  BENCH_ANYWHERE  /* the first or the third, as the target requires */
} bench_placement;

typedef enum bench_rivals {
  BENCH_FLOOR_AND_PEERS, /* also the fused loop; on a device, a copy stands for the floor */
  BENCH_OWN_RIVALS,      /* those that the setup enters */
  BENCH_EMPTY_REGION,
  BENCH_ONE_THREAD, /* Tally itself */
  BENCH_PORTABLE,   /* Tally itself, by its portable kernel */
  BENCH_NOBODY      /* not even Tally: the setup enters all */
} bench_rivals;

typedef struct bench_case bench_case;
struct bench_case {
  const char *name;

  const bench_workload *workload;
  int64_t size;      /* particles, or cells along the edge of a level */
  int64_t last_size; /* makes a sweep, which doubles the size up to this */
  int64_t box;       /* cells along the edge of a box */
  bench_rivals rivals;
  int64_t before; /* particles that lower ranks hold */

  /* Makes arrays and enters contenders (setup.h). After a workload, it adds contenders. */
  void (*setup)(bench_trial *trial, const bench_case *spec);
  /* The sizes, whose product is the number of elements. --tiny and the memory limit halve the
   * largest until the case is small enough, and --tiny also caps `keys`. */
  int64_t shape[TALLY_MAX_DIMS], keys;
  int64_t tiny[TALLY_MAX_DIMS]; /* the shape for --tiny, where halving does not suit */
  /* The shape or `size` for --quick, which otherwise halves the case down to a few megabytes. */
  int64_t quick[TALLY_MAX_DIMS];
  const char *peers; /* peer modules enter what they offer for this workload name */
  /* For `setup` to interpret. */
  tally_type type;
  int64_t option;
  const char *text;
  const void *user;

  bench_placement placement;
  int threads;       /* the only count that it runs on, if any; or BENCH_DEFAULT_THREADS */
  bool thread_sweep; /* by default it runs on 1, 2, 4, ... threads, and not just on 1 and all */
  bool crowds_cores; /* on purpose: its samples are long, and there is no warning of it */
  bench_goal goals[BENCH_MAX_GOALS];
};

/* Starts a block that adds a file's cases before main runs. */
#define BENCH_REGISTER __attribute__((constructor)) static void register_cases(void)

/* Adds a copy of the case under a formatted name, or copies of cases that have names. */
__attribute__((format(printf, 2, 3))) void bench_add(bench_case spec, const char *format, ...);
void bench_add_table(const bench_case *cases, int count);

/* All that were added, with each size of a sweep as one. */
const bench_case *bench_cases(int *count);

/* The case as it runs on a CPU or on a device. Its name is NULL if it does not. */
bench_case bench_case_on(bench_case spec, bool device);
bool bench_goal_applies(const bench_goal *goal, const bench_case *spec, int threads,
                        const char *isa);

/* Make it as small as can still be checked, or about half as large if that is possible. */
void bench_make_tiny(bench_case *spec);
bool bench_halve(bench_case *spec);

static inline int bench_ndims(const int64_t *shape) {
  int ndims = 0;
  while (ndims < TALLY_MAX_DIMS && shape[ndims]) ndims++;
  return ndims;
}

static inline int64_t bench_elements(const int64_t *shape) {
  int64_t count = 1;
  for (int d = 0; d < bench_ndims(shape); d++) count *= shape[d];
  return count;
}

static inline bool bench_reads(const bench_workload *workload, int column) {
  return !workload->reads || (workload->reads >> column & 1);
}

#endif
