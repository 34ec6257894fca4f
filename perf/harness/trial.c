/* Sets up a trial: the context, the data, and the contenders that its case calls for. */
#include "harness/trial.h"

#include "harness/machine.h"
#include "harness/setup.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void release(const bench_entry *entry) {
  if (entry->release && entry->state) entry->release(entry->state);
}

void bench_trial_withdraw(bench_trial *trial, bench_entry *rival) {
  release(rival);
  bench_entry *last = &trial->entries[--trial->nentries];
  memmove(rival, rival + 1, (size_t)(last - rival) * sizeof *rival);
  memset(last, 0, sizeof *last);
}

void bench_trial_disqualify(bench_trial *trial, bench_entry *rival, bench_problem problem) {
  if (trial->ndisqualified < BENCH_MAX_ENTRIES) {
    const int next = trial->ndisqualified++;
    trial->disqualified[next].name = rival->name;
    snprintf(trial->disqualified[next].problem, sizeof trial->disqualified->problem, "%s", problem);
  }
  bench_trial_withdraw(trial, rival);
}

static bool starts_with_word(const char *name, const char *word, size_t length) {
  return strncmp(name, word, length) == 0 && (!name[length] || name[length] == '-');
}

bool bench_is_named(const char *name, const char *family) {
  return starts_with_word(name, family, strlen(family));
}

static bool is_listed(const char *name, const char *list) {
  for (const char *word = list; word && *word; word += *word == ',') {
    const size_t length = strcspn(word, ",");
    if (starts_with_word(name, word, length)) return true;
    word += length;
  }
  return false;
}

bool bench_trial_wants(const bench_trial *trial, const char *name) {
  return (!trial->settings.only || is_listed(name, trial->settings.only)) &&
         !is_listed(name, trial->settings.without);
}

bench_entry *bench_trial_enter(bench_trial *trial, const bench_entry *entry) {
  if (trial->nentries && !bench_trial_wants(trial, entry->name)) return NULL;
  if (trial->nentries == BENCH_MAX_ENTRIES) bench_fail(trial, "too many contenders");
  bench_entry *entered = &trial->entries[trial->nentries++];
  *entered = *entry;
  entered->best = INFINITY;
  if (entry->outputs) /* the caller's list may be a temporary */
    entered->outputs = (bench_array *const *)bench_keep(trial, (const void *)entry->outputs,
                                                        (bench_length(entry->outputs) + 1) *
                                                            (int64_t)sizeof(void *));
  return entered;
}

static void enter_peer(bench_trial *trial, const bench_contender *peer) {
  bench_entry *entry = bench_trial_enter(trial, &(bench_entry){peer->name, peer->variant, peer->run,
                                                               peer->prepare ? NULL : &trial->data,
                                                               peer->release, peer->digest});
  const bench_problem problem =
      entry && peer->prepare ? peer->prepare(&trial->data, &entry->state) : NULL;
  if (problem) bench_trial_disqualify(trial, entry, problem);
}

static void enter_peers(bench_trial *trial, const char *workload) {
  for (int p = 0; p < trial->settings.peers->count; p++) {
    const bench_peer *peer = trial->settings.peers->list[p];
    for (int i = 0; i < peer->ncontenders; i++)
      if (strcmp(peer->contenders[i].workload, workload) == 0)
        enter_peer(trial, &peer->contenders[i]);
  }
}

static void enter_floor_and_peers(bench_trial *trial) {
  const bench_workload *workload = trial->spec->workload;
  if (trial->spec->placement == BENCH_DEVICE) {
    bench_enter_copies(trial);
  } else {
    bench_enter_floor(trial);
    if (workload->fused)
      bench_trial_enter(trial, &(bench_entry){"fused", NULL, workload->fused, &trial->data});
  }
  enter_peers(trial, workload->name);
}

static void start_workload(bench_trial *trial) {
  const bench_rivals rivals = trial->spec->rivals;
  bench_data_create(trial);
  if (rivals == BENCH_NOBODY) return;
  bench_enter_tally(trial, (bench_tally_use){"tally", trial->data.threads});
  if (rivals == BENCH_FLOOR_AND_PEERS) enter_floor_and_peers(trial);
  if (rivals == BENCH_EMPTY_REGION) bench_enter_empty_region(trial);
  if (rivals == BENCH_ONE_THREAD) bench_enter_tally(trial, (bench_tally_use){"one-thread", 1});
  if (rivals == BENCH_PORTABLE)
    bench_enter_tally(trial,
                      (bench_tally_use){"portable", trial->data.threads, .strategy = "portable"});
}

static void start(bench_trial *trial) {
  const bench_case *spec = trial->spec;
  const char *device_number = strchr(trial->settings.target, ':');
  trial->data = (bench_data){.elements = bench_elements(spec->shape),
                             .threads = trial->settings.threads,
                             .device = device_number ? (int)strtol(device_number + 1, NULL, 10) : 0,
                             .arrays = trial->arrays,
                             .keys = spec->keys,
                             .option = spec->option};
  trial->context = bench_new_context(trial, trial->settings.threads, NULL);
  trial->bytes = -1;
  if (spec->workload) start_workload(trial);
  if (spec->setup) spec->setup(trial, spec);
  if (!trial->nentries) bench_fail(trial, "the case entered no contender");
  if (trial->bytes < 0) {
    trial->bytes = 0;
    for (int i = 0; i < trial->data.narrays; i++)
      trial->bytes += bench_used_bytes(&trial->arrays[i]);
  }
  bench_upload_inputs(trial);
  if (spec->peers) enter_peers(trial, spec->peers);
  if (spec->placement != BENCH_DEVICE) bench_enter_yardsticks(trial);
}

bench_trial *bench_trial_create(const bench_case *spec, bench_settings settings) {
  bench_case sized = *spec;
  for (bool shrunk = false;; shrunk = true) {
    bench_trial *trial = calloc(1, sizeof *trial);
    if (!trial) {
      fputs("tally-bench: out of memory\n", stderr);
      exit(EXIT_FAILURE);
    }
    trial->sized = sized;
    trial->spec = &trial->sized;
    trial->settings = settings;
    trial->shrunk = shrunk;
    bench_forget_peak_memory();
    trial->problem = bench_guarded(trial, start);
    if (!trial->problem) trial->problem = bench_check(trial);
    if (!trial->too_large || !bench_halve(&sized)) return trial;
    bench_trial_destroy(trial);
  }
}

void bench_trial_destroy(bench_trial *trial) {
  if (!trial) return;
  for (int i = trial->nentries - 1; i >= 0; i--) release(&trial->entries[i]);
  bench_arrays_destroy(trial);
  bench_data_destroy(trial);
  bench_release_owned(trial);
  free(trial);
}
