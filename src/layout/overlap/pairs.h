/* Finds, among many views, the few pairs that could share a byte, without comparing all pairs.
 *
 * Boxes cut from one array have interleaved ranges of addresses. But modulo one of the array's
 * strides, such as the length of a row, the addresses of boxes that lie side by side are disjoint.
 * So a set of views is halved, as in a k-d tree, by whichever modulus separates it best. A view is
 * dropped from a comparison when its projection (lattice.h) misses that of the whole other set. */
#ifndef TALLY_LAYOUT_OVERLAP_PAIRS_H
#define TALLY_LAYOUT_OVERLAP_PAIRS_H

#include "layout/overlap/lattice.h"

/* One view in a set. */
typedef struct tally_member {
  tally_interval addresses;
  tally_interval projection; /* the projection that was last computed, as a cache */
  uint64_t modulus;          /* the modulus of that projection; 0 at first */
  int64_t record;            /* from here on, the caller's way to identify the view */
  int32_t column;
  bool written;
} tally_member;

typedef struct tally_members {
  tally_member *list;
  int64_t count;
} tally_members;

typedef struct tally_pair_search {
  tally_lattice (*lattice)(const void *user, const tally_member *member);
  /* The exact test of one pair. A failure ends the search. */
  tally_status (*compare)(const void *user, const tally_member *a, const tally_member *b);
  const void *user;
} tally_pair_search;

/* These call `compare` for every pair that may overlap: within one set, or with `a` from one set
 * and `b` from another. They reorder the members. */
tally_status tally_pairs_within(const tally_pair_search *search, tally_members set);
tally_status tally_pairs_between(const tally_pair_search *search, tally_members a, tally_members b);

#endif
