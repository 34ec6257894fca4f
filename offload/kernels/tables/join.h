/* Merges the partial states of an axis reduction's tasks into a table. Blocks may overlap in any
 * way, so each cell searches the records for its own partial states. One thread then merges them in
 * a fixed order, and no atomics are needed. Each copy of the table takes a share of the tasks. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_JOIN_H
#define TALLY_OFFLOAD_KERNELS_TABLES_JOIN_H

#include "offload/kernels/tables/state.h"

enum { BITMAP_WORDS = 32, WORD_BITS = 32, BITMAP_RECORDS = BITMAP_WORDS * WORD_BITS };

/* The cells and the tasks that a team joins at a time. */
typedef struct join {
  int64_t first_cell, end_cell;
  int64_t first_task, end_task;
  tally_word *table;
} join;

typedef struct join_team {
  join at; /* here, to spare registers */
  /* A bit for each of BITMAP_RECORDS records: whether its range of cells overlaps the team's. */
  uint32_t near[BITMAP_WORDS];
} join_team;

/* The whole team calls it. */
TALLY_INLINE void mark_near_records(const tally_pass_args *pass, const join *at, int32_t first,
                                    int32_t count, join_team *team) {
#pragma omp barrier
  for (int32_t w = omp_get_thread_num(); w < BITMAP_WORDS; w += omp_get_num_threads())
    team->near[w] = 0;
#pragma omp barrier
  for (int32_t r = omp_get_thread_num(); r < count; r += omp_get_num_threads()) {
    const tally_line_division *division = tally_division_at(pass, first + r);
    if (division->first_cell < at->end_cell && division->last_cell >= at->first_cell)
      __atomic_fetch_or(&team->near[r / WORD_BITS], 1U << r % WORD_BITS, __ATOMIC_RELAXED);
  }
#pragma omp barrier
}

TALLY_INLINE void join_record(const tally_cells_args *args, const join *at,
                              const tally_line_division *division, int64_t cell) {
  const int64_t line = tally_line_of_cell(division, cell) - division->first_line;
  if (line < 0) return;
  const int64_t group = line / division->lines;
  const int64_t first = division->first_task + group * division->parts;
  const int64_t end = tally_min(first + division->parts, at->end_task);
  TALLY_ROLLED
  for (int64_t t = tally_max(first, at->first_task); t < end; t++) {
    const int64_t partial =
        (t - args->first_task) * args->task_pitch + line - group * division->lines;
    merge_state(&args->plan, at->table + cell * args->item_pitch,
                args->partials + partial * args->plan.words);
  }
}

TALLY_INLINE void join_share(const tally_cells_args *args, const join *at, join_team *team) {
  const tally_pass_args *pass = &args->pass;
  const int64_t end = tally_find_task(pass, at->end_task - 1) + INT64_C(1);
  for (int64_t first = tally_find_task(pass, at->first_task); first < end;
       first += BITMAP_RECORDS) {
    const int32_t count = (int32_t)tally_min(end - first, BITMAP_RECORDS);
    mark_near_records(pass, at, (int32_t)first, count, team);
    for (int64_t cell = at->first_cell + omp_get_thread_num(); cell < at->end_cell;
         cell += omp_get_num_threads())
      for (int32_t w = 0; w * WORD_BITS < count; w++)
        for (uint32_t bits = team->near[w]; bits; bits &= bits - 1) {
          const int32_t record = (int32_t)first + w * WORD_BITS + __builtin_ctz(bits);
          join_record(OPAQUE(args), OPAQUE(at), tally_division_at(OPAQUE(pass), record), cell);
        }
  }
}

TALLY_INLINE int64_t count_groups(const tally_cells_args *args) {
  return (args->count + args->width - 1) / args->width;
}

TALLY_INLINE join join_numbered(const tally_cells_args *args, int64_t number) {
  const int64_t each = (args->end_task - args->first_task + args->copies - 1) / args->copies;
  const int64_t copy = number % args->copies;
  const int64_t cell = number / args->copies * args->width;
  const int64_t task = args->first_task + copy * each;
  return (join){cell, tally_min(cell + args->width, args->count), task,
                tally_min(task + each, args->end_task), args->states + copy * args->copy_pitch};
}

TALLY_INLINE void join_tasks(const tally_cells_args *args, join_team *team) {
  const int64_t joins = count_groups(args) * args->copies;
  const join *at = &team->at;
  for (int64_t j = omp_get_team_num(); j < joins; j += omp_get_num_teams()) {
    if (omp_get_thread_num() == 0) team->at = join_numbered(OPAQUE(args), j);
#pragma omp barrier
    for (int64_t c = at->first_cell + omp_get_thread_num(); args->fresh && c < at->end_cell;
         c += omp_get_num_threads())
      clear_state(&args->plan, at->table + c * args->item_pitch);
    if (at->first_task < at->end_task) join_share(OPAQUE(args), at, team);
#pragma omp barrier
  }
}

#endif
