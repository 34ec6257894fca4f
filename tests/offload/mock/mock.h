/* A pretended node with NVIDIA GPUs. Its state lives in the mock driver, where the mock module and
 * the tests reach it. Kernels really run, on emu. */
#ifndef TEST_OFFLOAD_MOCK_H
#define TEST_OFFLOAD_MOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum mock_kind { MOCK_FREE, MOCK_DEVICE, MOCK_PINNED, MOCK_MANAGED } mock_kind;

typedef struct mock_region {
  mock_kind kind;
  int ordinal;
  uintptr_t begin;
  size_t size;
} mock_region;

enum { MOCK_REGIONS = 256, MOCK_MULTIPROCESSORS = 2 };

typedef struct mock_node {
  /* Set by a test. */
  int gpus;
  int start_error;    /* what cuInit returns */
  int without_image;  /* how many of the first GPUs the runtime leaves out */
  int extra_devices;  /* OpenMP devices that are not GPUs */
  int reads_pageable; /* whether kernels can read ordinary host memory */
  /* Allocations and copies fail once they have reached these counts, unless those are 0. */
  int64_t allocation_limit, copy_limit;
  bool drops_launches;

  /* Seen by the module. */
  mock_region regions[MOCK_REGIONS];
  int64_t allocations, copies, launches;
  int64_t pointers_checked, stray_pointers;
  int last_ordinal; /* of a launch */
} mock_node;

/* The region that holds all these bytes, or NULL. */
static inline mock_region *mock_find(mock_node *node, uintptr_t address, size_t size) {
  for (mock_region *region = node->regions; region < node->regions + MOCK_REGIONS; region++)
    if (region->kind != MOCK_FREE && address >= region->begin &&
        address + size <= region->begin + region->size)
      return region;
  return NULL;
}

static inline bool mock_register(mock_node *node, mock_region added) {
  for (mock_region *region = node->regions; region < node->regions + MOCK_REGIONS; region++)
    if (region->kind == MOCK_FREE) {
      *region = added;
      return true;
    }
  return false;
}

#endif
