/* tally-bench: picks the cases, and runs each as trials. README.md explains the method. */
#include "harness/options.h"
#include "harness/report.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct suite {
  bench_options options;
  tally_context *context; /* keeps the target's runtime loaded, and the strings of `info` alive */
  tally_context_info info;
  bool on_device;
  bench_peers peers;
  bench_report report;
  int failures;
} suite;

static void run_trial(suite *self, const bench_case *spec, int threads) {
  bench_trial *trial = calloc(1, sizeof *trial);
  bench_problem problem = "out of memory";
  if (trial) {
    trial->spec = spec;
    trial->target = self->info.target;
    trial->only = self->options.only;
    problem = bench_trial_start(trial, threads, &self->peers);
  }
  if (!problem) problem = bench_check(trial);
  if (!problem) problem = bench_measure_all(trial, self->options.seconds);
  if (problem) {
    printf("\n%s: FAILED with --threads %d: %s\n", spec->name, threads, problem);
  } else {
    bench_report_trial(&self->report, trial);
  }
  if (problem || trial->disqualified) self->failures++;
  fflush(stdout);
  if (trial) bench_trial_end(trial);
  free(trial);
}

static void run_case(suite *self, bench_case spec) {
  const bench_options *options = &self->options;
  if (options->tiny) bench_make_tiny(&spec);
  if (self->on_device) {
    run_trial(self, &spec, self->info.threads);
  } else if (spec.rivals != BENCH_ONE_THREAD) {
    for (int i = 0; i < options->nthreads; i++) run_trial(self, &spec, options->threads[i]);
  } else if (self->info.threads > 1) {
    run_trial(self, &spec, 2);
  } else {
    printf("\n%s: skipped, because only one thread is available\n", spec.name);
  }
}

static void list_case(suite *self, bench_case spec) {
  (void)self;
  puts(spec.name);
}

static bool matches(const char *name, char *const *patterns, int count) {
  for (int i = 0; i < count; i++) {
    char anywhere[256];
    snprintf(anywhere, sizeof anywhere, "*%s*", patterns[i]);
    if (fnmatch(anywhere, name, 0) == 0) return true;
  }
  return count == 0;
}

/* Counts the target's cases that match, each size of a sweep as one, and visits them if asked. */
static int for_each_case(suite *self, char *const *patterns, int npatterns,
                         void (*visit)(suite *, bench_case)) {
  int count = 0, ncases;
  const bench_case *cases = bench_cases(&ncases);
  for (int i = 0; i < ncases; i++) {
    const bench_case spec = bench_case_on(cases[i], self->on_device);
    if (!spec.name || !matches(spec.name, patterns, npatterns)) continue;
    if (visit) visit(self, spec);
    count++;
  }
  return count;
}

static bool patterns_are_known(suite *self) {
  for (int i = 0; i < self->options.npatterns; i++) {
    if (for_each_case(self, &self->options.patterns[i], 1, NULL)) continue;
    fprintf(stderr, "tally-bench: no case for target %s matches `%s`; see --list\n",
            self->options.target, self->options.patterns[i]);
    return false;
  }
  return true;
}

static void load_peer(suite *self, const char *name) {
  const bench_problem problem = bench_peers_load_named(&self->peers, name);
  if (problem)
    printf("Peer %s is absent: %s\n", name, problem);
  else
    printf("Peer %s: %s\n", name, self->peers.list[self->peers.count - 1]->name);
}

/* Replaces "all", and drops repeats. */
static void settle_threads(bench_options *options, int all) {
  int kept = 0;
  for (int i = 0; i < options->nthreads; i++) {
    const int threads = options->threads[i] == BENCH_ALL_THREADS ? all : options->threads[i];
    bool repeated = false;
    for (int j = 0; j < kept; j++) repeated |= options->threads[j] == threads;
    if (!repeated) options->threads[kept++] = threads;
  }
  options->nthreads = kept;
}

static bench_problem open_target(suite *self, tally_error *error) {
  /* AMReX may bring a newer libstdc++ than the system's, which hwloc's plugins would load. */
  if (!self->on_device) load_peer(self, "amrex");
  if (tally_context_create(self->options.target, NULL, &self->context, error) ||
      tally_context_describe(self->context, &self->info, error))
    return error->message;
  if (self->on_device != (strcmp(self->info.target, "cpu") != 0))
    return "--target takes cpu, gpu, gpu:N or emu, so that the cases are known in advance";

  const bool emulated = strcmp(self->info.target, "emu") == 0;
  if (!self->on_device) load_peer(self, "scipy");
  if (self->on_device) load_peer(self, emulated ? "*-emu" : "*-gpu");
  if (self->on_device && !emulated) load_peer(self, "cub*");
  if (self->options.peer) BENCH_TRY(bench_peers_load(&self->peers, self->options.peer));
  settle_threads(&self->options, self->info.threads);

  printf("Tally %s on %s (%s), with %s\n", tally_version(), self->info.target,
         self->on_device ? self->info.device : self->info.isa, BENCH_BUILD);
  if (emulated) puts("emu runs the GPU's kernels on the CPU: these are not GPU figures.");
  if (self->options.tiny) puts("Tiny sizes check results: these times mean nothing.");
  self->report.judge = !emulated && !self->options.tiny;
  return NULL;
}

int main(int argc, char **argv) {
  suite self = {.options = bench_options_parse(argc, argv)};
  const bench_options *options = &self.options;
  self.on_device = strcmp(options->target, "cpu") != 0;
  if (!patterns_are_known(&self)) return BENCH_EXIT_USAGE;
  if (options->list) {
    for_each_case(&self, options->patterns, options->npatterns, list_case);
    return EXIT_SUCCESS;
  }

  tally_error error;
  const bench_problem problem = open_target(&self, &error);
  if (problem) {
    fprintf(stderr, "tally-bench: %s\n", problem);
  } else {
    bench_report_heading();
    for_each_case(&self, options->patterns, options->npatterns, run_case);
    bench_report_score(&self.report);
    if (self.failures) printf("\nFailed trials: %d\n", self.failures);
  }
  tally_context_destroy(self.context);
  return problem || self.failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
