/* A step on a device. It goes through the blocks in batches: a list of records for some strips,
 * and room for those of their elements that cannot be used where they are. */
#ifndef TALLY_OFFLOAD_CALLS_STEPS_CALL_H
#define TALLY_OFFLOAD_CALLS_STEPS_CALL_H

#include "jobs/steps/job.h"
#include "offload/interface/steps.h"
#include "offload/traversal.h"

/* A record's views start with the plan's inputs. The next holds the elements' numbers. Then each
 * write has one of each of these. */
typedef enum tally_role {
  TALLY_ROLE_TARGET, /* where the kernel writes */
  TALLY_ROLE_SOURCE, /* what it copies, unless that is an input */
  TALLY_ROLE_HOME,   /* the caller's array, which the target may only stand for */
  TALLY_NROLES
} tally_role;

/* Where the next batch starts. A block of a map may be cut into several pieces. */
typedef struct tally_bookmark {
  int64_t block, strip;
  int32_t piece;
} tally_bookmark;

typedef struct tally_device_step {
  const tally_device_context *context;
  const tally_step_job *job;
  tally_job loads; /* the same, as the traversal sees it */
  tally_traversal traversal;
  int32_t nwrites; /* `numbers` is one */
  bool ranked;     /* it is tally_find_all or tally_compact */
  bool buffered;   /* targets are in the batch, for host data or to compact in place */

  /* The batch has the same layout on both sides: scans, writes, records and then elements. */
  char *host, *device;
  int64_t writes_at, records_at, elements_at;
  int64_t most_records, most_elements;

  tally_bookmark next;
  int64_t first_block, elements; /* of the batch at hand, whose list is the traversal's */
  int64_t targets_at, end;       /* among its bytes */

  tally_steps_args args;  /* all that its launches have in common */
  tally_subtotal *totals; /* per scan, of the batches so far */
  int32_t *misfits;       /* of a map or a scan: a pinned word for each write; otherwise NULL */
} tally_device_step;

static inline int32_t tally_role_view(const tally_device_step *call, tally_role role,
                                      int32_t write) {
  return call->job->plan->ninputs + 1 + (int32_t)role * call->nwrites + write;
}

static inline tally_type tally_write_type(const tally_device_step *call, int32_t write) {
  return call->job->to ? call->job->writes[write].type : TALLY_I64;
}

static inline tally_device_scan *tally_call_scans(const tally_device_step *call) {
  return (tally_device_scan *)call->host;
}

/* Those of TALLY_PHASE_DELIVER follow the others. */
static inline tally_device_write *tally_call_writes(const tally_device_step *call) {
  return (tally_device_write *)(call->host + call->writes_at);
}

static inline tally_record *tally_call_record(const tally_device_step *call, int64_t number) {
  return (tally_record *)(call->host + call->records_at +
                          number * call->traversal.writer.layout.bytes);
}

/* ---- prepare.c ---- */

/* Does all that can run out of memory, and checks the views. */
tally_status tally_device_step_open(tally_device_step *call, const tally_device_context *context,
                                    const tally_step_job *job, tally_error *error);

/* ---- records.c ---- */

/* A crossing is blocked with this many more loops, and leaves a block in this many pieces. */
enum { TALLY_BLOCKING_LOOPS = 2, TALLY_MOST_PIECES = 4 };

/* Writes the records of the next batch, of about `most` elements, and moves the bookmark on. */
void tally_batch_cut(tally_device_step *call, int64_t most);

/* The elements of its block that one of these records covers. */
typedef struct tally_cover {
  int64_t first, count;
} tally_cover;

tally_cover tally_record_cover(const tally_device_step *call, int64_t number);

/* ---- transfer.c ---- */

/* Sends the batch at hand, with what its first `nwrites` writes need. */
tally_status tally_batch_send(tally_device_step *call, int32_t nwrites, tally_error *error);

/* Brings the targets of a batch of host data home. */
tally_status tally_batch_receive(const tally_device_step *call, tally_error *error);

#endif
