/* Measures distances among points that are too large or too small to square.
 *
 * The back end measures a copy of the points, scaled by a power of two, which changes no rounding.
 * Coordinates that are still too small become 0 in the copy. The few pairs of sets that are so
 * close that this could matter are measured again by brute force. */
#include "api/hausdorff/rescale.h"

#include "base/error.h"
#include "base/suballocator.h"
#include "ops/columns.h"

#include <float.h>

enum { SPAN_BYTES = 1 << 16 };

/* A scaled distance of at least this is not affected by the coordinates that became 0, which change
 * its square by less than 2^-800. */
static const double SURE_DISTANCE = 0x1p-370;

/* The copies of the points and of the outputs, all in host memory. */
typedef struct copies {
  double *given[2], *scaled[2]; /* of each collection, one axis after another */
  tally_distance_matrix matrix;
  char *span; /* for bytes from a device */
  int exponent;
  bool flushed;
} copies;

static int64_t coordinates_of(const tally_collection *collection) {
  return collection->npoints * collection->ndims;
}

static int64_t cells_of(const tally_hausdorff_job *job) {
  return job->collections[0].nsets * job->collections[1].nsets;
}

static int64_t place(const tally_hausdorff_job *job, void *base, copies *c) {
  tally_suballocator memory = {base};
  for (int s = 0; s < job->ncollections; s++) {
    c->given[s] = c->given[1] =
        tally_suballocate(&memory, coordinates_of(&job->collections[s]), sizeof(double));
    c->scaled[s] = c->scaled[1] =
        tally_suballocate(&memory, coordinates_of(&job->collections[s]), sizeof(double));
  }
  c->matrix = job->matrix;
  if (job->memory != TALLY_DEVICE) return memory.used;
  c->span = tally_suballocate(&memory, SPAN_BYTES, 1);
  c->matrix.distances = tally_suballocate(&memory, cells_of(job), sizeof(double));
  if (job->matrix.witnesses)
    c->matrix.witnesses = tally_suballocate(&memory, 2 * cells_of(job), sizeof(int64_t));
  return memory.used;
}

/* `span` is NULL if the host can read the points. */
static tally_status fetch_axis(tally_backend *backend, const tally_collection *collection, int axis,
                               char *span, double *to, tally_error *error) {
  const int size = tally_type_size(collection->type);
  const int64_t stride = collection->npoints > 1 ? collection->stride[axis] : 0;
  const int64_t step = stride < 0 ? -stride : stride;
  const int64_t most = span && step ? 1 + (SPAN_BYTES - size) / step : collection->npoints;
  for (int64_t first = 0; first < collection->npoints; first += most) {
    const int64_t count = most < collection->npoints - first ? most : collection->npoints - first;
    const char *from = collection->data[axis] + first * stride;
    if (span) {
      const int64_t below = stride < 0 ? (count - 1) * step : 0;
      TALLY_TRY(
          backend->table->copy_out(backend, span, from - below, (count - 1) * step + size, error));
      from = span + below;
    }
    for (int64_t i = 0; i < count; i++)
      // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the workspace has been reserved
      to[first + i] = tally_read_coordinate(from + i * stride, collection->type);
  }
  return TALLY_OK;
}

static tally_status fetch(tally_backend *backend, const tally_hausdorff_job *job, copies *c,
                          tally_error *error) {
  double largest = 0;
  for (int s = 0; s < job->ncollections; s++) {
    const tally_collection *collection = &job->collections[s];
    for (int d = 0; d < collection->ndims; d++)
      TALLY_TRY(fetch_axis(backend, collection, d, c->span, c->given[s] + d * collection->npoints,
                           error));
    for (int64_t i = 0; i < collection->npoints; i++)
      for (int d = 0; d < collection->ndims; d++) {
        const double x = c->given[s][d * collection->npoints + i];
        if (!isfinite(x)) return tally_collection_refuse(collection, i, d, x, error);
        largest = fmax(largest, fabs(x));
      }
  }
  c->exponent = ilogb(TALLY_MAX_COORDINATE) - 1 - ilogb(fmax(largest, DBL_TRUE_MIN));
  return TALLY_OK;
}

static tally_hausdorff_job scale(const tally_hausdorff_job *job, copies *c) {
  for (int s = 0; s < job->ncollections; s++)
    for (int64_t i = 0; i < coordinates_of(&job->collections[s]); i++) {
      const double x = scalbn(c->given[s][i], c->exponent);
      c->scaled[s][i] = tally_is_coordinate(x) ? x : 0;
      c->flushed |= c->scaled[s][i] == 0 && c->given[s][i] != 0;
    }
  tally_hausdorff_job scaled = *job;
  scaled.memory = TALLY_HOST;
  scaled.matrix = c->matrix;
  for (int s = 0; s < 2; s++) {
    tally_collection *collection = &scaled.collections[s];
    collection->type = TALLY_F64;
    for (int d = 0; d < collection->ndims; d++) {
      collection->data[d] = (const char *)(c->scaled[s] + d * collection->npoints);
      collection->stride[d] = sizeof(double);
    }
  }
  return scaled;
}

static double distance(tally_point a, tally_point b, int ndims) {
  double d[TALLY_MAX_POINT_DIMS];
  double largest = 0;
  for (int k = 0; k < TALLY_MAX_POINT_DIMS; k++) {
    d[k] = a.x[k] - b.x[k];
    largest = fmax(largest, fabs(d[k]));
  }
  if (largest == 0 || isinf(largest)) return largest;
  const int exponent = ilogb(largest);
  for (int k = 0; k < TALLY_MAX_POINT_DIMS; k++) d[k] = scalbn(d[k], -exponent);
  return scalbn(sqrt(TALLY_SQUARED_LENGTH(ndims, d[0], d[1], d[2])), exponent);
}

/* The distance between two nearly equal sets. They are usually the same set twice, so the search
 * for each point starts at the point with the same number. */
static tally_answer brute_force(const tally_set *from, const tally_set *to, int ndims) {
  tally_answer farthest = {-1};
  for (int64_t i = 0; i < from->count; i++) {
    const tally_point point = tally_set_point(from, i, ndims);
    tally_answer nearest = {INFINITY, i, INT64_MAX};
    for (int64_t k = 0; k < to->count && nearest.distance > farthest.distance; k++) {
      const int64_t j = (i + k) % to->count;
      const double own = distance(point, tally_set_point(to, j, ndims), ndims);
      if (tally_is_nearer((tally_match){own, j}, (tally_match){nearest.distance, nearest.target}))
        nearest = (tally_answer){own, i, j};
    }
    if (nearest.distance > farthest.distance) farthest = nearest;
  }
  return farthest;
}

static tally_set set_of(const tally_hausdorff_job *job, const copies *c, int s, int64_t set) {
  const tally_collection *collection = &job->collections[s];
  return (tally_set){c->given[s] + collection->offsets[set], collection->npoints,
                     tally_collection_count(collection, set)};
}

static void unscale(const tally_hausdorff_job *job, const copies *c, int64_t row, int64_t column) {
  tally_distance_matrix matrix = c->matrix;
  double *cell = &matrix.distances[row * matrix.columns + column];
  const bool sure = !c->flushed || *cell >= SURE_DISTANCE;
  *cell = scalbn(*cell, -c->exponent);
  const tally_set from = set_of(job, c, 0, row);
  const tally_set to = set_of(job, c, 1, column);
  if (sure || !from.count || !to.count) return;
  const int ndims = job->collections[0].ndims;
  tally_distances_store(&matrix, row, column, brute_force(&from, &to, ndims));
  matrix.reverse = true;
  if (job->symmetric) tally_distances_store(&matrix, column, row, brute_force(&to, &from, ndims));
}

tally_status tally_hausdorff_rescaled(tally_context *context, tally_backend *backend,
                                      const tally_hausdorff_job *job, tally_error *error) {
  copies c = {0};
  TALLY_TRY(tally_scratch_reserve(context, &context->views, place(job, NULL, &c), error));
  place(job, context->views.data, &c);
  TALLY_TRY(fetch(backend, job, &c, error));
  const tally_hausdorff_job scaled = scale(job, &c);
  TALLY_TRY(backend->table->hausdorff(backend, &scaled, error));
  for (int64_t row = 0; row < job->collections[0].nsets; row++)
    for (int64_t column = 0; column < job->collections[1].nsets; column++)
      unscale(job, &c, row, column);
  if (job->memory != TALLY_DEVICE) return TALLY_OK;

  const int64_t bytes = cells_of(job) * (int64_t)sizeof(double);
  TALLY_TRY(
      backend->table->copy_in(backend, job->matrix.distances, c.matrix.distances, bytes, error));
  if (!c.matrix.witnesses) return TALLY_OK;
  return backend->table->copy_in(backend, job->matrix.witnesses, c.matrix.witnesses, 2 * bytes,
                                 error);
}
