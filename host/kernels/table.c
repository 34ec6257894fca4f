/* The table of kernels for one instruction set, whose name is TALLY_ISA and width TALLY_LANES. */
#include "host/kernels/gather.h"
#include "host/kernels/hausdorff/distances.h"
#include "host/kernels/library.h"
#include "host/kernels/write.h"

/* The other tables are compiled apart, so that the build can do them in parallel. */
#pragma GCC visibility push(hidden)
extern const struct tally_chain_kernels TALLY_FOR_ISA(tally_chain_kernels);
extern const struct tally_whole_kernels TALLY_FOR_ISA(tally_whole_kernels);
extern const struct tally_axes_kernels TALLY_FOR_ISA(tally_axes_kernels);
extern const struct tally_keys_kernels TALLY_FOR_ISA(tally_keys_kernels);
extern const struct tally_exact_kernels TALLY_FOR_ISA(tally_exact_kernels);
extern const struct tally_steps_kernels TALLY_FOR_ISA(tally_steps_kernels);
extern const tally_task_kernel TALLY_FOR_ISA(tally_lookup_kernel);
#pragma GCC visibility pop

#define QUOTE(isa) #isa
#define NAME(isa) QUOTE(isa)

const tally_kernels TALLY_FOR_ISA(tally_kernels) = {
    .name = NAME(TALLY_ISA),
    .lanes = LANES,
    LIBRARY_ENTRIES,
    .lookup = &TALLY_FOR_ISA(tally_lookup_kernel),
    GATHER_ENTRIES,
    WRITE_ENTRIES,
    .chains = &TALLY_FOR_ISA(tally_chain_kernels),
    .whole = &TALLY_FOR_ISA(tally_whole_kernels),
    .axes = &TALLY_FOR_ISA(tally_axes_kernels),
    .keys = &TALLY_FOR_ISA(tally_keys_kernels),
    .exact = &TALLY_FOR_ISA(tally_exact_kernels),
    .steps = &TALLY_FOR_ISA(tally_steps_kernels),
    .hausdorff = hausdorff_kernels,
};
