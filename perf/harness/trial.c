/* Sets up a trial: the context, the data, and the contenders that its case calls for. */
#include "harness/trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void release(const bench_entry *entry) {
  if (entry->release && entry->state) entry->release(entry->state);
}

void bench_trial_disqualify(bench_trial *trial, bench_entry *rival, bench_problem problem) {
  printf("\n%s: %s FAILED: %s\n", trial->spec->name, rival->name, problem);
  release(rival);
  bench_entry *last = &trial->entries[--trial->nentries];
  memmove(rival, rival + 1, (size_t)(last - rival) * sizeof *rival);
  memset(last, 0, sizeof *last);
  trial->disqualified++;
}

bool bench_trial_wants(const bench_trial *trial, const char *name) {
  if (!trial->only) return true;
  for (const char *word = trial->only; *word; word += *word == ',') {
    const size_t length = strcspn(word, ",");
    if (length == strlen(name) && strncmp(word, name, length) == 0) return true;
    word += length;
  }
  return false;
}

bench_entry *bench_trial_enter(bench_trial *trial, const char *name, const char *variant) {
  if (trial->nentries == BENCH_MAX_ENTRIES) return NULL;
  bench_entry *entry = &trial->entries[trial->nentries++];
  entry->name = name;
  entry->variant = variant;
  return entry;
}

bench_problem bench_enter_contender(bench_trial *trial, const bench_contender *contender) {
  if (!bench_trial_wants(trial, contender->name)) return NULL;
  bench_entry *entry = bench_trial_enter(trial, contender->name, contender->variant);
  if (!entry) return "too many contenders";
  entry->run = contender->run;
  entry->release = contender->release;
  entry->digest = contender->digest;
  if (!contender->prepare) {
    entry->state = &trial->data;
    return NULL;
  }
  const bench_problem problem = contender->prepare(&trial->data, &entry->state);
  if (problem) bench_trial_disqualify(trial, entry, problem);
  return NULL;
}

static bench_problem enter_peers(bench_trial *trial, const char *workload) {
  for (int p = 0; p < trial->peers->count; p++) {
    const bench_peer *peer = trial->peers->list[p];
    for (int i = 0; i < peer->ncontenders; i++)
      if (strcmp(peer->contenders[i].workload, workload) == 0)
        BENCH_TRY(bench_enter_contender(trial, &peer->contenders[i]));
  }
  return NULL;
}

static bench_problem enter_floor_and_peers(bench_trial *trial) {
  if (trial->spec->placement == BENCH_DEVICE) {
    BENCH_TRY(bench_enter_copies(trial));
  } else {
    const bench_contender fused = {.name = "fused", .run = trial->spec->workload->fused};
    if (bench_trial_wants(trial, "floor")) BENCH_TRY(bench_enter_floor(trial));
    if (fused.run) BENCH_TRY(bench_enter_contender(trial, &fused));
  }
  return enter_peers(trial, trial->spec->workload->name);
}

static bench_problem start_workload(bench_trial *trial, int threads) {
  const bench_workload *workload = trial->spec->workload;
  const tally_plan_options plain = {0};
  BENCH_TRY(bench_data_create(trial));
  BENCH_TRY(workload->enter ? workload->enter(trial)
                            : bench_enter_tally(trial, "tally", threads, plain));
  switch (trial->spec->rivals) {
  case BENCH_FLOOR_AND_PEERS: return enter_floor_and_peers(trial);
  case BENCH_OWN_RIVALS: return NULL;
  case BENCH_OWN_RIVALS_AND_PEERS: return threads == 1 ? enter_peers(trial, workload->name) : NULL;
  case BENCH_EMPTY_REGION:
    return bench_trial_wants(trial, "empty-region") ? bench_enter_empty_region(trial) : NULL;
  case BENCH_ONE_THREAD:
    return bench_trial_wants(trial, "one-thread") ? bench_enter_tally(trial, "one-thread", 1, plain)
                                                  : NULL;
  }
  return NULL;
}

bench_problem bench_trial_start(bench_trial *trial, int threads, const bench_peers *peers) {
  const bench_case *spec = trial->spec;
  const char *device_number = strchr(trial->target, ':');
  trial->peers = peers;
  trial->data = (bench_data){.elements = bench_elements(spec->shape),
                             .threads = threads,
                             .device = device_number ? (int)strtol(device_number + 1, NULL, 10) : 0,
                             .arrays = trial->arrays,
                             .keys = spec->keys,
                             .option = spec->option};
  const tally_context_options options = {.threads = threads};
  if (tally_context_create(trial->target, &options, &trial->context, &trial->error))
    return trial->error.message;
  if (spec->workload) BENCH_TRY(start_workload(trial, threads));
  if (spec->setup) BENCH_TRY(bench_run_setup(trial));
  return spec->peers ? enter_peers(trial, spec->peers) : NULL;
}

void bench_trial_end(bench_trial *trial) {
  for (int i = trial->nentries - 1; i >= 0; i--) release(&trial->entries[i]);
  bench_release_possessions(trial);
  bench_arrays_destroy(trial);
  bench_data_destroy(trial);
  tally_context_destroy(trial->context);
}
