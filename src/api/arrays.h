/* What a call does about its plan's array parameters, besides binding their words. A device's back
 * end checks their addresses, and copies those in host memory (offload/arrays.h). */
#ifndef TALLY_API_ARRAYS_H
#define TALLY_API_ARRAYS_H

#include "api/context.h"
#include "api/locations.h"

/* tally_choose_backend for the blocks' memory, unless only a device can read one of the call's
 * arrays. The parameters need not have been checked. */
tally_status tally_choose_call_backend(tally_context *context, const tally_plan *plan,
                                       const tally_blocks *blocks, const tally_value *params,
                                       tally_backend **backend, tally_error *error);

/* Adds the arrays that the plan reads. The parameters must have been checked. */
void tally_locations_add_arrays(tally_array_locations *locations, const tally_plan *plan,
                                const tally_blocks *blocks, const tally_value *params);

#endif
