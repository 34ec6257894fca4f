/* tally-bench-mpi, to which tally-bench hands over when it is one of several ranks. It times beam46
 * with its merge on 1, 2, 4, ... of them, and then each rank alone, so that a slow node shows. */
#include "cases/beam46.h"
#include "cases/workloads.h"
#include "harness/machine.h"
#include "harness/options.h"
#include "harness/report.h"
#include "harness/results.h"
#include "harness/setup.h"
#include "ranks/spread.h"
#include "tally_mpi.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
  PARTICLE_BYTES = 8 * (BEAM_W + 1),
  DEVICE_FACTOR = 8,
  QUICK_DIVISOR = 8,
  TINY_PARTICLES = 5003
};

static const struct series {
  const char *name;
  int64_t particles; /* on a CPU */
  bool shared;       /* by the ranks, and not each one's */
} all_series[] = {{"weak", 1 << 21}, {"strong", 1 << 23, true}, {"merge", 100}};

typedef struct suite {
  bench_options options;
  int rank, ranks;
  bench_settings settings;
  int64_t most_particles; /* that the memory limit allows every rank */
  bench_report report;
  bench_results results;
} suite;

/* The ranks in the current trial. The harness's callbacks have no other way to know. */
static MPI_Comm taking_part;

static _Noreturn void give_up(const char *what, bench_problem problem) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  fprintf(stderr, "tally-bench: rank %d: %s: %s\n", rank, what, problem);
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  exit(EXIT_FAILURE);
}

static double agree(double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, taking_part);
  return value;
}

static tally_status merge(tally_result *result, tally_error *error) {
  return tally_mpi_allreduce(result, TALLY_OK, taking_part, error);
}

/* Of all ranks' particles, by a plain loop and MPI's own reductions. */
static void reference(const bench_data *data, double *answers) {
  beam_input input = beam_input_of(data);
  for (int c = 0; c <= BEAM_W; c++) input.columns[c] = data->host[c];
  MPI_Bcast(input.shift, BEAM_VALUES, MPI_DOUBLE, 0, taking_part);
  beam_totals totals = beam_empty();
  for (int64_t i = 0; i < data->elements; i++)
    beam_add(&input, i, totals.sums, totals.low, totals.high);
  MPI_Allreduce(MPI_IN_PLACE, totals.sums, BEAM_SUMS, MPI_DOUBLE, MPI_SUM, taking_part);
  MPI_Allreduce(MPI_IN_PLACE, totals.low, BEAM_PHASE, MPI_DOUBLE, MPI_MIN, taking_part);
  MPI_Allreduce(MPI_IN_PLACE, totals.high, BEAM_PHASE, MPI_DOUBLE, MPI_MAX, taking_part);
  beam_finish(&totals, input.shift, answers);
}

static void setup(bench_trial *trial, const bench_case *spec) {
  bench_enter_tally(trial, (bench_tally_use){"tally", trial->settings.threads,
                                             .merge = spec->option ? merge : NULL});
  if (spec->placement != BENCH_DEVICE) bench_enter_floor(trial);
}

static int64_t particles_of(const suite *self, const struct series *series) {
  int64_t count = series->particles;
  if (count > TINY_PARTICLES) {
    if (strcmp(self->settings.target, "cpu") != 0) count *= DEVICE_FACTOR;
    if (self->options.quick) count /= QUICK_DIVISOR;
    if (self->options.tiny) count = TINY_PARTICLES;
  }
  while (count > self->most_particles) count /= 2;
  return series->shared && count < self->ranks ? self->ranks : count;
}

static bench_trial *run_trial(const suite *self, bench_case spec) {
  spec.rivals = BENCH_NOBODY;
  spec.setup = setup;
  spec.placement = strcmp(self->settings.target, "cpu") == 0 ? BENCH_MALLOC : BENCH_DEVICE;
  bench_trial *trial = bench_trial_create(&spec, self->settings);
  if (trial->ndisqualified) give_up(spec.name, trial->disqualified[0].problem);
  if (!trial->problem && !self->options.check)
    trial->problem = bench_measure_all(trial, self->options.seconds);
  if (trial->problem) give_up(spec.name, trial->problem);
  return trial;
}

/* A call lasts until its last rank ends it, and its elements are all of theirs. */
static void report(suite *self, bench_trial *trial, const char *extra) {
  for (int i = 0; i < trial->nentries; i++)
    MPI_Allreduce(MPI_IN_PLACE, trial->entries[i].seconds, trial->rounds, MPI_DOUBLE, MPI_MAX,
                  taking_part);
  MPI_Allreduce(MPI_IN_PLACE, &trial->data.elements, 1, MPI_INT64_T, MPI_SUM, taking_part);
  trial->bytes = trial->data.elements * PARTICLE_BYTES;
  if (self->rank) return;
  bench_report_trial(&self->report, trial);
  const bench_problem problem = bench_results_add(&self->results, trial, extra);
  if (problem) give_up(self->options.json, problem);
}

/* Ranks outside a trial sleep: MPI_Barrier would spin, perhaps on a core that the trial uses. */
static void wait_for_all(void) {
  MPI_Request request;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;)
    usleep(1000);
}

/* `alone` is the time on one rank, which that trial sets. */
static void measure_scaling(suite *self, const struct series *series, const char *name, int ranks,
                            double *alone) {
  bench_workload merged = bench_beam46;
  merged.reference = reference;
  const int64_t total = particles_of(self, series) * (series->shared ? 1 : ranks);
  const int64_t before = total * self->rank / ranks,
                size = total * (self->rank + 1) / ranks - before;
  bench_trial *trial =
      run_trial(self, (bench_case){name, &merged, size, .before = before, .option = 1});
  char extra[32];
  snprintf(extra, sizeof extra, ", \"ranks\": %d", ranks);
  report(self, trial, extra);
  const double time = trial->rounds ? bench_time_of(trial, trial->entries).median : 0;
  if (ranks == 1) *alone = time;
  if (!self->rank && *alone > 0 && ranks > 1)
    printf("  %s scaling: %.2f times the time of one rank, an efficiency of %.0f%%\n", series->name,
           time / *alone, 100 * *alone / time / (series->shared ? ranks : 1));
  bench_trial_destroy(trial);
}

static void measure_spread(suite *self, const char *name) {
  const int64_t size = particles_of(self, &all_series[0]);
  bench_trial *trial =
      run_trial(self, (bench_case){name, &bench_beam46, size, .before = size * self->rank});
  bench_spread spread = {0};
  if (trial->rounds && !bench_spread_gather(&spread, trial)) give_up(name, "out of memory");
  report(self, trial, spread.json);
  bench_spread_finish(&spread);
  bench_trial_destroy(trial);
}

typedef enum action { COUNT, LIST, RUN } action;

/* Returns 1 if the case is chosen. Without a series it is the spread. */
static int visit(suite *self, action what, const struct series *series, int ranks, double *alone) {
  char name[64] = "ranks/spread";
  if (series) snprintf(name, sizeof name, "ranks/%s/%d", series->name, ranks);
  if (!bench_matches(name, self->options.patterns, self->options.npatterns)) return 0;
  if (what == LIST && !self->rank) puts(name);
  if (what != RUN) return 1;
  MPI_Comm_split(MPI_COMM_WORLD, self->rank < ranks ? 0 : MPI_UNDEFINED, self->rank, &taking_part);
  if (taking_part != MPI_COMM_NULL) {
    if (series)
      measure_scaling(self, series, name, ranks, alone);
    else
      measure_spread(self, name);
    MPI_Comm_free(&taking_part);
  }
  wait_for_all();
  return 1;
}

static int visit_all(suite *self, action what) {
  int count = 0;
  for (int s = 0; s < BENCH_COUNT(all_series); s++) {
    double alone = 0;
    for (int ranks = 1; ranks < self->ranks; ranks *= 2)
      count += visit(self, what, &all_series[s], ranks, &alone);
    count += visit(self, what, &all_series[s], self->ranks, &alone);
  }
  return count + visit(self, what, NULL, self->ranks, NULL);
}

/* The ranks of a node share its memory, unless the limit is given. */
static int64_t most_particles(const bench_options *options) {
  MPI_Comm node;
  int neighbours;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &neighbours);
  MPI_Comm_free(&node);
  int64_t bytes = options->memory ? options->memory : bench_available_memory() / 2 / neighbours;
  MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_INT64_T, MPI_MIN, MPI_COMM_WORLD);
  return bytes / PARTICLE_BYTES > 100 ? bytes / PARTICLE_BYTES : 100;
}

static void run_all(suite *self) {
  static const bench_peers no_peers;
  const bench_options *options = &self->options;
  const tally_context_options wanted = {.threads = options->threads[0]};
  tally_context *context;
  tally_context_info info;
  tally_error error;
  if (tally_mpi_context_create(MPI_COMM_WORLD, options->target, &wanted, &context, &error) ||
      tally_context_describe(context, &info, &error))
    give_up(options->target, error.message);
  self->settings = (bench_settings){info.target, info.threads, options->only, options->without,
                                    &no_peers,   INT64_MAX,    .agree = agree};
  self->most_particles = most_particles(options);
  if (!self->rank) {
    printf("Tally %s (%s) on %d ranks; the first has %s\n", tally_version(), bench_commit,
           self->ranks, info.target);
    bench_report_heading();
  }
  bench_problem problem = bench_results_open(&self->results, self->rank ? NULL : options->json,
                                             &info, bench_mode(options));
  if (problem) give_up(options->json, problem);
  visit_all(self, RUN);
  problem = bench_results_close(&self->results, true);
  if (problem) give_up(options->json, problem);
  tally_context_destroy(context);
}

int main(int argc, char **argv) {
  suite self = {bench_options_parse(argc, argv)};
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &self.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &self.ranks);
  const bench_options *options = &self.options;
  self.report.planned = visit_all(&self, options->list ? LIST : COUNT);
  const char *mistake = NULL;
  if (!self.report.planned) mistake = "no case for several ranks matches; see --list";
  if (options->nthreads > 1 || options->goals || options->peer)
    mistake = "several ranks take one count of --threads, and neither --goals nor --peer";
  if (mistake && !self.rank) fprintf(stderr, "tally-bench: %s\n", mistake);
  if (!mistake && !options->list) run_all(&self);
  MPI_Finalize();
  return mistake ? BENCH_EXIT_USAGE : EXIT_SUCCESS;
}
