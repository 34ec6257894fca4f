/* Checks a step's views, reserves its workspace, and describes it to the kernel. */
#include "base/error.h"
#include "offload/calls/steps/call.h"

#include <inttypes.h>

enum {
  /* As for reductions. */
  STREAM_BYTES = 16 << 20,
  TABLE_BYTES = 1 << 20,
  /* To compact in place. An H100 should take about 100 us over this much, several times what the
   * batch's launches cost. */
  STAGING_BYTES = 128 << 20
};

/* ---- Checks ---- */

static tally_status guard_column(const tally_device_step *call, const tally_blocks *blocks,
                                 int32_t column, const char *list, tally_error *error) {
  tally_box box;
  const char *fault = tally_guard_column(call->context->guard, blocks, column, &box);
  if (!fault) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "block %" PRId64 ": column '%s' of `%s` %s",
                    box.number, blocks->schema.columns[column].name, list, fault);
}

static tally_status guard_views(const tally_device_step *call, tally_error *error) {
  const tally_step_job *job = call->job;
  TALLY_TRY(tally_guard_views(call->context->guard, &call->loads, error));
  for (int32_t w = 0; w < job->nwrites; w++) {
    TALLY_TRY(guard_column(call, job->to, w, "to", error));
    if (job->kind == TALLY_COMPACT)
      TALLY_TRY(guard_column(call, job->from, job->writes[w].source, "from", error));
  }
  const int64_t word = sizeof *job->numbers;
  const char *fault = job->capacity
                          ? tally_guard_array(call->context->guard, job->from->memory, job->numbers,
                                              (int)word, 1, &job->capacity, &word)
                          : NULL;
  return fault ? TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "`numbers` %s", fault) : TALLY_OK;
}

/* ---- Slots ---- */

/* The schedule's sinks are these slots, and then one for each write. */
enum { SLOT_MASK, SLOT_WORK, SLOT_VALUES };

/* Any other element of a map comes through a value unchanged. */
static bool is_fetched(const tally_step_job *job, int32_t write) {
  return job->kind == TALLY_COMPACT || (job->to && job->writes[write].source != TALLY_NONE &&
                                        job->writes[write].type == TALLY_F32);
}

/* Asking for the value of a view gives a slot that nothing else uses. */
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

static tally_status open_traversal(tally_device_step *call, tally_error *error) {
  tally_hash variant = {call->job->kind};
  for (int32_t w = 0; w < call->nwrites; w++) tally_hash_add(&variant, is_fetched(call->job, w));
  const tally_traversal_request request = {
      .job = &call->loads,
      .spec = {"steps", (int64_t)variant.a, 1 + TALLY_NROLES * call->nwrites, write_pass, call},
      .team_words = TALLY_STEPS_WORDS};
  TALLY_TRY(tally_traversal_prepare(call->context, &request, &call->traversal, error));
  if (call->job->kind != TALLY_MAP || call->job->plan->ndims == 1) return TALLY_OK;

  tally_record_layout *layout = &call->traversal.writer.layout;
  const int32_t words = (layout->bytes - (int32_t)sizeof(tally_record)) / (int32_t)sizeof(int64_t);
  const int32_t nviews = (words - layout->views) / layout->view_words;
  layout->values += TALLY_BLOCKING_LOOPS;
  layout->views += TALLY_BLOCKING_LOOPS;
  layout->view_words += TALLY_BLOCKING_LOOPS;
  layout->bytes += (1 + nviews) * TALLY_BLOCKING_LOOPS * (int32_t)sizeof(int64_t);
  return TALLY_OK;
}

/* ---- Workspace ---- */

static int32_t source_view(const tally_device_step *call, int32_t write) {
  const tally_plan *plan = call->job->plan;
  for (int32_t i = 0; i < plan->ninputs; i++)
    if (plan->inputs[i].column == call->job->writes[write].source) return i;
  return tally_role_view(call, TALLY_ROLE_SOURCE, write);
}

/* What each element takes in a batch. */
static int64_t element_bytes(const tally_device_step *call) {
  const bool streams = call->traversal.streams;
  int64_t bytes = streams ? call->job->plan->element_bytes : 0;
  for (int32_t w = 0; call->buffered && w < call->nwrites; w++) {
    const bool sent = streams && call->job->kind == TALLY_COMPACT &&
                      source_view(call, w) >= call->job->plan->ninputs;
    bytes += (int64_t)(1 + sent) * tally_type_size(tally_write_type(call, w));
  }
  return bytes;
}

/* A buffer may take a quarter of a workspace limit, and its records a quarter of that. There is
 * always room for one record and one element. */
static tally_status reserve_batch(tally_device_step *call, tally_error *error) {
  const tally_device *device = call->context->device;
  const tally_blocks *blocks = call->job->from;
  tally_stream_buffers *buffers = &call->context->workspace->stream;
  tally_record_writer *writer = &call->traversal.writer;
  const int64_t usual = call->traversal.streams ? STREAM_BYTES : STAGING_BYTES;
  const int64_t room =
      tally_device_allowance(device, buffers->wanted_bytes ? buffers->wanted_bytes : usual, 4);
  const int64_t pieces = blocks->count * (call->job->kind == TALLY_MAP ? TALLY_MOST_PIECES : 1);
  call->most_records =
      tally_min(pieces, tally_max(1, tally_min(room / 4, TABLE_BYTES) / writer->layout.bytes));
  call->writes_at = call->args.nscans * (int64_t)sizeof(tally_device_scan);
  call->records_at = call->writes_at + 2 * (int64_t)sizeof(tally_device_write) * call->nwrites;
  call->elements_at = call->records_at + call->most_records * writer->layout.bytes;

  /* Each column starts on a word. */
  const int64_t each = element_bytes(call);
  const int64_t padding = (call->job->plan->ninputs + 2 * (int64_t)call->nwrites) * 8;
  const int64_t fitting = each ? (room - call->elements_at - padding) / each : INT64_MAX;
  call->most_elements = tally_min(blocks->elements, tally_max(1, fitting));
  while (writer->strip > call->most_elements && blocks->elements > call->most_elements)
    writer->strip /= 2;

  const int64_t bytes = call->elements_at + padding + call->most_elements * each;
  TALLY_TRY(tally_buffer_reserve(device, &buffers->host, TALLY_SPACE_PINNED,
                                 call->traversal.streams ? bytes : call->elements_at, error));
  TALLY_TRY(tally_buffer_reserve(device, &buffers->device, TALLY_SPACE_DEVICE, bytes, error));
  call->host = buffers->host.data;
  call->device = buffers->device.data;
  return TALLY_OK;
}

static tally_status reserve_totals(tally_device_step *call, tally_error *error) {
  tally_steps_args *args = &call->args;
  const int64_t row = tally_max(1, args->nscans) * (int64_t)sizeof(tally_subtotal);
  const int64_t allowed = tally_device_allowance(call->context->device, INT64_MAX, 16) / row;
  call->traversal.teams = (int32_t)tally_min(call->traversal.teams, tally_max(1, allowed));
  const int64_t totals = call->traversal.teams * row;
  const int64_t counts = call->most_records * (int64_t)sizeof(int64_t);
  const tally_device_context *context = call->context;
  TALLY_TRY(tally_device_scratch(context, TALLY_SPACE_HOST, 0, row, &call->totals, error));
  TALLY_TRY(tally_device_scratch(context, TALLY_SPACE_PINNED, 0, totals, &args->exchange, error));
  TALLY_TRY(tally_device_scratch(context, TALLY_SPACE_DEVICE, 0, totals, &args->carries, error));
  if (call->job->misfit)
    return tally_device_scratch(context, TALLY_SPACE_PINNED, 1,
                                call->nwrites * (int64_t)sizeof *call->misfits, &call->misfits,
                                error);
  if (!call->ranked) return TALLY_OK;
  TALLY_TRY(
      tally_device_scratch(context, TALLY_SPACE_PINNED, 1, counts, &args->posted_counts, error));
  return tally_device_scratch(context, TALLY_SPACE_DEVICE, 1, counts, &args->counts, error);
}

/* ---- Tracks and writes ---- */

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
  args->scans = (const tally_device_scan *)call->device;
  args->writes = (const tally_device_write *)(call->device + call->writes_at);
  args->mask = slots[SLOT_MASK];
  args->work = slots[SLOT_WORK];
  args->exclusive = call->ranked || job->exclusive;
  for (int32_t t = 0; t < args->nscans; t++) {
    tally_call_scans(call)[t] = scan_of(job, slots, t);
    if (call->misfits) tally_call_scans(call)[t].wrapped = &call->misfits[t];
  }

  tally_device_write *writes = tally_call_writes(call);
  for (int32_t w = 0; w < call->nwrites; w++) {
    const tally_type type = tally_write_type(call, w);
    const int32_t slot = slots[job->kind == TALLY_SCAN ? SLOT_WORK : SLOT_VALUES + w];
    const int32_t target = tally_role_view(call, TALLY_ROLE_TARGET, w);
    writes[w] = (tally_device_write){{slot}, target, type, job->to && job->writes[w].real};
    if (call->misfits) call->misfits[w] = 0;
    if (call->misfits && job->writes[w].checked) {
      writes[w].misfit = &call->misfits[w];
      writes[w].limits = job->writes[w].limits;
    }
    if (is_fetched(job, w))
      writes[w].load = (tally_load){slot, source_view(call, w), tally_type_size(type)};
    writes[call->nwrites + w] = (tally_device_write){
        {slot, target, tally_type_size(type)}, tally_role_view(call, TALLY_ROLE_HOME, w), type};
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
      .buffered = job->from->memory == TALLY_HOST || (job->kind == TALLY_COMPACT && job->in_place),
      .args.nscans = job->kind == TALLY_SCAN ? job->nwrites : job->kind != TALLY_MAP};
  if (job->from->memory != TALLY_HOST) TALLY_TRY(guard_views(call, error));
  TALLY_TRY(open_traversal(call, error));
  TALLY_TRY(reserve_batch(call, error));
  TALLY_TRY(reserve_totals(call, error));
  describe(call);
  return TALLY_OK;
}
