#include "offload/machine.h"

#include "error.h"
#include "offload/build.h"
#include "offload/loader.h"
#include "offload/nearest.h"

#include <unistd.h>

static bool has_amd_driver(void) { return access("/dev/kfd", F_OK) == 0; }

/* `nvidia` says why NVIDIA's driver is of no use, if it is not. */
static tally_status explain_no_device(const tally_machine *machine, const tally_error *nvidia,
                                      tally_error *error) {
  if (machine->emu)
    return TALLY_FAIL(error, TALLY_ERROR_TARGET, "LLVM's offload runtime has no host plugin");
  if (!machine->cuda.count)
    return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                      "%s; and LLVM's runtime finds no AMD GPU: it needs libhsa-runtime64.so, "
                      "access to /dev/kfd, and a matching image among %s",
                      nvidia->message, TALLY_GPU_IMAGES);
  const tally_cuda_gpu gpu = tally_cuda_describe(&machine->cuda, 0);
  return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                    "no matching image: LLVM's runtime can load none of the module's (%s) on the "
                    "%s; build with sm_%d%d in TALLY_GPU_ARCHS",
                    TALLY_GPU_IMAGES, gpu.name, gpu.major, gpu.minor);
}

/* The runtime leaves out GPUs for which it has no image, so its numbers may not be the driver's.
 * The owner of an allocation tells which is which. */
static int find_ordinal(const tally_machine *machine, int device) {
  void *memory = machine->module->allocate(device, TALLY_SPACE_DEVICE, 1);
  if (!memory) return TALLY_NONE;
  const int ordinal = tally_cuda_locate(&machine->cuda, (uintptr_t)memory).owner;
  machine->module->release(device, TALLY_SPACE_DEVICE, memory);
  return ordinal;
}

tally_status tally_machine_open(bool emu, tally_machine *machine, tally_error *error) {
  *machine = (tally_machine){.emu = emu};
  tally_module_file file;
  TALLY_TRY(tally_module_find(emu, &file, error));
  tally_error nvidia = {0};
  if (!emu && tally_cuda_open(file.folder, &machine->cuda, &nvidia) != TALLY_OK &&
      !has_amd_driver())
    return TALLY_FAIL(error, TALLY_ERROR_TARGET, "%s; and there is no AMD driver (/dev/kfd)",
                      nvidia.message);
  TALLY_TRY(tally_module_load(&file, &machine->module, error));

  const int count = machine->module->device_count();
  if (count < 1) return explain_no_device(machine, &nvidia, error);
  /* A kernel launched on a device for which the module has no image would abort the process. */
  if (!emu && count > machine->cuda.count && !has_amd_driver())
    return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                      "this process has %d OpenMP devices but %d GPUs; Tally cannot share it with "
                      "code built for LLVM's host plugin",
                      count, machine->cuda.count);
  machine->count = count < TALLY_MAX_GPUS ? count : TALLY_MAX_GPUS;
  for (int device = 0; device < machine->count; device++)
    machine->ordinal[device] = machine->cuda.count ? find_ordinal(machine, device) : TALLY_NONE;
  return TALLY_OK;
}

tally_status tally_machine_choose(const tally_machine *machine, tally_device_request request,
                                  int *device, tally_error *error) {
  if (machine->emu) {
    *device = machine->count - 1; /* any GPUs of the application's own come first */
  } else if (request.number == TALLY_NONE) {
    tally_bus_id gpus[TALLY_MAX_GPUS];
    for (int g = 0; g < machine->count; g++)
      gpus[g] = tally_cuda_describe(&machine->cuda, machine->ordinal[g]).bus;
    *device = tally_nearest_gpu(gpus, machine->count);
  } else if (request.number < machine->count) {
    *device = request.number;
  } else {
    return TALLY_FAIL(error, TALLY_ERROR_TARGET, "there is no such GPU; the last is gpu:%d",
                      machine->count - 1);
  }
  return TALLY_OK;
}

int tally_machine_device(const tally_machine *machine, int ordinal) {
  for (int device = 0; device < machine->count && ordinal != TALLY_NONE; device++)
    if (machine->ordinal[device] == ordinal) return device;
  return TALLY_NONE;
}
