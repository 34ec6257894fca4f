/* Frees the workspace that earlier calls left, on request or when it would crowd out a new call. */
#include "api/workspace.h"

#include <stdlib.h>

static void free_scratch(tally_context *context, tally_scratch *scratch) {
  tally_account_workspace(&context->common, scratch->bytes, 0, NULL);
  free(scratch->data);
  *scratch = (tally_scratch){0};
}

void tally_scratch_finish(tally_context *context, tally_scratch *scratch) {
  if (scratch->bytes > context->common.workspace_limit / 8) free_scratch(context, scratch);
}

void tally_workspace_turn_to(tally_context *context, tally_backend *backend) {
  tally_backend *other = context->last_used;
  context->last_used = backend;
  if (other && other != backend &&
      context->common.statistics.workspace_bytes > context->common.workspace_limit / 2)
    other->table->drop_workspace(other);
}

void tally_context_trim(tally_context *context) {
  if (!context) return;
  free_scratch(context, &context->values);
  free_scratch(context, &context->writes);
  free_scratch(context, &context->views);
  free_scratch(context, &context->guard);
  free_scratch(context, &context->result);
  context->host->table->drop_workspace(context->host);
  if (context->target != context->host) context->target->table->drop_workspace(context->target);
}
