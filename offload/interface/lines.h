/* How an axis reduction divides one record between teams and threads.
 *
 * The record's reduced loops are its innermost, so the elements of each cell are consecutive. They
 * are called a line. A team's unit of work is a task: some consecutive lines, or the same part of
 * each. Within a task, one or more subteams take a piece of each line. */
#ifndef TALLY_OFFLOAD_INTERFACE_LINES_H
#define TALLY_OFFLOAD_INTERFACE_LINES_H

#include "offload/interface/pass.h"

/* How a task's elements are mapped to threads. */
typedef enum tally_line_mapping {
  /* Warps load many short lines as one run, and then each thread takes whole lines. */
  TALLY_MAPPED_BY_LINE,
  /* Neighbouring threads take neighbouring elements of a line. */
  TALLY_MAPPED_ALONG,
  /* They take neighbouring lines, whose elements are neighbours in memory. */
  TALLY_MAPPED_ACROSS
} tally_line_mapping;

/* A loop that is not reduced. */
typedef struct tally_kept_loop {
  int64_t extent;
  int64_t cells, lines; /* how far one iteration advances each */
} tally_kept_loop;

/* A record's notes. Its kept loops follow, in descending order of `cells`. */
typedef struct tally_line_division {
  int64_t first_task, end_task;  /* numbered through the launch */
  int64_t first, end;            /* elements: all of them, unless the block is streamed */
  int64_t first_line, end_line;  /* that have any of those */
  int64_t first_cell, last_cell; /* of the whole block */
  int64_t length;                /* of a line */
  int64_t piece;                 /* elements of a line for one subteam in one task */
  tally_line_mapping mapping;
  int32_t reduced;  /* loops */
  int32_t parts;    /* of a line */
  int32_t lines;    /* of a task */
  int32_t subteams; /* for each of them */
  int32_t lanes;    /* threads of a subteam, which take turns at its elements */
  int32_t span;     /* elements that a subteam has in slots at a time */
  int32_t nkept;
  int64_t flat; /* the pass loads only views that one loop could run through */
} tally_line_division;

TALLY_INLINE const tally_line_division *tally_division_at(const tally_pass_args *pass,
                                                          int32_t record) {
  return (const tally_line_division *)(tally_pass_record(pass, record)->words + pass->layout.notes);
}

/* The record that has this task. */
TALLY_INLINE int32_t tally_find_task(const tally_pass_args *pass, int64_t task) {
  enum { END = sizeof(tally_record) + __builtin_offsetof(tally_line_division, end_task) };
  return tally_find_record(pass, END + pass->layout.notes * (int32_t)sizeof(int64_t), task);
}

/* `view` is the one that generates cells. It divides only if the kept loops could not be merged. */
TALLY_INLINE int64_t tally_cell_of_line(const tally_record *record, const int64_t *view,
                                        int32_t reduced, int64_t line) {
  uint64_t cell = (uint64_t)view[TALLY_VIEW_ADDRESS];
  for (int k = reduced; k < record->depth; k++) {
    if (k > reduced) line /= record->words[k - 1];
    cell += (uint64_t)line * (uint64_t)view[TALLY_VIEW_JUMPS + k];
  }
  return (int64_t)cell;
}

/* The inverse. It is negative if the record has no element of that cell. */
TALLY_INLINE int64_t tally_line_of_cell(const tally_line_division *division, int64_t cell) {
  if (cell < division->first_cell || cell > division->last_cell) return -1;
  const tally_kept_loop *loops = (const tally_kept_loop *)(division + 1);
  int64_t left = cell - division->first_cell;
  int64_t line = 0;
  for (int k = 0; k < division->nkept; k++) {
    const int64_t iterations = left / loops[k].cells;
    if (iterations >= loops[k].extent) return -1;
    left -= iterations * loops[k].cells;
    line += iterations * loops[k].lines;
  }
  return left == 0 && line >= division->first_line && line < division->end_line ? line : -1;
}

#endif
