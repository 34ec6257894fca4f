/* The strategy `panels`: a segment is one band of all the lines, which are read in order and added
 * to a table of the band's sums that stays in cache. */
#include "host/calls/matrix/matrix.h"

#include <string.h>

/* To bound their rounding, partial sums are carried into totals. A narrow band does that after 32
 * lines for each key, within these bounds. A wide one can afford to count each key's lines, and
 * carries that key after SHORTEST_PARTIAL of them. */
enum { LINES_PER_KEY = 32, SHORTEST_PARTIAL = 4096, LONGEST_PARTIAL = 32768 };

/* With more keys, carrying the partial sums would cost more than making them. */
enum { MOST_KEYS = LONGEST_PARTIAL };

/* A thread's table may take this many times its L2, which is about its share of L3. */
enum { TABLE_L2S = 8 };

/* In a band this wide, one addition is long finished before the same sum comes up again, so it
 * needs no replicas. */
enum { WIDE_BAND = 32 };

static bool is_transposed(const tally_matrix_sum *matrix) {
  const int64_t size = tally_type_size(matrix->type);
  return matrix->lines.line_stride == size && matrix->lines.value_stride != size;
}

static void check_share(void *data, int32_t number) {
  const tally_matrix_sum *matrix = data;
  tally_matrix_thread *thread = tally_matrix_thread_start(matrix, number);
  const int64_t end = tally_share_start(matrix->lines.count, number + 1, matrix->team.size);
  for (int64_t first = tally_share_start(matrix->lines.count, number, matrix->team.size);
       first < end && !matrix->job->plan->drop_keys; first += TALLY_LINE_TILE)
    tally_matrix_read_keys(matrix, thread, first, tally_min(TALLY_LINE_TILE, end - first));
}

static void prepare(tally_matrix_sum *matrix) {
  tally_team_run(&matrix->team, check_share, matrix);
}

static int64_t start(const tally_matrix_sum *matrix, int64_t band) {
  return band * matrix->lines.count;
}

static void drain(const tally_matrix_sum *matrix, tally_word *into, tally_word *from,
                  int64_t words) {
  matrix->kernels->drain[matrix->real](into, from, words);
}

static void carry(const tally_matrix_sum *matrix, tally_word *total, tally_word *from,
                  int64_t words) {
  matrix->kernels->carry[matrix->real](total, from, words);
}

/* The next tile of one band of the lines from `first` up to `end`. */
static tally_lines read_lines(const tally_matrix_sum *matrix, tally_matrix_thread *thread,
                              int64_t band, int64_t first, int64_t end) {
  tally_lines lines = matrix->lines;
  lines.values += first * lines.line_stride + band * matrix->band_width * lines.value_stride;
  lines.count = tally_min(TALLY_LINE_TILE, end - first);
  lines.width = tally_width_of_band(matrix, band);
  lines.cells = thread->cells;
  lines.weights = tally_matrix_read_weights(matrix, thread, first, lines.count);
  tally_matrix_read_keys(matrix, thread, first, lines.count);
  return lines;
}

/* Integers pass through a buffer, as many lines at a time as it holds. */
static void add_widened(const tally_matrix_sum *matrix, tally_matrix_thread *thread,
                        int64_t replica, const tally_lines *lines) {
  const tally_add_lines add =
      matrix->real ? matrix->kernels->add_lines[false] : matrix->kernels->add_integer_lines;
  const int64_t most = TALLY_WIDEST_BAND / lines->width;
  tally_lines packed = {(const char *)thread->widened, 0,
                        lines->width * (int64_t)sizeof(tally_word), lines->width,
                        sizeof(tally_word)};
  for (int64_t first = 0; first < lines->count; first += most) {
    packed.count = tally_min(most, lines->count - first);
    packed.cells = lines->cells + first;
    packed.weights = lines->weights ? lines->weights + first : NULL;
    matrix->widen(thread->widened,
                  &(tally_patch){lines->values + first * lines->line_stride, lines->width,
                                 lines->value_stride, packed.count, lines->line_stride});
    add(thread->sums, matrix->band_width, replica, &packed);
  }
}

static void add_tile(const tally_matrix_sum *matrix, tally_matrix_thread *thread, int64_t replica,
                     const tally_lines *lines) {
  const tally_add_lines *add =
      is_transposed(matrix) ? matrix->kernels->add_transposed : matrix->kernels->add_lines;
  if (matrix->widen)
    add_widened(matrix, thread, replica, lines);
  else
    add[matrix->type == TALLY_F32](thread->sums, matrix->band_width, replica, lines);
}

/* Replicas are cleared when keys first repeat, and are gathered into the sums at the end. */
static void sum_partial(const tally_matrix_sum *matrix, tally_matrix_thread *thread, int64_t band,
                        int64_t begin, int64_t end) {
  const int64_t words = matrix->segment_words;
  int64_t wanting = 0; /* lines with repeats so far; clearing replicas costs about one per key */
  bool replicated = false;
  for (int64_t first = begin; first < end; first += TALLY_LINE_TILE) {
    const tally_lines lines = read_lines(matrix, thread, band, first, end);
    const bool repeats =
        matrix->kernels->count_repeats(lines.cells, lines.count) >= TALLY_FREQUENT_REPEATS;
    wanting += repeats ? lines.count : 0;
    if (!replicated && wanting > matrix->nkeys) {
      memset(thread->scratch, 0, (TALLY_REPLICAS - 1) * words * sizeof(tally_word));
      replicated = true;
    }
    add_tile(matrix, thread, replicated && repeats ? words : 0, &lines);
  }
  for (int r = 1; replicated && r < TALLY_REPLICAS; r++)
    drain(matrix, thread->sums, thread->sums + r * words, words);
}

static void sum_narrow(const tally_matrix_sum *matrix, tally_matrix_thread *thread, int64_t band,
                       int64_t begin, int64_t end) {
  const int64_t partial =
      tally_min(tally_max(LINES_PER_KEY * matrix->nkeys, SHORTEST_PARTIAL), LONGEST_PARTIAL);
  const int64_t words = matrix->segment_words;
  tally_word *total = thread->scratch + (TALLY_REPLICAS - 1) * words;
  const bool carries = end - begin > partial;
  memset(thread->sums, 0, words * sizeof *total);
  if (carries) memset(total, 0, words * sizeof *total);
  for (; end - begin > partial; begin += partial) {
    sum_partial(matrix, thread, band, begin, begin + partial);
    carry(matrix, total, thread->sums, words);
  }
  sum_partial(matrix, thread, band, begin, end);
  if (carries) drain(matrix, thread->sums, total, words);
}

/* A key's sums are cleared when it first comes up, which saves a pass over a large table. */
static void sum_wide(const tally_matrix_sum *matrix, tally_matrix_thread *thread, int64_t band,
                     int64_t begin, int64_t end) {
  const int64_t pitch = matrix->band_width;
  const size_t bytes = pitch * sizeof(tally_word);
  tally_word *total = thread->scratch;
  int64_t *counts = memset(total + matrix->segment_words, 0, (matrix->nkeys + 1) * sizeof *counts);
  for (int64_t first = begin; first < end; first += TALLY_LINE_TILE) {
    const tally_lines lines = read_lines(matrix, thread, band, first, end);
    for (int64_t i = 0; i < lines.count; i++) {
      const int64_t key = lines.cells[i].integer;
      if (++counts[key] == 1) memset(thread->sums + key * pitch, 0, bytes);
      if (counts[key] % SHORTEST_PARTIAL) continue;
      if (counts[key] == SHORTEST_PARTIAL) memset(total + key * pitch, 0, bytes);
      carry(matrix, total + key * pitch, thread->sums + key * pitch, pitch);
    }
    add_tile(matrix, thread, 0, &lines);
  }
  for (int64_t key = 0; key < matrix->nkeys; key++) {
    if (!counts[key]) memset(thread->sums + key * pitch, 0, bytes);
    if (counts[key] >= SHORTEST_PARTIAL)
      drain(matrix, thread->sums + key * pitch, total + key * pitch, pitch);
  }
}

static tally_matrix_place place(const tally_matrix_sum *matrix, int64_t band) {
  (void)matrix;
  return (tally_matrix_place){band, 0};
}

static const tally_matrix_strategy narrow = {prepare, start, sum_narrow, place};
static const tally_matrix_strategy wide = {prepare, start, sum_wide, place};

/* As much of a line as the table has room for. */
static int64_t choose_band(const tally_matrix_sum *matrix) {
  const int64_t width = matrix->lines.width;
  if (is_transposed(matrix))
    return width > TALLY_TRANSPOSED_ROWS / 2 ? TALLY_TRANSPOSED_ROWS : TALLY_TRANSPOSED_ROWS / 2;
  const int64_t fitting = tally_min(TABLE_L2S * matrix->team.host->cpu.l2_bytes /
                                        (matrix->nkeys * (int64_t)sizeof(tally_word)),
                                    TALLY_WIDEST_BAND);
  return tally_min(width, tally_max(fitting & -TALLY_GROUP, TALLY_GROUP));
}

bool tally_plan_panels(tally_matrix_sum *matrix) {
  enum { LINE_WORDS = TALLY_LINE_BYTES / sizeof(tally_word) };
  if (matrix->nkeys > MOST_KEYS) return false;
  matrix->band_width = choose_band(matrix);
  matrix->strategy = matrix->band_width < WIDE_BAND ? &narrow : &wide;
  matrix->nsegments = matrix->nbands = tally_ceil_div(matrix->lines.width, matrix->band_width);
  matrix->segment_keys = matrix->nkeys;
  /* One more key takes the lines that are dropped. */
  matrix->segment_words = ((matrix->nkeys + 1) * matrix->band_width + LINE_WORDS - 1) & -LINE_WORDS;
  /* A thread's sums are the first replica, and its scratch follows them at once. That has the other
   * replicas and the totals; or the totals and the counts of lines. */
  matrix->scratch_words = matrix->strategy == &narrow ? TALLY_REPLICAS * matrix->segment_words
                                                      : matrix->segment_words + matrix->nkeys + 1;
  matrix->team.shared_bytes = 0;
  return true;
}
