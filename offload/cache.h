/* Keeps recent schedules and lists of records on the device, so a repeated call uploads nothing. */
#ifndef TALLY_OFFLOAD_CACHE_H
#define TALLY_OFFLOAD_CACHE_H

#include "offload/records/writer.h"
#include "offload/runtime/addresses.h"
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
  tally_hash purpose;        /* the plan and the kind of call that they were written for */
  uintptr_t blocks, written; /* the addresses of their tally_blocks, which may no longer exist */
} tally_cached_records;

/* All zero is empty. */
typedef struct tally_cache {
  uint64_t clock;
  tally_cache_tag schedule_tags[TALLY_CACHED], record_tags[TALLY_CACHED];
  tally_schedule schedules[TALLY_CACHED];
  tally_cached_records lists[TALLY_CACHED];
  tally_buffer staging; /* records on their way to the device */
} tally_cache;

/* Finds or builds a schedule of the job's plan, and gives the device the job's parameters. */
tally_status tally_cache_schedule(const tally_device *device, tally_cache *cache,
                                  const tally_job *job, const tally_schedule_spec *spec,
                                  const tally_schedule **schedule, tally_error *error);

/* Finds or uploads the records of all the writer's blocks, which kernels can read in place. The
 * checker checks their views before each upload. */
tally_status tally_cache_records(const tally_device *device, tally_cache *cache,
                                 const tally_address_checker *checker,
                                 const tally_schedule_spec *spec, const tally_record_writer *writer,
                                 tally_record_list *list, tally_error *error);

void tally_cache_clear(const tally_device *device, tally_cache *cache);

#endif
