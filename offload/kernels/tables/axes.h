/* The tasks of an axis reduction, as division.h lays them out.
 *
 * A task is planned for a GPU's full team of workers, and a smaller team's threads play several
 * each. No two workers share a state, and every merge has its fixed place, so the bits do not
 * depend on which teams and threads there are. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_AXES_H
#define TALLY_OFFLOAD_KERNELS_TABLES_AXES_H

#include "offload/kernels/tile/tile.h"
#include "offload/kernels/tables/feed.h"
#include "offload/kernels/tables/output.h"
#include "offload/kernels/tables/plain.h"

typedef struct task {
  const tally_record *record;
  tally_division division;
  int64_t number;
  int64_t first_line;
  int32_t lines, part;
} task;

typedef struct axes_team {
  tally_word words[TALLY_TEAM_WORDS - TALLY_STATE_WORDS];
  tally_word states[TALLY_STATE_WORDS];
  task at; /* here, to spare registers */
  int32_t cursor;
} axes_team;

/* The elements that the record has of some lines. */
TALLY_INLINE portion elements_of(const tally_division *division, int64_t line, int32_t lines) {
  const int64_t first = line * division->length;
  return (portion){first > division->first ? first : division->first,
                   tally_min(first + lines * division->length, division->end)};
}

TALLY_INLINE tally_word *worker_state(const tally_axes_launch *launch, axes_team *team,
                                      int32_t worker) {
  const int64_t words = launch->program.words;
  if (!launch->states) return team->states + worker * words;
  return launch->states + ((int64_t)omp_get_team_num() * launch->workers + worker) * words;
}

TALLY_INLINE void start_state(const tally_axes_launch *launch, const task *at, bool leads,
                              tally_word *state) {
  if (launch->carry && leads && at->number == at->division.first_task)
    copy_state(&launch->program, state, launch->carry);
  else
    clear_state(&launch->program, state);
}

/* What one worker loads: it takes turns with its crew at these elements. */
typedef struct errand {
  portion elements;
  int32_t lane;
  int32_t slots; /* where the crew's part of each slot starts */
  int32_t state; /* the worker's, unless threads take whole lines */
} errand;

TALLY_INLINE errand errand_of(const task *at, uint32_t worker) {
  const tally_division *division = &at->division;
  const uint32_t lanes = division->lanes;
  const uint32_t lines = division->lines;
  if (division->seating == TALLY_SEATED_BY_LINE) {
    const int32_t each = division->span / (int32_t)division->length;
    const int32_t first = tally_min(divide((int32_t)worker, (int32_t)lanes) * each, at->lines);
    const portion own =
        elements_of(division, at->first_line + first, tally_min(each, at->lines - first));
    return (errand){own, (int32_t)(worker & (lanes - 1)),
                    (int32_t)(own.first - at->first_line * division->length)};
  }
  const bool across = division->seating == TALLY_SEATED_ACROSS;
  const uint32_t line = (across ? worker : worker >> floor_log2((int32_t)lanes)) % lines;
  const uint32_t lane = (across ? worker / lines : worker) & (lanes - 1);
  const uint32_t crew = worker / (lines * lanes);
  portion own = elements_of(division, at->first_line + line, line < (uint32_t)at->lines);
  own.first += ((int64_t)at->part * division->crews + crew) * division->piece;
  own.end = tally_min(own.end, own.first + division->piece);
  return (errand){own, (int32_t)lane, (int32_t)(crew * lines + line) * division->span,
                  (int32_t)((crew * lanes + lane) * lines + line)};
}

/* As many of the elements as fit the crew's slots and lie in one slab. */
TALLY_INLINE tally_span next_span(const task *at, portion elements) {
  int64_t count = tally_min(elements.end - elements.first, at->division.span);
  if (at->record->depth > TALLY_SLAB_DEPTH)
    count =
        tally_min(count, at->record->slab_elements - elements.first % at->record->slab_elements);
  return (tally_span){elements.first, (int32_t)count};
}

/* Returns false if the errand needs slots after all. */
TALLY_INLINE bool run_plainly(const tally_axes_launch *launch, const task *at, const errand *mine,
                              tally_word *state) {
  const int size = launch->plain_bytes;
  const int64_t first = mine->elements.first + mine->lane;
  if (!size || at->division.reduced != 1) return false;
  const int64_t *view = at->record->words + tally_view_offset(launch->source.layout, 0);
  /* The whole crew must agree, since its slots are shared out by lane. */
  const uint64_t start = (uint64_t)tally_view_value(at->record, view, mine->elements.first);
  const uint64_t stride = (uint64_t)view[TALLY_VIEW_JUMPS];
  if ((start | stride) & (size - 1)) return false;
  const int32_t lanes = at->division.lanes;
  const int64_t count = (mine->elements.end - first + lanes - 1) >> floor_log2(lanes);
  add_plain((plain_run){start + mine->lane * stride, lanes * stride, count}, size,
            launch->program.feeds->form.real, state);
  return true;
}

TALLY_INLINE void run_errand(const tally_axes_launch *launch, axes_team *team, int32_t worker) {
  const task *at = &team->at;
  const bool feeds = at->division.seating != TALLY_SEATED_BY_LINE;
  errand mine = errand_of(at, worker);
  if (feeds) {
    tally_word *state = worker_state(launch, team, mine.state);
    start_state(launch, at, mine.state == 0, state);
    if (mine.elements.first >= mine.elements.end || run_plainly(launch, at, &mine, state)) return;
  }
  while (mine.elements.first < mine.elements.end) {
    const strip span = locate_span(at->record, next_span(at, mine.elements));
    const visit turns = {mine.lane, span.count, at->division.lanes};
    tile slots = team_tile(&launch->source, team->words);
    slots.words += mine.slots;
    stage_strip(&launch->source, &span, turns, slots);
    mine.elements.first += span.count;
    if (feeds)
      feed_state(&launch->program, slots, turns, at->record->id,
                 worker_state(launch, team, mine.state));
    else
      mine.slots += span.count;
  }
}

TALLY_INLINE void end_line(const tally_axes_launch *launch, const task *at, int32_t line,
                           const tally_word *state) {
  const tally_cell_program *program = &launch->program;
  if (launch->ending != TALLY_END_IN_OUTLETS) {
    const int64_t first = launch->ending == TALLY_END_BY_TASK
                              ? (at->number - launch->first_task) * launch->pitch
                              : at->part * launch->pitch + at->first_line - launch->first_line;
    copy_state(program, launch->partials + (first + line) * program->words, state);
    return;
  }
  const int64_t *view =
      at->record->words + tally_view_offset(launch->source.layout, launch->cell_view);
  const int64_t cell =
      tally_cell_of_line(at->record, view, at->division.reduced, at->first_line + line);
  TALLY_ROLLED
  for (int32_t o = 0; o < launch->outlets.count; o++) {
    const tally_outlet *outlet = outlet_at(&launch->outlets, o);
    const tally_cell_step *step = &program->steps[outlet->node - program->first_node];
    write_output(&launch->outlets, outlet, cell,
                 read_state(program, &launch->outlets, step, state));
  }
}

/* If threads take whole lines, they are still in slots. Otherwise their states are complete. */
TALLY_INLINE void end_lines(const tally_axes_launch *launch, axes_team *team) {
  const task *at = &team->at;
  const bool feeds = at->division.seating == TALLY_SEATED_BY_LINE;
  const int32_t thread = omp_get_thread_num();
  const int32_t threads = tally_min(omp_get_num_threads(), launch->workers);
  TALLY_ROLLED
  for (int32_t line = thread; thread < threads && line < at->lines; line += threads) {
    tally_word *state = worker_state(launch, team, feeds ? thread : line);
    if (feeds) {
      const portion own = elements_of(&at->division, at->first_line + line, 1);
      const int64_t origin = at->first_line * at->division.length;
      start_state(launch, at, line == 0, state);
      feed_state(&launch->program, team_tile(&launch->source, team->words),
                 (visit){(int32_t)(own.first - origin), (int32_t)(own.end - origin), 1},
                 at->record->id, state);
    }
    end_line(launch, at, line, state);
  }
}

/* One thread calls it, with ascending numbers. */
TALLY_INLINE void take_task(const tally_source *source, axes_team *team, int64_t number) {
  task *at = &team->at;
  if (number >= at->division.end_task) {
    while (tally_division_at(source, team->cursor)->end_task <= number) team->cursor++;
    at->record = tally_record_at(source->table, source->layout, team->cursor);
    at->division = *tally_division_at(source, team->cursor);
  }
  const int64_t within = number - at->division.first_task;
  const int64_t group = within / at->division.parts;
  at->number = number;
  at->part = (int32_t)(within - group * at->division.parts);
  at->first_line = at->division.first_line + group * at->division.lines;
  at->lines = (int32_t)tally_min(at->division.lines, at->division.end_line - at->first_line);
}

TALLY_INLINE void run_task(const tally_axes_launch *launch, axes_team *team) {
  const tally_division *division = &team->at.division;
  const bool by_line = division->seating == TALLY_SEATED_BY_LINE;
  const int32_t copies = by_line ? 1 : division->crews * division->lanes;
  const int32_t workers = by_line ? TALLY_TEAM_THREADS : copies * division->lines;
  TALLY_ROLLED
  for (int32_t worker = omp_get_thread_num(); worker < workers; worker += omp_get_num_threads())
    run_errand(AFRESH(launch), team, worker);
#pragma omp barrier
  const int64_t words = launch->program.words;
  fold_copies(&launch->program, (stack){worker_state(launch, team, 0), words,
                                        division->lines * words, team->at.lines, copies});
  end_lines(AFRESH(launch), team);
}

TALLY_INLINE void reduce_axes(const tally_axes_launch *launch, axes_team *team) {
  const portion share = team_portion(launch->end_task - launch->first_task);
  if (omp_get_thread_num() == 0) {
    team->cursor = tally_find_task(&launch->source, launch->first_task + share.first);
    team->at.division.end_task = 0;
  }
  for (int64_t t = share.first; t < share.end; t++) {
    if (omp_get_thread_num() == 0) take_task(&launch->source, team, launch->first_task + t);
#pragma omp barrier
    run_task(launch, team);
#pragma omp barrier
  }
}

#endif
