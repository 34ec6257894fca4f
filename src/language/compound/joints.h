/* Assembles the joint plans (plan/joint.h) of a compound plan. */
#ifndef TALLY_LANGUAGE_COMPOUND_JOINTS_H
#define TALLY_LANGUAGE_COMPOUND_JOINTS_H

#include "plan/compound.h"
#include "plan/joint.h"
#include "planner/assemble.h"

/* What a part was assembled from. `renumbered` covers the first `nnodes` nodes of the graph. */
typedef struct tally_part_source {
  tally_outputs outputs;
  const int32_t *renumbered;
  int32_t nnodes;
} tally_part_source;

/* `sources` has an entry for each part of `plan`, all of which have been assembled. */
void tally_assemble_joints(tally_graph *graph, const tally_part_source *sources, tally_plan *plan);

#endif
