/* Merges tables of states, and writes their outputs. Sums go straight from the states to the arrays
 * in vectors. Other outputs are evaluated cell by cell, by tally_table_deliver. */
#include "host/deliver/deliver.h"

#include "host/evaluate/evaluator.h"
#include "host/team/units.h"

/* The cost of emptying or delivering one word of a state, in the unit of a plan's cost. */
enum { WORD_COST = 16 };

/* Cells are merged and delivered in chunks of about this many words, which stay in L1 between. */
enum { CHUNK_WORDS = 1024 };

void tally_deliver_values(const tally_host *host, const tally_destination *destination,
                          char *address, int64_t stride, const tally_word *values, int64_t pitch,
                          int64_t count) {
  enum { PACKED_WORDS = 256 };
  const tally_store_form form = destination->form;
  const tally_write_kernel write = host->kernels->write[form.real][form.type][form.combiner];
  if (!write || stride != tally_type_size(form.type) || (form.real && form.exact) || form.flags) {
    for (int64_t i = 0; i < count; i++)
      tally_destination_store(destination, address + i * stride, values[i * pitch]);
    return;
  }
  if (pitch == 1) {
    tally_destination_note(destination, write(address, values, count, form.exact));
    return;
  }
  for (int64_t i = 0; i < count; i += PACKED_WORDS) {
    tally_word packed[PACKED_WORDS];
    const tally_patch patch = {(const char *)(values + i * pitch),
                               tally_min(PACKED_WORDS, count - i), pitch * (int64_t)sizeof *values,
                               1};
    host->kernels->gather[TALLY_I64][false](packed, &patch);
    tally_destination_note(destination,
                           write(address + i * stride, packed, patch.length, form.exact));
  }
}

/* A sum starts from +0, so it is never -0, and reading it would change nothing. */
int32_t tally_sum_offset(const tally_plan *plan, int32_t output) {
  const tally_node *node = &plan->nodes[plan->outputs[output].node];
  if (node->op != TALLY_OP_READING) return TALLY_NONE;
  const tally_accumulator *read = &plan->accumulators[plan->readings[node->source].accumulator];
  return read->form.primitive == TALLY_ADD ? read->offset : TALLY_NONE;
}

static bool delivers_only_sums(const tally_host *host, const tally_table_job *job) {
  for (int32_t o = 0; o < job->plan->noutputs; o++)
    if (tally_sum_offset(job->plan, o) == TALLY_NONE) return false;
  return job->arrays && tally_host_is_tuned(host);
}

/* Stores one output that is a sum, for `count` cells from `first` on, row by row. */
static void deliver_sums(const tally_host *host, const tally_table_job *job, int32_t output,
                         int64_t first, int64_t count, const tally_word *states) {
  const tally_grid *grid = job->grid;
  const tally_destination destination = tally_job_destination(job, output);
  const int64_t pitch = job->plan->state_words;
  const int last = grid->ndims - 1;
  states += tally_sum_offset(job->plan, output);
  tally_cell_cursor cursor = tally_cell_seek(grid, first);
  for (int64_t done = 0, length = 0; done < count; done += length) {
    length = tally_min(grid->extent[last] - cursor.at[last], count - done);
    tally_deliver_values(host, &destination, tally_destination_address(&destination, grid, &cursor),
                         destination.strides[last], states + done * pitch, pitch, length);
    cursor.at[last] += length - 1;
    tally_cell_next(grid, &cursor);
  }
}

/* Merges `count` cells of every table into the first, from word `offset` on. */
static void merge_chunk(const tally_cell_tables *tables, int64_t offset, int64_t count) {
  const tally_plan *plan = tables->job->plan;
  const int64_t pitch = plan->state_words, end = offset + count * pitch;
  tally_word *into = tables->first;
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_accumulator *accumulator = &plan->accumulators[a];
    const tally_form form = accumulator->form;
    if (tables->loose_sums && tables->count == 1 && form.primitive == TALLY_ADD && form.real)
      for (int64_t at = offset + accumulator->offset; at < end; at += pitch)
        *(tally_sum *)(into + at) = tally_sum_of(into[at].real, into[at + 1].real);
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

static void deliver_share(void *data, int32_t thread) {
  const shared_tables *work = data;
  const tally_table_job *job = work->tables->job;
  const tally_evaluator *evaluator = tally_team_memory(&work->team, thread);
  const int64_t pitch = job->plan->state_words, chunk = 1 + CHUNK_WORDS / (pitch + 1);
  const bool only_sums = delivers_only_sums(work->team.host, job);
  const tally_share cells = tally_share_of(job->grid->cells, thread, work->team.size);
  for (int64_t first = cells.first; first < cells.end; first += chunk) {
    const int64_t count = tally_min(chunk, cells.end - first);
    const tally_word *states = work->tables->first + first * pitch;
    merge_chunk(work->tables, first * pitch, count);
    for (int32_t o = 0; only_sums && o < job->plan->noutputs; o++)
      deliver_sums(work->team.host, job, o, first, count, states);
    if (!only_sums) tally_table_deliver(job, evaluator->values, first, count, states);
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
