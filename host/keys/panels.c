/* The strategy `panels`: a segment is one strip of all the lines, which are read in order and added
 * to a table of the strip's sums that stays in cache. */
#include "host/keys/matrix.h"

#include <string.h>

/* Sums are blocked. A narrow strip's block has 32 lines for each key, within these bounds. A wide
 * one can afford to count each key's lines, and ends that key's block after the fewest. */
enum { LINES_PER_KEY = 32, SHORTEST_BLOCK = 4096, LONGEST_BLOCK = 32768 };

/* With more keys, ending a block would cost more than summing it. */
enum { MOST_KEYS = LONGEST_BLOCK };

/* A thread's table may take this many times its L2, which is about its share of L3. */
enum { TABLE_L2S = 8 };

/* A strip this wide has more additions than one of them takes cycles, so it needs no replicas. */
enum { WIDE_STRIP = 32 };

static bool is_transposed(const tally_matrix_sum *matrix) {
  const int64_t size = tally_type_size(matrix->type);
  return matrix->lines.line_stride == size && matrix->lines.value_stride != size;
}

static void check_share(void *data, int32_t number) {
  const tally_matrix_sum *matrix = data;
  tally_matrix_thread *thread = tally_matrix_thread_start(matrix, number);
  const int64_t end = tally_share(matrix->lines.count, number + 1, matrix->nthreads);
  for (int64_t first = tally_share(matrix->lines.count, number, matrix->nthreads);
       first < end && !matrix->job->plan->drop_keys; first += TALLY_LINE_TILE)
    tally_matrix_read_keys(matrix, thread, first, tally_min(TALLY_LINE_TILE, end - first));
}

static void prepare(tally_matrix_sum *matrix) {
  tally_host_spread(matrix->host, matrix->nthreads, check_share, matrix);
}

static int64_t start(const tally_matrix_sum *matrix, int64_t strip) {
  return strip * matrix->lines.count;
}

static void drain(const tally_matrix_sum *matrix, tally_word *into, tally_word *from,
                  int64_t words) {
  matrix->host->kernels->keys->drain[matrix->real](into, from, words);
}

static void carry(const tally_matrix_sum *matrix, tally_word *total, tally_word *from,
                  int64_t words) {
  matrix->host->kernels->keys->carry[matrix->real](total, from, words);
}

/* The next tile of one strip of the lines from `first` up to `end`. */
static tally_lines read_lines(const tally_matrix_sum *matrix, tally_matrix_thread *thread,
                              int64_t strip, int64_t first, int64_t end) {
  tally_lines lines = matrix->lines;
  lines.values += first * lines.line_stride + strip * matrix->strip * lines.value_stride;
  lines.count = tally_min(TALLY_LINE_TILE, end - first);
  lines.width = tally_strip_width(matrix, strip);
  lines.cells = thread->cells;
  lines.weights = tally_matrix_read_weights(matrix, thread, first, lines.count);
  tally_matrix_read_keys(matrix, thread, first, lines.count);
  return lines;
}

/* Integers pass through a buffer, as many lines at a time as it holds. */
static void add_widened(const tally_matrix_sum *matrix, tally_matrix_thread *thread,
                        int64_t replica, const tally_lines *lines) {
  const tally_keys_kernels *kernels = matrix->host->kernels->keys;
  const tally_add_lines add = matrix->real ? kernels->add_lines[false] : kernels->add_integer_lines;
  const int64_t most = TALLY_WIDEST_STRIP / lines->width;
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
    add(thread->sums, matrix->strip, replica, &packed);
  }
}

static void add_tile(const tally_matrix_sum *matrix, tally_matrix_thread *thread, int64_t replica,
                     const tally_lines *lines) {
  const tally_keys_kernels *kernels = matrix->host->kernels->keys;
  const tally_add_lines *add = is_transposed(matrix) ? kernels->add_panel : kernels->add_lines;
  if (matrix->widen)
    add_widened(matrix, thread, replica, lines);
  else
    add[matrix->type == TALLY_F32](thread->sums, matrix->strip, replica, lines);
}

/* Replicas are cleared when keys first repeat, and are gathered into the sums at the end. */
static void sum_block(const tally_matrix_sum *matrix, tally_matrix_thread *thread, int64_t strip,
                      int64_t begin, int64_t end) {
  const tally_keys_kernels *kernels = matrix->host->kernels->keys;
  const int64_t words = matrix->segment_words;
  int64_t wanting = 0; /* lines that would have liked replicas, which cost about a line per key */
  bool replicated = false;
  for (int64_t first = begin; first < end; first += TALLY_LINE_TILE) {
    const tally_lines lines = read_lines(matrix, thread, strip, first, end);
    const bool repeats = kernels->count_repeats(lines.cells, lines.count) >= TALLY_FREQUENT_REPEATS;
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

static void sum_narrow(const tally_matrix_sum *matrix, tally_matrix_thread *thread, int64_t strip,
                       int64_t begin, int64_t end) {
  const int64_t block =
      tally_min(tally_max(LINES_PER_KEY * matrix->nkeys, SHORTEST_BLOCK), LONGEST_BLOCK);
  const int64_t words = matrix->segment_words;
  tally_word *total = thread->scratch + (TALLY_REPLICAS - 1) * words;
  const bool blocked = end - begin > block;
  memset(thread->sums, 0, words * sizeof *total);
  if (blocked) memset(total, 0, words * sizeof *total);
  for (; end - begin > block; begin += block) {
    sum_block(matrix, thread, strip, begin, begin + block);
    carry(matrix, total, thread->sums, words);
  }
  sum_block(matrix, thread, strip, begin, end);
  if (blocked) drain(matrix, thread->sums, total, words);
}

/* A key's sums are cleared when it first comes up, which saves a pass over a large table. */
static void sum_wide(const tally_matrix_sum *matrix, tally_matrix_thread *thread, int64_t strip,
                     int64_t begin, int64_t end) {
  const int64_t pitch = matrix->strip;
  const size_t bytes = pitch * sizeof(tally_word);
  tally_word *total = thread->scratch;
  int64_t *counts = memset(total + matrix->segment_words, 0, (matrix->nkeys + 1) * sizeof *counts);
  for (int64_t first = begin; first < end; first += TALLY_LINE_TILE) {
    const tally_lines lines = read_lines(matrix, thread, strip, first, end);
    for (int64_t i = 0; i < lines.count; i++) {
      const int64_t key = lines.cells[i].integer;
      if (++counts[key] == 1) memset(thread->sums + key * pitch, 0, bytes);
      if (counts[key] % SHORTEST_BLOCK) continue;
      if (counts[key] == SHORTEST_BLOCK) memset(total + key * pitch, 0, bytes);
      carry(matrix, total + key * pitch, thread->sums + key * pitch, pitch);
    }
    add_tile(matrix, thread, 0, &lines);
  }
  for (int64_t key = 0; key < matrix->nkeys; key++) {
    if (!counts[key]) memset(thread->sums + key * pitch, 0, bytes);
    if (counts[key] >= SHORTEST_BLOCK)
      drain(matrix, thread->sums + key * pitch, total + key * pitch, pitch);
  }
}

static tally_matrix_place place(const tally_matrix_sum *matrix, int64_t strip) {
  (void)matrix;
  return (tally_matrix_place){strip, 0};
}

static const tally_matrix_strategy narrow = {prepare, start, sum_narrow, place};
static const tally_matrix_strategy wide = {prepare, start, sum_wide, place};

/* As much of a line as the table has room for. */
static int64_t choose_strip(const tally_matrix_sum *matrix) {
  const int64_t width = matrix->lines.width;
  if (is_transposed(matrix))
    return width > TALLY_PANEL_ROWS / 2 ? TALLY_PANEL_ROWS : TALLY_PANEL_ROWS / 2;
  const int64_t fitting = tally_min(TABLE_L2S * matrix->host->machine.l2_bytes /
                                        (matrix->nkeys * (int64_t)sizeof(tally_word)),
                                    TALLY_WIDEST_STRIP);
  return tally_min(width, tally_max(fitting & -TALLY_GROUP, TALLY_GROUP));
}

bool tally_plan_panels(tally_matrix_sum *matrix) {
  enum { LINE_WORDS = TALLY_LINE_BYTES / sizeof(tally_word) };
  if (matrix->nkeys > MOST_KEYS) return false;
  matrix->strip = choose_strip(matrix);
  matrix->strategy = matrix->strip < WIDE_STRIP ? &narrow : &wide;
  matrix->nsegments = matrix->nstrips = (matrix->lines.width + matrix->strip - 1) / matrix->strip;
  matrix->segment_keys = matrix->nkeys;
  /* One more key takes the lines that are dropped. */
  matrix->segment_words = ((matrix->nkeys + 1) * matrix->strip + LINE_WORDS - 1) & -LINE_WORDS;
  /* A thread's sums are the first replica, and its scratch follows them at once. That has the other
   * replicas and the total of the finished blocks; or that total, and the counts of lines. */
  matrix->scratch_words = matrix->strategy == &narrow ? TALLY_REPLICAS * matrix->segment_words
                                                      : matrix->segment_words + matrix->nkeys + 1;
  matrix->shared_bytes = 0;
  return true;
}
