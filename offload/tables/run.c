#include "error.h"
#include "offload/calls.h"

tally_status tally_offload_reduce_table(const tally_site *site, const tally_table_job *job,
                                        tally_error *error) {
  (void)site, (void)job;
  return TALLY_FAIL(error, TALLY_ERROR_TARGET, "not available on this target");
}
