/* What ../retarget makes of one sm_90 image. It writes these structs in LLVM IR, so a change here
 * needs one there. */
#ifndef GPUSIM_DEVICE_IMAGE_H
#define GPUSIM_DEVICE_IMAGE_H

#include "gpusim.h"

#include <stddef.h>

typedef struct gpusim_kernel {
  const char *name;
  void (*run)(const void *parameters);
  size_t parameter_bytes;
  size_t may_depend_on_order; /* 0 or 1 */
} gpusim_kernel;

typedef struct gpusim_variable {
  const char *name;
  uintptr_t address;
  size_t bytes;
} gpusim_variable;

typedef struct gpusim_image {
  const char *listing;           /* the path of its IR, whose lines the hooks are given */
  const char *cubin, *cubin_end; /* what ptxas made of the same IR, and the driver is handed */
  /* Each list ends with a NULL name. */
  const gpusim_kernel *kernels;
  const gpusim_variable *device_variables, *team_variables;
} gpusim_image;

/* Each image calls it when it is loaded. */
GPUSIM_EXPORT void gpusim_register(const gpusim_image *image);

static inline bool gpusim_in_variable(const gpusim_variable *list, uintptr_t address,
                                      size_t bytes) {
  for (; list->name; list++)
    if (address >= list->address && address + bytes <= list->address + list->bytes) return true;
  return false;
}

#endif
