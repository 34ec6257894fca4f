/* Recognises the sum of a matrix by key, chooses its strategy, reads its keys and delivers it. */
#include "host/calls/matrix/matrix.h"

#include "jobs/inputs.h"

/* Lines of at least this many bytes can be read in any order at nearly full speed. */
enum { LONG_LINE_BYTES = 256 };

/* The cost of adding one value, in the unit of a plan's cost. */
enum { ELEMENT_COST = 2 };

/* ---- Recognition ---- */

typedef struct column {
  const char *data; /* NULL if the node is not a column in memory */
  tally_type type;
  bool as_real;
  int64_t line_stride, value_stride;
} column;

static column column_of(const tally_matrix_sum *matrix, int32_t node) {
  const tally_plan *plan = matrix->job->plan;
  const tally_node *load = &plan->nodes[node];
  if (load->op != TALLY_OP_LOAD && load->op != TALLY_OP_LOAD_REAL) return (column){0};
  const tally_input *input = &plan->inputs[load->source];
  if (input->declared.fill) return (column){0};
  const tally_block_info block = tally_blocks_info(matrix->job->blocks, 0);
  const tally_view view = tally_input_view(plan, &block, (int32_t)load->source);
  return (column){view.data, input->declared.type, load->op == TALLY_OP_LOAD_REAL,
                  view.strides[matrix->line_dimension],
                  view.strides[matrix->job->grid->dimension[0]]};
}

static bool take_per_line(const tally_matrix_sum *matrix, int32_t node, tally_per_line *per_line) {
  const column c = column_of(matrix, node);
  *per_line = (tally_per_line){c.data, c.line_stride,
                               matrix->team.host->kernels->gather[c.type][c.as_real]};
  return c.data && c.value_stride == 0;
}

static bool take_values(tally_matrix_sum *matrix, int32_t node) {
  const column c = column_of(matrix, node);
  matrix->lines.values = c.data;
  matrix->lines.line_stride = c.line_stride;
  matrix->lines.value_stride = c.value_stride;
  matrix->type = c.type;
  matrix->widen =
      tally_type_is_real(c.type) ? NULL : matrix->team.host->kernels->gather[c.type][c.as_real];
  return c.data;
}

/* There must be one block, which fills the table's one axis and has one other dimension. */
static bool take_shape(tally_matrix_sum *matrix) {
  const tally_table_job *job = matrix->job;
  if (job->blocks->count != 1 || job->grid->naxes != 1 || job->grid->ndims != 2) return false;
  const tally_block_info block = tally_blocks_info(job->blocks, 0);
  const int32_t kept = job->grid->dimension[0];
  matrix->nkeys = job->grid->extent[1];
  matrix->lines.width = block.extent[kept];
  matrix->lines.count = block.count / block.extent[kept];
  matrix->line_dimension = TALLY_NONE;
  for (int32_t d = 0; d < job->plan->ndims; d++)
    if (d != kept && block.extent[d] == matrix->lines.count) matrix->line_dimension = d;
  return matrix->line_dimension != TALLY_NONE && block.extent[kept] == job->grid->extent[0] &&
         matrix->nkeys > 0;
}

/* The plan must be one sum without a filter, of a column or of a column times a weight. */
static bool take_plan(tally_matrix_sum *matrix) {
  const tally_plan *plan = matrix->job->plan;
  const tally_accumulator *sum = plan->accumulators;
  if (plan->naccumulators != 1 || sum->form.primitive != TALLY_ADD ||
      sum->operands[TALLY_MASK] != TALLY_NONE || plan->filter != TALLY_NONE ||
      !take_per_line(matrix, plan->keys[0].node, &matrix->keys))
    return false;
  const tally_node *value = &plan->nodes[sum->operands[TALLY_VALUE]];
  matrix->real = sum->form.real;
  if (value->op != (matrix->real ? TALLY_OP_MUL : TALLY_OP_IMUL))
    return take_values(matrix, sum->operands[TALLY_VALUE]);
  for (int i = 0; i < 2; i++)
    if (take_values(matrix, value->arg[i]) &&
        take_per_line(matrix, value->arg[!i], &matrix->weights))
      return true;
  return false;
}

/* Threads that share a band have a table each, to clear and add up. The square root keeps all
 * those tables together smaller than one thread's share of the lines. */
static int32_t threads_for_panels(const tally_matrix_sum *matrix) {
  const double sharers = sqrt((double)matrix->lines.count / (double)matrix->nkeys);
  return (int32_t)fmin(matrix->team.size, (double)matrix->nbands * fmax(sharers, 1));
}

/* Lines of 512 bytes took 41 ns each in order into 4 MB of sums, 47 ns into 16 MB, and 60 to 70 ns
 * in the order of their keys. So sorting is for when panels lack the room or the threads. */
static bool sorting_pays(const tally_matrix_sum *matrix, const tally_matrix_sum *by_panels) {
  const int64_t size = tally_type_size(matrix->type);
  const int64_t bytes = matrix->lines.width * size;
  return bytes >= LONG_LINE_BYTES &&
         (!by_panels || 2 * by_panels->team.size < matrix->team.size ||
          by_panels->band_width * size < tally_min(bytes, 2 * (int64_t)LONG_LINE_BYTES));
}

bool tally_matrix_choose(tally_host *host, const tally_table_job *job, bool forces_scatter,
                         tally_matrix_sum *matrix) {
  const tally_backend *backend = &host->backend;
  *matrix = (tally_matrix_sum){{host}, job, host->kernels->keys};
  if (!tally_host_is_tuned(host) || !take_shape(matrix) || !take_plan(matrix)) return false;
  const bool panels = tally_forced(backend, TALLY_STRATEGY_PANELS);
  const bool sorted = tally_forced(backend, TALLY_STRATEGY_SORTED);
  if (!panels && !sorted && (matrix->lines.width == 1 || forces_scatter)) return false;
  const bool forced = panels || sorted;
  matrix->team.size =
      forced ? tally_host_threads(host)
             : tally_threads_worth(host, job->blocks->elements + job->grid->cells, ELEMENT_COST);
  tally_matrix_sum by_panels = *matrix;
  bool has_panels = tally_plan_panels(&by_panels);
  if (has_panels && !forced) by_panels.team.size = threads_for_panels(&by_panels);
  has_panels = has_panels && tally_matrix_fit_team(&by_panels);
  if ((forced ? sorted : sorting_pays(matrix, has_panels ? &by_panels : NULL)) &&
      tally_plan_sorted(matrix) && tally_matrix_fit_team(matrix))
    return true;
  *matrix = by_panels;
  return has_panels;
}

/* ---- Keys and weights ---- */

static void read_per_line(const tally_per_line *from, tally_word *out, int64_t first,
                          int64_t count) {
  from->gather(out, &(tally_patch){from->data + first * from->stride, count, from->stride, 1});
}

void tally_matrix_read_keys(const tally_matrix_sum *matrix, tally_matrix_thread *thread,
                            int64_t first, int64_t count) {
  read_per_line(&matrix->keys, thread->cells, first, count);
  if (matrix->keys_in_range || !matrix->kernels->any_outside(thread->cells, count, matrix->nkeys))
    return;
  int64_t bad_line = thread->bad_line;
  for (int64_t i = count - 1; i >= 0; i--) {
    const bool bad = !tally_key_in_range(thread->cells[i].integer, matrix->nkeys);
    thread->cells[i].integer = bad ? matrix->nkeys : thread->cells[i].integer;
    bad_line = bad ? first + i : bad_line;
  }
  thread->bad_line = tally_min(thread->bad_line, bad_line);
}

const tally_word *tally_matrix_read_weights(const tally_matrix_sum *matrix,
                                            tally_matrix_thread *thread, int64_t first,
                                            int64_t count) {
  if (!matrix->weights.data) return NULL;
  read_per_line(&matrix->weights, thread->weights, first, count);
  return thread->weights;
}

/* ---- Delivery ---- */

static void deliver_states(const tally_matrix_sum *matrix, tally_matrix_thread *thread,
                           int64_t cell, int64_t nkeys, const tally_word *sums) {
  for (int64_t k = 0; k < nkeys; k++) {
    const tally_word state[] = {sums[k * matrix->band_width], {0}};
    tally_table_deliver(matrix->job, thread->values, cell + k, 1, state);
  }
}

/* Stores sums in an array whose keys are contiguous: whole squares, and then the edges. */
static void store_transposed(const tally_matrix_sum *matrix, const tally_destination *to,
                             char *corner, int64_t width, int64_t nkeys, const tally_word *sums) {
  const int64_t pitch = matrix->band_width;
  const int64_t whole = matrix->real && tally_type_is_real(to->form.type) ? -TALLY_SQUARE_SIDE : 0;
  const tally_squares squares = {sums, nkeys & whole, pitch, width & whole, corner, to->strides[0]};
  matrix->kernels
      ->store_squares[to->form.type == TALLY_F32][to->form.combiner == TALLY_COMBINE_SUM](&squares);
  for (int64_t j = 0; j < width; j++) {
    const int64_t k = j < squares.width ? squares.nkeys : 0;
    if (k < nkeys)
      tally_deliver_values(matrix->team.host, to, corner + j * to->strides[0] + k * to->strides[1],
                           to->strides[1], sums + k * pitch + j, pitch, nkeys - k);
  }
}

void tally_matrix_deliver(const tally_matrix_sum *matrix, tally_matrix_thread *thread, int64_t band,
                          int64_t first_key, int64_t nkeys, const tally_word *sums) {
  const tally_table_job *job = matrix->job;
  const int64_t first = band * matrix->band_width;
  const int64_t width = tally_width_of_band(matrix, band);
  if (job->states || job->plan->noutputs > 1 || tally_sum_offset(job->plan, 0) == TALLY_NONE) {
    for (int64_t j = 0; j < width; j++)
      deliver_states(matrix, thread, (first + j) * matrix->nkeys + first_key, nkeys, sums + j);
    return;
  }
  const tally_destination to = tally_job_destination(job, 0);
  char *corner = to.data + first * to.strides[0] + first_key * to.strides[1];
  if (nkeys > 1 && to.strides[1] == tally_type_size(to.form.type)) {
    store_transposed(matrix, &to, corner, width, nkeys, sums);
    return;
  }
  for (int64_t k = 0; k < nkeys; k++)
    tally_deliver_values(matrix->team.host, &to, corner + k * to.strides[1], to.strides[0],
                         sums + k * matrix->band_width, 1, width);
}
