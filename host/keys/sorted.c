/* The strategy `sorted`, for long lines and more sums than the cache holds. The lines are listed by
 * key, and a segment is one strip of one key's lines, so it needs no table at all. */
#include "host/keys/matrix.h"

#include <string.h>

/* A strip's sums take a quarter of L1. They are blocked by this many lines. */
enum { STRIP = 1024, BLOCK = 1024 };

/* The counts take no more memory than the entries, however many threads there are. */
static int64_t lay_out(tally_matrix_sum *matrix, void *base) {
  const int64_t nkeys = matrix->nkeys;
  tally_line_list *list = &matrix->list;
  tally_carver memory = {base, 0};
  list->nsorters = (int32_t)tally_min(1 + matrix->lines.count / nkeys, matrix->nthreads);
  list->starts = tally_carve(&memory, nkeys + 1, sizeof(int64_t));
  list->places = tally_carve(&memory, list->nsorters * (nkeys + 1), sizeof(int64_t));
  list->entries =
      tally_carve(&memory, matrix->lines.count + TALLY_ENTRIES_AHEAD, sizeof(tally_entry));
  return memory.used;
}

static void count_share(void *data, int32_t number) {
  const tally_matrix_sum *matrix = data;
  tally_matrix_thread *thread = tally_matrix_thread_start(matrix, number);
  const tally_line_list sorted = matrix->list;
  if (number >= sorted.nsorters) return;
  int64_t *counts = sorted.places + number * (matrix->nkeys + 1);
  memset(counts, 0, (matrix->nkeys + 1) * sizeof *counts);
  const int64_t end = tally_share(matrix->lines.count, number + 1, sorted.nsorters);
  for (int64_t first = tally_share(matrix->lines.count, number, sorted.nsorters); first < end;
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
  const int64_t end = tally_share(lines.count, number + 1, sorted.nsorters);
  for (int64_t first = tally_share(lines.count, number, sorted.nsorters); first < end;
       first += TALLY_LINE_TILE) {
    const int64_t count = tally_min(TALLY_LINE_TILE, end - first);
    const tally_word *weights = tally_matrix_read_weights(matrix, thread, first, count);
    tally_matrix_read_keys(matrix, thread, first, count);
    for (int64_t i = 0; i < count; i++)
      sorted.entries[places[thread->cells[i].integer]++] = (tally_entry){
          lines.values + (first + i) * lines.line_stride, weights ? weights[i].real : 1};
  }
}

/* A stable counting sort. */
static void prepare(tally_matrix_sum *matrix) {
  lay_out(matrix, tally_matrix_thread_at(matrix, matrix->nthreads));
  tally_host_spread(matrix->host, matrix->nthreads, count_share, matrix);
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
  memset(sorted.entries + place, 0, TALLY_ENTRIES_AHEAD * sizeof(tally_entry));
  tally_host_spread(matrix->host, sorted.nsorters, list_share, matrix);
}

/* A segment's length is its lines, and one more for its delivery. */
static int64_t start(const tally_matrix_sum *matrix, int64_t segment) {
  const int64_t *starts = matrix->list.starts;
  return segment / matrix->nkeys * starts[matrix->nkeys] + starts[segment % matrix->nkeys] +
         segment;
}

static void sum(const tally_matrix_sum *matrix, tally_matrix_thread *thread, int64_t segment,
                int64_t begin, int64_t end) {
  const tally_keys_kernels *kernels = matrix->host->kernels->keys;
  const tally_line_list sorted = matrix->list;
  const int64_t strip = segment / matrix->nkeys;
  const int64_t *starts = sorted.starts + segment % matrix->nkeys;
  const int64_t width = tally_strip_width(matrix, strip);
  const int64_t offset = strip * matrix->strip * matrix->lines.value_stride;
  end = tally_min(end, starts[1] - starts[0]);
  const bool blocked = end - begin > BLOCK;
  tally_word *total = thread->scratch;
  memset(thread->sums, 0, matrix->strip * sizeof *total);
  if (blocked) memset(total, 0, width * sizeof *total);
  for (int64_t first = begin; first < end; first += BLOCK) {
    if (first > begin) kernels->carry[true](total, thread->sums, width);
    kernels->add_entries[matrix->type == TALLY_F32](thread->sums, offset, width,
                                                    sorted.entries + starts[0] + first,
                                                    tally_min(BLOCK, end - first));
  }
  if (blocked) kernels->drain[true](thread->sums, total, width);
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
  matrix->strip = tally_min(matrix->lines.width, STRIP);
  matrix->nstrips = (matrix->lines.width + STRIP - 1) / STRIP;
  matrix->nsegments = matrix->nstrips * matrix->nkeys;
  matrix->segment_keys = 1;
  matrix->segment_words = matrix->scratch_words = matrix->strip;
  matrix->shared_bytes = lay_out(matrix, NULL);
  return true;
}
