/* The Hausdorff distance: the largest, over a source's points, of the distance to the nearest point
 * of a target. Points are compared by squared distance, and the root is taken last. */
#ifndef TALLY_OPS_HAUSDORFF_H
#define TALLY_OPS_HAUSDORFF_H

#include "ops/columns.h"
#include "ops/word.h"
#include "tally.h"

/* The squared distance, from the differences of coordinates. Each product and each sum is rounded,
 * in this order, so every target gets the same bits. */
#define TALLY_SQUARED_LENGTH(ndims, dx, dy, dz)                                                    \
  ((ndims) == 1   ? (dx) * (dx)                                                                    \
   : (ndims) == 2 ? (dx) * (dx) + (dy) * (dy)                                                      \
                  : (dx) * (dx) + (dy) * (dy) + (dz) * (dz))

/* Between these magnitudes no squared difference overflows or underflows. Back ends take only such
 * coordinates, and 0; api/hausdorff/rescale.c deals with the rest. */
#define TALLY_MAX_COORDINATE 0x1p508
#define TALLY_MIN_COORDINATE 0x1p-458

TALLY_INLINE bool tally_is_coordinate(double x) {
  const double size = __builtin_fabs(x);
  return size <= TALLY_MAX_COORDINATE && (size >= TALLY_MIN_COORDINATE || size == 0);
}

/* Reads an f32 or f64 coordinate, at any alignment. */
TALLY_INLINE double tally_read_coordinate(const char *at, tally_type type) {
  return type == TALLY_F32 ? tally_column_read(TALLY_F32, at).real
                           : tally_column_read(TALLY_F64, at).real;
}

/* Coordinates beyond the number of dimensions are 0. */
typedef struct tally_point {
  double x[TALLY_MAX_POINT_DIMS];
} tally_point;

TALLY_INLINE double tally_squared_distance(tally_point a, tally_point b, int ndims) {
  return TALLY_SQUARED_LENGTH(ndims, a.x[0] - b.x[0], a.x[1] - b.x[1], a.x[2] - b.x[2]);
}

/* One set, or a part of one, as both back ends keep it: doubles, one axis after another. */
typedef struct tally_set {
  const double *x;
  int64_t pitch; /* from a coordinate to the same point's next */
  int64_t count;
  const struct tally_tree *tree; /* of a large target; otherwise NULL */
} tally_set;

TALLY_INLINE tally_point tally_set_point(const tally_set *set, int64_t index, int ndims) {
  const double *x = set->x + index;
  return (tally_point){{x[0], ndims > 1 ? x[set->pitch] : 0, ndims > 2 ? x[2 * set->pitch] : 0}};
}

/* A point of a set, and its squared distance from something. */
typedef struct tally_match {
  double squared;
  int64_t index;
} tally_match;

/* Ties go to the lowest index. */
TALLY_INLINE bool tally_is_nearer(tally_match a, tally_match b) {
  return a.squared < b.squared || (a.squared == b.squared && a.index < b.index);
}

TALLY_INLINE bool tally_is_farther(tally_match a, tally_match b) {
  return a.squared > b.squared || (a.squared == b.squared && a.index < b.index);
}

TALLY_INLINE tally_match tally_farther(tally_match a, tally_match b) {
  return tally_is_farther(a, b) ? a : b;
}

/* The starting values of a search for the nearest or the farthest point. Any real point replaces
 * them. */
TALLY_INLINE tally_match tally_no_nearest(void) {
  return (tally_match){__builtin_inf(), INT64_MAX};
}
TALLY_INLINE tally_match tally_no_farthest(void) { return (tally_match){0, INT64_MAX}; }

typedef struct tally_answer {
  double distance;
  int64_t source, target; /* the points that attain it, or -1 */
} tally_answer;

/* The distance between two sets of which at least one is empty. */
TALLY_INLINE tally_answer tally_empty_answer(int64_t source_count) {
  return (tally_answer){source_count ? __builtin_inf() : 0, -1, -1};
}

/* The caller's outputs. A symmetric call fills them, and then runs again in reverse: with the
 * collections exchanged, and keeping the larger answer. */
typedef struct tally_distance_matrix {
  double *distances;
  int64_t *witnesses; /* may be NULL */
  int64_t columns;
  bool reverse;
} tally_distance_matrix;

TALLY_INLINE tally_answer tally_distances_load(const tally_distance_matrix *matrix, int64_t cell) {
  const int64_t *witnesses = matrix->witnesses;
  return (tally_answer){matrix->distances[cell], witnesses ? witnesses[2 * cell] : -1,
                        witnesses ? witnesses[2 * cell + 1] : -1};
}

TALLY_INLINE bool tally_answer_beats(tally_answer a, tally_answer b) {
  if (a.distance != b.distance) return a.distance > b.distance;
  return a.source != b.source ? a.source < b.source : a.target < b.target;
}

/* Stores the distance from set `source` to set `target`, with its witnesses. */
TALLY_INLINE void tally_distances_store(const tally_distance_matrix *matrix, int64_t source,
                                        int64_t target, tally_answer answer) {
  int64_t cell = source * matrix->columns + target;
  if (matrix->reverse) {
    cell = target * matrix->columns + source;
    answer = (tally_answer){answer.distance, answer.target, answer.source};
    if (!tally_answer_beats(answer, tally_distances_load(matrix, cell))) return;
  }
  matrix->distances[cell] = answer.distance;
  if (!matrix->witnesses) return;
  matrix->witnesses[2 * cell] = answer.source;
  matrix->witnesses[2 * cell + 1] = answer.target;
}

#endif
