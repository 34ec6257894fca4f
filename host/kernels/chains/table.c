/* The kernels of chains for one instruction set. */
#include "host/kernels/chains/operations.h"
#include "host/kernels/chains/run.h"
#include "host/kernels/chains/sums.h"

const tally_chain_kernels TALLY_FOR_ISA(tally_chain_kernels) = {RUN_ENTRIES, OPERATION_ENTRIES,
                                                                SUM_ENTRIES};
