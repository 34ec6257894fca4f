/* All-pairs directed Hausdorff distances among smooth tracks, overlapping clouds and the tracks of
 * real storms. The elements are pairs of points. */
#include "baselines/brute_force.h"
#include "harness/setup.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The plain loop takes about a second for this many pairs. */
static const int64_t REFERENCE_PAIRS = 500000000;

typedef struct collection {
  bench_array *x, *y, *offsets, *distances;
} collection;

typedef struct measurer {
  tally_point_sets sets;
  tally_hausdorff_options options;
  double *distances;
} measurer;

static tally_status run(tally_context *context, void *state, tally_error *error) {
  const measurer *self = state;
  return tally_hausdorff(context, &self->sets, NULL, &self->options, self->distances, error);
}

static double directed_distance(const collection *self, int64_t source, int64_t target) {
  const double *x = self->x->host, *y = self->y->host;
  const int64_t *offsets = self->offsets->host;
  double farthest = 0;
  for (int64_t s = offsets[source]; s < offsets[source + 1]; s++) {
    double nearest = INFINITY;
    for (int64_t t = offsets[target]; t < offsets[target + 1]; t++) {
      const double squared = (x[s] - x[t]) * (x[s] - x[t]) + (y[s] - y[t]) * (y[s] - y[t]);
      nearest = nearest < squared ? nearest : squared;
    }
    farthest = farthest > nearest ? farthest : nearest;
  }
  return sqrt(farthest);
}

static tally_point_sets sets_on_host(const collection *self) {
  return (tally_point_sets){.ndims = 2,
                            .npoints = self->x->count,
                            .coordinates = {{self->x->host}, {self->y->host}},
                            .nsets = self->offsets->count - 1,
                            .offsets = self->offsets->host};
}

/* Where the plain loop would take too long it does evenly spaced rows, and Tally on the CPU does
 * the others. Those then check a device, or are checked in turn by the brute-force rival. */
static void write_reference(bench_trial *trial, const collection *self) {
  const tally_point_sets sets = sets_on_host(self);
  const int64_t step = 1 + sets.npoints * sets.npoints / REFERENCE_PAIRS;
  double *distances = self->distances->host;
  if (step > 1) {
    tally_context *context = NULL;
    tally_status status = tally_context_create("cpu", NULL, &context, bench_error(trial));
    if (!status)
      status = tally_hausdorff(context, &sets, NULL, NULL, distances, bench_error(trial));
    tally_context_destroy(context);
    bench_must(trial, status);
  }
#pragma omp parallel for schedule(dynamic) num_threads(bench_threads(trial))
  for (int64_t i = 0; i < sets.nsets; i += step)
    for (int64_t j = 0; j < sets.nsets; j++)
      distances[i * sets.nsets + j] = directed_distance(self, i, j);
}

/* On a device, the rivals are other sizes of team. */
static void enter_tally(bench_trial *trial, const collection *self) {
  write_reference(trial, self);
  measurer call = {sets_on_host(self), .distances = self->distances->data};
  call.sets.memory = bench_memory(trial);
  call.sets.coordinates[0].data = self->x->data;
  call.sets.coordinates[1].data = self->y->data;
  bench_enter(trial, (bench_call){"tally", .run = run, .state = BENCH_KEEP(trial, call)});
  for (int threads = 64; threads <= 256 && call.sets.memory == TALLY_DEVICE; threads *= 4) {
    call.options.team_threads = threads;
    bench_enter(trial, (bench_call){bench_format(trial, "team-%d", threads), .run = run,
                                    .state = BENCH_KEEP(trial, call)});
  }
  bench_count(trial, self->x->count * self->x->count, 0);
}

static collection make_collection(bench_trial *trial, int64_t sets, const int64_t *shape) {
  collection self;
  self.x = bench_input(trial, "x", TALLY_F64, shape);
  self.y = bench_input(trial, "y", TALLY_F64, shape);
  self.offsets = bench_input(trial, "offsets", TALLY_I64, BENCH_SHAPE(sets + 1));
  self.distances = bench_output(trial, "distances", TALLY_F64, BENCH_SHAPE(sets, sets));
  return self;
}

/* A track starts anywhere in the unit square and runs half its width, turning slowly at random. */
static void draw_track(double *x, double *y, int64_t first, int64_t count) {
  const double step = 0.5 / (double)count;
  double heading = bench_random(2, first, 0, 2 * M_PI), turn = 0;
  for (int64_t i = first + 1; i < first + count; i++) {
    turn = 0.9 * turn + bench_random(2, i, -0.05, 0.05);
    heading += turn;
    x[i] = x[i - 1] + step * cos(heading);
    y[i] = y[i - 1] + step * sin(heading);
  }
}

enum { CLOUDS = 0, TRACKS = 1, WITH_SCIPY = 2 };

static void setup(bench_trial *trial, const bench_case *spec) {
  const int64_t sets = spec->shape[0], points = spec->shape[1];
  const collection self = make_collection(trial, sets, spec->shape);
  bench_fill(trial, self.x, 0, 1);
  bench_fill(trial, self.y, 0, 1);
  for (int64_t set = 0; set < sets; set++) {
    bench_set(self.offsets, set + 1, (double)((set + 1) * points));
    if (spec->option & TRACKS) draw_track(self.x->host, self.y->host, set * points, points);
  }
  enter_tally(trial, &self);
  if (bench_memory(trial) == TALLY_HOST)
    bench_enter_brute_force(trial, self.x, self.y, self.distances);
  if (!(spec->option & WITH_SCIPY)) return;
  bench_enter_python(
      trial, (bench_python){"scipy",
                            .before = "from scipy.spatial.distance import directed_hausdorff as h\n"
                                      "sets = list(np.stack([x, y], axis=-1))",
                            .statement = "distances = [h(a, b)[0] for a in sets for b in sets]"});
}

static void close_file(void *file) { fclose(file); }

/* Reads a line of "track,lon,lat". */
static bool read_point(FILE *file, double *fields) {
  char line[128], *at = line;
  if (!fgets(line, sizeof line, file)) return false;
  for (int i = 0; i < 3; i++) fields[i] = strtod(at + (i && *at == ','), &at);
  return true;
}

/* The first tracks of the file, as many as the shape says. */
static void setup_storms(bench_trial *trial, const bench_case *spec) {
  const char *folder = getenv("TALLY_DATA");
  FILE *file = folder ? fopen(bench_format(trial, "%s/storm-tracks.csv", folder), "re") : NULL;
  if (!file) bench_skip(trial, "TALLY_DATA names no folder with storm-tracks.csv");
  bench_own(trial, file, close_file);
  const int64_t sets = spec->shape[0];
  double fields[3];
  int64_t points = 0;
  read_point(file, fields);
  const long start = ftell(file);
  while (read_point(file, fields) && fields[0] >= 0 && fields[0] < (double)sets) points++;
  if (!points || fseek(file, start, SEEK_SET)) bench_fail(trial, "storm-tracks.csv has no tracks");

  const collection self = make_collection(trial, sets, BENCH_SHAPE(points));
  int64_t *offsets = self.offsets->host;
  for (int64_t i = 0; i < points && read_point(file, fields); i++) {
    offsets[(int64_t)fields[0] + 1]++;
    bench_set(self.x, i, fields[1]);
    bench_set(self.y, i, fields[2]);
  }
  for (int64_t set = 0; set < sets; set++) offsets[set + 1] += offsets[set];
  enter_tally(trial, &self);
}

static void add(const char *kind, int64_t option, int sets, int points, bench_case spec) {
  spec.setup = setup;
  spec.peers = "hausdorff";
  spec.option = option;
  spec.shape[0] = sets;
  spec.shape[1] = spec.quick[1] = spec.tiny[1] = points;
  spec.quick[0] = option & WITH_SCIPY ? 12 : sets * points < 3000 ? sets : 3000 / points;
  spec.tiny[0] = option & WITH_SCIPY ? 5 : 21;
  bench_add(spec, "hausdorff/%s/%dx%d", kind, sets, points);
}

BENCH_REGISTER {
  const bench_goal prunes = {"brute-force", BENCH_SPEED_AT_LEAST, 3};
  const bench_goal keeps_up = {"brute-force", BENCH_SPEED_AT_LEAST, 0.85};
  const bench_goal scipy = {"scipy", BENCH_SPEED_AT_LEAST, 300, BENCH_ON_ONE_THREAD};
  const bench_goal h100 = {"tally", BENCH_MICROSECONDS_AT_MOST, 240000}; /* 1,500 G pairs/s */
  add("tracks", TRACKS, 500, 100, (bench_case){.goals = {prunes}});
  add("tracks", TRACKS | WITH_SCIPY, 100, 100,
      (bench_case){.placement = BENCH_ANYWHERE, .goals = {prunes, scipy}});
  add("tracks", TRACKS, 100, 10, (bench_case){.placement = BENCH_ANYWHERE, .goals = {keeps_up}});
  add("clouds", CLOUDS, 500, 100, (bench_case){.goals = {keeps_up}});
  add("clouds", CLOUDS, 6000, 10, (bench_case){.placement = BENCH_ANYWHERE, .goals = {keeps_up}});
  add("clouds", CLOUDS, 6000, 100, (bench_case){.placement = BENCH_DEVICE, .goals = {h100}});
  bench_add((bench_case){.setup = setup_storms,
                         .shape = {693},
                         .quick = {100},
                         .tiny = {21},
                         .placement = BENCH_ANYWHERE},
            "hausdorff/storms");
}
