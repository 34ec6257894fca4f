/* Three AMR levels spread over MPI ranks. One pass and one merge give the mass, the density's
 * norms, and the largest stable time step with its cell and the density there. The plan is exact,
 * so the output is the same to the last bit for any number of ranks. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <tally_mpi.h>

/* Each level has 2 x 2 boxes. The first covers the unit square, and each other one the middle of
 * the level before, at half its cell size. */
enum { LEVELS = 3, SIDE = 16, BOXES_PER_LEVEL = 4, BOXES = LEVELS * BOXES_PER_LEVEL };

typedef struct box {
  double rho[SIDE][SIDE], u[SIDE][SIDE], p[SIDE][SIDE];
  int8_t covered[SIDE][SIDE]; /* by a finer level */
} box;

static const tally_column columns[] = {{"rho"}, {"u"}, {"p"}, {"covered", TALLY_I8}};
static const tally_schema schema = {.columns = columns,
                                    .ncolumns = 4,
                                    .ndims = 2,
                                    .block_params = (tally_param[]){{"dx"}},
                                    .nblock_params = 1};

static const char text[] = "where not covered\n"
                           "step = dx / (abs(u) + sqrt(1.4 * p / rho))\n"
                           "mass = sum(rho * dx^2)\n"
                           "l2 = sqrt(sum(rho^2 * dx^2)); linf = max(abs(rho))\n"
                           "dt = min(step); cell = argmin(step); density = at(cell, rho)\n";

/* Where a level starts, in its own cells. */
static int64_t level_start(int level) { return (int64_t)SIDE * ((1 << level) - 1); }

/* A density that rises with x, and a flow that is fastest near the centre. */
static tally_status add_box(tally_blocks *blocks, int id, box *b, tally_error *error) {
  const int level = id / BOXES_PER_LEVEL;
  const tally_value dx = {.real = 1.0 / (2 * SIDE << level)};
  const tally_view views[] = {{b->rho}, {b->u}, {b->p}, {b->covered}};
  const tally_block block = {.extent = {SIDE, SIDE},
                             .origin = {level_start(level) + (int64_t)SIDE * (id / 2 % 2),
                                        level_start(level) + (int64_t)SIDE * (id % 2)},
                             .id = id,
                             .views = views,
                             .params = &dx};
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < SIDE; j++) {
      const double x = ((double)(block.origin[0] + i) + 0.5) * dx.real - 0.5;
      const double y = ((double)(block.origin[1] + j) + 0.5) * dx.real - 0.5;
      const double finer = 0.25 / (1 << level);
      b->rho[i][j] = 1.4 + x;
      b->p[i][j] = b->rho[i][j] / 1.4;
      b->u[i][j] = 1 / (1 + 50 * ((x - 0.05) * (x - 0.05) + (y + 0.02) * (y + 0.02)));
      b->covered[i][j] =
          (int8_t)(level < LEVELS - 1 && x * x < finer * finer && y * y < finer * finer);
    }
  return tally_blocks_add(blocks, &block, 1, error);
}

/* This rank's own work. It has no collective, so it may fail on some ranks alone. */
static tally_status reduce_own_boxes(tally_context *context, tally_result *result, int rank,
                                     int nranks, tally_error *error) {
  static box boxes[BOXES];
  tally_blocks *blocks = NULL;
  tally_status status = tally_blocks_create(&schema, TALLY_HOST, &blocks, error);
  for (int id = rank; !status && id < BOXES; id += nranks)
    status = add_box(blocks, id, &boxes[id], error);
  if (!status) status = tally_reduce(context, blocks, NULL, result, error);
  tally_blocks_destroy(blocks);
  return status;
}

static tally_status print(tally_result *result, tally_error *error) {
  static const char *const names[] = {"mass", "l2", "linf", "dt", "density"};
  tally_position at;
  tally_status status = tally_result_position(result, "cell", &at, error);
  for (size_t n = 0; !status && n < sizeof names / sizeof *names; n++) {
    double value = 0;
    status = tally_result_real(result, names[n], &value, error);
    printf("%-8s %.17g\n", names[n], value);
  }
  if (!status)
    printf("cell     (%" PRId64 ", %" PRId64 ") of level %" PRId64 "\n", at.index[0], at.index[1],
           at.block_id / BOXES_PER_LEVEL);
  return status;
}

int main(int argc, char **argv) {
  int provided, rank, nranks;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &nranks);

  tally_context *context = NULL;
  tally_plan *plan = NULL;
  tally_result *result = NULL;
  tally_error error;
  tally_status status = tally_mpi_context_create(MPI_COMM_WORLD, "auto", NULL, &context, &error);
  if (!status)
    status = tally_plan_create(&schema, text, &(tally_plan_options){.exact = 1}, &plan, &error);
  if (!status) status = tally_result_create(plan, &result, &error);
  if (!status) status = reduce_own_boxes(context, result, rank, nranks, &error);
  status = tally_mpi_allreduce(result, status, MPI_COMM_WORLD, &error);
  if (rank == 0 && !status) status = print(result, &error);
  if (rank == 0 && status) fprintf(stderr, "%s\n", error.message);

  tally_result_destroy(result);
  tally_plan_destroy(plan);
  tally_context_destroy(context);
  MPI_Finalize();
  return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
