/* A checked call of tally_hausdorff, and the parts of it that both back ends take on the host. */
#ifndef TALLY_JOBS_HAUSDORFF_JOB_H
#define TALLY_JOBS_HAUSDORFF_JOB_H

#include "ops/tree.h"

/* One collection of sets. */
typedef struct tally_collection {
  const char *name; /* the argument's name, for messages */
  int32_t ndims;
  tally_type type;
  int64_t npoints, nsets;
  const int64_t *offsets;
  const char *data[TALLY_MAX_POINT_DIMS];
  int64_t stride[TALLY_MAX_POINT_DIMS];
} tally_collection;

typedef struct tally_reporter {
  tally_progress callback; /* may be NULL */
  void *user;
  double done, time; /* when the callback was last called */
  int refusal;       /* what it returned to cancel, or 0 */
} tally_reporter;

/* The output has at least one cell. The calling thread is in the default floating-point state. */
typedef struct tally_hausdorff_job {
  tally_collection collections[2]; /* of the rows and of the columns */
  int32_t ncollections;            /* 1 if they are the same collection */
  bool symmetric;
  tally_memory memory;
  tally_distance_matrix matrix;
  int32_t team_threads;
  tally_reporter *reporter;
} tally_hausdorff_job;

/* points.c */

/* Widens the points from `first` on to to[axis * pitch + point], or refuses the first bad one. */
tally_status tally_collection_read(const tally_collection *collection, int64_t first, int64_t count,
                                   double *to, int64_t pitch, tally_error *error);

/* The error for a value that is not tally_is_coordinate: TALLY_ERROR_RANGE if it is finite. */
tally_status tally_collection_refuse(const tally_collection *collection, int64_t point, int axis,
                                     double value, tally_error *error);

static inline int64_t tally_collection_count(const tally_collection *collection, int64_t set) {
  return collection->offsets[set + 1] - collection->offsets[set];
}

/* tree.c */

/* Whether enough points will search a collection to repay building its trees. */
bool tally_collection_wants_trees(const tally_hausdorff_job *job, int collection);

/* The bytes that a tree of `count` points needs, and such a tree laid out in `memory`, which is not
 * yet written. */
int64_t tally_tree_bytes(int64_t count);
tally_tree tally_tree_at(void *memory, int64_t count);

/* A tree is built by filling it and then splitting every node, parents first. One split takes node
 * `number` of a level, counted from 0, and its descendants down to `last_level`. Those of different
 * nodes may run at once. */
void tally_tree_fill(const tally_tree *tree, const tally_set *set, int ndims);
void tally_tree_split(const tally_tree *tree, int32_t level, int64_t number, int32_t last_level);

/* progress.c */

/* Tells the callback what fraction of the work is done, unless it was told nearly the same a moment
 * ago. Only the calling thread may report. Returns false if the call is cancelled. */
bool tally_report(tally_reporter *reporter, double done);

/* TALLY_OK, or the error of a cancelled call. */
tally_status tally_reporter_status(const tally_reporter *reporter, tally_error *error);

#endif
