/* The merges that block. They need only the caller's communicator. */
#include "merge.h"
#include "outcome.h"

static tally_status run(tally_result *result, const tally_error *own, int root, MPI_Comm comm,
                        tally_error *error) {
  tally_mpi_merge merge = {.comm = comm};
  tally_status status = tally_mpi_merge_start(&merge, result, own, root, error);
  while (merge.stage != TALLY_MPI_IDLE)
    status = tally_mpi_merge_advance(&merge, MPI_SUCCESS, error);
  return status;
}

tally_status tally_mpi_allreduce(tally_result *result, tally_status local, MPI_Comm comm,
                                 tally_error *error) {
  const tally_error own = tally_mpi_describe(local, error);
  const tally_status status = tally_mpi_check_communicator(comm, error);
  return status ? status : run(result, &own, TALLY_MPI_ALL_RANKS, comm, error);
}

tally_status tally_mpi_reduce(tally_result *result, tally_status local, int root, MPI_Comm comm,
                              tally_error *error) {
  tally_error own = tally_mpi_describe(local, error);
  const tally_status status = tally_mpi_check_communicator(comm, error);
  if (status) return status;
  int size = 0;
  MPI_Comm_size(comm, &size);
  if (!local && (root < 0 || root >= size))
    tally_mpi_fail(&own, TALLY_ERROR_ARGUMENT, "the root is %d, and the ranks are 0 to %d", root,
                   size - 1);
  return run(result, &own, root, comm, error);
}

static tally_status merge_pass(void *comm, tally_result *result, tally_status local,
                               tally_error *error) {
  return tally_mpi_allreduce(result, local, *(MPI_Comm *)comm, error);
}

tally_status tally_mpi_run(tally_context *context, const tally_blocks *blocks,
                           const tally_value *params, tally_result *result, MPI_Comm comm,
                           tally_error *error) {
  return tally_reduce_together(context, blocks, params, result, merge_pass, (void *)&comm, error);
}
