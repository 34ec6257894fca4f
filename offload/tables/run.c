#include "backend.h"
#include "error.h"

tally_status tally_offload_reduce_table(tally_backend *self, const tally_table_job *job,
                                        tally_error *error) {
  (void)self, (void)job;
  return TALLY_FAIL(error, TALLY_ERROR_TARGET, "not available on this target");
}
