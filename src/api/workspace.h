/* Keeps what earlier calls left in the workspace from standing in the way of a later one. */
#ifndef TALLY_API_WORKSPACE_H
#define TALLY_API_WORKSPACE_H

#include "api/context.h"

/* For scratch that a call has finished with. It is kept unless it takes much of the limit. */
void tally_scratch_finish(tally_context *context, tally_scratch *scratch);

/* Before a back end runs a call. The other one's workspace goes if much of the limit is in use,
 * since a call would make do with fewer threads before it failed. */
void tally_workspace_turn_to(tally_context *context, tally_backend *backend);

/* Whether to make a call once more, now that all workspace has been freed. A call that lacks
 * memory has changed nothing. */
static inline bool tally_workspace_retries(tally_context *context, tally_status status) {
  if (status != TALLY_ERROR_MEMORY || context->ledger.workspace_limit == INT64_MAX) return false;
  tally_context_trim(context);
  return true;
}

#endif
