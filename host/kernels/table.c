/* Compiled once per instruction set, with TALLY_ISA as its name and TALLY_LANES as its width. */
#include "host/kernels/elementwise.h"
#include "host/kernels/extremes.h"
#include "host/kernels/gather.h"
#include "host/kernels/hausdorff.h"
#include "host/kernels/moments.h"
#include "host/kernels/totals.h"

#define TABLE(isa)                                                                                 \
  const tally_kernels tally_kernels_##isa = {.name = #isa,                                         \
                                             .lanes = LANES,                                       \
                                             ELEMENTWISE_ENTRIES,                                  \
                                             EXTREMES_ENTRIES,                                     \
                                             GATHER_ENTRIES,                                       \
                                             HAUSDORFF_ENTRIES,                                    \
                                             MOMENTS_ENTRIES,                                      \
                                             TOTALS_ENTRIES};
#define EXPANDED_TABLE(isa) TABLE(isa)
EXPANDED_TABLE(TALLY_ISA)
