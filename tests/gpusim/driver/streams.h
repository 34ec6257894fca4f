/* Work on a stream is done as late as CUDA allows: only when something waits for it. */
#ifndef GPUSIM_DRIVER_STREAMS_H
#define GPUSIM_DRIVER_STREAMS_H

#include "driver/node.h"

/* The stream that a handle names, which for a default stream depends on the current context. NULL
 * if that is needed and there is none. */
CUstream gpusim_stream(CUstream handle);
int gpusim_stream_gpu(CUstream stream);

/* Starts a function of the driver that takes a stream's handle, and declares `stream`. */
#define GPUSIM_ENTER_STREAM(stream, handle)                                                        \
  GPUSIM_ENTER;                                                                                    \
  CUstream stream = gpusim_stream(handle);                                                         \
  if (!(stream)) return CUDA_ERROR_INVALID_CONTEXT

/* Queues a call of `run`, and returns its argument: `bytes` of zeros for the caller to fill in. */
void *gpusim_enqueue(CUstream stream, void (*run)(void *argument), size_t bytes);

void gpusim_finish_stream(CUstream stream);
void gpusim_finish_gpu(int gpu);

#endif
