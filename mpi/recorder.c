/* A recorder whose ranks reach each other over a communicator. */
#include "outcome.h"
#include "tally/exchange.h"

#include <stdlib.h>

typedef struct team {
  MPI_Comm comm;
  tally_context *context; /* if the caller gave none */
} team;

static tally_status merge(void *user, tally_result *result, tally_status local,
                          tally_error *error) {
  return tally_mpi_allreduce(result, local, ((team *)user)->comm, error);
}

static tally_status agree(void *user, tally_status local, tally_error *error) {
  const tally_error own = tally_mpi_describe(local, error);
  return tally_mpi_agree(&own, ((team *)user)->comm, error);
}

static tally_status broadcast(void *user, void *bytes, int32_t size, tally_error *error) {
  return tally_mpi_check(MPI_Bcast(bytes, size, MPI_BYTE, 0, ((team *)user)->comm), error);
}

static void release(void *user) {
  if (user) tally_context_destroy(((team *)user)->context);
  free(user);
}

tally_status tally_mpi_recorder_open(MPI_Comm comm, const tally_schema *schema, const char *file,
                                     const char *folder, const tally_recorder_options *options,
                                     tally_recorder **recorder, tally_error *error) {
  tally_status status = tally_mpi_check_communicator(comm, error);
  if (status) return status;
  tally_error own = {TALLY_OK};
  team *ranks = calloc(1, sizeof *ranks);
  if (!ranks) tally_mpi_fail(&own, TALLY_ERROR_MEMORY, "out of memory for the recorder");
  status = tally_mpi_agree(&own, comm, error);
  if (!ranks) return status;

  int self = 0;
  MPI_Comm_rank(comm, &self);
  ranks->comm = comm;
  tally_recorder_options chosen = options ? *options : (tally_recorder_options){0};
  if (!status && !chosen.context) {
    status = tally_mpi_context_create(comm, "auto", NULL, &ranks->context, error);
    chosen.context = ranks->context;
  }
  if (!status)
    status =
        tally_recorder_open_together(&(tally_ranks){self, ranks, merge, agree, broadcast, release},
                                     schema, file, folder, &chosen, recorder, error);
  if (status) release(ranks);
  return status;
}
