/* The application's HIP runtime, which alone knows its streams, current device and managed memory.
 * Tally never loads it. HIP has its own numbers for GPUs, so these functions use PCI addresses. */
#ifndef TALLY_OFFLOAD_RUNTIME_DRIVERS_HIP_H
#define TALLY_OFFLOAD_RUNTIME_DRIVERS_HIP_H

#include "offload/runtime/drivers/driver.h"

/* Each of these is empty if there is no such GPU, or no HIP. */
tally_bus_id tally_hip_current_gpu(void);
tally_bus_id tally_hip_managed_owner(uintptr_t address);

/* As a driver's `wait`. `gpu` is NULL for all. */
tally_status tally_hip_wait(const tally_bus_id *gpu, tally_pending pending, tally_error *error);

#endif
