/* Writes the records of record.h, for data that kernels read in place. */
#ifndef TALLY_OFFLOAD_TABLE_H
#define TALLY_OFFLOAD_TABLE_H

#include "offload/device.h"

/* How a job's blocks become records. */
typedef struct tally_cut {
  const tally_job *job;
  tally_record_layout layout;
  int32_t strip;
  bool indexed; /* records have a view for each global index */
} tally_cut;

tally_cut tally_cut_blocks(const tally_job *job, int32_t strip, bool indexed);

/* The record of a whole block, whose first strip has this number. */
void tally_cut_record(const tally_cut *cut, int64_t block, int64_t first_strip,
                      tally_record *record);

/* Whether kernels can share one path between the record's columns. */
bool tally_cut_is_alike(const tally_cut *cut, const tally_record *record);

/* Records on the device. */
typedef struct tally_table {
  const void *records;
  int32_t nrecords;
  int64_t nstrips;
} tally_table;

/* A fingerprint of all that the job's records depend on. */
tally_hash tally_table_key(const tally_job *job);

/* Puts the records of all blocks in `buffer`, by way of `staging` on the host. */
tally_status tally_table_upload(const tally_device *device, const tally_cut *cut,
                                tally_buffer *staging, tally_buffer *buffer, tally_table *table,
                                tally_error *error);

#endif
