/* Checks callers' addresses before a device touches them, since a fault in a kernel aborts the
 * process. It refuses only what is known to be wrong, from the context's own allocations or from
 * the GPU's driver. */
#ifndef TALLY_OFFLOAD_RUNTIME_ADDRESSES_H
#define TALLY_OFFLOAD_RUNTIME_ADDRESSES_H

#include "offload/runtime/allocations.h"
#include "offload/runtime/drivers/driver.h"

typedef struct tally_address_checker {
  const tally_allocations *allocations;
  const tally_driver *driver; /* NULL on emu */
  int ordinal;                /* of the GPU in use */
  bool reads_pageable;        /* that device can read ordinary host memory */
} tally_address_checker;

/* The views and the blocks' arrays that the job's plan reads, in device or shared memory. */
tally_status tally_check_device_views(const tally_address_checker *checker, const tally_job *job,
                                      tally_error *error);

/* One of its array parameters, given by its words. `block` is NULL for the call's. */
tally_status tally_check_device_param(const tally_address_checker *checker,
                                      const tally_plan_array *array, const int64_t *words,
                                      const tally_block_info *block, tally_error *error);

/* Any other strided array there. Returns NULL, or words that follow the array's name in a message.
 */
const char *tally_check_device_array(const tally_address_checker *checker, tally_memory memory,
                                     const void *data, int size, int ndims, const int64_t *extent,
                                     const int64_t *strides);

/* Likewise for one column of all blocks. `block` receives the block at fault. */
const char *tally_check_device_column(const tally_address_checker *checker,
                                      const tally_blocks *blocks, int32_t column,
                                      tally_block_info *block);

/* The coordinates and the outputs of a Hausdorff call. */
tally_status tally_check_device_points(const tally_address_checker *checker,
                                       const tally_hausdorff_job *job, tally_error *error);

/* The device's side of a copy. */
tally_status tally_check_device_copy(const tally_address_checker *checker, const void *target,
                                     int64_t bytes, tally_error *error);

#endif
