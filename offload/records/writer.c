/* Orders a block's loops, and writes its record. */
#include "offload/records/writer.h"

#include "ops/columns.h"
#include "plan/evaluate.h"

#include <string.h>

enum { WORD = sizeof(tally_word) };

static int32_t count_block_values(const tally_plan *plan) {
  return plan->first[TALLY_PER_ELEMENT] - plan->first[TALLY_PER_BLOCK];
}

tally_record_writer tally_record_writer_of(const tally_job *job, tally_record_hooks hooks,
                                           int32_t strip, bool indexed) {
  assert(hooks.note_bytes % WORD == 0);
  const tally_plan *plan = job->plan;
  const int32_t loops = plan->ndims + hooks.extra_loops;
  const int32_t nviews = plan->ninputs + hooks.nviews + (indexed ? plan->ndims : 0);
  tally_record_layout layout = {.values = loops,
                                .views = loops + count_block_values(plan),
                                .view_words = TALLY_VIEW_JUMPS + loops};
  layout.notes = tally_view_offset(layout, nviews);
  layout.bytes = (int32_t)sizeof(tally_record) + layout.notes * WORD + hooks.note_bytes;
  return (tally_record_writer){job, hooks, layout, strip, nviews, indexed};
}

/* ---- Loops ----------------------------------------------------------------------------------- */

/* Returns the view's value at the block's first element, and sets its strides. */
static int64_t describe_view(const tally_record_writer *writer, int64_t block,
                             const tally_block_info *info, int32_t view,
                             int64_t strides[TALLY_MAX_DIMS]) {
  const tally_plan *plan = writer->job->plan;
  const tally_record_hooks *hooks = &writer->hooks;
  if (view < plan->ninputs) {
    const tally_view input = tally_input_view(plan, info, view);
    memcpy(strides, input.strides, plan->ndims * sizeof *strides);
    return (intptr_t)input.data;
  }
  memset(strides, 0, TALLY_MAX_DIMS * sizeof *strides);
  view -= plan->ninputs;
  if (view < hooks->nviews) return hooks->view(hooks->self, block, view, strides);
  strides[view - hooks->nviews] = 1;
  return info->origin[view - hooks->nviews];
}

tally_block_part tally_part_of_nest(const tally_nest *nest) {
  tally_block_part part = {*nest};
  for (int l = 0; l < nest->depth; l++) part.pitch[l] = 1;
  return part;
}

static tally_block_part default_part(const tally_record_writer *writer, int64_t block,
                                     const tally_block_info *info) {
  tally_nest nest = {0};
  tally_inputs_nest(writer->job->plan, info, &nest);
  nest.kept = writer->hooks.kept;
  for (int l = nest.depth - 1, outermost = l; l >= 0; l--)
    if (tally_nest_keeps(&nest, l)) tally_nest_move(&nest, l, outermost--);

  const uint32_t everywhere = (1U << nest.depth) - 2;
  uint32_t gaps = 0;
  for (int32_t v = 0; v < writer->nviews && gaps != everywhere; v++) {
    int64_t strides[TALLY_MAX_DIMS];
    describe_view(writer, block, info, v, strides);
    gaps |= tally_nest_gaps(&nest, strides);
  }
  tally_nest_merge(&nest, gaps);
  return tally_part_of_nest(&nest);
}

/* The record's `strip_origin` is set. */
static void write_loops(const tally_nest *nest, int32_t strip, tally_record *record) {
  int64_t slabs = 1;
  record->depth = nest->depth;
  record->slab_elements = 1;
  for (int k = 0; k < nest->depth; k++) {
    record->words[k] = nest->extent[k];
    *(k < TALLY_SLAB_DEPTH ? &record->slab_elements : &slabs) *= nest->extent[k];
    if (k + 1 < nest->depth && k + 1 < TALLY_SLAB_DEPTH)
      record->reciprocal[k] = (uint32_t)tally_ceil_div(
          1 << TALLY_FRACTION_BITS, tally_min(nest->extent[k], TALLY_CLIPPED_EXTENT));
  }
  record->slab_strips = tally_ceil_div(record->slab_elements, strip);
  record->strip_end = record->strip_origin + slabs * record->slab_strips;
}

/* ---- Views ----------------------------------------------------------------------------------- */

/* A loop's jump is its stride, less the distance that the whole loop inside it has covered. */
static void write_view(const tally_block_part *part, int ndims, int64_t start,
                       const int64_t *strides, int64_t *view) {
  const tally_nest *nest = &part->nest;
  for (int d = 0; d < ndims; d++)
    start = tally_wrap_add(start, tally_wrap_mul(part->corner[d], strides[d]));
  view[TALLY_VIEW_ADDRESS] = start;
  int64_t covered = 0;
  for (int k = 0; k < nest->depth; k++) {
    /* A loop of one element may have any stride, which must not make the view look misaligned. */
    const int64_t stride =
        nest->extent[k] > 1 ? tally_wrap_mul(strides[nest->dimension[k]], part->pitch[k]) : 0;
    view[TALLY_VIEW_JUMPS + k] = tally_wrap_sub(stride, covered);
    covered = tally_wrap_mul(stride, nest->extent[k]);
  }
}

void tally_record_set_flat(const tally_record_writer *writer, tally_record *record, int32_t view,
                           int64_t start, int64_t stride) {
  int64_t *words = record->words + tally_view_offset(writer->layout, view);
  memset(words, 0, writer->layout.view_words * sizeof *words);
  words[TALLY_VIEW_ADDRESS] = start;
  words[TALLY_VIEW_JUMPS] = stride;
}

void tally_record_compare_inputs(const tally_record_writer *writer, tally_record *record) {
  const tally_plan *plan = writer->job->plan;
  const int64_t *first = tally_record_view(record, writer->layout, 0);
  bool alike = plan->ninputs > 0;
  uint32_t low_bits = 2 * WORD; /* no load is wider */
  for (int32_t i = 0; alike && i < plan->ninputs; i++) {
    const int64_t *view = tally_record_view(record, writer->layout, i);
    alike = tally_type_size(plan->inputs[i].declared.type) ==
            tally_type_size(plan->inputs[0].declared.type);
    for (int w = TALLY_VIEW_JUMPS; w < writer->layout.view_words; w++) alike &= view[w] == first[w];
    low_bits |= (uint32_t)view[TALLY_VIEW_ADDRESS];
  }
  record->alike = alike ? (int32_t)(low_bits & -low_bits) : 0;
}

/* ---- Records --------------------------------------------------------------------------------- */

/* Writes the record of the cursor's whole part. Returns the number of the block's next part. */
static int32_t write_record(const tally_record_writer *writer, tally_record_cursor at,
                            int64_t first_strip, tally_record *record) {
  const tally_job *job = writer->job;
  const tally_block_info info = tally_blocks_info(job->blocks, at.block);
  const tally_block_part part = writer->hooks.part
                                    ? writer->hooks.part(writer->hooks.self, at.block, at.part)
                                    : default_part(writer, at.block, &info);
  assert(part.nest.depth <= writer->layout.values);
  memset(record, 0, writer->layout.bytes);
  record->id = info.id;
  record->strip_origin = first_strip - at.strip;
  write_loops(&part.nest, writer->strip, record);

  tally_evaluate_block(job->plan, &info, job->values);
  memcpy(record->words + writer->layout.values, job->values + job->plan->first[TALLY_PER_BLOCK],
         count_block_values(job->plan) * sizeof(tally_word));

  for (int32_t v = 0; v < writer->nviews; v++) {
    int64_t strides[TALLY_MAX_DIMS];
    const int64_t start = describe_view(writer, at.block, &info, v, strides);
    write_view(&part, job->plan->ndims, start, strides,
               record->words + tally_view_offset(writer->layout, v));
  }
  tally_record_compare_inputs(writer, record);
  return part.next;
}

tally_index_range tally_record_elements(const tally_record *record, int64_t first_strip,
                                        int32_t strip) {
  const tally_strip_range last = tally_strip_elements(record, record->strip_end - 1, strip);
  return (tally_index_range){tally_strip_elements(record, first_strip, strip).first,
                             last.first + last.count};
}

int64_t tally_record_append(const tally_record_writer *writer, tally_record_cursor *cursor,
                            int64_t most, tally_record *record, tally_record_list *list) {
  const int64_t block = cursor->block;
  const int32_t next_part = write_record(writer, *cursor, list->nstrips, record);
  tally_index_range covered = tally_record_elements(record, list->nstrips, writer->strip);
  if (covered.end - covered.first <= most) {
    *cursor = (tally_record_cursor){block + (next_part == 0), next_part};
  } else {
    /* Count whole slabs first, since a slab may be far shorter than a strip. */
    const int64_t strips = most / record->slab_elements * record->slab_strips +
                           most % record->slab_elements / writer->strip;
    if (strips == 0) return 0;
    cursor->strip += strips;
    record->strip_end = list->nstrips + strips;
    covered = tally_record_elements(record, list->nstrips, writer->strip);
  }
  if (writer->hooks.annotate)
    writer->hooks.annotate(writer->hooks.self, block, covered, record, list);
  list->nrecords++;
  list->nstrips = record->strip_end;
  return covered.end - covered.first;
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
  const tally_blocks *written = writer->hooks.written;
  if (written) {
    tally_hash_add(&key, (int64_t)written->contents.a);
    tally_hash_add(&key, (int64_t)written->contents.b);
  }
  /* Call parameters count only where a per-block value is computed from them. */
  for (int32_t n = plan->first[TALLY_PER_BLOCK]; n < plan->first[TALLY_PER_ELEMENT]; n++)
    for (int i = 0; i < 3; i++) {
      const int32_t operand = plan->nodes[n].arg[i];
      if (operand != TALLY_NONE && operand < plan->first[TALLY_PER_BLOCK])
        tally_hash_add(&key, job->values[operand].integer);
    }
  return key;
}
