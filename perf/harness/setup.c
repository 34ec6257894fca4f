/* Runs a case's setup, and keeps what it makes until the trial ends. */
#include "harness/setup.h"

#include "harness/trial.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct bench_possession {
  struct bench_possession *next;
  void *object;
  void (*destroy)(void *object);
} bench_possession;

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

void bench_try(bench_trial *trial, bench_problem problem) {
  if (problem) bench_fail(trial, problem);
}

void bench_reserve(bench_trial *trial, int64_t bytes) {
  bench_try(trial, bench_trial_reserve(trial, bytes));
}

void bench_count(bench_trial *trial, int64_t elements, int64_t bytes) {
  trial->data.elements = elements;
  trial->bytes = bytes;
}

void bench_must(bench_trial *trial, tally_status status) {
  if (status) bench_fail(trial, trial->error.message);
}

tally_error *bench_error(bench_trial *trial) { return &trial->error; }
tally_context *bench_context(const bench_trial *trial) { return trial->context; }
int bench_threads(const bench_trial *trial) { return trial->data.threads; }

tally_memory bench_memory(const bench_trial *trial) {
  return trial->spec->placement == BENCH_DEVICE ? TALLY_DEVICE : TALLY_HOST;
}

void *bench_own(bench_trial *trial, void *object, void (*destroy)(void *object)) {
  bench_possession *possession = object ? malloc(sizeof *possession) : NULL;
  if (!possession) {
    if (object) destroy(object);
    bench_fail(trial, "out of memory");
  }
  *possession = (bench_possession){trial->possessions, object, destroy};
  trial->possessions = possession;
  return object;
}

void bench_release_possessions(bench_trial *trial) {
  while (trial->possessions) {
    bench_possession *possession = trial->possessions;
    trial->possessions = possession->next;
    possession->destroy(possession->object);
    free(possession);
  }
}

static void destroy_context(void *context) { tally_context_destroy(context); }

tally_context *bench_new_context(bench_trial *trial, int threads) {
  const tally_context_options options = {.threads = threads};
  tally_context *context;
  bench_must(trial, tally_context_create(trial->terms.target, &options, &context, &trial->error));
  return bench_own(trial, context, destroy_context);
}

tally_statistics bench_statistics(const bench_trial *trial) {
  tally_statistics all = {0}, one;
  for (const bench_possession *owned = trial->possessions; owned; owned = owned->next) {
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

bench_entry *bench_setup_entry(bench_trial *trial, const char *name, const char *variant,
                               bench_array *const *outputs) {
  if (trial->nentries && !bench_trial_wants(trial, name)) return NULL;
  if (outputs)
    outputs = (bench_array *const *)bench_keep(
        trial, (const void *)outputs, (bench_length(outputs) + 1) * (int64_t)sizeof(void *));
  bench_entry *entry = bench_trial_enter(trial, name, variant);
  if (!entry) bench_fail(trial, "too many contenders");
  entry->outputs = outputs;
  return entry;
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
  bench_entry *entry = bench_setup_entry(trial, call.name, call.variant, call.outputs);
  if (!entry) return;
  const caller self = {call, trial};
  entry->state = BENCH_KEEP(trial, self);
  entry->run = run_call;
  entry->tolerance = call.tolerance;
}
