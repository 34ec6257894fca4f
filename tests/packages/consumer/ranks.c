/* A user's MPI program, in C or C++. Rank r contributes r + 1. */
#include <stdio.h>
#include <tally_mpi.h>

static tally_error error;

static void check(tally_status status) {
  if (!status) return;
  puts(error.message);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const double x = rank + 1;
  const tally_column column = {"x"};
  const tally_view view = {&x};
  const tally_schema schema = {&column, 1};
  const tally_block block = {{1}, {rank}, rank, &view};

  tally_plan *plan = NULL;
  tally_blocks *blocks = NULL;
  tally_context *context = NULL;
  tally_result *result = NULL;
  double total = 0;
  check(tally_plan_create(&schema, "total = sum(x)", NULL, &plan, &error));
  check(tally_blocks_create(&schema, TALLY_HOST, &blocks, &error));
  check(tally_blocks_add(blocks, &block, 1, &error));
  check(tally_mpi_context_create(MPI_COMM_WORLD, "auto", NULL, &context, &error));
  check(tally_result_create(plan, &result, &error));
  const tally_status local = tally_reduce(context, blocks, NULL, result, &error);
  check(tally_mpi_allreduce(result, local, MPI_COMM_WORLD, &error));
  check(tally_result_real(result, "total", &total, &error));
  if (rank == 0) printf("%g on %d ranks\n", total, ranks);

  tally_result_destroy(result);
  tally_context_destroy(context);
  tally_blocks_destroy(blocks);
  tally_plan_destroy(plan);
  return MPI_Finalize();
}
