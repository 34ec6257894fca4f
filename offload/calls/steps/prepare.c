/* Checks a step's views, reserves its workspace, and describes it to the kernel. */
#include "base/error.h"
#include "offload/calls/steps/call.h"

#include <inttypes.h>
#include <string.h>

/* ---- Checks ---- */

static tally_status check_column_addresses(const tally_device_step *call,
                                           const tally_blocks *blocks, int32_t column,
                                           const char *list, tally_error *error) {
  tally_block_info info;
  const char *fault = tally_check_device_column(call->context->checker, blocks, column, &info);
  if (!fault) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "block %" PRId64 ": column '%s' of `%s` %s",
                    info.number, blocks->schema.columns[column].name, list, fault);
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

/* ---- Scans and writes ---- */

/* Whether a write copies its source's bits, without widening them. A map needs that only for f32,
 * where widening would change a signalling NaN. */
static bool is_fetched(const tally_step_job *job, int32_t write) {
  return job->kind == TALLY_COMPACT ||
         (job->kind == TALLY_MAP && job->writes[write].source != TALLY_NONE &&
          job->writes[write].type == TALLY_F32);
}

static int32_t source_view(const tally_device_step *call, int32_t write) {
  const tally_plan *plan = call->job->plan;
  for (int32_t i = 0; i < plan->ninputs; i++)
    if (plan->inputs[i].column == call->job->writes[write].source && !plan->inputs[i].shifted)
      return i;
  return tally_role_view(call, TALLY_ROLE_SOURCE, write);
}

/* Gets the kernel a slot to overwrite, by asking for a view's numbers that it does not need. */
static int32_t own_slot(const tally_device_step *call, int32_t write) {
  return tally_view_operand(tally_role_view(call, TALLY_ROLE_SOURCE, write) -
                            call->job->plan->ninputs);
}

/* A scan overwrites its values, unless a later one still needs them. */
static int32_t work_operand(const tally_device_step *call, int32_t write) {
  const tally_plan *plan = call->job->plan;
  const int32_t node = plan->outputs[write].node;
  for (int32_t later = write + 1; later < call->nwrites; later++)
    if (node == plan->filter || node == plan->outputs[later].node) return own_slot(call, 0);
  return TALLY_NONE;
}

/* Asks for the condition and for the values of a map or a scan. Each becomes its slot. */
static bool place_operands(const tally_device_step *call, tally_schedule_builder *builder,
                           tally_device_scan *scans, tally_device_write *writes, int32_t *mask) {
  const tally_step_job *job = call->job;
  int32_t **operands = TALLY_NEW(tally_builder_arena(builder), int32_t *, 1 + 2 * call->nwrites);
  if (!operands) return false;
  int32_t count = 0;
  *(operands[count++] = mask) = job->plan->filter;
  for (int32_t w = 0; job->kind == TALLY_MAP && w < call->nwrites; w++)
    *(operands[count++] = &writes[w].load.slot) =
        is_fetched(job, w) ? own_slot(call, w) : job->plan->outputs[w].node;
  for (int32_t w = 0; job->kind == TALLY_SCAN && w < call->nwrites; w++) {
    *(operands[count++] = &scans[w].values) = job->plan->outputs[w].node;
    *(operands[count++] = &scans[w].work) = work_operand(call, w);
  }
  return tally_builder_pass(builder, operands, count);
}

static void describe_scan(const tally_step_job *job, int32_t number, int32_t mask,
                          tally_device_scan *scan) {
  if (job->kind == TALLY_SCAN) {
    scan->initial = job->writes[number].initial;
    scan->kind = job->writes[number].running;
    if (scan->work == TALLY_NONE) scan->work = scan->values;
    return;
  }
  scan->kind =
      job->kind == TALLY_FIND_FIRST ? TALLY_RUNNING_INTEGER_MIN : TALLY_RUNNING_INTEGER_SUM;
  scan->values = scan->work = mask;
}

/* All of a write but its slot. */
static tally_device_write write_of(const tally_device_step *call, int32_t number) {
  const tally_step_job *job = call->job;
  tally_device_write write = {.view = tally_role_view(call, TALLY_ROLE_TARGET, number),
                              .type = tally_write_type(call, number),
                              .real = job->to && job->writes[number].real,
                              .checked = job->misfit && job->writes[number].checked};
  if (write.checked) write.limits = job->writes[number].limits;
  if (is_fetched(job, number))
    write.load = (tally_load){0, source_view(call, number), tally_type_size(write.type)};
  return write;
}

static int64_t writes_offset(const tally_device_step *call) {
  return call->args.nscans * (int64_t)sizeof(tally_device_scan);
}

/* The sinks end with the condition's slot. */
static int64_t mask_offset(const tally_device_step *call) {
  return writes_offset(call) + call->nwrites * (int64_t)sizeof(tally_device_write);
}

static bool write_pass(tally_schedule_builder *builder, const tally_plan *plan, const void *self) {
  (void)plan;
  const tally_device_step *call = self;
  const tally_step_job *job = call->job;
  const int64_t bytes = mask_offset(call) + (int64_t)sizeof(int32_t);
  tally_device_scan *scans = TALLY_NEW(tally_builder_arena(builder), tally_device_scan,
                                       tally_ceil_div(bytes, sizeof *scans));
  if (!scans) return false;
  tally_device_write *writes = (tally_device_write *)((char *)scans + writes_offset(call));
  int32_t *mask = (int32_t *)((char *)scans + mask_offset(call));
  tally_builder_sinks(builder, scans, bytes);
  for (int32_t w = 0; w < call->nwrites; w++) writes[w] = write_of(call, w);
  if (!place_operands(call, builder, scans, writes, mask)) return false;
  for (int32_t s = 0; s < call->args.nscans; s++) describe_scan(job, s, *mask, &scans[s]);
  for (int32_t w = 0; w < call->nwrites; w++) {
    if (job->kind == TALLY_SCAN) writes[w].load.slot = scans[w].work;
    /* Once the condition is known, every other slot is free for the columns. */
    if (job->kind == TALLY_COMPACT) writes[w].load.slot = w + (w >= *mask);
  }
  return true;
}

/* A hash of all that the sinks depend on, besides the plan and the scans' initial values. */
static int64_t variant_of(const tally_device_step *call) {
  const tally_step_job *job = call->job;
  tally_hash variant = {job->kind};
  for (int32_t w = 0; job->to && w < call->nwrites; w++) {
    const tally_device_write write = write_of(call, w);
    const int64_t facts[] = {write.load.view,      write.load.size,       write.type,
                             write.real,           write.checked,         write.limits.lowest,
                             write.limits.highest, write.limits.identity, job->writes[w].running,
                             job->writes[w].source};
    for (size_t f = 0; f < sizeof facts / sizeof *facts; f++) tally_hash_add(&variant, facts[f]);
  }
  return (int64_t)variant.a;
}

/* A scan that starts from another value keeps its schedule and its records. */
static tally_status upload_initial_values(const tally_device_step *call, tally_error *error) {
  const tally_schedule *schedule = call->traversal.schedule;
  tally_device_scan *scans = schedule->sinks;
  for (int32_t s = 0; s < call->args.nscans; s++) {
    const tally_running *initial = &call->job->writes[s].initial;
    if (memcmp(&scans[s].initial, initial, sizeof *initial) == 0) continue;
    TALLY_TRY(tally_device_copy_in(call->context->device,
                                   tally_schedule_on_device(schedule, &scans[s].initial), initial,
                                   sizeof *initial, error));
    scans[s].initial = *initial;
  }
  return TALLY_OK;
}

/* ---- The call ---- */

/* Lists the step's own views that a batch of host data holds: the sources, and then the targets. */
static void list_packed_views(tally_device_step *call, tally_packed_view *views) {
  const tally_step_job *job = call->job;
  for (int32_t w = 0; job->kind == TALLY_COMPACT && w < call->nwrites; w++)
    if (source_view(call, w) >= job->plan->ninputs)
      views[call->npacked++] = (tally_packed_view){
          source_view(call, w), tally_type_size(job->writes[w].type), .sent = true};
  /* A map leaves the elements that its condition excludes alone, so they make the round trip. */
  const bool sent = job->kind == TALLY_MAP && job->plan->filter != TALLY_NONE;
  for (int32_t w = 0; w < call->nwrites; w++)
    views[call->npacked++] =
        (tally_packed_view){tally_role_view(call, TALLY_ROLE_TARGET, w),
                            tally_type_size(tally_write_type(call, w)), sent, true, call->ranked};
}

static tally_status open_traversal(tally_device_step *call, tally_error *error) {
  tally_packed_view *views = NULL;
  TALLY_TRY(TALLY_SCRATCH(call->context, HOST, views, 2 * (int64_t)call->nwrites, error));
  if (call->host_data) list_packed_views(call, views);
  const tally_traversal_request request = {
      .job = &call->loads,
      .spec = {"steps", variant_of(call), 1 + TALLY_NROLES * call->nwrites, write_pass, call},
      .hooks = tally_step_hooks(call),
      .team_words = TALLY_STEPS_WORDS,
      .fewest_slots = call->job->kind == TALLY_COMPACT ? 1 + call->nwrites : 0,
      .extras = {views, call->npacked},
      .streams_records = true};
  return tally_traversal_open(call->context, &request, &call->traversal, error);
}

static void set_arguments(tally_device_step *call) {
  static const tally_scan_use uses[] = {[TALLY_SCAN] = TALLY_USE_TOTALS,
                                        [TALLY_FIND_FIRST] = TALLY_USE_SEARCH,
                                        [TALLY_FIND_ALL] = TALLY_USE_NUMBERS,
                                        [TALLY_COMPACT] = TALLY_USE_COPIES};
  const tally_step_job *job = call->job;
  const tally_schedule *schedule = call->traversal.schedule;
  const char *sinks = schedule->sinks;
  tally_scan_args *args = &call->args;
  args->step.writes = tally_schedule_on_device(schedule, sinks + writes_offset(call));
  args->step.mask = *(const int32_t *)(sinks + mask_offset(call));
  args->scans = tally_schedule_on_device(schedule, sinks);
  args->use = uses[job->kind];
  args->exclusive = job->exclusive;
  args->number_view = job->plan->ninputs;
  args->numbers = call->host_data ? 0 : (uintptr_t)job->numbers;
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
      .args = {.nscans = job->kind == TALLY_SCAN ? job->nwrites : job->kind != TALLY_MAP,
               .band = tally_step_band(job)}};
  TALLY_TRY(open_traversal(call, error));
  if (!call->host_data) TALLY_TRY(check_view_addresses(call, error));
  set_arguments(call);
  if (job->misfit)
    TALLY_TRY(tally_misfits_reserve(context, call->nwrites, &call->args.step.misfits, error));
  if (job->kind == TALLY_SCAN) TALLY_TRY(upload_initial_values(call, error));
  return job->kind == TALLY_MAP ? TALLY_OK : tally_scan_reserve(call, error);
}
