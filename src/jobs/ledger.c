/* Counts a context's workspace against its limit. */
#include "base/error.h"
#include "jobs/backend.h"

#include <assert.h>
#include <inttypes.h>

tally_status tally_ledger_resize(tally_ledger *ledger, int64_t old_bytes, int64_t new_bytes,
                                 tally_error *error) {
  assert(old_bytes >= 0 && old_bytes <= ledger->statistics.workspace_bytes && new_bytes >= 0);
  const int64_t growth = new_bytes - old_bytes;
  if (growth > tally_ledger_room(ledger))
    return TALLY_FAIL(error, TALLY_ERROR_MEMORY,
                      "this call needs at least %" PRId64 " bytes of workspace, and the context's "
                      "`workspace_limit` is %" PRId64,
                      ledger->statistics.workspace_bytes + growth, ledger->workspace_limit);
  ledger->statistics.workspace_bytes += growth;
  if (growth > 0) ledger->statistics.allocations++;
  return TALLY_OK;
}
