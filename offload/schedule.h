/* A plan in the kernel's terms: passes of loads, steps and sinks, held on the host and the device.
 */
#ifndef TALLY_OFFLOAD_SCHEDULE_H
#define TALLY_OFFLOAD_SCHEDULE_H

#include "offload/device.h"

typedef struct tally_pass {
  int32_t first_load, ncolumns, nloads;
  int32_t first_step, nsteps;
  int32_t first_sink, nsinks;
  int32_t nslots;
  bool library; /* it has one of TALLY_LIBRARY_OPS */
} tally_pass;

/* Views are numbered as the plan's inputs, followed by one for each global index. */
typedef struct tally_schedule {
  tally_buffer host, device;
  bool uploaded;

  /* In `host`. The device has all but the passes, at the same offsets. */
  tally_sink *sinks;
  tally_load *loads;
  tally_device_step *steps;
  tally_word *values; /* by node: those per call that steps read, as last uploaded */
  tally_pass *passes;

  int32_t nsinks, nloads, nsteps, npasses;
  int32_t most_slots; /* of any pass */
  bool indexed;       /* some pass needs global indices */
} tally_schedule;

/* Replaces what `schedule` held, and reuses its buffers. All zero holds nothing. */
tally_status tally_schedule_build(const tally_device *device, const tally_plan *plan,
                                  tally_schedule *schedule, tally_error *error);
void tally_schedule_free(const tally_device *device, tally_schedule *schedule);

/* Copies whatever the device does not have yet, given a call's values. */
tally_status tally_schedule_upload(const tally_device *device, tally_schedule *schedule,
                                   const tally_word *values, tally_error *error);

/* Fills in the launch's loads, steps, sinks, values and slots. */
void tally_schedule_launch(const tally_schedule *schedule, const tally_pass *pass,
                           tally_launch *launch);

#endif
