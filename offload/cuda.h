/* The questions that OpenMP cannot answer, put to NVIDIA's driver. It is opened at run time, so
 * building needs no CUDA. */
#ifndef TALLY_OFFLOAD_CUDA_H
#define TALLY_OFFLOAD_CUDA_H

#include "tally.h"

#include <stdbool.h>

/* All zero if there is no driver. */
typedef struct tally_cuda {
  int count; /* of visible GPUs */
  int (*device)(int *device, int ordinal);
  int (*name)(char *name, int size, int device);
  int (*bus_id)(char *id, int size, int device);
  int (*attribute)(int *value, int attribute, int device);
  int (*pointer)(unsigned count, const int *attributes, void **values, unsigned long long address);
} tally_cuda;

/* Succeeds if the driver has a GPU and LLVM's runtime will find it. `folder` is the module's. */
tally_status tally_cuda_open(const char *folder, tally_cuda *cuda, tally_error *error);

typedef struct tally_bus_id {
  char text[16]; /* "0000:3b:00.0" */
} tally_bus_id;

/* What the driver does not tell is zero or empty. */
typedef struct tally_cuda_gpu {
  char name[96];
  tally_bus_id bus;
  int major, minor; /* its compute capability */
  int multiprocessors;
  int reads_pageable; /* whether its kernels can read any host memory */
} tally_cuda_gpu;

tally_cuda_gpu tally_cuda_describe(const tally_cuda *cuda, int ordinal);

/* The allocation that holds an address. */
typedef struct tally_cuda_region {
  bool known; /* false for ordinary host memory, and for addresses of nothing */
  int owner;  /* the ordinal of the one GPU that can read it, or -1 if all can */
  uintptr_t begin, end;
} tally_cuda_region;

tally_cuda_region tally_cuda_locate(const tally_cuda *cuda, uintptr_t address);

#endif
