/* The steps around a reduction: map, scan, find and compact (docs/steps.md).
 *
 * They take a plan made with the option `elementwise`. Its outputs are the names that do not start
 * with _, with one value for each element, and its `where` lines are its condition. Its reductions,
 * as in x / max(x), run over the call's own blocks.
 *
 * They read the list of blocks `from`, and write a second list, `to`, with as many blocks and in
 * the same kind of memory, but a schema of its own. Block b of `from` goes to block b of `to`. A
 * view of `to` may be exactly one of that block's in `from`, which works in place. Any other byte
 * that is written twice, or written and read, is refused, and so is one that is read at an offset.
 *
 * If the device fails, or a callback of a map or a scan, outputs may have been written. If a value
 * does not fit its column, all the others are written. Other failures leave outputs as they were.
 * */
#ifndef TALLY_STEPS_H
#define TALLY_STEPS_H

#include "tally/core.h"

TALLY_BEGIN_DECLARATIONS

/* Writes output k of the plan, in the order of the text, to column k of `to`. A column that has the
 * name of another output is refused. The blocks of both lists have the same extents; zero strides
 * in `from` broadcast. Elements that the condition excludes keep what they hold.
 * A copy to the same type keeps every bit. Integer columns truncate reals. A value that such a
 * column cannot hold, or an integer that TALLY_F32 would round, is TALLY_ERROR_RANGE. */
tally_status tally_map(tally_context *context, const tally_plan *plan, const tally_blocks *from,
                       const tally_value *params, const tally_blocks *to, tally_error *error);

typedef enum tally_scan_op {
  TALLY_SCAN_SUM = 0,
  TALLY_SCAN_PROD = 1,
  TALLY_SCAN_MIN = 2,
  TALLY_SCAN_MAX = 3
} tally_scan_op;

typedef struct tally_scan_options {
  tally_scan_op op;
  int32_t dimension;
  int32_t exclusive; /* nonzero leaves each element out of its own value */
  /* What each line starts from: one per output, with the field of its kind set. By default, the
   * identity. */
  const tally_value *initial;
  int64_t reserved[4];
} tally_scan_options;

/* Like tally_map, but writes running totals along one dimension, within each block. Elements that
 * the condition excludes count as the identity. An integer total that overflows int64_t is
 * TALLY_ERROR_RANGE too. `options` may be NULL. */
tally_status tally_scan(tally_context *context, const tally_plan *plan, const tally_blocks *from,
                        const tally_value *params, const tally_scan_options *options,
                        const tally_blocks *to, tally_error *error);

/* The calls below use only the plan's condition, and not its outputs. They take the blocks in turn,
 * and the elements of each with the last dimension fastest. An element's number counts all elements
 * before it in that order.
 * */

/* Finds the position of the first element that meets the condition. */
tally_status tally_find_first(tally_context *context, const tally_plan *plan,
                              const tally_blocks *blocks, const tally_value *params,
                              tally_position *position, tally_error *error);

/* Writes the numbers of the elements that meet the condition, in order. `numbers` is in the same
 * kind of memory as the blocks, is aligned, and has room for `capacity`; it may be NULL if that is
 * 0. `*count` receives how many there are, also with TALLY_ERROR_CAPACITY. */
tally_status tally_find_all(tally_context *context, const tally_plan *plan,
                            const tally_blocks *blocks, const tally_value *params, int64_t *numbers,
                            int64_t capacity, int64_t *count, tally_error *error);

/* Copies the elements that meet the condition, in order and bit for bit, to the front of each block
 * of `to`. Each of those blocks has one dimension, whose extent is its capacity. Elements after the
 * copied ones are left as they are. Each column of `to` takes the column of `from` that has its
 * name and type. `to` may be `from`. `counts`, in host memory, receives how many there are in each
 * block, also with TALLY_ERROR_CAPACITY; after another failure it may hold anything. */
tally_status tally_compact(tally_context *context, const tally_plan *plan, const tally_blocks *from,
                           const tally_value *params, const tally_blocks *to, int64_t *counts,
                           tally_error *error);

TALLY_END_DECLARATIONS

#endif
