/* The table of the kernels of bands, for one instruction set. */
#include "host/kernels/axes/copy.h"
#include "host/kernels/axes/exact.h"
#include "host/kernels/axes/finish.h"
#include "host/kernels/axes/higher_moments.h"
#include "host/kernels/axes/moments.h"
#include "host/kernels/axes/norms.h"
#include "host/kernels/axes/positions.h"

const struct tally_axes_kernels TALLY_FOR_ISA(tally_axes_kernels) = {
    COPY_ENTRIES,   FINISH_ENTRIES, MOMENTS_ENTRIES, NORMS_ENTRIES,         POSITIONS_ENTRIES,
    RANGES_ENTRIES, TOTALS_ENTRIES, EXACT_ENTRIES,   HIGHER_MOMENTS_ENTRIES};
