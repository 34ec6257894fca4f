/* Finishes a band straight into the caller's arrays. It evaluates the plan's per-result nodes in
 * SIMD, for a chunk of lanes at a time, with the kernels that evaluate tiles. */
#include "host/calls/axes/call.h"

#include "host/deliver/deliver.h"

/* Only the nodes that are per call or per result have chunks. */
static tally_word *own_chunk(const tally_axes_thread *thread, int32_t node) {
  const int32_t *first = thread->plan->first;
  const int64_t skipped =
      node < first[TALLY_PER_BLOCK] ? 0 : first[TALLY_PER_RESULT] - first[TALLY_PER_BLOCK];
  return thread->chunks + (node - skipped) * thread->call->chunk;
}

/* Fills the chunk of a per-call node with its value. Any other node is left alone. */
static void spread_value(tally_axes_thread *thread, int32_t node) {
  if (node == TALLY_NONE || node >= thread->plan->first[TALLY_PER_BLOCK] || thread->chunk_of[node])
    return;
  tally_word *chunk = own_chunk(thread, node);
  for (int64_t l = 0; l < thread->call->chunk; l++) chunk[l] = thread->call->job->values[node];
  thread->chunk_of[node] = chunk;
}

void tally_finish_prepare(tally_axes_thread *thread) {
  const tally_plan *plan = thread->plan;
  const tally_table_job *job = thread->call->job;
  for (int32_t n = 0; n < plan->first[TALLY_PER_BLOCK]; n++) thread->chunk_of[n] = NULL;
  for (int32_t n = plan->first[TALLY_PER_RESULT]; n < plan->first[TALLY_NLEVELS]; n++)
    for (int i = 0; plan->nodes[n].op != TALLY_OP_READING && i < 3; i++)
      spread_value(thread, plan->nodes[n].arg[i]);
  for (int32_t o = 0; o < plan->noutputs; o++) {
    tally_writer *writer = &thread->writers[o];
    *writer = (tally_writer){tally_job_destination(job, o)};
    for (int a = 0; a < job->grid->naxes; a++)
      writer->strides[job->grid->dimension[a]] = writer->destination.strides[a];
    spread_value(thread, writer->destination.node);
  }
}

void tally_finish_enter_block(tally_axes_thread *thread) {
  const tally_grid *grid = thread->call->job->grid;
  const tally_cell_cursor corner = tally_cell_seek(grid, thread->corner);
  for (int32_t o = 0; o < thread->plan->noutputs; o++)
    thread->writers[o].corner =
        tally_destination_address(&thread->writers[o].destination, grid, &corner);
}

/* Returns where the values of a reading are. A sum is read where it lies: see tally_sum_offset. */
static const tally_word *read_chunk(const tally_axes_thread *thread, const tally_band *band,
                                    int32_t n, int64_t lane, int64_t count) {
  const tally_node *node = &thread->plan->nodes[n];
  const tally_reading reading = thread->plan->readings[node->source];
  const tally_band_sink *sink = &thread->sinks[reading.accumulator];
  const tally_form *form = &sink->accumulator->form;
  const tally_band_state state = {sink->state.words + lane, sink->state.lanes};
  if (form->primitive == TALLY_ADD)
    return tally_band_word(state, form->real && band->carried ? TALLY_SUM_HIGH : TALLY_SUM_PENDING);
  thread->kernels->read[form->primitive](own_chunk(thread, n), sink->accumulator, reading,
                                         node->real, state, count);
  return own_chunk(thread, n);
}

static const tally_word *apply_to_chunk(const tally_axes_thread *thread, int32_t n, int64_t count) {
  const tally_node *node = &thread->plan->nodes[n];
  tally_task task = {.out = own_chunk(thread, n)};
  for (int i = 0; i < 3; i++) {
    task.operand[i] = node->arg[node->arg[i] == TALLY_NONE ? 0 : i];
    task.advance[i] = TALLY_GROUP;
  }
  tally_operation_kernel(thread->call->host->kernels, node->op)(&task, thread->chunk_of, count);
  return task.out;
}

static void write_chunk(const tally_axes_thread *thread, const tally_writer *writer,
                        const tally_band *band, int64_t lane, int64_t count) {
  const tally_destination *destination = &writer->destination;
  const tally_word *values = thread->chunk_of[destination->node];
  const int64_t stride = writer->strides[tally_lane_dimension(&thread->loops)];
  char *to = writer->corner + lane * stride +
             tally_strided_offset(band->corner.at, writer->strides, thread->plan->ndims);
  tally_deliver_values(thread->call->host, destination, to, stride, values, 1, count);
}

void tally_finish_lanes(tally_axes_thread *thread, const tally_band *band) {
  const tally_plan *plan = thread->plan;
  for (int64_t lane = 0; lane < band->lanes; lane += thread->call->chunk) {
    const int64_t count = tally_min(band->lanes - lane, thread->call->chunk);
    for (int32_t n = plan->first[TALLY_PER_RESULT]; n < plan->first[TALLY_NLEVELS]; n++)
      thread->chunk_of[n] = plan->nodes[n].op == TALLY_OP_READING
                                ? read_chunk(thread, band, n, lane, count)
                                : apply_to_chunk(thread, n, count);
    for (int32_t o = 0; o < plan->noutputs; o++)
      write_chunk(thread, &thread->writers[o], band, lane, count);
  }
}
