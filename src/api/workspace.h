/* Keeps what earlier calls left in the workspace from standing in the way of a later one. */
#ifndef TALLY_API_WORKSPACE_H
#define TALLY_API_WORKSPACE_H

#include "api/context.h"

/* Ends a call's use of some scratch. It is kept for the next call, unless it takes over an eighth
 * of the workspace limit. */
void tally_scratch_finish(tally_context *context, tally_scratch *scratch);

/* Called before a back end runs a call. If over half of the limit is in use, it frees the other
 * back end's workspace. Waiting for a failure would not do, since a call that is short of memory
 * first uses fewer threads. */
void tally_workspace_turn_to(tally_context *context, tally_backend *backend);

/* Whether to make a call once more, now that all workspace has been freed. A call that lacks
 * memory has changed nothing. */
static inline bool tally_workspace_retries(tally_context *context, tally_status status) {
  if (status != TALLY_ERROR_MEMORY || context->common.workspace_limit == INT64_MAX) return false;
  tally_context_trim(context);
  return true;
}

#endif
