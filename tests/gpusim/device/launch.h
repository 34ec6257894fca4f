#ifndef GPUSIM_DEVICE_LAUNCH_H
#define GPUSIM_DEVICE_LAUNCH_H

#include "device/image.h"

typedef struct gpusim_launch {
  const gpusim_image *image;
  const gpusim_kernel *kernel;
  int gpu;
  int teams, threads;
  const void *parameters;
} gpusim_launch;

/* Runs it to its end on the calling thread. */
void gpusim_run_launch(const gpusim_launch *launch);

#endif
