/* Shares a matrix's segments among threads, and joins those that are cut between them. */
#include "base/error.h"
#include "base/suballocator.h"
#include "host/calls/matrix/matrix.h"

#include <string.h>

/* Parts are joined and delivered about this much at a time, which stays in L1. */
enum { JOINED_WORDS = 1024 };

static int64_t lay_out(const tally_matrix_sum *matrix, void *base, tally_matrix_thread *thread) {
  tally_suballocator memory = {base, 0};
  tally_suballocate(&memory, 1, sizeof *thread);
  thread->values =
      tally_suballocate(&memory, matrix->job->plan->first[TALLY_NLEVELS], sizeof(tally_word));
  thread->widened =
      tally_suballocate(&memory, matrix->widen ? TALLY_WIDEST_BAND : 0, sizeof(tally_word));
  thread->sums = tally_suballocate(&memory, matrix->segment_words, sizeof(tally_word));
  thread->scratch = tally_suballocate(&memory, matrix->scratch_words, sizeof(tally_word));
  thread->parts[0] = tally_suballocate(&memory, matrix->team.size > 1 ? matrix->segment_words : 0,
                                       sizeof(tally_word));
  thread->parts[1] = thread->sums;
  thread->part_of[0] = thread->part_of[1] = TALLY_NONE;
  thread->bad_line = INT64_MAX;
  return memory.used;
}

bool tally_matrix_fit_team(tally_matrix_sum *matrix) {
  tally_matrix_thread sizing;
  tally_team *team = &matrix->team;
  /* A lone thread needs less memory, so it is sized again. */
  for (int32_t sized = 0; sized != team->size;) {
    sized = team->size;
    *team = tally_team_fit(team->host, sized, lay_out(matrix, NULL, &sizing), team->shared_bytes);
  }
  return tally_team_spare_bytes(team) >= 0;
}

tally_matrix_thread *tally_matrix_thread_start(const tally_matrix_sum *matrix, int32_t number) {
  const tally_table_job *job = matrix->job;
  tally_matrix_thread *thread = tally_matrix_thread_at(matrix, number);
  lay_out(matrix, thread, thread);
  memcpy(thread->values, job->values, job->plan->first[TALLY_PER_BLOCK] * sizeof(tally_word));
  return thread;
}

static int64_t segment_at(const tally_matrix_sum *matrix, int64_t place) {
  int64_t segment = 0;
  for (int64_t beyond = matrix->nsegments; beyond - segment > 1;) {
    const int64_t middle = segment + (beyond - segment) / 2;
    if (matrix->strategy->start(matrix, middle) <= place)
      segment = middle;
    else
      beyond = middle;
  }
  return segment;
}

/* Delivers keys `first` to `end` - 1 of a segment. */
static void deliver(const tally_matrix_sum *matrix, tally_matrix_thread *thread, int64_t segment,
                    const tally_word *sums, int64_t first, int64_t end) {
  const tally_matrix_place place = matrix->strategy->place(matrix, segment);
  tally_matrix_deliver(matrix, thread, place.band, place.first_key + first, end - first,
                       sums + first * matrix->band_width);
}

static void sum_share(void *data, int32_t number) {
  const tally_matrix_sum *matrix = data;
  const tally_matrix_strategy *strategy = matrix->strategy;
  const size_t bytes = matrix->segment_words * sizeof(tally_word);
  tally_matrix_thread *thread = tally_matrix_thread_at(matrix, number);
  const int64_t length = strategy->start(matrix, matrix->nsegments);
  const int64_t end = tally_share_start(length, number + 1, matrix->team.size);
  int64_t place = tally_share_start(length, number, matrix->team.size);
  for (int64_t segment = segment_at(matrix, place); place < end; segment++) {
    const int64_t start = strategy->start(matrix, segment);
    const int64_t next = strategy->start(matrix, segment + 1);
    strategy->sum(matrix, thread, segment, place - start, tally_min(next, end) - start);
    if (place == start && next <= end) {
      deliver(matrix, thread, segment, thread->sums, 0, matrix->segment_keys);
    } else {
      if (next < end) memcpy(thread->parts[0], thread->sums, bytes);
      thread->part_of[next >= end] = segment;
    }
    place = next;
  }
}

/* A thread's part of a segment, or NULL. */
static tally_word *part_at(const tally_matrix_sum *matrix, int32_t number, int64_t segment) {
  const tally_matrix_thread *thread = tally_matrix_thread_at(matrix, number);
  return thread->part_of[0] == segment   ? thread->parts[0]
         : thread->part_of[1] == segment ? thread->parts[1]
                                         : NULL;
}

/* The threads that have parts of a segment share its keys, and each adds the others' to its own. */
static void join_segment(const tally_matrix_sum *matrix, int32_t number, int64_t segment) {
  int32_t nparts = 1;
  int32_t rank = 0;
  for (int32_t t = 0; t < matrix->team.size; t++) {
    if (t == number || !part_at(matrix, t, segment)) continue;
    nparts++;
    rank += t < number;
  }
  const int64_t first = tally_share_start(matrix->segment_keys, rank, nparts);
  const int64_t end = tally_share_start(matrix->segment_keys, rank + 1, nparts);
  tally_word *sums = part_at(matrix, number, segment);
  const int64_t run = 1 + JOINED_WORDS / matrix->band_width;
  for (int64_t key = first; key < end; key += run) {
    const int64_t nkeys = tally_min(run, end - key);
    for (int32_t t = 0; t < matrix->team.size; t++) {
      const tally_word *part = part_at(matrix, t, segment);
      if (part && t != number)
        matrix->kernels->add_all[matrix->real](sums + key * matrix->band_width,
                                               part + key * matrix->band_width,
                                               nkeys * matrix->band_width);
    }
    deliver(matrix, tally_matrix_thread_at(matrix, number), segment, sums, key, key + nkeys);
  }
}

static void join_parts(void *data, int32_t number) {
  const tally_matrix_sum *matrix = data;
  const tally_matrix_thread *thread = tally_matrix_thread_at(matrix, number);
  for (int p = 0; p < 2; p++)
    if (thread->part_of[p] != TALLY_NONE) join_segment(matrix, number, thread->part_of[p]);
}

static tally_status check_keys(const tally_matrix_sum *matrix, tally_error *error) {
  int64_t line = INT64_MAX;
  for (int32_t t = 0; t < matrix->team.size; t++)
    line = tally_min(line, tally_matrix_thread_at(matrix, t)->bad_line);
  if (line == INT64_MAX || matrix->job->plan->drop_keys) return TALLY_OK;
  const tally_block_info block = tally_blocks_info(matrix->job->blocks, 0);
  tally_word key;
  matrix->keys.gather(&key,
                      &(tally_patch){matrix->keys.data + line * matrix->keys.stride, 1, 0, 1});
  tally_bad_key bad = {.value = key.integer};
  memcpy(bad.index, block.origin, matrix->job->plan->ndims * sizeof *bad.index);
  bad.index[matrix->line_dimension] += line;
  return tally_table_refuse_key(matrix->job, &bad, error);
}

tally_status tally_matrix_run(tally_matrix_sum *matrix, tally_error *error) {
  TALLY_TRY(tally_team_reserve(&matrix->team, error));
  matrix->strategy->prepare(matrix);
  TALLY_TRY(check_keys(matrix, error));
  matrix->keys_in_range = !matrix->job->plan->drop_keys;
  tally_team_run(&matrix->team, sum_share, matrix);
  if (matrix->team.size > 1) tally_team_run(&matrix->team, join_parts, matrix);
  tally_team_count_pass(&matrix->team, TALLY_LINE_TILE);
  return TALLY_OK;
}
