/* What the ranks settle before any state is sent. One all-reduce takes the least of each word. */
#ifndef TALLY_MPI_HEADER_H
#define TALLY_MPI_HEADER_H

#include "tally/exchange.h"

#include <stdbool.h>

enum { TALLY_MPI_NO_RANK = INT32_MAX, TALLY_MPI_ALL_RANKS = -1 };

/* A value and its complement. Their minima are still complements only if all ranks had the same. */
typedef struct tally_mpi_claim {
  int64_t value, complement;
} tally_mpi_claim;

typedef struct tally_mpi_header {
  /* The first such rank, or TALLY_MPI_NO_RANK. A complete rank has data and knows its bins' bounds.
   */
  int64_t failed, started, complete;
  tally_mpi_claim root, identity[2], words, output_params, params;
} tally_mpi_header;

enum { TALLY_MPI_HEADER_WORDS = sizeof(tally_mpi_header) / sizeof(int64_t) };

tally_mpi_header tally_mpi_header_of(const tally_exchange *exchange, int rank, int root,
                                     bool failed);

/* After the all-reduce, if some rank has data: the one that gives the others their parameters. */
static inline int tally_mpi_header_source(const tally_mpi_header *header) {
  return (int)(header->complete == TALLY_MPI_NO_RANK ? header->started : header->complete);
}

/* After the all-reduce, if no rank failed. */
tally_status tally_mpi_header_check(const tally_mpi_header *header, tally_error *error);

#endif
