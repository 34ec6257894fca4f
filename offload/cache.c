#include "offload/cache.h"

#include "base/error.h"

static int find_key(const tally_cache_tag *tags, tally_hash key) {
  for (int i = 0; i < TALLY_CACHED; i++)
    if (tags[i].last_use && tally_hash_equal(tags[i].key, key)) return i;
  return TALLY_NONE;
}

static int least_recent(const tally_cache_tag *tags) {
  int oldest = 0;
  for (int i = 1; i < TALLY_CACHED; i++)
    if (tags[i].last_use < tags[oldest].last_use) oldest = i;
  return oldest;
}

static tally_hash schedule_key(const tally_plan *plan, const tally_schedule_spec *spec) {
  tally_hash key = plan->identity;
  tally_hash_text(&key, spec->name);
  tally_hash_add(&key, spec->variant);
  tally_hash_add(&key, spec->nviews);
  return key;
}

tally_status tally_cache_schedule(const tally_device *device, tally_cache *cache,
                                  const tally_job *job, const tally_schedule_spec *spec,
                                  const tally_schedule **schedule, tally_error *error) {
  const tally_hash key = schedule_key(job->plan, spec);
  int entry = find_key(cache->schedule_tags, key);
  if (entry == TALLY_NONE) {
    entry = least_recent(cache->schedule_tags);
    cache->schedule_tags[entry].last_use = 0;
    TALLY_TRY(tally_schedule_build(device, job->plan, spec, &cache->schedules[entry], error));
  }
  cache->schedule_tags[entry] = (tally_cache_tag){key, ++cache->clock};
  *schedule = &cache->schedules[entry];
  return tally_schedule_upload(device, &cache->schedules[entry], job->values, error);
}

/* A list that has been refilled takes the place of its old list, so a regrid allocates only if the
 * list has grown. */
static int list_to_replace(const tally_cache *cache, const tally_job *job, tally_hash purpose) {
  for (int i = 0; i < TALLY_CACHED; i++)
    if (cache->lists[i].blocks == (uintptr_t)job->blocks &&
        tally_hash_equal(cache->lists[i].purpose, purpose))
      return i;
  return least_recent(cache->record_tags);
}

tally_status tally_cache_records(const tally_device *device, tally_cache *cache,
                                 const tally_guard *guard, const tally_schedule_spec *spec,
                                 const tally_record_writer *writer, tally_record_list *list,
                                 tally_error *error) {
  const tally_job *job = writer->job;
  tally_hash purpose = schedule_key(job->plan, spec);
  tally_hash_add(&purpose, (int64_t)writer->hooks.key.a);
  tally_hash key = tally_records_key(writer);
  tally_hash_add(&key, (int64_t)purpose.a);
  int entry = find_key(cache->record_tags, key);
  if (entry == TALLY_NONE) {
    TALLY_TRY(tally_guard_views(guard, job, error));
    entry = list_to_replace(cache, job, purpose);
    tally_cached_records *made = &cache->lists[entry];
    cache->record_tags[entry].last_use = 0;
    made->purpose = purpose;
    made->blocks = (uintptr_t)job->blocks;
    TALLY_TRY(
        tally_records_upload(device, writer, &cache->staging, &made->buffer, &made->list, error));
  }
  cache->record_tags[entry] = (tally_cache_tag){key, ++cache->clock};
  *list = cache->lists[entry].list;
  return TALLY_OK;
}

void tally_cache_clear(const tally_device *device, tally_cache *cache) {
  for (int i = 0; i < TALLY_CACHED; i++) {
    tally_schedule_free(device, &cache->schedules[i]);
    tally_buffer_free(device, &cache->lists[i].buffer);
  }
  tally_buffer_free(device, &cache->staging);
  *cache = (tally_cache){0};
}
