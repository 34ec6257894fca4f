/* Cuts the blocks of a step into batches, and writes their records. */
#include "offload/calls/steps/call.h"
#include "plan/evaluate.h"

#include <string.h>

/* Where two layouts cross, a strip is a square with this side, so that a warp uses whole sectors of
 * 32 bytes in both. It has not been tuned on a GPU. */
enum { SQUARE_SIDE = 16 };

/* A box within a block, and the loops over it. */
typedef struct piece {
  tally_nest loop; /* its `dimension` just numbers the loops */
  int32_t
      dimension[TALLY_MAX_DIMS]; /* per loop: the block's, along which it takes `step` at a time */
  int64_t step[TALLY_MAX_DIMS];
  int64_t offset[TALLY_MAX_DIMS]; /* per dimension */
  int64_t count;
  bool last; /* of its block */
} piece;

static void add_loop(piece *p, int32_t dimension, int64_t extent, int64_t step) {
  const int l = p->loop.depth++;
  p->loop.dimension[l] = l;
  p->loop.extent[l] = extent;
  p->dimension[l] = dimension;
  p->step[l] = step;
  p->count *= extent;
}

/* Bit l of a piece's number says whether it has the whole squares along loop l, or the rest. */
static void add_squares(piece *p, const tally_nest *loop, int32_t number) {
  for (int l = 0; l < TALLY_BLOCKING_LOOPS; l++) {
    const int64_t rest = loop->extent[l] % SQUARE_SIDE;
    add_loop(p, loop->dimension[l], number >> l & 1 ? rest : SQUARE_SIDE, 1);
    if (number >> l & 1) p->offset[loop->dimension[l]] = loop->extent[l] - rest;
  }
  for (int l = 0; l < TALLY_BLOCKING_LOOPS; l++)
    if (!(number >> l & 1))
      add_loop(p, loop->dimension[l], loop->extent[l] / SQUARE_SIDE, SQUARE_SIDE);
  p->last = number == TALLY_MOST_PIECES - 1;
}

/* It may be empty. */
static piece piece_at(const tally_device_step *call, tally_bookmark at) {
  const tally_step_job *job = call->job;
  tally_nest loop = tally_steps_nest(job, at.block, call->traversal.writer.indexed);
  piece p = {.count = 1, .last = true};
  if (job->kind == TALLY_SCAN) tally_nest_move(&loop, tally_nest_find(&loop, job->dimension), 0);
  const bool blocks = job->kind == TALLY_MAP && !call->traversal.streams &&
                      loop.depth + TALLY_BLOCKING_LOOPS <= TALLY_MAX_DIMS;
  const int crossing = blocks ? tally_steps_crossing(job, at.block, &loop) : 0;
  if (crossing) {
    tally_nest_move(&loop, crossing, 1);
    add_squares(&p, &loop, at.piece);
  }
  for (int l = crossing ? TALLY_BLOCKING_LOOPS : 0; l < loop.depth; l++)
    add_loop(&p, loop.dimension[l], loop.extent[l], 1);
  return p;
}

/* A record that is being written. */
typedef struct entry {
  const tally_device_step *call;
  const piece *part;
  tally_record *record;
} entry;

static int64_t *view_at(const entry *e, int32_t view) {
  return e->record->words + tally_view_offset(e->call->traversal.writer.layout, view);
}

static void set_view(const entry *e, int32_t view, int64_t start, const int64_t *strides) {
  const piece *p = e->part;
  int64_t steps[TALLY_MAX_DIMS];
  for (int d = 0; d < e->call->job->plan->ndims; d++)
    start = tally_wrap_add(start, tally_wrap_mul(p->offset[d], strides[d]));
  for (int l = 0; l < p->loop.depth; l++)
    steps[l] = tally_wrap_mul(strides[p->dimension[l]], p->step[l]);
  tally_record_view(&p->loop, start, steps, view_at(e, view));
}

static void set_column(const entry *e, int32_t view, const tally_box *box, int32_t column) {
  const int ndims = e->call->job->plan->ndims;
  set_view(e, view, (intptr_t)tally_box_data(box, ndims, column),
           tally_box_strides(box, ndims, column));
}

static void set_row(const entry *e, int32_t view, int64_t start, int64_t stride) {
  view_at(e, view)[TALLY_VIEW_ADDRESS] = start;
  view_at(e, view)[TALLY_VIEW_JUMPS] = stride;
}

/* A compaction goes on behind what earlier batches have kept of the block. */
static void set_writes(const entry *e, int64_t block, const tally_box *from) {
  const tally_device_step *call = e->call;
  const tally_step_job *job = call->job;
  const tally_box to = job->to ? tally_steps_target(job, block) : (tally_box){0};
  for (int32_t w = 0; w < call->nwrites; w++) {
    const int32_t home = tally_role_view(call, TALLY_ROLE_HOME, w);
    if (job->kind == TALLY_FIND_ALL) {
      set_row(e, home, (intptr_t)job->numbers, sizeof *job->numbers);
    } else if (job->kind != TALLY_COMPACT) {
      set_column(e, home, &to, w);
    } else if (to.count) {
      const int64_t stride = *tally_box_strides(&to, 1, w);
      const int64_t kept = tally_wrap_mul(job->found[from->number], stride);
      set_row(e, home, tally_wrap_add((intptr_t)tally_box_data(&to, 1, w), kept), stride);
    }
    if (job->kind == TALLY_COMPACT)
      set_column(e, tally_role_view(call, TALLY_ROLE_SOURCE, w), from, job->writes[w].source);
    memcpy(view_at(e, tally_role_view(call, TALLY_ROLE_TARGET, w)), view_at(e, home),
           call->traversal.writer.layout.view_words * sizeof(int64_t));
  }
}

static void write_record(const entry *e, int64_t block, int64_t strip_origin) {
  const tally_step_job *job = e->call->job;
  const tally_plan *plan = job->plan;
  const tally_record_writer *writer = &e->call->traversal.writer;
  const tally_box box = tally_blocks_box(job->from, block);
  memset(e->record, 0, writer->layout.bytes);
  e->record->strip_origin = strip_origin;
  tally_record_loops(&e->part->loop, e->part->count, writer->strip, e->record);

  tally_evaluate_block(plan, &box, job->values);
  for (int32_t n = plan->first[TALLY_PER_BLOCK]; n < plan->first[TALLY_PER_ELEMENT]; n++)
    e->record->words[writer->layout.values + n - plan->first[TALLY_PER_BLOCK]] =
        job->values[n].integer;

  for (int32_t i = 0; i < plan->ninputs; i++) set_column(e, i, &box, plan->inputs[i].column);
  set_row(e, plan->ninputs, box.start, 1);
  set_writes(e, block, &box);
  for (int d = 0; writer->indexed && d < plan->ndims; d++) {
    int64_t strides[TALLY_MAX_DIMS] = {0};
    strides[d] = 1;
    set_view(e, plan->ninputs + writer->hooks.nviews + d, box.origin[d], strides);
  }
  e->record->alike = tally_record_is_alike(writer, e->record);
}

tally_cover tally_record_cover(const tally_device_step *call, int64_t number) {
  const tally_record *record = tally_call_record(call, number);
  const int32_t strip = call->traversal.writer.strip;
  const int64_t start = number ? tally_call_record(call, number - 1)->strip_end : 0;
  const int64_t first = tally_strip_elements(record, start, strip).first;
  const tally_strip_range last = tally_strip_elements(record, record->strip_end - 1, strip);
  return (tally_cover){first, last.first + last.count - first};
}

/* Adds as much of a piece as fits, and returns whether that is all of it. */
static bool add_record(tally_device_step *call, const piece *part, int64_t room) {
  tally_record_list *list = &call->traversal.list;
  const entry e = {call, part, tally_call_record(call, list->nrecords)};
  write_record(&e, call->next.block, list->nstrips - call->next.strip);
  const bool whole = tally_record_cover(call, list->nrecords).count <= room;
  if (!whole) {
    const int64_t strips = tally_record_strips_within(e.record, call->traversal.writer.strip, room);
    if (strips == 0) return false;
    e.record->strip_end = list->nstrips + strips;
    call->next.strip += strips;
  }
  call->elements += tally_record_cover(call, list->nrecords++).count;
  list->nstrips = e.record->strip_end;
  return whole;
}

void tally_batch_cut(tally_device_step *call, int64_t most) {
  tally_bookmark *next = &call->next;
  most = tally_min(most, call->most_elements);
  call->traversal.list = (tally_record_list){call->device + call->records_at};
  call->first_block = next->block;
  call->elements = 0;
  while (next->block < call->job->from->count) {
    const piece part = piece_at(call, *next);
    if (part.count && (call->traversal.list.nrecords == call->most_records ||
                       !add_record(call, &part, most - call->elements)))
      return;
    *next = part.last ? (tally_bookmark){next->block + 1}
                      : (tally_bookmark){next->block, 0, next->piece + 1};
  }
}
