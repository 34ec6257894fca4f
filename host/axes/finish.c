/* Finishes a strip straight into the caller's arrays, a chunk of lanes and a node at a time. */
#include "host/axes/sweeper.h"

#include <string.h>

static tally_word *own_chunk(const tally_sweeper *sweeper, int32_t node) {
  const int32_t *first = sweeper->plan->first;
  const int64_t skipped =
      node < first[TALLY_PER_BLOCK] ? 0 : first[TALLY_PER_RESULT] - first[TALLY_PER_BLOCK];
  return sweeper->chunks + (node - skipped) * sweeper->call->chunk;
}

static void spread_value(tally_sweeper *sweeper, int32_t node) {
  if (node == TALLY_NONE || node >= sweeper->plan->first[TALLY_PER_BLOCK] ||
      sweeper->chunk_of[node])
    return;
  tally_word *chunk = own_chunk(sweeper, node);
  for (int64_t l = 0; l < sweeper->call->chunk; l++) chunk[l] = sweeper->values[node];
  sweeper->chunk_of[node] = chunk;
}

void tally_finish_prepare(tally_sweeper *sweeper) {
  const tally_plan *plan = sweeper->plan;
  const tally_table_job *job = sweeper->call->job;
  memcpy(sweeper->values, job->values, plan->first[TALLY_PER_BLOCK] * sizeof(tally_word));
  for (int32_t n = 0; n < plan->first[TALLY_PER_BLOCK]; n++) sweeper->chunk_of[n] = NULL;
  for (int32_t n = plan->first[TALLY_PER_RESULT]; n < plan->first[TALLY_NLEVELS]; n++)
    for (int i = 0; plan->nodes[n].op != TALLY_OP_READING && i < 3; i++)
      spread_value(sweeper, plan->nodes[n].arg[i]);
  for (int32_t o = 0; o < plan->noutputs; o++) {
    tally_writer *writer = &sweeper->writers[o];
    *writer = (tally_writer){tally_job_destination(job, o)};
    for (int a = 0; a < job->grid->naxes; a++)
      writer->strides[job->grid->dimension[a]] = writer->destination.strides[a];
    spread_value(sweeper, writer->destination.node);
  }
}

void tally_finish_enter_block(tally_sweeper *sweeper) {
  const tally_grid *grid = sweeper->call->job->grid;
  const tally_cell_cursor corner = tally_cell_seek(grid, sweeper->corner);
  for (int32_t o = 0; o < sweeper->plan->noutputs; o++)
    sweeper->writers[o].corner =
        tally_destination_address(&sweeper->writers[o].destination, grid, &corner);
}

/* A sum starts from +0, so it is never -0, and is its own reading. */
static const tally_word *read_chunk(const tally_sweeper *sweeper, const tally_strip *strip,
                                    int32_t n, int64_t lane, int64_t count) {
  const tally_node *node = &sweeper->plan->nodes[n];
  const tally_reading reading = sweeper->plan->readings[node->source];
  const tally_feed *feed = &sweeper->feeds[reading.accumulator];
  const tally_form *form = &feed->accumulator->form;
  const tally_strip_state state = {feed->state.words + lane, feed->state.room};
  if (reading.kind == TALLY_READ_TOTAL && (form->primitive == TALLY_ADD || !form->real))
    return tally_strip_word(state, form->real && strip->carried ? TALLY_SUM_HIGH : 0);
  sweeper->kernels->read(own_chunk(sweeper, n), feed->accumulator, reading, node->real, state,
                         count);
  return own_chunk(sweeper, n);
}

static const tally_word *apply_to_chunk(const tally_sweeper *sweeper, int32_t n, int64_t count) {
  const tally_node *node = &sweeper->plan->nodes[n];
  tally_task task = {.out = own_chunk(sweeper, n)};
  for (int i = 0; i < 3; i++) {
    task.operand[i] = node->arg[node->arg[i] == TALLY_NONE ? 0 : i];
    task.advance[i] = TALLY_GROUP;
  }
  sweeper->worker->kernels->operation[node->op](&task, sweeper->chunk_of, count);
  return task.out;
}

static void write_chunk(const tally_sweeper *sweeper, const tally_writer *writer,
                        const tally_strip *strip, int64_t lane, int64_t count) {
  const tally_destination *destination = &writer->destination;
  const tally_word *values = sweeper->chunk_of[destination->node];
  const int64_t stride = writer->strides[tally_lane_dimension(&sweeper->nest)];
  char *to = writer->corner + lane * stride +
             tally_spot_offset(&strip->corner, writer->strides, sweeper->plan->ndims);
  const tally_write_kernel kernel =
      tally_write_kernel_for(sweeper->kernels, destination->form, stride);
  if (kernel)
    tally_destination_note(destination, kernel(to, values, count, destination->form.exact));
  else
    for (int64_t l = 0; l < count; l++)
      tally_destination_store(destination, to + l * stride, values[l]);
}

void tally_finish_lanes(tally_sweeper *sweeper, const tally_strip *strip) {
  const tally_plan *plan = sweeper->plan;
  for (int64_t lane = 0; lane < strip->lanes; lane += sweeper->call->chunk) {
    const int64_t count = tally_min(strip->lanes - lane, sweeper->call->chunk);
    for (int32_t n = plan->first[TALLY_PER_RESULT]; n < plan->first[TALLY_NLEVELS]; n++)
      sweeper->chunk_of[n] = plan->nodes[n].op == TALLY_OP_READING
                                 ? read_chunk(sweeper, strip, n, lane, count)
                                 : apply_to_chunk(sweeper, n, count);
    for (int32_t o = 0; o < plan->noutputs; o++)
      write_chunk(sweeper, &sweeper->writers[o], strip, lane, count);
  }
}
