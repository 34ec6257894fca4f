/* The kernel of axis reductions: each team runs some tasks, as interface/lines.h lays them out.
 *
 * A task is planned for a full team of workers. If the team is smaller, each thread acts as several
 * workers in turn. No two workers share a state, and the order of merges is fixed, so the bits do
 * not depend on the number of teams or threads. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_AXES_H
#define TALLY_OFFLOAD_KERNELS_TABLES_AXES_H

#include "offload/kernels/tables/feed.h"
#include "offload/kernels/tables/output.h"
#include "offload/kernels/tables/plain.h"
#include "offload/kernels/tables/short_lines.h"
#include "offload/kernels/tile/tile.h"

typedef struct task {
  const tally_record *record;
  tally_line_division division;
  int64_t number;
  int64_t first_line;
  int32_t lines, part;
} task;

typedef struct axes_team {
  tally_word words[TALLY_TEAM_WORDS - TALLY_STATE_WORDS];
  tally_word states[TALLY_STATE_WORDS];
  /* These are here to spare registers. */
  task at;
  tally_index_range left; /* of the team's tasks */
  int32_t cursor;
} axes_team;

/* The elements that the record has of some lines. */
TALLY_INLINE tally_index_range elements_of(const tally_line_division *division, int64_t line,
                                           int32_t lines) {
  const int64_t first = line * division->length;
  return (tally_index_range){first > division->first ? first : division->first,
                             tally_min(first + lines * division->length, division->end)};
}

TALLY_INLINE tally_word *worker_state(const tally_axes_args *args, axes_team *team,
                                      int32_t worker) {
  const int64_t words = args->plan.words;
  if (!args->states) return team->states + worker * words;
  return args->states + ((int64_t)omp_get_team_num() * args->workers + worker) * words;
}

/* The first state of a batch's first line continues from the last batch. Any other starts empty. */
TALLY_INLINE void start_state(const tally_axes_args *args, const task *at, bool leads,
                              tally_word *state) {
  if (args->carry && leads && at->number == at->division.first_task)
    copy_state(&args->plan, state, args->carry);
  else
    clear_state(&args->plan, state);
}

/* What one worker loads: every `lanes`th of its subteam's elements, from its own lane on. */
typedef struct assignment {
  tally_index_range elements;
  int32_t lane;
  int32_t slots; /* where the subteam's part of each slot starts */
  int32_t state; /* the worker's, unless threads take whole lines */
} assignment;

TALLY_INLINE assignment assignment_of(const task *at, uint32_t worker) {
  const tally_line_division *division = &at->division;
  const uint32_t lanes = division->lanes;
  const uint32_t lines = division->lines;
  if (division->mapping == TALLY_MAPPED_BY_LINE) {
    const int32_t each = division->span / (int32_t)division->length;
    const int32_t earlier = divide((int32_t)worker, (int32_t)lanes) * each;
    const int32_t first = (int32_t)tally_min(earlier, at->lines);
    const tally_index_range own =
        elements_of(division, at->first_line + first, (int32_t)tally_min(each, at->lines - first));
    return (assignment){own, (int32_t)(worker & (lanes - 1)),
                        (int32_t)(own.first - at->first_line * division->length)};
  }
  const bool across = division->mapping == TALLY_MAPPED_ACROSS;
  const uint32_t line = (across ? worker : worker >> floor_log2((int32_t)lanes)) % lines;
  const uint32_t lane = (across ? worker / lines : worker) & (lanes - 1);
  const uint32_t subteam = worker / (lines * lanes);
  tally_index_range own = elements_of(division, at->first_line + line, line < (uint32_t)at->lines);
  own.first += ((int64_t)at->part * division->subteams + subteam) * division->piece;
  own.end = tally_min(own.end, own.first + division->piece);
  return (assignment){own, (int32_t)lane, (int32_t)(subteam * lines + line) * division->span,
                      (int32_t)((subteam * lanes + lane) * lines + line)};
}

/* As many of the elements as fit the subteam's slots and lie in one slab. */
TALLY_INLINE strip next_span(const task *at, tally_index_range elements) {
  int64_t count = tally_min(elements.end - elements.first, at->division.span);
  if (at->division.flat) return (strip){at->record, (int32_t)count, 1, {(uint64_t)elements.first}};
  if (at->record->depth > TALLY_SLAB_DEPTH)
    count =
        tally_min(count, at->record->slab_elements - elements.first % at->record->slab_elements);
  return locate_span(at->record, (tally_strip_range){elements.first, (int32_t)count});
}

/* `bits` is the OR of some terms of integer sums, each plus the limit. */
TALLY_INLINE void note_terms(const tally_axes_args *args, uint64_t bits) {
  const uint64_t limit = args->term_limit;
  if (limit && bits >= 2 * limit) __atomic_store_n(args->exceeded, true, __ATOMIC_RELAXED);
}

TALLY_INLINE void watch_terms(const tally_axes_args *args, tile slots, thread_elements mine) {
  const uint64_t limit = args->term_limit;
  uint64_t bits = 0;
  TALLY_ROLLED
  for (int32_t f = 0; f < args->plan.naccumulators; f++) {
    const tally_cell_accumulator *sum = &args->plan.accumulators[f];
    if (sum->form.primitive != TALLY_ADD || sum->form.real) continue;
    const optional_slot mask = tile_optional(slots, sum->mask);
    const tally_word *terms = tile_slot(slots, sum->value);
    TALLY_ROLLED
    for (int32_t i = mine.first; i < mine.end; i += mine.step)
      if (is_selected(mask, i)) bits |= (uint64_t)terms[i].integer + limit;
  }
  note_terms(args, bits);
}

/* Sums the worker's elements by plain.h, and returns true; or returns false if that does not apply.
 */
TALLY_INLINE bool run_plainly(const tally_axes_args *args, const task *at, const assignment *mine,
                              tally_word *state) {
  const int size = args->plain_bytes;
  const int64_t first = mine->elements.first + mine->lane;
  if (!size || at->division.reduced != 1) return false;
  const int64_t *view = tally_record_view(at->record, args->pass.layout, 0);
  /* Test the subteam's first element, not the worker's, so that all its lanes take the same path.
   */
  const uint64_t start = (uint64_t)tally_view_value(at->record, view, mine->elements.first);
  const uint64_t stride = (uint64_t)view[TALLY_VIEW_JUMPS];
  if ((start | stride) & (size - 1)) return false;
  const int32_t lanes = at->division.lanes;
  const int64_t count = (mine->elements.end - first + lanes - 1) >> floor_log2(lanes);
  const plain_run run = {start + mine->lane * stride, lanes * stride, count, args->term_limit};
  note_terms(args, add_plain(run, size, args->plan.accumulators->form.real, state));
  return true;
}

TALLY_INLINE void run_assignment(const tally_axes_args *args, axes_team *team, int32_t worker) {
  const task *at = &team->at;
  const bool feeds = at->division.mapping != TALLY_MAPPED_BY_LINE;
  assignment mine = assignment_of(at, worker);
  if (feeds) {
    tally_word *state = worker_state(args, team, mine.state);
    start_state(args, at, mine.state == 0, state);
    if (mine.elements.first >= mine.elements.end || run_plainly(args, at, &mine, state)) return;
  }
  while (mine.elements.first < mine.elements.end) {
    const strip span = next_span(at, mine.elements);
    const thread_elements turns = {mine.lane, span.count, at->division.lanes};
    tile slots = team_tile(&args->pass, team->words);
    slots.words += mine.slots;
    load_and_evaluate(&args->pass, &span, turns, slots);
    if (args->term_limit) watch_terms(args, slots, turns);
    if (feeds)
      feed_state(&args->plan, slots, (element_list){turns},
                 (tile_origins){&args->pass, {at->record, mine.elements.first}},
                 worker_state(args, team, mine.state));
    else
      mine.slots += span.count;
    mine.elements.first += span.count;
  }
}

TALLY_INLINE void end_line(const tally_axes_args *args, const task *at, int32_t line,
                           const tally_word *state) {
  const tally_cell_plan *plan = &args->plan;
  if (args->ending != TALLY_END_IN_ARRAYS) {
    const int64_t first = args->ending == TALLY_END_BY_TASK
                              ? (at->number - args->first_task) * args->pitch
                              : at->part * args->pitch + at->first_line - args->first_line;
    copy_state(plan, args->partials + (first + line) * plan->words, state);
    return;
  }
  const int64_t *view = tally_record_view(at->record, args->pass.layout, args->cell_view);
  const int64_t cell =
      tally_cell_of_line(at->record, view, at->division.reduced, at->first_line + line);
  TALLY_ROLLED
  for (int32_t o = 0; o < args->arrays.count; o++) {
    const tally_output_array *array = array_at(&args->arrays, o);
    const tally_result_instruction *instruction =
        &plan->instructions[array->node - plan->first_node];
    write_output(&args->arrays, array, cell, read_state(plan, &args->arrays, instruction, state));
  }
}

/* Stores the state of each of the task's lines. If threads take whole lines, the elements are still
 * in slots, and are added first. */
TALLY_INLINE void end_lines(const tally_axes_args *args, axes_team *team) {
  const task *at = &team->at;
  const bool feeds = at->division.mapping == TALLY_MAPPED_BY_LINE;
  const int32_t thread = omp_get_thread_num();
  const int32_t threads = (int32_t)tally_min(omp_get_num_threads(), args->workers);
  TALLY_ROLLED
  for (int32_t line = thread; thread < threads && line < at->lines; line += threads) {
    tally_word *state = worker_state(args, team, feeds ? thread : line);
    if (feeds) {
      const tally_index_range own = elements_of(&at->division, at->first_line + line, 1);
      const int64_t first = at->first_line * at->division.length;
      start_state(args, at, line == 0, state);
      feed_state(&args->plan, team_tile(&args->pass, team->words),
                 (element_list){{(int32_t)(own.first - first), (int32_t)(own.end - first), 1}},
                 (tile_origins){&args->pass, {at->record, first}}, state);
    }
    end_line(args, at, line, state);
  }
}

TALLY_INLINE void end_short_lines(const tally_axes_args *args, axes_team *team) {
  const task *at = &team->at;
  const int64_t *view = tally_record_view(at->record, args->pass.layout, args->cell_view);
  const int64_t pitch = view[TALLY_VIEW_JUMPS + at->division.reduced];
  const short_lines lines = {at->lines, (int32_t)at->division.length, args->plain_bytes == 4,
                             view[TALLY_VIEW_ADDRESS] + at->first_line * pitch, pitch};
  write_short_lines(&args->plan, &args->arrays, team_tile(&args->pass, team->words), lines);
}

/* Describes the team's next task in team memory, or else one with no lines. One thread calls it. */
TALLY_INLINE void take_task(const tally_pass_args *pass, axes_team *team) {
  task *at = &team->at;
  const int64_t number = team->left.first++;
  at->lines = 0;
  if (number >= team->left.end) return;
  if (number >= at->division.end_task) {
    while (tally_division_at(pass, team->cursor)->end_task <= number) team->cursor++;
    at->record = tally_pass_record(pass, team->cursor);
    at->division = *tally_division_at(pass, team->cursor);
  }
  const int64_t within = number - at->division.first_task;
  const int64_t group = within / at->division.parts;
  at->number = number;
  at->part = (int32_t)(within - group * at->division.parts);
  at->first_line = at->division.first_line + group * at->division.lines;
  at->lines = (int32_t)tally_min(at->division.lines, at->division.end_line - at->first_line);
}

TALLY_INLINE void run_task(const tally_axes_args *args, axes_team *team) {
  const tally_line_division *division = &team->at.division;
  const bool by_line = division->mapping == TALLY_MAPPED_BY_LINE;
  const int32_t copies = by_line ? 1 : division->subteams * division->lanes;
  const int32_t workers = by_line ? TALLY_TEAM_THREADS : copies * division->lines;
  TALLY_ROLLED
  for (int32_t worker = omp_get_thread_num(); worker < workers; worker += omp_get_num_threads())
    run_assignment(OPAQUE(args), team, worker);
#pragma omp barrier
  if (args->ending == TALLY_END_FROM_SLOTS) {
    end_short_lines(OPAQUE(args), team);
    return;
  }
  const int64_t words = args->plan.words;
  fold_copies(&args->plan, (state_copies){worker_state(args, team, 0), words,
                                          division->lines * words, team->at.lines, copies});
  end_lines(OPAQUE(args), team);
}

TALLY_INLINE void reduce_axes(const tally_axes_args *args, axes_team *team) {
  if (omp_get_thread_num() == 0) {
    const tally_index_range share = team_share(args->end_task - args->first_task);
    team->left = (tally_index_range){args->first_task + share.first, args->first_task + share.end};
    team->cursor = tally_find_task(&args->pass, team->left.first);
    team->at.division.end_task = 0;
  }
  for (;;) {
    if (opaque(omp_get_thread_num()) == 0) take_task(&args->pass, team);
#pragma omp barrier
    if (!team->at.lines) return;
    run_task(args, team);
#pragma omp barrier
  }
}

#endif
