/* Makes tables that the host holds readable by a call's kernels. */
#ifndef TALLY_API_UPLOADS_H
#define TALLY_API_UPLOADS_H

#include "jobs/backend.h"

/* Sets `address` to where the back end's kernels find these bytes: on the CPU the bytes themselves,
 * and on a device a copy in its workspace. That lasts until the next upload of the same kind, or
 * until the context is trimmed. The call's locations must have been prepared. */
static inline tally_status tally_upload(tally_backend *backend, tally_upload_kind kind,
                                        const void *host, int64_t bytes, const void **address,
                                        tally_error *error) {
  *address = host;
  if (!bytes || !backend->table->upload) return TALLY_OK;
  return backend->table->upload(backend, kind, host, bytes, address, error);
}

#endif
