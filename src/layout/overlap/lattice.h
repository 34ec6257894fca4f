/* Decides whether two strided views share a byte. The set of addresses in a view is called its
 * lattice. */
#ifndef TALLY_LAYOUT_OVERLAP_LATTICE_H
#define TALLY_LAYOUT_OVERLAP_LATTICE_H

#include "tally.h"

#include <stdbool.h>

/* One dimension of a lattice: the offsets 0, stride, ..., steps * stride. */
typedef struct tally_lattice_axis {
  uint64_t stride, steps;
} tally_lattice_axis;

/* Each element takes `size` bytes, and starts at `lowest` plus one offset from each axis. */
typedef struct tally_lattice {
  uint64_t lowest, size;
  int32_t naxes;
  tally_lattice_axis axes[TALLY_MAX_DIMS]; /* the longest stride first */
} tally_lattice;

tally_lattice tally_lattice_of(const char *data, int size, int ndims, const int64_t *extent,
                               const int64_t *strides);

/* The addresses, or their remainders, from `first` to `last`. */
typedef struct tally_interval {
  uint64_t first, last;
} tally_interval;

/* The lattice's projection: an interval that holds every byte's address modulo `modulus`, where 0
 * stands for 2^64. If the projections of two lattices are disjoint for some modulus, so are the
 * lattices. */
tally_interval tally_lattice_projection(const tally_lattice *lattice, uint64_t modulus);

/* Whether two lattices share a byte. That is NP-hard in general, so for very contrived strides the
 * search gives up with TALLY_UNDECIDED. */
typedef enum tally_verdict { TALLY_APART, TALLY_MEET, TALLY_UNDECIDED } tally_verdict;

/* The verb for an error message about two views that are not known to be apart. */
static inline const char *tally_verdict_verb(tally_verdict verdict) {
  return verdict == TALLY_MEET ? "overlaps" : "has strides too tangled to rule out overlap with";
}

tally_verdict tally_lattices_meet(const tally_lattice *a, const tally_lattice *b);

/* Whether two elements of the same lattice share a byte. */
tally_verdict tally_lattice_meets_itself(const tally_lattice *lattice);

#endif
