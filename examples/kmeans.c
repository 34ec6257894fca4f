/* k-means in two reductions a step, on whichever target TALLY_TARGET names. The points, the labels
 * and the centres stay on the target, and no array of points times centres ever exists.
 * The program fails unless it finds the centres that the points were drawn around. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tally.h>

enum { POINTS = 20000, CENTRES = 5, MOST_STEPS = 50 };

typedef struct point {
  double x, y;
} point;

static const point truth[CENTRES] = {{0, 0}, {6, 1}, {-5, 4}, {2, 7}, {-2, -6}};
static const point guesses[CENTRES] = {{1, 1}, {2, 1}, {-1, 2}, {1, 3}, {0, -1}};

/* Assignment sees a matrix of points by centres, in which each is broadcast along the other. It
 * keeps the points' axis, so each point gets the number of its nearest centre. */
static const tally_column pair_columns[] = {{"x"}, {"y"}, {"cx"}, {"cy"}};
static const tally_schema pair_schema = {.columns = pair_columns, .ncolumns = 4, .ndims = 2};
static const char assignment[] = "label = argmin((x - cx)^2 + (y - cy)^2)";
static const tally_axes each_point = {.count = 1, .dimension = {0}, .extent = {POINTS}};

static const tally_column member_columns[] = {{"x"}, {"y"}, {"label", TALLY_I32}};
static const tally_schema member_schema = {.columns = member_columns, .ncolumns = 3};
static const char update[] = "by label into 5\n"
                             "cx = mean(x); cy = mean(y); spread = sqrt(var(x) + var(y))";

typedef struct cluster {
  point centre;
  double spread;
} cluster;

typedef struct solver {
  tally_context *context;
  tally_memory memory;
  tally_plan *assign, *update;
  tally_blocks *pairs, *members;
  point *points; /* these three are on the target */
  int32_t *labels;
  cluster *clusters;
} solver;

static double uniform(uint64_t *state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (double)((*state >> 11) + 1) * 0x1p-53;
}

/* Points come in opposite pairs, so the mean of a whole cluster is its centre. */
static void draw(point *points) {
  uint64_t state = 1;
  for (int i = 0; i < POINTS; i += 2) {
    const point centre = truth[i / 2 % CENTRES];
    const double radius = 2 * sqrt(uniform(&state)), angle = 2 * acos(-1) * uniform(&state);
    points[i] = (point){centre.x + radius * cos(angle), centre.y + radius * sin(angle)};
    points[i + 1] = (point){2 * centre.x - points[i].x, 2 * centre.y - points[i].y};
  }
}

static int upload(solver *s, tally_error *error) {
  static point points[POINTS];
  cluster clusters[CENTRES];
  draw(points);
  for (int k = 0; k < CENTRES; k++) clusters[k] = (cluster){guesses[k]};
  return tally_allocate(s->context, sizeof points, (void **)&s->points, error) ||
         tally_allocate(s->context, POINTS * sizeof *s->labels, (void **)&s->labels, error) ||
         tally_allocate(s->context, sizeof clusters, (void **)&s->clusters, error) ||
         tally_copy_in(s->context, s->points, points, sizeof points, error) ||
         tally_copy_in(s->context, s->clusters, clusters, sizeof clusters, error);
}

static int describe(solver *s, tally_error *error) {
  const int64_t along_points[] = {sizeof(point), 0}, along_centres[] = {0, sizeof(cluster)};
  const tally_view x = {&s->points->x, along_points}, y = {&s->points->y, along_points};
  const tally_view pairs[] = {
      x, y, {&s->clusters->centre.x, along_centres}, {&s->clusters->centre.y, along_centres}};
  const tally_view members[] = {x, y, {s->labels}};
  return tally_blocks_create(&pair_schema, s->memory, &s->pairs, error) ||
         tally_blocks_create(&member_schema, s->memory, &s->members, error) ||
         tally_blocks_add(s->pairs, &(tally_block){{POINTS, CENTRES}, .views = pairs}, 1, error) ||
         tally_blocks_add(s->members, &(tally_block){{POINTS}, .views = members}, 1, error);
}

static int prepare(solver *s, tally_error *error) {
  tally_context_info info;
  if (tally_context_create("auto", NULL, &s->context, error) ||
      tally_context_describe(s->context, &info, error))
    return 1;
  s->memory = info.memory;
  printf("%d points on %s\n", POINTS, info.target);
  return tally_plan_create(&pair_schema, assignment, NULL, &s->assign, error) ||
         tally_plan_create(&member_schema, update, NULL, &s->update, error) || upload(s, error) ||
         describe(s, error);
}

static int step(const solver *s, tally_error *error) {
  const int64_t stride = sizeof(cluster);
  const tally_array labels = {s->labels, NULL, TALLY_I32, s->memory};
  const tally_array clusters[] = {{&s->clusters->centre.x, &stride, TALLY_F64, s->memory},
                                  {&s->clusters->centre.y, &stride, TALLY_F64, s->memory},
                                  {&s->clusters->spread, &stride, TALLY_F64, s->memory}};
  return tally_reduce_into(s->context, s->assign, s->pairs, NULL, &each_point, &labels, error) ||
         tally_reduce_into(s->context, s->update, s->members, NULL, NULL, clusters, error);
}

static double distance(point a, point b) { return hypot(a.x - b.x, a.y - b.y); }

/* Steps until no centre moves. */
static int solve(const solver *s, cluster *found, tally_error *error) {
  double moved = INFINITY;
  int steps = 0;
  for (; moved > 1e-12 && steps < MOST_STEPS; steps++) {
    cluster next[CENTRES];
    if (step(s, error) || tally_copy_out(s->context, next, s->clusters, sizeof next, error))
      return 1;
    moved = 0;
    for (int k = 0; k < CENTRES; k++) {
      moved += distance(next[k].centre, found[k].centre);
      found[k] = next[k];
    }
  }
  printf("%d steps\n", steps);
  return 0;
}

static int check(const cluster *found) {
  int wrong = 0;
  for (int k = 0; k < CENTRES; k++) {
    const double miss = distance(found[k].centre, truth[k]);
    printf("centre %d at (%6.3f, %6.3f), spread %.2f, %.0e from the truth\n", k, found[k].centre.x,
           found[k].centre.y, found[k].spread, miss);
    wrong += !(miss < 1e-10);
  }
  printf("%d of %d centres found\n", CENTRES - wrong, CENTRES);
  return wrong != 0;
}

int main(void) {
  solver s = {0};
  cluster found[CENTRES] = {0};
  tally_error error;
  const int failed = prepare(&s, &error) || solve(&s, found, &error);
  if (failed) fprintf(stderr, "%s\n", error.message);

  tally_blocks_destroy(s.pairs);
  tally_blocks_destroy(s.members);
  tally_plan_destroy(s.assign);
  tally_plan_destroy(s.update);
  tally_free(s.context, s.points);
  tally_free(s.context, s.labels);
  tally_free(s.context, s.clusters);
  tally_context_destroy(s.context);
  return failed || check(found) ? EXIT_FAILURE : EXIT_SUCCESS;
}
