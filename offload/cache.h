/* The schedules and lists that a device holds, so that each is uploaded once. */
#ifndef TALLY_OFFLOAD_CACHE_H
#define TALLY_OFFLOAD_CACHE_H

#include "offload/records/writer.h"
#include "offload/runtime/guard.h"
#include "offload/schedule.h"

/* Enough for a time step that runs a few plans over each of several levels or species. */
enum { TALLY_CACHED = 32 };

typedef struct tally_cache_tag {
  tally_hash key;
  uint64_t last_use; /* 0 if the entry holds nothing */
} tally_cache_tag;

typedef struct tally_cached_records {
  tally_buffer buffer;
  tally_record_list list;
  /* What it was made for. The list is only compared, and may no longer exist. */
  tally_hash purpose; /* the plan, the spec and the hooks */
  uintptr_t blocks;
} tally_cached_records;

/* All zero is empty. */
typedef struct tally_cache {
  uint64_t clock;
  tally_cache_tag schedule_tags[TALLY_CACHED], record_tags[TALLY_CACHED];
  tally_schedule schedules[TALLY_CACHED];
  tally_cached_records lists[TALLY_CACHED];
  tally_buffer staging;
} tally_cache;

/* The spec's schedule of the job's plan, on the device with the job's values. */
tally_status tally_cache_schedule(const tally_device *device, tally_cache *cache,
                                  const tally_job *job, const tally_schedule_spec *spec,
                                  const tally_schedule **schedule, tally_error *error);

/* The list of the writer's blocks, which pass the guard whenever it is made. */
tally_status tally_cache_records(const tally_device *device, tally_cache *cache,
                                 const tally_guard *guard, const tally_schedule_spec *spec,
                                 const tally_record_writer *writer, tally_record_list *list,
                                 tally_error *error);

void tally_cache_clear(const tally_device *device, tally_cache *cache);

#endif
