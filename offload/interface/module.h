/* All that the core library knows of an offload module. A module holds the code that needs LLVM's
 * runtime and nothing else: it makes no decisions. */
#ifndef TALLY_OFFLOAD_INTERFACE_MODULE_H
#define TALLY_OFFLOAD_INTERFACE_MODULE_H

#include "offload/interface/pass.h"
#include "portable/pass.h"

#include <stddef.h>

/* Raise it with any change to interface/, or to the layout of a state in src/ops/. */
enum { TALLY_MODULE_VERSION = 14 };

#define TALLY_MODULE_SYMBOL "tally_module_table"

typedef enum tally_vendor { TALLY_VENDOR_HOST, TALLY_VENDOR_NVIDIA, TALLY_VENDOR_AMD } tally_vendor;

typedef struct tally_launch_shape {
  tally_vendor vendor;
  int32_t teams;   /* enough to fill the device */
  int32_t threads; /* to ask for in each */
} tally_launch_shape;

typedef enum tally_space {
  TALLY_SPACE_DEVICE,
  TALLY_SPACE_PINNED, /* host memory that kernels can reach */
  TALLY_SPACE_HOST,   /* from malloc; never asked of a module */
  TALLY_NSPACES
} tally_space;

/* X(a, b) is the kernel TALLY_KERNEL_a, which the function tally_kernel_b launches. */
// clang-format off
#define TALLY_KERNELS(X)                                                                           \
  X(WHOLE_UNSTAGED, whole_unstaged) X(WHOLE_LEAN, whole_lean) X(WHOLE_GENERAL, whole_general)      \
  X(WHOLE_DIRECT, whole_direct)                                                                    \
  X(EXACT_UNSTAGED, exact_unstaged) X(EXACT_LEAN, exact_lean) X(EXACT_GENERAL, exact_general)      \
  X(AXES, axes) X(KEYS, keys) X(CELLS, cells) X(MAP, map) X(SCAN, scan) X(HAUSDORFF, hausdorff)
// clang-format on

typedef enum tally_kernel {
#define TALLY_KERNEL_CONSTANT(constant, name) TALLY_KERNEL_##constant,
  TALLY_KERNELS(TALLY_KERNEL_CONSTANT)
#undef TALLY_KERNEL_CONSTANT
      TALLY_NKERNELS
} tally_kernel;

/* How a kernel actually ran. OpenMP runs a target region on the host if its launch fails. */
typedef struct tally_launch_report {
  int32_t on_device, teams, threads;
} tally_launch_report;

/* Pinned memory that takes a kernel's arguments to the device, and its report back. To pass a
 * struct by value, OpenMP would allocate and copy on every launch. */
typedef struct tally_launch_buffer {
  int64_t args[128];
  tally_launch_report report;
} tally_launch_buffer;

/* Returns when the kernel is done. `teams` and `threads` are upper limits. */
typedef void tally_kernel_function(int device, tally_launch_buffer *buffer, int teams, int threads);

/* Devices have OpenMP's numbers. The runtime aborts on a bad one, and on any fault in a kernel. */
typedef struct tally_module {
  int32_t version;
  const char *images; /* the GPU architectures that it holds code for: "sm_80 gfx90a" */
  /* Hands the images to LLVM's runtime, which creates a context on each GPU that can run one.
   * Returns the number of devices. It may be called again, and must be before anything below. */
  int (*start)(void);
  /* For emu; a GPU's shape comes from its driver. `threads` is the team size wanted, or 0. */
  tally_launch_shape (*probe)(int threads);
  void *(*allocate)(int device, tally_space space, size_t bytes); /* NULL on failure */
  void (*release)(int device, tally_space space, void *memory);
  bool (*copy_in)(int device, void *target, const void *host, size_t bytes);
  bool (*copy_out)(int device, void *host, const void *target, size_t bytes);
  tally_kernel_function *kernels[TALLY_NKERNELS];
  /* See portable/kernel.h. */
  void (*portable)(int device, const tally_portable_pass *on_host,
                   const tally_portable_pass *on_device, tally_word *state);
} tally_module;

#endif
