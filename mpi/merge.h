/* One merge across ranks, as a sequence of collectives that may or may not block. */
#ifndef TALLY_MPI_MERGE_H
#define TALLY_MPI_MERGE_H

#include "header.h"
#include "tally_mpi.h"

/* The collective that was started last. */
typedef enum tally_mpi_stage {
  TALLY_MPI_IDLE,
  TALLY_MPI_AGREEING,
  TALLY_MPI_BLAMING, /* a rank failed, and broadcasts its message */
  TALLY_MPI_REDUCING,
  TALLY_MPI_BROADCASTING
} tally_mpi_stage;

typedef struct tally_mpi_merge {
  MPI_Comm comm;
  MPI_Request *pending; /* NULL if the collectives block */
  tally_mpi_stage stage;
  int rank, root; /* the root may be TALLY_MPI_ALL_RANKS */
  tally_result *result;
  tally_exchange exchange;
  tally_mpi_header header;
  MPI_Datatype cell;
  MPI_Op merge_cells;
  tally_error own, blamed;
} tally_mpi_merge;

/* Starts the first collective. `comm` and `pending` are set. `own` is this rank's outcome so far.
 */
tally_status tally_mpi_merge_start(tally_mpi_merge *m, tally_result *result, const tally_error *own,
                                   int root, tally_error *error);

/* Once a collective has ended with `code`, starts the next or becomes idle. */
tally_status tally_mpi_merge_advance(tally_mpi_merge *m, int code, tally_error *error);

#endif
