/* The table of the kernels of steps, for one instruction set. */
#include "host/kernels/steps/marks.h"
#include "host/kernels/steps/scan.h"
#include "host/kernels/steps/store.h"

const tally_steps_kernels TALLY_FOR_ISA(tally_steps_kernels) = {MARKS_ENTRIES, SCAN_ENTRIES,
                                                                STORE_ENTRIES};
