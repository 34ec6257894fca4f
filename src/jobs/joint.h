/* One pass for several parts of a compound plan, as a back end receives it. */
#ifndef TALLY_JOBS_JOINT_H
#define TALLY_JOBS_JOINT_H

#include "jobs/tables/job.h"
#include "plan/joint.h"

/* The job that a part would be alone. That of a member without keys has a grid of no dimensions,
 * and one empty state. */
typedef struct tally_member_job {
  const tally_joint_member *member;
  tally_table_job table; /* it delivers to `states` */
  bool done;             /* set by the back end */
} tally_member_job;

/* There is at least one element. The jobs are for two or more of the members, and include any that
 * has no keys. A back end does those that it can run together, which may be none.
 *
 * A device gets only host data without kept axes. Its jobs have the members' aligned plans. */
typedef struct tally_joint_job {
  const tally_plan *plan; /* the joint one */
  const tally_blocks *blocks;
  tally_word *values; /* for the CPU, one per node: the per-call ones are set */
  tally_member_job *jobs;
  int32_t njobs;
} tally_joint_job;

#endif
