#include "host/frame.h"

#include "program.h"

static bool is_word_aligned(const tally_source *source, const tally_loop *loop) {
  uint64_t bits = (uintptr_t)source->data;
  for (int l = 0; l < loop->depth; l++) bits |= (uint64_t)source->strides[loop->dimension[l]];
  return bits % sizeof(tally_word) == 0;
}

void tally_frame_open(tally_frame *frame, const tally_plan *plan, const tally_kernels *kernels,
                      const tally_blocks *blocks, int64_t number) {
  const tally_loop *loop = &frame->merged;
  frame->number = number;
  frame->box = tally_blocks_box(blocks, number);
  tally_loop_order(plan, &frame->box, &frame->ordered);
  tally_loop_merge(plan, &frame->box, &frame->ordered, &frame->merged);
  frame->in_place = true;
  for (int32_t k = 0; k < plan->nloads; k++) {
    const tally_step *load = &plan->program->steps[k];
    const tally_input *input = &plan->inputs[load->source];
    const tally_type type = input->declared.type;
    const bool converts = load->op == TALLY_OP_LOAD_REAL;
    tally_source *source = &frame->sources[k];
    source->data = tally_box_data(&frame->box, plan->ndims, input->column);
    source->strides = tally_box_strides(&frame->box, plan->ndims, input->column);
    source->stride = source->strides[loop->dimension[0]];
    source->row_stride = loop->depth > 1 ? source->strides[loop->dimension[1]] : 0;
    source->gather = input->declared.fill ? NULL : kernels->gather[type][converts];
    source->in_place = source->stride == sizeof(tally_word) && !converts &&
                       tally_type_size(type) == sizeof(tally_word) && is_word_aligned(source, loop);
    frame->in_place = frame->in_place && source->in_place;
  }
}
