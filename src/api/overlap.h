/* Refuses a call whose outputs share a byte with each other, or with what the call reads.
 *
 * Tables and steps each say which views they touch (api/tables/overlap.c, api/steps/overlap.c).
 * This file compares the views, words the error, and remembers the calls that have passed. */
#ifndef TALLY_API_OVERLAP_H
#define TALLY_API_OVERLAP_H

#include "api/context.h"
#include "layout/overlap/pairs.h"

/* How an error message refers to a view. */
typedef struct tally_view_name {
  char text[160];
} tally_view_name;

typedef struct tally_overlap_check tally_overlap_check;

/* What one kind of call supplies. `job` is that of the check. */
typedef struct tally_overlap_rules {
  /* Lists the job's views in `scratch` with tally_overlap_add, and compares them. */
  tally_status (*compare_views)(const tally_overlap_check *check, tally_member *scratch);
  tally_lattice (*lattice)(const void *job, const tally_member *member);
  tally_view_name (*name)(const void *job, const tally_member *member);
  /* Whether `written` is allowed to overwrite `other`. NULL if no view is. */
  bool (*is_in_place)(const void *job, const tally_member *written, const tally_member *other);
} tally_overlap_rules;

struct tally_overlap_check {
  const tally_overlap_rules *rules;
  const void *job;
  bool *in_place; /* set if some view is written in place; NULL if the job allows none */
  tally_error *error;
  /* What the job's array parameters come from. `values` has its per-call nodes set. */
  const tally_plan *plan;
  const tally_blocks *blocks;
  const tally_word *values;
};

/* Runs the check with scratch for `nviews` views, unless a recent call with the same fingerprint
 * has passed it. */
tally_status tally_overlap_run(tally_context *context, const tally_overlap_check *check,
                               tally_hash fingerprint, int64_t nviews);

/* Appends a view to a set. It refuses a written view whose own elements overlap. */
tally_status tally_overlap_add(const tally_overlap_check *check, tally_members *set,
                               tally_member member);

/* Refuses written views that overlap an array parameter. `room` is scratch for some members. */
tally_status tally_overlap_compare_arrays(const tally_overlap_check *check, tally_members written,
                                          tally_members room);

/* The search that refuses each overlapping pair, for tally_pairs_within and tally_pairs_between.
 * The first view of every pair must be a written one. */
tally_pair_search tally_overlap_search(const tally_overlap_check *check);

#endif
