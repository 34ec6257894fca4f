/* Compiled once per instruction set. */
#include "host/keys/kernels/cells.h"
#include "host/keys/kernels/lines.h"
#include "host/keys/kernels/sums.h"

const tally_keys_kernels TALLY_FOR_ISA(tally_keys_kernels) = {CELLS_ENTRIES, LINES_ENTRIES,
                                                              SUMS_ENTRIES};
