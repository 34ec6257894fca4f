/* A call of tally_hausdorff on a device: bring the sets there (sides.c), and measure them against
 * one batch of targets after another (run.c). */
#ifndef TALLY_OFFLOAD_CALLS_HAUSDORFF_CALL_H
#define TALLY_OFFLOAD_CALLS_HAUSDORFF_CALL_H

#include "base/carver.h"
#include "offload/runtime/guard.h"

/* The workspace that lasts between calls. All zero is a new one. */
typedef struct tally_pair_buffers {
  int64_t stream_bytes; /* 0 for the default */
  tally_buffer device;  /* the launch, the sides and the partial answers */
  tally_buffer pinned;  /* the outcome, and host data on its way in or out */
  tally_buffer host;    /* tables and trees, while they are built */
} tally_pair_buffers;

/* A side on the device. */
typedef struct tally_device_side {
  double *points;
  tally_set *sets;
  char *trees;
  tally_subset *pieces;
  int64_t *first_piece;
  int64_t npieces;
  int32_t piece_points;
} tally_device_side;

typedef struct tally_device_hausdorff {
  const tally_device *device;
  const tally_hausdorff_job *job;
  int32_t teams, threads;
  tally_device_side sides[2];
  tally_hausdorff_args *args;
  tally_hausdorff_outcome *outcome;
  double *stream; /* pinned */
  int64_t stream_words;
  char *scratch; /* on the host */
} tally_device_hausdorff;

/* run.c */
tally_status tally_pairs_run(const tally_device *device, tally_pair_buffers *buffers,
                             const tally_guard *guard, const tally_hausdorff_job *job,
                             tally_error *error);
void tally_pairs_release(const tally_device *device, tally_pair_buffers *buffers);

/* sides.c */

/* Runs one phase, on the launch that is on the device. */
tally_status tally_pairs_launch(const tally_device_hausdorff *call, tally_hausdorff_phase phase,
                                tally_error *error);

/* Decides where a side goes, and raises `scratch_bytes` to what sending it needs. */
void tally_side_place(tally_device_hausdorff *call, int side, tally_carver *memory,
                      int64_t *scratch_bytes);

/* Checks its points, and makes its tables and trees. */
tally_status tally_side_send(const tally_device_hausdorff *call, int side, tally_error *error);

#endif
