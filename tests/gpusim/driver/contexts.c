/* Each GPU has its primary context, and each host thread has a stack of current ones. */
#include "driver/node.h"

enum { MAX_DEPTH = 16 };

static struct CUctx_st {
  int references;
  unsigned flags;
} contexts[GPUSIM_MAX_GPUS];

static _Thread_local CUcontext stack[MAX_DEPTH];
static _Thread_local int depth;

static CUcontext current(void) { return depth ? stack[depth - 1] : NULL; }

CUcontext gpusim_primary_context(int gpu) { return &contexts[gpu]; }

int gpusim_current_gpu(void) {
  return current() && current()->references ? (int)(current() - contexts) : GPUSIM_NO_GPU;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
  GPUSIM_ENTER;
  if (!gpusim_has_gpu(dev)) return CUDA_ERROR_INVALID_DEVICE;
  if (dev < gpusim_state.settings.unavailable && !contexts[dev].references)
    return CUDA_ERROR_DEVICE_UNAVAILABLE;
  if (contexts[dev].references++ == 0) gpusim_state.counters.contexts++;
  *pctx = &contexts[dev];
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev) {
  GPUSIM_ENTER;
  if (!gpusim_has_gpu(dev)) return CUDA_ERROR_INVALID_DEVICE;
  if (!contexts[dev].references) return CUDA_ERROR_INVALID_CONTEXT;
  if (--contexts[dev].references == 0) gpusim_state.counters.contexts--;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice dev, unsigned *flags, int *active) {
  GPUSIM_ENTER;
  if (!gpusim_has_gpu(dev)) return CUDA_ERROR_INVALID_DEVICE;
  *flags = contexts[dev].flags;
  *active = contexts[dev].references > 0;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice dev, unsigned flags) {
  GPUSIM_ENTER;
  if (!gpusim_has_gpu(dev)) return CUDA_ERROR_INVALID_DEVICE;
  contexts[dev].flags = flags;
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext ctx) {
  GPUSIM_ENTER;
  if (!ctx || depth == MAX_DEPTH) return CUDA_ERROR_INVALID_VALUE;
  stack[depth++] = ctx;
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *pctx) {
  GPUSIM_ENTER;
  if (!depth) return CUDA_ERROR_INVALID_CONTEXT;
  if (pctx) *pctx = current();
  depth--;
  return CUDA_SUCCESS;
}

/* Replaces the top of the stack, or pops it if given NULL. */
CUresult cuCtxSetCurrent(CUcontext ctx) {
  GPUSIM_ENTER;
  if (depth) depth--;
  return ctx ? cuCtxPushCurrent(ctx) : CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *pctx) {
  GPUSIM_ENTER;
  *pctx = current();
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) {
  GPUSIM_ENTER_ON(gpu);
  *device = gpu;
  return CUDA_SUCCESS;
}

/* The sizes of the threads' stacks and of the heap, which LLVM asks for and does not use. */
CUresult cuCtxGetLimit(size_t *pvalue, CUlimit limit) {
  GPUSIM_ENTER_ON(gpu);
  *pvalue = limit == CU_LIMIT_STACK_SIZE ? 1 << 10 : 1 << 23;
  return CUDA_SUCCESS;
}
