#include "header.h"

#include "outcome.h"

static tally_mpi_claim claim(uint64_t value) {
  return (tally_mpi_claim){(int64_t)value, (int64_t)~value};
}

static bool agreed(tally_mpi_claim least) { return least.value == ~least.complement; }

tally_mpi_header tally_mpi_header_of(const tally_exchange *exchange, int rank, int root,
                                     bool failed) {
  const tally_mpi_claim abstains = {INT64_MAX, INT64_MAX};
  const bool complete = exchange->started && !exchange->lacks_bounds;
  return (tally_mpi_header){
      .failed = failed ? rank : TALLY_MPI_NO_RANK,
      .started = exchange->started ? rank : TALLY_MPI_NO_RANK,
      .complete = complete ? rank : TALLY_MPI_NO_RANK,
      .root = claim(root),
      .identity = {claim(exchange->identity[0]), claim(exchange->identity[1])},
      .words = claim(exchange->cells * exchange->cell_words + exchange->param_words),
      .output_params = exchange->started ? claim(exchange->output_params) : abstains,
      .params = complete ? claim(exchange->params) : abstains};
}

tally_status tally_mpi_header_check(const tally_mpi_header *header, tally_error *error) {
  if (!agreed(header->root))
    return tally_mpi_fail(
        error, TALLY_ERROR_MISMATCH,
        "the ranks name different roots, or only some of them call for an all-reduce");
  if (!agreed(header->identity[0]) || !agreed(header->identity[1]) || !agreed(header->words))
    return tally_mpi_fail(error, TALLY_ERROR_MISMATCH,
                          "the ranks hold results of different plans: their texts, options, "
                          "selected outputs or axes differ");
  if (header->started != TALLY_MPI_NO_RANK && !agreed(header->output_params))
    return tally_mpi_fail(
        error, TALLY_ERROR_MISMATCH,
        "the ranks gave different values to a parameter that outputs use outside reductions");
  if (header->complete != TALLY_MPI_NO_RANK && !agreed(header->params))
    return tally_mpi_fail(error, TALLY_ERROR_MISMATCH,
                          "the ranks gave different values to a parameter that sets the bins of a "
                          "key; agree on the bounds first, by an all-reduce of min and max");
  return TALLY_OK;
}
