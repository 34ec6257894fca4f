/* Two AMR levels in one call: the mass, and the largest stable time step with the cell that sets
 * it. The boxes are used in place, inside their ghost cells. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <tally.h>

enum { SIDE = 8, GHOSTS = 2, PITCH = SIDE + 2 * GHOSTS };

/* The application's own layout: an array of structures, with x fastest. */
typedef struct cell {
  double rho, u, p;
  int32_t covered; /* by a finer level */
} cell;

typedef struct box {
  int64_t level, low[2];
  cell cells[PITCH][PITCH];
} box;

/* Two coarse boxes span [0, 2] x [0, 1]. The fine one covers [0.5, 1] x [0.25, 0.75]. */
static box boxes[] = {{0, {0, 0}}, {0, {8, 0}}, {1, {8, 4}}};
enum { NBOXES = sizeof boxes / sizeof *boxes };

static const tally_column columns[] = {{"rho"}, {"u"}, {"p"}, {"covered", TALLY_I32}};
static const tally_param params[] = {{"gamma"}}, block_params[] = {{"dx"}};
static const tally_schema schema = {.columns = columns,
                                    .ncolumns = 4,
                                    .ndims = 2,
                                    .params = params,
                                    .nparams = 1,
                                    .block_params = block_params,
                                    .nblock_params = 1};

static const char text[] = "where not covered\n"
                           "step = dx / (abs(u) + sqrt(gamma * p / rho))\n"
                           "mass = sum(rho * dx^2)\n"
                           "dt = min(step); cell = argmin(step); speed = at(cell, u)\n";

static double cell_size(const box *b) { return 1.0 / (SIDE << b->level); }

/* Gas at rest, with a sound speed of 1. Ghost cells hold NaN, which no answer will show. */
static void fill(box *b) {
  for (int j = 0; j < PITCH; j++)
    for (int i = 0; i < PITCH; i++) {
      const double x = ((double)(b->low[0] + i - GHOSTS) + 0.5) * cell_size(b);
      const double y = ((double)(b->low[1] + j - GHOSTS) + 0.5) * cell_size(b);
      const int ghost = i < GHOSTS || j < GHOSTS || i >= GHOSTS + SIDE || j >= GHOSTS + SIDE;
      const int covered = b->level == 0 && x > 0.5 && x < 1 && y > 0.25 && y < 0.75;
      b->cells[j][i] = ghost ? (cell){NAN, NAN, NAN} : (cell){1.4, 0, 1, covered};
    }
}

static tally_status add_box(tally_blocks *blocks, int64_t id, tally_error *error) {
  const box *b = &boxes[id];
  const cell *first = &b->cells[GHOSTS][GHOSTS];
  const int64_t strides[] = {sizeof(cell), sizeof(cell[PITCH])};
  const tally_view views[] = {{&first->rho, strides},
                              {&first->u, strides},
                              {&first->p, strides},
                              {&first->covered, strides}};
  const tally_value dx = {.real = cell_size(b)};
  const tally_block block = {.extent = {SIDE, SIDE},
                             .origin = {b->low[0], b->low[1]},
                             .id = id,
                             .views = views,
                             .params = &dx};
  return tally_blocks_add(blocks, &block, 1, error);
}

static int print(tally_result *result, tally_error *error) {
  double mass, dt, speed;
  tally_position at;
  if (tally_result_real(result, "mass", &mass, error) ||
      tally_result_real(result, "dt", &dt, error) ||
      tally_result_real(result, "speed", &speed, error) ||
      tally_result_position(result, "cell", &at, error))
    return 1;
  printf("mass %g; dt %g, set by u = %g in cell (%" PRId64 ", %" PRId64 ") of level %" PRId64 "\n",
         mass, dt, speed, at.index[0], at.index[1], boxes[at.block_id].level);
  return 0;
}

int main(void) {
  for (int id = 0; id < NBOXES; id++) fill(&boxes[id]);
  boxes[2].cells[GHOSTS + 5][GHOSTS + 3].u = -3; /* a jet, in the fine level's cell (11, 9) */
  const tally_value gamma = {.real = 1.4};

  tally_plan *plan = NULL;
  tally_blocks *blocks = NULL;
  tally_context *context = NULL;
  tally_result *result = NULL;
  tally_error error;
  int failed = tally_plan_create(&schema, text, NULL, &plan, &error) ||
               tally_context_create("auto", NULL, &context, &error) ||
               tally_result_create(plan, &result, &error) ||
               tally_blocks_create(&schema, TALLY_HOST, &blocks, &error);
  /* After a regrid, call tally_blocks_clear and repeat this loop. */
  for (int id = 0; !failed && id < NBOXES; id++) failed = add_box(blocks, id, &error) != TALLY_OK;
  failed = failed || tally_reduce(context, blocks, &gamma, result, &error) || print(result, &error);
  if (failed) fprintf(stderr, "%s\n", error.message);

  tally_result_destroy(result);
  tally_context_destroy(context);
  tally_blocks_destroy(blocks);
  tally_plan_destroy(plan);
  return failed;
}
