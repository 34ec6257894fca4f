/* Walks through the elements of a block in the order of its loops. */
#ifndef TALLY_HOST_CURSOR_H
#define TALLY_HOST_CURSOR_H

#include "jobs/inputs.h"

/* A place in each loop. */
typedef struct tally_cursor {
  int64_t at[TALLY_MAX_DIMS];
} tally_cursor;

static inline tally_cursor tally_cursor_seek(const tally_nest *loop, int64_t element) {
  tally_cursor cursor = {0};
  int l = 0;
  for (; l < loop->depth - 1 && element >= loop->extent[l]; l++) {
    cursor.at[l] = element % loop->extent[l];
    element /= loop->extent[l];
  }
  cursor.at[l] = element;
  return cursor;
}

/* Part of one row, or whole rows of one plane. */
typedef struct tally_stretch {
  int64_t length, rows;
} tally_stretch;

/* The longest stretch from the cursor that has at most `most` elements. */
static inline tally_stretch tally_cursor_stretch(const tally_cursor *cursor, const tally_nest *loop,
                                                 int64_t most) {
  const int64_t in_row = loop->extent[0] - cursor->at[0];
  if (most <= in_row) return (tally_stretch){most, 1};
  if (cursor->at[0] || loop->depth == 1) return (tally_stretch){in_row, 1};
  const int64_t in_plane = loop->extent[1] - cursor->at[1];
  return (tally_stretch){in_row, in_plane * in_row <= most ? in_plane : most / in_row};
}

/* Takes some steps of loop `l`, at most to its end. */
static inline void tally_cursor_step(tally_cursor *cursor, const tally_nest *loop, int l,
                                     int64_t steps) {
  cursor->at[l] += steps;
  for (; l < loop->depth - 1 && cursor->at[l] == loop->extent[l]; l++) {
    cursor->at[l] = 0;
    cursor->at[l + 1]++;
  }
}

static inline void tally_cursor_skip(tally_cursor *cursor, const tally_nest *loop,
                                     tally_stretch stretch) {
  if (stretch.rows > 1)
    tally_cursor_step(cursor, loop, 1, stretch.rows);
  else
    tally_cursor_step(cursor, loop, 0, stretch.length);
}

static inline void tally_cursor_pass(tally_cursor *cursor, const tally_nest *loop, int64_t count) {
  while (count) {
    const tally_stretch stretch = tally_cursor_stretch(cursor, loop, count);
    tally_cursor_skip(cursor, loop, stretch);
    count -= stretch.length * stretch.rows;
  }
}

/* Cuts `count` elements of a block into runs along one dimension, whose indices are known:
 *
 *   for (tally_runs runs = tally_runs_of(...); tally_runs_next(&runs);) use runs.tile; */
typedef struct tally_runs {
  tally_tile tile;
  int64_t done; /* elements before this run */
  int64_t count;
  const tally_box *box;
  const tally_nest *loop;
  tally_cursor cursor;
} tally_runs;

/* The loop must not be a merged one. */
static inline tally_runs tally_runs_of(const tally_box *box, const tally_nest *loop, int ndims,
                                       int64_t first, int64_t count) {
  tally_runs runs = {.tile = {.block_id = box->id, .dimension = loop->dimension[0]},
                     .count = count,
                     .box = box,
                     .loop = loop,
                     .cursor = tally_cursor_seek(loop, first)};
  for (int d = 0; d < ndims; d++) runs.tile.index[d] = box->origin[d];
  return runs;
}

static inline bool tally_runs_next(tally_runs *runs) {
  const tally_nest *loop = runs->loop;
  runs->done += runs->tile.count;
  if (runs->done == runs->count) return false;
  for (int l = 0; l < loop->depth; l++)
    runs->tile.index[loop->dimension[l]] =
        runs->box->origin[loop->dimension[l]] + runs->cursor.at[l];
  const int64_t in_row = loop->extent[0] - runs->cursor.at[0];
  const int64_t left = runs->count - runs->done;
  runs->tile.count = in_row < left ? in_row : left;
  tally_cursor_step(&runs->cursor, loop, 0, runs->tile.count);
  return true;
}

#endif
