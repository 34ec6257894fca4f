/* Lists the usable GPUs, chooses one, and matches each to its OpenMP device. */
#include "offload/runtime/gpus.h"

#include "base/error.h"
#include "base/fpstate.h"
#include "offload/runtime/fork.h"
#include "offload/runtime/loader.h"
#include "offload/runtime/nearest.h"
#include "offload/runtime/runtimes.h"

#include <string.h>

static bool has_image(const tally_gpus *gpus, const tally_gpu *gpu) {
  for (const char *image = gpus->module->images; *image; image += strspn(image, " ")) {
    const size_t length = strcspn(image, " ");
    if (gpus->driver->runs(gpu, image, length)) return true;
    image += length;
  }
  return false;
}

static tally_status list_usable_gpus(tally_gpus *gpus, tally_error *error) {
  tally_gpu gpu = {0};
  for (int ordinal = 0; ordinal < gpus->visible && gpus->count < TALLY_MAX_GPUS; ordinal++) {
    gpu = gpus->driver->describe(ordinal);
    if (has_image(gpus, &gpu)) gpus->ordinal[gpus->count++] = ordinal;
  }
  if (gpus->count) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                    "no matching image: none of the module's (%s) runs on the %s; build with %s in "
                    "TALLY_GPU_ARCHS",
                    gpus->module->images, gpu.name, gpu.architecture);
}

/* Takes the first vendor that has a usable GPU. */
static tally_status open_gpus(const tally_module_file *file, tally_gpus *gpus, tally_error *error) {
  tally_error reasons = {0};
  for (const tally_driver *const *driver = tally_drivers; *driver; driver++) {
    tally_error cause;
    gpus->driver = *driver;
    if (gpus->driver->open(file->folder, &gpus->visible, &cause) == TALLY_OK) {
      TALLY_TRY(tally_module_load(file, &gpus->module, error));
      if (list_usable_gpus(gpus, &cause) == TALLY_OK) return TALLY_OK;
    }
    const tally_error earlier = reasons;
    tally_error_set(&reasons, TALLY_ERROR_TARGET, "%s%s%s", earlier.message,
                    earlier.status ? "; and " : "", cause.message);
  }
  return TALLY_FAIL(error, TALLY_ERROR_TARGET, "%s", reasons.message);
}

tally_status tally_gpus_open(bool emu, tally_gpus *gpus, tally_error *error) {
  *gpus = (tally_gpus){.count = emu};
  TALLY_TRY(tally_devices_check(error));
  tally_module_file file;
  TALLY_TRY(tally_module_find(emu, &file, error));
  TALLY_TRY(emu ? tally_module_load(&file, &gpus->module, error) : open_gpus(&file, gpus, error));
  tally_devices_note_open();
  return TALLY_OK;
}

static int gpu_with_ordinal(const tally_gpus *gpus, int ordinal) {
  for (int gpu = 0; gpu < gpus->count; gpu++)
    if (gpus->ordinal[gpu] == ordinal) return gpu;
  return TALLY_NONE;
}

int tally_gpus_current(const tally_gpus *gpus) {
  return gpus->driver ? gpu_with_ordinal(gpus, gpus->driver->callers_gpu()) : TALLY_NONE;
}

tally_owner tally_gpus_locate(const tally_gpus *gpus, const void *memory) {
  if (!gpus->driver || tally_devices_are_lost()) return (tally_owner){TALLY_NONE};
  const tally_driver_memory found = gpus->driver->locate((uintptr_t)memory);
  return (tally_owner){gpu_with_ordinal(gpus, found.owner), found.exclusive};
}

tally_status tally_gpus_wait(const tally_gpus *gpus, int gpu, tally_pending pending,
                             tally_error *error) {
  if (!gpus->driver || pending.wait == TALLY_WAIT_NONE) return TALLY_OK;
  return gpus->driver->wait(gpus->ordinal[gpu], pending, error);
}

static int nearest_gpu(const tally_gpus *gpus) {
  tally_bus_id buses[TALLY_MAX_GPUS];
  for (int gpu = 0; gpu < gpus->count; gpu++)
    buses[gpu] = gpus->driver->describe(gpus->ordinal[gpu]).bus;
  return tally_nearest_gpu(buses, gpus->count);
}

tally_status tally_gpus_choose(const tally_gpus *gpus, tally_device_request request, int *gpu,
                               tally_error *error) {
  if (request.number >= gpus->count)
    return TALLY_FAIL(error, TALLY_ERROR_TARGET, "there is no such GPU; the last is gpu:%d",
                      gpus->count - 1);
  *gpu = gpus->count == 1 ? 0 : request.number;
  if (*gpu == TALLY_NONE) *gpu = tally_gpus_current(gpus);
  if (*gpu == TALLY_NONE) *gpu = nearest_gpu(gpus);
  return TALLY_OK;
}

/* The runtime numbers its devices image by image. An allocation's owner tells which is which. */
static void match_devices(tally_gpus *gpus, int ndevices) {
  for (int gpu = 0; gpu < gpus->count; gpu++) gpus->device[gpu] = TALLY_NONE;
  for (int device = 0; device < ndevices; device++) {
    void *memory = gpus->module->allocate(device, TALLY_SPACE_DEVICE, 1);
    if (!memory) continue;
    const int gpu = tally_gpus_locate(gpus, memory).gpu;
    if (gpu != TALLY_NONE) gpus->device[gpu] = device;
    gpus->module->release(device, TALLY_SPACE_DEVICE, memory);
  }
}

static tally_status start_runtime(tally_gpus *gpus, tally_error *error) {
  const tally_fpstate callers = tally_fpstate_enter(); /* for the threads that it starts */
  tally_start_modules_runtime();
  const int ndevices = gpus->module->start();
  tally_fpstate_leave(&callers);
  /* Using a device for which the module has no image would abort the process. */
  if (gpus->driver && ndevices > gpus->count)
    return TALLY_FAIL(
        error, TALLY_ERROR_TARGET,
        "this process has %d OpenMP devices but %d GPUs that Tally can use; it cannot "
        "be shared with code for LLVM's host plugin, or with other GPUs",
        ndevices, gpus->count);
  if (gpus->count > 1)
    match_devices(gpus, ndevices);
  else /* On emu, any GPUs of the application's own come first. */
    gpus->device[0] = ndevices > 0 ? ndevices - 1 : TALLY_NONE;
  gpus->started = true;
  return TALLY_OK;
}

tally_status tally_gpus_start(tally_gpus *gpus, int gpu, int *device, tally_error *error) {
  if (!gpus->started) TALLY_TRY(start_runtime(gpus, error));
  *device = gpus->device[gpu];
  if (*device != TALLY_NONE) return TALLY_OK;
  if (!gpus->driver)
    return TALLY_FAIL(error, TALLY_ERROR_TARGET, "LLVM's offload runtime has no host plugin");
  return TALLY_FAIL(error, TALLY_ERROR_TARGET, "LLVM's runtime could not start gpu:%d: %s", gpu,
                    gpus->driver->advice);
}
