/* The devices that this process can use, or why there are none. */
#ifndef TALLY_OFFLOAD_MACHINE_H
#define TALLY_OFFLOAD_MACHINE_H

#include "backend.h"
#include "offload/cuda.h"
#include "offload/module.h"

enum { TALLY_MAX_GPUS = 64 }; /* any more are not used */

typedef struct tally_machine {
  const tally_module *module;
  bool emu;
  int count; /* of OpenMP devices */
  tally_cuda cuda;
  int ordinal[TALLY_MAX_GPUS]; /* each device's number in NVIDIA's driver, or TALLY_NONE */
} tally_machine;

/* Loads LLVM only if there is a module and, for GPUs, a driver. */
tally_status tally_machine_open(bool emu, tally_machine *machine, tally_error *error);

/* Finds the OpenMP device that a request means. */
tally_status tally_machine_choose(const tally_machine *machine, tally_device_request request,
                                  int *device, tally_error *error);

/* The device with this ordinal, or TALLY_NONE. */
int tally_machine_device(const tally_machine *machine, int ordinal);

#endif
