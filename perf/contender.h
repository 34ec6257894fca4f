/* What the harness shares with the things it times. C, C++ and CUDA modules all include this. */
#ifndef BENCH_CONTENDER_H
#define BENCH_CONTENDER_H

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

enum { BENCH_MAX_COLUMNS = 16, BENCH_MAX_ANSWERS = 128 };

/* Particles are one box of one dimension. A mesh is a cube of cubic boxes on each level, with the
 * first index fastest. A column holds its boxes one after another, ghost cells included.
 * Point sets are boxes of one dimension, and their elements are the pairs of points. */
typedef struct bench_data {
  int ndims;
  int64_t side;     /* elements along the edge of a box, without ghosts */
  int64_t ghosts;   /* layers around each box */
  int64_t pitch;    /* side + 2 * ghosts */
  int64_t across;   /* boxes along the edge of a level */
  int64_t boxes;    /* on all levels */
  int64_t elements; /* in all boxes, without ghosts */
  int64_t stored;   /* with ghosts */
  int threads;
  int device;                       /* N of gpu:N */
  void *host[BENCH_MAX_COLUMNS];    /* where the values were made */
  void *columns[BENCH_MAX_COLUMNS]; /* what contenders read: the same, or a device's copy */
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
  /* Timed. It returns once `answers` holds the workload's outputs, in the workload's order. */
  bench_problem (*run)(void *state, double *answers);
  /* Optional. It is called after a failed `prepare` too, if that set the state. */
  void (*release)(void *state);
  /* Optional and untimed, for outputs too large to be answers: sets them from the last run's. */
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
