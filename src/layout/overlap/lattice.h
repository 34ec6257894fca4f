/* The bytes of a strided view, and whether two such sets meet. */
#ifndef TALLY_LAYOUT_OVERLAP_LATTICE_H
#define TALLY_LAYOUT_OVERLAP_LATTICE_H

#include "tally.h"

#include <stdbool.h>

/* The multiples of `stride` from 0 to `steps` times it. */
typedef struct tally_rung {
  uint64_t stride, steps;
} tally_rung;

/* Each element is `size` bytes, at `lowest` plus a multiple from each rung. */
typedef struct tally_lattice {
  uint64_t lowest, size;
  int32_t nrungs;
  tally_rung rungs[TALLY_MAX_DIMS]; /* the longest stride first */
} tally_lattice;

tally_lattice tally_lattice_of(const char *data, int size, int ndims, const int64_t *extent,
                               const int64_t *strides);

/* The addresses, or their remainders, from `first` to `last`. */
typedef struct tally_interval {
  uint64_t first, last;
} tally_interval;

/* An interval that holds every byte's address modulo `modulus`, where 0 stands for 2^64. Lattices
 * that meet have shadows that meet, for any modulus. */
tally_interval tally_lattice_shadow(const tally_lattice *lattice, uint64_t modulus);

/* The question is NP-hard, so it is given up for strides that are contrived enough. */
typedef enum tally_verdict { TALLY_APART, TALLY_MEET, TALLY_UNDECIDED } tally_verdict;

/* For a message about two that are not apart. */
static inline const char *tally_verdict_verb(tally_verdict verdict) {
  return verdict == TALLY_MEET ? "overlaps" : "has strides too tangled to rule out overlap with";
}

tally_verdict tally_lattices_meet(const tally_lattice *a, const tally_lattice *b);

/* Whether two of its own elements do. */
tally_verdict tally_lattice_meets_itself(const tally_lattice *lattice);

#endif
