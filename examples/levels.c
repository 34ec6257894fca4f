/* A profile over two AMR levels, on two ranks. Rank 0 has two coarse cells and rank 1 has four fine
 * ones, each with a ghost cell above. */
#include <stdio.h>
#include <tally_mpi.h>

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const double coarse[] = {2, 4, 8}, fine[] = {7, 8, 10, 13, 17};
  const tally_schema schema = {&(tally_column){"u"}, 1, .block_params = &(tally_param){"dx"},
                               .nblock_params = 1};
  const int32_t refinement = rank == 0 ? 1 : 2;
  const tally_mesh mesh = {&(tally_ghosts){.above = {1}}, {refinement}};
  const tally_block block = {.extent = {rank == 0 ? 2 : 4},
                             .origin = {rank == 0 ? 0 : 4},
                             .views = &(tally_view){rank == 0 ? coarse : fine},
                             .params = &(tally_value){1.0 / refinement},
                             .mesh = &mesh};
  const tally_axes axes = {1, {0}, .extent = {8}, .refinement = {2}};
  const char *text = "slope = mean((u[1] - u) / dx, dx * share())";

  tally_context *context = NULL;
  tally_plan *plan = NULL;
  tally_blocks *blocks = NULL;
  tally_result *result = NULL;
  tally_error error;
  double slope[8] = {0};
  if (tally_context_create("auto", NULL, &context, &error) ||
      tally_plan_create(&schema, text, NULL, &plan, &error) ||
      tally_result_create_table(plan, &axes, &result, &error) ||
      tally_blocks_create(&schema, TALLY_HOST, &blocks, &error) ||
      tally_blocks_add(blocks, &block, rank < 2, &error) ||
      tally_mpi_allreduce(result, tally_reduce(context, blocks, NULL, result, &error),
                          MPI_COMM_WORLD, &error) ||
      tally_result_read(result, "slope", &(tally_array){slope}, &error)) {
    fprintf(stderr, "%s\n", error.message);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  for (int i = 0; rank == 0 && i < 8; i++) printf("%g%c", slope[i], i < 7 ? ' ' : '\n');

  tally_result_destroy(result);
  tally_blocks_destroy(blocks);
  tally_plan_destroy(plan);
  tally_context_destroy(context);
  MPI_Finalize();
}
