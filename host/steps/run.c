#include "error.h"
#include "host/host.h"

tally_status tally_host_step(tally_backend *self, const tally_step_job *job, tally_error *error) {
  (void)self, (void)job;
  return TALLY_FAIL(error, TALLY_ERROR_TARGET, "not available on this target");
}
