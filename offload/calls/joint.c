/* Streams host data to the device once for several parts of a compound plan. Each batch goes
 * through the kernels of every part, as it would if that ran alone. The parts' plans are aligned
 * (plan/joint.h), so the same records serve them all. */
#include "jobs/joint.h"

#include "base/error.h"
#include "jobs/inputs.h"
#include "offload/arrays.h"
#include "offload/calls/calls.h"
#include "offload/calls/tables/keys.h"
#include "offload/calls/whole/tuned.h"

typedef struct table {
  tally_member_job *own;
  tally_table_job job; /* with its arrays on the device */
  tally_table_call call;
  tally_keys_call keys;
} table;

typedef struct joint_call {
  tally_device_context context; /* for the parts, whose traversals follow `leader` */
  tally_traversal leader;
  tally_job elements;
  table tables[TALLY_MOST_JOINT_TABLES];
  int32_t ntables;
  tally_member_job *unkeyed; /* or NULL */
  tally_job whole_job;
  tally_tuned_call whole;
} joint_call;

/* Returns whether any part needs the indices of the elements. */
static bool choose_parts(joint_call *c, const tally_joint_job *job) {
  bool indexed = false;
  for (tally_member_job *own = job->jobs; own < job->jobs + job->njobs; own++) {
    const tally_plan *plan = own->table.plan;
    if (plan->nkeys && c->ntables < TALLY_MOST_JOINT_TABLES)
      c->tables[c->ntables++] = (table){own, own->table};
    else if (!plan->nkeys && tally_whole_is_all_tuned(plan))
      c->unkeyed = own;
    indexed |= tally_inputs_indexed(plan) || tally_needs_positions(plan);
  }
  return indexed;
}

/* Reserves all memory. */
static tally_status prepare(const tally_device_context *context, joint_call *c, bool indexed,
                            tally_error *error) {
  const tally_table_job *first = &c->tables->own->table;
  c->elements = (tally_job){first->plan, first->blocks, first->values};
  TALLY_TRY(tally_traversal_lead(context, &c->elements, tally_keys_hooks(first), indexed,
                                 &c->leader, error));
  c->context.leader = &c->leader;
  for (table *t = c->tables; t < c->tables + c->ntables; t++) {
    TALLY_TRY(tally_send_arrays(&c->context, t->job.plan, &t->job.values, &t->job.blocks, error));
    t->call = tally_table_call_of(&c->context, &t->job);
    TALLY_TRY(tally_reserve_indices(&t->call, error));
    TALLY_TRY(tally_keys_open(&t->call, &t->keys, error));
  }
  if (!c->unkeyed) return TALLY_OK;
  const tally_table_job *own = &c->unkeyed->table;
  tally_job *whole = &c->whole_job;
  *whole = (tally_job){own->plan, own->blocks, own->values, own->states};
  TALLY_TRY(tally_send_arrays(&c->context, whole->plan, &whole->values, &whole->blocks, error));
  return tally_tuned_open(&c->context, whole, &c->whole, error);
}

tally_status tally_offload_joint(const tally_device_context *context, const tally_joint_job *job,
                                 tally_error *error) {
  joint_call c = {*context};
  const bool indexed = choose_parts(&c, job);
  if (c.ntables + (c.unkeyed != NULL) < 2) return TALLY_OK;
  TALLY_TRY(prepare(context, &c, indexed, error));
  table *end = c.tables + c.ntables;
  while (tally_traversal_has_more(&c.leader)) {
    TALLY_TRY(tally_traversal_advance(&c.leader, error));
    for (table *t = c.tables; t < end; t++) TALLY_TRY(tally_keys_add_batch(&t->keys, error));
    if (c.unkeyed) TALLY_TRY(tally_tuned_add_batch(&c.whole, error));
  }
  for (table *t = c.tables; t < end; t++) {
    TALLY_TRY(tally_keys_deliver(&t->keys, error));
    t->own->done = true;
  }
  if (c.unkeyed) c.unkeyed->done = true;
  tally_traversal_close(&c.tables->call.traversal);
  return TALLY_OK;
}
