/* The memory that a context keeps for its calls on a device. */
#ifndef TALLY_OFFLOAD_WORKSPACE_H
#define TALLY_OFFLOAD_WORKSPACE_H

#include "offload/cache.h"
#include "offload/stream.h"

/* The most that one call takes in one space. That is a joint pass, with its tables and its single
 * values. */
enum { TALLY_MOST_JOINT_TABLES = 15, TALLY_SCRATCH_BUFFERS = 11 * (TALLY_MOST_JOINT_TABLES + 1) };

/* Device memory in which each launch marks what it writes with a higher stamp than the last. */
typedef struct tally_stamped_buffer {
  tally_buffer buffer;
  int32_t stamp; /* the last; 0 if the memory must be cleared first */
} tally_stamped_buffer;

/* All zero is a new one. */
typedef struct tally_workspace {
  tally_cache cache;
  tally_stream_buffers stream;
  tally_buffer launch; /* a tally_launch_buffer */
  tally_buffer zeros;
  tally_stamped_buffer look_back; /* of scans */
  tally_buffer scratch[TALLY_NSPACES][TALLY_SCRATCH_BUFFERS];
  int32_t taken[TALLY_NSPACES]; /* scratch buffers that the current call has */
} tally_workspace;

/* All that a call needs in order to run on a device. If the call fails with TALLY_ERROR_MEMORY, the
 * back end frees the workspace and makes the call once more. So a call must reserve all its memory
 * before it changes anything of the caller's. */
typedef struct tally_device_context {
  const tally_device *device;
  const tally_address_checker *checker;
  tally_workspace *workspace;
  const struct tally_traversal *leader; /* or NULL; see tally_traversal_lead */
} tally_device_context;

/* Starts a call: takes back all scratch buffers, and reserves what a launch needs. */
tally_status tally_workspace_begin(const tally_device_context *context, tally_error *error);

/* Points `*pointer` at the next scratch buffer of this space, grown to at least `bytes`. It is the
 * call's until the next one begins. */
tally_status tally_device_scratch(const tally_device_context *context, tally_space space,
                                  int64_t bytes, void *pointer, tally_error *error);

/* The same for `count` objects of the type that `pointer` points at. */
#define TALLY_SCRATCH(context, space, pointer, count, error)                                       \
  tally_device_scratch(context, TALLY_SPACE_##space, (count) * (int64_t)sizeof *(pointer),         \
                       (void *)&(pointer), error)

/* Reserves `workspace->zeros`: device memory that is all zero, and that kernels must leave so. */
tally_status tally_workspace_zeros(const tally_device_context *context, int64_t bytes,
                                   tally_error *error);

/* Frees all memory. The workspace can still be used. */
void tally_workspace_release(const tally_device *device, tally_workspace *workspace);

#endif
