/* Chooses each record's division from its shape and strides. The thresholds follow from the sizes
 * of a warp and of a memory transaction; none has been measured on a GPU. */
#include "offload/calls/tables/call.h"
#include "plan/evaluate.h"

#include <string.h>

enum {
  LANES = TALLY_TEAM_THREADS / TALLY_TEAM_WARPS,
  /* Shorter lines would keep too few loads in flight for a thread of their own. */
  SHORTEST_SHARED_LINE = 16,
  /* A subteam along a line reads at least 16 bytes at once, and a lane takes enough elements to pay
   * for its state's merge. */
  FEWEST_LANES = 4,
  LANE_ELEMENTS = 64,
  /* Across lines, a task has at least one 32-byte sector of f32. If its lines must be cut into
   * parts anyway, it has two cache lines. */
  FEWEST_LINES_ACROSS = 8,
  CUT_LINES_ACROSS = 64,
  /* A task of 32 elements for each thread takes about as long as the launch that would merge
   * shorter ones. */
  SMALLEST_TASK = 32 * TALLY_TEAM_THREADS,
  /* A batch of host data must spread over the teams too. */
  LARGEST_STREAMED_TASK = 4 * SMALLEST_TASK,
  /* So that a team with one task more than the others does not keep them waiting long. */
  TASKS_PER_TEAM = 4,
  FORCED_PARTS = 5
};

_Static_assert(sizeof(tally_divisions) <= sizeof((tally_record_list){0}.summary),
               "they must fit the summary");

/* ---- Cells ----------------------------------------------------------------------------------- */

/* A bit for each dimension of the blocks that is an axis of the table. */
static uint32_t kept_dimensions(const tally_grid *grid) {
  uint32_t kept = 0;
  for (int a = 0; a < grid->naxes; a++) kept |= 1U << grid->dimension[a];
  return kept;
}

/* What a block's keys add to its cells, or else TALLY_LEFT_OUT or TALLY_BAD_KEY. */
static int64_t key_offset(const tally_table_job *job, int64_t block) {
  if (!job->plan->nkeys) return 0;
  const tally_block_info info = tally_blocks_info(job->blocks, block);
  tally_evaluate_block(job->plan, &info, job->values);
  return tally_cell_of_block(job, job->values);
}

bool tally_has_bad_block_key(const tally_table_job *job) {
  for (int64_t b = 0; job->plan->nkeys && b < job->blocks->count; b++)
    if (key_offset(job, b) == TALLY_BAD_KEY) return true;
  return false;
}

static int64_t number_cells(const void *self, int64_t block, int32_t view, int64_t *strides) {
  (void)view;
  const tally_table_job *job = ((const tally_divider *)self)->call->job;
  return tally_cell_view(job, block, strides) + tally_max(0, key_offset(job, block));
}

/* Tells reduced loops from kept ones by the view that generates cells: only the latter change it.
 */
static void find_lines(const tally_record *record, const int64_t *view,
                       tally_line_division *division) {
  tally_kept_loop *loops = (tally_kept_loop *)(division + 1);
  division->length = 1;
  division->first_cell = division->last_cell = view[TALLY_VIEW_ADDRESS];
  int64_t passed = 0;
  int64_t lines = 1;
  for (int k = 0; k < record->depth; k++) {
    const tally_kept_loop loop = {record->words[k], view[TALLY_VIEW_JUMPS + k] + passed, lines};
    if (!loop.cells) {
      division->reduced++;
      division->length *= loop.extent;
      continue;
    }
    int at = division->nkept++;
    for (; at > 0 && loops[at - 1].cells < loop.cells; at--) loops[at] = loops[at - 1];
    loops[at] = loop;
    division->last_cell += loop.cells * (loop.extent - 1);
    passed = loop.cells * loop.extent;
    lines *= loop.extent;
  }
}

/* ---- Tasks ----------------------------------------------------------------------------------- */

static int64_t clamp(int64_t n, int64_t least, int64_t most) {
  return tally_min(tally_max(n, least), most);
}

static int64_t task_elements(const tally_table_call *call) {
  const int64_t even = call->job->blocks->elements / call->traversal.teams / TASKS_PER_TEAM;
  return clamp(even, SMALLEST_TASK, call->traversal.streams ? LARGEST_STREAMED_TASK : INT64_MAX);
}

static tally_line_mapping choose_mapping(const tally_table_call *call, int64_t block,
                                         int64_t length) {
  const bool fits = length <= call->traversal.writer.strip;
  if (fits && tally_call_forced(call, TALLY_STRATEGY_BY_LINE)) return TALLY_MAPPED_BY_LINE;
  if (tally_call_forced(call, TALLY_STRATEGY_ALONG_LINES)) return TALLY_MAPPED_ALONG;
  if (tally_call_forced(call, TALLY_STRATEGY_ACROSS_LINES)) return TALLY_MAPPED_ACROSS;
  if (fits && length < SHORTEST_SHARED_LINE) return TALLY_MAPPED_BY_LINE;
  if (call->traversal.streams) return TALLY_MAPPED_ALONG; /* it is packed line by line */
  const tally_block_info info = tally_blocks_info(call->job->blocks, block);
  tally_nest by_strides;
  tally_inputs_nest(call->job->plan, &info, &by_strides);
  return kept_dimensions(call->job->grid) >> by_strides.dimension[0] & 1 ? TALLY_MAPPED_ACROSS
                                                                         : TALLY_MAPPED_ALONG;
}

static void map_by_line(const tally_divider *divider, tally_line_division *division) {
  const int64_t each = divider->call->traversal.writer.strip / division->length;
  const int64_t lines = division->end_line - division->first_line;
  division->lines =
      (int32_t)tally_min(tally_min(lines, each * TALLY_TEAM_WARPS), divider->partials);
  division->span = (int32_t)(tally_ceil_div(division->lines, TALLY_TEAM_WARPS) * division->length);
  division->lanes = LANES;
  division->parts = division->subteams = 1;
}

/* Sets the lines of a task and the lanes of a subteam. `fitting` lines have a task's elements. */
static void shape_subteams(tally_line_division *division, int64_t length, int64_t fitting,
                           int64_t most, int32_t workers) {
  if (division->mapping == TALLY_MAPPED_ALONG) {
    division->lanes =
        tally_floor_power(tally_min(clamp(length / LANE_ELEMENTS, FEWEST_LANES, LANES), workers));
    division->lines = (int32_t)clamp(fitting, 1, tally_min(most, workers / division->lanes));
    return;
  }
  const int64_t wanted =
      fitting < FEWEST_LINES_ACROSS ? CUT_LINES_ACROSS : tally_floor_power(fitting);
  division->lines = (int32_t)tally_min(wanted, tally_min(most, workers));
  division->lanes = tally_floor_power(tally_min(LANES, workers) / division->lines);
}

static void map_to_subteams(const tally_divider *divider, tally_line_division *division) {
  const tally_table_call *call = divider->call;
  const int32_t tile = TALLY_TEAM_WARPS * call->traversal.writer.strip;
  const int32_t workers = (int32_t)tally_min(divider->workers, tile);
  const int64_t length = tally_min(division->length, division->end - division->first);
  const int64_t task = task_elements(call);
  shape_subteams(division, length, task / length,
                 tally_min(division->end_line - division->first_line, divider->partials), workers);

  const int64_t lanes = division->lanes;
  const int64_t parts = tally_call_forced(call, TALLY_STRATEGY_CUT_LINES)
                            ? FORCED_PARTS
                            : tally_ceil_div(length, tally_max(1, task / division->lines));
  division->parts = (int32_t)tally_min(parts, divider->partials / division->lines);
  const int64_t part = tally_ceil_div(length, division->parts);
  division->subteams =
      (int32_t)tally_min(workers / (division->lines * lanes), tally_ceil_div(part, lanes));
  division->piece = tally_ceil_div(tally_ceil_div(part, division->subteams), lanes) * lanes;

  /* With an odd number of turns, neighbouring subteams' slots start in different memory banks. */
  int64_t turns = tally_min(tile / (division->lines * division->subteams), TALLY_MAX_STRIP) / lanes;
  if (lanes < LANES && turns > 2 && turns % 2 == 0 && turns * lanes < division->piece) turns--;
  division->span = (int32_t)(turns * lanes);
}

/* The view of cells keeps loops apart that the inputs' views would let merge. */
static bool loads_are_flat(const tally_table_call *call, const tally_record *record) {
  bool flat = !tally_inputs_indexed(call->job->plan);
  for (int32_t v = 0; v < call->job->plan->ninputs; v++) {
    const int64_t *view = tally_record_view(record, call->traversal.writer.layout, v);
    for (int k = 1; k < record->depth; k++) flat &= !view[TALLY_VIEW_JUMPS + k];
  }
  return flat;
}

static void divide_record(const void *self, int64_t block, tally_index_range elements,
                          tally_record *record, tally_record_list *list) {
  const tally_divider *divider = self;
  const tally_table_call *call = divider->call;
  const tally_record_layout layout = call->traversal.writer.layout;
  tally_line_division *division = (tally_line_division *)(record->words + layout.notes);
  tally_divisions all = tally_divisions_of(list);
  const int32_t view = call->job->plan->ninputs + TALLY_CELL_VIEW;
  find_lines(record, record->words + tally_view_offset(layout, view), division);
  division->flat = loads_are_flat(call, record);
  division->first = elements.first;
  division->end = elements.end;
  division->first_line = elements.first / division->length;
  division->end_line = tally_ceil_div(elements.end, division->length);
  division->mapping = choose_mapping(call, block, division->length);
  if (division->mapping == TALLY_MAPPED_BY_LINE)
    map_by_line(divider, division);
  else
    map_to_subteams(divider, division);

  const int64_t offset = key_offset(call->job, block);
  if (offset < 0) division->end_line = division->first_line;
  const int64_t groups = tally_ceil_div(division->end_line - division->first_line, division->lines);
  division->first_task = all.last.end_task;
  division->end_task = division->first_task + groups * division->parts;
  all = (tally_divisions){*division, (int32_t)tally_max(all.most_lines, division->lines),
                          all.bad_key || offset == TALLY_BAD_KEY};
  memcpy(list->summary, &all, sizeof all);
}

tally_divisions tally_divisions_of(const tally_record_list *list) {
  tally_divisions all;
  memcpy(&all, list->summary, sizeof all);
  return all;
}

tally_record_hooks tally_line_hooks(const tally_divider *divider) {
  const tally_table_job *job = divider->call->job;
  const tally_plan *plan = job->plan;
  tally_record_hooks hooks = {
      .key = tally_grid_hash(job->grid),
      .self = divider,
      .kept = kept_dimensions(job->grid),
      .view = number_cells,
      .annotate = divide_record,
      .note_bytes =
          (int32_t)(sizeof(tally_line_division) + job->grid->naxes * sizeof(tally_kept_loop)),
  };
  for (int32_t k = 0; k < plan->nkeys; k++)
    if (plan->keys[k].node < plan->first[TALLY_PER_BLOCK])
      tally_hash_add(&hooks.key, job->values[plan->keys[k].node].integer);
  return hooks;
}
