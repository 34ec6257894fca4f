/* Reads callers' points. */
#include "base/error.h"
#include "jobs/hausdorff/job.h"

#include <inttypes.h>

tally_status tally_side_refuse(const tally_side *side, int64_t point, int axis, double value,
                               tally_error *error) {
  int64_t set = 0;
  while (side->offsets[set + 1] <= point) set++;
  return TALLY_FAIL(error, isfinite(value) ? TALLY_ERROR_RANGE : TALLY_ERROR_ARGUMENT,
                    "`%s`: coordinate %d of point %" PRId64 " (point %" PRId64 " of set %" PRId64
                    ") is %g; it must be finite",
                    side->name, axis, point, point - side->offsets[set], set, value);
}

tally_status tally_side_read(const tally_side *side, int64_t first, int64_t count, double *to,
                             int64_t pitch, tally_error *error) {
  for (int64_t i = 0; i < count; i++) {
    for (int d = 0; d < side->ndims; d++) {
      const double x =
          tally_read_coordinate(side->data[d] + (first + i) * side->stride[d], side->type);
      if (!tally_is_coordinate(x)) return tally_side_refuse(side, first + i, d, x, error);
      to[d * pitch + i] = x;
    }
  }
  return TALLY_OK;
}
