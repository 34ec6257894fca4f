/* Loading a module, which must be the very cubin of a retargeted image, and launching kernels. */
#include "driver/images.h"

#include "device/fault.h"
#include "device/launch.h"
#include "device/team.h"
#include "driver/streams.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_IMAGES = 8, MAX_KERNELS = 64 };

struct CUfunc_st {
  gpusim_launch launch; /* its image, kernel and GPU */
};

struct CUmod_st {
  const gpusim_image *image;
  struct CUfunc_st functions[MAX_KERNELS];
};

static const gpusim_image *images[MAX_IMAGES + 1];

void gpusim_register(const gpusim_image *image) {
  int count = 0;
  while (images[count]) count++;
  if (count == MAX_IMAGES) gpusim_fault("there are more than %d images", MAX_IMAGES);
  images[count] = image;
}

bool gpusim_is_variable(uintptr_t address, size_t bytes) {
  for (const gpusim_image **image = images; *image; image++)
    if (gpusim_in_variable((*image)->device_variables, address, bytes)) return true;
  return false;
}

/* The driver is not told the cubin's size, so it reads no further than the first difference. */
static bool is_cubin_of(const gpusim_image *image, const char *cubin) {
  const char *own = image->cubin;
  while (own < image->cubin_end && *own == *cubin) own++, cubin++;
  return own == image->cubin_end;
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned numOptions,
                            // NOLINTNEXTLINE(readability-non-const-parameter): as in cuda.h
                            CUjit_option *options, void **optionValues) {
  (void)numOptions, (void)options, (void)optionValues;
  GPUSIM_ENTER_ON(gpu);
  const gpusim_image **known = images;
  while (*known && !is_cubin_of(*known, image)) known++;
  if (!*known || gpu < gpusim_state.settings.without_image) return CUDA_ERROR_NO_BINARY_FOR_GPU;
  *module = gpusim_resize(NULL, 0, sizeof(struct CUmod_st));
  (*module)->image = *known;
  for (int k = 0; (*known)->kernels[k].name; k++) {
    if (k == MAX_KERNELS - 1) gpusim_fault("an image has too many kernels");
    (*module)->functions[k].launch = (gpusim_launch){*known, &(*known)->kernels[k], gpu};
  }
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule hmod) {
  free(hmod);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name) {
  for (*hfunc = hmod->functions; (*hfunc)->launch.kernel; ++*hfunc)
    if (strcmp((*hfunc)->launch.kernel->name, name) == 0) return CUDA_SUCCESS;
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuModuleGetGlobal(CUdeviceptr *dptr, size_t *bytes, CUmodule hmod, const char *name) {
  const gpusim_variable *variable = hmod->image->device_variables;
  while (variable->name && strcmp(variable->name, name) != 0) variable++;
  if (!variable->name) return CUDA_ERROR_NOT_FOUND;
  *dptr = variable->address;
  *bytes = variable->bytes;
  return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *pi, CUfunction_attribute attrib, CUfunction hfunc) {
  (void)hfunc;
  if (attrib != CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) return CUDA_ERROR_NOT_SUPPORTED;
  *pi = GPUSIM_MAX_THREADS;
  return CUDA_SUCCESS;
}

static void run_launch(void *launch) { gpusim_run_launch(launch); }

/* `extra` is a list of keys and values. */
static void *extra_value(void **extra, uintptr_t key) {
  for (; extra && extra[0]; extra += 2)
    if ((uintptr_t)extra[0] == key) return extra[1];
  return NULL;
}

/* It takes what LLVM passes: one dimension, and the parameters in one buffer. */
CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra) {
  GPUSIM_ENTER_STREAM(stream, hStream);
  if (gpusim_stream_gpu(stream) != f->launch.gpu) return CUDA_ERROR_INVALID_HANDLE;
  if (gridDimX < 1 || blockDimX < 1 || blockDimX > GPUSIM_MAX_THREADS)
    return CUDA_ERROR_INVALID_VALUE;
  if (gridDimY * gridDimZ * blockDimY * blockDimZ != 1 || sharedMemBytes || kernelParams)
    return CUDA_ERROR_NOT_SUPPORTED;

  /* The host's and the device's compilations of a target region each derive its parameters, and
   * nothing in the toolchain checks that they agree. */
  const gpusim_kernel *kernel = f->launch.kernel;
  const size_t *given = extra_value(extra, CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT);
  if (!given || *given != kernel->parameter_bytes)
    gpusim_fault("%s takes %zu bytes of parameters, and is given %zu", kernel->name,
                 kernel->parameter_bytes, given ? *given : 0);

  gpusim_state.counters.launches++;
  gpusim_state.counters.last_gpu = f->launch.gpu;
  if (gpusim_state.settings.drops_launches) return CUDA_SUCCESS;
  gpusim_launch *launch = gpusim_enqueue(stream, run_launch, sizeof *launch + *given);
  *launch = f->launch;
  launch->teams = (int)gridDimX;
  launch->threads = (int)blockDimX;
  launch->parameters =
      memcpy(launch + 1, extra_value(extra, CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT), *given);
  return CUDA_SUCCESS;
}
