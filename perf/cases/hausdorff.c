/* All-pairs directed Hausdorff distances among smooth tracks, and among overlapping clouds. */
#include "cases/hausdorff.h"

#include "cases/workloads.h"
#include "harness/random.h"
#include "harness/trial.h"

static const tally_column columns[] = {{"x"}, {"y"}};

/* A track starts anywhere in the unit square and runs half its width, turning slowly at random. */
static void fill_track(const bench_data *data, int64_t first, int64_t count) {
  double *x = data->host[0], *y = data->host[1];
  const double step = 0.5 / (double)count;
  double heading = bench_random(2, first, 0, 2 * M_PI), turn = 0;
  x[first] = bench_random(0, first, 0, 1);
  y[first] = bench_random(1, first, 0, 1);
  for (int64_t i = first + 1; i < first + count; i++) {
    turn = 0.9 * turn + bench_random(2, i, -0.05, 0.05);
    heading += turn;
    x[i] = x[i - 1] + step * cos(heading);
    y[i] = y[i - 1] + step * sin(heading);
  }
}

static void fill_cloud(const bench_data *data, int64_t first, int64_t count) {
  for (int c = 0; c < 2; c++)
    for (int64_t i = first; i < first + count; i++)
      ((double *)data->host[c])[i] = bench_random(c, i, 0, 1);
}

static double directed_distance(const bench_data *data, int64_t source, int64_t target) {
  const double *x = data->host[0], *y = data->host[1];
  double farthest = 0;
  for (int64_t s = source * data->side; s < (source + 1) * data->side; s++) {
    double nearest = INFINITY;
    for (int64_t t = target * data->side; t < (target + 1) * data->side; t++) {
      const double squared = (x[s] - x[t]) * (x[s] - x[t]) + (y[s] - y[t]) * (y[s] - y[t]);
      nearest = nearest < squared ? nearest : squared;
    }
    farthest = farthest > nearest ? farthest : nearest;
  }
  return sqrt(farthest);
}

static void reference(const bench_data *data, double *answers) {
  const int64_t step = bench_checked_row_step(data);
  double total = 0;
#pragma omp parallel for reduction(+ : total) num_threads(data->threads)
  for (int64_t i = 0; i < data->boxes; i += step)
    for (int64_t j = 0; j < data->boxes; j++)
      total += bench_cell_weight(i, j) * directed_distance(data, i, j);
  answers[0] = total;
  answers[1] = (double)(data->boxes * data->boxes);
}

typedef struct library {
  const bench_data *data;
  tally_context *context;
  tally_point_sets sets;
  tally_hausdorff_options options;
  int64_t *offsets;
  double *copy;    /* of the distances, on the host */
  void *distances; /* on the context's target */
  tally_error error;
} library;

static int64_t matrix_bytes(const bench_data *data) {
  return data->boxes * data->boxes * (int64_t)sizeof(double);
}

static bench_problem run(void *state, double *answers) { // NOLINT(readability-non-const-parameter)
  (void)answers;
  library *self = state;
  return tally_hausdorff(self->context, &self->sets, NULL, &self->options, self->distances,
                         &self->error)
             ? self->error.message
             : NULL;
}

static bench_problem digest(void *state, double *answers) {
  library *self = state;
  if (tally_copy_out(self->context, self->copy, self->distances, matrix_bytes(self->data),
                     &self->error))
    return self->error.message;
  bench_digest(self->data, self->copy, answers);
  return NULL;
}

static void release(void *state) {
  library *self = state;
  tally_free(self->context, self->distances);
  free(self->copy);
  free(self->offsets);
  free(self);
}

static bench_problem enter(bench_trial *trial, const char *name, int32_t team_threads) {
  const bench_data *data = &trial->data;
  bench_entry *entry = bench_trial_enter(trial, name, NULL);
  if (!entry) return "too many contenders";
  library *self = entry->state = calloc(1, sizeof *self);
  if (!self) return "out of memory";
  entry->run = run;
  entry->digest = digest;
  entry->release = release;

  *self = (library){data, trial->context, .options.team_threads = team_threads,
                    .offsets = calloc((size_t)data->boxes + 1, sizeof(int64_t)),
                    .copy = bench_blank_matrix(data)};
  if (!self->offsets || !self->copy) return "out of memory";
  for (int64_t set = 0; set <= data->boxes; set++) self->offsets[set] = set * data->side;
  self->sets = (tally_point_sets){.ndims = 2,
                                  .memory = trial->spec->placement == BENCH_DEVICE ? TALLY_DEVICE
                                                                                   : TALLY_HOST,
                                  .npoints = data->stored,
                                  .coordinates = {{data->columns[0]}, {data->columns[1]}},
                                  .nsets = data->boxes,
                                  .offsets = self->offsets};
  if (tally_allocate(self->context, matrix_bytes(data), &self->distances, &self->error) ||
      tally_copy_in(self->context, self->distances, self->copy, matrix_bytes(data), &self->error))
    return self->error.message;
  return NULL;
}

/* On a device, the rivals are other sizes of team. */
static bench_problem enter_contenders(bench_trial *trial) {
  BENCH_TRY(enter(trial, "tally", 0));
  if (trial->spec->placement != BENCH_DEVICE)
    return bench_enter_contender(trial, &bench_hausdorff_brute_force);
  if (bench_trial_wants(trial, "team-64")) BENCH_TRY(enter(trial, "team-64", 64));
  return bench_trial_wants(trial, "team-256") ? enter(trial, "team-256", 256) : NULL;
}

#define WORKLOAD(filler)                                                                           \
  {.name = "hausdorff",                                                                            \
   .schema = {.columns = columns, .ncolumns = 2},                                                  \
   .point_sets = true,                                                                             \
   .noutputs = 2,                                                                                  \
   .fill = (filler),                                                                               \
   .reference = reference,                                                                         \
   .enter = enter_contenders}
const bench_workload bench_tracks = WORKLOAD(fill_track), bench_clouds = WORKLOAD(fill_cloud);
