/* Sorts the elements of a tile by cell, so that one thread can add all those of a cell to its
 * state, with no lock and for any primitive. It is a counting sort in team memory, and its three
 * steps have barriers between them:
 *
 *   1. count_group counts each element in its cell's bucket;
 *   2. lay_out_buckets gives each bucket a range of the sorted order;
 *   3. write_order puts each element's number there.
 *
 * A full bucket would keep its thread busy while the others wait. So it is cut into segments, and
 * all but the first get a thread and a spare state of their own. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_SORT_H
#define TALLY_OFFLOAD_KERNELS_TABLES_SORT_H

#include "offload/kernels/tables/find_cells.h"
#include "offload/kernels/warp.h"

/* Counts of a tile's elements or buckets fit 16 bits. Two share 32, so that one access serves both.
 */
enum { HALF_BITS = 16, LOW_HALF = (1 << HALF_BITS) - 1 };

/* A bucket that has elements. Its segment s is every `segments`th of them, from the sth on. */
typedef struct filled_bucket {
  _Alignas(16) int64_t cell; /* or the bucket's number, if the table is cached */
  int16_t start, end;        /* in the sorted order */
  int16_t segments;
  int16_t before_spares; /* segment s has the spare state before_spares + s, unless s is 0 */
} filled_bucket;

typedef struct sort_totals {
  uint32_t placed; /* buckets in the high half, and their elements in the low */
  int32_t spares;  /* in use */
  int32_t most_segments;
} sort_totals;

typedef struct sort_team {
  filled_bucket spares[TALLY_SPARE_STATES]; /* for each spare state in use, its bucket */
  sort_totals totals;
} sort_team;

/* The arrays that a tally_sort_layout describes. */
typedef struct sorter {
  tally_sort_layout layout;
  uint32_t *counts; /* by bucket; from step 2 on, the high half is where it starts in the order */
  int64_t *tags;    /* by bucket, if they are hashed: its cell, or NO_CELL */
  uint16_t *filled; /* the buckets that have elements */
  uint16_t *order;
} sorter;

TALLY_INLINE sorter sorter_of(const tally_keys_args *args, tally_word *words) {
  const tally_sort_layout layout = args->sort;
  return (sorter){layout, (uint32_t *)(words + layout.counts), &words[layout.tags].integer,
                  (uint16_t *)(words + layout.filled), (uint16_t *)(words + layout.order)};
}

TALLY_INLINE void empty_bucket(const sorter *sort, int32_t bucket) {
  sort->counts[bucket] = 0;
  if (sort->layout.hashed) sort->tags[bucket] = NO_CELL;
}

/* ---- Step 1 ---------------------------------------------------------------------------------- */

/* Finds or claims the cell's bucket, by linear probing. At most half of the buckets fill. */
TALLY_INLINE int32_t hashed_bucket(const sorter *sort, int64_t cell) {
  const uint32_t golden_ratio = 0x9E3779B9;
  const int32_t buckets = opaque(sort->layout.buckets);
  for (uint32_t bucket = (uint32_t)cell * golden_ratio >> (32 - floor_log2(buckets));;
       bucket = (bucket + 1) & (buckets - 1)) {
    int64_t tag = __atomic_load_n(&sort->tags[bucket], __ATOMIC_RELAXED);
    if (tag == NO_CELL)
      __atomic_compare_exchange_n(&sort->tags[bucket], &tag, cell, false, __ATOMIC_RELAXED,
                                  __ATOMIC_RELAXED);
    if (tag == NO_CELL || tag == cell) return (int32_t)bucket;
  }
}

/* The copy of a cached table that this thread's elements go to. If there are few copies, a whole
 * warp uses the same one, so that rank_group can count its elements with one atomic operation. */
TALLY_INLINE int32_t sorted_copy(int32_t copies) {
  const int32_t thread = opaque(omp_get_thread_num());
  return (opaque(copies) < TALLY_TEAM_WARPS ? thread / WARP_LANES : thread) & (copies - 1);
}

typedef struct group_numbers {
  int32_t of[GROUP];
} group_numbers;

/* A bucket is negative for NO_CELL. */
TALLY_INLINE group_numbers buckets_of(const sorter *sort, group_values cells, int32_t copies) {
  group_numbers buckets;
  EACH_IN_GROUP(k) buckets.of[k] = (int32_t)cells.of[k].integer;
  if (sort->layout.hashed) {
    EACH_IN_GROUP(k)
    if (cells.of[k].integer != NO_CELL) buckets.of[k] = hashed_bucket(sort, cells.of[k].integer);
  } else if (copies > 1) {
    const int32_t copy = sorted_copy(copies);
    EACH_IN_GROUP(k) buckets.of[k] = buckets.of[k] * copies + copy;
  }
  return buckets;
}

TALLY_INLINE int32_t next_rank(const sorter *sort, int32_t bucket) {
  return (int32_t)__atomic_fetch_add(&sort->counts[bucket], 1, __ATOMIC_RELAXED);
}

/* Returns each element's rank in its bucket. `together` says that all lanes of the warp make this
 * call.
 *
 * Atomic operations on one address are serialised, which would make equal keys slow. So lane 0
 * counts for all the lanes that follow it: those whose whole group is in the bucket of lane 0's
 * first element. */
TALLY_INLINE group_numbers rank_group(const sorter *sort, group_numbers buckets, bool together) {
  group_numbers ranks = {0};
  bool follows = false;
  if (together) {
    const int32_t first = warp_shuffle(buckets.of[0], 0);
    follows = first >= 0;
    EACH_IN_GROUP(k) follows &= buckets.of[k] == first;
    const uint32_t followers = warp_ballot(follows);
    if (followers) {
      uint32_t rank = 0;
      if (warp_lane() == 0)
        rank = __atomic_fetch_add(&sort->counts[first], GROUP * __builtin_popcount(followers),
                                  __ATOMIC_RELAXED);
      const int32_t earlier = __builtin_popcount(followers & ((1U << warp_lane()) - 1));
      const int32_t own = warp_shuffle((int32_t)rank, 0) + GROUP * earlier;
      EACH_IN_GROUP(k) ranks.of[k] = own + k;
    }
  }
  if (follows) return ranks;
  int32_t signs = 0;
  EACH_IN_GROUP(k) signs |= buckets.of[k];
  if (signs >= 0) {
    EACH_IN_GROUP(k) ranks.of[k] = next_rank(sort, buckets.of[k]);
  } else {
    EACH_IN_GROUP(k) if (buckets.of[k] >= 0) ranks.of[k] = next_rank(sort, buckets.of[k]);
  }
  return ranks;
}

/* Leaves each element's bucket and rank in its word of the slot `counted`. */
TALLY_INLINE void count_group(const sorter *sort, group_numbers buckets, bool together,
                              thread_elements mine, tally_word *counted) {
  const group_numbers ranks = rank_group(sort, buckets, together);
  TALLY_UNROLL
  for (int k = 0; k < GROUP; k += UNIT)
    if (k == 0 || group_element(mine, k) < mine.end)
      *(int32_quad *)(counted + group_element(mine, k)) =
          (int32_quad){buckets.of[k], ranks.of[k], buckets.of[k + 1], ranks.of[k + 1]};
}

/* ---- Steps 2 and 3 --------------------------------------------------------------------------- */

TALLY_INLINE filled_bucket describe_bucket(const sorter *sort, int32_t bucket) {
  const uint32_t start = sort->counts[bucket] >> HALF_BITS;
  const uint32_t count = sort->counts[bucket] & LOW_HALF;
  const uint32_t segments = ((count - 1) >> sort->layout.segment_bits) + 1;
  return (filled_bucket){sort->layout.hashed ? sort->tags[bucket] : bucket, (int16_t)start,
                         (int16_t)(start + count), (int16_t)segments};
}

TALLY_INLINE void take_spares(sort_team *team, filled_bucket full) {
  __atomic_fetch_max(&team->totals.most_segments, full.segments, __ATOMIC_RELAXED);
  const int32_t first =
      __atomic_fetch_add(&team->totals.spares, full.segments - 1, __ATOMIC_RELAXED);
  full.before_spares = (int16_t)(first - 1);
  const filled_bucket *end = team->spares + first + full.segments - 1;
  TALLY_ROLLED
  for (filled_bucket *spare = team->spares + first; spare != end; spare++)
    copy_aligned(spare, &full, sizeof full);
}

TALLY_INLINE void lay_out_buckets(const sorter *sort, sort_team *team) {
  TALLY_ROLLED
  for (int32_t b = opaque(omp_get_thread_num()); b < sort->layout.buckets;
       b += opaque(omp_get_num_threads())) {
    const uint32_t count = sort->counts[b];
    if (!count) continue;
    const uint32_t before =
        __atomic_fetch_add(&team->totals.placed, 1 << HALF_BITS | count, __ATOMIC_RELAXED);
    sort->filled[before >> HALF_BITS] = (uint16_t)b;
    sort->counts[b] = before << HALF_BITS | count;
    if (count > 1U << sort->layout.segment_bits) take_spares(team, describe_bucket(sort, b));
  }
}

TALLY_INLINE uint32_t place_of(const sorter *sort, uint32_t bucket, uint32_t rank) {
  return (sort->counts[bucket] >> HALF_BITS) + rank;
}

/* `counted` is the slot that count_group wrote, from the start of the tile. */
TALLY_INLINE void write_order(const sorter *sort, const tally_word *counted, thread_elements mine) {
  const tally_word *next = counted + mine.first;
  TALLY_ROLLED
  for (int32_t i = mine.first; i < mine.end; i += mine.step, next += mine.step) {
    const int32_quad pair = *(const int32_quad *)next;
    if ((pair[0] | pair[2]) >= 0) {
      const uint32_t places[] = {place_of(sort, pair[0], pair[1]),
                                 place_of(sort, pair[2], pair[3])};
      sort->order[places[0]] = (uint16_t)i;
      sort->order[places[1]] = (uint16_t)(i + 1);
    } else if (pair[0] >= 0) {
      sort->order[place_of(sort, pair[0], pair[1])] = (uint16_t)i;
    } else if (pair[2] >= 0) {
      sort->order[place_of(sort, pair[2], pair[3])] = (uint16_t)(i + 1);
    }
  }
}

#endif
