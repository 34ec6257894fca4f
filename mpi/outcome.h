/* How one rank's failure becomes every rank's. */
#ifndef TALLY_MPI_OUTCOME_H
#define TALLY_MPI_OUTCOME_H

#include "tally_mpi.h"

/* Describes a failure in `error`, which may be NULL, and returns `status`. */
tally_status tally_mpi_fail(tally_error *error, tally_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The status for what an MPI function returned. */
tally_status tally_mpi_check(int code, tally_error *error);

/* Refuses a communicator on which no collective can be made. */
tally_status tally_mpi_check_communicator(MPI_Comm comm, tally_error *error);

/* What to tell the other ranks of `local`. `error` may be NULL. */
tally_error tally_mpi_describe(tally_status local, const tally_error *error);

/* The outcome on a rank whose own is `own`, once it has the message of a rank that failed. */
tally_status tally_mpi_blame(const tally_error *own, int failed, const char *message,
                             tally_error *error);

/* Succeeds only if `own` is TALLY_OK on every rank. */
tally_status tally_mpi_agree(const tally_error *own, MPI_Comm comm, tally_error *error);

#endif
