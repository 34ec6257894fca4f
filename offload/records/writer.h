/* Writes the records of record.h, for data that kernels read in place. */
#ifndef TALLY_OFFLOAD_RECORDS_WRITER_H
#define TALLY_OFFLOAD_RECORDS_WRITER_H

#include "jobs/inputs.h"
#include "offload/runtime/device.h"

/* Records on the device. */
typedef struct tally_table {
  const void *records;
  int32_t nrecords;
  int64_t nstrips;
  int64_t totals[16]; /* zero at first, and for a walk to keep what it likes of them */
} tally_table;

/* How one kind of kernel goes through the blocks. All zero takes the order of their strides. */
typedef struct tally_walk {
  tally_hash key; /* of all that the functions below depend on, besides the plan and the blocks */
  const void *self;
  /* May rearrange the block's loops, which come as tally_inputs_nest leaves them. Neighbours are
   * merged afterwards if they are contiguous in every view. */
  void (*order)(const void *self, int64_t block, tally_nest *loop);
  /* One of the recipe's own views: returns its value at the block's first element, and sets its
   * stride along each dimension. It may be an address, or any other number. */
  int64_t (*view)(const void *self, int64_t block, int32_t view, int64_t *strides);
  int32_t nviews;
  /* Writes the notes of a table's next record, which has the block's elements from `first` up to
   * `end`. They are zero at first, and whole words. */
  void (*annotate)(const void *self, int64_t block, int64_t first, int64_t end,
                   tally_record *record, tally_table *table);
  int32_t note_bytes;
} tally_walk;

/* How a job's blocks become records. */
typedef struct tally_cut {
  const tally_job *job;
  tally_walk walk;
  tally_record_layout layout;
  int32_t strip;
  bool indexed; /* records have a view for each global index */
} tally_cut;

tally_cut tally_cut_blocks(const tally_job *job, tally_walk walk, int32_t strip, bool indexed);

/* The loops that the block's record has. */
tally_nest tally_cut_loops(const tally_cut *cut, int64_t block);

/* The record of a whole block, whose first strip has this number. */
void tally_cut_record(const tally_cut *cut, int64_t block, int64_t first_strip,
                      tally_record *record);

/* Its parts. The record is zero at first, but for its `strip_origin`. */
void tally_record_loops(const tally_nest *loop, int64_t elements, int32_t strip,
                        tally_record *record);
void tally_record_view(const tally_nest *loop, int64_t address, const int64_t *strides,
                       int64_t *view);

/* How many of the record's strips surely fit in this many elements, wherever they start. */
int64_t tally_record_strips_within(const tally_record *record, int32_t strip, int64_t elements);

/* Whether kernels can share one path between the record's columns. */
bool tally_cut_is_alike(const tally_cut *cut, const tally_record *record);

/* A fingerprint of all that the cut's records depend on. */
tally_hash tally_table_key(const tally_cut *cut);

/* Puts the records of all blocks in `buffer`, by way of `staging` on the host. */
tally_status tally_table_upload(const tally_device *device, const tally_cut *cut,
                                tally_buffer *staging, tally_buffer *buffer, tally_table *table,
                                tally_error *error);

#endif
