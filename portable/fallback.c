/* The portable kernel on the host. The core's compiler builds this, so it needs no LLVM. */
#include "portable/kernel.h"

/* Each thread's values fill whole cache lines. */
static int32_t thread_words(const tally_plan *plan) {
  enum { LINE_WORDS = 8 };
  return (int32_t)tally_ceil_div(tally_portable_thread_words(plan), LINE_WORDS) * LINE_WORDS;
}

static tally_status run(void *self, const tally_portable_pass *pass, tally_word *state,
                        tally_error *error) {
  (void)error;
  int32_t *passes = self;
  ++*passes;
  reduce_portably(pass, NULL, 0, state);
  return TALLY_OK;
}

int64_t tally_portable_scratch_bytes(const tally_plan *plan, int32_t threads) {
  return (int64_t)threads * thread_words(plan) * (int64_t)sizeof(tally_word);
}

int32_t tally_portable_reduce_on_host(const tally_job *job, int32_t threads, void *scratch) {
  tally_portable_pass pass = tally_portable_start(job);
  pass.teams = 1;
  pass.threads = threads;
  pass.scratch = scratch;
  pass.thread_pitch = thread_words(job->plan);
  pass.node_pitch = 1;
  int32_t passes = 0;
  (void)tally_portable_reduce(job, &pass, (tally_portable_runner){NULL, run, &passes}, NULL);
  return passes;
}
