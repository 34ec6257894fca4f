/* Lists the usable GPUs, chooses one, and matches each to its OpenMP device. */
#include "offload/runtime/machine.h"

#include "base/error.h"
#include "base/fpstate.h"
#include "offload/runtime/fork.h"
#include "offload/runtime/loader.h"
#include "offload/runtime/nearest.h"
#include "offload/runtime/runtimes.h"

#include <string.h>

static bool has_image(const tally_machine *machine, const tally_gpu *gpu) {
  for (const char *image = machine->module->images; *image; image += strspn(image, " ")) {
    const size_t length = strcspn(image, " ");
    if (machine->driver->runs(gpu, image, length)) return true;
    image += length;
  }
  return false;
}

static tally_status list_usable_gpus(tally_machine *machine, tally_error *error) {
  tally_gpu gpu = {0};
  for (int ordinal = 0; ordinal < machine->visible && machine->count < TALLY_MAX_GPUS; ordinal++) {
    gpu = machine->driver->describe(ordinal);
    if (has_image(machine, &gpu)) machine->ordinal[machine->count++] = ordinal;
  }
  if (machine->count) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                    "no matching image: none of the module's (%s) runs on the %s; build with %s in "
                    "TALLY_GPU_ARCHS",
                    machine->module->images, gpu.name, gpu.architecture);
}

/* Takes the first vendor that has a usable GPU. */
static tally_status open_gpus(const tally_module_file *file, tally_machine *machine,
                              tally_error *error) {
  tally_error reasons = {0};
  for (const tally_driver *const *driver = tally_drivers; *driver; driver++) {
    tally_error cause;
    machine->driver = *driver;
    if (machine->driver->open(file->folder, &machine->visible, &cause) == TALLY_OK) {
      TALLY_TRY(tally_module_load(file, &machine->module, error));
      if (list_usable_gpus(machine, &cause) == TALLY_OK) return TALLY_OK;
    }
    const tally_error earlier = reasons;
    tally_error_set(&reasons, TALLY_ERROR_TARGET, "%s%s%s", earlier.message,
                    earlier.status ? "; and " : "", cause.message);
  }
  return TALLY_FAIL(error, TALLY_ERROR_TARGET, "%s", reasons.message);
}

tally_status tally_machine_open(bool emu, tally_machine *machine, tally_error *error) {
  *machine = (tally_machine){.count = emu};
  TALLY_TRY(tally_devices_check(error));
  tally_module_file file;
  TALLY_TRY(tally_module_find(emu, &file, error));
  TALLY_TRY(emu ? tally_module_load(&file, &machine->module, error)
                : open_gpus(&file, machine, error));
  tally_devices_note_open();
  return TALLY_OK;
}

static int gpu_with_ordinal(const tally_machine *machine, int ordinal) {
  for (int gpu = 0; gpu < machine->count; gpu++)
    if (machine->ordinal[gpu] == ordinal) return gpu;
  return TALLY_NONE;
}

int tally_machine_callers_gpu(const tally_machine *machine) {
  return machine->driver ? gpu_with_ordinal(machine, machine->driver->callers_gpu()) : TALLY_NONE;
}

tally_owner tally_machine_locate(const tally_machine *machine, const void *memory) {
  if (!machine->driver || tally_devices_are_lost()) return (tally_owner){TALLY_NONE};
  const tally_region region = machine->driver->locate((uintptr_t)memory);
  return (tally_owner){gpu_with_ordinal(machine, region.owner), region.exclusive};
}

tally_status tally_machine_wait(const tally_machine *machine, int gpu, tally_pending pending,
                                tally_error *error) {
  if (!machine->driver || pending.wait == TALLY_WAIT_NONE) return TALLY_OK;
  return machine->driver->wait(machine->ordinal[gpu], pending, error);
}

static int nearest_gpu(const tally_machine *machine) {
  tally_bus_id buses[TALLY_MAX_GPUS];
  for (int gpu = 0; gpu < machine->count; gpu++)
    buses[gpu] = machine->driver->describe(machine->ordinal[gpu]).bus;
  return tally_nearest_gpu(buses, machine->count);
}

tally_status tally_machine_choose(const tally_machine *machine, tally_device_request request,
                                  int *gpu, tally_error *error) {
  if (request.number >= machine->count)
    return TALLY_FAIL(error, TALLY_ERROR_TARGET, "there is no such GPU; the last is gpu:%d",
                      machine->count - 1);
  *gpu = machine->count == 1 ? 0 : request.number;
  if (*gpu == TALLY_NONE) *gpu = tally_machine_callers_gpu(machine);
  if (*gpu == TALLY_NONE) *gpu = nearest_gpu(machine);
  return TALLY_OK;
}

/* The runtime numbers its devices image by image. An allocation's owner tells which is which. */
static void match_devices(tally_machine *machine, int ndevices) {
  for (int gpu = 0; gpu < machine->count; gpu++) machine->device[gpu] = TALLY_NONE;
  for (int device = 0; device < ndevices; device++) {
    void *memory = machine->module->allocate(device, TALLY_SPACE_DEVICE, 1);
    if (!memory) continue;
    const int gpu = tally_machine_locate(machine, memory).gpu;
    if (gpu != TALLY_NONE) machine->device[gpu] = device;
    machine->module->release(device, TALLY_SPACE_DEVICE, memory);
  }
}

static tally_status start_runtime(tally_machine *machine, tally_error *error) {
  const tally_fpstate callers = tally_fpstate_enter(); /* for the threads that it starts */
  tally_start_modules_runtime();
  const int ndevices = machine->module->start();
  tally_fpstate_leave(&callers);
  /* Using a device for which the module has no image would abort the process. */
  if (machine->driver && ndevices > machine->count)
    return TALLY_FAIL(
        error, TALLY_ERROR_TARGET,
        "this process has %d OpenMP devices but %d GPUs that Tally can use; it cannot "
        "be shared with code for LLVM's host plugin, or with other GPUs",
        ndevices, machine->count);
  if (machine->count > 1)
    match_devices(machine, ndevices);
  else /* On emu, any GPUs of the application's own come first. */
    machine->device[0] = ndevices > 0 ? ndevices - 1 : TALLY_NONE;
  machine->started = true;
  return TALLY_OK;
}

tally_status tally_machine_start(tally_machine *machine, int gpu, int *device, tally_error *error) {
  if (!machine->started) TALLY_TRY(start_runtime(machine, error));
  *device = machine->device[gpu];
  if (*device != TALLY_NONE) return TALLY_OK;
  if (!machine->driver)
    return TALLY_FAIL(error, TALLY_ERROR_TARGET, "LLVM's offload runtime has no host plugin");
  return TALLY_FAIL(error, TALLY_ERROR_TARGET, "LLVM's runtime could not start gpu:%d: %s", gpu,
                    machine->driver->advice);
}
