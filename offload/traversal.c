#include "offload/traversal.h"

#include "base/error.h"

enum {
  /* Shorter strips would read less than 64 bytes of a column at a time. Slots that do not fit team
   * memory at this length go to the spill area. */
  SHORTEST_STRIP = 8,
  /* A small call shortens its strips to reach more teams, down to two elements a thread. */
  SHORTEST_SPREAD_STRIP = 64,
  /* About the size of a large GPU's L2 cache, beyond which more teams would not be faster. */
  SPILL_BYTES = 48 << 20
};

static int64_t tile_words(int32_t nslots, int32_t strip) {
  return (int64_t)nslots * TALLY_TEAM_WARPS * strip;
}

static bool spills(const tally_feeder *feeder, int32_t nslots, int32_t strip) {
  return tile_words(nslots, strip) > feeder->team_words;
}

static int32_t choose_strip(const tally_feeder *feeder, int64_t elements) {
  int32_t strip = TALLY_MAX_STRIP;
  while (strip > SHORTEST_STRIP && spills(feeder, feeder->schedule->most_slots, strip)) strip /= 2;
  while (strip > SHORTEST_SPREAD_STRIP &&
         elements < (int64_t)feeder->teams * TALLY_TEAM_WARPS * strip)
    strip /= 2;
  return strip;
}

/* Lowers the number of teams to keep within an allowance. */
static tally_status reserve_spill(tally_feeder *feeder, int32_t strip, tally_error *error) {
  const tally_site *site = feeder->site;
  const int32_t nslots = feeder->schedule->most_slots;
  if (!spills(feeder, nslots, strip)) return TALLY_OK;
  const int64_t each = tile_words(nslots, strip) * (int64_t)sizeof(tally_word);
  const int64_t allowance = tally_device_allowance(site->device, SPILL_BYTES, 8);
  feeder->teams = (int32_t)tally_min(feeder->teams, tally_max(1, allowance / each));
  return tally_buffer_reserve(site->device, &site->workspace->spill, TALLY_SPACE_DEVICE,
                              feeder->teams * each, error);
}

tally_status tally_feeder_prepare(const tally_site *site, const tally_feeder_request *request,
                                  tally_feeder *feeder, tally_error *error) {
  const tally_device *device = site->device;
  const tally_job *job = request->job;
  tally_workspace *workspace = site->workspace;
  *feeder = (tally_feeder){
      .site = site,
      .team_words = request->team_words ? request->team_words : TALLY_TEAM_WORDS,
      .teams = request->teams ? request->teams : device->shape.teams,
      .streams = job->blocks->memory == TALLY_HOST,
  };
  device->ledger->statistics.teams = 0;
  TALLY_TRY(tally_site_reserve_envelope(site, error));
  TALLY_TRY(tally_cache_schedule(device, &workspace->cache, job, &request->recipe,
                                 &feeder->schedule, error));
  const int32_t strip = choose_strip(feeder, job->blocks->elements);
  TALLY_TRY(reserve_spill(feeder, strip, error));

  tally_walk walk = request->walk;
  walk.nviews = request->recipe.nviews;
  feeder->cut = tally_cut_blocks(job, walk, strip, feeder->schedule->indexed);
  return TALLY_OK;
}

tally_status tally_feeder_open(const tally_site *site, const tally_feeder_request *request,
                               tally_feeder *feeder, tally_error *error) {
  const tally_device *device = site->device;
  tally_workspace *workspace = site->workspace;
  TALLY_TRY(tally_feeder_prepare(site, request, feeder, error));
  if (!feeder->streams)
    return tally_cache_table(device, &workspace->cache, site->guard, &request->recipe, &feeder->cut,
                             &feeder->table, error);
  TALLY_TRY(tally_stream_start(device, &workspace->stream, feeder->cut, &feeder->stream, error));
  feeder->cut = feeder->stream.cut;
  return TALLY_OK;
}

bool tally_feeder_has_more(const tally_feeder *feeder) {
  return feeder->streams ? tally_stream_has_more(&feeder->stream) : !feeder->started;
}

tally_status tally_feeder_advance(tally_feeder *feeder, tally_error *error) {
  feeder->started = true;
  if (!feeder->streams) return TALLY_OK;
  return tally_stream_send(feeder->site->device, &feeder->stream, &feeder->table, error);
}

void tally_feeder_rewind(tally_feeder *feeder) {
  feeder->started = false;
  feeder->stream.block = feeder->stream.strip = 0;
}

tally_source tally_feeder_source(const tally_feeder *feeder, int32_t pass) {
  const tally_schedule *schedule = feeder->schedule;
  const tally_pass *own = &schedule->passes[pass];
  const bool spilt = spills(feeder, own->nslots, feeder->cut.strip);
  return (tally_source){
      .loads = tally_schedule_on_device(schedule, schedule->loads + own->first_load),
      .steps = tally_schedule_on_device(schedule, schedule->steps + own->first_step),
      .values = tally_schedule_on_device(schedule, schedule->values),
      .ncolumns = own->ncolumns,
      .nloads = own->nloads,
      .nsteps = own->nsteps,
      .nslots = own->nslots,
      .table = feeder->table.records,
      .nstrips = feeder->table.nstrips,
      .nrecords = feeder->table.nrecords,
      .layout = feeder->cut.layout,
      .strip = feeder->cut.strip,
      .spill = spilt ? feeder->site->workspace->spill.data : NULL,
      .general = spilt || own->library,
  };
}

void tally_feeder_close(const tally_feeder *feeder) {
  tally_statistics *statistics = &feeder->site->device->ledger->statistics;
  statistics->tile = (int64_t)TALLY_TEAM_WARPS * feeder->cut.strip;
  statistics->passes += feeder->schedule->npasses;
  statistics->device_calls++;
}
