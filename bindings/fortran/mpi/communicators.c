/* The functions of tally_mpi.h that take a communicator, for Fortran's handle of one. */
#include <tally_mpi.h>

tally_status tally_fortran_mpi_context_create(int comm, const char *target,
                                              const tally_context_options *options,
                                              tally_context **context, tally_error *error) {
  return tally_mpi_context_create(MPI_Comm_f2c(comm), target, options, context, error);
}

tally_status tally_fortran_mpi_allreduce(tally_result *result, tally_status local, int comm,
                                         tally_error *error) {
  return tally_mpi_allreduce(result, local, MPI_Comm_f2c(comm), error);
}

tally_status tally_fortran_mpi_reduce(tally_result *result, tally_status local, int root, int comm,
                                      tally_error *error) {
  return tally_mpi_reduce(result, local, root, MPI_Comm_f2c(comm), error);
}

tally_status tally_fortran_mpi_run(tally_context *context, const tally_blocks *blocks,
                                   const tally_value *params, tally_result *result, int comm,
                                   tally_error *error) {
  return tally_mpi_run(context, blocks, params, result, MPI_Comm_f2c(comm), error);
}

tally_status tally_fortran_mpi_recorder_open(int comm, const tally_schema *schema, const char *file,
                                             const char *folder,
                                             const tally_recorder_options *options,
                                             tally_recorder **recorder, tally_error *error) {
  return tally_mpi_recorder_open(MPI_Comm_f2c(comm), schema, file, folder, options, recorder,
                                 error);
}

tally_status tally_fortran_mpi_request_create(int comm, tally_mpi_request **request,
                                              tally_error *error) {
  return tally_mpi_request_create(MPI_Comm_f2c(comm), request, error);
}
