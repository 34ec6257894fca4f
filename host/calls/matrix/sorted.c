/* The strategy `sorted`, for long lines and more sums than the cache holds. The lines are listed by
 * key, and a segment is one band of one key's lines, so it needs no table at all. */
#include "host/calls/matrix/matrix.h"

#include "base/suballocator.h"

#include <string.h>

/* A band's sums take a quarter of L1. They are carried into a total after this many lines. */
enum { BAND = 1024, PARTIAL_LINES = 1024 };

/* Lays out the list. The counts take no more memory than the entries, however many threads there
 * are. */
static int64_t lay_out(tally_matrix_sum *matrix, void *base) {
  const int64_t nkeys = matrix->nkeys;
  tally_line_list *list = &matrix->list;
  tally_suballocator memory = {base, 0};
  list->nsorters = (int32_t)tally_min(1 + matrix->lines.count / nkeys, matrix->team.size);
  list->starts = tally_suballocate(&memory, nkeys + 1, sizeof(int64_t));
  list->places = tally_suballocate(&memory, list->nsorters * (nkeys + 1), sizeof(int64_t));
  list->entries = tally_suballocate(&memory, matrix->lines.count + TALLY_ENTRIES_AHEAD,
                                    sizeof(tally_listed_line));
  return memory.used;
}

static void count_share(void *data, int32_t number) {
  const tally_matrix_sum *matrix = data;
  tally_matrix_thread *thread = tally_matrix_thread_start(matrix, number);
  const tally_line_list sorted = matrix->list;
  if (number >= sorted.nsorters) return;
  int64_t *counts = sorted.places + number * (matrix->nkeys + 1);
  memset(counts, 0, (matrix->nkeys + 1) * sizeof *counts);
  const int64_t end = tally_share_start(matrix->lines.count, number + 1, sorted.nsorters);
  for (int64_t first = tally_share_start(matrix->lines.count, number, sorted.nsorters); first < end;
       first += TALLY_LINE_TILE) {
    const int64_t count = tally_min(TALLY_LINE_TILE, end - first);
    tally_matrix_read_keys(matrix, thread, first, count);
    for (int64_t i = 0; i < count; i++) counts[thread->cells[i].integer]++;
  }
}

static void list_share(void *data, int32_t number) {
  const tally_matrix_sum *matrix = data;
  tally_matrix_thread *thread = tally_matrix_thread_at(matrix, number);
  const tally_line_list sorted = matrix->list;
  const tally_lines lines = matrix->lines;
  int64_t *places = sorted.places + number * (matrix->nkeys + 1);
  const int64_t end = tally_share_start(lines.count, number + 1, sorted.nsorters);
  for (int64_t first = tally_share_start(lines.count, number, sorted.nsorters); first < end;
       first += TALLY_LINE_TILE) {
    const int64_t count = tally_min(TALLY_LINE_TILE, end - first);
    const tally_word *weights = tally_matrix_read_weights(matrix, thread, first, count);
    tally_matrix_read_keys(matrix, thread, first, count);
    for (int64_t i = 0; i < count; i++)
      sorted.entries[places[thread->cells[i].integer]++] = (tally_listed_line){
          lines.values + (first + i) * lines.line_stride, weights ? weights[i].real : 1};
  }
}

/* Lists the lines by key, with a stable counting sort. */
static void prepare(tally_matrix_sum *matrix) {
  lay_out(matrix, tally_team_shared(&matrix->team));
  tally_team_run(&matrix->team, count_share, matrix);
  const tally_line_list sorted = matrix->list;
  int64_t place = 0;
  for (int64_t key = 0; key <= matrix->nkeys; key++) {
    sorted.starts[key] = place;
    for (int32_t s = 0; s < sorted.nsorters; s++) {
      int64_t *count = &sorted.places[s * (matrix->nkeys + 1) + key];
      place += *count;
      *count = place - *count;
    }
  }
  memset(sorted.entries + place, 0, TALLY_ENTRIES_AHEAD * sizeof(tally_listed_line));
  const tally_team sorters = tally_team_first(&matrix->team, sorted.nsorters);
  tally_team_run(&sorters, list_share, matrix);
}

/* A segment's length is its lines, and one more for its delivery. */
static int64_t start(const tally_matrix_sum *matrix, int64_t segment) {
  const int64_t *starts = matrix->list.starts;
  return segment / matrix->nkeys * starts[matrix->nkeys] + starts[segment % matrix->nkeys] +
         segment;
}

static void sum(const tally_matrix_sum *matrix, tally_matrix_thread *thread, int64_t segment,
                int64_t begin, int64_t end) {
  const tally_line_list sorted = matrix->list;
  const int64_t band = segment / matrix->nkeys;
  const int64_t *starts = sorted.starts + segment % matrix->nkeys;
  const int64_t width = tally_width_of_band(matrix, band);
  const int64_t offset = band * matrix->band_width * matrix->lines.value_stride;
  end = tally_min(end, starts[1] - starts[0]);
  const bool carries = end - begin > PARTIAL_LINES;
  tally_word *total = thread->scratch;
  memset(thread->sums, 0, matrix->band_width * sizeof *total);
  if (carries) memset(total, 0, width * sizeof *total);
  for (int64_t first = begin; first < end; first += PARTIAL_LINES) {
    if (first > begin) matrix->kernels->carry[true](total, thread->sums, width);
    matrix->kernels->add_entries[matrix->type == TALLY_F32](thread->sums, offset, width,
                                                            sorted.entries + starts[0] + first,
                                                            tally_min(PARTIAL_LINES, end - first));
  }
  if (carries) matrix->kernels->drain[true](thread->sums, total, width);
}

static tally_matrix_place place(const tally_matrix_sum *matrix, int64_t segment) {
  return (tally_matrix_place){segment / matrix->nkeys, segment % matrix->nkeys};
}

static const tally_matrix_strategy by_sorting = {prepare, start, sum, place};

bool tally_plan_sorted(tally_matrix_sum *matrix) {
  /* The sizes below must not overflow, even for broadcast lines or absurdly many keys. */
  const int64_t most = INT64_MAX / 256;
  if (matrix->widen || matrix->lines.value_stride != tally_type_size(matrix->type) ||
      matrix->lines.count > most || matrix->nkeys > most)
    return false;
  matrix->strategy = &by_sorting;
  matrix->band_width = tally_min(matrix->lines.width, BAND);
  matrix->nbands = tally_ceil_div(matrix->lines.width, BAND);
  matrix->nsegments = matrix->nbands * matrix->nkeys;
  matrix->segment_keys = 1;
  matrix->segment_words = matrix->scratch_words = matrix->band_width;
  matrix->team.shared_bytes = lay_out(matrix, NULL);
  return true;
}
