#include "outcome.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

tally_status tally_mpi_fail(tally_error *error, tally_status status, const char *format, ...) {
  if (!error) return status;
  *error = (tally_error){.status = status};
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  return status;
}

tally_status tally_mpi_check(int code, tally_error *error) {
  if (code == MPI_SUCCESS) return TALLY_OK;
  char text[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  MPI_Error_string(code, text, &length);
  return tally_mpi_fail(error, TALLY_ERROR_MPI, "MPI failed: %s", text);
}

tally_status tally_mpi_check_communicator(MPI_Comm comm, tally_error *error) {
  int initialised = 0;
  int finalised = 0;
  MPI_Initialized(&initialised);
  MPI_Finalized(&finalised);
  if (!initialised || finalised)
    return tally_mpi_fail(error, TALLY_ERROR_MPI,
                          "this call must come between MPI_Init and MPI_Finalize");
  if (comm == MPI_COMM_NULL)
    return tally_mpi_fail(error, TALLY_ERROR_ARGUMENT, "the communicator is MPI_COMM_NULL");
  int inter = 0;
  const int code = MPI_Comm_test_inter(comm, &inter);
  if (inter)
    return tally_mpi_fail(error, TALLY_ERROR_ARGUMENT, "the communicator is an intercommunicator");
  return tally_mpi_check(code, error);
}

tally_error tally_mpi_describe(tally_status local, const tally_error *error) {
  tally_error own = {TALLY_OK};
  if (local && error && error->status == local)
    own = *error;
  else if (local)
    tally_mpi_fail(&own, local, "its own work failed with status %d", (int)local);
  own.message[sizeof own.message - 1] = '\0';
  return own;
}

tally_status tally_mpi_blame(const tally_error *own, int failed, const char *message,
                             tally_error *error) {
  if (!own->status)
    return tally_mpi_fail(error, TALLY_ERROR_MPI, "rank %d failed: %s", failed, message);
  if (error) *error = *own;
  return own->status;
}

tally_status tally_mpi_agree(const tally_error *own, MPI_Comm comm, tally_error *error) {
  int failed = INT_MAX;
  if (own->status) MPI_Comm_rank(comm, &failed);
  int code = MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MIN, comm);
  if (code != MPI_SUCCESS || failed == INT_MAX) return tally_mpi_check(code, error);
  tally_error theirs = *own;
  code = MPI_Bcast(theirs.message, sizeof theirs.message, MPI_CHAR, failed, comm);
  if (code != MPI_SUCCESS) return tally_mpi_check(code, error);
  return tally_mpi_blame(own, failed, theirs.message, error);
}
