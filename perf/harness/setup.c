/* Runs a case's setup, and keeps what it makes until the trial ends. */
#include "harness/setup.h"

#include "harness/trial.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct bench_owned {
  struct bench_owned *next;
  void *object;
  void (*destroy)(void *object);
} bench_owned;

bench_problem bench_guarded(bench_trial *trial, void (*code)(bench_trial *trial)) {
  if (setjmp(trial->failure)) return trial->error.message;
  code(trial);
  return NULL;
}

void bench_fail(bench_trial *trial, bench_problem problem) {
  if (problem != trial->error.message)
    snprintf(trial->error.message, sizeof trial->error.message, "%s", problem);
  longjmp(trial->failure, 1);
}

void bench_skip(bench_trial *trial, const char *reason) {
  trial->skipped = true;
  bench_fail(trial, reason);
}

void bench_reserve(bench_trial *trial, int64_t bytes) {
  trial->data_bytes += bytes;
  trial->too_large = trial->data_bytes > trial->settings.memory_limit;
  if (trial->too_large) bench_skip(trial, "it cannot be made to fit the memory limit");
}

void bench_count(bench_trial *trial, int64_t elements, int64_t bytes) {
  trial->data.elements = elements;
  trial->bytes = bytes;
}

void bench_must(bench_trial *trial, tally_status status) {
  if (status) bench_fail(trial, trial->error.message);
}

tally_error *bench_error(bench_trial *trial) { return &trial->error; }
int bench_threads(const bench_trial *trial) { return trial->data.threads; }

tally_memory bench_memory(const bench_trial *trial) {
  return trial->spec->placement == BENCH_DEVICE ? TALLY_DEVICE : TALLY_HOST;
}

void *bench_own(bench_trial *trial, void *object, void (*destroy)(void *object)) {
  bench_owned *owned = object ? malloc(sizeof *owned) : NULL;
  if (!owned) {
    if (object) destroy(object);
    bench_fail(trial, "out of memory");
  }
  *owned = (bench_owned){trial->owned, object, destroy};
  trial->owned = owned;
  return object;
}

void bench_release_owned(bench_trial *trial) {
  while (trial->owned) {
    bench_owned *owned = trial->owned;
    trial->owned = owned->next;
    owned->destroy(owned->object);
    free(owned);
  }
}

static void destroy_context(void *context) { tally_context_destroy(context); }

static void set_strategy(const char *strategy) {
  if (strategy)
    setenv("TALLY_STRATEGY", strategy, 1);
  else
    unsetenv("TALLY_STRATEGY");
}

tally_context *bench_new_context(bench_trial *trial, int threads, const char *strategy) {
  const tally_context_options options = {.threads = threads};
  const char *users = getenv("TALLY_STRATEGY");
  if (users) users = bench_format(trial, "%s", users);
  if (strategy) set_strategy(strategy);
  tally_context *context;
  const tally_status status =
      tally_context_create(trial->settings.target, &options, &context, &trial->error);
  if (strategy) set_strategy(users);
  bench_must(trial, status);
  return bench_own(trial, context, destroy_context);
}

tally_statistics bench_statistics(const bench_trial *trial) {
  tally_statistics all = {0}, one;
  for (const bench_owned *owned = trial->owned; owned; owned = owned->next) {
    if (owned->destroy != destroy_context || tally_context_statistics(owned->object, &one, NULL))
      continue;
    all.allocations += one.allocations;
    all.workspace_bytes += one.workspace_bytes;
  }
  return all;
}

void *bench_scratch(bench_trial *trial, int64_t bytes) {
  return bench_own(trial, calloc(1, bytes ? (size_t)bytes : 1), free);
}

void *bench_keep(bench_trial *trial, const void *value, int64_t bytes) {
  return memcpy(bench_scratch(trial, bytes), value, (size_t)bytes);
}

const char *bench_format(bench_trial *trial, const char *format, ...) {
  char *text;
  va_list arguments;
  va_start(arguments, format);
  if (vasprintf(&text, format, arguments) < 0) text = NULL;
  va_end(arguments);
  return bench_own(trial, text, free);
}

typedef struct caller {
  bench_call call;
  bench_trial *trial;
} caller;

/* NOLINTNEXTLINE(readability-non-const-parameter): the contenders share this signature. */
static bench_problem run_call(void *state, double *answers) {
  (void)answers;
  const caller *self = state;
  tally_error *error = &self->trial->error;
  return self->call.run(self->trial->context, self->call.state, error) ? error->message : NULL;
}

void bench_enter(bench_trial *trial, bench_call call) {
  const caller self = {call, trial};
  bench_trial_enter(trial,
                    &(bench_entry){call.name, call.variant, run_call, BENCH_KEEP(trial, self),
                                   .outputs = call.outputs, .tolerance = call.tolerance});
}
