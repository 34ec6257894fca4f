/* Keyed reductions: chooses where the table lies, how many copies it has and how threads share
 * them. No threshold here has been measured on a GPU. */
#include "base/error.h"
#include "offload/calls/tables/call.h"

enum {
  /* A cached table of this size, 2,048 real sums, leaves three slots two elements a thread. */
  LARGEST_CACHED_WORDS = TALLY_TEAM_WORDS - TALLY_STATE_WORDS,
  /* Copies in device memory should stay in a large GPU's L2 cache. */
  COPY_BYTES = 16 << 20,
  RUN_BYTES = 64 << 20,
  /* Each state of a copy is cleared and merged, which should be little beside its elements. */
  ELEMENTS_PER_STATE = 8,
  /* Beyond this many states, a warp's atomic operations seldom meet. Locks are held for longer. */
  ENOUGH_ATOMIC_STATES = 1 << 16,
  FORCED_COPIES = 4
};

typedef struct keys {
  tally_table_call *call;
  tally_keys_args args; /* what all its launches share */
  int32_t teams;
  int32_t tables; /* copies in device memory */
  bool locked, cached;
} keys;

static bool needs_locks(const tally_plan *plan) {
  for (int32_t a = 0; a < plan->naccumulators; a++)
    if (!tally_device_tuning_of(&plan->accumulators[a].form).atomic) return true;
  return false;
}

/* The views of calls/tables/call.h. Elements are numbered with the last dimension fastest. */
static int64_t number_elements(const void *self, int64_t block, int32_t view, int64_t *strides) {
  const tally_table_job *job = self;
  if (view == TALLY_CELL_VIEW) return tally_cell_view(job, block, strides);
  const tally_block_info box = tally_blocks_info(job->blocks, block);
  int64_t pitch = 1;
  for (int d = job->plan->ndims - 1; d >= 0; pitch *= box.extent[d--]) strides[d] = pitch;
  return box.start;
}

/* The size of one cached copy of the table, with its locks. */
static int64_t copy_words(const keys *k) {
  const int64_t cells = k->args.cells;
  return tally_max(1, cells * k->call->job->plan->state_words + (k->locked ? (cells + 1) / 2 : 0));
}

/* The most copies that are worth their clearing and merging, as a power of two. */
static int32_t useful_copies(const keys *k, int64_t elements, int64_t most) {
  const tally_table_call *call = k->call;
  if (tally_call_forced(call, TALLY_STRATEGY_ONE_COPY)) return 1;
  const int64_t useful = tally_call_forced(call, TALLY_STRATEGY_COPIES)
                             ? FORCED_COPIES
                             : elements / ELEMENTS_PER_STATE / tally_max(1, k->args.cells);
  return tally_floor_power(tally_min(useful, most));
}

/* With locks, each worker needs a private state. Large states lower the number of workers. */
static tally_status reserve_runs(keys *k, tally_error *error) {
  const tally_table_call *call = k->call;
  k->args.workers = TALLY_TEAM_THREADS;
  if (!k->locked) return TALLY_OK;
  const int64_t full = tally_floor_power(call->context->device->shape.threads);
  const int64_t states =
      tally_device_fit(call->context->device, k->teams * full, call->state_bytes, RUN_BYTES, 8);
  k->args.workers = tally_floor_power(tally_max(tally_min(states, full), TALLY_TEAM_WARPS));
  k->teams = (int32_t)tally_max(1, tally_min(k->teams, states / tally_min(full, k->args.workers)));
  return tally_device_scratch(call->context, TALLY_SPACE_DEVICE,
                              call->state_bytes * k->teams * k->args.workers, (void *)&k->args.runs,
                              error);
}

/* Cached copies take the team memory that the slots have left. */
static void place_cache(keys *k) {
  const tally_traversal *traversal = &k->call->traversal;
  const tally_pass_args pass = tally_traversal_pass(traversal, 0);
  k->args.cached_at = pass.global_slots ? 0 : pass.nslots * TALLY_TEAM_WARPS * pass.strip;
  const int64_t room = (TALLY_TEAM_WORDS - k->args.cached_at) / copy_words(k);
  k->args.copies = useful_copies(k, k->call->job->blocks->elements / k->teams,
                                 tally_min(room, TALLY_TEAM_THREADS));
  k->tables = k->teams;
}

static void place_globally(keys *k, int64_t table_bytes) {
  const int64_t threads = (int64_t)k->teams * TALLY_TEAM_THREADS;
  const int64_t enough = k->locked ? threads : ENOUGH_ATOMIC_STATES / tally_max(1, k->args.cells);
  k->args.cached_at = TALLY_NONE;
  k->args.copies = k->tables =
      useful_copies(k, k->call->job->blocks->elements,
                    tally_device_fit(k->call->context->device, enough, table_bytes, COPY_BYTES, 8));
}

static tally_status reserve_tables(keys *k, int64_t table_bytes, tally_error *error) {
  const tally_device_context *context = k->call->context;
  if (k->cached)
    place_cache(k);
  else
    place_globally(k, table_bytes);
  TALLY_TRY(tally_device_scratch(context, TALLY_SPACE_DEVICE, k->tables * table_bytes,
                                 (void *)&k->args.tables, error));
  if (k->locked && !k->cached)
    TALLY_TRY(TALLY_SCRATCH(context, DEVICE, k->args.locks, k->tables * k->args.cells, error));
  return TALLY_SCRATCH(context, PINNED, k->args.faults, k->teams, error);
}

static void describe_keys(keys *k) {
  const tally_plan *plan = k->call->job->plan;
  const tally_grid *grid = k->call->job->grid;
  const tally_cell_slots *slots = k->call->traversal.schedule->sinks;
  tally_keys_args *args = &k->args;
  args->plan = k->call->cells.plan;
  args->nkeys = plan->nkeys;
  for (int32_t i = 0, t = grid->naxes; i < plan->nkeys; i++, t++)
    args->keys[i] =
        (tally_cell_key){grid->extent[t], grid->pitch[t], slots->keys[i], plan->keys[i].binned};
  args->filter = slots->filter;
  args->cell = slots->cell;
  args->element_view = plan->drop_keys ? TALLY_NONE : plan->ninputs + TALLY_ELEMENT_VIEW;
}

/* Chooses the strategy, and reserves all memory. */
static tally_status prepare(keys *k, tally_error *error) {
  tally_table_call *call = k->call;
  const tally_table_job *job = call->job;
  const int64_t table_bytes = tally_max(1, job->grid->cells) * call->state_bytes;
  k->args.cells = job->grid->cells;
  k->teams = call->context->device->shape.teams;
  k->locked = needs_locks(job->plan) || tally_call_forced(call, TALLY_STRATEGY_LOCKED);
  k->cached =
      copy_words(k) <= LARGEST_CACHED_WORDS && !tally_call_forced(call, TALLY_STRATEGY_GLOBAL);
  if (k->cached)
    k->teams =
        (int32_t)tally_device_fit(call->context->device, k->teams, table_bytes, COPY_BYTES, 8);
  TALLY_TRY(reserve_runs(k, error));

  const int64_t cache = k->cached ? tally_max(copy_words(k), TALLY_STATE_WORDS) : 0;
  const tally_record_hooks hooks = {
      .key = tally_grid_hash(job->grid), .self = job, .view = number_elements};
  const tally_traversal_request request = {&call->elements, tally_cell_spec(job->plan, true), hooks,
                                           (int32_t)(TALLY_TEAM_WORDS - cache), k->teams};
  TALLY_TRY(tally_traversal_open(call->context, &request, &call->traversal, error));
  k->teams =
      call->traversal.streams ? call->traversal.teams : tally_traversal_teams(&call->traversal);
  TALLY_TRY(tally_prepare_delivery(call, error));
  describe_keys(k);
  return reserve_tables(k, table_bytes, error);
}

static tally_status refuse_key(const tally_table_job *job, tally_key_fault fault,
                               tally_error *error) {
  tally_bad_key bad = {.key = (int32_t)fault.key, .value = fault.value};
  while (bad.block + 1 < job->blocks->count &&
         tally_blocks_info(job->blocks, bad.block + 1).start <= fault.element)
    bad.block++;
  const tally_block_info box = tally_blocks_info(job->blocks, bad.block);
  int64_t number = fault.element - box.start;
  for (int d = job->plan->ndims - 1; d >= 0; number /= box.extent[d--])
    bad.index[d] = box.origin[d] + number % box.extent[d];
  return tally_table_refuse_key(job, &bad, error);
}

/* Adds the next batch to the table, and lowers `first` to any earlier bad key. */
static tally_status add_batch(keys *k, tally_key_fault *first, tally_error *error) {
  const tally_device_context *context = k->call->context;
  tally_traversal *traversal = &k->call->traversal;
  tally_keys_args *args = &k->args;
  TALLY_TRY(tally_traversal_advance(traversal, error));
  const int32_t teams = tally_traversal_teams(traversal);
  args->pass = tally_traversal_pass(traversal, 0);
  for (int32_t t = 0; t < teams; t++) args->faults[t].element = INT64_MAX;
  TALLY_TRY(tally_launch_kernel(context, TALLY_KERNEL_KEYS, args, sizeof *args, teams, error));
  args->written = (int32_t)tally_max(args->written, tally_last_launch(context).teams);
  for (int32_t t = 0; t < teams; t++)
    if (args->faults[t].element < first->element) *first = args->faults[t];
  return TALLY_OK;
}

tally_status tally_reduce_keys(tally_table_call *call, tally_error *error) {
  keys k = {call};
  tally_keys_args *args = &k.args;
  TALLY_TRY(prepare(&k, error));
  if (!k.cached)
    TALLY_TRY(tally_clear_states(call, args->tables, args->locks, k.tables * args->cells, error));
  tally_key_fault first = {INT64_MAX};
  while (tally_traversal_has_more(&call->traversal)) TALLY_TRY(add_batch(&k, &first, error));
  if (first.element != INT64_MAX) return refuse_key(call->job, first, error);

  tally_cells_args items =
      tally_table_copies(call, args->tables, k.cached ? args->written : k.tables);
  items.loose = true;
  return tally_deliver_states(call, &items, error);
}
