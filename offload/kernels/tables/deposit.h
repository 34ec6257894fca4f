/* Sums by spread keys in one pass. A thread takes one element at a time, and adds its share to each
 * of the spline's cells atomically. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_DEPOSIT_H
#define TALLY_OFFLOAD_KERNELS_TABLES_DEPOSIT_H

#include "offload/kernels/tables/atomic.h"

/* Where the spline of element i starts along a key, as in language/spread.c. It is NaN if the
 * element has no share in any cell. */
TALLY_INLINE double deposit_start(const tally_spread_key *key, tile slots, int32_t i) {
  double x = tile_slot(slots, key->slot)[i].real;
  const tally_ends ends = key->ends;
  if (ends == TALLY_ENDS_WRAP && (x < key->lo || x >= key->hi))
    x = tally_wrap_between(x, key->lo, key->hi);
  const double start = (x - key->lo) * key->per_unit + tally_deposit_shift(key->order);
  const double least = -key->order, limit = key->bins;
  if (!(start < least || start >= limit)) return start;
  return tally_ends_drop(ends) ? __builtin_nan("") : start < least ? least : limit;
}

/* Whether no spread key drops element i. */
TALLY_INLINE bool reaches_table(const tally_keys_args *args, tile slots, int32_t i) {
  bool reaches = true;
  TALLY_ROLLED
  for (int k = 0; k < TALLY_MOST_SPREAD_KEYS && args->spread[k].order; k++)
    reaches &= !__builtin_isnan(deposit_start(&args->spread[k], slots, i));
  return reaches;
}

/* An element's spline along one key; see ops/splines.h. `t` is NaN if the key drops it. */
typedef struct spread_place {
  int32_t first;
  double t;
} spread_place;

TALLY_INLINE spread_place place_deposit(const tally_spread_key *key, tile slots, int32_t i) {
  if (!key->order) return (spread_place){0};
  const double start = deposit_start(key, slots, i);
  if (__builtin_isnan(start)) return (spread_place){0, start};
  const double first = __builtin_floor(start);
  return (spread_place){(int32_t)first, start - first};
}

/* One of its points. `offset` counts cells from where the key is 0, and is negative if the point is
 * dropped. */
typedef struct spread_point {
  int32_t offset;
  double weight;
} spread_point;

TALLY_INLINE spread_point point_of(const tally_spread_key *key, spread_place place, int k) {
  if (!key->order) return (spread_point){0, 1};
  return (spread_point){tally_deposit_cell(key->ends, key->bins, place.first + k) * key->pitch,
                        tally_spline_weight(key->order, k, place.t)};
}

/* The points along the fastest key, which serve every row. */
typedef struct spread_row {
  spread_point points[TALLY_MAX_SPLINE_ORDER + 1];
} spread_row;

TALLY_INLINE spread_row row_of(const tally_spread_key *key, spread_place place) {
  spread_row row;
  TALLY_UNROLL
  for (int k = 0; k <= TALLY_MAX_SPLINE_ORDER; k++)
    row.points[k] = k <= key->order ? point_of(key, place, k) : (spread_point){-1};
  return row;
}

/* Adds one element's value to one sum. `table` starts at the cell whose spread keys are 0. */
TALLY_INLINE void deposit_value(const tally_spread_key *keys, spread_row row, spread_place middle,
                                spread_place outer, double value, table_copy table) {
  TALLY_ROLLED
  for (int i = 0; i <= keys[2].order; i++) {
    const spread_point plane = point_of(&keys[2], outer, i);
    TALLY_ROLLED
    for (int j = 0; j <= keys[1].order && plane.offset >= 0; j++) {
      const spread_point line = point_of(&keys[1], middle, j);
      if (line.offset < 0) continue;
      tally_word *states = table.states + (plane.offset + line.offset) * table.pitch;
      const double share = value * (plane.weight * line.weight);
      TALLY_UNROLL
      for (int k = 0; k <= TALLY_MAX_SPLINE_ORDER; k++)
        if (row.points[k].offset >= 0)
          add_real_atomically(states + row.points[k].offset * table.pitch,
                              share * row.points[k].weight);
    }
  }
}

TALLY_INLINE void deposit_elements(const tally_keys_args *args, tile slots, thread_elements mine,
                                   table_copy table) {
  const tally_spread_key *keys = args->spread;
  TALLY_ROLLED
  for (int32_t i = mine.first; i < mine.end; i = next_element(mine, i)) {
    const int64_t cell = tile_slot(slots, args->cell)[i].integer;
    if (cell < 0) continue;
    const spread_place inner = place_deposit(&keys[0], slots, i);
    const spread_place middle = place_deposit(&keys[1], slots, i);
    const spread_place outer = place_deposit(&keys[2], slots, i);
    if (__builtin_isnan(inner.t + middle.t + outer.t)) continue;
    const spread_row row = row_of(&keys[0], inner);
    TALLY_ROLLED
    for (int32_t a = 0; a < args->plan.naccumulators; a++) {
      const tally_cell_accumulator *sum = &args->plan.accumulators[a];
      if (!is_selected(tile_optional(slots, sum->mask), i)) continue;
      deposit_value(keys, row, middle, outer, tile_slot(slots, sum->value)[i].real,
                    (table_copy){table.states + cell * table.pitch + sum->offset, table.pitch});
    }
  }
}

#endif
