/* Support for libraries that merge results across processes, as tally_mpi.h does over MPI, or that
 * fork. Applications need none of it, and tally.h does not include it. */
#ifndef TALLY_EXCHANGE_H
#define TALLY_EXCHANGE_H

#include "tally/core.h"
#include "tally/recorder.h"

TALLY_BEGIN_DECLARATIONS

/* ---- A result's memory, to be sent and merged in place --------------------------------------- */

typedef struct tally_exchange {
  uint64_t identity[2]; /* of the plan and the shape: only results that agree in it can be merged */
  int64_t started;      /* 0 if nothing was added since the last reset */
  /* A hash of the parameters that the result remembers; results that are not empty must agree in
   * it. */
  uint64_t params;
  int64_t cells, cell_words;
  int64_t param_words;
  /* The states of the cells, followed by a copy of the parameters. The pointer is valid until the
   * result is destroyed, and the copy until it is next used. */
  int64_t *words;
  /* Nonzero if the result was unpacked from bytes that do not record the bounds of its bins, and
   * has had no data since. It need only agree in `output_params`, a hash of the other parameters.
   */
  int64_t lacks_bounds;
  uint64_t output_params;
  int64_t reserved[2];
} tally_exchange;

/* A result with several tables has one cell, which holds them all. That of a staged plan is
 * refused, except inside a tally_merger. */
tally_status tally_exchange_begin(tally_result *result, tally_exchange *exchange,
                                  tally_error *error);

/* Merges the states of `cells` cells, which may lie anywhere: `later` becomes `earlier` followed by
 * `later`. It uses scratch memory of the result, and may run on any one thread at a time. */
void tally_exchange_merge(tally_result *result, const int64_t *earlier, int64_t *later,
                          int64_t cells);

/* Ends an exchange, after the caller has filled `words` with the states and the parameters of a
 * result that is not empty. */
void tally_exchange_end(tally_result *result);

/* ---- Stages over several processes or chunks ------------------------------------------------- */

/* Merges `result` with those of the other processes, by the three functions above, so that all of
 * them end with the same bits. `local` is the status of this process's pass, and `error` describes
 * it if it is a failure; `result` may then be NULL. If one process has failed, all must. */
typedef tally_status (*tally_merger)(void *user, tally_result *result, tally_status local,
                                     tally_error *error);

/* Resets the result, and runs its plan over the blocks of all processes that make this call. It
 * calls `merge` after each pass, and also if it fails before one. A failure leaves the result
 * empty.
 */
tally_status tally_reduce_together(tally_context *context, const tally_blocks *blocks,
                                   const tally_value *params, tally_result *result,
                                   tally_merger merge, void *user, tally_error *error);

/* Sets `*blocks` to the chunk with this number, counted from 0, or to NULL after the last. The list
 * and its data must last until the next call. Chunk 0 must exist, and may be empty. A failure is
 * described in `error`. */
typedef tally_status (*tally_chunk_reader)(void *user, int64_t number, const tally_blocks **blocks,
                                           tally_error *error);

/* As tally_reduce_together, for data that does not fit in memory. Each pass reads all the chunks in
 * order, and must find the same elements in them. `merge` is NULL if there is one process. */
tally_status tally_reduce_chunks(tally_context *context, tally_chunk_reader read,
                                 const tally_value *params, tally_result *result,
                                 tally_merger merge, void *user, tally_error *error);

/* ---- One recorder over several processes ----------------------------------------------------- */

/* How the processes reach each other. All of them call each function together, with `user`. */
typedef struct tally_ranks {
  int32_t self; /* process 0 reads and writes the files */
  void *user;
  tally_merger merge;
  /* Fails in all processes if `local`, which `error` describes, is a failure in any. */
  tally_status (*agree)(void *user, tally_status local, tally_error *error);
  /* Copies process 0's bytes to the others. */
  tally_status (*broadcast)(void *user, void *bytes, int32_t size, tally_error *error);
  void (*release)(void *user); /* may be NULL; called by tally_recorder_close, not together */
  int64_t reserved[4];
} tally_ranks;

/* Like tally_recorder_open. If one process fails, all do, and `release` is not called. */
tally_status tally_recorder_open_together(const tally_ranks *ranks, const tally_schema *schema,
                                          const char *file, const char *folder,
                                          const tally_recorder_options *options,
                                          tally_recorder **recorder, tally_error *error);

/* ---- Sharing a node's cores ------------------------------------------------------------------ */

enum { TALLY_CPU_MASK_WORDS = 128 };

/* CPU c, as the operating system numbers it, is bit c % 64 of word c / 64. */
typedef struct tally_cpu_mask {
  uint64_t word[TALLY_CPU_MASK_WORDS];
} tally_cpu_mask;

/* The CPUs that this process may use. */
tally_status tally_process_cpus(tally_cpu_mask *mask, tally_error *error);

/* The processes on one node, for tally_context_options. Where several may run on the same cores, a
 * context takes only its share of them. */
typedef struct tally_processes {
  const tally_cpu_mask *masks; /* of each process on the node, in the same order in all of them */
  int32_t count, self;
} tally_processes;

/* ---- Forking --------------------------------------------------------------------------------- */

/* Call this just before fork() to keep the child's calls fast; it is optional. Without it, the
 * child of a threaded process starts new threads for every call. It ends the calling thread's
 * OpenMP team, with its threadprivate data, so that parent and child can each start a new team and
 * keep it. */
void tally_prepare_fork(void);

TALLY_END_DECLARATIONS

#endif
