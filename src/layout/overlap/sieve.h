/* Finds, among many views, the few pairs that could share a byte.
 *
 * Boxes cut from one array have tangled ranges of addresses, but modulo one of the array's strides
 * their addresses tell them apart in the dimensions below it. So sets of views are halved, as in a
 * k-d tree, by whichever modulus separates them best, and views are dropped from a comparison when
 * their shadow misses that of the other set. */
#ifndef TALLY_LAYOUT_OVERLAP_SIEVE_H
#define TALLY_LAYOUT_OVERLAP_SIEVE_H

#include "layout/overlap/lattice.h"

typedef struct tally_member {
  tally_interval addresses;
  tally_interval shadow; /* the last that was asked for, which is usually wanted again */
  uint64_t modulus;      /* of that; 0 at first */
  int64_t record;        /* the rest is the caller's */
  int32_t column;
  bool written;
} tally_member;

typedef struct tally_members {
  tally_member *list;
  int64_t count;
} tally_members;

typedef struct tally_sieve {
  tally_lattice (*lattice)(const void *user, const tally_member *member);
  /* A failure ends the search. */
  tally_status (*judge)(const void *user, const tally_member *a, const tally_member *b);
  const void *user;
} tally_sieve;

/* Judge every pair that may meet: within one set, or with `a` from one and `b` from another. They
 * reorder the members. */
tally_status tally_sieve_within(const tally_sieve *sieve, tally_members set);
tally_status tally_sieve_between(const tally_sieve *sieve, tally_members a, tally_members b);

#endif
