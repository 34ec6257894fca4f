/* All that the core library knows of an offload module. A module holds the code that needs LLVM's
 * runtime and nothing else: it makes no decisions. */
#ifndef TALLY_OFFLOAD_INTERFACE_MODULE_H
#define TALLY_OFFLOAD_INTERFACE_MODULE_H

#include "offload/interface/hausdorff.h"
#include "offload/interface/whole.h"
#include "portable/pass.h"

#include <stddef.h>

/* Raise it with any change to this table or to what a launch points at, src/ops included. */
enum { TALLY_MODULE_VERSION = 6 };

#define TALLY_MODULE_SYMBOL "tally_module_table"

typedef enum tally_vendor { TALLY_VENDOR_HOST, TALLY_VENDOR_NVIDIA, TALLY_VENDOR_AMD } tally_vendor;

typedef struct tally_probe {
  tally_vendor vendor;
  int32_t teams;   /* enough to fill the device */
  int32_t threads; /* to ask for in each */
} tally_probe;

typedef enum tally_space {
  TALLY_SPACE_DEVICE,
  TALLY_SPACE_PINNED, /* host memory that kernels can reach */
  TALLY_SPACE_HOST    /* never asked of a module */
} tally_space;

/* The kernels that are made with kernels/posted.h: X(its constant's end, its function's end). */
// clang-format off
#define TALLY_KERNELS(X)                                                                           \
  X(STEPS, steps)                                                                                  \
  X(AXES, axes) X(KEYS, keys) X(CELLS, cells)                                                      \
  X(EXACT_LEAN, exact_lean)                                                                        \
  X(EXACT_GENERAL, exact_general)
// clang-format on

typedef enum tally_kernel {
#define TALLY_KERNEL_CONSTANT(constant, name) TALLY_KERNEL_##constant,
  TALLY_KERNELS(TALLY_KERNEL_CONSTANT)
#undef TALLY_KERNEL_CONSTANT
      TALLY_NKERNELS
} tally_kernel;

/* Devices have OpenMP's numbers. The runtime aborts on a bad one, and on any fault in a kernel. */
typedef struct tally_module {
  int32_t version;
  const char *images; /* the GPU architectures that it holds code for: "sm_80 gfx90a" */
  /* Hands the images to LLVM's runtime, which creates a context on each GPU that can run one.
   * Returns the number of devices. It may be called again, and must be before anything below. */
  int (*start)(void);
  /* For emu; a GPU's shape comes from its driver. `threads` is the team size wanted, or 0. */
  tally_probe (*probe)(int threads);
  void *(*allocate)(int device, tally_space space, size_t bytes); /* NULL on failure */
  void (*release)(int device, tally_space space, void *memory);
  bool (*copy_in)(int device, void *target, const void *host, size_t bytes);
  bool (*copy_out)(int device, void *host, const void *target, size_t bytes);
  void (*reduce)(int device, const tally_whole_args *launch); /* returns when it is done */
  void (*hausdorff)(int device, tally_hausdorff_phase phase, tally_hausdorff_args *launch,
                    int teams, int threads);
  void (*launch)(int device, tally_kernel kernel, tally_launch_buffer *launch_buffer, int teams,
                 int threads);
  /* See portable/kernel.h. */
  void (*portable)(int device, const tally_portable_pass *on_host,
                   const tally_portable_pass *on_device, tally_word *state);
} tally_module;

#endif
