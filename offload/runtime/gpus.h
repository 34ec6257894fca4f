/* The devices that this process can use, or why there are none. A GPU has three numbers: the N of
 * "gpu:N", which counts those that the module has an image for; its driver's ordinal; and OpenMP's
 * device. emu counts as one GPU without a driver. */
#ifndef TALLY_OFFLOAD_RUNTIME_GPUS_H
#define TALLY_OFFLOAD_RUNTIME_GPUS_H

#include "offload/runtime/drivers/driver.h"

typedef struct tally_gpus {
  const tally_module *module;
  const tally_driver *driver;  /* NULL on emu */
  int visible;                 /* the GPUs that the driver sees */
  int count;                   /* those that are usable */
  int ordinal[TALLY_MAX_GPUS]; /* for each N of "gpu:N" */
  bool started;                /* whether LLVM's runtime has been started */
  int device[TALLY_MAX_GPUS];  /* once started; TALLY_NONE if LLVM's runtime left it out */
} tally_gpus;

/* Creates no context on a GPU. Loads LLVM only if there is a module and, for GPUs, a driver. */
tally_status tally_gpus_open(bool emu, tally_gpus *gpus, tally_error *error);

/* Finds the GPU that a request means. */
tally_status tally_gpus_choose(const tally_gpus *gpus, tally_device_request request, int *gpu,
                               tally_error *error);

/* Finds a GPU's device. The first call starts LLVM's runtime, which changes the current context. */
tally_status tally_gpus_start(tally_gpus *gpus, int gpu, int *device, tally_error *error);

/* The calling thread's current GPU, or TALLY_NONE. */
int tally_gpus_current(const tally_gpus *gpus);

tally_owner tally_gpus_locate(const tally_gpus *gpus, const void *memory);

/* Waits for the caller's work on one GPU. */
tally_status tally_gpus_wait(const tally_gpus *gpus, int gpu, tally_pending pending,
                             tally_error *error);

#endif
