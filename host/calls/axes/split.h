/* Divides an axis reduction among threads, in two ways at once.
 *
 * Parts take different elements of the same cells, into tables of their own that are merged in
 * order. They decide the rounding, so they never depend on the threads. Slabs take different cells,
 * by cutting one kept dimension. That changes no bit, so there are as many as it takes to give the
 * threads equal shares. */
#ifndef TALLY_HOST_CALLS_AXES_SPLIT_H
#define TALLY_HOST_CALLS_AXES_SPLIT_H

#include "host/team/host.h"
#include "host/team/units.h"

typedef struct tally_split {
  tally_units units;
  int32_t nparts, nslabs;
  int32_t most_threads;   /* that the work is worth */
  int32_t dimension;      /* that slabs cut; it does not depend on the threads either */
  int64_t origin, extent; /* of the blocks along it, from the table's origin */
  uint32_t kept;          /* a bit for each dimension */
} tally_split;

/* Chooses all but the slabs. There must be a block. */
tally_split tally_split_parts(const tally_host *host, const tally_table_job *job);

/* Chooses the slabs for up to `nthreads` threads, and returns how many of those get any work. */
int32_t tally_split_slabs(tally_split *split, const tally_table_job *job, int32_t nthreads);

/* What one part and one slab have of a block: in each dimension, the offsets from `first` up to
 * `end`. */
typedef struct tally_portion {
  int64_t first[TALLY_MAX_DIMS], end[TALLY_MAX_DIMS];
} tally_portion;

/* Finds the portion for a slab, and for the part with the elements from `start` up to `end`. A part
 * that ends within a block cuts it along one reduced dimension. Returns false if it is empty. */
bool tally_portion_of(const tally_split *split, const tally_table_job *job,
                      const tally_block_info *block, int64_t start, int64_t end, int32_t slab,
                      tally_portion *portion);

#endif
