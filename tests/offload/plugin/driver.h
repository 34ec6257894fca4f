/* What the mock driver saw of the image that the plugin loaded. */
#ifndef TEST_OFFLOAD_PLUGIN_DRIVER_H
#define TEST_OFFLOAD_PLUGIN_DRIVER_H

#include <stddef.h>

typedef struct mock_kernel {
  const char *name;
  size_t parameter_bytes; /* by the image's own account */
  int launches;
  int wrong_launches; /* with any other number of bytes */
  size_t wrong_bytes; /* of the last of those */
} mock_kernel;

/* Every kernel in the image. The last is followed by one with no name. */
const mock_kernel *mock_kernels(void);

#endif
