/* The schedules and tables that a device holds, so that each is uploaded once. */
#ifndef TALLY_OFFLOAD_CACHE_H
#define TALLY_OFFLOAD_CACHE_H

#include "offload/runtime/guard.h"
#include "offload/schedule.h"
#include "offload/records/writer.h"

/* Enough for a time step that runs a few plans over each of several levels or species. */
enum { TALLY_CACHED = 32 };

typedef struct tally_cache_tag {
  tally_hash key;
  uint64_t last_use; /* 0 if the entry holds nothing */
} tally_cache_tag;

typedef struct tally_cached_table {
  tally_buffer buffer;
  tally_table table;
  /* What it was made for. The list is only compared, and may no longer exist. */
  tally_hash purpose; /* the plan, the recipe and the walk */
  uintptr_t blocks;
} tally_cached_table;

/* All zero is empty. */
typedef struct tally_cache {
  uint64_t clock;
  tally_cache_tag schedule_tags[TALLY_CACHED], table_tags[TALLY_CACHED];
  tally_schedule schedules[TALLY_CACHED];
  tally_cached_table tables[TALLY_CACHED];
  tally_buffer staging;
} tally_cache;

/* The recipe's schedule of the job's plan, on the device with the job's values. */
tally_status tally_cache_schedule(const tally_device *device, tally_cache *cache,
                                  const tally_job *job, const tally_recipe *recipe,
                                  const tally_schedule **schedule, tally_error *error);

/* The table of the cut's blocks, which pass the guard whenever it is made. */
tally_status tally_cache_table(const tally_device *device, tally_cache *cache,
                               const tally_guard *guard, const tally_recipe *recipe,
                               const tally_cut *cut, tally_table *table, tally_error *error);

void tally_cache_clear(const tally_device *device, tally_cache *cache);

#endif
