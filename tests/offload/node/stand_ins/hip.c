/* The functions of HIP that Tally calls, over the simulated GPUs. It numbers them backwards, as
 * HIP_VISIBLE_DEVICES may. */
#include <cuda.h>
#include <gpusim.h>

static _Thread_local int current, last_error;

static int renumber(int gpu) { return gpusim()->settings.gpus - 1 - gpu; }

int hipGetDeviceCount(int *count) { return cuDeviceGetCount(count); }
int hipGetDevice(int *device) { return *device = current, 0; }
int hipSetDevice(int device) { return current = device, 0; }
int hipPeekAtLastError(void) { return last_error; }

int hipGetLastError(void) {
  const int code = last_error;
  last_error = 0;
  return code;
}

int hipDeviceGetPCIBusId(char *id, int size, int device) {
  return cuDeviceGetPCIBusId(id, size, renumber(device));
}

/* HIP's attributes have CUDA's numbers. */
int hipPointerGetAttribute(int *value, CUpointer_attribute attribute, CUdeviceptr address) {
  const int code = cuPointerGetAttribute(value, attribute, address);
  if (code) return last_error = code;
  if (attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) *value = renumber(*value);
  return 0;
}

static int wait_for(bool all, CUstream stream) {
  CUcontext context = NULL;
  cuDevicePrimaryCtxRetain(&context, renumber(current));
  cuCtxPushCurrent(context);
  const CUresult code = all ? cuCtxSynchronize() : cuStreamSynchronize(stream);
  cuCtxPopCurrent(NULL);
  return (int)code;
}

int hipDeviceSynchronize(void) { return wait_for(true, NULL); }
int hipStreamSynchronize(CUstream stream) { return wait_for(false, stream); }
