/* Chooses the instruction set whose kernels a context uses. */
#ifndef TALLY_HOST_MACHINE_ISA_H
#define TALLY_HOST_MACHINE_ISA_H

#include "host/kernels/kernels.h"

/* Takes the instruction set that is named, or else TALLY_ISA's, or else the widest. */
tally_status tally_kernels_choose(const char *name, const tally_kernels **kernels,
                                  tally_error *error);

#endif
