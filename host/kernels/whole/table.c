/* The table of the kernels of whole reductions, for one instruction set. */
#include "host/kernels/whole/extremes.h"
#include "host/kernels/whole/higher_moments.h"
#include "host/kernels/whole/moments.h"
#include "host/kernels/whole/narrow.h"
#include "host/kernels/whole/totals.h"

const tally_whole_kernels TALLY_FOR_ISA(tally_whole_kernels) = {
    EXTREMES_ENTRIES, MOMENTS_ENTRIES, HIGHER_MOMENTS_ENTRIES, NARROW_ENTRIES, TOTALS_ENTRIES};
