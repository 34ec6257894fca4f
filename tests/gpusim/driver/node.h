/* The node's state, its GPUs' contexts, and how the driver's functions start. */
#ifndef GPUSIM_DRIVER_NODE_H
#define GPUSIM_DRIVER_NODE_H

#include "gpusim.h"

#include <stddef.h>

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

enum { GPUSIM_NO_GPU = -1 };

extern gpusim_node gpusim_state;

/* Starts a function of the driver, which then holds the driver's one lock until it returns. */
#define GPUSIM_ENTER                                                                               \
  __attribute__((cleanup(gpusim_unlock))) const bool initialised = gpusim_lock();                  \
  if (!initialised) return CUDA_ERROR_NOT_INITIALIZED

/* The same for one that needs a current context, whose GPU it declares as `gpu`. */
#define GPUSIM_ENTER_ON(gpu)                                                                       \
  GPUSIM_ENTER;                                                                                    \
  const int(gpu) = gpusim_current_gpu();                                                           \
  if ((gpu) == GPUSIM_NO_GPU) return CUDA_ERROR_INVALID_CONTEXT

/* Returns whether cuInit has succeeded. */
bool gpusim_lock(void);
void gpusim_unlock(const bool *unused);

bool gpusim_has_gpu(int gpu);
int gpusim_current_gpu(void);
CUcontext gpusim_primary_context(int gpu);

#endif
