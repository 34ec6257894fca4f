/* What the harness shares with the things it times. C, C++ and CUDA modules all include this. */
#ifndef BENCH_CONTENDER_H
#define BENCH_CONTENDER_H

#include "tally/core.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __CUDACC__
#define BENCH_INLINE __host__ __device__ __forceinline__
#else
#define BENCH_INLINE static inline __attribute__((always_inline))
#endif

#define BENCH_COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

enum { BENCH_MAX_COLUMNS = 16, BENCH_MAX_ANSWERS = 128, BENCH_MAX_ARRAYS = 64 };

/* An input or an output of a case that has a `setup` (harness/setup.h). */
typedef struct bench_array {
  const char *name; /* of its column in plans, and of its variable in Python */
  tally_type type;
  int ndims;
  int64_t extent[TALLY_MAX_DIMS];
  int64_t strides[TALLY_MAX_DIMS]; /* bytes; packed, with the last dimension fastest */
  int64_t count;
  void *host; /* an input's values, or those that an output must get */
  void *data; /* what contenders read or write, on the target */

  /* A case may change these two. */
  int64_t used;     /* elements at the front that are checked, and that the floor moves */
  double tolerance; /* relative to an element's size plus the mean size; 0 compares bits */

  bool is_output;
  bool on_host;   /* `data` is in host memory */
  void *shared;   /* host memory that Python sees too: `data`, or a place to copy it to */
  int64_t offset; /* of `shared`, in the file that both map */
} bench_array;

/* Particles are one box of one dimension. A mesh is a cube of cubic boxes on each level, with the
 * first index fastest. A column holds its boxes one after another, ghost cells included. */
typedef struct bench_data {
  int ndims;
  int64_t side;     /* elements along the edge of a box, without ghosts */
  int64_t ghosts;   /* layers around each box */
  int64_t pitch;    /* side + 2 * ghosts */
  int64_t across;   /* boxes along the edge of a level */
  int64_t boxes;    /* on all levels */
  int64_t elements; /* in all boxes, without ghosts */
  int64_t stored;   /* with ghosts */
  int64_t before;   /* particles that lower ranks hold */
  int threads;
  int device;                       /* N of gpu:N */
  void *host[BENCH_MAX_COLUMNS];    /* where the values were made */
  void *columns[BENCH_MAX_COLUMNS]; /* what contenders read: the same, or a device's copy */

  /* A case with a `setup` has only these, `elements`, `threads` and `device`. */
  const bench_array *arrays; /* inputs and outputs, in the order in which it made them */
  int narrays;
  int64_t keys, option; /* as in its bench_case */
} bench_data;

/* Where a mesh's row of `side` cells starts in a column. j and k count from the box's corner. */
BENCH_INLINE int64_t bench_row(const bench_data *data, int64_t box, int64_t j, int64_t k) {
  const int64_t plane = box * data->pitch + k + data->ghosts;
  return (plane * data->pitch + j + data->ghosts) * data->pitch + data->ghosts;
}

/* Where the mesh's cell of this number lies. GPUs divide 32-bit numbers much faster. */
BENCH_INLINE int64_t bench_cell(const bench_data *data, uint32_t cell) {
  const uint32_t side = (uint32_t)data->side, row = cell / side, plane = row / side;
  return bench_row(data, plane / side, row % side, plane % side) + cell % side;
}

BENCH_INLINE int64_t bench_level(const bench_data *data, int64_t box) {
  return box / (data->across * data->across * data->across);
}

/* The global index of a box's first cell. */
BENCH_INLINE int64_t bench_origin(const bench_data *data, int64_t box, int dimension) {
  for (int d = 0; d < dimension; d++) box /= data->across;
  return box % data->across * data->side;
}

/* NULL for success, or else what went wrong. */
typedef const char *bench_problem;

/* One way to compute one workload. Contenders of the same name are variants, and the fastest is
 * reported. */
typedef struct bench_contender {
  const char *name;
  const char *variant; /* may be NULL */
  const char *workload;
  /* Untimed. Without it, the state is the bench_data. */
  bench_problem (*prepare)(const bench_data *data, void **state);
  /* Timed. It returns once `answers` holds the workload's outputs, in the workload's order, or
   * else the output arrays do. */
  bench_problem (*run)(void *state, double *answers);
  /* Optional. It is called after a failed `prepare` too, if that set the state. */
  void (*release)(void *state);
  /* Optional and untimed: finishes or checks the last run's work, before its answers are checked.
   */
  bench_problem (*digest)(void *state, double *answers);
} bench_contender;

/* A peer is a module that exports one of these as `bench_module`. */
typedef struct bench_peer {
  const char *name;
  const bench_contender *contenders;
  int ncontenders;
  /* Optional: copies within a device's memory, and waits. */
  bench_problem (*copy)(int device, void *to, const void *from, int64_t bytes);
} bench_peer;

extern __attribute__((visibility("default"))) const bench_peer bench_module;

#ifdef __cplusplus
}
#endif

#endif
