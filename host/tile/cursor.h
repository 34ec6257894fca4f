/* Steps through the elements of a block in the order of its nest, and tells their indices. */
#ifndef TALLY_HOST_TILE_CURSOR_H
#define TALLY_HOST_TILE_CURSOR_H

#include "jobs/inputs.h"

/* An element, by the steps that each loop of a nest has taken. */
typedef struct tally_cursor {
  int64_t at[TALLY_MAX_DIMS];
} tally_cursor;

static inline tally_cursor tally_cursor_seek(const tally_nest *nest, int64_t element) {
  tally_cursor cursor = {0};
  int l = 0;
  for (; l < nest->depth - 1 && element >= nest->extent[l]; l++) {
    cursor.at[l] = element % nest->extent[l];
    element /= nest->extent[l];
  }
  cursor.at[l] = element;
  return cursor;
}

/* Consecutive elements that two strides describe: part of one row, or whole rows of one plane. */
typedef struct tally_rectangle {
  int64_t length, rows;
} tally_rectangle;

/* The largest rectangle from the cursor on that has at most `most` elements. */
static inline tally_rectangle tally_cursor_rectangle(const tally_cursor *cursor,
                                                     const tally_nest *nest, int64_t most) {
  const int64_t in_row = nest->extent[0] - cursor->at[0];
  if (most <= in_row) return (tally_rectangle){most, 1};
  if (cursor->at[0] || nest->depth == 1) return (tally_rectangle){in_row, 1};
  const int64_t in_plane = nest->extent[1] - cursor->at[1];
  return (tally_rectangle){in_row, in_plane * in_row <= most ? in_plane : most / in_row};
}

/* Takes some steps of loop `l`, at most to its end, and carries into the loops outside it. */
static inline void tally_cursor_step(tally_cursor *cursor, const tally_nest *nest, int l,
                                     int64_t steps) {
  cursor->at[l] += steps;
  for (; l < nest->depth - 1 && cursor->at[l] == nest->extent[l]; l++) {
    cursor->at[l] = 0;
    cursor->at[l + 1]++;
  }
}

/* Moves the cursor past a rectangle that starts at it. */
static inline void tally_cursor_skip(tally_cursor *cursor, const tally_nest *nest,
                                     tally_rectangle rectangle) {
  if (rectangle.rows > 1)
    tally_cursor_step(cursor, nest, 1, rectangle.rows);
  else
    tally_cursor_step(cursor, nest, 0, rectangle.length);
}

/* A block, or a rectangular part of one, with the loops that give its elements their global
 * indices. */
typedef struct tally_indexed_block {
  tally_block_info info; /* its `origin` is the index of the first element */
  tally_nest nest;       /* not merged */
  int64_t row_step;      /* how far each step of loop 1 advances its index */
  int64_t padding;       /* unused words in a slot after each row */
} tally_indexed_block;

/* Which elements a tile holds: consecutive ones of that part, in the order of its nest. */
typedef struct tally_tile_place {
  const tally_indexed_block *in;
  int64_t first, count;
} tally_tile_place;

/* Cuts a tile into runs, along each of which only one index advances:
 *
 *   for (tally_runs runs = tally_runs_of(&place, ndims); tally_runs_next(&runs);)
 *     the run's elements are words runs.offset to runs.offset + runs.run.count - 1 of a slot */
typedef struct tally_runs {
  tally_tile run; /* as a computed column's callback is told it */
  int64_t offset;
  int64_t left; /* elements after this run */
  const tally_indexed_block *in;
  tally_cursor cursor;
} tally_runs;

static inline tally_runs tally_runs_of(const tally_tile_place *place, int ndims) {
  const tally_indexed_block *in = place->in;
  tally_runs runs = {.run = {.block_id = in->info.id, .dimension = in->nest.dimension[0]},
                     .offset = -in->padding,
                     .left = place->count,
                     .in = in,
                     .cursor = tally_cursor_seek(&in->nest, place->first)};
  for (int d = 0; d < ndims; d++) runs.run.index[d] = in->info.origin[d];
  return runs;
}

/* Takes the next run, which must exist, without setting its indices. */
static inline void tally_runs_take(tally_runs *runs) {
  const tally_nest *nest = &runs->in->nest;
  runs->offset += runs->run.count + runs->in->padding;
  runs->run.count = tally_min(nest->extent[0] - runs->cursor.at[0], runs->left);
  runs->left -= runs->run.count;
  tally_cursor_step(&runs->cursor, nest, 0, runs->run.count);
}

static inline bool tally_runs_next(tally_runs *runs) {
  const tally_indexed_block *in = runs->in;
  if (!runs->left) return false;
  for (int l = 0; l < in->nest.depth; l++)
    runs->run.index[in->nest.dimension[l]] =
        in->info.origin[in->nest.dimension[l]] + runs->cursor.at[l];
  if (in->row_step != 1 && in->nest.depth > 1)
    runs->run.index[in->nest.dimension[1]] += runs->cursor.at[1] * (in->row_step - 1);
  tally_runs_take(runs);
  return true;
}

#endif
