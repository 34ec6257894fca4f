/* Tally across MPI ranks (docs/mpi.md). Link libtally_mpi; the core never links MPI.
 *
 * Every function here but tally_mpi_test and tally_mpi_wait is collective over its communicator,
 * which must be an intracommunicator. A merge makes three collectives, whatever the plan: the ranks
 * agree on a small header, reduce in rank order, and broadcast. So all of them get the same bits.
 * As in MPI, a call that blocks does not match one that does not.
 *
 * `local` is the status of this rank's own work, usually of tally_reduce. Pass it on instead of
 * returning early, which would leave the other ranks waiting:
 *
 *   tally_status status = tally_reduce(context, blocks, params, result, &error);
 *   status = tally_mpi_allreduce(result, status, comm, &error);
 *
 * If it is not TALLY_OK, `result` may be NULL, and `error` must be NULL or describe that failure.
 * Such a rank gets its own status back. The others get TALLY_ERROR_MPI, with the lowest such rank
 * and its message. Ranks that differ in plan, shape, remembered parameters or root all get
 * TALLY_ERROR_MISMATCH. No result changes in these cases. If MPI itself fails, and its error
 * handler returns, the status is TALLY_ERROR_MPI and the result must be reset. */
#ifndef TALLY_MPI_H
#define TALLY_MPI_H

#include "tally.h"

#include <mpi.h>

TALLY_BEGIN_DECLARATIONS

/* Like tally_context_create, but ranks that may run on the same cores divide them, where each would
 * otherwise start a thread on every one. `comm` should hold all ranks of the job. `threads` and
 * OMP_NUM_THREADS still set the count. If any rank fails, all do. */
tally_status tally_mpi_context_create(MPI_Comm comm, const char *target,
                                      const tally_context_options *options, tally_context **context,
                                      tally_error *error);

/* Replaces each rank's result with the merge of them all. A rank with no data passes an empty one.
 */
tally_status tally_mpi_allreduce(tally_result *result, tally_status local, MPI_Comm comm,
                                 tally_error *error);

/* As tally_mpi_allreduce, but only the root's result changes. */
tally_status tally_mpi_reduce(tally_result *result, tally_status local, int root, MPI_Comm comm,
                              tally_error *error);

/* Runs the result's plan over the blocks of all ranks, and replaces each rank's result with the
 * outcome. It merges after each pass, so it is the one way to run a plan with stages or quantiles
 * across ranks. A rank with no data passes an empty list. If any rank fails, all do, and their
 * results are left empty. */
tally_status tally_mpi_run(tally_context *context, const tally_blocks *blocks,
                           const tally_value *params, tally_result *result, MPI_Comm comm,
                           tally_error *error);

/* Like tally_recorder_open, for the blocks of all ranks. Rank 0 alone reads the plan and writes the
 * files. tally_recorder_record and tally_recorder_checkpoint are then collective over `comm`, which
 * must outlive the recorder, and every rank gives the same options and steps. If any rank fails,
 * all do. The default context is that of tally_mpi_context_create. */
tally_status tally_mpi_recorder_open(MPI_Comm comm, const tally_schema *schema, const char *file,
                                     const char *folder, const tally_recorder_options *options,
                                     tally_recorder **recorder, tally_error *error);

/* ---- Without blocking ------------------------------------------------------------------------ */

/* A request runs one merge at a time, and can be reused. It holds a duplicate of the communicator,
 * so its later collectives cannot be confused with the caller's or another request's. */
typedef struct tally_mpi_request tally_mpi_request;

tally_status tally_mpi_request_create(MPI_Comm comm, tally_mpi_request **request,
                                      tally_error *error);

/* Waits for a merge in progress. Call it before MPI_Finalize. */
void tally_mpi_request_destroy(tally_mpi_request *request);

/* Starts tally_mpi_allreduce. It fails only if it starts nothing: tally_mpi_test or tally_mpi_wait
 * reports the outcome, `local` included. Leave the result alone until then. */
tally_status tally_mpi_iallreduce(tally_result *result, tally_status local,
                                  tally_mpi_request *request, tally_error *error);

/* A merge advances to its next collective only inside tally_mpi_test and tally_mpi_wait. So call
 * tally_mpi_test now and then; wait for several requests in the same order on all ranks; and do not
 * block on a message that another rank sends only after its own wait. `*done` is set also if the
 * merge failed. With no merge in progress, both succeed at once. */
tally_status tally_mpi_test(tally_mpi_request *request, int32_t *done, tally_error *error);
tally_status tally_mpi_wait(tally_mpi_request *request, tally_error *error);

TALLY_END_DECLARATIONS

#endif
