/* Compiled once per instruction set. */
#include "host/steps/kernels/marks.h"
#include "host/steps/kernels/scan.h"
#include "host/steps/kernels/store.h"

const tally_steps_kernels TALLY_FOR_ISA(tally_steps_kernels) = {MARKS_ENTRIES, SCAN_ENTRIES,
                                                                STORE_ENTRIES};
