/* A schedule: a plan translated for one kind of kernel, and held on both the host and the device.
 * It has the loads and instructions of each pass, and the kernel's own description of its sinks. */
#ifndef TALLY_OFFLOAD_SCHEDULE_H
#define TALLY_OFFLOAD_SCHEDULE_H

#include "offload/runtime/device.h"
#include "offload/translate.h"

typedef struct tally_schedule {
  tally_buffer host, device;
  bool uploaded;

  /* In `host`. The device has all but the passes, at the same offsets. */
  void *sinks; /* in a form that the spec chooses; aligned to 16 bytes */
  tally_load *loads;
  tally_device_instruction *instructions;
  tally_word *values; /* by node: those per call that instructions read, as last uploaded */
  tally_pass *passes;

  int64_t sink_bytes;
  int32_t nloads, ninstructions, npasses;
  int32_t most_slots; /* of any pass */
  bool indexed;       /* some pass needs global indices */
} tally_schedule;

/* ---- Writing one ----------------------------------------------------------------------------- */

typedef struct tally_schedule_builder tally_schedule_builder;

/* How one kind of call builds its schedules. */
typedef struct tally_schedule_spec {
  const char *name; /* with `variant` and the plan, it determines the schedule */
  int64_t variant;
  int32_t nviews; /* the call's own views in each record; see tally_record_hooks */
  /* Adds the sinks and the passes, if they are not cached. Returns false if memory runs out. */
  bool (*write)(tally_schedule_builder *builder, const tally_plan *plan, const void *self);
  const void *self;
} tally_schedule_spec;

/* Scratch memory, which lasts until the schedule is made. */
tally_arena *tally_builder_arena(tally_schedule_builder *builder);

/* The `nviews` of the spec. */
int32_t tally_builder_views(const tally_schedule_builder *builder);

/* Sets the schedule's sinks. They are copied once `write` has returned. */
void tally_builder_sinks(tally_schedule_builder *builder, void *sinks, int64_t bytes);

/* Adds a pass. Returns false if memory runs out. */
bool tally_builder_add(tally_schedule_builder *builder, const tally_pass_request *request);

/* Adds one that brings all these operands into slots, and overwrites each with its slot. */
static inline bool tally_builder_pass(tally_schedule_builder *builder, int32_t *const *operands,
                                      int32_t count) {
  return tally_builder_add(builder, &(tally_pass_request){operands, count});
}

/* ---- Using one ------------------------------------------------------------------------------- */

/* Replaces what `schedule` held, and reuses its buffers. All zero holds nothing. */
tally_status tally_schedule_build(const tally_device *device, const tally_plan *plan,
                                  const tally_schedule_spec *spec, tally_schedule *schedule,
                                  tally_error *error);
void tally_schedule_free(const tally_device *device, tally_schedule *schedule);

/* Copies whatever the device does not have yet, given a call's values. */
tally_status tally_schedule_upload(const tally_device *device, tally_schedule *schedule,
                                   const tally_word *values, tally_error *error);

/* Where the device has its copy of a part of the schedule, such as the sinks. */
static inline void *tally_schedule_on_device(const tally_schedule *schedule, const void *part) {
  return (char *)schedule->device.data + ((const char *)part - (char *)schedule->host.data);
}

#endif
