/* The part of the check for overlapping views that tables and steps share. */
#include "api/overlap.h"

#include "api/workspace.h"
#include "base/error.h"
#include "jobs/inputs.h"
#include "layout/arrays.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

/* A member whose `column` is ~a is array parameter `a` of the plan, which the rules never see. */
static bool is_array(const tally_member *member) { return member->column < 0; }

static const int64_t *words_of(const tally_overlap_check *check, const tally_member *member) {
  const tally_plan_array *array = &check->plan->arrays[~member->column];
  return array->per_block ? tally_block_array(check->plan, array, check->blocks, member->record)
                          : &check->values[array->node].integer;
}

static tally_view_name name_of(const tally_overlap_check *check, const tally_member *member) {
  if (!is_array(member)) return check->rules->name(check->job, member);
  const tally_plan_array *array = &check->plan->arrays[~member->column];
  tally_view_name name;
  const int length =
      snprintf(name.text, sizeof name.text, "array parameter '%.100s'", array->declared.name);
  if (array->per_block)
    (void)snprintf(name.text + length, sizeof name.text - length, " of block %" PRId64,
                   tally_blocks_info(check->blocks, member->record).number);
  return name;
}

static tally_lattice lattice_of(const void *user, const tally_member *member) {
  const tally_overlap_check *check = user;
  if (is_array(member)) return tally_array_lattice(words_of(check, member));
  return check->rules->lattice(check->job, member);
}

static tally_status compare_pair(const void *user, const tally_member *a, const tally_member *b) {
  const tally_overlap_check *check = user;
  assert(a->written);
  const bool may_be_in_place = check->in_place && !b->written && !is_array(b);
  if (may_be_in_place && check->rules->is_in_place(check->job, a, b)) {
    *check->in_place = true;
    return TALLY_OK;
  }
  const tally_lattice of_a = lattice_of(check, a);
  const tally_lattice of_b = lattice_of(check, b);
  const tally_verdict verdict = tally_lattices_meet(&of_a, &of_b);
  if (verdict == TALLY_APART) return TALLY_OK;
  const tally_view_name first = check->rules->name(check->job, a);
  const tally_view_name second = name_of(check, b);
  return TALLY_FAIL(check->error, TALLY_ERROR_ARGUMENT, "%s %s %s%s", first.text,
                    tally_verdict_verb(verdict), second.text,
                    may_be_in_place ? "; only the very same view of the same block can be written "
                                      "in place, and only if its neighbours are not read"
                                    : "");
}

tally_pair_search tally_overlap_search(const tally_overlap_check *check) {
  return (tally_pair_search){lattice_of, compare_pair, check};
}

tally_status tally_overlap_add(const tally_overlap_check *check, tally_members *set,
                               tally_member member) {
  const tally_lattice lattice = lattice_of(check, &member);
  member.addresses = tally_lattice_projection(&lattice, 0);
  set->list[set->count++] = member;
  const tally_verdict verdict = member.written ? tally_lattice_meets_itself(&lattice) : TALLY_APART;
  if (verdict == TALLY_APART) return TALLY_OK;
  const tally_view_name name = check->rules->name(check->job, &member);
  return TALLY_FAIL(check->error, TALLY_ERROR_ARGUMENT, "%s %s itself", name.text,
                    tally_verdict_verb(verdict));
}

tally_status tally_overlap_compare_arrays(const tally_overlap_check *check, tally_members written,
                                          tally_members room) {
  const tally_pair_search search = tally_overlap_search(check);
  for (int32_t a = 0; written.count && a < check->plan->narrays; a++) {
    const int64_t count = check->plan->arrays[a].per_block ? check->blocks->count : 1;
    for (tally_member next = {.column = ~a}; next.record < count;) {
      tally_members read = {room.list, 0};
      for (; read.count < room.count && next.record < count; next.record++)
        if (tally_array_entries(words_of(check, &next)))
          TALLY_TRY(tally_overlap_add(check, &read, next));
      if (read.count) TALLY_TRY(tally_pairs_between(&search, written, read));
    }
  }
  return TALLY_OK;
}

tally_status tally_overlap_run(tally_context *context, const tally_overlap_check *check,
                               tally_hash fingerprint, int64_t nviews) {
  const tally_plan *plan = check->plan;
  for (const tally_plan_array *a = plan->arrays; a < plan->arrays + plan->narrays; a++)
    for (int w = 0; !a->per_block && w < TALLY_ARRAY_WORDS; w++)
      tally_hash_add(&fingerprint, check->values[a->node + w].integer);
  const tally_cleared_call *known = tally_memo_find(&context->cleared, fingerprint);
  if (known) {
    if (check->in_place) *check->in_place = known->in_place;
    return TALLY_OK;
  }
  TALLY_TRY(tally_scratch_reserve(context, &context->views, nviews * (int64_t)sizeof(tally_member),
                                  check->error));
  TALLY_TRY(check->rules->compare_views(check, context->views.data));
  tally_scratch_finish(context, &context->views);
  tally_memo_add(&context->cleared,
                 (tally_cleared_call){fingerprint, check->in_place && *check->in_place});
  return TALLY_OK;
}
