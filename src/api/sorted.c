/* The check is a reduction of its own, whose columns are an array and the same array moved by one
 * entry. So it runs where the array lies, and the back end checks the addresses. */
#include "api/sorted.h"

#include "api/call.h"
#include "api/internal_plans.h"
#include "base/error.h"
#include "jobs/inputs.h"
#include "layout/arrays.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Finds the first entry that is NaN, or less than the one before. Its state is that position. */
static const tally_internal_text search = {
    "_first = argmax(1 where not (1.0 * before <= 1.0 * xs))\n"
    "entry = at(_first, 1.0 * xs)\n"
    "previous = at(_first, 1.0 * before)",
    .ndims = 1, .ncolumns = 2, .columns = {"xs", "before"}};
enum { ENTRY, PREVIOUS };

/* Room for its nodes and its state. */
enum { SEARCH_WORDS = 32 };

/* The first entry is compared with itself, which fails only if it is NaN. */
static tally_status add_array(tally_blocks *blocks, const int64_t *words, int64_t id,
                              tally_error *error) {
  const int64_t *stride = &words[TALLY_ARRAY_STRIDE], origin = words[TALLY_ARRAY_ORIGIN];
  const char *first = tally_array_address(words);
  if (!tally_array_entries(words)) return TALLY_OK;
  const int64_t others = *stride ? words[TALLY_ARRAY_EXTENT] - 1 : 0;
  const tally_block pieces[] = {
      {{1}, {origin}, id, (tally_view[]){{first, stride}, {first, stride}}},
      {{others}, {origin + 1}, id, (tally_view[]){{first + *stride, stride}, {first, stride}}}};
  return tally_blocks_add(blocks, pieces, 2, error);
}

/* Neighbouring blocks often have the same array, which is read once. */
static tally_status add_of_blocks(tally_blocks *to, const tally_plan *plan,
                                  const tally_plan_array *array, const tally_blocks *blocks,
                                  tally_error *error) {
  for (int64_t b = 0; b < blocks->count; b++) {
    const int64_t *words = tally_block_array(plan, array, blocks, b);
    if (!b || memcmp(words, words - blocks->record_words, TALLY_ARRAY_WORDS * sizeof *words) != 0)
      TALLY_TRY(add_array(to, words, tally_blocks_info(blocks, b).id, error));
  }
  return TALLY_OK;
}

static tally_status refuse(const tally_plan_array *array, const tally_job *job,
                           tally_error *error) {
  const double entry = job->values[job->plan->outputs[ENTRY].node].real;
  const double previous = job->values[job->plan->outputs[PREVIOUS].node].real;
  char place[64] = "", fault[96] = "NaN";
  if (array->per_block)
    (void)snprintf(place, sizeof place, " of the block with id %" PRId64,
                   job->state[tally_position_block_id(1)].integer);
  if (!isnan(entry)) (void)snprintf(fault, sizeof fault, "%.17g, after %.17g", entry, previous);
  return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                    "lookup(x, xs, ys) needs xs in increasing order, but entry %" PRId64
                    " of '%.100s'%s is %s; sort xs, and ys with it",
                    job->state[TALLY_POSITION_INDEX].integer, array->declared.name, place, fault);
}

static tally_status check_array(const tally_guarded *call, const tally_plan *plan,
                                const tally_plan_array *array, tally_error *error) {
  int64_t words[TALLY_ARRAY_WORDS];
  if (!array->per_block)
    TALLY_TRY(tally_describe_array(&array->declared, call->params[array->param], words, error));
  const tally_type type = tally_entry_type(array->declared.type);
  const tally_internal_variant variant = {
      {type, type},
      array->per_block ? call->blocks->memory : (tally_memory)words[TALLY_ARRAY_MEMORY]};
  const tally_internal_plan *own = NULL;
  TALLY_TRY(
      tally_internal_plan_for(&call->context->internal_plans, &search, &variant, &own, error));
  TALLY_TRY(array->per_block ? add_of_blocks(own->blocks, plan, array, call->blocks, error)
                             : add_array(own->blocks, words, 0, error));

  tally_word room[SEARCH_WORDS];
  assert(tally_call_words(own->plan) <= SEARCH_WORDS);
  const tally_job job = {own->plan, own->blocks, room, room + own->plan->first[TALLY_NLEVELS]};
  tally_backend *backend = variant.memory == TALLY_HOST ? call->context->host : call->backend;
  tally_error cause;
  TALLY_TRY(tally_call_bind(job.plan, NULL, room, error));
  const tally_status status = tally_call_extra_pass(backend, &job, NULL, &cause);
  if (status)
    return TALLY_FAIL(error, status, "in checking the order of array parameter '%.100s': %.350s",
                      array->declared.name, cause.message);
  return job.state[TALLY_POSITION_FOUND].integer ? refuse(array, &job, error) : TALLY_OK;
}

tally_status tally_check_sorted(const tally_guarded *call, const tally_plan *plan,
                                tally_error *error) {
  for (const tally_plan_array *a = plan->arrays; a < plan->arrays + plan->narrays; a++)
    if (a->bisected) TALLY_TRY(check_array(call, plan, a, error));
  return TALLY_OK;
}
