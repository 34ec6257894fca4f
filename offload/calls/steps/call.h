/* A map, scan, search or compaction on a device. prepare.c describes it to the kernel, records.c
 * adds the views that it writes to the records, run.c takes it through its batches, and scan.c
 * launches the scan kernel. */
#ifndef TALLY_OFFLOAD_CALLS_STEPS_CALL_H
#define TALLY_OFFLOAD_CALLS_STEPS_CALL_H

#include "jobs/steps/job.h"
#include "offload/calls/misfits.h"
#include "offload/interface/steps.h"
#include "offload/traversal.h"

/* A record's views start with the plan's inputs. The next one generates the elements' numbers. Then
 * each write has one view in each of these roles. */
typedef enum tally_role {
  TALLY_ROLE_TARGET, /* where the kernel writes: the caller's array, or a packed one in the batch */
  TALLY_ROLE_SOURCE, /* the column that a compaction copies, unless that is an input */
  TALLY_ROLE_CALLER, /* the caller's array in any case */
  TALLY_NROLES
} tally_role;

typedef struct tally_device_step {
  const tally_device_context *context;
  const tally_step_job *job;
  tally_job loads; /* the same job, as the traversal takes it */
  tally_traversal traversal;
  int32_t nwrites; /* tally_find_all has one, for its `numbers` */
  bool ranked;     /* it is tally_find_all or tally_compact */
  bool host_data;
  int32_t npacked; /* views of its own that are packed */
  /* What its launches have in common. A map uses only `step`. The schedule's sinks are the scans,
   * and then the writes. */
  tally_scan_args args;
} tally_device_step;

static inline int32_t tally_role_view(const tally_device_step *call, tally_role role,
                                      int32_t write) {
  return call->job->plan->ninputs + 1 + (int32_t)role * call->nwrites + write;
}

static inline tally_type tally_write_type(const tally_device_step *call, int32_t write) {
  if (!call->job->to) return TALLY_I64;
  return call->job->writes[write].type;
}

/* Checks the views, and reserves all memory. */
tally_status tally_device_step_open(tally_device_step *call, const tally_device_context *context,
                                    const tally_step_job *job, tally_error *error);

/* records.c. The band is how many lines a scan takes together: tally_scan_args.band. */
int32_t tally_step_band(const tally_step_job *job);
tally_record_hooks tally_step_hooks(const tally_device_step *call);

/* scan.c. Starting empties the totals. Each run of strips then goes on from those in `args.before`,
 * and leaves the new ones there. */
tally_status tally_scan_reserve(tally_device_step *call, tally_error *error);
void tally_scan_start(tally_device_step *call, tally_restart restart);
tally_status tally_scan_strips(const tally_device_step *call, tally_index_range strips,
                               tally_error *error);

#endif
