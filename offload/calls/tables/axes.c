/* Axis reductions. If there is one block, each line is one cell, and lines go to the outputs a
 * bounded number at a time. With several blocks, their lines are first joined in a table. */
#include "base/error.h"
#include "offload/calls/tables/call.h"
#include "ops/columns.h"

enum {
  /* Partial states are read back at once, so they should stay in a large GPU's L2 cache. */
  PARTIAL_BYTES = 16 << 20,
  WORKER_BYTES = 64 << 20,
  /* Cells that a team joins at a time. */
  JOIN_WIDTH = TALLY_TEAM_THREADS
};

typedef struct axes {
  tally_table_call *call;
  tally_divider divider;
  tally_axes_args args;   /* what all its launches share */
  tally_word *carry;      /* one state */
  bool direct;            /* lines go to the outputs without a table */
  tally_cells_args table; /* unless it is direct */
} axes;

/* The size of the only column, if the plan does nothing but sum it. */
static int32_t plain_bytes(const tally_plan *plan) {
  if (plan->naccumulators != 1 || plan->ninputs != 1) return 0;
  const tally_accumulator *sum = plan->accumulators;
  const tally_type type = plan->inputs->declared.type;
  const bool plain = sum->form.primitive == TALLY_ADD && sum->operands[TALLY_MASK] == TALLY_NONE &&
                     plan->nodes[sum->operands[TALLY_VALUE]].op == TALLY_OP_LOAD &&
                     (tally_type_is_real(type) || type == TALLY_I64);
  return plain ? tally_type_size(type) : 0;
}

/* Whether kernels/tables/short_lines.h can write the outputs, which are all plain readings. */
static bool has_short_lines(const tally_table_call *call, const tally_line_division *division) {
  const tally_plan *plan = call->job->plan;
  bool suits = division->mapping == TALLY_MAPPED_BY_LINE && division->nkept == 1;
  for (int32_t a = 0; a < plan->naccumulators; a++)
    suits &= tally_device_tuning_of(&plan->accumulators[a].form).sink == TALLY_SINK_SCALARS;
  for (int32_t o = 0; o < plan->noutputs; o++)
    suits &= call->arrays[o].even && !call->arrays[o].form.combiner;
  return suits;
}

/* Gives each worker a state, and lowers their number and that of the teams to make them fit. */
static tally_status reserve_workers(axes *a, int32_t *teams, tally_error *error) {
  const tally_table_call *call = a->call;
  a->args.workers = TALLY_TEAM_THREADS;
  if (call->job->plan->state_words <= TALLY_STATE_WORDS / TALLY_TEAM_THREADS) return TALLY_OK;
  const int64_t states =
      tally_device_fit(call->context->device, (int64_t)*teams * TALLY_TEAM_THREADS,
                       call->state_bytes, WORKER_BYTES, 8);
  a->args.workers = tally_floor_power(tally_min(states, TALLY_TEAM_THREADS));
  *teams = (int32_t)(states / a->args.workers);
  return tally_device_scratch(call->context, TALLY_SPACE_DEVICE, states * call->state_bytes,
                              (void *)&a->args.states, error);
}

static tally_status open_traversal(axes *a, tally_error *error) {
  tally_table_call *call = a->call;
  int32_t teams = call->teams;
  TALLY_TRY(reserve_workers(a, &teams, error));
  a->divider = (tally_divider){call, a->args.workers,
                               tally_device_fit(call->context->device, call->job->blocks->elements,
                                                call->state_bytes, PARTIAL_BYTES, 8)};
  const tally_traversal_request request = {&call->elements, tally_cell_spec(call->job, false),
                                           tally_line_hooks(&a->divider),
                                           TALLY_TEAM_WORDS - TALLY_STATE_WORDS, teams};
  return tally_traversal_open(call->context, &request, &call->traversal, error);
}

/* A table with few cells gets several copies, so that every team has something to join. */
static tally_status reserve_table(axes *a, int64_t tasks, tally_error *error) {
  const tally_table_call *call = a->call;
  const int64_t cells = call->job->grid->cells;
  const int64_t wanted = call->context->device->shape.teams / tally_ceil_div(cells, JOIN_WIDTH);
  const int64_t bytes = cells * call->state_bytes;
  const int64_t copies =
      tally_device_fit(call->context->device, tally_min(wanted, tasks), bytes, PARTIAL_BYTES, 16);
  tally_word *states = NULL;
  TALLY_TRY(tally_device_scratch(call->context, TALLY_SPACE_DEVICE, copies * bytes, (void *)&states,
                                 error));
  a->table = tally_table_copies(call, states, (int32_t)copies);
  a->table.fresh = true;
  return TALLY_OK;
}

/* Reserves all memory. Host data for a result is always joined in a table first, so that a copy
 * which fails midway leaves the result unchanged. */
static tally_status prepare(axes *a, tally_error *error) {
  tally_table_call *call = a->call;
  const tally_table_job *job = call->job;
  TALLY_TRY(open_traversal(a, error));
  const bool streams = call->traversal.streams;
  const tally_divisions all = tally_divisions_of(&call->traversal.list);
  if (streams ? tally_has_bad_block_key(job) : all.bad_key) return TALLY_ERROR_KEY;
  TALLY_TRY(tally_prepare_delivery(call, error));

  a->direct = job->blocks->count == 1 && !job->plan->nkeys && !(streams && job->states) &&
              !tally_call_forced(call, TALLY_STRATEGY_JOINED);
  a->args.plan = call->cells.plan;
  a->args.cell_view = call->cells.cell_view;
  a->args.plain_bytes = plain_bytes(job->plan);
  a->args.arrays = call->cells.arrays;
  a->args.term_limit = (uint64_t)call->context->device->common->watch.limit;
  if (a->args.term_limit)
    TALLY_TRY(tally_misfits_reserve(call->context, 1, &a->args.exceeded, error));
  a->args.ending = a->direct ? TALLY_END_BY_LINE : TALLY_END_BY_TASK;
  TALLY_TRY(tally_device_scratch(call->context, TALLY_SPACE_DEVICE, call->state_bytes,
                                 (void *)&a->carry, error));
  if (a->direct && call->readings && !streams && all.last.parts == 1) {
    a->args.ending = has_short_lines(call, &all.last) ? TALLY_END_FROM_SLOTS : TALLY_END_IN_ARRAYS;
    return TALLY_OK;
  }
  const int64_t tasks = streams ? INT32_MAX : tally_min(all.last.end_task, INT32_MAX);
  const int64_t partials = tally_min(a->divider.partials, streams ? tasks : tasks * all.most_lines);
  TALLY_TRY(tally_device_scratch(call->context, TALLY_SPACE_DEVICE,
                                 tally_max(partials, 1) * call->state_bytes,
                                 (void *)&a->args.partials, error));
  return a->direct ? TALLY_OK : reserve_table(a, tasks, error);
}

static tally_status run_tasks(axes *a, int64_t first, int64_t end, tally_error *error) {
  const tally_traversal *traversal = &a->call->traversal;
  a->args.first_task = first;
  a->args.end_task = end;
  TALLY_TRY(tally_launch_kernel(a->call->context, TALLY_KERNEL_AXES, &a->args, sizeof a->args,
                                tally_min(traversal->teams, end - first), error));
  if (a->args.exceeded && *a->args.exceeded)
    a->call->context->device->common->watch.exceeded = true;
  return TALLY_OK;
}

/* If a batch ends in the middle of a line, that line's state is carried into the next batch. */
static tally_status reduce_directly(axes *a, const tally_line_division *division,
                                    tally_error *error) {
  const int64_t parts = division->parts;
  const int64_t words = a->args.plan.words;
  const int64_t chunk = a->divider.partials / (parts * division->lines) * division->lines;
  a->args.carry = division->first % division->length ? a->carry : NULL;
  for (int64_t first = division->first_line; first < division->end_line; first += chunk) {
    const int64_t lines = tally_min(chunk, division->end_line - first);
    const int64_t task = (first - division->first_line) / division->lines * parts;
    a->args.first_line = first;
    a->args.pitch = lines;
    TALLY_TRY(run_tasks(a, task, task + tally_ceil_div(lines, division->lines) * parts, error));

    tally_cells_args items = tally_table_copies(a->call, a->args.partials, (int32_t)parts);
    items.pass = a->args.pass;
    items.by_line = true;
    items.first = first;
    items.count = lines;
    items.copy_pitch = lines * words;
    if (first + lines == division->end_line && division->end % division->length)
      items.carry = a->carry;
    TALLY_TRY(tally_deliver_states(a->call, &items, error));
  }
  return TALLY_OK;
}

static tally_status reduce_into_table(axes *a, const tally_divisions *all, tally_error *error) {
  const int64_t chunk = a->divider.partials / all->most_lines;
  tally_cells_args join = a->table;
  join.phase = TALLY_CELLS_JOIN;
  join.pass = a->args.pass;
  join.width = JOIN_WIDTH;
  join.partials = a->args.partials;
  join.task_pitch = a->args.pitch = all->most_lines;
  for (int64_t first = 0; first < all->last.end_task; first += chunk) {
    join.first_task = first;
    join.end_task = tally_min(first + chunk, all->last.end_task);
    TALLY_TRY(run_tasks(a, join.first_task, join.end_task, error));
    TALLY_TRY(tally_launch_kernel(a->call->context, TALLY_KERNEL_CELLS, &join, sizeof join,
                                  tally_ceil_div(join.count, JOIN_WIDTH) * join.copies, error));
    join.fresh = a->table.fresh = false;
  }
  return TALLY_OK;
}

static bool covers_grid(const tally_table_job *job) {
  const tally_block_info info = tally_blocks_info(job->blocks, 0);
  for (int t = 0; t < job->grid->naxes; t++)
    if (info.extent[job->grid->dimension[t]] != job->grid->extent[t]) return false;
  return true;
}

tally_status tally_reduce_axes(tally_table_call *call, tally_error *error) {
  tally_traversal *traversal = &call->traversal;
  axes a = {call};
  TALLY_TRY(prepare(&a, error));
  if (a.direct && !covers_grid(call->job)) TALLY_TRY(tally_deliver_empty(call, a.carry, error));
  while (tally_traversal_has_more(traversal)) {
    TALLY_TRY(tally_traversal_advance(traversal, error));
    const tally_divisions all = tally_divisions_of(&traversal->list);
    a.args.pass = tally_traversal_pass(traversal, 0);
    /* All that a plain sum's instructions do is widen, which short lines do as they read. */
    if (a.args.ending == TALLY_END_FROM_SLOTS && a.args.plain_bytes) a.args.pass.ninstructions = 0;
    if (a.args.ending <= TALLY_END_IN_ARRAYS)
      TALLY_TRY(run_tasks(&a, 0, all.last.end_task, error));
    else
      TALLY_TRY(a.direct ? reduce_directly(&a, &all.last, error)
                         : reduce_into_table(&a, &all, error));
  }
  if (a.direct) return TALLY_OK;
  return a.table.fresh ? tally_deliver_empty(call, a.carry, error)
                       : tally_deliver_states(call, &a.table, error);
}
