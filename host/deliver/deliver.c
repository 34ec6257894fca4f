/* Merges tables of states, and delivers them a chunk of cells at a time. */
#include "host/deliver/deliver.h"

#include "host/evaluate/evaluator.h"
#include "host/team/units.h"

#include <string.h>

/* The cost of emptying or delivering one word of a state, in the unit of a plan's cost. */
enum { WORD_COST = 16 };

/* Cells are merged and delivered in chunks of about this many words, which stay in L1 between. */
enum { CHUNK_WORDS = 2048 };

/* Merges `count` cells of every table into the first, from word `offset` on. */
static void merge_chunk(const tally_cell_tables *tables, int64_t offset, int64_t count) {
  const tally_plan *plan = tables->job->plan;
  const int64_t pitch = plan->state_words, end = offset + count * pitch;
  tally_word *into = tables->first;
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_accumulator *accumulator = &plan->accumulators[a];
    const tally_form form = accumulator->form;
    for (int32_t t = 1; t < tables->count; t++) {
      const tally_word *from = tally_table_at(tables, t);
      for (int64_t at = offset + accumulator->offset; at < end; at += pitch)
        tally_form_merge(&form, accumulator->pairs, into + at, from + at);
    }
  }
}

typedef struct shared_tables {
  tally_team team;
  const tally_cell_tables *tables;
} shared_tables;

static void empty_share(void *data, int32_t thread) {
  const shared_tables *work = data;
  const tally_table_job *job = work->tables->job;
  const tally_share cells = tally_share_of(job->grid->cells, thread, work->team.size);
  for (int32_t t = 0; t < work->tables->count; t++)
    tally_states_empty(job->plan,
                       tally_table_at(work->tables, t) + cells.first * job->plan->state_words,
                       cells.end - cells.first);
}

/* The first cell from `cell` on that is touched, or else the number of cells. */
static int64_t next_touched(const tally_cell_tables *tables, int64_t cell) {
  for (const int64_t ncells = tables->job->grid->cells;; cell = (cell | 63) + 1) {
    if (cell >= ncells) return ncells;
    const uint64_t bits = tables->touched[cell >> 6] >> (cell & 63);
    if (bits) return cell + __builtin_ctzll(bits);
  }
}

/* The chunk from `first` on that has as many touched cells as it can. Their states are moved to
 * the start of the table, where the cells have been delivered already. */
static tally_cell_chunk sparse_chunk(const tally_cell_tables *tables, int64_t first,
                                     int64_t *picks) {
  const tally_plan *plan = tables->job->plan;
  const int64_t pitch = plan->state_words, most = tally_most_chunk_states(plan) - 1;
  int64_t end = next_touched(tables, first);
  int32_t npicks = 0;
  for (; npicks < most && end < tables->job->grid->cells; end = next_touched(tables, end + 1)) {
    __builtin_prefetch(tables->first + end * pitch);
    picks[npicks++] = end;
  }
  if (end == first) picks[npicks++] = end++; /* a plan that has room for only one state */
  for (int64_t s = 0; s < npicks; s++)
    memmove(tables->first + s * pitch, tables->first + picks[s] * pitch,
            pitch * sizeof(tally_word));
  if (npicks < end - first) tally_states_empty(plan, tables->first + npicks * pitch, 1);
  return (tally_cell_chunk){first, end - first, tables->first, picks, npicks};
}

static tally_cell_chunk merged_chunk(const tally_cell_tables *tables, int64_t first, int64_t end) {
  const int64_t pitch = tables->job->plan->state_words;
  const int64_t count = tally_min(end - first, tally_min(tally_most_chunk_states(tables->job->plan),
                                                         1 + CHUNK_WORDS / (pitch + 1)));
  merge_chunk(tables, first * pitch, count);
  return (tally_cell_chunk){first, count, tables->first + first * pitch};
}

static void deliver_share(void *data, int32_t thread) {
  const shared_tables *work = data;
  const tally_cell_tables *tables = work->tables;
  const tally_evaluator *evaluator = tally_team_memory(&work->team, thread);
  const tally_share cells = tally_share_of(tables->job->grid->cells, thread, work->team.size);
  int64_t picks[TALLY_MOST_CHUNK_STATES];
  assert(!tables->touched || (tables->count == 1 && work->team.size == 1));
  for (int64_t first = cells.first; first < cells.end;) {
    const tally_cell_chunk chunk = tables->touched ? sparse_chunk(tables, first, picks)
                                                   : merged_chunk(tables, first, cells.end);
    tally_finish_chunk(work->team.host, tables->job, evaluator->values, &chunk);
    first += chunk.count;
  }
}

/* A forced strategy gets all the threads, so that tests of small tables reach the parallel code. */
static void share_cells(const tally_team *team, const tally_cell_tables *tables,
                        tally_thread_work work) {
  const int64_t words = tables->job->grid->cells * (tables->job->plan->state_words + 1);
  const int64_t worthwhile =
      tally_threads_worth(team->host, words, (int64_t)WORD_COST * tables->count);
  shared_tables shared = {
      team->host->backend.common->forced ? *team : tally_team_first(team, worthwhile), tables};
  tally_team_run(&shared.team, work, &shared);
}

void tally_empty_tables(const tally_team *team, const tally_cell_tables *tables) {
  share_cells(team, tables, empty_share);
}

void tally_deliver_tables(const tally_team *team, const tally_cell_tables *tables) {
  assert(tables->count > 0);
  share_cells(team, tables, deliver_share);
}
