/* Turns a job's blocks into the records that kernels read (interface/record.h). Every kind of call
 * uses this one writer, and adapts it through hooks. */
#ifndef TALLY_OFFLOAD_RECORDS_WRITER_H
#define TALLY_OFFLOAD_RECORDS_WRITER_H

#include "jobs/backend.h"
#include "jobs/inputs.h"
#include "offload/interface/record.h"

/* The records that one launch goes over. Their strips are numbered consecutively from 0. */
typedef struct tally_record_list {
  const void *records; /* on the device */
  int32_t nrecords;
  int64_t nstrips;
  int64_t summary[16]; /* zero at first; `annotate` may gather facts about the records here */
} tally_record_list;

/* A rectangular part of a block, which gets a record of its own. Most blocks are one part. */
typedef struct tally_block_part {
  tally_nest nest;                /* several loops may run along one dimension */
  int64_t pitch[TALLY_MAX_DIMS];  /* per loop: how far one iteration advances its index */
  int64_t corner[TALLY_MAX_DIMS]; /* per dimension: where the part starts in the block */
  int32_t next;                   /* the number of the block's next part, or 0 after the last */
} tally_block_part;

tally_block_part tally_part_of_nest(const tally_nest *nest);

/* What one kind of call wants in its records. Every member may be zero. */
typedef struct tally_record_hooks {
  const void *self;            /* passed to the functions below */
  tally_hash key;              /* of all that they depend on, besides the plan and the blocks */
  const tally_blocks *written; /* a second list that they depend on */

  /* By default a block's loops follow the strides of the plan's inputs, except that the dimensions
   * with a bit in `kept` go outermost. `part` replaces that choice. */
  uint32_t kept;
  tally_block_part (*part)(const void *self, int64_t block, int32_t number);
  int32_t extra_parts, extra_loops; /* the most beyond one part, and one loop for each dimension */

  /* Describes one of the call's own `nviews` views: returns its value at the block's first element,
   * and sets its stride along each dimension. The value may be an address, or any other number. */
  int64_t (*view)(const void *self, int64_t block, int32_t view, int64_t *strides);
  int32_t nviews;

  /* Completes a record that covers these elements. It may fill the record's notes: `note_bytes`,
   * a multiple of 8, which are zero at first. */
  void (*annotate)(const void *self, int64_t block, tally_index_range elements,
                   tally_record *record, tally_record_list *list);
  int32_t note_bytes;
} tally_record_hooks;

typedef struct tally_record_writer {
  const tally_job *job;
  tally_record_hooks hooks;
  tally_record_layout layout;
  int32_t strip;  /* elements */
  int32_t nviews; /* the plan's inputs, then the hooks' views, then any global indices */
  bool indexed;   /* whether it has the last of these */
} tally_record_writer;

tally_record_writer tally_record_writer_of(const tally_job *job, tally_record_hooks hooks,
                                           int32_t strip, bool indexed);

/* The first strip that no record covers yet. All zero is the start of the job. */
typedef struct tally_record_cursor {
  int64_t block;
  int32_t part;
  int64_t strip;
} tally_record_cursor;

/* Writes the list's next record at `record` in host memory, and moves the cursor past it. It covers
 * the rest of the cursor's part, or as many whole strips as have at most `most` elements. Returns
 * its number of elements. If that is 0, the cursor and the list are unchanged. */
int64_t tally_record_append(const tally_record_writer *writer, tally_record_cursor *cursor,
                            int64_t most, tally_record *record, tally_record_list *list);

/* The elements that a record covers, given the number in its list of its first strip. */
tally_index_range tally_record_elements(const tally_record *record, int64_t first_strip,
                                        int32_t strip);

/* Makes one of a record's views a flat array: element e has the value `start + e * stride`. */
void tally_record_set_flat(const tally_record_writer *writer, tally_record *record, int32_t view,
                           int64_t start, int64_t stride);

/* Sets the record's `alike`. Call it after changing the view of an input. */
void tally_record_compare_inputs(const tally_record_writer *writer, tally_record *record);

/* A hash of all that the writer's records depend on. */
tally_hash tally_records_key(const tally_record_writer *writer);

#endif
