/* From the threads' tables to the caller. */
#include "host/axes/kernels.h"
#include "host/keys/call.h"

/* Cells are merged and finished in chunks of about this size, which stay in L1 in between. */
enum { CHUNK_WORDS = 1024 };

bool tally_output_is_sum(const tally_plan *plan, int32_t output, int32_t *accumulator) {
  const tally_node *node = &plan->nodes[plan->outputs[output].node];
  if (node->op != TALLY_OP_READING) return false;
  *accumulator = plan->readings[node->source].accumulator;
  return plan->accumulators[*accumulator].form.primitive == TALLY_ADD;
}

/* A sum starts from +0, so it is never -0, and is its own reading. */
void tally_store_sums(const tally_host *host, const tally_destination *destination, char *address,
                      int dimension, const tally_word *sums, int64_t pitch, int64_t count) {
  enum { PIECE = 256 };
  const tally_store_form form = destination->form;
  const int64_t stride = destination->strides[dimension];
  const tally_write_kernel write = tally_write_kernel_for(host->kernels->axes, form, stride);
  if (!write) {
    for (int64_t i = 0; i < count; i++)
      tally_destination_store(destination, address + i * stride, sums[i * pitch]);
    return;
  }
  for (int64_t i = 0; i < count; i += PIECE) {
    tally_word packed[PIECE];
    const tally_patch piece = {(const char *)(sums + i * pitch), tally_min(PIECE, count - i),
                               pitch * (int64_t)sizeof *sums, 1};
    if (pitch > 1) host->kernels->gather[TALLY_I64][false](packed, &piece);
    tally_destination_note(destination, write(address + i * stride, pitch > 1 ? packed : sums + i,
                                              piece.length, form.exact));
  }
}

static bool outputs_are_sums(const tally_table_job *job) {
  int32_t accumulator = 0;
  for (int32_t o = 0; o < job->plan->noutputs; o++)
    if (job->states || !tally_output_is_sum(job->plan, o, &accumulator)) return false;
  return true;
}

static void store_output(const tally_keyed_call *call, int32_t output, int64_t first, int64_t count,
                         const tally_word *states) {
  const tally_plan *plan = call->job->plan;
  const tally_grid *grid = call->job->grid;
  const tally_destination destination = tally_job_destination(call->job, output);
  const int last = grid->ndims - 1;
  int32_t accumulator = 0;
  tally_output_is_sum(plan, output, &accumulator);
  states += plan->accumulators[accumulator].offset;
  tally_cell_cursor cursor = tally_cell_seek(grid, first);
  for (int64_t done = 0, length = 0; done < count; done += length) {
    length = tally_min(grid->extent[last] - cursor.at[last], count - done);
    tally_store_sums(call->host, &destination,
                     tally_destination_address(&destination, grid, &cursor), last,
                     states + done * plan->state_words, plan->state_words, length);
    cursor.at[last] += length - 1;
    tally_cell_next(grid, &cursor);
  }
}

/* With one table `from` is NULL, and real sums only get their nearest double back. */
static void merge_states(const tally_plan *plan, tally_word *into, const tally_word *from,
                         int64_t count) {
  const int64_t pitch = plan->state_words;
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_accumulator *accumulator = &plan->accumulators[a];
    const tally_form form = accumulator->form;
    const int64_t end = count * pitch;
    if (form.primitive == TALLY_ADD && form.real && !from)
      for (int64_t at = accumulator->offset; at < end; at += pitch)
        *(tally_sum *)(into + at) = tally_sum_of(into[at].real, into[at + 1].real);
    for (int64_t at = accumulator->offset; from && at < end; at += pitch)
      tally_form_merge(&form, accumulator->pairs, into + at, from + at);
  }
}

static void deliver_share(void *data, int32_t number) {
  const tally_keyed_call *call = data;
  const tally_table_job *job = call->job;
  const tally_plan *plan = job->plan;
  const int32_t ntables = call->strategy == TALLY_STRATEGY_PARTITIONED ? 1 : call->nthreads;
  const bool sums = outputs_are_sums(job);
  const int64_t chunk = 1 + CHUNK_WORDS / (plan->state_words + 1);
  const int64_t end = tally_share(job->grid->cells, number + 1, call->ndeliverers);
  for (int64_t first = tally_share(job->grid->cells, number, call->ndeliverers); first < end;
       first += chunk) {
    const int64_t count = tally_min(chunk, end - first);
    const int64_t offset = first * plan->state_words;
    tally_word *states = tally_keyed_thread_at(call, 0)->table.states + offset;
    if (ntables == 1) merge_states(plan, states, NULL, count);
    for (int32_t t = 1; t < ntables; t++)
      merge_states(plan, states, tally_keyed_thread_at(call, t)->table.states + offset, count);
    for (int32_t o = 0; sums && o < plan->noutputs; o++)
      store_output(call, o, first, count, states);
    if (!sums)
      tally_table_deliver(job, tally_keyed_thread_at(call, number)->values, first, count, states);
  }
}

void tally_keyed_deliver(tally_keyed_call *call) {
  enum { COST_OF_A_WORD = 16 };
  const int32_t worthwhile = tally_keyed_threads(
      call->host, call->job->grid->cells,
      (int64_t)COST_OF_A_WORD * (call->job->plan->state_words + 1) * call->nthreads, call->forced);
  call->ndeliverers = worthwhile < call->nthreads ? worthwhile : call->nthreads;
  tally_host_spread(call->host, call->ndeliverers, deliver_share, call);
}
