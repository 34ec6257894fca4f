/* Two caches that replace their least recently used entry: of schedules, and of records. */
#include "offload/cache.h"

#include "base/error.h"

/* Records are uploaded in pieces of this size, whose copy takes several times its fixed cost. */
enum { STAGING_BYTES = 1 << 20 };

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

/* When a caller refills its tally_blocks, the new records take the place of the old ones. So a
 * regrid allocates only if the number of blocks has grown. */
static int list_to_replace(const tally_cache *cache, const tally_record_writer *writer,
                           tally_hash purpose) {
  for (int i = 0; i < TALLY_CACHED; i++)
    if (cache->lists[i].blocks == (uintptr_t)writer->job->blocks &&
        cache->lists[i].written == (uintptr_t)writer->hooks.written &&
        tally_hash_equal(cache->lists[i].purpose, purpose))
      return i;
  return least_recent(cache->record_tags);
}

static int64_t count_records(const tally_record_writer *writer) {
  const tally_record_hooks *hooks = &writer->hooks;
  const int64_t blocks = writer->job->blocks->count;
  int64_t count = blocks;
  for (int64_t block = 0; hooks->extra_parts && block < blocks; block++)
    for (int32_t part = 0; (part = hooks->part(hooks->self, block, part).next) != 0;) count++;
  return count;
}

static tally_status upload_records(const tally_device *device, const tally_record_writer *writer,
                                   tally_buffer *staging, tally_cached_records *entry,
                                   tally_error *error) {
  const int64_t count = count_records(writer);
  const int64_t bytes = writer->layout.bytes;
  const int64_t staged = tally_device_fit(device, count, bytes, STAGING_BYTES, 8);
  if (count > INT32_MAX)
    return TALLY_FAIL(error, TALLY_ERROR_LIMIT, "a device takes at most %d blocks in one call",
                      INT32_MAX);
  TALLY_TRY(tally_buffer_reserve(device, &entry->buffer, TALLY_SPACE_DEVICE, count * bytes, error));
  TALLY_TRY(tally_buffer_reserve(device, staging, TALLY_SPACE_HOST, staged * bytes, error));

  entry->list = (tally_record_list){entry->buffer.data};
  for (tally_record_cursor next = {0}; entry->list.nrecords < count;) {
    char *target = (char *)entry->buffer.data + entry->list.nrecords * bytes;
    const int64_t length = tally_min(staged, count - entry->list.nrecords) * bytes;
    for (int64_t at = 0; at < length; at += bytes)
      tally_record_append(writer, &next, INT64_MAX, (tally_record *)((char *)staging->data + at),
                          &entry->list);
    TALLY_TRY(tally_device_copy_in(device, target, staging->data, length, error));
  }
  return TALLY_OK;
}

tally_status tally_cache_records(const tally_device *device, tally_cache *cache,
                                 const tally_address_checker *checker,
                                 const tally_schedule_spec *spec, const tally_record_writer *writer,
                                 tally_record_list *list, tally_error *error) {
  const tally_job *job = writer->job;
  tally_hash purpose = schedule_key(job->plan, spec);
  tally_hash_add(&purpose, (int64_t)writer->hooks.key.a);
  tally_hash key = tally_records_key(writer);
  tally_hash_add(&key, (int64_t)purpose.a);
  int entry = find_key(cache->record_tags, key);
  if (entry == TALLY_NONE) {
    TALLY_TRY(tally_check_device_views(checker, job, error));
    entry = list_to_replace(cache, writer, purpose);
    tally_cached_records *made = &cache->lists[entry];
    cache->record_tags[entry].last_use = 0;
    made->purpose = purpose;
    made->blocks = (uintptr_t)job->blocks;
    made->written = (uintptr_t)writer->hooks.written;
    TALLY_TRY(upload_records(device, writer, &cache->staging, made, error));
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
