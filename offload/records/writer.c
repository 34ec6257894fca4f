#include "offload/records/writer.h"

#include "base/error.h"
#include "ops/columns.h"
#include "plan/evaluate.h"

#include <string.h>

/* A copy of this size takes several times its fixed cost, so a larger one gains little. */
enum { STAGING_BYTES = 1 << 20 };

/* With fewer columns, a path for each takes fewer instructions. */
enum { FEWEST_ALIKE = 3 };

static int32_t count_block_values(const tally_plan *plan) {
  return plan->first[TALLY_PER_ELEMENT] - plan->first[TALLY_PER_BLOCK];
}

tally_record_writer tally_record_writer_of(const tally_job *job, tally_record_hooks hooks,
                                           int32_t strip, bool indexed) {
  const tally_plan *plan = job->plan;
  tally_record_layout layout = {.values = plan->ndims,
                                .views = plan->ndims + count_block_values(plan),
                                .view_words = TALLY_VIEW_JUMPS + plan->ndims};
  const int32_t nviews = plan->ninputs + hooks.nviews + (indexed ? plan->ndims : 0);
  layout.notes = tally_view_offset(layout, nviews);
  layout.bytes =
      (int32_t)(sizeof(tally_record) + layout.notes * sizeof(int64_t)) + hooks.note_bytes;
  return (tally_record_writer){job, hooks, layout, strip, indexed};
}

void tally_record_loops(const tally_nest *loop, int64_t elements, int32_t strip,
                        tally_record *record) {
  record->depth = loop->depth;
  record->slab_elements = 1;
  for (int k = 0; k < loop->depth; k++) {
    record->words[k] = loop->extent[k];
    if (k < TALLY_SLAB_DEPTH) record->slab_elements *= loop->extent[k];
    if (k + 1 < loop->depth && k + 1 < TALLY_SLAB_DEPTH)
      record->reciprocal[k] = (uint32_t)tally_ceil_div(
          1 << TALLY_FRACTION_BITS, tally_min(loop->extent[k], TALLY_CLIPPED_EXTENT));
  }
  record->slab_strips = tally_ceil_div(record->slab_elements, strip);
  record->strip_end = record->strip_origin + elements / record->slab_elements * record->slab_strips;
}

/* A loop's jump is its stride, less the way that the loop inside it has come. */
void tally_record_view(const tally_nest *loop, int64_t address, const int64_t *strides,
                       int64_t *view) {
  view[TALLY_VIEW_ADDRESS] = address;
  int64_t inner = 0;
  for (int k = 0; k < loop->depth; k++) {
    /* A lone element may have any stride, which must not make it look misaligned. */
    const int64_t stride = loop->extent[k] > 1 ? strides[loop->dimension[k]] : 0;
    view[TALLY_VIEW_JUMPS + k] = tally_wrap_sub(stride, inner);
    inner = tally_wrap_mul(stride, loop->extent[k]);
  }
}

/* Slabs may be far shorter than a strip. */
int64_t tally_record_strips_within(const tally_record *record, int32_t strip, int64_t elements) {
  return elements / record->slab_elements * record->slab_strips +
         elements % record->slab_elements / strip;
}

bool tally_record_is_alike(const tally_record_writer *writer, const tally_record *record) {
  const tally_plan *plan = writer->job->plan;
  if (plan->ninputs < FEWEST_ALIKE) return false;
  const int64_t *model = record->words + tally_view_offset(writer->layout, 0);
  for (int32_t i = 0; i < plan->ninputs; i++) {
    const int64_t *view = record->words + tally_view_offset(writer->layout, i);
    if (tally_type_size(plan->inputs[i].declared.type) != sizeof(tally_word)) return false;
    for (int w = 0; w < writer->layout.view_words; w++)
      if (view[w] % (int)sizeof(tally_word) || (w >= TALLY_VIEW_JUMPS && view[w] != model[w]))
        return false;
  }
  return true;
}

static int32_t count_views(const tally_record_writer *writer) {
  const tally_plan *plan = writer->job->plan;
  return plan->ninputs + writer->hooks.nviews + (writer->indexed ? plan->ndims : 0);
}

/* Returns the view's value at the block's first element. */
static int64_t describe_view(const tally_record_writer *writer, int64_t block, const tally_box *box,
                             int32_t view, int64_t strides[TALLY_MAX_DIMS]) {
  const tally_plan *plan = writer->job->plan;
  if (view < plan->ninputs) {
    const int32_t column = plan->inputs[view].column;
    memcpy(strides, tally_box_strides(box, plan->ndims, column), plan->ndims * sizeof *strides);
    return (intptr_t)tally_box_data(box, plan->ndims, column);
  }
  memset(strides, 0, TALLY_MAX_DIMS * sizeof *strides);
  view -= plan->ninputs;
  if (view < writer->hooks.nviews)
    return writer->hooks.view(writer->hooks.self, block, view, strides);
  strides[view - writer->hooks.nviews] = 1;
  return box->origin[view - writer->hooks.nviews];
}

tally_nest tally_record_nest(const tally_record_writer *writer, int64_t block) {
  const tally_box box = tally_blocks_box(writer->job->blocks, block);
  tally_nest nest = {0};
  tally_inputs_nest(writer->job->plan, &box, &nest);
  if (writer->hooks.order) writer->hooks.order(writer->hooks.self, block, &nest);
  uint32_t gaps = 0;
  for (int32_t v = 0; v < count_views(writer) && gaps + 2 < 1U << nest.depth; v++) {
    int64_t strides[TALLY_MAX_DIMS];
    describe_view(writer, block, &box, v, strides);
    gaps |= tally_nest_gaps(&nest, strides);
  }
  tally_nest_merge(&nest, gaps);
  return nest;
}

void tally_write_record(const tally_record_writer *writer, int64_t block, int64_t first_strip,
                        tally_record *record) {
  const tally_plan *plan = writer->job->plan;
  const tally_box box = tally_blocks_box(writer->job->blocks, block);
  const tally_nest loop = tally_record_nest(writer, block);
  memset(record, 0, writer->layout.bytes);
  record->id = box.id;
  record->strip_origin = first_strip;
  tally_record_loops(&loop, box.count, writer->strip, record);

  tally_evaluate_block(plan, &box, writer->job->values);
  memcpy(record->words + writer->layout.values, writer->job->values + plan->first[TALLY_PER_BLOCK],
         count_block_values(plan) * sizeof(tally_word));

  for (int32_t v = 0; v < count_views(writer); v++) {
    int64_t strides[TALLY_MAX_DIMS];
    const int64_t start = describe_view(writer, block, &box, v, strides);
    tally_record_view(&loop, start, strides, record->words + tally_view_offset(writer->layout, v));
  }
  record->alike = tally_record_is_alike(writer, record);
}

tally_hash tally_records_key(const tally_record_writer *writer) {
  const tally_job *job = writer->job;
  const tally_plan *plan = job->plan;
  tally_hash key = plan->identity;
  tally_hash_add(&key, (int64_t)job->blocks->contents.a);
  tally_hash_add(&key, (int64_t)job->blocks->contents.b);
  tally_hash_add(&key, job->blocks->memory);
  tally_hash_add(&key, (int64_t)writer->hooks.key.a);
  tally_hash_add(&key, (int64_t)writer->hooks.key.b);
  tally_hash_add(&key, writer->strip);
  /* Call parameters count only where a per-block value is computed from them. */
  for (int32_t n = plan->first[TALLY_PER_BLOCK]; n < plan->first[TALLY_PER_ELEMENT]; n++)
    for (int i = 0; i < 3; i++) {
      const int32_t operand = plan->nodes[n].arg[i];
      if (operand != TALLY_NONE && operand < plan->first[TALLY_PER_BLOCK])
        tally_hash_add(&key, job->values[operand].integer);
    }
  return key;
}

tally_status tally_records_upload(const tally_device *device, const tally_record_writer *writer,
                                  tally_buffer *staging, tally_buffer *buffer,
                                  tally_record_list *list, tally_error *error) {
  const int64_t count = writer->job->blocks->count;
  const int64_t bytes = writer->layout.bytes;
  const int64_t room = tally_device_allowance(device, STAGING_BYTES, 8);
  const int64_t batch = tally_min(count, tally_max(1, room / bytes));
  if (count > INT32_MAX)
    return TALLY_FAIL(error, TALLY_ERROR_LIMIT, "a device takes at most %d blocks in one call",
                      INT32_MAX);
  TALLY_TRY(tally_buffer_reserve(device, buffer, TALLY_SPACE_DEVICE, count * bytes, error));
  TALLY_TRY(tally_buffer_reserve(device, staging, TALLY_SPACE_HOST, batch * bytes, error));

  *list = (tally_record_list){buffer->data, (int32_t)count, 0};
  for (int64_t first = 0; first < count; first += batch) {
    const int64_t length = tally_min(batch, count - first);
    for (int64_t i = 0; i < length; i++) {
      tally_record *record = (tally_record *)((char *)staging->data + i * bytes);
      tally_write_record(writer, first + i, list->nstrips, record);
      list->nstrips = record->strip_end;
      if (writer->hooks.annotate)
        writer->hooks.annotate(writer->hooks.self, first + i, 0,
                               tally_blocks_box(writer->job->blocks, first + i).count, record,
                               list);
    }
    TALLY_TRY(tally_device_copy_in(device, (char *)buffer->data + first * bytes, staging->data,
                                   length * bytes, error));
  }
  return TALLY_OK;
}
