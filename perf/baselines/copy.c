/* A device's copy bandwidth. A copy moves each byte twice, so this one copies half the bytes that
 * the case reads and writes: the ratio of the times is then the ratio of the bandwidths. */
#include "harness/setup.h"
#include "harness/trial.h"

#include <stdlib.h>

typedef struct copier {
  bench_trial *trial;
  const bench_peer *peer;
  void *from, *to;
  int64_t words;
} copier;

static int64_t size_of(const copier *self) { return self->words * (int64_t)sizeof(uint64_t); }

/* NOLINTNEXTLINE(readability-non-const-parameter): the contenders share this signature. */
static bench_problem run(void *state, double *answers) {
  (void)answers;
  const copier *self = state;
  return self->peer->copy(self->trial->data.device, self->to, self->from, size_of(self));
}

static void release(void *state) {
  copier *self = state;
  tally_free(self->trial->context, self->from);
  tally_free(self->trial->context, self->to);
}

static bench_problem fill_and_check(copier *self, uint64_t *host) {
  tally_context *context = self->trial->context;
  tally_error *error = &self->trial->error;
  const int64_t bytes = size_of(self);
  /* A stream for each entry, or memory that an earlier one left behind could pass the check. */
  const int stream = self->trial->nentries;
#pragma omp parallel for num_threads(self->trial->data.threads)
  for (int64_t i = 0; i < self->words; i++) host[i] = bench_random_bits(stream, i);
  if (tally_allocate(context, bytes, &self->from, error) ||
      tally_allocate(context, bytes, &self->to, error) ||
      tally_copy_in(context, self->from, host, bytes, error))
    return error->message;
  BENCH_TRY(run(self, NULL));
  if (tally_copy_out(context, host, self->to, bytes, error)) return error->message;
  for (int64_t i = 0; i < self->words; i++)
    if (host[i] != bench_random_bits(stream, i)) return "the copy differs from its source";
  return NULL;
}

static void enter_copy(bench_trial *trial, const bench_peer *peer) {
  copier *self = bench_scratch(trial, sizeof *self);
  *self = (copier){.trial = trial, .peer = peer, .words = (trial->bytes + 15) / 16};
  bench_entry *entry = bench_trial_enter(
      trial, &(bench_entry){"copy", peer->name, run, self, release, .no_answers = true});
  if (!entry) return;
  uint64_t *host = malloc((size_t)size_of(self));
  const bench_problem problem = host ? fill_and_check(self, host) : "out of memory";
  free(host);
  if (problem) bench_trial_disqualify(trial, entry, problem);
}

void bench_enter_copies(bench_trial *trial) {
  for (int i = 0; i < trial->settings.peers->count; i++)
    if (trial->settings.peers->list[i]->copy) enter_copy(trial, trial->settings.peers->list[i]);
}
