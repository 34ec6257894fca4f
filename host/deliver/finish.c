/* Evaluates each per-result node for a chunk of cells, and stores each output in vectors. */
#include "host/deliver/finish.h"

#include "plan/evaluate.h"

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

/* The values of all per-result nodes for a chunk are kept in this many words of the stack. */
enum { NODE_WORDS = 2048 };

static int32_t count_result_nodes(const tally_plan *plan) {
  return plan->first[TALLY_NLEVELS] - plan->first[TALLY_PER_RESULT];
}

int64_t tally_most_chunk_states(const tally_plan *plan) {
  return tally_min(tally_max(NODE_WORDS / (count_result_nodes(plan) + 1), 1),
                   TALLY_MOST_CHUNK_STATES);
}

static int64_t count_states(const tally_cell_chunk *chunk) {
  return chunk->picks ? tally_min(chunk->npicks + 1, chunk->count) : chunk->count;
}

/* Some states, and the value of each per-result node for each of them. */
typedef struct finishing {
  const tally_plan *plan;
  const tally_word *states;
  int64_t count;
  tally_word *nodes;  /* `count` words for each */
  tally_word *values; /* one for every node of the plan, as in a job */
} finishing;

static bool is_per_result(const tally_plan *plan, int32_t node) {
  return node >= plan->first[TALLY_PER_RESULT];
}

static tally_word *values_of(const finishing *f, int32_t node) {
  return f->nodes + (node - f->plan->first[TALLY_PER_RESULT]) * f->count;
}

TALLY_INLINE double mean_of(double weight, double mean) {
  return tally_moments_finish_mean((const tally_sum[]){{weight}, {mean}}, 0);
}

/* In vectors, since a test for empty cells would be mispredicted. */
static void read_means(double *out, const tally_word *state, int64_t pitch, int64_t count,
                       int32_t column) {
  const double *weights = &state->real, *means = weights + 2 * (int64_t)tally_moments_mean(column);
#pragma omp simd
  for (int64_t i = 0; i < count; i++) out[i] = mean_of(weights[i * pitch], means[i * pitch]);
}

TALLY_INLINE void read_sums(double *out, const double *state, int64_t pitch, int64_t count) {
#pragma omp simd
  for (int64_t i = 0; i < count; i++) out[i] = state[i * pitch] + state[i * pitch + 1];
}

TALLY_INLINE void read_states(finishing f, int32_t n, tally_primitive primitive) {
  const tally_node node = f.plan->nodes[n];
  const tally_reading reading = f.plan->readings[node.source];
  const tally_accumulator accumulator = f.plan->accumulators[reading.accumulator];
  const tally_word *state = f.states + accumulator.offset;
  const int64_t pitch = f.plan->state_words;
  tally_word *out = values_of(&f, n);
  tally_form form = accumulator.form;
  form.primitive = primitive;
  if (primitive == TALLY_ADD && form.real)
    read_sums(&out->real, &state->real, pitch, f.count);
  else if (primitive == TALLY_MOMENTS && reading.kind == TALLY_READ_MEAN)
    read_means(&out->real, state, pitch, f.count, reading.item);
  else
    for (int64_t i = 0; i < f.count; i++)
      out[i] = tally_form_read(&form, accumulator.pairs, &reading, node.real, state + i * pitch);
}

/* Readings that take only a few instructions get a loop of their own. */
static void evaluate_node(const finishing *f, int32_t n) {
  const tally_plan *plan = f->plan;
  const tally_node *node = &plan->nodes[n];
  const bool reads = node->op == TALLY_OP_READING;
  switch (reads ? plan->accumulators[plan->readings[node->source].accumulator].form.primitive
                : TALLY_NONE) {
  case TALLY_ADD: read_states(*f, n, TALLY_ADD); return;
  case TALLY_RANGE: read_states(*f, n, TALLY_RANGE); return;
  case TALLY_MOMENTS: read_states(*f, n, TALLY_MOMENTS); return;
  default: break;
  }
  for (int64_t i = 0; i < f->count; i++) {
    for (int a = 0; !reads && a < 3; a++)
      if (is_per_result(plan, node->arg[a]))
        f->values[node->arg[a]] = values_of(f, node->arg[a])[i];
    tally_evaluate_node(plan, n, f->states + i * plan->state_words, f->values);
    values_of(f, n)[i] = f->values[n];
  }
}

/* Returns an output's value for each state. They may be in `spare`. */
static const tally_word *output_values(const finishing *f, const tally_table_job *job,
                                       const tally_destination *to, tally_word *spare) {
  const bool varies = is_per_result(f->plan, to->node);
  if (varies && !to->position) return values_of(f, to->node);
  for (int64_t s = 0; s < f->count; s++) {
    if (varies) f->values[to->node] = values_of(f, to->node)[s];
    spare[s] = tally_table_value(job, to, f->values, f->states + s * f->plan->state_words);
  }
  return spare;
}

static void store_cells(const tally_host *host, const tally_grid *grid, const tally_destination *to,
                        int64_t first, int64_t count, const tally_word *values) {
  const int last = grid->ndims - 1;
  const int64_t stride = to->strides[last];
  bool one_row = true;
  for (int t = 0; t < last; t++)
    one_row &= to->strides[t] == tally_wrap_mul(grid->pitch[t], stride);
  if (one_row) {
    tally_deliver_values(host, to, to->data + first * stride, stride, values, 1, count);
    return;
  }
  tally_cell_cursor cursor = tally_cell_seek(grid, first);
  for (int64_t done = 0, length = 0; done < count; done += length) {
    length = tally_min(grid->extent[last] - cursor.at[last], count - done);
    tally_deliver_values(host, to, tally_destination_address(to, grid, &cursor), stride,
                         values + done, 1, length);
    cursor.at[last] += length - 1;
    tally_cell_next(grid, &cursor);
  }
}

/* Stores an output for a chunk of which only the picked cells have states. The others get the value
 * of an empty state, which is the last of `values`. */
static void store_picks(const tally_host *host, const tally_grid *grid, const tally_destination *to,
                        const tally_cell_chunk *chunk, const tally_word *values) {
  enum { PIECE = 512 };
  const tally_word empty = values[count_states(chunk) - 1];
  tally_word piece[PIECE];
  for (int i = 0; i < PIECE; i++) piece[i] = empty;
  for (int64_t first = chunk->first, end = first + chunk->count, s = 0; first < end;
       first += PIECE) {
    const int64_t start = s;
    for (; s < chunk->npicks && chunk->picks[s] < first + PIECE; s++)
      piece[chunk->picks[s] - first] = values[s];
    store_cells(host, grid, to, first, tally_min(PIECE, end - first), piece);
    for (int64_t p = start; p < s; p++) piece[chunk->picks[p] - first] = empty;
  }
}

void tally_finish_chunk(const tally_host *host, const tally_table_job *job, tally_word *values,
                        const tally_cell_chunk *chunk) {
  const tally_plan *plan = job->plan;
  if (job->states) {
    if (!chunk->picks) tally_table_deliver(job, values, chunk->first, chunk->count, chunk->states);
    for (int64_t s = 0; chunk->picks && s < chunk->npicks; s++)
      tally_table_deliver(job, values, chunk->picks[s], 1, chunk->states + s * plan->state_words);
    return;
  }
  tally_word nodes[NODE_WORDS], spare[TALLY_MOST_CHUNK_STATES];
  const int64_t nstates = count_states(chunk);
  /* One state's nodes fit `values`, however many they are. */
  const finishing f = {plan, chunk->states, nstates,
                       nstates == 1 ? values + plan->first[TALLY_PER_RESULT] : nodes, values};
  for (int32_t n = plan->first[TALLY_PER_RESULT]; n < plan->first[TALLY_NLEVELS]; n++)
    evaluate_node(&f, n);
  for (int32_t o = 0; o < plan->noutputs; o++) {
    const tally_destination to = tally_job_destination(job, o);
    const tally_word *outputs = output_values(&f, job, &to, spare);
    if (chunk->picks)
      store_picks(host, job->grid, &to, chunk, outputs);
    else
      store_cells(host, job->grid, &to, chunk->first, chunk->count, outputs);
  }
}
