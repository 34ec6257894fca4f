/* A joint plan lets parts of a compound plan (plan/compound.h) share one pass over the data.
 *
 * It is an ordinary plan without keys. It has the per-element nodes of all its members, each once,
 * and the accumulators of the member that has no keys, if there is one. Its program leaves in slots
 * the values that the other members would have evaluated for their tables. */
#ifndef TALLY_PLAN_JOINT_H
#define TALLY_PLAN_JOINT_H

#include "plan/plan.h"

/* A stage with more parts takes a pass for each so many. */
enum { TALLY_MOST_MEMBERS = 32 };

/* A part that spreads its elements over several cells has a loop of its own. */
static inline bool tally_may_join(const tally_plan *part) {
  for (int32_t k = 0; k < part->nkeys; k++)
    if (part->keys[k].order) return false;
  return true;
}

typedef struct tally_joint_member {
  int32_t part;
  /* For each slot of the part's `evaluation`, the slot of the joint program with the values that
   * the part's table reads from it, or TALLY_NONE. It is NULL for the member without keys. */
  int32_t *slots;
  /* The part again, with the inputs and the per-block nodes of all members, so that a device can
   * describe a block to all of them in one record. Its states are the part's. */
  tally_plan aligned;
} tally_joint_member;

typedef struct tally_joint {
  tally_plan plan;
  tally_joint_member *members; /* in the order of the parts */
  int32_t nmembers;
  bool aligned; /* they have those plans, unless one reads a per-block array or they are huge */
  struct tally_joint *next; /* of the same compound plan */
} tally_joint;

#endif
