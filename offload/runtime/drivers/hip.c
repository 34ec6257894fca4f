/* Calls AMD's HIP runtime, if the application has loaded it. */
#include "offload/runtime/drivers/hip.h"

#include "base/error.h"
#include "offload/runtime/libraries.h"

#include <string.h>
#include <strings.h>

enum { POINTER_IS_MANAGED = 8, POINTER_ORDINAL = 9 }; /* of hipPointer_attribute */

static struct {
  int (*count)(int *count);
  int (*get_device)(int *device);
  int (*set_device)(int device);
  int (*bus_id)(char *id, int size, int device);
  int (*pointer)(void *value, int attribute, uintptr_t address);
  int (*peek_at_error)(void);
  int (*clear_error)(void);
  int (*wait_for_device)(void);
  int (*wait_for_stream)(void *stream);
} hip;

static const tally_import functions[] = {{"hipGetDeviceCount", (void *)&hip.count},
                                         {"hipGetDevice", (void *)&hip.get_device},
                                         {"hipSetDevice", (void *)&hip.set_device},
                                         {"hipDeviceGetPCIBusId", (void *)&hip.bus_id},
                                         {"hipPointerGetAttribute", (void *)&hip.pointer},
                                         {"hipPeekAtLastError", (void *)&hip.peek_at_error},
                                         {"hipGetLastError", (void *)&hip.clear_error},
                                         {"hipDeviceSynchronize", (void *)&hip.wait_for_device},
                                         {"hipStreamSynchronize", (void *)&hip.wait_for_stream},
                                         {NULL}};

/* Python's wheels bring their own copy, under a name that only starts so. */
static tally_imports imports = {"libamdhip64", functions};

static tally_bus_id bus_of(int device) {
  tally_bus_id bus = {0};
  hip.bus_id(bus.text, sizeof bus.text - 1, device);
  return bus;
}

tally_bus_id tally_hip_current_gpu(void) {
  int device = 0;
  const bool known = tally_imports_bind(&imports) && hip.get_device(&device) == 0;
  return known ? bus_of(device) : (tally_bus_id){0};
}

tally_bus_id tally_hip_managed_owner(uintptr_t address) {
  if (!tally_imports_bind(&imports)) return (tally_bus_id){0};
  const bool had_error = hip.peek_at_error() != 0;
  unsigned managed = 0;
  int device = 0;
  if (hip.pointer(&managed, POINTER_IS_MANAGED, address) == 0 && managed &&
      hip.pointer(&device, POINTER_ORDINAL, address) == 0)
    return bus_of(device);
  /* Asking about ordinary memory is an error, which the application must not take for its own. */
  if (!had_error) hip.clear_error();
  return (tally_bus_id){0};
}

/* A default stream is that of the current device. */
static int wait_on(int device, tally_pending pending) {
  const int code = hip.set_device(device);
  if (code != 0) return code;
  return pending.wait == TALLY_WAIT_STREAM ? hip.wait_for_stream(pending.stream)
                                           : hip.wait_for_device();
}

/* HSA gives the partitions of a card their own PCI functions, and not every HIP reports those. */
static bool is_same_card(tally_bus_id a, tally_bus_id b) {
  return strncasecmp(a.text, b.text, strcspn(b.text, ".")) == 0;
}

tally_status tally_hip_wait(const tally_bus_id *gpu, tally_pending pending, tally_error *error) {
  int count = 0;
  int callers = 0;
  if (!tally_imports_bind(&imports) || hip.count(&count) != 0 || hip.get_device(&callers) != 0)
    return TALLY_OK;
  int code = 0;
  for (int device = 0; device < count && code == 0; device++)
    if (!gpu || device == callers || is_same_card(bus_of(device), *gpu))
      code = wait_on(device, pending);
  hip.set_device(callers);
  if (code == 0) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                    "waiting for the GPU's earlier work failed (HIP error %d)", code);
}
