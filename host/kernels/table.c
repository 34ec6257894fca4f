/* Compiled once per instruction set, with TALLY_ISA as its name and TALLY_LANES as its width. */
#include "host/kernels/elementwise.h"
#include "host/kernels/extremes.h"
#include "host/kernels/gather.h"
#include "host/kernels/hausdorff.h"
#include "host/kernels/moments.h"
#include "host/kernels/totals.h"

extern const struct tally_axes_kernels TALLY_FOR_ISA(tally_axes_kernels)
    __attribute__((visibility("hidden")));
extern const struct tally_keys_kernels TALLY_FOR_ISA(tally_keys_kernels)
    __attribute__((visibility("hidden")));
extern const struct tally_steps_kernels TALLY_FOR_ISA(tally_steps_kernels)
    __attribute__((visibility("hidden")));
extern const struct tally_exact_kernels TALLY_FOR_ISA(tally_exact_kernels)
    __attribute__((visibility("hidden")));

#define QUOTE(isa) #isa
#define NAME(isa) QUOTE(isa)

const tally_kernels TALLY_FOR_ISA(tally_kernels) = {
    .name = NAME(TALLY_ISA),
    .lanes = LANES,
    ELEMENTWISE_ENTRIES,
    EXTREMES_ENTRIES,
    GATHER_ENTRIES,
    HAUSDORFF_ENTRIES,
    MOMENTS_ENTRIES,
    TOTALS_ENTRIES,
    .axes = &TALLY_FOR_ISA(tally_axes_kernels),
    .keys = &TALLY_FOR_ISA(tally_keys_kernels),
    .steps = &TALLY_FOR_ISA(tally_steps_kernels),
    .exact = &TALLY_FOR_ISA(tally_exact_kernels),
};
