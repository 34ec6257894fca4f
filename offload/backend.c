#include "backend.h"

#include "error.h"

tally_status tally_offload_open(tally_device_request request, const tally_context_options *options,
                                tally_ledger *ledger, tally_backend **backend, tally_error *error) {
  (void)options, (void)ledger, (void)backend;
  return TALLY_FAIL(error, TALLY_ERROR_TARGET, "Tally was built without offload for %s",
                    request.emu ? "emu" : "GPUs");
}
