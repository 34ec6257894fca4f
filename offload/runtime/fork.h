/* Neither a GPU's driver nor LLVM's offload runtime survives fork(), so a child must call neither
 * if its parent has opened a device. backend.h declares tally_devices_check. */
#ifndef TALLY_OFFLOAD_RUNTIME_FORK_H
#define TALLY_OFFLOAD_RUNTIME_FORK_H

#include "jobs/backend.h"

void tally_devices_note_open(void);

/* Whether this process is such a child. */
bool tally_devices_are_lost(void);

#endif
