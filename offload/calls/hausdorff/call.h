/* A call of tally_hausdorff on a device. collections.c brings the sets there, and run.c measures
 * them against one chunk of targets after another. */
#ifndef TALLY_OFFLOAD_CALLS_HAUSDORFF_CALL_H
#define TALLY_OFFLOAD_CALLS_HAUSDORFF_CALL_H

#include "base/suballocator.h"
#include "offload/interface/hausdorff.h"
#include "offload/launch.h"

/* One of the call's two collections of sets, in device memory. */
typedef struct tally_device_collection {
  double *points;
  tally_set *sets;
  char *trees;
  tally_subset *subsets;
  int64_t *first_subset;
  int64_t nsubsets;
  int32_t subset_points;
} tally_device_collection;

typedef struct tally_device_hausdorff {
  const tally_device_context *context; /* its device has the call's own shape of teams */
  const tally_hausdorff_job *job;
  tally_device_collection collections[2];
  uint64_t *first_bad; /* on the device */
  double *staging;     /* pinned: host data on its way in, and its answers on their way out */
  int64_t staging_words;
  char *scratch; /* on the host: lists and trees while they are built */
} tally_device_hausdorff;

static inline tally_status tally_hausdorff_launch(const tally_device_hausdorff *call,
                                                  tally_hausdorff_phase phase,
                                                  tally_hausdorff_args args, tally_error *error) {
  args.phase = phase;
  return tally_launch_kernel(call->context, TALLY_KERNEL_HAUSDORFF, &args, sizeof args, INT64_MAX,
                             error);
}

/* Lays collection `s` out in device memory, and raises `scratch_bytes` to what sending it needs. */
void tally_collection_lay_out(tally_device_hausdorff *call, int s, tally_suballocator *memory,
                              int64_t *scratch_bytes);

/* Checks the points of collection `s`, and sends them with their lists and trees. */
tally_status tally_collection_send(const tally_device_hausdorff *call, int s, tally_error *error);

#endif
