/* The merge that does not block. */
#include "merge.h"
#include "outcome.h"

#include <stdlib.h>

struct tally_mpi_request {
  tally_mpi_merge merge;
  MPI_Request pending;
};

static tally_status missing(const char *name, tally_error *error) {
  return tally_mpi_fail(error, TALLY_ERROR_ARGUMENT, "`%s` is NULL", name);
}

tally_status tally_mpi_request_create(MPI_Comm comm, tally_mpi_request **request,
                                      tally_error *error) {
  tally_status status = tally_mpi_check_communicator(comm, error);
  if (status) return status;
  tally_error own = {TALLY_OK};
  tally_mpi_request *made = calloc(1, sizeof *made);
  if (!made) tally_mpi_fail(&own, TALLY_ERROR_MEMORY, "out of memory for the request");
  if (!request) missing("request", &own);
  status = tally_mpi_agree(&own, comm, error);
  if (!status && made && request) {
    made->merge.pending = &made->pending;
    status = tally_mpi_check(MPI_Comm_dup(comm, &made->merge.comm), error);
    if (!status) {
      *request = made;
      return TALLY_OK;
    }
  }
  free(made);
  return status;
}

void tally_mpi_request_destroy(tally_mpi_request *request) {
  if (!request) return;
  if (!tally_mpi_check_communicator(request->merge.comm, NULL)) {
    tally_mpi_wait(request, NULL);
    MPI_Comm_free(&request->merge.comm);
  }
  free(request);
}

tally_status tally_mpi_iallreduce(tally_result *result, tally_status local,
                                  tally_mpi_request *request, tally_error *error) {
  if (!request) return missing("request", error);
  if (request->merge.stage != TALLY_MPI_IDLE)
    return tally_mpi_fail(error, TALLY_ERROR_ARGUMENT,
                          "the request has a merge in progress; wait for it first");
  const tally_error own = tally_mpi_describe(local, error);
  const tally_status status = tally_mpi_check_communicator(request->merge.comm, error);
  return status ? status
                : tally_mpi_merge_start(&request->merge, result, &own, TALLY_MPI_ALL_RANKS, error);
}

/* Goes through every collective that has ended, or through all of them. */
static tally_status progress(tally_mpi_request *request, bool wait, tally_error *error) {
  tally_status status = TALLY_OK;
  while (request->merge.stage != TALLY_MPI_IDLE) {
    int ended = true;
    // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): merge.c started it
    const int code = wait ? MPI_Wait(&request->pending, MPI_STATUS_IGNORE)
                          : MPI_Test(&request->pending, &ended, MPI_STATUS_IGNORE);
    if (!code && !ended) break;
    status = tally_mpi_merge_advance(&request->merge, code, error);
  }
  return status;
}

tally_status tally_mpi_test(tally_mpi_request *request, int32_t *done, tally_error *error) {
  if (!request || !done) return missing(request ? "done" : "request", error);
  const tally_status status = progress(request, false, error);
  *done = request->merge.stage == TALLY_MPI_IDLE;
  return status;
}

tally_status tally_mpi_wait(tally_mpi_request *request, tally_error *error) {
  return request ? progress(request, true, error) : missing("request", error);
}
