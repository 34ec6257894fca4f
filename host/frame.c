#include "host/frame.h"

#include "plan/program.h"

static bool is_word_aligned(const tally_source *source, const tally_nest *loop) {
  uint64_t bits = (uintptr_t)source->data;
  for (int l = 0; l < loop->depth; l++) bits |= (uint64_t)source->strides[loop->dimension[l]];
  return bits % sizeof(tally_word) == 0;
}

/* A block is dense if it runs upwards through memory with only short gaps, such as ghost cells. To
 * prefetch the gaps too keeps the hardware's own prefetching going: mesh5 in boxes of 16^3 took two
 * thirds of the time. */
static double pace_of(const tally_source *source, const tally_nest *loop) {
  enum { LONGEST_GAP = 2560 };
  if (source->stride <= 0 || source->stride > TALLY_PIECE_BYTES) return 0;
  int64_t stride = source->stride;
  int64_t inner = 1; /* elements for each step of the loop */
  for (int l = 1; l < loop->depth; l++) {
    const int64_t bytes = stride * loop->extent[l - 1];
    const int64_t longest = l == 1 ? TALLY_LINE_BYTES : bytes < LONGEST_GAP ? bytes : LONGEST_GAP;
    stride = source->strides[loop->dimension[l]];
    if (stride < bytes || stride - bytes > longest) return 0;
    inner *= loop->extent[l - 1];
  }
  return inner == 1 ? (double)stride : (double)stride / (double)inner;
}

static void lay_out(tally_frame *frame, const tally_plan *plan, const tally_kernels *kernels) {
  const tally_nest *loop = &frame->merged;
  tally_inputs_nest(plan, &frame->box, &frame->ordered);
  frame->merged = frame->ordered;
  tally_nest_merge(&frame->merged, tally_inputs_gaps(plan, &frame->box, &frame->ordered));
  frame->in_place = true;
  bool even = true;
  for (int32_t k = 0; k < plan->nloads; k++) {
    const tally_step *load = &plan->program->steps[k];
    const tally_input *input = &plan->inputs[load->source];
    const tally_type type = input->declared.type;
    const bool converts = load->op == TALLY_OP_LOAD_REAL;
    tally_source *source = &frame->sources[k];
    source->column = input->column;
    source->data = tally_box_data(&frame->box, plan->ndims, input->column);
    source->strides = tally_box_strides(&frame->box, plan->ndims, input->column);
    source->stride = source->strides[loop->dimension[0]];
    source->row_stride = loop->depth > 1 ? source->strides[loop->dimension[1]] : 0;
    source->pace = pace_of(source, loop);
    source->gather = input->declared.fill ? NULL : kernels->gather[type][converts];
    source->in_place = source->stride == sizeof(tally_word) && !converts &&
                       tally_type_size(type) == sizeof(tally_word) && is_word_aligned(source, loop);
    frame->in_place = frame->in_place && source->in_place;
    even = even && source->row_stride == frame->sources[0].row_stride;
  }
  const bool has_pitch =
      frame->in_place && even && plan->nloads && frame->sources[0].row_stride > 0;
  frame->pitch = has_pitch ? frame->sources[0].row_stride / (int64_t)sizeof(tally_word) : 0;
}

/* Most boxes of a mesh differ in their addresses alone. If this one so differs from the box that
 * the frame held, moves the sources there. */
static bool move_sources(tally_frame *frame, const tally_plan *plan, const int64_t *old_extent) {
  const int ndims = plan->ndims;
  int64_t differs = 0;
  for (int d = 0; d < ndims; d++) differs |= frame->box.extent[d] ^ old_extent[d];
  for (int32_t k = 0; !differs && k < plan->nloads; k++) {
    tally_source *source = &frame->sources[k];
    const char *data = tally_box_data(&frame->box, ndims, source->column);
    const int64_t *strides = tally_box_strides(&frame->box, ndims, source->column);
    differs |= (int64_t)(((uintptr_t)data ^ (uintptr_t)source->data) % sizeof(tally_word));
    for (int d = 0; d < ndims; d++) differs |= strides[d] ^ source->strides[d];
    source->data = data;
    source->strides = strides;
  }
  return !differs;
}

void tally_frame_open(tally_frame *frame, const tally_plan *plan, const tally_kernels *kernels,
                      const tally_blocks *blocks, int64_t number) {
  enum { PREFETCHED_WORDS = 64 }; /* of the record after the next */
  const int64_t *old_extent = frame->number == TALLY_NONE ? NULL : frame->box.extent;
  frame->number = number;
  frame->box = tally_blocks_box(blocks, number);
  for (int64_t word = 0; word < blocks->record_words && word < PREFETCHED_WORDS;
       word += TALLY_LINE_BYTES / sizeof word)
    tally_prefetch(frame->box.origin, (2 * blocks->record_words + word) * (int64_t)sizeof word);
  if (!old_extent || !move_sources(frame, plan, old_extent)) lay_out(frame, plan, kernels);
}
