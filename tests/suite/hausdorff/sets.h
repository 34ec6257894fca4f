/* Point sets for tests, their distances by brute force, and the comparison with Tally's. */
#ifndef TEST_HAUSDORFF_SETS_H
#define TEST_HAUSDORFF_SETS_H

#include "support/harness.h"

typedef struct sets {
  int ndims;
  int64_t count, npoints;
  int64_t *offsets;
  double *x; /* [point][axis] */
} sets;

typedef enum shape { TRACKS, CLOUDS, GRID, FAR_CLUSTERS, NSHAPES } shape;

/* Every coordinate is 0. */
sets sets_of_sizes(int ndims, int64_t count, const int64_t *sizes);
sets sets_of(int ndims, int64_t count, const int64_t *sizes, const double *x);
/* A GRID has few distinct points, so nearly everything ties. */
void fill_sets(sets *s, shape kind, test_random *random);
sets even_sets(int64_t count, int64_t size, shape kind);

/* Packed doubles in host memory, or a copy of them on the context's target. */
tally_point_sets on_host(const sets *s);
tally_point_sets on_target(tally_context *context, const sets *s);

typedef struct matrix {
  double *distances;
  int64_t *witnesses; /* NULL unless asked for */
} matrix;

/* tally_hausdorff, which must succeed on the context's own target. The outputs are on the host. */
matrix measure(tally_context *context, const tally_point_sets *from, const tally_point_sets *to,
               tally_hausdorff_options options, bool witnesses);

typedef struct answer {
  double distance;
  int64_t source, target;
} answer;

answer brute_force(const sets *from, int64_t i, const sets *to, int64_t j, bool symmetric);

/* Every `step`-th row has the bits, and the witnesses, of brute force. */
void expect_brute_force(matrix got, const sets *from, const sets *to, bool symmetric, int64_t step);

#endif
