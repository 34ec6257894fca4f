/* Chooses the length of a call's strips, and puts its schedule and its records together. */
#include "offload/traversal.h"

#include "base/error.h"

enum {
  /* Shorter strips would read less than 64 bytes of a column at a time. Slots that do not fit team
   * memory at this length go to device memory. */
  SHORTEST_STRIP = 8,
  /* A small call shortens its strips to reach more teams, down to two elements a thread. */
  SHORTEST_SPREAD_STRIP = 64,
  /* About the size of a large GPU's L2 cache, beyond which more teams would not be faster. */
  GLOBAL_SLOT_BYTES = 48 << 20
};

static int64_t tile_words(int32_t nslots, int32_t strip) {
  return (int64_t)nslots * TALLY_TEAM_WARPS * strip;
}

static bool outgrows_team(const tally_traversal *traversal, int32_t nslots, int32_t strip) {
  const int64_t sinks = tile_words(traversal->element_bytes, strip) / (int64_t)sizeof(tally_word);
  return tile_words(nslots, strip) + sinks > traversal->team_words;
}

static int32_t most_slots(const tally_traversal *traversal) {
  return (int32_t)tally_max(traversal->schedule->most_slots, traversal->fewest_slots);
}

static int32_t choose_strip(const tally_traversal *traversal, int64_t elements) {
  int32_t strip = TALLY_MAX_STRIP;
  if (traversal->schedule->npasses && traversal->schedule->passes->unstaged) return strip;
  while (strip > SHORTEST_STRIP && outgrows_team(traversal, most_slots(traversal), strip))
    strip /= 2;
  while (strip > SHORTEST_SPREAD_STRIP &&
         elements < (int64_t)traversal->teams * TALLY_TEAM_WARPS * strip)
    strip /= 2;
  return strip;
}

/* Lowers the number of teams if their slots would take too much. */
static tally_status reserve_global_slots(tally_traversal *traversal, int32_t strip,
                                         tally_error *error) {
  const tally_device_context *context = traversal->context;
  const int32_t nslots = most_slots(traversal);
  if (!outgrows_team(traversal, nslots, strip)) return TALLY_OK;
  const int64_t words = tile_words(nslots, strip);
  traversal->teams = (int32_t)tally_device_fit(
      context->device, traversal->teams, words * (int64_t)sizeof(tally_word), GLOBAL_SLOT_BYTES, 8);
  return TALLY_SCRATCH(context, DEVICE, traversal->global_slots, traversal->teams * words, error);
}

static tally_status follow(tally_traversal *traversal, const tally_traversal_request *request,
                           tally_error *error) {
  const tally_device_context *context = traversal->context;
  tally_schedule_spec spec = request->spec;
  traversal->writer = context->leader->writer;
  traversal->streams = true;
  spec.nviews = traversal->writer.hooks.nviews;
  TALLY_TRY(tally_cache_schedule(context->device, &context->workspace->cache, request->job, &spec,
                                 &traversal->schedule, error));
  assert(traversal->writer.indexed || !traversal->schedule->indexed);
  return reserve_global_slots(traversal, traversal->writer.strip, error);
}

/* Its strips are short enough for any sink. The copies take far longer than the kernels anyway. */
tally_status tally_traversal_lead(const tally_device_context *context, const tally_job *job,
                                  tally_record_hooks hooks, bool indexed,
                                  tally_traversal *traversal, tally_error *error) {
  assert(job->blocks->memory == TALLY_HOST && !context->leader);
  *traversal = (tally_traversal){
      .context = context,
      .writer = tally_record_writer_of(job, hooks, SHORTEST_SPREAD_STRIP, indexed),
      .streams = true};
  return tally_stream_open(context->device, &context->workspace->stream, &traversal->writer,
                           (tally_stream_extras){0}, &traversal->stream, error);
}

tally_status tally_traversal_open(const tally_device_context *context,
                                  const tally_traversal_request *request,
                                  tally_traversal *traversal, tally_error *error) {
  const tally_device *device = context->device;
  const tally_job *job = request->job;
  const bool host_data = job->blocks->memory == TALLY_HOST;
  tally_workspace *workspace = context->workspace;
  *traversal = (tally_traversal){
      .context = context,
      .team_words = request->team_words ? request->team_words : TALLY_TEAM_WORDS,
      .element_bytes = request->element_bytes,
      .teams = request->teams ? request->teams : device->shape.teams,
      .fewest_slots = request->fewest_slots,
  };
  if (context->leader) return follow(traversal, request, error);
  TALLY_TRY(tally_cache_schedule(device, &workspace->cache, job, &request->spec,
                                 &traversal->schedule, error));
  const int32_t strip = choose_strip(traversal, job->blocks->elements);
  TALLY_TRY(reserve_global_slots(traversal, strip, error));

  tally_record_hooks hooks = request->hooks;
  hooks.nviews = request->spec.nviews;
  traversal->writer = tally_record_writer_of(job, hooks, strip, traversal->schedule->indexed);
  const int64_t records = job->blocks->count * (1 + hooks.extra_parts);
  traversal->streams =
      host_data ||
      (request->streams_records &&
       tally_device_fit(device, records, traversal->writer.layout.bytes, INT64_MAX, 4) < records);
  if (!traversal->streams)
    return tally_cache_records(device, &workspace->cache, context->checker, &request->spec,
                               &traversal->writer, &traversal->list, error);
  if (!host_data) TALLY_TRY(tally_check_device_views(context->checker, job, error));
  return tally_stream_open(device, &workspace->stream, &traversal->writer, request->extras,
                           &traversal->stream, error);
}

bool tally_traversal_has_more(const tally_traversal *traversal) {
  if (!traversal->streams) return !traversal->started;
  return tally_stream_has_more(&traversal->stream);
}

tally_status tally_traversal_advance(tally_traversal *traversal, tally_error *error) {
  traversal->started = true;
  if (!traversal->streams) return TALLY_OK;
  const tally_traversal *leader = traversal->context->leader;
  if (!leader) TALLY_TRY(tally_stream_send(&traversal->stream, error));
  traversal->list = (leader ? leader : traversal)->stream.batch.list;
  return TALLY_OK;
}

void tally_traversal_rewind(tally_traversal *traversal) {
  assert(!traversal->stream.ahead.elements);
  traversal->started = false;
  traversal->stream.next = (tally_record_cursor){0};
}

tally_pass_args tally_traversal_pass(const tally_traversal *traversal, int32_t pass) {
  const tally_schedule *schedule = traversal->schedule;
  const tally_pass *own = &schedule->passes[pass];
  const int32_t nslots = (int32_t)tally_max(own->nslots, traversal->fewest_slots);
  const bool outgrown = outgrows_team(traversal, nslots, traversal->writer.strip);
  return (tally_pass_args){
      .loads = tally_schedule_on_device(schedule, schedule->loads + own->first_load),
      .instructions =
          tally_schedule_on_device(schedule, schedule->instructions + own->first_instruction),
      .values = tally_schedule_on_device(schedule, schedule->values),
      .ncolumns = own->ncolumns,
      .nloads = own->nloads,
      .ninstructions = own->ninstructions,
      .nslots = nslots,
      .records = traversal->list.records,
      .nstrips = traversal->list.nstrips,
      .nrecords = traversal->list.nrecords,
      .layout = traversal->writer.layout,
      .strip = traversal->writer.strip,
      .global_slots = outgrown ? traversal->global_slots : NULL,
      .general = outgrown || own->library,
  };
}

int32_t tally_traversal_threads(const tally_traversal *traversal, int32_t pass, int32_t fewest) {
  const int32_t group =
      traversal->schedule->passes[pass].direct ? TALLY_DIRECT_GROUP : TALLY_USUAL_GROUP;
  return (int32_t)tally_max(TALLY_TEAM_WARPS * traversal->writer.strip / group, fewest);
}

void tally_traversal_close(const tally_traversal *traversal) {
  tally_statistics *statistics = &traversal->context->device->common->statistics;
  statistics->tile = (int64_t)TALLY_TEAM_WARPS * traversal->writer.strip;
  statistics->passes += traversal->schedule->npasses;
  statistics->device_calls++;
}
