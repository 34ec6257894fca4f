/* tally_hausdorff: check all that can be checked without reading the points, and hand over. */
#include "api/context.h"
#include "api/hausdorff/rescale.h"
#include "api/locations.h"
#include "api/workspace.h"
#include "base/error.h"
#include "base/fpstate.h"
#include "ops/columns.h"

#include <inttypes.h>

/* The most points, sets or distances. It leaves back ends room to turn any count into bytes. */
#define MAX_COUNT (INT64_MAX / 1024)

#define BAD_SETS(error, name, format, ...)                                                         \
  TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "`%s`: " format, name, __VA_ARGS__)

static tally_status check_count(int64_t count, const char *name, const char *field,
                                tally_error *error) {
  if (count >= 0 && count <= MAX_COUNT) return TALLY_OK;
  return BAD_SETS(error, name, "`%s` %s (%" PRId64 ")", field,
                  count < 0 ? "is negative" : "overflows the address space", count);
}

static tally_status check_shape(const tally_point_sets *sets, const char *name,
                                tally_error *error) {
  TALLY_TRY(tally_check_reserved(sets->reserved, sizeof sets->reserved, "the point sets", error));
  if (sets->ndims < 0 || sets->ndims > TALLY_MAX_POINT_DIMS)
    return BAD_SETS(error, name, "`ndims` is %d, not 1, 2 or 3", sets->ndims);
  if (!tally_type_is_real(sets->type))
    return BAD_SETS(error, name, "`type` is %d, not TALLY_F64 or TALLY_F32", (int)sets->type);
  if ((unsigned)sets->memory > TALLY_SHARED)
    return BAD_SETS(error, name, "`memory` is %d, not TALLY_HOST, TALLY_DEVICE or TALLY_SHARED",
                    (int)sets->memory);
  TALLY_TRY(check_count(sets->npoints, name, "npoints", error));
  return check_count(sets->nsets, name, "nsets", error);
}

static tally_status check_offsets(const tally_collection *collection, tally_error *error) {
  const int64_t *offsets = collection->offsets;
  if (!offsets)
    return collection->nsets || collection->npoints
               ? BAD_SETS(error, collection->name, "`%s` is NULL", "offsets")
               : TALLY_OK;
  if (offsets[0] != 0)
    return BAD_SETS(error, collection->name,
                    "offsets[0] is %" PRId64 ", not 0; offsets are where the sets start, followed "
                    "by `npoints`, and not their sizes",
                    offsets[0]);
  for (int64_t s = 1; s <= collection->nsets; s++)
    if (offsets[s] < offsets[s - 1])
      return BAD_SETS(error, collection->name,
                      "offsets[%" PRId64 "] is %" PRId64 ", less than the %" PRId64 " before it", s,
                      offsets[s], offsets[s - 1]);
  if (offsets[collection->nsets] == collection->npoints) return TALLY_OK;
  return BAD_SETS(error, collection->name,
                  "offsets[%" PRId64 "], the last, is %" PRId64 ", but `npoints` is %" PRId64,
                  collection->nsets, offsets[collection->nsets], collection->npoints);
}

static tally_status take_view(tally_collection *collection, int axis, tally_view view,
                              tally_error *error) {
  const int size = tally_type_size(collection->type);
  if (!view.data)
    return BAD_SETS(error, collection->name, "the `data` of coordinate %d is NULL", axis);
  collection->data[axis] = view.data;
  if (!tally_view_strides(&view, &collection->npoints, 1, size, &collection->stride[axis]))
    return BAD_SETS(error, collection->name,
                    "the stride of coordinate %d overflows the address space", axis);
  return TALLY_OK;
}

static tally_status take_collection(const tally_point_sets *sets, const char *name,
                                    tally_collection *collection, tally_error *error) {
  TALLY_TRY(check_shape(sets, name, error));
  *collection = (tally_collection){
      name, sets->ndims ? sets->ndims : 1, sets->type, sets->npoints, sets->nsets, sets->offsets};
  /* Without this, sets that forgot `ndims` would silently be measured along one axis. */
  for (int d = collection->ndims; d < TALLY_MAX_POINT_DIMS; d++)
    if (sets->coordinates[d].data)
      return BAD_SETS(error, name, "coordinate %d is set, but `ndims` is %d", d, sets->ndims);
  for (int d = 0; d < collection->ndims && collection->npoints; d++)
    TALLY_TRY(take_view(collection, d, sets->coordinates[d], error));
  return check_offsets(collection, error);
}

static tally_status take_collections(const tally_point_sets *from, const tally_point_sets *to,
                                     tally_hausdorff_job *job, tally_error *error) {
  job->memory = from->memory;
  job->ncollections = to && to != from ? 2 : 1;
  TALLY_TRY(take_collection(from, "from", &job->collections[0], error));
  job->collections[1] = job->collections[0];
  if (!to || to == from) return TALLY_OK;
  TALLY_TRY(take_collection(to, "to", &job->collections[1], error));
  if (job->collections[0].ndims != job->collections[1].ndims || from->memory != to->memory)
    return TALLY_FAIL(error, TALLY_ERROR_MISMATCH, "`from` and `to` differ in `%s`",
                      from->memory != to->memory ? "memory" : "ndims");
  return TALLY_OK;
}

static tally_status check_outputs(const tally_hausdorff_job *job, tally_error *error) {
  const tally_distance_matrix *matrix = &job->matrix;
  const int64_t rows = job->collections[0].nsets;
  if (!rows || !matrix->columns) return TALLY_OK;
  if (rows > MAX_COUNT / matrix->columns)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "the size of %" PRId64 " x %" PRId64 " distances overflows", rows,
                      matrix->columns);
  if (!matrix->distances)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "tally_hausdorff: `distances` is NULL");
  if (((uintptr_t)matrix->distances | (uintptr_t)matrix->witnesses) % sizeof(double))
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "`distances` and `witnesses` must be aligned to 8 bytes");
  return TALLY_OK;
}

static tally_status check_options(const tally_hausdorff_options *options, tally_error *error) {
  if (options->team_threads < 0 || options->team_threads > TALLY_MAX_TEAM_THREADS)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "`team_threads` is %d, not from 0 to %d",
                      options->team_threads, TALLY_MAX_TEAM_THREADS);
  return tally_check_reserved(options->reserved, sizeof options->reserved,
                              "the Hausdorff distance's options", error);
}

static tally_status prepare_locations(tally_backend *backend, const tally_hausdorff_job *job,
                                      tally_error *error) {
  tally_array_locations locations = tally_locations_for(backend);
  for (const tally_collection *collection = job->collections;
       collection < job->collections + job->ncollections; collection++)
    for (int d = 0; d < collection->ndims; d++)
      tally_locations_add(&locations, job->memory, collection->data[d]);
  tally_locations_add(&locations, job->memory, job->matrix.distances);
  tally_locations_add(&locations, job->memory, job->matrix.witnesses);
  return tally_locations_prepare(&locations, error);
}

static tally_status measure(tally_context *context, tally_backend *backend,
                            const tally_hausdorff_job *job, tally_error *error) {
  const tally_status status = backend->table->hausdorff(backend, job, error);
  return status == TALLY_ERROR_RANGE ? tally_hausdorff_rescaled(context, backend, job, error)
                                     : status;
}

static tally_status run(tally_context *context, tally_backend *backend,
                        const tally_hausdorff_job *job, tally_error *error) {
  if (!tally_report(job->reporter, 0)) return tally_reporter_status(job->reporter, error);
  TALLY_TRY(prepare_locations(backend, job, error));
  if (job->collections[0].nsets && job->collections[1].nsets)
    TALLY_TRY(measure(context, backend, job, error));
  if (job->reporter->done < 1) tally_report(job->reporter, 1); /* too late to cancel */
  return TALLY_OK;
}

// NOLINTBEGIN(readability-non-const-parameter): the back end writes `distances`, through the job
tally_status tally_hausdorff(tally_context *context, const tally_point_sets *from,
                             const tally_point_sets *to, const tally_hausdorff_options *options,
                             double *distances, tally_error *error) {
  // NOLINTEND(readability-non-const-parameter)
  static const tally_hausdorff_options defaults = {0};
  TALLY_REQUIRE(context, error);
  TALLY_REQUIRE(from, error);
  if (!options) options = &defaults;
  TALLY_TRY(check_options(options, error));
  tally_reporter reporter = {options->progress, options->user, .done = -1};
  tally_hausdorff_job job = {.symmetric = options->symmetric != 0,
                             .team_threads = options->team_threads,
                             .reporter = &reporter};
  TALLY_TRY(take_collections(from, to, &job, error));
  job.matrix = (tally_distance_matrix){distances, options->witnesses, job.collections[1].nsets};
  TALLY_TRY(check_outputs(&job, error));
  tally_backend *backend = NULL;
  TALLY_TRY(tally_choose_backend(context, job.memory, "points", &backend, error));

  const tally_fpstate callers = tally_fpstate_enter();
  tally_error cause;
  tally_status status = run(context, backend, &job, &cause);
  if (tally_workspace_retries(context, status)) status = run(context, backend, &job, &cause);
  tally_fpstate_leave(&callers);
  if (status) return tally_pass_on(status, &cause, error);

  tally_statistics *statistics = &context->common.statistics;
  statistics->calls++;
  for (int s = 0; s < job.ncollections; s++)
    statistics->elements = tally_wrap_add(statistics->elements, job.collections[s].npoints);
  return TALLY_OK;
}
