/* The questions that OpenMP cannot answer, put to a vendor's driver. Drivers are opened at run
 * time, so building needs neither CUDA nor ROCm. An ordinal is the driver's number for a GPU. */
#ifndef TALLY_OFFLOAD_RUNTIME_DRIVERS_DRIVER_H
#define TALLY_OFFLOAD_RUNTIME_DRIVERS_DRIVER_H

#include "jobs/backend.h"
#include "offload/interface/module.h"

enum { TALLY_MAX_GPUS = 64 }; /* any more are not used */

typedef struct tally_bus_id {
  char text[16]; /* "0000:3b:00.0" */
} tally_bus_id;

/* What the driver does not tell is zero or empty. */
typedef struct tally_gpu {
  char name[96];
  char architecture[64]; /* as in TALLY_GPU_ARCHS */
  tally_bus_id bus;
  int teams;           /* how many it takes to fill the GPU */
  bool reads_pageable; /* whether its kernels can read any host memory */
} tally_gpu;

/* What a driver knows of the allocation that holds an address. */
typedef struct tally_driver_memory {
  bool known;     /* false for ordinary host memory, and for addresses of nothing */
  bool exclusive; /* only its owner can read it */
  int owner;      /* the ordinal for device and managed memory, and otherwise TALLY_NONE */
  uintptr_t begin, end;
} tally_driver_memory;

typedef struct tally_driver {
  tally_vendor vendor;
  bool knows_all_memory; /* `locate` knows all that a GPU can use, but ordinary host memory */
  const char *advice;    /* on why LLVM's runtime may find none of its GPUs */

  /* Starts the driver without making a context. Succeeds if it has a GPU. `folder` is the module's.
   * Only `wait` may be called before this. */
  tally_status (*open)(const char *folder, int *count, tally_error *error);
  tally_gpu (*describe)(int ordinal);
  /* Whether a GPU runs an image for the architecture in the first `length` bytes of `image`. */
  bool (*runs)(const tally_gpu *gpu, const char *image, size_t length);
  tally_driver_memory (*locate)(uintptr_t address);
  int (*callers_gpu)(void); /* the calling thread's current one, or TALLY_NONE */

  /* Waits for work on the caller's current GPU and on this one, or on all for TALLY_NONE. It does
   * nothing if the process has not loaded the driver. `pending.wait` is not TALLY_WAIT_NONE. */
  tally_status (*wait)(int ordinal, tally_pending pending, tally_error *error);

  /* The thread's current context, which LLVM's runtime replaces. NULL if there is no such thing. */
  void *(*save)(void);
  void (*restore)(void *context);
} tally_driver;

extern const tally_driver tally_nvidia_driver, tally_amd_driver;

/* All of them, in order of preference, and then NULL. */
extern const tally_driver *const tally_drivers[];

/* A thread's current GPU context, saved while LLVM's runtime replaces it. */
typedef struct tally_current {
  const tally_driver *driver; /* NULL if nothing was saved */
  void *context;
} tally_current;

/* `driver` may be NULL. */
tally_current tally_current_save(const tally_driver *driver);
void tally_current_restore(const tally_current *saved);

/* Declares `name`, which gives the caller its current context back when the block ends. */
#define TALLY_KEEP_CURRENT(name, driver)                                                           \
  __attribute__((cleanup(tally_current_restore), unused)) const tally_current name =               \
      tally_current_save(driver)

#endif
