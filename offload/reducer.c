#include "offload/reducer.h"

#include "error.h"
#include "offload/sinks.h"

#include <string.h>

enum {
  /* Shorter strips would read less than 64 bytes of a column at a time. Slots that do not fit team
   * memory at this length go to the spill area. */
  SHORTEST_STRIP = 8,
  /* A small call shortens its strips to reach more teams, down to two elements a thread. */
  SHORTEST_SPREAD_STRIP = 64,
  /* About the size of a large GPU's L2 cache, beyond which more teams would not be faster. */
  SPILL_BYTES = 48 << 20
};

/* A call whose workspace is in place. */
typedef struct call {
  const tally_device *device;
  tally_reducer *reducer;
  const tally_job *job;
  const tally_schedule *schedule;
  tally_cut cut;
  int32_t teams;
  tally_table table;   /* for data in place */
  tally_stream stream; /* for host data */
} call;

static int64_t tile_words(int32_t nslots, int32_t strip) {
  return (int64_t)nslots * TALLY_TEAM_WARPS * strip;
}

static bool spills(int32_t nslots, int32_t strip) {
  return tile_words(nslots, strip) > TALLY_TEAM_WORDS;
}

static int32_t choose_strip(int32_t nslots, int64_t elements, int32_t teams) {
  int32_t strip = TALLY_MAX_STRIP;
  while (strip > SHORTEST_STRIP && spills(nslots, strip)) strip /= 2;
  while (strip > SHORTEST_SPREAD_STRIP && elements < (int64_t)teams * TALLY_TEAM_WARPS * strip)
    strip /= 2;
  return strip;
}

/* Reserves `each` bytes for every team, and lowers their number to keep within `allowance`. */
static tally_status reserve_for_teams(call *c, tally_buffer *buffer, int64_t each,
                                      int64_t allowance, tally_error *error) {
  c->teams = (int32_t)tally_least(c->teams, tally_most(1, allowance / each));
  return tally_buffer_reserve(c->device, buffer, TALLY_SPACE_DEVICE, c->teams * each, error);
}

static tally_status reserve_counter(const tally_device *device, tally_buffer *finished,
                                    tally_error *error) {
  const uint32_t zero = 0;
  if (finished->data) return TALLY_OK;
  TALLY_TRY(tally_buffer_reserve(device, finished, TALLY_SPACE_DEVICE, sizeof zero, error));
  const tally_status status =
      tally_device_copy_in(device, finished->data, &zero, sizeof zero, error);
  if (status) tally_buffer_free(device, finished);
  return status;
}

static tally_status reserve_results(call *c, tally_error *error) {
  tally_reducer *reducer = c->reducer;
  TALLY_TRY(reserve_counter(c->device, &reducer->finished, error));
  TALLY_TRY(tally_buffer_reserve(c->device, &reducer->outcome, TALLY_SPACE_PINNED,
                                 sizeof(tally_outcome), error));
  TALLY_TRY(tally_buffer_reserve(c->device, &reducer->state, TALLY_SPACE_HOST,
                                 c->job->plan->state_words * (int64_t)sizeof(tally_word), error));
  return reserve_for_teams(c, &reducer->partials, TALLY_TEAM_WARPS * sizeof(tally_bank),
                           tally_device_allowance(c->device, INT64_MAX, 8), error);
}

/* Everything that can run out of memory. */
static tally_status prepare(call *c, const tally_guard *guard, tally_error *error) {
  tally_reducer *reducer = c->reducer;
  c->teams = c->device->shape.teams;
  TALLY_TRY(tally_cache_schedule(c->device, &reducer->cache, c->job, &c->schedule, error));
  TALLY_TRY(reserve_results(c, error));

  const int32_t nslots = c->schedule->most_slots;
  const int32_t strip = choose_strip(nslots, c->job->blocks->elements, c->teams);
  if (spills(nslots, strip))
    TALLY_TRY(reserve_for_teams(c, &reducer->spill,
                                tile_words(nslots, strip) * (int64_t)sizeof(tally_word),
                                tally_device_allowance(c->device, SPILL_BYTES, 8), error));
  c->cut = tally_cut_blocks(c->job, strip, c->schedule->indexed);
  if (c->job->blocks->memory != TALLY_HOST)
    return tally_cache_table(c->device, &reducer->cache, guard, &c->cut, &c->table, error);
  TALLY_TRY(tally_stream_start(c->device, &reducer->stream, c->cut, &c->stream, error));
  c->cut = c->stream.cut;
  return TALLY_OK;
}

static tally_launch launch_of(const call *c, const tally_pass *pass, tally_table table) {
  const tally_reducer *reducer = c->reducer;
  const bool spilt = spills(pass->nslots, c->cut.strip);
  tally_launch launch = {
      .table = table.records,
      .nrecords = table.nrecords,
      .nstrips = table.nstrips,
      .layout = c->cut.layout,
      .strip = c->cut.strip,
      .finished = reducer->finished.data,
      .partials = reducer->partials.data,
      .spill = spilt ? reducer->spill.data : NULL,
      .outcome = reducer->outcome.data,
      .teams = (int32_t)tally_least(c->teams, tally_parts(table.nstrips, TALLY_TEAM_WARPS)),
      .threads = c->device->shape.threads,
      .general = spilt || pass->library,
  };
  tally_schedule_launch(c->schedule, pass, &launch);
  return launch;
}

/* Adds a table's elements to the job's state. */
static tally_status reduce_table(const call *c, tally_table table, tally_error *error) {
  const tally_plan *plan = c->job->plan;
  const tally_schedule *schedule = c->schedule;
  tally_statistics *statistics = &c->device->ledger->statistics;
  tally_outcome *outcome = c->reducer->outcome.data;
  tally_word *state = c->reducer->state.data;
  for (int32_t p = 0; p < schedule->npasses; p++) {
    const tally_pass *pass = &schedule->passes[p];
    const tally_launch launch = launch_of(c, pass, table);
    outcome->on_device = false;
    c->device->module->reduce(c->device->number, &launch);
    statistics->launches++;
    if (!outcome->on_device)
      return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                        "the OpenMP runtime did not run the kernel on %s", c->device->target);
    for (int32_t s = 0; s < pass->nsinks; s++)
      tally_collect_bank(plan, &schedule->sinks[pass->first_sink + s], &outcome->banks[s], state);
  }
  tally_state_merge(plan, c->job->state, state);
  statistics->teams = tally_most(statistics->teams, outcome->teams);
  statistics->threads = outcome->threads;
  return TALLY_OK;
}

static tally_status reduce_stream(call *c, tally_error *error) {
  while (tally_stream_has_more(&c->stream)) {
    tally_table table;
    TALLY_TRY(tally_stream_send(c->device, &c->stream, &table, error));
    TALLY_TRY(reduce_table(c, table, error));
  }
  return TALLY_OK;
}

tally_status tally_reducer_run(const tally_device *device, tally_reducer *reducer,
                               const tally_guard *guard, const tally_job *job, tally_error *error) {
  call c = {device, reducer, job};
  tally_error cause;
  tally_status status = prepare(&c, guard, &cause);
  if (status == TALLY_ERROR_MEMORY) {
    /* What earlier calls left behind must not be the reason. */
    tally_reducer_release(device, reducer);
    status = prepare(&c, guard, &cause);
  }
  if (status) return TALLY_FAIL(error, status, "%s", cause.message);

  tally_statistics *statistics = &device->ledger->statistics;
  statistics->teams = 0;
  statistics->tile = (int64_t)TALLY_TEAM_WARPS * c.cut.strip;
  TALLY_TRY(job->blocks->memory == TALLY_HOST ? reduce_stream(&c, error)
                                              : reduce_table(&c, c.table, error));
  statistics->passes += c.schedule->npasses;
  statistics->device_calls++;
  return TALLY_OK;
}

void tally_reducer_release(const tally_device *device, tally_reducer *reducer) {
  tally_cache_clear(device, &reducer->cache);
  tally_buffer *buffers[] = {&reducer->stream.host, &reducer->stream.device, &reducer->finished,
                             &reducer->partials,    &reducer->spill,         &reducer->outcome,
                             &reducer->state};
  for (size_t i = 0; i < sizeof buffers / sizeof(tally_buffer *); i++)
    tally_buffer_free(device, buffers[i]);
}
