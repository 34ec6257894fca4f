/* The host's side of a keyed reduction. Read it from the end: tally_reduce_keys prepares, launches
 * kernels/tables/keys.h for each batch, and delivers the table. Preparing makes three choices:
 *
 *   - whether threads add atomically, or each team sorts its tiles by cell first (needs_sorting);
 *   - whether the table is cached, which means that each team has it in team memory (choose_cache);
 *   - how many copies it has, so that threads seldom add to the same state (useful_copies).
 *
 * No threshold here has been measured on a GPU. */
#include "offload/calls/tables/keys.h"

#include "base/error.h"

enum {
  /* This is 2,048 real sums. The rest of team memory then still holds three slots of 512 elements,
   * which is two for each thread. */
  LARGEST_CACHED_WORDS = TALLY_TEAM_WORDS - TALLY_STATE_WORDS,
  /* Copies in device memory should stay in a large GPU's L2 cache. */
  COPY_BYTES = 16 << 20,
  /* The most device memory for the states that workers, or teams that sort, have to themselves. */
  WORKER_BYTES = 64 << 20,
  /* Each state of a copy must be cleared and merged. This many elements are worth that cost. */
  ELEMENTS_PER_STATE = 8,
  /* Beyond this many states, a warp's atomic operations seldom have the same address. */
  ENOUGH_ATOMIC_STATES = 1 << 16,
  /* One thread adds each bucket of a sorted tile. To keep more threads busy, a table with few cells
   * is copied until it has about this many states. */
  ENOUGH_BUCKETS = 128,
  /* A segment of a bucket must be merged afterwards, which fewer elements would not be worth. */
  SHORTEST_SEGMENT = 16,
  /* Spare states that take more team memory than this are in device memory. */
  MOST_SPARE_WORDS = 512,
  /* With more cells, a tile has too few elements in each to pay for sorting its sums. */
  MOST_CONTENDED_CELLS = 256,
  LANES = TALLY_TEAM_THREADS / TALLY_TEAM_WARPS,
  FORCED_COPIES = 4,
  WORD = sizeof(tally_word)
};

typedef tally_keys_call keys;

/* An atomic addition of 64 bits to team memory is a loop of compare-and-swap on NVIDIA's GPUs. So
 * sums are sorted too, if a warp's lanes would often add to the same state: the cells are few, and
 * yet too many for each lane to have its own copy. */
static bool needs_sorting(const tally_table_call *call) {
  const tally_plan *plan = call->job->plan;
  for (int32_t k = 0; k < plan->nkeys; k++)
    if (tally_is_deposit_key(&plan->keys[k])) return false;
  bool sums = false;
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_form *form = &plan->accumulators[a].form;
    if (!tally_device_tuning_of(form).atomic) return true;
    sums |= form->primitive == TALLY_ADD;
  }
  const int64_t cells = call->job->grid->cells;
  const bool contended = sums && !plan->exact && cells <= MOST_CONTENDED_CELLS &&
                         cells * plan->state_words * LANES > TALLY_STATE_WORDS &&
                         !tally_call_forced(call, TALLY_STRATEGY_GLOBAL);
  return contended || tally_call_forced(call, TALLY_STRATEGY_SORTED) ||
         tally_call_forced(call, TALLY_STRATEGY_LOCKED);
}

/* Sets the strides of TALLY_CELL_VIEW or TALLY_ELEMENT_VIEW, and returns its first value. Elements
 * are numbered through all blocks, with the last dimension fastest. */
static int64_t number_elements(const void *self, int64_t block, int32_t view, int64_t *strides) {
  const tally_table_job *job = self;
  if (view == TALLY_CELL_VIEW) return tally_cell_view(job, block, strides);
  const tally_block_info info = tally_blocks_info(job->blocks, block);
  int64_t pitch = 1;
  for (int d = job->plan->ndims - 1; d >= 0; pitch *= info.extent[d--]) strides[d] = pitch;
  return info.start;
}

tally_record_hooks tally_keys_hooks(const tally_table_job *job) {
  return (tally_record_hooks){.key = tally_grid_hash(job->grid),
                              .self = job,
                              .view = number_elements,
                              .nviews = TALLY_ELEMENT_VIEW + 1};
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

/* ---- Team memory ----------------------------------------------------------------------------- */

/* Returns the word at which `bytes` start, and moves `end` past them. */
static int32_t append(int64_t *end, int64_t bytes) {
  const int64_t start = *end;
  *end += tally_ceil_div(bytes, WORD);
  return (int32_t)start;
}

/* Places the cached table and the sort's arrays in team memory, from word `end` on, for a tile of
 * so many elements. Returns the new end, which is linear in `tile`. Callers also use it to measure,
 * so only the last call's layout counts. */
static int64_t lay_out(keys *k, int64_t end, int64_t tile) {
  tally_keys_args *args = &k->args;
  const int64_t states = k->cached ? tally_max(1, args->cells) * args->copies : 0;
  const int32_t table = append(&end, states * k->call->state_bytes);
  args->cached_at = k->cached ? table : TALLY_NONE;
  if (!k->sorted) return end;
  tally_sort_layout *sort = &args->sort;
  sort->hashed = !k->cached;
  const int64_t buckets = k->cached ? states : 2 * tile;
  sort->buckets = (int32_t)buckets;
  sort->segment_bits = __builtin_ctzll(tally_max(tile / sort->nspares, SHORTEST_SEGMENT));
  sort->spares = append(&end, k->team_spares ? sort->nspares * k->call->state_bytes : 0);
  sort->tags = append(&end, k->cached ? 0 : buckets * WORD);
  sort->counts = append(&end, buckets * (int64_t)sizeof(uint32_t));
  sort->filled = append(&end, (k->cached ? states : tile) * (int64_t)sizeof(uint16_t));
  sort->order = append(&end, tile * (int64_t)sizeof(uint16_t));
  return end;
}

/* Decides whether the table is cached, and then whether the spare states fit beside it. */
static void choose_cache(keys *k) {
  const tally_table_call *call = k->call;
  tally_keys_args *args = &k->args;
  args->copies = 1;
  args->sort.nspares = TALLY_SPARE_STATES;
  k->cached = !tally_call_forced(call, TALLY_STRATEGY_GLOBAL);
  if (lay_out(k, 0, 0) > LARGEST_CACHED_WORDS) k->cached = false;
  if (k->cached) {
    const int64_t bytes = tally_max(1, args->cells) * call->state_bytes;
    k->teams = (int32_t)tally_device_fit(call->context->device, k->teams, bytes, COPY_BYTES, 8);
    if (k->sorted)
      args->copies = useful_copies(k, call->job->blocks->elements / k->teams,
                                   tally_min(ENOUGH_BUCKETS / tally_max(1, args->cells),
                                             (int64_t)TALLY_STATE_WORDS * WORD / bytes));
  }
  const int64_t spare_words = TALLY_SPARE_STATES * call->state_bytes / WORD;
  k->team_spares =
      spare_words <= MOST_SPARE_WORDS && lay_out(k, spare_words, 0) <= LARGEST_CACHED_WORDS;
}

/* ---- Device memory --------------------------------------------------------------------------- */

/* Workers are the threads of a team that add a sorted tile. They may need states of their own in
 * device memory, so this lowers the number of teams, and then of workers, until those fit. */
static void fit_workers(keys *k) {
  k->args.workers = TALLY_TEAM_THREADS;
  if (!k->sorted || (k->cached && k->team_spares)) return;
  const int64_t full = k->cached ? TALLY_SPARE_STATES : TALLY_TEAM_THREADS;
  const int64_t each = (k->cached ? 1 : 1 + TALLY_WORKER_STATES) * (k->call->state_bytes + WORD);
  const int64_t all =
      tally_device_fit(k->call->context->device, k->teams * full, each, WORKER_BYTES, 8);
  const int32_t workers = tally_floor_power(tally_min(all, full));
  k->teams = (int32_t)tally_min(k->teams, all / workers);
  k->args.sort.nspares = (int32_t)tally_min(workers, TALLY_SPARE_STATES);
  if (!k->cached) k->args.workers = workers;
}

/* Chooses how many copies of the table are in device memory. Returns true if all the teams that
 * sort must share one, through kernels/tables/handles.h. */
static bool choose_tables(keys *k, int64_t table_bytes) {
  const tally_device *device = k->call->context->device;
  const int64_t elements = k->call->job->blocks->elements;
  k->tables = k->teams;
  if (k->cached) return false;
  if (!k->sorted) {
    const int64_t enough = ENOUGH_ATOMIC_STATES / tally_max(1, k->args.cells);
    k->args.copies = k->tables =
        useful_copies(k, elements, tally_device_fit(device, enough, table_bytes, COPY_BYTES, 8));
    return false;
  }
  if (useful_copies(k, elements / k->teams, 2) > 1 &&
      tally_device_fit(device, k->teams, table_bytes, WORKER_BYTES, 8) == k->teams)
    return false;
  k->tables = 1;
  return true;
}

static tally_status reserve_tables(keys *k, tally_error *error) {
  const tally_table_call *call = k->call;
  const tally_device_context *context = call->context;
  tally_keys_args *args = &k->args;
  const bool pooled = choose_tables(k, tally_max(1, args->cells) * call->state_bytes);
  k->states = k->tables * args->cells;
  if (pooled) {
    k->states += (int64_t)k->teams * args->workers * TALLY_WORKER_STATES;
    TALLY_TRY(TALLY_SCRATCH(context, DEVICE, args->handles, k->states, error));
  }
  TALLY_TRY(tally_device_scratch(context, TALLY_SPACE_DEVICE,
                                 tally_max(1, k->states) * call->state_bytes, (void *)&args->tables,
                                 error));
  if (k->sorted && !k->team_spares)
    TALLY_TRY(tally_device_scratch(context, TALLY_SPACE_DEVICE,
                                   call->state_bytes * k->teams * args->sort.nspares,
                                   (void *)&args->spares, error));
  TALLY_TRY(TALLY_SCRATCH(context, PINNED, args->report, 1, error));
  return TALLY_SCRATCH(context, PINNED, args->first_bad_elements, k->teams, error);
}

/* ---- The call -------------------------------------------------------------------------------- */

static void describe_keys(keys *k) {
  const tally_plan *plan = k->call->job->plan;
  const tally_cell_slots *slots = k->call->traversal.schedule->sinks;
  tally_keys_args *args = &k->args;
  args->plan = k->call->cells.plan;
  args->nkeys = plan->nkeys;
  for (int32_t i = 0; i < plan->nkeys; i++) args->keys[i] = tally_cell_key_of(k->call, i);
  tally_describe_spread_keys(k->call->job, args);
  args->filter = slots->filter;
  args->cell = slots->cell;
  args->corner = slots->corner;
  args->element_view = plan->drop_keys ? TALLY_NONE : plan->ninputs + TALLY_ELEMENT_VIEW;
}

/* The slots get the team memory that the table and the sort leave. */
static tally_status open_traversal(keys *k, tally_error *error) {
  tally_table_call *call = k->call;
  const tally_table_job *job = call->job;
  const int64_t fixed = lay_out(k, 0, 0);
  const int64_t cache = k->cached && !k->sorted ? tally_max(fixed, TALLY_STATE_WORDS) : fixed;
  const tally_traversal_request request = {.job = &call->elements,
                                           .spec = tally_cell_spec(job, true),
                                           .hooks = tally_keys_hooks(job),
                                           .team_words = (int32_t)(TALLY_TEAM_WORDS - cache),
                                           .element_bytes = (int32_t)(lay_out(k, 0, WORD) - fixed),
                                           .teams = k->teams};
  TALLY_TRY(tally_traversal_open(call->context, &request, &call->traversal, error));
  k->teams =
      call->traversal.streams ? call->traversal.teams : tally_traversal_teams(&call->traversal);

  const tally_pass_args pass = tally_traversal_pass(&call->traversal, 0);
  const int64_t tile = (int64_t)TALLY_TEAM_WARPS * pass.strip;
  const int64_t slots = pass.global_slots ? 0 : pass.nslots * tile;
  if (k->cached && !k->sorted)
    k->args.copies =
        useful_copies(k, job->blocks->elements / k->teams,
                      tally_min((TALLY_TEAM_WORDS - slots) / fixed, TALLY_TEAM_THREADS));
  lay_out(k, slots, tile);
  return TALLY_OK;
}

tally_status tally_keys_open(tally_table_call *call, tally_keys_call *k, tally_error *error) {
  *k = (keys){call, .first_bad = INT64_MAX};
  k->args.cells = k->call->job->grid->cells;
  k->teams = k->call->teams;
  k->sorted = needs_sorting(k->call);
  choose_cache(k);
  fit_workers(k);
  TALLY_TRY(open_traversal(k, error));
  TALLY_TRY(tally_prepare_delivery(k->call, error));
  describe_keys(k);
  TALLY_TRY(reserve_tables(k, error));
  return k->cached ? TALLY_OK
                   : tally_clear_states(call, k->args.tables, k->args.handles, k->states, error);
}

static tally_status refuse_key(const tally_table_job *job, int64_t element, tally_key_report report,
                               tally_error *error) {
  tally_bad_key bad = {.key = (int32_t)report.key, .value = report.value};
  while (bad.block + 1 < job->blocks->count &&
         tally_blocks_info(job->blocks, bad.block + 1).start <= element)
    bad.block++;
  const tally_block_info info = tally_blocks_info(job->blocks, bad.block);
  int64_t number = element - info.start;
  for (int d = job->plan->ndims - 1; d >= 0; number /= info.extent[d--])
    bad.index[d] = info.origin[d] + number % info.extent[d];
  return tally_table_refuse_key(job, &bad, error);
}

/* With short strips, the threads of a full team would each evaluate only part of a group. But the
 * same threads add the buckets of a sorted tile, so enough remain for those. */
static tally_status launch(const keys *k, tally_error *error) {
  const tally_traversal *traversal = &k->call->traversal;
  return tally_launch_small_teams(k->call->context, TALLY_KERNEL_KEYS, &k->args, sizeof k->args,
                                  tally_traversal_teams(traversal),
                                  tally_traversal_threads(traversal, 0, ENOUGH_BUCKETS), error);
}

/* If the batch lowers `first_bad`, a second launch reports that key and its value for the error
 * message. The first launch does not keep them, since that would cost registers. */
tally_status tally_keys_add_batch(tally_keys_call *k, tally_error *error) {
  int64_t *first = &k->first_bad;
  const tally_device_context *context = k->call->context;
  tally_traversal *traversal = &k->call->traversal;
  tally_keys_args *args = &k->args;
  TALLY_TRY(tally_traversal_advance(traversal, error));
  args->pass = tally_traversal_pass(traversal, 0);
  args->element_to_report = TALLY_NONE;
  TALLY_TRY(launch(k, error));
  const int32_t launched = tally_last_launch(context).teams;
  args->written = (int32_t)tally_max(args->written, launched);
  const int64_t before = *first;
  for (int32_t t = 0; t < launched; t++) *first = tally_min(*first, args->first_bad_elements[t]);
  if (*first == before) return TALLY_OK;
  args->element_to_report = *first;
  return launch(k, error);
}

tally_status tally_keys_deliver(const tally_keys_call *k, tally_error *error) {
  const tally_keys_args *args = &k->args;
  if (k->first_bad != INT64_MAX)
    return refuse_key(k->call->job, k->first_bad, *args->report, error);
  tally_cells_args items =
      tally_table_copies(k->call, args->tables, k->cached ? args->written : k->tables);
  items.handles = args->handles;
  items.unnormalised = !k->sorted;
  return tally_deliver_states(k->call, &items, error);
}

tally_status tally_reduce_keys(tally_table_call *call, tally_error *error) {
  keys k;
  TALLY_TRY(tally_keys_open(call, &k, error));
  while (tally_traversal_has_more(&call->traversal)) TALLY_TRY(tally_keys_add_batch(&k, error));
  return tally_keys_deliver(&k, error);
}
