/* The tracks nearest to a given one, by the symmetric Hausdorff distance.
 *
 *   tally-example-tracks [TRACK [FILE]]
 *
 * Tracks are numbered from 0. FILE has lines of `label,x,y`, grouped by label, and perhaps a
 * heading. Without it, the tracks are generated. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tally.h>

enum { SHOWN = 5, GENERATED_TRACKS = 1000, GENERATED_POINTS = 100, LINE_BYTES = 256 };

typedef struct point {
  double x, y;
} point;

typedef struct tracks {
  point *points;
  int64_t *offsets;
  int64_t npoints, count, capacity;
} tracks;

static bool complain(const char *message) {
  fprintf(stderr, "%s\n", message);
  return false;
}

static bool append(tracks *all, point p, bool starts_track) {
  if (all->npoints == all->capacity) {
    all->capacity = 2 * all->capacity + 1024;
    point *points = realloc(all->points, (size_t)all->capacity * sizeof *points);
    if (points) all->points = points;
    int64_t *offsets = realloc(all->offsets, (size_t)(all->capacity + 1) * sizeof *offsets);
    if (offsets) all->offsets = offsets;
    if (!points || !offsets) return complain("out of memory");
  }
  if (starts_track) all->offsets[all->count++] = all->npoints;
  all->points[all->npoints++] = p;
  all->offsets[all->count] = all->npoints;
  return true;
}

/* Particles that leave the origin in a fan, and bend by different amounts. */
static bool generate(tracks *all) {
  for (int t = 0; t < GENERATED_TRACKS; t++) {
    for (int p = 0; p < GENERATED_POINTS; p++) {
      const double path = (double)p / GENERATED_POINTS, angle = 0.003 * t + 0.2 * sin(t) * path;
      if (!append(all, (point){path * cos(angle), path * sin(angle)}, p == 0)) return false;
    }
  }
  return true;
}

/* Leaves only the label in `line`. */
static bool parse(char *line, point *p) {
  char *x = strchr(line, ','), *y = NULL, *end = NULL;
  if (!x) return false;
  *x++ = '\0';
  p->x = strtod(x, &y);
  if (y == x || *y != ',') return false;
  p->y = strtod(++y, &end);
  return end != y && !end[strspn(end, " \t\r\n")];
}

static bool read_lines(FILE *file, const char *path, tracks *all) {
  char line[LINE_BYTES], label[LINE_BYTES] = "";
  for (long number = 1; fgets(line, sizeof line, file); number++) {
    point p;
    if (!line[strspn(line, " \t\r\n")]) continue;
    if (parse(line, &p)) {
      if (!append(all, p, !all->count || strcmp(line, label) != 0)) return false;
      memcpy(label, line, sizeof label);
    } else if (number > 1) {
      fprintf(stderr, "%s:%ld: expected label,x,y\n", path, number);
      return false;
    }
  }
  if (ferror(file)) perror(path);
  return !ferror(file);
}

static bool read_file(const char *path, tracks *all) {
  FILE *file = fopen(path, "r");
  if (!file) perror(path);
  const bool done = file && read_lines(file, path, all);
  if (file) fclose(file);
  return done;
}

/* Consecutive tracks, used in place. */
static tally_point_sets describe(const point *first, int64_t count, const int64_t *offsets) {
  static const int64_t stride = sizeof(point);
  return (tally_point_sets){.ndims = 2,
                            .npoints = offsets[count],
                            .coordinates = {{&first->x, &stride}, {&first->y, &stride}},
                            .nsets = count,
                            .offsets = offsets};
}

static void print_nearest(int64_t chosen, int64_t count, double *distances, const int64_t *pairs) {
  printf("Nearest to track %lld, of %lld:\n", (long long)chosen, (long long)count);
  distances[chosen] = INFINITY;
  for (int64_t shown = 0; shown < SHOWN && shown < count - 1; shown++) {
    int64_t best = 0;
    for (int64_t t = 1; t < count; t++)
      if (distances[t] < distances[best]) best = t;
    printf("  track %lld at %g, between points %lld and %lld\n", (long long)best, distances[best],
           (long long)pairs[2 * best], (long long)pairs[2 * best + 1]);
    distances[best] = INFINITY;
  }
}

static bool find_nearest(const tracks *all, const char *number) {
  char *end = NULL;
  const int64_t chosen = strtoll(number, &end, 10);
  if (end == number || *end || chosen < 0 || chosen >= all->count) {
    fprintf(stderr, "there is no track `%s` among the %lld, which are numbered from 0\n", number,
            (long long)all->count);
    return false;
  }
  const int64_t ends[] = {0, all->offsets[chosen + 1] - all->offsets[chosen]};
  const tally_point_sets one = describe(all->points + all->offsets[chosen], 1, ends);
  const tally_point_sets every = describe(all->points, all->count, all->offsets);
  double *distances = calloc((size_t)all->count, sizeof *distances);
  int64_t *pairs = calloc((size_t)all->count, 2 * sizeof *pairs);
  const tally_hausdorff_options options = {.symmetric = 1, .witnesses = pairs};

  tally_context *context = NULL;
  tally_error error = {.message = "out of memory"};
  const bool done = distances && pairs && !tally_context_create("auto", NULL, &context, &error) &&
                    !tally_hausdorff(context, &one, &every, &options, distances, &error);
  if (done) print_nearest(chosen, all->count, distances, pairs);
  tally_context_destroy(context);
  free(pairs);
  free(distances);
  return done || complain(error.message);
}

int main(int argc, char **argv) {
  if (argc > 3) return !complain("usage: tally-example-tracks [TRACK [FILE]]");
  tracks all = {0};
  const bool done = (argc > 2 ? read_file(argv[2], &all) : generate(&all)) &&
                    find_nearest(&all, argc > 1 ? argv[1] : "0");
  free(all.points);
  free(all.offsets);
  return !done;
}
