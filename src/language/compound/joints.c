/* The parts of a stage get up to three joint plans: one for all of them; one for those with keys,
 * since kept axes make the other run alone; and one for the searches, whose later rounds are all
 * that is left of the stage. */
#include "language/compound/joints.h"

#include "plan/program.h"

/* Finding an element's cell and reaching it, in the unit of a plan's cost. */
enum { TABLE_COST = 6 };

/* Aligned plans repeat the parts, so a plan goes without if its parts times its nodes exceed this.
 */
enum { MOST_ALIGNED_NODES = 1 << 20 };

typedef struct builder {
  tally_graph *graph;
  const tally_part_source *sources;
  tally_plan *plan;
} builder;

static const tally_part *part_of(const builder *b, int32_t number) {
  return &b->plan->compound->parts[number];
}

/* The slot of the part's evaluation in which a node of the graph ends up, or TALLY_NONE. */
static int32_t slot_in_part(const builder *b, int32_t part, int32_t node) {
  const int32_t own = b->sources[part].renumbered[node];
  if (own == TALLY_NONE || b->graph->nodes[node].level != TALLY_PER_ELEMENT) return TALLY_NONE;
  return part_of(b, part)->plan.slot_of[own];
}

/* Makes an output of each value that a member's table reads. For now, the member's `slots` are the
 * numbers of those outputs. `output_after` is per node: 1 + that number, or 0. */
static void add_table(const builder *b, tally_joint_member *member, tally_outputs *outputs,
                      int32_t *output_after) {
  const int32_t nslots = part_of(b, member->part)->plan.evaluation->program->nslots;
  member->slots = TALLY_KEEP(b->graph->compiler, b->plan, int32_t, nslots + 1);
  for (int32_t s = 0; s < nslots; s++) member->slots[s] = TALLY_NONE;
  for (int32_t n = 0; n < b->sources[member->part].nnodes; n++) {
    const int32_t slot = slot_in_part(b, member->part, n);
    if (slot == TALLY_NONE) continue;
    if (!output_after[n]) {
      tally_add_unnamed_output(b->graph, outputs, n);
      output_after[n] = outputs->count;
    }
    member->slots[slot] = output_after[n] - 1;
  }
}

static void assemble(const builder *b, tally_joint *joint) {
  tally_outputs outputs = {.filter = TALLY_NONE};
  int32_t *output_after = TALLY_SCRATCH(b->graph->compiler, int32_t, b->graph->count);
  tally_joint_member *end = joint->members + joint->nmembers;
  for (tally_joint_member *member = joint->members; member < end; member++) {
    const tally_outputs *own = &b->sources[member->part].outputs;
    if (own->nkeys) add_table(b, member, &outputs, output_after);
    for (int32_t o = 0; !own->nkeys && o < own->count; o++)
      tally_add_unnamed_output(b->graph, &outputs, own->list[o].node);
  }
  tally_plan *plan = &joint->plan;
  tally_assemble(b->graph, outputs, plan);
  plan->may_stop_early = false;
  for (tally_joint_member *member = joint->members; member < end; member++) {
    const tally_plan *own = &part_of(b, member->part)->plan;
    if (!own->nkeys) continue;
    plan->cost += TABLE_COST + own->state_words;
    for (int32_t *slot = member->slots; slot < member->slots + own->evaluation->program->nslots;
         slot++)
      if (*slot != TALLY_NONE) *slot = plan->program->output_slots[*slot];
  }
}

/* Whether a member's record of a block would have this node of the graph. */
static bool is_in_records(const builder *b, const tally_joint *joint, int32_t n) {
  const tally_node *node = &b->graph->nodes[n];
  if (node->level != TALLY_PER_BLOCK && !tally_is_load(node)) return false;
  for (int32_t m = 0; m < joint->nmembers; m++) {
    const tally_part_source *source = &b->sources[joint->members[m].part];
    if (n < source->nnodes && source->renumbered[n] != TALLY_NONE) return true;
  }
  return false;
}

static void align(const builder *b, tally_joint *joint) {
  if ((int64_t)b->plan->compound->nparts * b->graph->count > MOST_ALIGNED_NODES) return;
  tally_joint_member *end = joint->members + joint->nmembers;
  for (const tally_joint_member *member = joint->members; member < end; member++) {
    const tally_plan *own = &part_of(b, member->part)->plan;
    for (int32_t a = 0; a < own->narrays; a++)
      if (own->arrays[a].per_block) return;
  }
  joint->aligned = true;
  for (tally_joint_member *member = joint->members; member < end; member++) {
    const tally_outputs *own = &b->sources[member->part].outputs;
    tally_outputs outputs = *own;
    outputs.list = NULL;
    outputs.count = 0;
    for (int32_t o = 0; o < own->count; o++)
      tally_add_unnamed_output(b->graph, &outputs, own->list[o].node);
    for (int32_t n = 0; n < b->graph->count; n++)
      if (is_in_records(b, joint, n)) tally_add_unnamed_output(b->graph, &outputs, n);
    member->aligned.drop_keys = part_of(b, member->part)->plan.drop_keys;
    tally_assemble(b->graph, outputs, &member->aligned);
  }
}

typedef enum selection { ALL, KEYED, SEARCHES, NSELECTIONS } selection;

static bool selects(selection which, const tally_part *part) {
  if (!tally_may_join(&part->plan)) return false;
  return which == SEARCHES ? part->search != NULL : which == ALL || part->plan.nkeys;
}

/* Each selection is within the one before, so equal counts mean equal members. */
static void join(const builder *b, int32_t first, int32_t end) {
  tally_compound *compound = b->plan->compound;
  int32_t before = 0;
  for (selection which = ALL; which < NSELECTIONS; which++) {
    int32_t count = 0;
    for (int32_t p = first; p < end; p++) count += selects(which, part_of(b, p));
    if (count < 2 || count == before) continue;
    before = count;
    tally_joint *joint = TALLY_KEEP(b->graph->compiler, b->plan, tally_joint, 1);
    joint->members = TALLY_KEEP(b->graph->compiler, b->plan, tally_joint_member, count);
    joint->next = compound->joints;
    compound->joints = joint;
    for (int32_t p = first; p < end; p++)
      if (selects(which, part_of(b, p))) joint->members[joint->nmembers++].part = p;
    assemble(b, joint);
    align(b, joint);
  }
}

void tally_assemble_joints(tally_graph *graph, const tally_part_source *sources, tally_plan *plan) {
  const builder b = {graph, sources, plan};
  const tally_compound *compound = plan->compound;
  for (int32_t first = 0, end = 0; first < compound->nparts; first = end) {
    end = (int32_t)tally_min(tally_pass_end(compound, first), first + TALLY_MOST_MEMBERS);
    join(&b, first, end);
  }
}
