/* tally-bench: runs the chosen cases as trials, or hands over to a tool. See docs/benchmarks.md. */
#include "cases/latency.h"
#include "harness/counts.h"
#include "harness/machine.h"
#include "harness/process.h"
#include "harness/python.h"
#include "harness/report.h"
#include "harness/results.h"
#include "harness/schedule.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* No trial of a quick run starts later than this, and none takes long. */
static const double QUICK_SECONDS = 55;

typedef struct suite {
  bench_options options;
  double start;
  tally_context *context; /* keeps the target's runtime loaded, and the strings of `info` alive */
  tally_context_info info;
  bench_peers peers;
  bench_report report;
  bench_results results;
  bench_mean mean;
} suite;

static bool on_device(const bench_options *options) { return strcmp(options->target, "cpu") != 0; }

/* Counts the chosen cases, and lists them if given a file. */
static int list_cases(const bench_options *options, FILE *file) {
  int count = 0, ncases;
  const bench_case *cases = bench_cases(&ncases);
  for (int i = 0; i < ncases; i++) {
    const bench_case spec = bench_case_on(cases[i], on_device(options));
    if (!bench_is_chosen(options, &spec)) continue;
    if (file) fprintf(file, "%s\n", spec.name);
    count++;
  }
  return count;
}

static bool patterns_are_known(const bench_options *options) {
  for (int i = 0; i < options->npatterns; i++) {
    bench_options one = *options;
    one.patterns = &options->patterns[i];
    one.npatterns = 1;
    if (list_cases(&one, NULL)) continue;
    fprintf(stderr, "tally-bench: no case %sfor target %s matches `%s`; see --list\n",
            options->goals ? "with goals " : "", options->target, options->patterns[i]);
    return false;
  }
  return true;
}

static void load_peers(suite *self, const char *name, const char *pattern) {
  if (self->options.serve) return;
  const int first = self->peers.count;
  const bench_problem problem = bench_peers_load_named(&self->peers, pattern);
  for (int i = first; i < self->peers.count; i++)
    printf("Peer %s: %s\n", name, self->peers.list[i]->name);
  if (problem) printf("Peer %s is absent: %s\n", name, problem);
}

static bench_problem open_target(suite *self, tally_error *error) {
  const bool device = on_device(&self->options);
  /* AMReX may bring a newer libstdc++ than the system's, which hwloc's plugins would load. */
  if (!device) load_peers(self, "amrex", "amrex");
  if (tally_context_create(self->options.target, NULL, &self->context, error) ||
      tally_context_describe(self->context, &self->info, error))
    return error->message;
  if (device != (strcmp(self->info.target, "cpu") != 0))
    return "--target takes cpu, gpu, gpu:N or emu, so that the cases are known in advance";

  const bool emulated = strcmp(self->info.target, "emu") == 0;
  const bool simulated = device && !emulated && bench_is_simulated();
  if (simulated && !self->options.check)
    return "the simulated GPU has no times: use --count or --check";
  if (self->options.count && !simulated)
    return "--count needs the simulated GPU: run scripts/count";
  if (device && !simulated) load_peers(self, "clause", emulated ? "clause*-emu" : "clause*-gpu");
  if (device && !emulated && !simulated) load_peers(self, "cub", "cub*");
  if (self->options.peer) BENCH_TRY(bench_peers_load(&self->peers, self->options.peer));

  printf("Tally %s (%s) on %s (%s), built by " BENCH_COMPILER " with " BENCH_BASELINES
         " baselines\n",
         tally_version(), bench_commit, self->info.target,
         device ? self->info.device : self->info.isa);
  if (emulated) puts("emu runs the GPU's kernels on the CPU: these are not GPU figures.");
  if (self->options.count)
    bench_counts_start();
  else if (self->options.tiny)
    puts("Tiny sizes check results: these times mean nothing.");
  else if (self->options.quick)
    puts("A quick run cuts most cases down to a size that fits a cache.");
  return NULL;
}

/* The table shows the progress too, unless it goes to a file. */
static void show_progress(const suite *self, const char *name) {
  if (!isatty(STDERR_FILENO)) return;
  fputs("\r\033[K", stderr);
  if (name)
    fprintf(stderr, "[%d/%d, %.0f s] %s", self->report.done + 1, self->report.planned,
            omp_get_wtime() - self->start, name);
}

static bench_problem run_job(suite *self, const bench_job *job) {
  show_progress(self, job->spec.name);
  bench_trial *trial = bench_trial_create(&job->spec, job->settings);
  if (!trial->problem && !self->options.check)
    trial->problem = bench_measure_all(trial, self->options.seconds);
  show_progress(self, NULL);
  if (!trial->problem && self->options.count)
    trial->problem = bench_counts_print(trial, self->options.common);
  bench_add_to_mean(&self->mean, trial);
  const bench_problem problem = bench_results_add(&self->results, trial, NULL);
  bench_report_trial(&self->report, trial);
  bench_trial_destroy(trial);
  return problem;
}

static int run_jobs(suite *self, const bench_schedule *schedule) {
  const bench_options *options = &self->options;
  bench_report *report = &self->report;
  bench_problem problem =
      bench_results_open(&self->results, options->json, &self->info, bench_mode(options));
  report->planned = schedule->count;
  report->only_problems = options->count;
  if (!problem && !options->check) bench_report_heading();
  while (!problem && report->done < report->planned) {
    if (options->quick && !options->count && omp_get_wtime() - self->start > QUICK_SECONDS) {
      printf("\nThe minute is over, with %d trials left out.\n", report->planned - report->done);
      break;
    }
    problem = run_job(self, &schedule->jobs[report->done]);
  }
  if (!problem) problem = bench_results_close(&self->results, report->done == report->planned);
  if (problem)
    fprintf(stderr, "tally-bench: cannot write %s: %s\n", options->json, problem);
  else
    bench_report_score(report);
  return problem || report->failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* Launchers say how many ranks there are, so MPI need not be linked to find out. */
static bool is_one_of_many_ranks(void) {
  static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
  for (int i = 0; i < BENCH_COUNT(names); i++) {
    const char *size = getenv(names[i]);
    if (size) return strtol(size, NULL, 10) > 1;
  }
  return false;
}

static int run_ranks(char **argv) {
  char path[PATH_MAX];
  if (bench_find_file(path, "tally-bench-mpi")) execv(path, argv);
  fprintf(stderr, "tally-bench: several ranks need %s, which is built when CMake finds MPI\n",
          path);
  return EXIT_FAILURE;
}

static int run_suite(suite *self) {
  tally_error error;
  bench_schedule schedule = {0};
  bench_problem problem = open_target(self, &error);
  if (!problem) schedule = bench_schedule_make(&self->options, &self->info, &self->peers);
  if (!problem && !schedule.jobs) problem = "out of memory";
  if (problem) fprintf(stderr, "tally-bench: %s\n", problem);
  const int status = problem               ? EXIT_FAILURE
                     : self->options.serve ? bench_serve(&schedule, self->options.seconds)
                                           : run_jobs(self, &schedule);
  free(schedule.jobs);
  tally_context_destroy(self->context);
  return status;
}

int main(int argc, char **argv) {
  static const char *const tools[] = {"compare", "report", "table"};
  for (int i = 0; argc > 1 && i < BENCH_COUNT(tools); i++)
    if (strcmp(argv[1], tools[i]) == 0) bench_run_tool(tools[i], argv);
  if (argc == 4 && strcmp(argv[1], BENCH_FIRST_CALL) == 0)
    return bench_first_call(argv[2], argv[3]);
  if (is_one_of_many_ranks()) return run_ranks(argv);

  suite self = {.options = bench_options_parse(argc, argv), .start = omp_get_wtime()};
  if (!patterns_are_known(&self.options)) return BENCH_EXIT_USAGE;
  if (!self.options.list) return run_suite(&self);
  list_cases(&self.options, stdout);
  return EXIT_SUCCESS;
}
