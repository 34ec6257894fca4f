#ifndef GPUSIM_DRIVER_IMAGES_H
#define GPUSIM_DRIVER_IMAGES_H

#include "device/image.h"

/* Whether these bytes lie in a variable that an image keeps in device memory. */
bool gpusim_is_variable(uintptr_t address, size_t bytes);

#endif
