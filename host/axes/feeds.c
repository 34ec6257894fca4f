/* Binds the steps of a plan to the kernels of strips. Operations are a worker's own. */
#include "host/axes/sweeper.h"

/* 0 for a primitive that has no kernel for lanes. */
int64_t tally_strip_words(const tally_form *form) {
  switch (form->primitive) {
  case TALLY_ADD: return form->real ? TALLY_SUM_WORDS : 1;
  case TALLY_ARGMIN:
  case TALLY_ARGMAX: return TALLY_BEST_PAYLOAD + form->nextras;
  case TALLY_PRODUCT:
  case TALLY_RANGE:
  case TALLY_MOMENTS: return tally_form_words(form);
  default: return 0;
  }
}

static const tally_feed_kernels *kernels_for(const tally_axes_kernels *kernels,
                                             const tally_accumulator *accumulator) {
  const tally_form *form = &accumulator->form;
  switch (form->primitive) {
  case TALLY_ADD: return &kernels->add[form->real];
  case TALLY_PRODUCT: return &kernels->product[form->real];
  case TALLY_RANGE: return &kernels->range[form->real];
  case TALLY_MOMENTS: return &kernels->moments[accumulator->operands[TALLY_VALUE] != TALLY_NONE];
  default: return &kernels->position[form->primitive == TALLY_ARGMAX][form->real];
  }
}

/* `slots` are those of its bundle. An operand that it lacks is the worker's ones. */
static tally_feed *add_feed(tally_sweeper *sweeper, int32_t accumulator, const int32_t *slots,
                            int32_t value, const tally_feed_kernels *kernel) {
  tally_feed *feed = &sweeper->feeds[accumulator];
  const int32_t ones = sweeper->worker->edge;
  feed->kernels = kernel ? kernel : kernels_for(sweeper->kernels, feed->accumulator);
  feed->masked = slots[TALLY_MASK] != TALLY_NONE;
  feed->operand[TALLY_MASK] = feed->masked ? slots[TALLY_MASK] : ones;
  feed->operand[TALLY_VALUE] = value == TALLY_NONE ? ones : value;
  feed->operand[TALLY_EXTRAS] = ones;
  feed->extras = slots + TALLY_EXTRAS;
  sweeper->steps[sweeper->nsteps++].feed = feed;
  return feed;
}

static void bind_bundle(tally_sweeper *sweeper, const tally_step *step) {
  const tally_bundle *bundle = &sweeper->plan->bundles[step->source];
  const int32_t *slots = sweeper->plan->program->sink_slots + step->out;
  const int32_t *riders = bundle->riders;
  for (int32_t i = 0; i < bundle->count; i++)
    add_feed(sweeper, bundle->accumulators[i], slots, slots[TALLY_VALUE + i], NULL);
  if (riders[TALLY_RIDER_SUM] != TALLY_NONE)
    add_feed(sweeper, riders[TALLY_RIDER_SUM], slots, slots[TALLY_VALUE], NULL);
  if (riders[TALLY_RIDER_MAGNITUDES] != TALLY_NONE)
    add_feed(sweeper, riders[TALLY_RIDER_MAGNITUDES], slots, slots[TALLY_VALUE],
             &sweeper->kernels->add_of[TALLY_OP_ABS])
        ->magnitudes = true;
}

/* Binds a step and the sum of its values as one feed, if a kernel does both. */
static bool fuse_sum(tally_sweeper *sweeper, const tally_step *inner) {
  const tally_program *program = sweeper->plan->program;
  const tally_step *outer = tally_only_reader(program, inner);
  if (!outer || outer->op != TALLY_OP_SINK || (int)inner->op >= TALLY_NOPS ||
      sweeper->call->whole_states)
    return false;
  const int32_t accumulator = sweeper->plan->bundles[outer->source].accumulators[0];
  const tally_form *form = &sweeper->plan->accumulators[accumulator].form;
  const int32_t *slots = program->sink_slots + outer->out;
  const bool counts = inner->op == TALLY_OP_COPY && inner->arg[0] >= program->nslots &&
                      !form->real && slots[TALLY_MASK] == TALLY_NONE;
  const tally_feed_kernels *kernel =
      counts ? &sweeper->kernels->add_uniform : &sweeper->kernels->add_of[inner->op];
  if (form->primitive != TALLY_ADD || !kernel->of[false][TALLY_WORDS]) return false;
  const bool swap = inner->arg[0] >= program->nslots; /* only the second may be a uniform */
  tally_feed *feed = add_feed(sweeper, accumulator, slots, inner->arg[swap], kernel);
  feed->operand[TALLY_EXTRAS] = inner->arg[!swap];
  feed->uniform = inner->arg[!swap] >= program->nslots;
  return true;
}

/* Its place among the sums of norms, or TALLY_NONE. */
static int norm_sum_of(const tally_axes_kernels *kernels, const tally_feed *feed) {
  if (feed->kernels == &kernels->add[true]) return TALLY_NORM_SUM;
  if (feed->kernels == &kernels->add_of[TALLY_OP_ABS]) return TALLY_NORM_MAGNITUDES;
  const bool squares = feed->kernels == &kernels->add_of[TALLY_OP_MUL] &&
                       feed->operand[TALLY_EXTRAS] == feed->operand[TALLY_VALUE];
  return squares ? TALLY_NORM_SQUARES : TALLY_NONE;
}

/* Only a load keeps its slot for the whole pass, so only its feeds may change places. */
static tally_feed **range_of(const tally_sweeper *sweeper, const tally_feed *feed) {
  const bool joins = feed && !feed->masked && feed->operand[TALLY_VALUE] < sweeper->plan->nloads;
  return joins ? &sweeper->ranges[feed->operand[TALLY_VALUE]] : NULL;
}

/* Lets the range of a column take over its sums. */
static void fuse_norms(tally_sweeper *sweeper) {
  const tally_strip_step *end = sweeper->steps + sweeper->nsteps;
  for (int32_t k = 0; k < sweeper->plan->nloads; k++) sweeper->ranges[k] = NULL;
  for (const tally_strip_step *step = sweeper->steps; step < end; step++) {
    tally_feed **range = range_of(sweeper, step->feed);
    if (range && step->feed->kernels == &sweeper->kernels->range[true]) *range = step->feed;
  }
  sweeper->nsteps = 0;
  for (const tally_strip_step *step = sweeper->steps; step < end; step++) {
    tally_feed **range = range_of(sweeper, step->feed);
    const int sum = range && *range ? norm_sum_of(sweeper->kernels, step->feed) : TALLY_NONE;
    if (sum == TALLY_NONE || (*range)->sums[sum]) {
      sweeper->steps[sweeper->nsteps++] = *step;
      continue;
    }
    (*range)->kernels = &sweeper->kernels->norms;
    (*range)->sums[sum] = tally_strip_word(step->feed->state, TALLY_SUM_PENDING);
  }
}

/* Among each run of feeds with the same value. */
static void share_prefetching(tally_sweeper *sweeper) {
  const tally_strip_step *steps = sweeper->steps;
  for (int32_t first = 0, end = 0; first < sweeper->nsteps; first = end) {
    const int32_t value = steps[first].feed->operand[TALLY_VALUE];
    while (end < sweeper->nsteps && steps[end].feed->operand[TALLY_VALUE] == value) end++;
    for (int32_t s = first; s < end; s++) {
      steps[s].feed->share_start = 256 * (s - first) / (end - first);
      steps[s].feed->share = 256 / (end - first);
    }
  }
}

static void survey_steps(tally_sweeper *sweeper) {
  sweeper->only_feeds = sweeper->takes_floats = !sweeper->call->whole_states;
  sweeper->goes_along = !sweeper->call->whole_states && !sweeper->call->indexed;
  sweeper->only_sums = true;
  for (int32_t s = 0; s < sweeper->nsteps; s++) {
    const tally_feed *feed = sweeper->steps[s].feed;
    sweeper->only_feeds &= feed != NULL;
    sweeper->nreaders += !feed || feed->kernels != &sweeper->kernels->add_uniform;
    if (!feed) continue;
    sweeper->goes_along &= feed->kernels->of[true][TALLY_WORDS] != NULL;
    sweeper->takes_floats &= feed->kernels->of[false][TALLY_FLOATS] != NULL;
    sweeper->only_sums &= feed->accumulator->form.primitive == TALLY_ADD && !feed->masked;
  }
  if (sweeper->only_feeds) share_prefetching(sweeper);
}

void tally_bind_feeds(tally_sweeper *sweeper) {
  const tally_program *program = sweeper->plan->program;
  for (int32_t s = sweeper->plan->nloads; s < program->nsteps; s++) {
    const tally_step *step = &program->steps[s];
    if (step->op == TALLY_OP_SINK) {
      bind_bundle(sweeper, step);
    } else if (fuse_sum(sweeper, step)) {
      s++;
    } else {
      tally_strip_step *bound = &sweeper->steps[sweeper->nsteps++];
      bound->feed = NULL;
      s += tally_bind_operations(sweeper->worker, step, &bound->task) - 1;
    }
  }
  if (!sweeper->call->whole_states) fuse_norms(sweeper);
  survey_steps(sweeper);
}
