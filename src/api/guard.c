/* Runs a plan's guard: bounds the integer operands for this call, and only if that is not enough
 * or there are lookups to check, measures them and searches for an element that is at fault. */
#include "api/guard.h"

#include "api/call.h"
#include "base/error.h"
#include "language/overflow/faults.h"
#include "language/overflow/guard.h"
#include "plan/evaluate.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct check {
  const tally_guarded *call;
  const tally_plan *plan;
  tally_bounds *bounds; /* per node, in this call */
  tally_bounds indices[TALLY_MAX_DIMS];
  tally_word *room; /* for the values and the state of any one of the guard's plans */
  bool on_device;   /* whether the last pass ran on a device */
} check;

/* The bounds of a node whose values run from `lo` to `hi`. For a real node, they are the bounds of
 * its int(). */
static tally_bounds bounds_between(tally_word lo, tally_word hi, bool real) {
  if (!real) return (tally_bounds){lo.integer, hi.integer};
  if (lo.real >= -0x1p63 && hi.real < 0x1p63)
    return (tally_bounds){tally_truncate(lo.real), tally_truncate(hi.real)};
  return (tally_bounds){INT64_MIN, INT64_MAX, true};
}

/* Sets the bounds of the indices, and of the nodes that are the same throughout a block. */
static void bound_blocks(check *c, tally_word *values) {
  const tally_plan *plan = c->plan;
  for (int64_t b = 0; b < c->call->blocks->count; b++) {
    const tally_block_info block = tally_blocks_info(c->call->blocks, b);
    tally_evaluate_block(plan, &block, values);
    for (int32_t n = b ? plan->first[TALLY_PER_BLOCK] : 0; n < plan->first[TALLY_PER_ELEMENT];
         n++) {
      const tally_bounds own = bounds_between(values[n], values[n], plan->nodes[n].real);
      c->bounds[n] = b ? tally_bounds_union(c->bounds[n], own) : own;
    }
    for (int d = 0; d < plan->ndims; d++) {
      const tally_bounds own = {block.origin[d], block.origin[d] + (block.extent[d] - 1)};
      c->indices[d] = b ? tally_bounds_union(c->indices[d], own) : own;
    }
  }
}

static tally_bounds bounds_of(const check *c, const tally_node *node) {
  if (node->op == TALLY_OP_LOAD)
    return tally_bounds_of_type(c->plan->inputs[node->source].declared.type);
  if (node->op == TALLY_OP_INDEX) return c->indices[node->source];
  if (node->op == TALLY_OP_TRUNCATE && node->source == TALLY_AS_WRITTEN)
    return c->bounds[node->arg[0]];
  return tally_bounds_of_node(node, c->bounds);
}

static bool is_within_2_62(tally_bounds bounds) {
  return bounds.lo > INT64_MIN / 2 && bounds.hi < INT64_MAX / 2;
}

/* Whether node `n` is used as the term of sums, and for nothing else. */
static bool is_only_summed(const tally_plan *plan, int32_t n) {
  for (int32_t later = n + 1; later < plan->first[TALLY_PER_RESULT]; later++)
    for (int i = 0; i < 3; i++)
      if (plan->nodes[later].arg[i] == n) return false;
  for (const tally_accumulator *a = plan->accumulators;
       a < plan->accumulators + plan->naccumulators; a++)
    for (int32_t i = 0; i < TALLY_EXTRAS + a->form.nextras; i++)
      if (a->operands[i] == n && (i != TALLY_VALUE || a->form.primitive != TALLY_ADD)) return false;
  return true;
}

/* Whether the kernels will notice an overflow of this node by themselves, as in sum(t + 1). Adding
 * less than 2^62 can only wrap to a size above 2^62, which exceeds any limit of jobs/watch.h. The
 * call is then made again without the watch, and so with every check here. */
static bool is_watched(const check *c, int32_t n) {
  const tally_node *node = &c->plan->nodes[n];
  if (!c->call->context->common.watch.limit ||
      (node->op != TALLY_OP_IADD && node->op != TALLY_OP_ISUB))
    return false;
  const tally_bounds a = c->bounds[node->arg[0]];
  const tally_bounds b = c->bounds[node->arg[1]];
  return !a.wraps && !b.wraps && (is_within_2_62(a) || is_within_2_62(b)) &&
         is_only_summed(c->plan, n);
}

/* Whether any per-element integer may overflow in this call. `measuring` is the plan that has just
 * measured the operands into `room`, or NULL. */
static bool may_overflow(const check *c, const tally_plan *measuring) {
  const tally_plan *plan = c->plan;
  const tally_guard *guard = plan->guard;
  int64_t next = 0;
  if (!guard->may_overflow) return false;
  for (int32_t n = plan->first[TALLY_PER_ELEMENT]; n < plan->first[TALLY_PER_RESULT]; n++) {
    const tally_node *node = &plan->nodes[n];
    if (measuring && next < guard->nmeasured && guard->measured[next] == n) {
      const tally_named_output *ends = measuring->outputs + 2 * next++;
      c->bounds[n] = bounds_between(c->room[ends[0].node], c->room[ends[1].node], node->real);
    } else {
      c->bounds[n] = node->real ? (tally_bounds){INT64_MIN, INT64_MAX, true} : bounds_of(c, node);
    }
    if (!node->real && c->bounds[n].wraps && !is_watched(c, n)) return true;
  }
  return false;
}

/* Whether any element may be at fault. `measuring` is as for may_overflow. */
static bool may_fail(const check *c, const tally_plan *measuring) {
  const tally_guard *guard = c->plan->guard;
  if (guard->nlookups &&
      (!measuring || c->room[measuring->outputs[2 * (int64_t)guard->nmeasured].node].integer))
    return true;
  return may_overflow(c, measuring);
}

/* Reserves the scratch, and finds the bounds that need no pass over the data. */
static tally_status start(check *c, tally_word *values, tally_error *error) {
  const tally_plan *plan = c->plan;
  const tally_guard *guard = plan->guard;
  const int64_t nnodes = plan->first[TALLY_PER_RESULT];
  const tally_plan *passes[] = {plan, &guard->extremes, &guard->fused, &guard->search,
                                &guard->careful};
  int64_t words = 0;
  for (size_t p = 0; p < sizeof passes / sizeof(const tally_plan *); p++)
    if (tally_call_words(passes[p]) > words) words = tally_call_words(passes[p]);
  tally_scratch *scratch = &c->call->context->guard;
  TALLY_TRY(tally_scratch_reserve(
      c->call->context, scratch,
      nnodes * (int64_t)sizeof *c->bounds + words * (int64_t)sizeof *c->room, error));
  c->bounds = scratch->data;
  c->room = (tally_word *)(c->bounds + nnodes);
  if (!guard->may_overflow) return TALLY_OK;
  bound_blocks(c, values);
  for (int32_t n = 0; n < plan->first[TALLY_PER_ELEMENT]; n++)
    if (!plan->nodes[n].real) c->bounds[n].wraps = bounds_of(c, &plan->nodes[n]).wraps;
  return TALLY_OK;
}

static tally_word *state_of(const check *c, const tally_plan *pass) {
  return c->room + pass->first[TALLY_NLEVELS];
}

/* Leaves the value of each of the pass's nodes in the room, and then its state. */
static tally_status run_pass(check *c, const tally_plan *pass, tally_error *error) {
  const tally_job job = {pass, c->call->blocks, c->room, state_of(c, pass)};
  TALLY_TRY(tally_call_bind(pass, c->call->params, c->room, error));
  return tally_call_extra_pass(c->call->backend, &job, &c->on_device, error);
}

/* The cause and the remedy of a lookup's fault. */
static tally_error lookup_fault(const tally_plan *plan, const tally_guarded_lookup *lookup) {
  static const char *const reaches[] = {"", " (order 1 needs an entry on each side)",
                                        " (order 2 needs half an entry more at each end)",
                                        " (order 3 needs one entry more at each end)"};
  const tally_plan_array *array = plan->arrays;
  while (array->node != lookup->array) array++;
  tally_error text;
  (void)snprintf(text.message, sizeof text.message,
                 "an index of '%.100s' is NaN or outside that array%s; give the array more "
                 "entries or another origin, or leave the element out with `where` or if()",
                 array->declared.name, reaches[lookup->order]);
  return text;
}

static tally_status search(check *c, tally_error *error) {
  const tally_plan *pass = &c->plan->guard->search;
  if (!pass->nodes) return TALLY_OK;
  TALLY_TRY(run_pass(c, pass, error));
  const tally_word *position = state_of(c, pass);
  if (!position[TALLY_POSITION_FOUND].integer) return TALLY_OK;
  const int64_t fault = c->room[pass->outputs->node].integer;
  const tally_guard *guard = c->plan->guard;
  const int64_t number = tally_fault_of_lookup(fault);
  const tally_guarded_lookup *lookup = number < guard->nlookups ? &guard->lookups[number] : NULL;
  const tally_place place = lookup ? lookup->place : tally_place_of_fault(fault);
  int64_t index[TALLY_MAX_DIMS];
  for (int d = 0; d < pass->ndims; d++) index[d] = position[TALLY_POSITION_INDEX + d].integer;
  return TALLY_FAIL(error, TALLY_ERROR_RANGE,
                    "line %d, column %d, at index (%s) of the block with id %" PRId64 ": %.300s",
                    place.line, place.column, tally_index_text(index, pass->ndims).text,
                    position[tally_position_block_id(pass->ndims)].integer,
                    lookup ? lookup_fault(c->plan, lookup).message
                           : tally_requirement_text(TALLY_INTEGER_FITS));
}

/* Does the job with another plan, whose state starts with that of the job's plan. */
static tally_status reduce_with(check *c, const tally_plan *pass, const tally_job *job,
                                tally_error *error) {
  assert(pass->state_words >= job->plan->state_words);
  TALLY_TRY(run_pass(c, pass, error));
  memcpy(job->state, state_of(c, pass), job->plan->state_words * sizeof *job->state);
  return TALLY_OK;
}

/* Does a whole reduction for which the bounds from start() do not rule out overflow. */
static tally_status measure_and_reduce(check *c, const tally_job *job, tally_error *error) {
  const tally_guard *guard = c->plan->guard;
  if (guard->extremes.nodes) {
    TALLY_TRY(reduce_with(c, &guard->fused, job, error));
    if (!may_fail(c, &guard->fused)) return TALLY_OK;
  }
  TALLY_TRY(search(c, error));
  if (guard->careful.nodes) return reduce_with(c, &guard->careful, job, error);
  return guard->extremes.nodes ? TALLY_OK : reduce_with(c, c->plan, job, error);
}

tally_status tally_guarded_reduce(const tally_guarded *call, const tally_job *job,
                                  tally_error *error) {
  if (!job->plan->guard || !call->blocks->count)
    return tally_call_reduce(call->backend, job, error);
  check c = {call, job->plan};
  TALLY_TRY(start(&c, job->values, error));
  if (!may_fail(&c, NULL)) return tally_call_reduce(call->backend, job, error);
  TALLY_TRY(measure_and_reduce(&c, job, error));
  call->context->common.statistics.device_calls += c.on_device;
  return TALLY_OK;
}

tally_status tally_guard_ahead(const tally_guarded *call, const tally_plan **plan,
                               tally_word **values, tally_error *error) {
  const tally_guard *guard = (*plan)->guard;
  if (!guard || !call->blocks->count) return TALLY_OK;
  check c = {call, *plan};
  TALLY_TRY(start(&c, *values, error));
  if (!may_fail(&c, NULL)) return TALLY_OK;
  if (guard->extremes.nodes) {
    TALLY_TRY(run_pass(&c, &guard->extremes, error));
    if (!may_fail(&c, &guard->extremes)) return TALLY_OK;
  }
  TALLY_TRY(search(&c, error));
  if (!guard->careful.nodes) return TALLY_OK;
  *plan = &guard->careful;
  *values = c.room;
  return tally_call_bind(*plan, call->params, *values, error);
}
