/* The part of the check for overlapping views that tables and steps share. */
#include "api/overlap.h"

#include "api/workspace.h"
#include "base/error.h"

#include <assert.h>

static tally_lattice lattice_of(const void *user, const tally_member *member) {
  const tally_overlap_check *check = user;
  return check->rules->lattice(check->job, member);
}

static tally_status compare_pair(const void *user, const tally_member *a, const tally_member *b) {
  const tally_overlap_check *check = user;
  assert(a->written);
  const bool may_be_in_place = check->in_place && !b->written;
  if (may_be_in_place && check->rules->is_in_place(check->job, a, b)) {
    *check->in_place = true;
    return TALLY_OK;
  }
  const tally_lattice of_a = lattice_of(check, a);
  const tally_lattice of_b = lattice_of(check, b);
  const tally_verdict verdict = tally_lattices_meet(&of_a, &of_b);
  if (verdict == TALLY_APART) return TALLY_OK;
  const tally_view_name first = check->rules->name(check->job, a);
  const tally_view_name second = check->rules->name(check->job, b);
  return TALLY_FAIL(
      check->error, TALLY_ERROR_ARGUMENT, "%s %s %s%s", first.text, tally_verdict_verb(verdict),
      second.text,
      may_be_in_place ? "; only the very same view of the same block can be written in place" : "");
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

tally_status tally_overlap_run(tally_context *context, const tally_overlap_check *check,
                               tally_hash fingerprint, int64_t nviews) {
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
