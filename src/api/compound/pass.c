/* Adds a call's elements to the parts of one pass. They are offered to the back end together, with
 * a joint plan (plan/joint.h). Any that it leaves, or that need more than their plain plan, then
 * run alone. */
#include "api/call.h"
#include "api/compound/parts.h"
#include "api/meshes/levels.h"
#include "api/totals.h"
#include "base/error.h"
#include "jobs/joint.h"

#include <assert.h>

/* Some consecutive parts, which have the same joint plans. In each set, bit 0 is the first part. */
typedef struct pass {
  const tally_guarded *call;
  const tally_result *result;
  int32_t first, end;
  uint64_t left; /* those that have not had the elements yet */
} pass;

static uint64_t bit_of(const pass *p, int32_t part) {
  return part >= p->first && part < p->end ? UINT64_C(1) << (part - p->first) : 0;
}

static tally_result *result_of(const pass *p, int32_t part) {
  return p->result->parts->list[part].result;
}

/* Whether the types of the columns rule out overflow of the part's integer sums. */
static bool totals_fit(const pass *p, tally_result *own) {
  const tally_plan *plan = own->plain;
  const int64_t elements = p->call->blocks->elements;
  if (!plan->totals) return true;
  if (!tally_totals_surely_fit(plan, elements, INT64_MAX)) return false;
  if (own->plan == plan && tally_totals_surely_fit(plan, elements, own->room)) return true;
  if (!tally_result_shorten(own)) return false;
  tally_result_bind(own, own->incoming_params);
  return tally_totals_surely_fit(plan, elements, own->room);
}

static tally_table_job table_of(const pass *p, const tally_result *own) {
  return (tally_table_job){own->plain, p->call->blocks, own->values, &own->grid,
                           own->grid.ndims ? own->state : own->incoming_state};
}

/* Kept axes without keys have strategies of their own, which are much faster than those of keys. */
static bool may_share(const pass *p, tally_result *own) {
  const tally_table_job job = table_of(p, own);
  return tally_may_join(own->plain) && (own->plain->nkeys || !own->grid.naxes) &&
         tally_is_of_one_level(&job) && totals_fit(p, own);
}

/* The parts that may share the pass, as far as can be told without reading the data. */
static uint64_t find_candidates(const pass *p) {
  uint64_t candidates = 0;
  for (int32_t n = p->first; n < p->end; n++)
    if (p->left & bit_of(p, n) && may_share(p, result_of(p, n))) candidates |= bit_of(p, n);
  return candidates;
}

/* Runs the guards, and removes the parts that need their careful plans. */
static tally_status check_guards(const pass *p, uint64_t *candidates, tally_error *error) {
  for (int32_t n = p->first; n < p->end; n++) {
    if (!(*candidates & bit_of(p, n))) continue;
    const tally_result *own = result_of(p, n);
    const tally_plan *plan = own->plain;
    tally_word *values = own->values;
    TALLY_TRY(tally_guard_ahead(p->call, &plan, &values, error));
    if (plan != own->plain) *candidates &= ~bit_of(p, n);
  }
  return TALLY_OK;
}

static bool are_several(uint64_t parts) { return parts & (parts - 1); }

/* The first joint plan that has all these parts. It is the one with the fewest members. */
static const tally_joint *joint_for(const pass *p, uint64_t parts) {
  for (const tally_joint *joint = p->result->plain->compound->joints;; joint = joint->next) {
    assert(joint);
    uint64_t missing = parts;
    for (int32_t m = 0; m < joint->nmembers; m++) missing &= ~bit_of(p, joint->members[m].part);
    if (!missing) return joint;
  }
}

static tally_member_job job_of(const pass *p, const tally_joint_member *member) {
  const tally_result *own = result_of(p, member->part);
  if (!own->grid.ndims) tally_states_empty(own->plain, own->incoming_state, 1);
  return (tally_member_job){member, table_of(p, own)};
}

/* Gives each job its member's aligned plan, and values for that. */
static tally_status take_aligned(const tally_guarded *call, tally_joint_job *job,
                                 tally_error *error) {
  tally_scratch *scratch = &call->context->values;
  int64_t words = 0;
  for (int32_t j = 0; j < job->njobs; j++) words += tally_call_words(&job->jobs[j].member->aligned);
  TALLY_TRY(
      tally_scratch_reserve(call->context, scratch, words * (int64_t)sizeof(tally_word), error));
  tally_word *values = scratch->data;
  for (tally_member_job *own = job->jobs; own < job->jobs + job->njobs; own++) {
    own->table.plan = &own->member->aligned;
    own->table.values = values;
    TALLY_TRY(tally_call_bind(own->table.plan, call->params, values, error));
    values += tally_call_words(own->table.plan);
  }
  return TALLY_OK;
}

static void finish(pass *p, int32_t part) {
  tally_result *own = result_of(p, part);
  if (own->plain->totals) own->room -= own->plain->totals->largest_term * p->call->blocks->elements;
  if (own->grid.ndims)
    tally_result_start(own, own->incoming_params);
  else
    tally_result_absorb(own, own->plain, own->incoming_state, own->incoming_params);
  p->left &= ~bit_of(p, part);
}

static tally_status reduce_together(pass *p, tally_error *error) {
  tally_backend *backend = p->call->backend;
  const bool on_device = backend != p->call->context->host;
  if (!p->call->blocks->count ||
      (on_device && (p->call->blocks->memory != TALLY_HOST || p->result->grid.naxes)))
    return TALLY_OK;
  uint64_t parts = find_candidates(p);
  if (!are_several(parts) || (on_device && !joint_for(p, parts)->aligned)) return TALLY_OK;
  TALLY_TRY(check_guards(p, &parts, error));
  if (!are_several(parts)) return TALLY_OK;

  const tally_joint *joint = joint_for(p, parts);
  tally_member_job jobs[TALLY_MOST_MEMBERS];
  tally_joint_job job = {&joint->plan, p->call->blocks, .jobs = jobs};
  for (const tally_joint_member *m = joint->members; m < joint->members + joint->nmembers; m++)
    if (parts & bit_of(p, m->part)) jobs[job.njobs++] = job_of(p, m);
  TALLY_TRY(on_device ? take_aligned(p->call, &job, error)
                      : tally_call_values(p->call->context, job.plan, p->call->params, &job.values,
                                          error));
  TALLY_TRY(backend->table->reduce_joint(backend, &job, error));
  for (int32_t j = 0; j < job.njobs; j++)
    if (jobs[j].done) finish(p, jobs[j].member->part);
  return TALLY_OK;
}

static tally_status reduce(pass *p, tally_error *error) {
  for (int32_t n = p->first; n < p->end; n++) {
    if (tally_part_of(p->result, n)->search && !p->result->parts->list[n].searching) continue;
    TALLY_TRY(tally_result_take_call(p->call, result_of(p, n), error));
    p->left |= bit_of(p, n);
  }
  TALLY_TRY(reduce_together(p, error));
  for (int32_t n = p->first; n < p->end; n++)
    if (p->left & bit_of(p, n)) TALLY_TRY(tally_add_to_part(p->call, p->result, n, error));
  return TALLY_OK;
}

/* Joint plans are laid out from the first part of the stage, where a later round does not start. */
tally_status tally_reduce_parts(const tally_guarded *call, const tally_result *result,
                                int32_t first, int32_t end, tally_error *error) {
  int32_t start = 0;
  while (tally_pass_end(result->plain->compound, start) < end)
    start = tally_pass_end(result->plain->compound, start);
  for (; start < end; start += TALLY_MOST_MEMBERS) {
    pass p = {call, result, (int32_t)tally_max(start, first),
              (int32_t)tally_min(start + TALLY_MOST_MEMBERS, end)};
    TALLY_TRY(reduce(&p, error));
  }
  return TALLY_OK;
}
