/* tally_allocate and tally_free on the CPU. */
#ifndef TALLY_HOST_ARRAYS_H
#define TALLY_HOST_ARRAYS_H

#include "jobs/backend.h"

tally_status tally_host_allocate(tally_backend *self, int64_t bytes, void **memory,
                                 tally_error *error);
void tally_host_release(tally_backend *self, void *memory);

#endif
