/* Binds the accumulators of a plan to the kernels of bands. */
#include "host/calls/axes/call.h"

static tally_band_sink *add_sink(tally_axes_thread *thread, const tally_accumulator_slots *input,
                                 const tally_band_kernels *kernels) {
  tally_evaluator *evaluator = tally_axes_evaluator(thread);
  tally_band_sink *sink = &thread->sinks[input->accumulator];
  sink->kernels = kernels;
  sink->watch = evaluator->watch;
  sink->slots = input->slots;
  sink->masked = input->slots.mask != TALLY_NONE;
  sink->operand[TALLY_MASK] = tally_slot_or_ones(evaluator, input->slots.mask);
  sink->operand[TALLY_VALUE] = tally_slot_or_ones(evaluator, input->slots.value);
  sink->operand[TALLY_EXTRAS] = evaluator->ones;
  tally_add_task(evaluator, &thread->program, 1)->sink = sink;
  return sink;
}

static void bind_bundle(void *self, const tally_bundle *bundle,
                        const tally_accumulator_slots *inputs, int count) {
  (void)bundle;
  tally_axes_thread *thread = self;
  for (const tally_accumulator_slots *input = inputs; input < inputs + count; input++) {
    const tally_form *form = &thread->plan->accumulators[input->accumulator].form;
    const bool real = form->real && input->slots.value != TALLY_NONE;
    add_sink(thread, input,
             input->slots.magnitudes ? &thread->kernels->sum_of[TALLY_OP_ABS]
                                     : &thread->kernels->add[form->primitive][real]);
  }
}

static bool bind_sum_of(void *self, const tally_accumulator_slots *sum, tally_op op,
                        int32_t second) {
  tally_axes_thread *thread = self;
  const bool uniform = tally_is_uniform(tally_axes_evaluator(thread), second);
  const bool counts = op == TALLY_OP_COPY && uniform && sum->slots.mask == TALLY_NONE &&
                      !thread->plan->accumulators[sum->accumulator].form.real;
  const tally_band_kernels *kernels =
      counts ? &thread->kernels->sum_of_uniform : &thread->kernels->sum_of[op];
  if (thread->call->whole_states || !kernels->of[false][TALLY_FROM_WORDS]) return false;
  tally_band_sink *sink = add_sink(thread, sum, kernels);
  sink->operand[TALLY_EXTRAS] = second;
  sink->uniform = uniform;
  return true;
}

/* A sink's place among the sums that the kernel of norms produces, or TALLY_NONE. */
static int norm_sum_of(const tally_axes_kernels *kernels, const tally_band_sink *sink) {
  if (sink->kernels == &kernels->add[TALLY_ADD][true]) return TALLY_NORM_SUM;
  if (sink->kernels == &kernels->sum_of[TALLY_OP_ABS]) return TALLY_NORM_MAGNITUDES;
  const bool squares = sink->kernels == &kernels->sum_of[TALLY_OP_MUL] &&
                       sink->operand[TALLY_EXTRAS] == sink->operand[TALLY_VALUE];
  return squares ? TALLY_NORM_SQUARES : TALLY_NONE;
}

/* Where the range of a sink's value is noted, or NULL if the sink cannot join one. Joining moves a
 * sum to another place in the program, and only a load keeps its slot throughout. */
static tally_band_sink **range_of(const tally_axes_thread *thread, const tally_band_sink *sink) {
  const bool joins = sink && !sink->masked && sink->operand[TALLY_VALUE] < thread->plan->nloads;
  return joins ? &thread->ranges[sink->operand[TALLY_VALUE]] : NULL;
}

/* Lets the range of a column take over that column's sums, whose tasks are dropped. */
static void fuse_norms(tally_axes_thread *thread) {
  tally_task_list *program = &thread->program;
  const tally_task *end = program->tasks + program->count;
  for (int32_t k = 0; k < thread->plan->nloads; k++) thread->ranges[k] = NULL;
  for (const tally_task *task = program->tasks; task < end; task++) {
    tally_band_sink *sink = task->sink, **range = range_of(thread, sink);
    if (range && sink->kernels == &thread->kernels->add[TALLY_RANGE][true]) *range = sink;
  }
  program->count = 0;
  for (const tally_task *task = program->tasks; task < end; task++) {
    tally_band_sink *sink = task->sink, **range = range_of(thread, sink);
    const int sum = range && *range ? norm_sum_of(thread->kernels, sink) : TALLY_NONE;
    if (sum == TALLY_NONE || (*range)->sums[sum]) {
      program->tasks[program->count++] = *task;
      continue;
    }
    (*range)->kernels = &thread->kernels->norms;
    (*range)->sums[sum] = tally_band_word(sink->state, TALLY_SUM_PENDING);
  }
}

static tally_band_sink *sink_of_task(const tally_axes_thread *thread, int32_t task) {
  return thread->program.tasks[task].sink;
}

/* Divides the prefetching of each value among the consecutive sinks that read it. */
static void share_prefetching(const tally_axes_thread *thread) {
  for (int32_t first = 0, end = 0, count = thread->program.count; first < count; first = end) {
    const int32_t value = sink_of_task(thread, first)->operand[TALLY_VALUE];
    while (end < count && sink_of_task(thread, end)->operand[TALLY_VALUE] == value) end++;
    for (int32_t t = first; t < end; t++) {
      sink_of_task(thread, t)->share_start = 256 * (t - first) / (end - first);
      sink_of_task(thread, t)->share = 256 / (end - first);
    }
  }
}

/* Notes what the choice of a strategy needs to know about the tasks. */
static void survey_tasks(tally_axes_thread *thread) {
  thread->only_sinks = thread->takes_floats = !thread->call->whole_states;
  thread->goes_along = !thread->call->whole_states && !thread->call->indexed;
  thread->only_sums = true;
  thread->nreaders = 0;
  for (int32_t t = 0; t < thread->program.count; t++) {
    const tally_band_sink *sink = sink_of_task(thread, t);
    thread->only_sinks &= sink != NULL;
    thread->nreaders += !sink || sink->kernels != &thread->kernels->sum_of_uniform;
    if (!sink) continue;
    thread->goes_along &= sink->kernels->of[true][TALLY_FROM_WORDS] != NULL;
    thread->takes_floats &= sink->kernels->of[false][TALLY_FROM_FLOATS] != NULL;
    thread->only_sums &= sink->accumulator->form.primitive == TALLY_ADD && !sink->masked;
  }
}

void tally_bind_bands(tally_axes_thread *thread) {
  tally_bind_program(tally_axes_evaluator(thread), &thread->program,
                     &(tally_sink_binder){thread, bind_bundle, bind_sum_of});
  if (!thread->call->whole_states) fuse_norms(thread);
  survey_tasks(thread);
  if (thread->only_sinks) share_prefetching(thread);
}
