/* Checks a step's views, reserves its workspace, and describes it to the kernel. */
#include "base/error.h"
#include "offload/calls/steps/call.h"

#include <inttypes.h>

/* ---- Checks ---- */

static tally_status check_column_addresses(const tally_device_step *call,
                                           const tally_blocks *blocks, int32_t column,
                                           const char *list, tally_error *error) {
  tally_block_info box;
  const char *fault = tally_check_device_column(call->context->checker, blocks, column, &box);
  if (!fault) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "block %" PRId64 ": column '%s' of `%s` %s",
                    box.number, blocks->schema.columns[column].name, list, fault);
}

static tally_status check_view_addresses(const tally_device_step *call, tally_error *error) {
  const tally_step_job *job = call->job;
  for (int32_t w = 0; w < job->nwrites; w++) {
    TALLY_TRY(check_column_addresses(call, job->to, w, "to", error));
    if (job->kind == TALLY_COMPACT)
      TALLY_TRY(check_column_addresses(call, job->from, job->writes[w].source, "from", error));
  }
  const int64_t word = sizeof *job->numbers;
  const char *fault =
      job->capacity ? tally_check_device_array(call->context->checker, job->from->memory,
                                               job->numbers, (int)word, 1, &job->capacity, &word)
                    : NULL;
  return fault ? TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "`numbers` %s", fault) : TALLY_OK;
}

/* ---- Slots ---- */

/* The schedule's sinks are these slots, and then one for each write. */
enum { SLOT_MASK, SLOT_WORK, SLOT_VALUES };

/* Whether a write copies its source's bits, without widening them. A map needs that only for f32,
 * where widening would change a signalling NaN. */
static bool is_fetched(const tally_step_job *job, int32_t write) {
  return job->kind == TALLY_COMPACT || (job->to && job->writes[write].source != TALLY_NONE &&
                                        job->writes[write].type == TALLY_F32);
}

/* Gets the kernel a slot to overwrite, by asking for a view's numbers that it does not need. */
static int32_t own_slot(const tally_device_step *call, tally_role role, int32_t write) {
  return tally_view_operand(tally_role_view(call, role, write) - call->job->plan->ninputs);
}

static int32_t value_operand(const tally_device_step *call, int32_t write) {
  const tally_step_job *job = call->job;
  if (job->kind == TALLY_FIND_ALL) return tally_view_operand(0);
  if (job->kind == TALLY_COMPACT) return own_slot(call, TALLY_ROLE_SOURCE, 0);
  return is_fetched(job, write) ? own_slot(call, TALLY_ROLE_SOURCE, write)
                                : job->plan->outputs[write].node;
}

static bool write_pass(tally_schedule_builder *builder, const tally_plan *plan, const void *self) {
  const tally_device_step *call = self;
  const int32_t count = SLOT_VALUES + call->nwrites;
  int32_t *slots = TALLY_NEW(tally_builder_arena(builder), int32_t, count);
  int32_t **operands = TALLY_NEW(tally_builder_arena(builder), int32_t *, count);
  if (!slots || !operands) return false;
  slots[SLOT_MASK] = plan->filter;
  slots[SLOT_WORK] = call->job->kind == TALLY_MAP ? TALLY_NONE : tally_view_operand(0);
  if (call->job->kind == TALLY_FIND_ALL) slots[SLOT_WORK] = own_slot(call, TALLY_ROLE_TARGET, 0);
  for (int32_t w = 0; w < call->nwrites; w++) slots[SLOT_VALUES + w] = value_operand(call, w);
  for (int32_t i = 0; i < count; i++) operands[i] = &slots[i];
  tally_builder_sinks(builder, slots, count * (int64_t)sizeof *slots);
  return tally_builder_pass(builder, operands, count);
}

/* ---- Workspace ---- */

static int32_t source_view(const tally_device_step *call, int32_t write) {
  const tally_plan *plan = call->job->plan;
  for (int32_t i = 0; i < plan->ninputs; i++)
    if (plan->inputs[i].column == call->job->writes[write].source) return i;
  return tally_role_view(call, TALLY_ROLE_SOURCE, write);
}

/* Lists the step's own views that a batch holds: the sources of host data, and then the targets. */
static void list_packed_views(tally_device_step *call, tally_packed_view *views) {
  const tally_step_job *job = call->job;
  for (int32_t w = 0; call->host_data && job->kind == TALLY_COMPACT && w < call->nwrites; w++)
    if (source_view(call, w) >= job->plan->ninputs)
      views[call->npacked++] = (tally_packed_view){
          source_view(call, w), tally_type_size(job->writes[w].type), .sent = true};
  /* A map leaves the elements that its condition excludes alone, so they make the round trip. */
  const bool sent = job->kind == TALLY_MAP && job->plan->filter != TALLY_NONE;
  for (int32_t w = 0; call->buffered && w < call->nwrites; w++)
    views[call->npacked++] = (tally_packed_view){tally_role_view(call, TALLY_ROLE_TARGET, w),
                                                 tally_type_size(tally_write_type(call, w)), sent,
                                                 call->host_data, call->ranked};
}

/* A batch's header holds the scans, the writes, and the writes of TALLY_PHASE_DELIVER. */
static tally_status open_traversal(tally_device_step *call, tally_error *error) {
  const int64_t nwrites = call->nwrites;
  tally_packed_view *views = NULL;
  TALLY_TRY(TALLY_SCRATCH(call->context, HOST, views, 2 * nwrites, error));
  list_packed_views(call, views);
  const tally_stream_extras extras = {call->args.nscans * (int64_t)sizeof(tally_device_scan) +
                                          2 * nwrites * (int64_t)sizeof(tally_device_write),
                                      views, call->npacked};
  tally_hash variant = {call->job->kind};
  for (int32_t w = 0; w < nwrites; w++) tally_hash_add(&variant, is_fetched(call->job, w));
  const tally_traversal_request request = {
      .job = &call->loads,
      .spec = {"steps", (int64_t)variant.a, 1 + TALLY_NROLES * call->nwrites, write_pass, call},
      .hooks = tally_step_hooks(call),
      .team_words = TALLY_STEPS_WORDS,
      .extras = &extras};
  return tally_traversal_open(call->context, &request, &call->traversal, error);
}

static tally_status reserve_totals(tally_device_step *call, tally_error *error) {
  const tally_device_context *context = call->context;
  tally_traversal *traversal = &call->traversal;
  tally_steps_args *args = &call->args;
  const int64_t row = tally_max(1, args->nscans);
  traversal->teams = (int32_t)tally_device_fit(
      context->device, traversal->teams, row * (int64_t)sizeof(tally_subtotal), INT64_MAX, 16);
  TALLY_TRY(TALLY_SCRATCH(context, HOST, call->totals, row, error));
  TALLY_TRY(TALLY_SCRATCH(context, PINNED, args->exchange, traversal->teams * row, error));
  TALLY_TRY(TALLY_SCRATCH(context, DEVICE, args->carries, traversal->teams * row, error));
  if (call->job->misfit)
    return tally_misfits_reserve(context, call->nwrites, &call->misfits, error);
  if (!call->ranked) return TALLY_OK;
  const int64_t records = traversal->stream.most_records;
  TALLY_TRY(TALLY_SCRATCH(context, PINNED, args->host_counts, records, error));
  return TALLY_SCRATCH(context, DEVICE, args->counts, records, error);
}

/* ---- Scans and writes ---- */

static tally_device_scan scan_of(const tally_step_job *job, const int32_t *slots, int32_t number) {
  if (job->kind == TALLY_SCAN)
    return (tally_device_scan){job->writes[number].initial, job->writes[number].running,
                               slots[SLOT_VALUES + number]};
  const bool first = job->kind == TALLY_FIND_FIRST;
  const tally_running_kind kind = first ? TALLY_RUNNING_INTEGER_MIN : TALLY_RUNNING_INTEGER_SUM;
  return (tally_device_scan){tally_running_empty(kind), kind,
                             first ? slots[SLOT_WORK] : TALLY_NONE};
}

static void describe(tally_device_step *call) {
  const tally_step_job *job = call->job;
  const int32_t *slots = call->traversal.schedule->sinks;
  tally_steps_args *args = &call->args;
  call->scans = (tally_device_scan *)call->traversal.stream.host;
  args->scans = (const tally_device_scan *)call->traversal.stream.target;
  args->writes = (const tally_device_write *)(args->scans + args->nscans);
  args->mask = slots[SLOT_MASK];
  args->work = slots[SLOT_WORK];
  args->exclusive = call->ranked || job->exclusive;
  for (int32_t t = 0; t < args->nscans; t++) {
    call->scans[t] = scan_of(job, slots, t);
    if (call->misfits) call->scans[t].wrapped = &call->misfits[t];
  }

  tally_device_write *writes = (tally_device_write *)(call->scans + args->nscans);
  for (int32_t w = 0; w < call->nwrites; w++) {
    const tally_type type = tally_write_type(call, w);
    const int32_t slot = slots[job->kind == TALLY_SCAN ? SLOT_WORK : SLOT_VALUES + w];
    const int32_t target = tally_role_view(call, TALLY_ROLE_TARGET, w);
    writes[w] = (tally_device_write){{slot}, target, type, job->to && job->writes[w].real};
    if (call->misfits && job->writes[w].checked) {
      writes[w].misfit = &call->misfits[w];
      writes[w].limits = job->writes[w].limits;
    }
    if (is_fetched(job, w))
      writes[w].load = (tally_load){slot, source_view(call, w), tally_type_size(type)};
    writes[call->nwrites + w] = (tally_device_write){
        {slot, target, tally_type_size(type)}, tally_role_view(call, TALLY_ROLE_CALLER, w), type};
  }
}

tally_status tally_device_step_open(tally_device_step *call, const tally_device_context *context,
                                    const tally_step_job *job, tally_error *error) {
  *call = (tally_device_step){
      .context = context,
      .job = job,
      .loads = {job->plan, job->from, job->values},
      .nwrites = job->kind == TALLY_FIND_ALL ? 1 : job->nwrites,
      .ranked = job->kind == TALLY_FIND_ALL || job->kind == TALLY_COMPACT,
      .host_data = job->from->memory == TALLY_HOST,
      .buffered = job->from->memory == TALLY_HOST || (job->kind == TALLY_COMPACT && job->in_place),
      .args.nscans = job->kind == TALLY_SCAN ? job->nwrites : job->kind != TALLY_MAP};
  TALLY_TRY(open_traversal(call, error));
  if (!call->host_data) TALLY_TRY(check_view_addresses(call, error));
  TALLY_TRY(reserve_totals(call, error));
  describe(call);
  return TALLY_OK;
}
