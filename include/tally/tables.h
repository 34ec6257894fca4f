/* Reductions along axes and by key (docs/axes.md, docs/keys.md).
 *
 * Both make an output a table. Its dimensions are the axes that are kept, and then the keys of the
 * `by` line and groups that apply to it: at most TALLY_MAX_DIMS together. A cell that no element
 * reaches has the values of empty input. */
#ifndef TALLY_TABLES_H
#define TALLY_TABLES_H

#include "tally/core.h"

TALLY_BEGIN_DECLARATIONS

/* The dimensions of the blocks that are kept. All others are reduced. */
typedef struct tally_axes {
  int32_t count;
  /* The kept dimensions, each once, in the table's order. */
  int32_t dimension[TALLY_MAX_DIMS];
  /* The range of global indices that the table covers along each kept dimension. A call fails if a
   * block has an element outside this range. */
  int64_t origin[TALLY_MAX_DIMS], extent[TALLY_MAX_DIMS];
  /* For blocks of several AMR levels: the refinement of those indices, in the unit of the blocks'
   * own (tally/meshes.h). A finer cell goes to the table's cell that holds it, and a coarser one to
   * each that it covers (docs/meshes.md). With 0, the blocks must not differ in refinement. */
  int32_t refinement[TALLY_MAX_DIMS];
} tally_axes;

typedef struct tally_shape {
  int32_t ndims; /* 0 for a single value */
  int64_t extent[TALLY_MAX_DIMS];
  int64_t cells;
} tally_shape;

/* An array of the caller's that receives one output, and has the table's shape. Its elements must
 * not overlap. */
typedef struct tally_array {
  void *data; /* at any alignment */
  const int64_t
      *strides; /* bytes, of any sign; NULL means packed, with the last dimension fastest */
  /* TALLY_F64, TALLY_F32, TALLY_I32 or TALLY_I64, or for an integer TALLY_U64. A value that it
   * cannot hold is TALLY_ERROR_RANGE (docs/axes.md). */
  tally_type type;
  tally_memory memory;
  /* Nonzero combines the output with what the array holds, once, in place of overwriting it. The
   * output must be a plain sum, prod, count, min, max, any or all. */
  int32_t combine;
  const char *name; /* the output that it receives; may be NULL */
  int64_t reserved[1];
} tally_array;

/* The shape of the plan's outputs, if all have the same keys. `axes` may be NULL, here and below,
 * which keeps none. */
tally_status tally_plan_shape(const tally_plan *plan, const tally_axes *axes, tally_shape *shape,
                              tally_error *error);

/* One dimension of a table. */
typedef struct tally_dimension {
  /* The key's name, or the name of what it bins, or else its text; "" for an axis. It lives as long
   * as the plan. */
  const char *name;
  int32_t axis;   /* the dimension of the blocks that it keeps, or -1 for a key */
  int64_t origin; /* of an axis: the global index of its first cell */
  /* Of a key that is a bin: how many rows of edges it has, each with one more than its extent. That
   * is 1, unless the bounds are reductions that differ from cell to cell of the dimensions before
   * it. Each of those cells then has a row. It is 0 if there are no edges. */
  int64_t edge_rows;
  int64_t reserved[4];
} tally_dimension;

typedef struct tally_table_info {
  tally_shape shape;
  tally_dimension dimension[TALLY_MAX_DIMS];
  /* Of an output that is a position, the entries of `index` that it uses: the dimensions of the
   * blocks, or the keys of the table that it is a cell of. Otherwise 0. */
  int32_t position_dims;
} tally_table_info;

/* Describes the table of one output. */
tally_status tally_plan_table(const tally_plan *plan, const tally_axes *axes, const char *name,
                              tally_table_info *info, tally_error *error);

/* Writes the edges of an output's key, counted from 0, for these call parameters. `count` is the
 * room in `edges`. Edges that come from reductions are known only to a result. */
tally_status tally_plan_edges(const tally_plan *plan, const tally_value *params, const char *name,
                              int32_t key, double *edges, int64_t count, tally_error *error);

/* ---- Straight into arrays -------------------------------------------------------------------- */

/* Reduces `blocks` into `outputs`, one array for each output of the plan. Arrays that all have a
 * `name` may come in any order. Otherwise they follow the order of the text, and a plan whose
 * outputs were selected in another order is refused. Arrays that overlap each other, or the columns
 * that the plan reads, are refused too. A single block without keys is reduced with no temporary
 * table, however many cells there are.
 *
 * A position is written as one integer, or -1 if there is none: the element's number among the
 * reduced dimensions of the box that bounds the blocks, with the last fastest. Along one axis, that
 * is the offset along it.
 *
 * A call whose callback or device fails, or in which a cell of a table does not fit its array, may
 * have written to the outputs. Other failures, a bad key included, leave them as they were. */
tally_status tally_reduce_into(tally_context *context, const tally_plan *plan,
                               const tally_blocks *blocks, const tally_value *params,
                               const tally_axes *axes, const tally_array *outputs,
                               tally_error *error);

/* ---- Into a result, over many calls and ranks ------------------------------------------------ */

/* Like tally_result_create, with axes. The table is in host memory. It is reduced into, merged,
 * packed and reset like any result; two that are merged must have the same axes. */
tally_status tally_result_create_table(const tally_plan *plan, const tally_axes *axes,
                                       tally_result **result, tally_error *error);

tally_status tally_result_shape(const tally_result *result, tally_shape *shape, tally_error *error);

/* As tally_plan_table and tally_plan_edges. `dimension` counts the kept axes too, and all rows of
 * edges are written. */
tally_status tally_result_table(const tally_result *result, const char *name,
                                tally_table_info *info, tally_error *error);
tally_status tally_result_edges(tally_result *result, const char *name, int32_t dimension,
                                double *edges, int64_t count, tally_error *error);

/* Reads a real or integer output of any result, into host or shared memory. It also reads the
 * position of a table's cell, as the number that tally_reduce_into writes. */
tally_status tally_result_read(tally_result *result, const char *name, const tally_array *array,
                               tally_error *error);

/* Reads a position for each cell, with the last dimension fastest. `count` is the room in
 * `positions`. */
tally_status tally_result_positions(tally_result *result, const char *name,
                                    tally_position *positions, int64_t count, tally_error *error);

/* As tally_result_wide, for each cell in that order. `count` is the room in each array. A cell that
 * has no value, or is beyond 2^106, gets INT64_MIN in `highs`. */
tally_status tally_result_wide_cells(tally_result *result, const char *name, int64_t *highs,
                                     uint64_t *lows, int64_t count, tally_error *error);

TALLY_END_DECLARATIONS

#endif
