/* The strategy `panels`: a segment is one strip of all the lines, which are read in order and added
 * to a table of the strip's sums that stays in cache. */
#include "host/keys/matrix.h"

#include <string.h>

/* Sums are blocked: a block has 16 lines for each key, within these bounds. */
enum { LINES_PER_KEY = 16, SHORTEST_BLOCK = 4096, LONGEST_BLOCK = 32768 };

/* With more keys, ending a block would cost more than summing it. */
enum { MOST_KEYS = LONGEST_BLOCK };

/* A strip this wide has more additions than one of them takes cycles, so it needs no replicas. */
enum { WIDE_STRIP = 32 };

/* A thread's sums are the first replica. Its scratch follows them at once, with the other replicas
 * and then the total of the finished blocks. Each is a whole number of cache lines. */
static int64_t table_words(const tally_matrix_sum *matrix) { return matrix->segment_words; }

static bool is_transposed(const tally_matrix_sum *matrix) {
  const int64_t size = matrix->floats ? sizeof(float) : sizeof(double);
  return matrix->lines.line_stride == size && matrix->lines.value_stride != size;
}

static void check_share(void *data, int32_t number) {
  const tally_matrix_sum *matrix = data;
  tally_matrix_thread *thread = tally_matrix_thread_start(matrix, number);
  const int64_t end = tally_share(matrix->lines.count, number + 1, matrix->nthreads);
  for (int64_t first = tally_share(matrix->lines.count, number, matrix->nthreads);
       first < end && !matrix->job->plan->drop_keys; first += TALLY_LINE_TILE)
    tally_matrix_read_keys(matrix, thread, first, tally_op_IMIN(TALLY_LINE_TILE, end - first, 0));
}

static void prepare(tally_matrix_sum *matrix) {
  tally_host_spread(matrix->host, matrix->nthreads, check_share, matrix);
}

static int64_t start(const tally_matrix_sum *matrix, int64_t strip) {
  return strip * matrix->lines.count;
}

static void drain(const tally_matrix_sum *matrix, double *into, double *from) {
  matrix->host->kernels->keys->drain[true]((tally_word *)into, (tally_word *)from,
                                           table_words(matrix));
}

/* Replicas are cleared when keys first repeat, and are gathered into the sums at the end. */
static void sum_block(const tally_matrix_sum *matrix, tally_matrix_thread *thread, int64_t strip,
                      int64_t begin, int64_t end) {
  const tally_keys_kernels *kernels = matrix->host->kernels->keys;
  const tally_add_lines add =
      (is_transposed(matrix) ? kernels->add_panel : kernels->add_lines)[matrix->floats];
  const int64_t words = table_words(matrix);
  tally_lines lines = matrix->lines;
  lines.width = tally_strip_width(matrix, strip);
  lines.cells = thread->cells;
  bool replicated = false;
  for (int64_t first = begin; first < end; first += lines.count) {
    lines.count = tally_op_IMIN(TALLY_LINE_TILE, end - first, 0);
    lines.values = matrix->lines.values + first * lines.line_stride +
                   strip * matrix->strip * lines.value_stride;
    lines.weights = tally_matrix_read_weights(matrix, thread, first, lines.count);
    const tally_survey survey = tally_matrix_read_keys(matrix, thread, first, lines.count);
    const bool replicate = matrix->strip < WIDE_STRIP && end - first > matrix->nkeys &&
                           tally_survey_repeats(survey, lines.count);
    if (replicate && !replicated)
      memset(thread->scratch, 0, (TALLY_REPLICAS - 1) * words * sizeof(double));
    replicated |= replicate;
    add(thread->sums, matrix->strip, replicate ? words : 0, &lines);
  }
  for (int r = 1; replicated && r < TALLY_REPLICAS; r++)
    drain(matrix, thread->sums, thread->sums + r * words);
}

static void sum(const tally_matrix_sum *matrix, tally_matrix_thread *thread, int64_t strip,
                int64_t begin, int64_t end) {
  const int64_t block = tally_op_IMIN(
      tally_op_IMAX(LINES_PER_KEY * matrix->nkeys, SHORTEST_BLOCK, 0), LONGEST_BLOCK, 0);
  double *total = thread->scratch + matrix->scratch_words - table_words(matrix);
  const bool blocked = end - begin > block;
  if (blocked) memset(total, 0, table_words(matrix) * sizeof *total);
  for (; end - begin > block; begin += block) {
    sum_block(matrix, thread, strip, begin, begin + block);
    drain(matrix, total, thread->sums);
  }
  sum_block(matrix, thread, strip, begin, end);
  if (blocked) drain(matrix, thread->sums, total);
}

static void deliver(const tally_matrix_sum *matrix, tally_matrix_thread *thread, int64_t strip,
                    const double *sums) {
  tally_matrix_deliver(matrix, thread, strip, 0, matrix->nkeys, sums);
}

static const tally_matrix_strategy panels = {prepare, start, sum, deliver};

/* As much of a line as keeps the table within half of L2, but at least a panel's worth. */
static int64_t choose_strip(const tally_matrix_sum *matrix) {
  const int64_t width = matrix->lines.width;
  if (is_transposed(matrix))
    return width > TALLY_PANEL_ROWS / 2 ? TALLY_PANEL_ROWS : TALLY_PANEL_ROWS / 2;
  const int64_t fitting =
      matrix->host->machine.l2_bytes / 2 / (matrix->nkeys * (int64_t)sizeof(double));
  return tally_op_IMIN(width, tally_op_IMAX(fitting & -TALLY_GROUP, TALLY_GROUP, 0), 0);
}

bool tally_plan_panels(tally_matrix_sum *matrix) {
  enum { LINE_WORDS = TALLY_LINE_BYTES / sizeof(double) };
  if (matrix->nkeys > MOST_KEYS) return false;
  matrix->strategy = &panels;
  matrix->strip = choose_strip(matrix);
  matrix->nsegments = matrix->nstrips = (matrix->lines.width + matrix->strip - 1) / matrix->strip;
  /* One more key takes the lines that are dropped. */
  matrix->segment_words = ((matrix->nkeys + 1) * matrix->strip + LINE_WORDS - 1) & -LINE_WORDS;
  matrix->scratch_words = (matrix->strip < WIDE_STRIP ? TALLY_REPLICAS : 1) * matrix->segment_words;
  matrix->shared_bytes = 0;
  return true;
}
