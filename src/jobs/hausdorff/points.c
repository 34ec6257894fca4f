/* Reads callers' points. */
#include "base/error.h"
#include "jobs/hausdorff/job.h"

#include <inttypes.h>

tally_status tally_collection_refuse(const tally_collection *collection, int64_t point, int axis,
                                     double value, tally_error *error) {
  int64_t set = 0;
  while (collection->offsets[set + 1] <= point) set++;
  return TALLY_FAIL(error, isfinite(value) ? TALLY_ERROR_RANGE : TALLY_ERROR_ARGUMENT,
                    "`%s`: coordinate %d of point %" PRId64 " (point %" PRId64 " of set %" PRId64
                    ") is %g; it must be finite",
                    collection->name, axis, point, point - collection->offsets[set], set, value);
}

tally_status tally_collection_read(const tally_collection *collection, int64_t first, int64_t count,
                                   double *to, int64_t pitch, tally_error *error) {
  for (int64_t i = 0; i < count; i++) {
    for (int d = 0; d < collection->ndims; d++) {
      const double x = tally_read_coordinate(
          collection->data[d] + (first + i) * collection->stride[d], collection->type);
      if (!tally_is_coordinate(x))
        return tally_collection_refuse(collection, first + i, d, x, error);
      to[d * pitch + i] = x;
    }
  }
  return TALLY_OK;
}
