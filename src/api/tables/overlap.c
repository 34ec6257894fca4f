/* Refuses arrays that share a byte with each other, or with what the call reads. */
#include "api/tables/overlap.h"

#include "api/workspace.h"
#include "base/error.h"
#include "layout/overlap/sieve.h"

#include <inttypes.h>

typedef struct check {
  const tally_table_job *job;
  tally_error *error;
} check;

/* A member's column is the number of an output, or of an input. */
static tally_lattice lattice_of(const void *user, const tally_member *member) {
  const tally_table_job *job = ((const check *)user)->job;
  if (member->written) {
    const tally_destination array = tally_job_destination(job, member->column);
    return tally_lattice_of(array.data, tally_type_size(array.form.type), job->grid->ndims,
                            job->grid->extent, array.strides);
  }
  const int ndims = job->plan->ndims;
  const tally_input *input = &job->plan->inputs[member->column];
  const tally_box box = tally_blocks_box(job->blocks, member->record);
  return tally_lattice_of(tally_box_data(&box, ndims, input->column),
                          tally_type_size(input->declared.type), ndims, box.extent,
                          tally_box_strides(&box, ndims, input->column));
}

static tally_status judge(const void *user, const tally_member *a, const tally_member *b) {
  const check *c = user;
  const tally_plan *plan = c->job->plan;
  const tally_lattice of_a = lattice_of(c, a);
  const tally_lattice of_b = lattice_of(c, b);
  const tally_verdict verdict = tally_lattices_meet(&of_a, &of_b);
  if (verdict == TALLY_APART) return TALLY_OK;
  if (b->written)
    return TALLY_FAIL(c->error, TALLY_ERROR_ARGUMENT, "the array for output '%s' %s that for '%s'",
                      plan->outputs[a->column].name, tally_verdict_verb(verdict),
                      plan->outputs[b->column].name);
  return TALLY_FAIL(
      c->error, TALLY_ERROR_ARGUMENT, "the array for output '%s' %s column '%s' of block %" PRId64,
      plan->outputs[a->column].name, tally_verdict_verb(verdict),
      plan->inputs[b->column].declared.name, tally_blocks_box(c->job->blocks, b->record).number);
}

static tally_lattice add_member(const check *c, tally_members *set, tally_member member) {
  const tally_lattice lattice = lattice_of(c, &member);
  member.addresses = tally_lattice_shadow(&lattice, 0);
  set->list[set->count++] = member;
  return lattice;
}

static tally_status check_members(const check *c, tally_member *scratch) {
  const tally_plan *plan = c->job->plan;
  tally_members written = {scratch, 0};
  for (int32_t o = 0; o < plan->noutputs; o++) {
    const tally_lattice own = add_member(c, &written, (tally_member){.column = o, .written = true});
    const tally_verdict verdict = tally_lattice_meets_itself(&own);
    if (verdict != TALLY_APART)
      return TALLY_FAIL(c->error, TALLY_ERROR_ARGUMENT, "the array for output '%s' %s itself",
                        plan->outputs[o].name, tally_verdict_verb(verdict));
  }
  const tally_sieve sieve = {lattice_of, judge, c};
  TALLY_TRY(tally_sieve_within(&sieve, written));
  /* A few blocks at a time, so that the scratch does not grow with their number. */
  for (int32_t i = 0; i < plan->ninputs; i++)
    for (int64_t b = 0; !plan->inputs[i].declared.fill && b < c->job->blocks->count;) {
      tally_members read = {scratch + written.count, 0};
      for (; read.count < written.count && b < c->job->blocks->count; b++)
        add_member(c, &read, (tally_member){.record = b, .column = i});
      TALLY_TRY(tally_sieve_between(&sieve, written, read));
    }
  return TALLY_OK;
}

static tally_hash fingerprint(const tally_table_job *job) {
  tally_hash key = job->plan->identity;
  tally_hash_add(&key, (int64_t)job->blocks->contents.a);
  tally_hash_add(&key, (int64_t)tally_grid_hash(job->grid).a);
  for (int32_t o = 0; o < job->plan->noutputs; o++) {
    const tally_destination array = tally_job_destination(job, o);
    tally_hash_add(&key, (intptr_t)array.data);
    tally_hash_add(&key, array.form.type);
    for (int t = 0; t < job->grid->ndims; t++) tally_hash_add(&key, array.strides[t]);
  }
  return key;
}

tally_status tally_table_check_overlap(tally_context *context, const tally_table_job *job,
                                       tally_error *error) {
  const tally_hash key = fingerprint(job);
  if (!job->grid->cells || tally_memo_find(&context->cleared, key)) return TALLY_OK;
  TALLY_TRY(tally_scratch_reserve(context, &context->views,
                                  (int64_t)sizeof(tally_member) * 2 * job->plan->noutputs, error));
  TALLY_TRY(check_members(&(check){job, error}, context->views.data));
  tally_scratch_finish(context, &context->views);
  tally_memo_add(&context->cleared, (tally_cleared_call){key});
  return TALLY_OK;
}
