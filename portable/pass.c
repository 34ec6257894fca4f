/* Shares a plan's accumulators out among passes, since the kernel's state has a fixed size.
 *
 * Moments and positions may have any number of extras. Their states are a header, then the words of
 * each extra, then those of each pair, and an extra's words do not depend on the other extras. So
 * such an accumulator is reduced in parts: one for each pair, or without pairs for each extra. */
#include "portable/pass.h"

#include "base/error.h"

#include <string.h>

static bool is_split(const tally_accumulator *accumulator) {
  return accumulator->form.nextras > TALLY_PART_EXTRAS;
}

/* Pair c of moments is (c, c), so their pairs cover all their extras. */
static int32_t count_parts(const tally_accumulator *accumulator) {
  const tally_form *form = &accumulator->form;
  return is_split(accumulator) ? (int32_t)tally_max(form->nextras, form->npairs) : 1;
}

static tally_pair extras_of_part(const tally_accumulator *accumulator, int32_t number) {
  return accumulator->form.npairs ? accumulator->pairs[number] : (tally_pair){number, number};
}

static tally_portable_part make_part(const tally_plan *plan, int32_t a, int32_t number) {
  const tally_accumulator *accumulator = &plan->accumulators[a];
  tally_portable_part part = {.form = accumulator->form, .accumulator = a, .number = number};
  const int32_t *operands = accumulator->operands;
  if (!is_split(accumulator)) {
    for (int32_t i = 0; i < TALLY_EXTRAS + part.form.nextras; i++) part.operands[i] = operands[i];
    for (int32_t p = 0; p < part.form.npairs; p++) part.pairs[p] = accumulator->pairs[p];
    return part;
  }
  const tally_pair extras = extras_of_part(accumulator, number);
  part.form.nextras = TALLY_PART_EXTRAS;
  part.form.npairs = part.form.npairs > 0;
  part.pairs[0] = (tally_pair){0, 1};
  part.operands[TALLY_MASK] = operands[TALLY_MASK];
  part.operands[TALLY_VALUE] = operands[TALLY_VALUE];
  part.operands[TALLY_EXTRAS] = operands[TALLY_EXTRAS + extras.a];
  part.operands[TALLY_EXTRAS + 1] = operands[TALLY_EXTRAS + extras.b];
  return part;
}

/* The words of a state that come before those of further extras or pairs. */
static int words_up_to(tally_form form, int32_t nextras, int32_t npairs) {
  form.nextras = nextras;
  form.npairs = npairs;
  return tally_form_words(&form);
}

static void copy_words(tally_word *to, const tally_word *from, int count) {
  memcpy(to, from, count * sizeof *to);
}

/* Copies a part's state to its place in the job's. */
static void collect_part(const tally_job *job, const tally_portable_part *part,
                         const tally_word *from) {
  const tally_accumulator *accumulator = &job->plan->accumulators[part->accumulator];
  const tally_form form = accumulator->form;
  tally_word *to = job->state + accumulator->offset;
  if (!is_split(accumulator)) {
    copy_words(to, from, tally_form_words(&form));
    return;
  }
  const int header = words_up_to(form, 0, 0);
  const int both_extras = words_up_to(form, TALLY_PART_EXTRAS, 0);
  copy_words(to, from, header);
  copy_words(to + words_up_to(form, extras_of_part(accumulator, part->number).a, 0), from + header,
             words_up_to(form, 1, 0) - header);
  if (form.npairs)
    copy_words(to + words_up_to(form, form.nextras, part->number), from + both_extras,
               tally_form_words(&part->form) - both_extras);
}

/* Returns false if the pass has no room for the part. */
static bool add_part(tally_portable_pass *pass, tally_portable_part part) {
  if (pass->nparts) {
    const tally_portable_part *last = &pass->parts[pass->nparts - 1];
    part.offset = last->offset + tally_form_words(&last->form);
  }
  const int end = part.offset + tally_form_words(&part.form);
  if (pass->nparts == TALLY_PORTABLE_PARTS || end > TALLY_PORTABLE_WORDS) return false;
  for (int w = part.offset; w < end; w++) pass->empty_state[w] = tally_form_identity(&part.form);
  pass->parts[pass->nparts++] = part;
  return true;
}

/* Leaves the pass without parts. */
static tally_status run_pass(const tally_job *job, tally_portable_pass *pass,
                             tally_portable_runner runner, tally_error *error) {
  assert(pass->nparts > 0); /* every primitive's parts fit an empty pass */
  tally_word state[TALLY_PORTABLE_WORDS];
  TALLY_TRY(runner.run(runner.self, pass, state, error));
  for (int32_t p = 0; p < pass->nparts; p++)
    collect_part(job, &pass->parts[p], state + pass->parts[p].offset);
  pass->nparts = 0;
  return TALLY_OK;
}

tally_portable_pass tally_portable_start(const tally_job *job) {
  const tally_plan *plan = job->plan;
  return (tally_portable_pass){.blocks = *job->blocks,
                               .inputs = plan->inputs,
                               .nodes = plan->nodes,
                               .call_values = job->values,
                               .nnodes = plan->first[TALLY_PER_RESULT],
                               .ncall_values = plan->first[TALLY_PER_BLOCK]};
}

tally_status tally_portable_reduce(const tally_job *job, tally_portable_pass *pass,
                                   tally_portable_runner runner, tally_error *error) {
  const tally_plan *plan = job->plan;
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    if (runner.skips && runner.skips(&plan->accumulators[a].form)) continue;
    for (int32_t p = 0; p < count_parts(&plan->accumulators[a]); p++)
      while (!add_part(pass, make_part(plan, a, p))) TALLY_TRY(run_pass(job, pass, runner, error));
  }
  return pass->nparts ? run_pass(job, pass, runner, error) : TALLY_OK;
}
