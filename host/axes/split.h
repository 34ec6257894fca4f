/* Divides an axis reduction among threads, in two ways at once.
 *
 * Parts take different elements of the same cells, into tables of their own that are merged in
 * order. They decide the rounding, so they never depend on the threads. Slabs take different cells,
 * which changes no bit, so there are as many as it takes to give the threads equal shares. */
#ifndef TALLY_HOST_AXES_SPLIT_H
#define TALLY_HOST_AXES_SPLIT_H

#include "host/division.h"
#include "host/host.h"

typedef struct tally_split {
  tally_division division;
  int32_t nparts, nslabs, nthreads;
  int32_t dimension;      /* that slabs cut; it does not depend on the threads either */
  int64_t origin, extent; /* of the blocks along it, from the table's origin */
  uint32_t kept;          /* a bit for each dimension */
} tally_split;

/* There must be a block. */
tally_split tally_split_parts(const tally_host *host, const tally_table_job *job);

/* Uses at most `nthreads`. */
void tally_split_slabs(tally_split *split, const tally_table_job *job, int32_t nthreads);

/* What one part and one slab have of a block: in each dimension, the offsets from `first` up to
 * `end`. */
typedef struct tally_portion {
  int64_t first[TALLY_MAX_DIMS], end[TALLY_MAX_DIMS];
} tally_portion;

/* The part has the elements from `start` up to `end`. Returns whether the portion has any. */
bool tally_portion_of(const tally_split *split, const tally_table_job *job, const tally_box *box,
                      int64_t start, int64_t end, int32_t slab, tally_portion *portion);

#endif
