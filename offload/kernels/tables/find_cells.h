/* Turns the keys of a group of elements into their cells, in registers. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_FIND_CELLS_H
#define TALLY_OFFLOAD_KERNELS_TABLES_FIND_CELLS_H

#include "offload/interface/tables.h"
#include "offload/kernels/tile/group.h"
#include "ops/keys.h"

enum { NO_CELL = TALLY_LEFT_OUT };

/* The operations that bin() is lowered to. `f32` is a constant. */
TALLY_INLINE int64_t bin_of(tally_even_bins bins, bool f32, double x) {
  const double capped =
      f32 ? tally_op_CAP_F32(x, bins.last_edge, bins.hi) : tally_op_CAP(x, bins.last_edge, bins.hi);
  const double nearest = tally_op_NEAR_EDGE(capped, bins.lo, bins.per_unit);
  return tally_op_BIN(capped, tally_op_ADD(tally_op_MUL(nearest, bins.step, 0), bins.lo, 0),
                      nearest);
}

TALLY_INLINE group_values read_key(const tally_cell_key *key, tile slots, const group *where) {
  if (key->source == TALLY_KEY_SPREAD) return (group_values){0};
  group_values values = read_group(slots, where, key->slot);
  if (key->source == TALLY_KEY_IN_SLOT) return values;
  const tally_even_bins bins = key->bins;
  if (key->source == TALLY_KEY_BINS_F32) {
    EACH_IN_GROUP(k) values.of[k].integer = bin_of(bins, true, values.of[k].real);
  } else {
    EACH_IN_GROUP(k) values.of[k].integer = bin_of(bins, false, values.of[k].real);
  }
  return values;
}

/* The cells of a group. Bit k of each mask is for its element k. */
typedef struct group_cells {
  group_values cells; /* NO_CELL if either bit is set */
  uint32_t skipped;   /* it is past the end, fails the filter, or lies outside some key's bins */
  uint32_t bad;       /* it is not skipped, and some key is out of range */
} group_cells;

/* What find_cells needs of the arguments, read once for a strip. */
typedef struct key_list {
  const tally_cell_key *first, *end;
  int32_t filter, corner; /* slots, as in tally_keys_args */
} key_list;

TALLY_INLINE key_list keys_of(const tally_keys_args *args) {
  return (key_list){args->keys, args->keys + args->nkeys, args->filter, args->corner};
}

TALLY_INLINE uint32_t skipped_elements(int32_t filter, tile slots, const group *where,
                                       thread_elements mine) {
  uint32_t skipped = 0;
  if (group_element(mine, GROUP - 1) >= mine.end) {
    EACH_IN_GROUP(k) skipped |= (uint32_t)(group_element(mine, k) >= mine.end) << k;
  }
  if (filter >= 0) {
    const group_values passes = read_group(slots, where, filter);
    EACH_IN_GROUP(k) skipped |= (uint32_t)!passes.of[k].integer << k;
  }
  return skipped;
}

/* Keys are the table's last dimensions, and the last varies fastest. */
TALLY_INLINE group_cells find_cells(key_list keys, tile slots, thread_elements mine) {
  const group where = first_group(slots, mine);
  group_cells found = {.skipped = skipped_elements(keys.filter, slots, &where, mine)};
  tally_word *cells = found.cells.of;
  TALLY_ROLLED
  for (const tally_cell_key *key = keys.first; key != keys.end; key++) {
    group_values values = read_key(key, slots, &where);
    const int64_t count = key->count;
    bool in_range = true;
    EACH_IN_GROUP(k) in_range &= tally_key_in_range(values.of[k].integer, count);
    if (!in_range) {
      EACH_IN_GROUP(k) {
        if (tally_key_misses_bins(values.of[k].integer, key->binned)) found.skipped |= 1U << k;
        if (!tally_key_in_range(values.of[k].integer, count)) found.bad |= 1U << k;
      }
    }
    if (key != keys.first) {
      EACH_IN_GROUP(k)
      values.of[k].integer =
          tally_wrap_add(values.of[k].integer, tally_wrap_mul(cells[k].integer, count));
    }
    found.cells = values;
  }
  if (keys.corner >= 0) {
    const group_values corners = read_group(slots, &where, keys.corner);
    EACH_IN_GROUP(k) cells[k].integer = tally_wrap_add(cells[k].integer, corners.of[k].integer);
  }
  const uint32_t without = found.skipped | found.bad;
  if (without) {
    EACH_IN_GROUP(k) if (without >> k & 1) cells[k].integer = NO_CELL;
    found.bad &= ~found.skipped;
  }
  return found;
}

/* The first bad key of element i of the strip, which has one. */
TALLY_INLINE tally_key_report first_bad_key(const tally_keys_args *args, tile slots, int32_t i) {
  const group where = first_group(slots, (thread_elements){i & -UNIT, 0, 0});
  TALLY_ROLLED
  for (int32_t k = 0;; k++) {
    const group_values values = read_key(&args->keys[k], slots, &where);
    const int64_t value = i % UNIT ? values.of[1].integer : values.of[0].integer;
    if (!tally_key_in_range(value, args->keys[k].count)) return (tally_key_report){k, value};
  }
}

#endif
