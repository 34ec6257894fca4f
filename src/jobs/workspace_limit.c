/* Counts a context's workspace against its limit. */
#include "base/error.h"
#include "jobs/backend.h"

#include <assert.h>
#include <inttypes.h>

tally_status tally_account_workspace(tally_context_common *common, int64_t old_bytes,
                                     int64_t new_bytes, tally_error *error) {
  assert(old_bytes >= 0 && old_bytes <= common->statistics.workspace_bytes && new_bytes >= 0);
  const int64_t growth = new_bytes - old_bytes;
  if (growth > tally_workspace_left(common))
    return TALLY_FAIL(error, TALLY_ERROR_MEMORY,
                      "this call needs at least %" PRId64 " bytes of workspace, and the context's "
                      "`workspace_limit` is %" PRId64,
                      common->statistics.workspace_bytes + growth, common->workspace_limit);
  common->statistics.workspace_bytes += growth;
  if (growth > 0) common->statistics.allocations++;
  return TALLY_OK;
}
