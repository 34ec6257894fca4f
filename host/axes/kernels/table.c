/* Compiled once per instruction set, like host/kernels/table.c. */
#include "host/axes/kernels/copy.h"
#include "host/axes/kernels/finish.h"
#include "host/axes/kernels/moments.h"
#include "host/axes/kernels/norms.h"
#include "host/axes/kernels/positions.h"

const struct tally_axes_kernels TALLY_FOR_ISA(tally_axes_kernels) = {
    COPY_ENTRIES,      FINISH_ENTRIES, MOMENTS_ENTRIES, NORMS_ENTRIES,
    POSITIONS_ENTRIES, RANGES_ENTRIES, TOTALS_ENTRIES};
