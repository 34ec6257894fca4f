/* Compiled once per instruction set, like host/kernels/table.c. */
#include "host/axes/kernels/extremes.h"
#include "host/axes/kernels/finish.h"
#include "host/axes/kernels/in_place.h"
#include "host/axes/kernels/moments.h"

const struct tally_axes_kernels TALLY_FOR_ISA(tally_axes_kernels) = {
    COPY_ENTRIES,     EXTREMES_ENTRIES, FINISH_ENTRIES,
    IN_PLACE_ENTRIES, MOMENTS_ENTRIES,  TOTALS_ENTRIES};
