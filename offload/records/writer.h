/* Writes the records of record.h, for data that kernels read in place. */
#ifndef TALLY_OFFLOAD_RECORDS_WRITER_H
#define TALLY_OFFLOAD_RECORDS_WRITER_H

#include "jobs/inputs.h"
#include "offload/runtime/device.h"

/* Records on the device. */
typedef struct tally_record_list {
  const void *records;
  int32_t nrecords;
  int64_t nstrips;
  int64_t totals[16]; /* zero at first, and for a hooks to keep what it likes of them */
} tally_record_list;

/* How one kind of kernel goes through the blocks. All zero takes the order of their strides. */
typedef struct tally_record_hooks {
  tally_hash key; /* of all that the functions below depend on, besides the plan and the blocks */
  const void *self;
  /* May rearrange the block's loops, which come as tally_inputs_nest leaves them. Neighbours are
   * merged afterwards if they are contiguous in every view. */
  void (*order)(const void *self, int64_t block, tally_nest *loop);
  /* One of the spec's own views: returns its value at the block's first element, and sets its
   * stride along each dimension. It may be an address, or any other number. */
  int64_t (*view)(const void *self, int64_t block, int32_t view, int64_t *strides);
  int32_t nviews;
  /* Writes the notes of a list's next record, which has the block's elements from `first` up to
   * `end`. They are zero at first, and whole words. */
  void (*annotate)(const void *self, int64_t block, int64_t first, int64_t end,
                   tally_record *record, tally_record_list *list);
  int32_t note_bytes;
} tally_record_hooks;

/* How a job's blocks become records. */
typedef struct tally_record_writer {
  const tally_job *job;
  tally_record_hooks hooks;
  tally_record_layout layout;
  int32_t strip;
  bool indexed; /* records have a view for each global index */
} tally_record_writer;

tally_record_writer tally_record_writer_of(const tally_job *job, tally_record_hooks hooks,
                                           int32_t strip, bool indexed);

/* The loops that the block's record has. */
tally_nest tally_record_nest(const tally_record_writer *writer, int64_t block);

/* The record of a whole block, whose first strip has this number. */
void tally_write_record(const tally_record_writer *writer, int64_t block, int64_t first_strip,
                        tally_record *record);

/* Its parts. The record is zero at first, but for its `strip_origin`. */
void tally_record_loops(const tally_nest *loop, int64_t elements, int32_t strip,
                        tally_record *record);
void tally_record_view(const tally_nest *loop, int64_t address, const int64_t *strides,
                       int64_t *view);

/* How many of the record's strips surely fit in this many elements, wherever they start. */
int64_t tally_record_strips_within(const tally_record *record, int32_t strip, int64_t elements);

/* Whether kernels can share one path between the record's columns. */
bool tally_record_is_alike(const tally_record_writer *writer, const tally_record *record);

/* A fingerprint of all that the writer's records depend on. */
tally_hash tally_records_key(const tally_record_writer *writer);

/* Puts the records of all blocks in `buffer`, by way of `staging` on the host. */
tally_status tally_records_upload(const tally_device *device, const tally_record_writer *writer,
                                  tally_buffer *staging, tally_buffer *buffer,
                                  tally_record_list *list, tally_error *error);

#endif
