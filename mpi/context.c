/* A context that knows the other ranks on its node. */
#include "outcome.h"
#include "tally/exchange.h"

#include <stdlib.h>

/* Collective over `comm`. `node` is the part of it on this node. */
static tally_status create(MPI_Comm comm, MPI_Comm node, const char *target,
                           tally_context_options options, tally_context **context,
                           tally_error *error) {
  int count = 0;
  int self = 0;
  MPI_Comm_size(node, &count);
  MPI_Comm_rank(node, &self);
  tally_error own = {TALLY_OK};
  tally_cpu_mask *masks = calloc(count, sizeof *masks);
  if (masks)
    tally_process_cpus(&masks[self], &own);
  else
    tally_mpi_fail(&own, TALLY_ERROR_MEMORY, "out of memory for the context");
  if (!context) tally_mpi_fail(&own, TALLY_ERROR_ARGUMENT, "`context` is NULL");
  tally_status status = tally_mpi_agree(&own, comm, error);

  tally_context *made = NULL;
  if (!status) {
    options.processes = &(tally_processes){masks, count, self};
    if (!tally_mpi_check(MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, masks,
                                       TALLY_CPU_MASK_WORDS, MPI_UINT64_T, node),
                         &own))
      tally_context_create(target, &options, &made, &own);
    status = tally_mpi_agree(&own, comm, error);
  }
  free(masks);
  if (!status && context)
    *context = made;
  else
    tally_context_destroy(made);
  return status;
}

tally_status tally_mpi_context_create(MPI_Comm comm, const char *target,
                                      const tally_context_options *options, tally_context **context,
                                      tally_error *error) {
  MPI_Comm node = MPI_COMM_NULL;
  tally_status status = tally_mpi_check_communicator(comm, error);
  if (!status)
    status = tally_mpi_check(
        MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node), error);
  if (status) return status;
  status =
      create(comm, node, target, options ? *options : (tally_context_options){0}, context, error);
  MPI_Comm_free(&node);
  return status;
}
