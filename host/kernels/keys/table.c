/* The table of the kernels of keyed reductions, for one instruction set. */
#include "host/kernels/keys/bins.h"
#include "host/kernels/keys/cells.h"
#include "host/kernels/keys/deposits.h"
#include "host/kernels/keys/lines.h"
#include "host/kernels/keys/log_bins.h"
#include "host/kernels/keys/moments.h"
#include "host/kernels/keys/pending_moments.h"
#include "host/kernels/keys/sums.h"

const tally_keys_kernels TALLY_FOR_ISA(tally_keys_kernels) = {
    BINS_ENTRIES, CELLS_ENTRIES,    LINES_ENTRIES,   MOMENTS_ENTRIES, PENDING_MOMENTS_ENTRIES,
    SUMS_ENTRIES, LOG_BINS_ENTRIES, DEPOSITS_ENTRIES};
