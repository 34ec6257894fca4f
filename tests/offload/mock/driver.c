/* The few functions of libcuda.so.1 that Tally calls. The numbers are those of cuda.h. */
#include "mock.h"

#include <stdio.h>

mock_node mock;

int cuInit(unsigned flags) { return flags ? 1 : mock.start_error; }

int cuDeviceGetCount(int *count) {
  *count = mock.gpus;
  return 0;
}

int cuDeviceGet(int *device, int ordinal) {
  *device = ordinal;
  return ordinal < mock.gpus ? 0 : 101;
}

int cuDeviceGetName(char *name, int size, int device) {
  snprintf(name, size, "Mock GPU %d", device);
  return 0;
}

/* In a PCI domain that no real card has. */
int cuDeviceGetPCIBusId(char *id, int size, int device) {
  snprintf(id, size, "7fff:%02x:00.0", device);
  return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  (void)device;
  switch (attribute) {
  case 16: *value = MOCK_MULTIPROCESSORS; return 0;
  case 75: *value = 7; return 0;
  case 76: *value = 5; return 0;
  case 88: *value = mock.reads_pageable; return 0;
  default: return 1;
  }
}

/* Like the real one, it succeeds with zeros for an address that it does not know. */
int cuPointerGetAttributes(unsigned count, const int *attributes, void **values,
                           unsigned long long address) {
  const mock_region *found = mock_find(&mock, address, 1);
  const mock_region region = found ? *found : (mock_region){0};
  for (unsigned i = 0; i < count; i++) switch (attributes[i]) {
    case 2: *(unsigned *)values[i] = region.kind == MOCK_PINNED ? 1 : found ? 2 : 0; break;
    case 8: *(unsigned *)values[i] = region.kind == MOCK_MANAGED; break;
    case 9: *(int *)values[i] = region.ordinal; break;
    case 11: *(uint64_t *)values[i] = region.begin; break;
    case 12: *(size_t *)values[i] = region.size; break;
    default: return 1;
    }
  return 0;
}
